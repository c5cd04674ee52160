//! The atomic unit. Every row that is read from a cache or from shared memory passes through its
//! register, where an atomic changes all of its words at once.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The RAM is addressed, and the unit takes the operands |
//! | 1 | The row comes from the RAM |
//! | 2 | `words` shows the row as it was found |
//! | *n* | The row changes, and the next access may start. *n* is one of [`ATOMIC_CYCLES`] |
//! | *n* + 1 | `words` shows the result, which the RAM writes |
//!
//! An access that starts in cycle *n* reads the RAM too soon. So a word that it wants again stays
//! in the register. In cycle *n* + 1, only an access to another memory may start.

mod serial;
mod word;

pub use serial::SerialAlu;
pub use word::{BITWISE, Bitwise, SERIAL, STORED, SUM, WordAlu, WordOrder, WordSource};

use crate::common::Multiplexer;
use crate::prelude::*;

const _: () = assert!(ATOMIC_CYCLES[2] == 2 + SerialAlu::LATENCY);

/// Where a word comes from. Two words of one column are the same word if their places are equal.
pub type Place = Bits<17>;

/// A read of a row, if it is `valid`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct RowAccess {
    pub valid: Bit,
    /// Which of `stored` will have the row.
    pub memory: Bits<2>,
    /// The row is then changed, and written back. The other fields are for that.
    pub modifies: Bit,
    pub operation: AtomicOperation,
    pub span: Span,
    /// Subnormal floats count as zeros.
    pub flush: Bit,
    /// It is an atomic, and not a store that has to keep the rest of its row.
    pub is_atomic: Bit,
}

/// Holds the row that was last read, and carries out stores and atomics on it.
#[derive(LogicBlock, Default)]
pub struct AtomicUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// An access may start, unless the unit `writes` to its memory. It comes from a register.
    pub free: Signal<Out, Bit>,
    pub access: Signal<In, RowAccess>,
    /// By word, as are the other rows. A serial operation enables only one word.
    pub places: Vec<Signal<In, Place>>,
    pub operands: Vec<Signal<In, WordOperands>>,
    /// By word, and then by memory.
    pub stored: Vec<Vec<Signal<In, Word>>>,
    pub words: Vec<Signal<Out, Word>>,

    /// `words` are to be written to `write_places`. Those that have not changed may be too.
    pub writes: Signal<Out, Bit>,
    pub write_places: Vec<Signal<Out, Place>>,
    pub ends_atomic: Signal<Out, Bit>,

    alus: Vec<WordAlu>,
    serial: SerialAlu,
    /// These two pick its word.
    old: Multiplexer<32>,
    operand: Multiplexer<32>,
    task: DFF<RowAccess>,
    source: DFF<WordSource>,
    bitwise: DFF<Bitwise>,
    /// The cycles until the row has changed, this one included.
    remaining: DFF<Bits<4>>,
    loading: DFF<Bit>,
    writing: DFF<Bit>,
    was_atomic: DFF<Bit>,
    held_places: Vec<DFF<Place>>,
    written_places: Vec<DFF<Place>>,
    /// The word in the register is the one that is being read.
    keeps: Vec<DFF<Bit>>,

    changes: Signal<Local, Bit>,
    operation: Signal<Local, AtomicOperation>,
    combines: Signal<Local, Bitwise>,
    inverts: Signal<Local, Bit>,
    coming: Signal<Local, WordSource>,
    next_source: Signal<Local, WordSource>,
    cycles: Signal<Local, Bits<4>>,
    held: Signal<Local, WordOperands>,
    serial_word: Signal<Local, Bits<5>>,
    /// That of the number's highest word, for the 32 or 64 bits that have a minimum and a maximum.
    order: Signal<Local, WordOrder>,
    other: Signal<Local, WordOrder>,
    matches: Signal<Local, Bit>,
    replaces: Signal<Local, Bit>,
    durations: [Param<Bits<4>>; 3],
    sources: [Param<WordSource>; 4],
    _memories: usize,
    tag: Tag<Self>,
}

impl AtomicUnit {
    /// `words` is a power of two, from 4 to 32.
    pub fn new(words: u32, memories: u32) -> Self {
        Self {
            places: many(words),
            operands: many(words),
            stored: each(words, |_| many(memories)),
            words: many(words),
            write_places: many(words),
            alus: each(words, |_| WordAlu::new(memories)),
            old: Multiplexer::new(words),
            operand: Multiplexer::new(words),
            held_places: many(words),
            written_places: many(words),
            keeps: many(words),
            durations: ATOMIC_CYCLES.map(Param::number),
            sources: [BITWISE, SERIAL, SUM, STORED].map(Param::number),
            _memories: memories as usize,
            ..Self::default()
        }
    }
}

impl Logic for AtomicUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, serial, old, operand, loading, writing, was_atomic
        );
        dff_setup!(self, clock, task, source, bitwise, remaining);
        self.changes.next = self.remaining.q.val() == 1;
        self.free.next = !(self.remaining.q.val() >> 1).any();
        self.writes.next = self.writing.q.val();
        self.ends_atomic.next = self.writing.q.val() & self.was_atomic.q.val();

        // Start.
        self.operation.next = self.access.val().operation;
        self.combines.next.if_both = (self.operation.val() == AtomicOperation::And)
            | (self.operation.val() == AtomicOperation::Or);
        self.combines.next.if_one = (self.operation.val() == AtomicOperation::Xor)
            | (self.operation.val() == AtomicOperation::Or);
        self.coming.next = self.sources[0].val();
        self.cycles.next = self.durations[0].val();
        self.inverts.next = false;
        if self.operation.val() == AtomicOperation::Add {
            self.coming.next = self.sources[2].val();
        } else if (self.operation.val() == AtomicOperation::FloatAdd)
            | (self.operation.val() == AtomicOperation::Increment)
            | (self.operation.val() == AtomicOperation::Decrement)
        {
            self.coming.next = self.sources[1].val();
            self.cycles.next = self.durations[2].val();
        } else if !(self.combines.val().if_both | self.combines.val().if_one) {
            self.inverts.next = true;
            if self.operation.val() != AtomicOperation::Exchange {
                self.cycles.next = self.durations[1].val();
            }
        }
        if self.free.val() {
            self.task.d.next = self.access.val();
            self.source.d.next = self.coming.val();
            self.bitwise.d.next = self.combines.val();
        }
        self.next_source.next = self.source.q.val();
        if self.free.val() {
            self.next_source.next =
                self.sources[3].val() + bit_cast::<3, 2>(self.access.val().memory);
        }
        if self.access.val().valid & self.access.val().modifies {
            self.remaining.d.next = self.cycles.val();
        } else if self.remaining.q.val().any() {
            self.remaining.d.next = self.remaining.q.val() - 1;
        }
        self.loading.d.next = self.access.val().valid;
        self.writing.d.next = self.changes.val() & !self.reset.val();
        self.was_atomic.d.next = self.task.q.val().is_atomic;
        if self.reset.val() {
            self.remaining.d.next = 0.into();
        }

        self.serial_word.next = 0.into();
        for word in 0..self.alus.len() {
            self.held_places[word].clock.next = self.clock.val();
            self.held_places[word].d.next = self.held_places[word].q.val();
            if self.free.val() {
                self.held_places[word].d.next = self.places[word].val();
            }
            self.written_places[word].clock.next = self.clock.val();
            self.written_places[word].d.next = self.held_places[word].q.val();
            self.write_places[word].next = self.written_places[word].q.val();
            self.keeps[word].clock.next = self.clock.val();
            self.keeps[word].d.next =
                self.changes.val() & (self.places[word].val() == self.held_places[word].q.val());

            self.alus[word].clock.next = self.clock.val();
            self.alus[word].takes.next = self.free.val();
            self.alus[word].inverts.next = self.inverts.val();
            self.alus[word].operands.next = self.operands[word].val();
            self.alus[word].loads.next = self.loading.q.val() & !self.keeps[word].q.val();
            for memory in 0..self._memories {
                self.alus[word].stored[memory].next = self.stored[word][memory].val();
            }
            self.alus[word].source.next = self.next_source.val();
            self.alus[word].bitwise.next = self.bitwise.q.val();
            self.alus[word].serial.next = self.serial.result.val();
            self.words[word].next = self.alus[word].value.val();
            self.held.next = self.alus[word].held.val();
            if self.held.val().enables.get_bit(0) {
                self.serial_word.next = self.serial_word.val() | word.to_bits();
            }
            self.old.inputs[word].next = self.alus[word].value.val();
            self.operand.inputs[word].next = self.held.val().data;

            // A number of several words is replaced as a whole, or not at all.
            self.order.next = self.alus[word].order.val();
            self.other.next = self.order.val();
            self.matches.next = self.order.val().matches;
            if self.task.q.val().span.get_bit(1) {
                self.other.next = self.alus[word / 4 * 4 + (word + 2) % 4].order.val();
                self.matches.next = self.matches.val() & self.other.val().matches;
                self.other.next = self.alus[word / 4 * 4 + 3 - word % 4].order.val();
                self.matches.next = self.matches.val() & self.other.val().matches;
            }
            if self.task.q.val().span.get_bit(0) {
                self.order.next = self.alus[word / 2 * 2].order.val();
                self.matches.next = self.matches.val() & self.order.val().matches;
                self.order.next = self.alus[word / 2 * 2 + 1].order.val();
                self.matches.next = self.matches.val() & self.order.val().matches;
            }
            match self.task.q.val().operation {
                AtomicOperation::UnsignedMinimum => self.replaces.next = self.order.val().above,
                AtomicOperation::UnsignedMaximum => self.replaces.next = !self.order.val().above,
                AtomicOperation::SignedMinimum => {
                    self.replaces.next = self.order.val().above != self.order.val().signs_differ
                }
                AtomicOperation::SignedMaximum => {
                    self.replaces.next = self.order.val().above == self.order.val().signs_differ
                }
                AtomicOperation::CompareAndSwap => self.replaces.next = self.matches.val(),
                _ => self.replaces.next = true,
            }
            self.alus[word].changes.next = self.changes.val() & self.replaces.val();
        }
        for pair in 0..(self.alus.len() / 2) {
            self.alus[2 * pair].carry_in.next = false;
            self.alus[2 * pair + 1].carry_in.next =
                self.task.q.val().span.any() & self.alus[2 * pair].carry_out.val();
        }
        self.serial.operation.next = self.task.q.val().operation;
        self.serial.flush.next = self.task.q.val().flush;
        self.old.choice.next = self.serial_word.val();
        self.operand.choice.next = self.serial_word.val();
        self.serial.old.next = self.old.picked.val();
        self.serial.operand.next = self.operand.picked.val();
    }
}
