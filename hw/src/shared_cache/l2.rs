use super::{Client, L2Lines, L2Turn, RemoteAtomic, SharedRequest};
use crate::common::Fifo;
use crate::control::{Count, CounterBank};
use crate::data_cache::{CacheOutcome, CacheTags, LineNumber, Verdict, line_mask};
use crate::memory::{Line, MemoryRequest};
use crate::prelude::*;
use crate::trace::AtomicTrace;

/// The L2's counters, in the order of their registers. An atomic is a hit or a miss, and so is a
/// fetch of code.
pub const L2_COUNTER_NAMES: [&str; 3] = ["l2_hits", "l2_misses", "l2_writes"];

/// The most requests that have been taken and not passed on, and that wait for their data.
const MAX_TAKEN: u32 = 8;
const MAX_WAITING: u32 = 32;

/// Answers the cores' requests in order. It is built like the L1, whose tags run ahead of its data.
///
/// A write goes through to memory and evicts its line, and is answered without waiting for memory. An
/// atomic changes its line and writes that through. Nothing is taken while one is under way, so it is
/// indivisible, and its write keeps its place in the order.
#[derive(LogicBlock, Default)]
pub struct L2Cache {
    pub clock: Signal<In, Clock>,
    /// Empties the cache, a set a cycle, and forgets what memory owes.
    pub reset: Signal<In, Bit>,
    pub request: Receiver<SharedRequest>,
    pub response: Sender<Line>,
    pub addressee: Signal<Out, Client>,
    pub memory_request: Sender<MemoryRequest>,
    pub memory_response: Receiver<Line>,
    /// Memory owes no response.
    pub idle: Signal<Out, Bit>,

    /// As for a [`CounterBank`].
    pub clear_counters: Signal<In, Bit>,
    pub counter_index: Signal<In, Bits<5>>,
    pub counter: Signal<Out, Count>,
    pub trace: Signal<Out, AtomicTrace>,

    tags: CacheTags,
    taken: Fifo<SharedRequest>,
    verdicts: Fifo<Verdict>,
    waiting: Fifo<L2Turn>,
    lines: L2Lines,
    /// For each request that memory has yet to answer, whether it is a write.
    owed: Fifo<Bit>,
    /// The latest request, which is the atomic while one is under way.
    latest: DFF<SharedRequest>,
    has_atomic: DFF<Bit>,
    counters: CounterBank,

    access: Signal<Local, MemoryRequest>,
    atomic: Signal<Local, RemoteAtomic>,
    client: Signal<Local, Client>,
    takes: Signal<Local, Bit>,
    is_due: Signal<Local, Bit>,
    is_hit: Signal<Local, Bit>,
    moves: Signal<Local, Bit>,
    line_mask: Param<LineNumber>,
    zero: Param<Bits<13>>,
    tag: Tag<Self>,
}

impl L2Cache {
    pub fn new(config: &Config) -> Self {
        Self {
            tags: CacheTags::of_l2(config),
            taken: Fifo::new(MAX_TAKEN),
            verdicts: Fifo::new(MAX_TAKEN),
            waiting: Fifo::new(MAX_WAITING),
            lines: L2Lines::new(config),
            owed: Fifo::new(2 * MAX_WAITING),
            counters: CounterBank::new(&L2_COUNTER_NAMES.map(|_| 1)),
            line_mask: Param::number(line_mask(config)),
            ..Self::default()
        }
    }
}

impl Logic for L2Cache {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, tags, taken, verdicts, waiting, lines, owed, counters
        );
        dff_setup!(self, clock, latest, has_atomic);
        self.tags.reset.next = self.reset.val();
        self.taken.reset.next = self.reset.val();
        self.verdicts.reset.next = self.reset.val();
        self.waiting.reset.next = self.reset.val();
        self.lines.reset.next = self.reset.val();
        self.owed.reset.next = self.reset.val();

        // Take a request, and look it up. To the tags an atomic is a read.
        self.access.next = self.request.payload.val().access;
        self.atomic.next = self.request.payload.val().atomic;
        self.request.ready.next =
            self.tags.ready.val() & self.taken.push.ready.val() & !self.has_atomic.q.val();
        self.takes.next = self.request.valid.val() & self.request.ready.val();
        self.taken.push.valid.next = self.takes.val();
        self.taken.push.payload.next = self.request.payload.val();
        self.tags.look_up.next = self.takes.val();
        self.tags.line.next = self.access.val().address.get_bits::<26>(5) & self.line_mask.val();
        self.tags.write.next = self.access.val().write & !self.atomic.val().valid;
        self.tags.atomic.next = false;
        self.tags.constant.next = false;
        self.verdicts.push.valid.next = self.tags.decided.val();
        self.verdicts.push.payload.next = self.tags.verdict.val();
        if !self.has_atomic.q.val() {
            self.latest.d.next = self.request.payload.val();
            self.has_atomic.d.next = self.takes.val() & self.atomic.val().valid;
        }

        // Send a miss or a write to memory. When an atomic stores, nothing else is left to send.
        self.access.next = self.taken.pop.payload.val().access;
        self.atomic.next = self.taken.pop.payload.val().atomic;
        self.access.next.write = self.verdicts.pop.payload.val().outcome == CacheOutcome::Write;
        self.is_hit.next = self.verdicts.pop.payload.val().outcome == CacheOutcome::Hit;
        self.is_due.next = self.verdicts.pop.valid.val() & self.waiting.push.ready.val();
        self.memory_request.valid.next = self.owed.push.ready.val()
            & (self.lines.store.valid.val() | (self.is_due.val() & !self.is_hit.val()));
        self.memory_request.payload.next = self.access.val();
        if self.lines.store.valid.val() {
            self.memory_request.payload.next = self.lines.store.payload.val();
        }
        self.moves.next = self.memory_request.valid.val() & self.memory_request.ready.val();
        self.lines.store.ready.next = self.moves.val();
        self.owed.push.valid.next = self.moves.val();
        self.owed.push.payload.next = self.memory_request.payload.val().write;
        self.client.next = self.latest.q.val().client;
        self.trace.next.valid = self.lines.store.valid.val() & self.moves.val();
        self.trace.next.core = self.client.val().core;
        self.trace.next.word = self.lines.result.val();

        self.moves.next = self.is_due.val() & (self.is_hit.val() | self.moves.val());
        self.taken.pop.ready.next = self.moves.val();
        self.verdicts.pop.ready.next = self.moves.val();
        self.waiting.push.valid.next = self.moves.val();
        self.waiting.push.payload.next.client = self.taken.pop.payload.val().client;
        self.waiting.push.payload.next.verdict = self.verdicts.pop.payload.val();
        self.waiting.push.payload.next.is_atomic = self.atomic.val().valid;

        // Answer. Memory's answers to writes are dropped.
        Sender::<L2Turn>::join(&mut self.waiting.pop, &mut self.lines.turn);
        Sender::<Line>::link(&mut self.response, &mut self.lines.response);
        self.addressee.next = self.waiting.pop.payload.val().client;
        self.lines.atomic.next = self.latest.q.val();
        self.lines.fill.valid.next =
            self.memory_response.valid.val() & !self.owed.pop.payload.val();
        self.lines.fill.payload.next = self.memory_response.payload.val();
        self.memory_response.ready.next = self.owed.pop.payload.val() | self.lines.fill.ready.val();
        self.owed.pop.ready.next =
            self.memory_response.valid.val() & self.memory_response.ready.val();
        self.idle.next = !self.owed.pop.valid.val();
        if self.reset.val()
            | (self.lines.turn.ready.val() & self.waiting.pop.payload.val().is_atomic)
        {
            self.has_atomic.d.next = false;
        }

        self.counters.clear.next = self.clear_counters.val();
        self.counters.index.next = self.counter_index.val();
        self.counter.next = self.counters.value.val();
        self.counters.steps[0].next = self.zero.val()
            + (self.tags.decided.val() & (self.tags.verdict.val().outcome == CacheOutcome::Hit));
        self.counters.steps[1].next = self.zero.val()
            + (self.tags.decided.val() & (self.tags.verdict.val().outcome == CacheOutcome::Miss));
        self.counters.steps[2].next = self.zero.val()
            + (self.tags.decided.val() & (self.tags.verdict.val().outcome == CacheOutcome::Write));
    }
}
