//! A core's own memories: the data cache, the constant cache and shared memory.
//!
//! ```text
//!             .--> shared memory ----.
//! request ----+                      +--> atomic unit --> words
//!             '--> policy --> cache -'        |
//!                               |             '--> back to either
//!                            (memory)
//! ```
//!
//! The two caches are one [`Cache`], in which each has sets of its own.

mod policy;
mod shared_memory;

pub use policy::CachePolicy;
pub use shared_memory::SharedMemory;

use super::atomic::{AtomicUnit, Place, RowAccess};
use super::cache::{Cache, CacheAnswer, CacheRequest, Lookup, Plan, Shape};
use crate::prelude::*;

/// What travels through the cache beside a request.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Passenger {
    reply: Reply,
    upper_half: Bit,
    is_global: Bit,
}

/// Serves the load/store unit. Shared memory never waits, so the cache answers in the cycles between.
#[derive(LogicBlock, Default)]
pub struct L1 {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The cache takes no more requests, finishes those that it has, and writes its dirty lines back. Then it
    /// is `flushed`, and forgets its lines so that the next launch sees what the host wrote.
    pub stopped: Signal<In, Bit>,
    pub flushed: Signal<Out, Bit>,
    pub stream: Signal<In, StreamId>,
    pub port: CachePort,
    pub memory: ToData,
    /// For the warp scheduler.
    pub event: Signal<Out, CacheEvent>,
    pub counts: Signal<Out, Counts>,
    pub trace: Signal<Out, CacheTrace>,
    /// The result is in the port's `words`.
    pub atomic_trace: Signal<Out, AtomicTrace>,

    policy: CachePolicy,
    cache: Box<Cache<Passenger>>,
    shared_memory: SharedMemory,
    atomics: AtomicUnit,
    is_flushed: DFF<Bit>,
    /// These two are of the previous cycle's access.
    answers: DFF<Bit>,
    reply: DFF<Reply>,

    request: Signal<Local, L1Request>,
    is_shared: Signal<Local, Bit>,
    answer: Signal<Local, CacheAnswer>,
    passenger: Signal<Local, Passenger>,
    access: Signal<Local, RowAccess>,
    operand: Signal<Local, WordOperands>,
    modification: Signal<Local, Modification>,
    queued: Signal<Local, Modification>,
    word: Signal<Local, Word>,
    bytes: Signal<Local, Bits<4>>,
    line: Signal<Local, Line>,
    row: Signal<Local, Bits<15>>,
    /// Bit 16 marks shared memory, and bit 15 the upper half of a line.
    place: Signal<Local, Place>,
    written: Signal<Local, Place>,
    rewrites_line: Signal<Local, Bit>,
    lookup: Signal<Local, Lookup>,
    asked: Signal<Local, CacheRequest>,
    plan: Signal<Local, Plan>,
    reads: Signal<Local, Bit>,
    destination: Signal<Local, Destination>,
    decided_reply: Signal<Local, Reply>,
    has_halves: Param<Bit>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
    _sectors: usize,
}

impl L1 {
    pub fn new(config: &Config) -> Self {
        let sectors = 8 / sector_words(config);
        Self {
            port: CachePort::new(config),
            policy: CachePolicy::new(config),
            cache: Box::new(Cache::new(&Shape::of_l1(config))),
            shared_memory: SharedMemory::new(config),
            atomics: AtomicUnit::new(by::Column::count(config), 1 + sectors),
            has_halves: Param::new(sectors > 1),
            _sectors: sectors as usize,
            ..Self::default()
        }
    }
}

impl Logic for L1 {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, cache, shared_memory, atomics);
        clock!(self, clock, is_flushed, answers, reply);
        self.request.next = self.port.request.val();
        self.is_shared.next =
            self.request.val().valid & (self.request.val().space == Space::Shared);

        // Stopping.
        self.cache.flush.next =
            self.stopped.val() & self.cache.idle.val() & self.cache.is_dirty.val();
        self.cache.flush_stream.next = self.stream.val();
        self.cache.invalidate.next = false;
        self.is_flushed.d.next = self.stopped.val()
            & self.cache.idle.val()
            & !(self.cache.is_dirty.val() | self.cache.flushing.val());
        self.flushed.next = self.is_flushed.q.val();
        self.cache.reset.next = self.reset.val() | self.is_flushed.q.val();
        self.atomics.reset.next = self.reset.val() | self.is_flushed.q.val();

        // A request to the cache. Words enter the line at the top, and the later ones push them down.
        self.policy.request.next = self.request.val();
        self.policy.reply.next = self.port.reply.val();
        self.policy.stream.next = self.stream.val();
        self.cache.request.valid.next =
            self.request.val().valid & !self.is_shared.val() & !self.stopped.val();
        self.cache.request.payload.next = self.policy.cache_request.val();
        self.cache.passenger.next.reply = self.port.reply.val();
        self.cache.passenger.next.upper_half = self.request.val().upper_half;
        self.cache.passenger.next.is_global = self.request.val().space == Space::Global;
        self.modification.next.operation = self.request.val().operation;
        self.modification.next.span = self.request.val().span;
        self.modification.next.byte_enable = 0.into();
        self.modification.next.data = 0.into();
        self.modification.next.expected = 0.into();
        for index in 0..8 {
            self.operand.next = self.port.operands[index % self.port.operands.len()].val();
            self.bytes.next = self.operand.val().enables;
            if self.has_halves.val() & (self.request.val().upper_half != (index >= 4)) {
                self.bytes.next = 0.into();
            }
            self.modification.next.byte_enable = (self.modification.val().byte_enable >> 4)
                | (bit_cast::<32, 4>(self.bytes.val()) << 28);
            self.modification.next.data = (self.modification.val().data >> 32)
                | (bit_cast::<256, 32>(self.operand.val().data) << 224);
            self.modification.next.expected = (self.modification.val().expected >> 32)
                | (bit_cast::<256, 32>(self.operand.val().expected) << 224);
        }
        self.cache.modification.next = self.modification.val();
        self.port.status.next = self.cache.status.val();
        self.port.status.next.ready = self.cache.status.val().ready & !self.is_flushed.q.val();
        ToData::link(&mut self.memory, &mut self.cache.below);

        // A row is read, from shared memory or else from the cache. A store of less than a word has to
        // keep the rest, so it is a modification too.
        self.written.next = self.atomics.write_places[0].val();
        self.rewrites_line.next = self.atomics.writes.val() & !self.written.val().get_bit(16);
        self.cache.may_answer.next = self.atomics.free.val()
            & !self.rewrites_line.val()
            & self.port.has_room.val()
            & !self.is_shared.val();
        self.cache.may_modify.next = !self.port.shared_comes.val();
        self.answer.next = self.cache.answer.val();
        self.passenger.next = self.cache.answered.val();
        self.queued.next = self.cache.operands.val();
        self.access.next.valid = self.answer.val().valid | self.is_shared.val();
        self.access.next.modifies = self.answer.val().modifies;
        self.access.next.is_atomic = self.answer.val().is_atomic;
        self.access.next.operation = self.queued.val().operation;
        self.access.next.span = self.queued.val().span;
        self.access.next.memory =
            bits::<2>(1) + (self.passenger.val().upper_half & self.has_halves.val());
        self.access.next.flush = !self.is_shared.val();
        self.reply.d.next = self.passenger.val().reply;
        if self.is_shared.val() {
            self.access.next.memory = 0.into();
            self.access.next.is_atomic = self.request.val().kind == AccessKind::Atomic;
            self.access.next.modifies = self.access.val().is_atomic
                | ((self.request.val().kind == AccessKind::Store)
                    & (self.port.reply.val().size != AccessSize::Word));
            self.access.next.operation = self.request.val().operation;
            self.access.next.span = self.request.val().span;
            self.reply.d.next = self.port.reply.val();
        }
        self.atomics.access.next = self.access.val();
        self.shared_memory.stores.next = self.is_shared.val()
            & (self.request.val().kind == AccessKind::Store)
            & (self.port.reply.val().size == AccessSize::Word);
        self.answers.d.next = self.access.val().valid;
        self.port.answers.next = self.answers.q.val();
        self.port.answered.next = self.reply.q.val();
        for column in 0..self.port.words.len() {
            self.row.next = self.port.rows[column].val();
            self.shared_memory.rows[column].next = self.row.val();
            self.shared_memory.operands[column].next = self.port.operands[column].val();
            self.place.next = bit_cast::<17, 15>(self.row.val()) | 0x1_0000;
            self.operand.next = self.port.operands[column].val();
            // The memories are shared memory, and then the cache's line or each half of it.
            self.word.next = self.shared_memory.read_words[column].val();
            self.atomics.stored[column][0].next = self.word.val();
            for sector in 0..self._sectors {
                if column < 8 {
                    self.word.next = self
                        .cache
                        .line
                        .val()
                        .get_bits::<32>(32 * column + 128 * sector);
                }
                self.atomics.stored[column][1 + sector].next = self.word.val();
            }
            if !self.is_shared.val() {
                self.place.next = bit_cast::<17, 15>(self.answer.val().slot)
                    .replace_bit(15, self.passenger.val().upper_half & self.has_halves.val());
                self.operand.next.enables = 0.into();
                // This is decided when the block is lowered, and keeps the bit ranges within the line.
                if column < 8 {
                    self.operand.next.enables =
                        self.queued.val().byte_enable.get_bits::<4>(4 * column);
                    self.operand.next.data = self.queued.val().data.get_bits::<32>(32 * column);
                    self.operand.next.expected =
                        self.queued.val().expected.get_bits::<32>(32 * column);
                    if self.has_halves.val() & (column < 4) {
                        self.operand.next.enables = self.operand.val().enables
                            | self.queued.val().byte_enable.get_bits::<4>(4 * column + 16);
                    }
                }
            }
            self.atomics.places[column].next = self.place.val();
            self.atomics.operands[column].next = self.operand.val();
            self.port.words[column].next = self.atomics.words[column].val();
            self.shared_memory.rewritten_rows[column].next =
                self.atomics.write_places[column].val().get_bits::<15>(0);
            self.shared_memory.rewritten_words[column].next = self.atomics.words[column].val();
        }

        // A modified row goes back.
        self.shared_memory.rewrites.next =
            self.atomics.writes.val() & self.written.val().get_bit(16);
        self.line.next = 0.into();
        for index in 0..8 {
            self.word.next = self.atomics.words[index % self.port.words.len()].val();
            self.line.next =
                (self.line.val() >> 32) | (bit_cast::<256, 32>(self.word.val()) << 224);
        }
        self.cache.rewrite.next.slot = self.written.val().get_bits::<15>(0);
        self.cache.rewrite.next.line = self.line.val();
        self.cache.rewrite.next.halves = 0b11.into();
        if !self.rewrites_line.val() {
            self.cache.rewrite.next.halves = 0.into();
        } else if self.has_halves.val() {
            self.cache.rewrite.next.halves = bits::<2>(1) + self.written.val().get_bit(15);
        }
        self.atomic_trace.next.valid = self.atomics.ends_atomic.val();
        self.atomic_trace.next.shared = self.written.val().get_bit(16);

        // What the tags have decided.
        self.lookup.next = self.cache.decided.val();
        self.asked.next = self.lookup.val().request;
        self.plan.next = self.cache.plan.val();
        self.passenger.next = self.cache.decided_passenger.val();
        self.decided_reply.next = self.passenger.val().reply;
        self.destination.next = self.decided_reply.val().destination;
        self.reads.next = self.lookup.val().valid
            & ((self.asked.val().kind == AccessKind::Load)
                | (self.asked.val().kind == AccessKind::Atomic));
        self.event.next.valid = self.reads.val();
        self.event.next.warp = self.destination.val().warp;
        self.event.next.line = self.asked.val().line;
        self.event.next.hit = self.plan.val().hit;
        self.counts.next = self.no_counts.val();
        if self.asked.val().constant {
            self.counts.next.ccache_hits = self.reads.val() & self.plan.val().hit;
            self.counts.next.ccache_misses = self.reads.val() & !self.plan.val().hit;
        } else {
            self.counts.next.dcache_hits = self.reads.val() & self.plan.val().hit;
            self.counts.next.dcache_misses = self.reads.val() & !self.plan.val().hit;
        }
        self.counts.next.dcache_write_backs = self.lookup.val().valid & self.plan.val().evicts;
        self.trace.next.valid = self.lookup.val().valid
            & self.passenger.val().is_global
            & (self.asked.val().kind != AccessKind::Fence);
        self.trace.next.slot = self.plan.val().slot;
        self.trace.next.outcome = CacheOutcome::Miss;
        if self.plan.val().hit {
            self.trace.next.outcome = CacheOutcome::Hit;
        } else if self.asked.val().passes {
            self.trace.next.outcome = CacheOutcome::Passes;
        }
    }
}
