use super::{CacheRequest, Plan, Shape, Slot};
use crate::common::{LongFifo, Occupancy, RegisteredFifo};
use crate::prelude::*;

/// What one request needs of the level below: a write-back, a request of its own, or both.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Needs {
    evicts: Bit,
    victim_is_busy: Bit,
    forwards: Bit,
    fills: Bit,
}

/// The lines that it needs them for.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Outbound {
    slot: Slot,
    victim: LineNumber,
    line: LineNumber,
    stream: StreamId,
}

/// Sends a cache's requests to the level below, in the order of their plans. So a line that has been
/// evicted is written back before it can be fetched again.
///
/// Each fetch takes one of the MSHRs until its line has come. While there is none, it waits here.
#[derive(LogicBlock, Default)]
pub struct Requester {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The tags have a plan for a request.
    pub planned: Signal<In, Bit>,
    pub plan: Signal<In, Plan>,
    pub request: Signal<In, CacheRequest>,
    /// From registers.
    pub below: Sender<LineRequest>,
    /// The cache takes a response from below, and that fills a slot.
    pub answered: Signal<In, Bit>,
    pub filled: Signal<In, Bit>,

    /// From the [`OperandQueue`](super::OperandQueue).
    pub has_operands: Signal<In, Bit>,
    pub operands: Signal<In, Modification>,
    pub takes_operands: Signal<Out, Bit>,

    /// The oldest request in the cache waits for its write-back, and every change before it has ended.
    pub is_stuck: Signal<In, Bit>,
    /// It reads `victim_slot` if it may. `victim_line` is that slot in the next cycle.
    pub may_read: Signal<In, Bit>,
    pub reads: Signal<Out, Bit>,
    pub victim_slot: Signal<Out, Slot>,
    pub victim_line: Signal<In, Line>,

    queue: LongFifo<Outbound>,
    head: Signal<Local, Outbound>,
    /// It keeps step with `queue`. Much depends on the head's needs, and block RAM is slow to give them.
    all_needs: RegisteredFifo<Needs>,
    needs: Signal<Local, Needs>,
    is_needed: Signal<Local, Bit>,
    is_done: Signal<Local, Bit>,
    /// The head's victim is coming from the RAM, or has done so.
    reading: DFF<Bit>,
    evicted: DFF<Bit>,
    offers: DFF<Bit>,
    offer: DFF<LineRequest>,
    mshrs: Occupancy,
    unanswered: Occupancy,
    is_open: Signal<Local, Bit>,
    sends: Signal<Local, Bit>,
    modification: Signal<Local, Modification>,
    line_mask: Param<LineNumber>,
    tag: Tag<Self>,
}

impl Requester {
    pub fn new(shape: &Shape) -> Self {
        Self {
            queue: LongFifo::new(shape.depth),
            all_needs: RegisteredFifo::new(shape.depth),
            mshrs: Occupancy::new(shape.mshrs),
            unanswered: Occupancy::new(2 * shape.depth),
            line_mask: Param::number(shape.line_mask),
            ..Self::default()
        }
    }
}

impl Logic for Requester {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, queue, all_needs, mshrs, unanswered);
        dff_setup!(self, clock, reading, evicted, offers, offer);
        self.queue.reset.next = self.reset.val();
        self.is_needed.next = self.planned.val()
            & (self.plan.val().evicts | self.plan.val().forwards | self.plan.val().fills);
        self.queue.push.valid.next = self.is_needed.val();
        self.queue.push.payload.next.slot = self.plan.val().slot;
        self.queue.push.payload.next.victim = self.plan.val().victim;
        self.queue.push.payload.next.line = self.request.val().line;
        self.queue.push.payload.next.stream = self.request.val().stream;
        self.head.next = self.queue.pop.payload.val();
        self.all_needs.reset.next = self.reset.val();
        self.all_needs.push.valid.next = self.is_needed.val();
        self.all_needs.push.payload.next.evicts = self.plan.val().evicts;
        self.all_needs.push.payload.next.victim_is_busy = self.plan.val().victim_is_busy;
        self.all_needs.push.payload.next.forwards = self.plan.val().forwards;
        self.all_needs.push.payload.next.fills = self.plan.val().fills;
        self.needs.next = self.all_needs.pop.payload.val();
        self.is_open.next = !self.offers.q.val() | self.below.ready.val();

        // The victim. If the cache is stuck and nothing is unanswered, it is waiting for this very head.
        self.victim_slot.next = self.head.val().slot;
        self.reads.next = self.queue.pop.valid.val()
            & self.needs.val().evicts
            & !self.evicted.q.val()
            & self.is_open.val()
            & self.may_read.val()
            & (!self.needs.val().victim_is_busy
                | (self.is_stuck.val() & self.unanswered.empty.val()));
        self.reading.d.next = self.reads.val();

        // The head's own request.
        self.sends.next = self.queue.pop.valid.val()
            & (!self.needs.val().evicts | self.evicted.q.val())
            & !self.reading.q.val()
            & self.is_open.val()
            & (!self.needs.val().forwards | self.has_operands.val())
            & !(self.needs.val().fills & self.mshrs.full.val());
        self.takes_operands.next = self.sends.val() & self.needs.val().forwards;
        self.is_done.next = self.sends.val();
        self.evicted.d.next = (self.evicted.q.val() | self.reads.val()) & !self.sends.val();
        if self.reading.q.val() & !self.needs.val().forwards & !self.needs.val().fills {
            self.is_done.next = true;
            self.evicted.d.next = false;
        }
        self.queue.pop.ready.next = self.is_done.val();
        self.all_needs.pop.ready.next = self.is_done.val();

        self.modification.next = self.operands.val();
        if self.is_open.val() {
            self.offers.d.next = self.sends.val() | self.reading.q.val();
            self.offer.d.next.stream = self.head.val().stream;
            self.offer.d.next.line = self.head.val().line & self.line_mask.val();
            self.offer.d.next.is_texture = false;
            self.offer.d.next.kind = AccessKind::Store;
            if self.reading.q.val() {
                self.modification.next.operation = AtomicOperation::Exchange;
                self.modification.next.byte_enable = 0xffff_ffff_u64.into();
                self.modification.next.data = self.victim_line.val();
                self.offer.d.next.line = self.head.val().victim & self.line_mask.val();
            } else if !self.needs.val().forwards {
                self.offer.d.next.kind = AccessKind::Load;
            } else if self.needs.val().fills {
                self.offer.d.next.kind = AccessKind::Atomic;
            }
            self.offer.d.next.modification = self.modification.val();
        }
        self.below.valid.next = self.offers.q.val();
        self.below.payload.next = self.offer.q.val();

        self.mshrs.reset.next = self.reset.val();
        self.mshrs.enters.next = self.sends.val() & self.needs.val().fills;
        self.mshrs.leaves.next = self.filled.val();
        self.unanswered.reset.next = self.reset.val();
        self.unanswered.enters.next = self.sends.val() | self.reading.q.val();
        self.unanswered.leaves.next = self.answered.val();
        if self.reset.val() {
            self.reading.d.next = false;
            self.evicted.d.next = false;
            self.offers.d.next = false;
        }
    }
}
