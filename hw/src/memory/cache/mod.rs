//! A non-blocking cache. The L1 is one, and so is each slice of the L2.
//!
//! ```text
//!                    .----------------- a hit on a quiet slot ---------------.
//!                    |                                                       v
//! request --> tags --+--> miss queue ----------------------------------->  lines --> (atomic unit)
//!    |               |        ^                                            |   ^          |
//!    |               |        '---------- (the level below) <--.           |   '----------'
//!    |               '--> requester ---------------------------'           |
//!    '--> operand queue ----^   ^---------------- a dirty victim ----------'
//! ```
//!
//! Tags run ahead of data. A miss takes its slot at once, so a later request for the same line is a
//! hit, and waits behind it in the miss queue. Whatever changes a slot goes through that queue, in
//! order. A load that hits on a slot with no change to come passes the queue, three cycles after it came.

mod flusher;
mod miss_queue;
mod operands;
mod plan;
mod replacement;
mod requester;
mod shape;
mod tags;

pub use flusher::Flusher;
pub use miss_queue::{MissQueue, Pending};
pub use operands::OperandQueue;
pub use plan::{CacheRequest, Lookup, Plan, SetNumber, Slot, Ways};
pub use replacement::VictimPicker;
pub use requester::Requester;
pub use shape::Shape;
pub use tags::CacheTags;

use crate::common::{Delay, Occupancy};
use crate::prelude::*;

/// The cache reads a slot for a request, if it is `valid`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheAnswer {
    pub valid: Bit,
    pub slot: Slot,
    /// Its client is to apply `operands` to the line, and give it back as a [`Rewrite`].
    pub modifies: Bit,
    pub is_atomic: Bit,
}

/// A modified line goes back to its slot, at least three cycles after it was read.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Rewrite {
    /// Which halves of `line` to write: none, one or both.
    pub halves: Bits<2>,
    pub slot: Slot,
    pub line: Line,
}

/// Answers each request once, along with the *passenger* that came with it. Requests for one line take
/// effect in the order in which they came.
///
/// It keeps lines and leaves arithmetic to its client, whose [`AtomicUnit`](super::atomic::AtomicUnit)
/// may serve other memories too.
#[derive(LogicBlock, Default)]
pub struct Cache<P: Synth> {
    pub clock: Signal<In, Clock>,
    /// Forgets every line and request. It then takes a cycle for each set to get ready.
    pub reset: Signal<In, Bit>,
    /// It can refuse a request only while it is flushing or not `ready`, or beyond its shape's limits.
    pub request: Receiver<CacheRequest>,
    pub passenger: Signal<In, P>,
    pub modification: Signal<In, Modification>,
    pub status: Signal<Out, CacheStatus>,
    pub below: ToData,

    /// It may answer in this cycle, and that answer may be one that modifies.
    pub may_answer: Signal<In, Bit>,
    pub may_modify: Signal<In, Bit>,
    pub answer: Signal<Out, CacheAnswer>,
    pub answered: Signal<Out, P>,
    pub operands: Signal<Out, Modification>,
    /// The slot of the previous cycle's answer, straight from block RAM. It is out of date if that
    /// answer followed a modification of the same slot.
    pub line: Signal<Out, Line>,
    pub rewrite: Signal<In, Rewrite>,

    /// Drops the clean lines.
    pub invalidate: Signal<In, Bit>,
    /// These four are the [`Flusher`]'s.
    pub flush: Signal<In, Bit>,
    pub flush_stream: Signal<In, StreamId>,
    pub flushing: Signal<Out, Bit>,
    pub is_dirty: Signal<Out, Bit>,
    /// It has no request, and no line is being modified.
    pub idle: Signal<Out, Bit>,
    /// For counters and traces: what the tags decide in this cycle.
    pub decided: Signal<Out, Lookup>,
    pub decided_passenger: Signal<Out, P>,
    pub plan: Signal<Out, Plan>,

    tags: CacheTags,
    flusher: Flusher,
    beside_tags: Delay<P, 3>,
    operand_queue: OperandQueue,
    requester: Requester,
    misses: MissQueue<P>,
    /// The lower and the upper half of each line.
    lines: [BlockRam<Bits<128>, 15>; 2],
    in_flight: Occupancy,
    modifications: Occupancy,
    /// A fill is reported late enough to keep its place among the modifications.
    fill_ends: Delay<Bit, 2>,
    /// When both ask, the flusher and the client take turns.
    is_flusher_turn: DFF<Bit>,
    /// The client's previous request leads, and has joined the miss queue.
    follows: DFF<Bit>,
    /// The cycles for which the miss queue has been refused its turn. Once it is at its most, it stays
    /// so until the queue has nothing more to answer.
    refusals: DFF<Bits<6>>,
    has_answered: DFF<Bit>,

    lookup: Signal<Local, Lookup>,
    asked: Signal<Local, CacheRequest>,
    brings_operands: Signal<Local, Bit>,
    has_room: Signal<Local, Bit>,
    takes: Signal<Local, Bit>,
    flush_goes: Signal<Local, Bit>,
    turn: Signal<Local, Pending>,
    hit_goes: Signal<Local, Bit>,
    turn_goes: Signal<Local, Bit>,
    rewrites: Signal<Local, Bit>,
    modified_slot: DFF<Slot>,
    read_slot: Signal<Local, Slot>,
    half: Signal<Local, Bits<128>>,
    last_way: Param<Slot>,
    line_mask: Param<LineNumber>,
    tag: Tag<Self>,
}

impl<P: Synth> Cache<P> {
    pub fn new(shape: &Shape) -> Self {
        Self {
            tags: CacheTags::new(shape),
            flusher: Flusher::new(shape),
            operand_queue: OperandQueue::new(shape),
            requester: Requester::new(shape),
            misses: MissQueue::new(shape),
            lines: std::array::from_fn(|_| BlockRam::new((shape.all_sets() * shape.ways) as usize)),
            in_flight: Occupancy::new(shape.depth),
            modifications: Occupancy::new(2),
            last_way: Param::number(shape.ways - 1),
            line_mask: Param::number(shape.line_mask),
            ..Self::default()
        }
    }
}

impl<P: Synth> Logic for Cache<P> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            tags,
            flusher,
            beside_tags,
            operand_queue,
            requester,
            misses
        );
        clock!(
            self,
            clock,
            in_flight,
            modifications,
            fill_ends,
            has_answered
        );
        dff_setup!(
            self,
            clock,
            is_flusher_turn,
            follows,
            refusals,
            modified_slot
        );
        self.tags.reset.next = self.reset.val();
        self.flusher.reset.next = self.reset.val();
        self.operand_queue.reset.next = self.reset.val();
        self.requester.reset.next = self.reset.val();
        self.misses.reset.next = self.reset.val();
        self.in_flight.reset.next = self.reset.val();
        self.modifications.reset.next = self.reset.val();

        // Take a request from the client or from the flusher.
        self.asked.next = self.request.payload.val();
        self.asked.next.line = self.asked.val().line & self.line_mask.val();
        self.brings_operands.next = (self.asked.val().kind == AccessKind::Store)
            | (self.asked.val().kind == AccessKind::Atomic);
        self.lookup.next = self.flusher.lookup.val();
        self.has_room.next = self.tags.ready.val() & !self.in_flight.full.val();
        self.request.ready.next = self.has_room.val()
            & (self.operand_queue.has_room.val() | !self.brings_operands.val())
            & !(self.lookup.val().valid & self.is_flusher_turn.q.val());
        self.takes.next = self.request.valid.val() & self.request.ready.val();
        self.flush_goes.next = self.lookup.val().valid & self.has_room.val() & !self.takes.val();
        if self.has_room.val() {
            self.is_flusher_turn.d.next = self.takes.val();
        }
        if self.takes.val() | !self.lookup.val().valid {
            self.lookup.next.request = self.asked.val();
            self.lookup.next.whole = (self.asked.val().kind == AccessKind::Store)
                & self.modification.val().byte_enable.all();
            self.lookup.next.flushes = false;
            self.lookup.next.way = 0.into();
        }
        self.lookup.next.valid = self.takes.val() | self.flush_goes.val();
        self.tags.lookup.next = self.lookup.val();
        self.in_flight.enters.next = self.lookup.val().valid;
        self.beside_tags.early.next = self.passenger.val();
        self.operand_queue.push.next = self.takes.val() & self.brings_operands.val();
        self.operand_queue.newest.next = self.modification.val();
        self.flusher.taken.next = self.flush_goes.val();
        self.flusher.start.next = self.flush.val();
        self.flusher.stream.next = self.flush_stream.val();
        self.flushing.next = self.flusher.flushing.val();
        self.is_dirty.next = self.flusher.is_dirty.val();

        // Hand out its plan.
        self.decided.next = self.tags.decided.val();
        self.decided_passenger.next = self.beside_tags.late.val();
        self.plan.next = self.tags.plan.val();
        self.asked.next = self.decided.val().request;
        self.hit_goes.next = self.decided.val().valid
            & self.plan.val().is_ready
            & !self.follows.q.val()
            & self.may_answer.val();
        if self.decided.val().valid & !self.decided.val().flushes {
            self.follows.d.next = self.asked.val().leads & !self.hit_goes.val();
        }
        self.misses.push.next = self.decided.val().valid & !self.hit_goes.val();
        self.misses.newest.next.slot = self.plan.val().slot;
        self.misses.newest.next.evicts = self.plan.val().evicts;
        self.misses.newest.next.awaits = self.plan.val().fills | self.plan.val().forwards;
        self.misses.newest.next.fills = self.plan.val().fills;
        self.misses.newest.next.modifies = self.plan.val().modifies;
        self.misses.newest.next.is_atomic = self.asked.val().kind == AccessKind::Atomic;
        self.misses.newest.next.acquires = self.asked.val().acquires;
        self.misses.newest.next.flushes = self.decided.val().flushes;
        self.misses.newest.next.ends_flush = self.decided.val().flushes & !self.asked.val().leads;
        self.misses.newest_passenger.next = self.beside_tags.late.val();
        self.requester.planned.next = self.decided.val().valid;
        self.requester.plan.next = self.plan.val();
        self.requester.request.next = self.asked.val();
        self.operand_queue.planned.next =
            self.decided.val().valid & (self.plan.val().forwards | self.plan.val().modifies);
        self.operand_queue.forwards.next = self.plan.val().forwards;
        self.flusher.dirtied_set.next = self.asked.val().line.get_bits::<13>(0);
        self.flusher.dirtied.next = 0.into();
        if self.decided.val().valid & self.plan.val().modifies {
            self.flusher.dirtied.next =
                bits::<16>(1) << (self.plan.val().slot & self.last_way.val());
        }

        // To and from the level below.
        Sender::<LineRequest>::link(&mut self.below.request, &mut self.requester.below);
        self.misses.has_response.next = self.below.response.valid.val();
        self.below.response.ready.next = self.misses.takes_response.val();
        self.requester.answered.next =
            self.below.response.valid.val() & self.misses.takes_response.val();
        self.requester.filled.next = self.misses.fills.val();
        self.requester.is_stuck.next = self.misses.is_stuck.val() & self.modifications.empty.val();
        self.requester.has_operands.next = self.operand_queue.to_forward.val();
        self.operands.next = self.operand_queue.oldest.val();
        self.requester.operands.next = self.operands.val();

        // One slot is read: for a hit, or else for a write-back, or else for the miss queue.
        self.turn.next = self.misses.turn.payload.val();
        self.requester.may_read.next = !self.hit_goes.val();
        self.turn_goes.next = self.misses.turn.valid.val()
            & self.may_answer.val()
            & !self.hit_goes.val()
            & !self.requester.reads.val()
            & (!self.turn.val().modifies
                | (self.may_modify.val() & self.operand_queue.to_modify.val()));
        self.misses.turn.ready.next = self.turn_goes.val();
        self.answer.next.valid =
            self.hit_goes.val() | (self.turn_goes.val() & !self.turn.val().flushes);
        self.answer.next.modifies = self.turn_goes.val() & self.turn.val().modifies;
        self.answer.next.is_atomic = self.turn.val().is_atomic;
        self.answer.next.slot = self.turn.val().slot;
        self.answered.next = self.misses.passenger.val();
        if self.hit_goes.val() {
            self.answer.next.slot = self.plan.val().slot;
            self.answered.next = self.beside_tags.late.val();
        }
        self.read_slot.next = self.answer.val().slot;
        if self.requester.reads.val() {
            self.read_slot.next = self.requester.victim_slot.val();
        }
        self.operand_queue.pop.next =
            self.answer.val().modifies | self.requester.takes_operands.val();
        self.in_flight.leaves.next = self.hit_goes.val() | self.turn_goes.val();
        self.flusher.ends.next = self.turn_goes.val() & self.turn.val().ends_flush;
        self.tags.invalidate.next =
            self.invalidate.val() | (self.turn_goes.val() & self.turn.val().acquires);

        // One slot is written: by a modification, or else by a fill.
        self.rewrites.next = self.rewrite.val().halves.any();
        self.modifications.enters.next = self.answer.val().modifies;
        self.modifications.leaves.next = self.rewrites.val();
        if self.answer.val().modifies {
            self.modified_slot.d.next = self.turn.val().slot;
        }
        self.misses.may_fill.next = !self.rewrites.val()
            & (self.modifications.empty.val()
                | (self.modified_slot.q.val() != self.misses.fill_slot.val()));
        self.fill_ends.early.next =
            self.turn_goes.val() & self.turn.val().fills & !self.turn.val().modifies;
        self.tags.change_ends.next =
            self.rewrites.val() | (self.fill_ends.late.val() & self.tags.ready.val());
        self.line.next = 0.into();
        for index in 0..2 {
            self.lines[index].clock.next = self.clock.val();
            self.lines[index].read_address.next = self.read_slot.val();
            self.half.next = self.lines[index].read_data.val();
            self.line.next =
                (self.line.val() >> 128) | (bit_cast::<256, 128>(self.half.val()) << 128);
            self.lines[index].write_enable.next =
                self.misses.fills.val() | self.rewrite.val().halves.get_bit(index);
            self.lines[index].write_address.next = self.misses.fill_slot.val();
            self.lines[index].write_data.next = self
                .below
                .response
                .payload
                .val()
                .get_bits::<128>(128 * index);
            if self.rewrites.val() {
                self.lines[index].write_address.next = self.rewrite.val().slot;
                self.lines[index].write_data.next =
                    self.rewrite.val().line.get_bits::<128>(128 * index);
            }
        }
        self.requester.victim_line.next = self.line.val();

        if !self.misses.turn.valid.val() | (self.turn_goes.val() & !self.refusals.q.val().all()) {
            self.refusals.d.next = 0.into();
        } else if !self.refusals.q.val().all() {
            self.refusals.d.next = self.refusals.q.val() + 1;
        }
        self.has_answered.d.next = self.answer.val().valid;
        self.status.next.ready = self.tags.ready.val();
        self.status.next.answered = self.has_answered.q.val();
        self.status.next.wrote = self.operand_queue.freed.val();
        self.status.next.held_up = self.refusals.q.val().all();
        self.status.next.modifying = !self.modifications.empty.val()
            | (self.misses.turn.valid.val() & self.turn.val().modifies);
        self.idle.next = self.in_flight.empty.val() & self.modifications.empty.val();
        if self.reset.val() {
            self.follows.d.next = false;
        }
    }
}
