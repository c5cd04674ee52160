use super::atomic::{AtomicUnit, Place};
use super::cache::{Cache, CacheAnswer, CacheRequest, Lookup, Shape};
use super::interconnect::{Client, Purpose, RequestPacket, ResponsePacket};
use crate::common::{Delay, Fifo, Occupancy};
use crate::prelude::*;

/// The answers that can wait for the interconnect.
const ANSWERS: u32 = 8;

/// A slice of the L2, which writes back. It carries out the atomics of a GPU with several cores.
///
/// It is the only cache that can hold its lines dirty while other cores want them. So the order in
/// which it takes the requests for a line is the order of memory.
#[derive(LogicBlock, Default)]
pub struct L2Slice {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub request: Receiver<RequestPacket>,
    pub response: Sender<ResponsePacket>,
    pub memory: ToData,
    /// These four are as in the [`MemoryControlPort`].
    pub invalidate: Signal<In, Bit>,
    pub flush: Signal<In, Bit>,
    pub flusher: Signal<In, StreamId>,
    pub flushing: Signal<Out, Bit>,
    pub counts: Signal<Out, StreamCounts>,
    pub trace: Signal<Out, SliceTrace>,

    cache: Box<Cache<Client>>,
    atomics: AtomicUnit,
    answering: Delay<Bit, 2>,
    clients: Delay<Client, 2>,
    responses: Fifo<ResponsePacket>,
    unsent: Occupancy,

    asked: Signal<Local, LineRequest>,
    answer: Signal<Local, CacheAnswer>,
    modification: Signal<Local, Modification>,
    operand: Signal<Local, WordOperands>,
    word: Signal<Local, Word>,
    line: Signal<Local, Line>,
    place: Signal<Local, Place>,
    lookup: Signal<Local, Lookup>,
    decided: Signal<Local, CacheRequest>,
    reads: Signal<Local, Bit>,
    events: Signal<Local, Counts>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl L2Slice {
    pub fn new(shape: &Shape) -> Self {
        Self {
            cache: Box::new(Cache::new(shape)),
            atomics: AtomicUnit::new(8, 1),
            responses: Fifo::new(ANSWERS),
            unsent: Occupancy::new(ANSWERS),
            ..Self::default()
        }
    }
}

impl Logic for L2Slice {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, cache, atomics, answering, clients, responses, unsent
        );
        self.cache.reset.next = self.reset.val();
        self.atomics.reset.next = self.reset.val();
        self.responses.reset.next = self.reset.val();
        self.unsent.reset.next = self.reset.val();
        self.cache.invalidate.next = self.invalidate.val();
        self.cache.flush.next = self.flush.val();
        self.cache.flush_stream.next = self.flusher.val();
        self.flushing.next = self.cache.flushing.val();
        ToData::link(&mut self.memory, &mut self.cache.below);

        // A request goes to the cache.
        self.asked.next = self.request.payload.val().request;
        self.cache.request.valid.next = self.request.valid.val() & !self.cache.status.val().held_up;
        self.request.ready.next = self.cache.request.ready.val() & !self.cache.status.val().held_up;
        self.cache.request.payload.next.kind = self.asked.val().kind;
        self.cache.request.payload.next.line = self.asked.val().line;
        self.cache.request.payload.next.stream = self.asked.val().stream;
        self.cache.request.payload.next.constant = false;
        self.cache.request.payload.next.passes = false;
        self.cache.request.payload.next.acquires = false;
        self.cache.request.payload.next.leads = false;
        self.cache.passenger.next = self.request.payload.val().client;
        self.cache.modification.next = self.asked.val().modification;

        // Its line passes through the atomic unit. Words enter `line` at the top.
        self.cache.may_answer.next =
            self.atomics.free.val() & !self.atomics.writes.val() & !self.unsent.full.val();
        self.cache.may_modify.next = true;
        self.answer.next = self.cache.answer.val();
        self.modification.next = self.cache.operands.val();
        self.atomics.access.next.valid = self.answer.val().valid;
        self.atomics.access.next.modifies = self.answer.val().modifies;
        self.atomics.access.next.is_atomic = self.answer.val().is_atomic;
        self.atomics.access.next.operation = self.modification.val().operation;
        self.atomics.access.next.span = self.modification.val().span;
        self.atomics.access.next.flush = true;
        self.atomics.access.next.memory = 0.into();
        self.line.next = 0.into();
        for index in 0..8 {
            self.operand.next.enables =
                self.modification.val().byte_enable.get_bits::<4>(4 * index);
            self.operand.next.data = self.modification.val().data.get_bits::<32>(32 * index);
            self.operand.next.expected =
                self.modification.val().expected.get_bits::<32>(32 * index);
            self.atomics.operands[index].next = self.operand.val();
            self.atomics.places[index].next = bit_cast::<17, 15>(self.answer.val().slot);
            self.atomics.stored[index][0].next = self.cache.line.val().get_bits::<32>(32 * index);
            self.word.next = self.atomics.words[index].val();
            self.line.next =
                (self.line.val() >> 32) | (bit_cast::<256, 32>(self.word.val()) << 224);
        }
        self.place.next = self.atomics.write_places[0].val();
        self.cache.rewrite.next.slot = self.place.val().get_bits::<15>(0);
        self.cache.rewrite.next.line = self.line.val();
        self.cache.rewrite.next.halves = 0.into();
        if self.atomics.writes.val() {
            self.cache.rewrite.next.halves = 0b11.into();
        }

        // The answer goes home.
        self.answering.early.next = self.answer.val().valid;
        self.clients.early.next = self.cache.answered.val();
        self.responses.push.valid.next = self.answering.late.val() & !self.unsent.empty.val();
        self.responses.push.payload.next.client = self.clients.late.val();
        self.responses.push.payload.next.line = self.line.val();
        Sender::<ResponsePacket>::link(&mut self.response, &mut self.responses.pop);
        self.unsent.enters.next = self.answer.val().valid;
        self.unsent.leaves.next = self.responses.pop.valid.val() & self.response.ready.val();

        self.lookup.next = self.cache.decided.val();
        self.decided.next = self.lookup.val().request;
        self.events.next = self.no_counts.val();
        self.reads.next = (self.decided.val().kind == AccessKind::Load)
            | (self.decided.val().kind == AccessKind::Atomic);
        if self.lookup.val().valid {
            self.events.next.l2_hits = self.reads.val() & self.cache.plan.val().hit;
            self.events.next.l2_misses = self.reads.val() & !self.cache.plan.val().hit;
            self.events.next.l2_writes = self.decided.val().kind == AccessKind::Store;
            self.events.next.l2_write_backs = self.cache.plan.val().evicts;
        }
        self.counts.next.stream = self.decided.val().stream;
        self.counts.next.counts = self.events.val();
        self.trace.next.takes = self.lookup.val().valid
            & !self.lookup.val().flushes
            & (self.cache.decided_passenger.val().purpose == Purpose::Data);
        self.trace.next.is_atomic = self.decided.val().kind == AccessKind::Atomic;
        self.trace.next.core = self.cache.decided_passenger.val().core;
        self.trace.next.line = self.decided.val().line;
        self.trace.next.stores = self.atomics.ends_atomic.val();
        self.trace.next.words = self.line.val();
    }
}
