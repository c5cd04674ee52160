//! The issue stage's part of the scalar path.
//!
//! Most addresses and loop counters are *uniform* or *affine*: the same in every thread of a warp, or
//! different by a fixed amount from beat to beat. An instruction on such values needs only its first
//! beat. This module knows each register's [`ValueClass`], and marks those instructions.
//!
//! Every row of the result is still written, so no other block needs to know a register's class.

mod layout;
mod rules;

pub use layout::LayoutFinder;
pub use rules::{Premises, ScalarRules};

use super::Prepared;
use crate::prelude::*;

/// The classes of a warp's first 32 registers. Any other register is varying.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Classes {
    affine: Bits<32>,
    /// An affine register's low stride may not be zero. Any other register is uniform.
    low: Bits<32>,
    /// An affine register's high stride may not be zero.
    high: Bits<32>,
}

/// Follows the class of each register as instructions issue, and puts those that can take it on the
/// scalar path.
///
/// It needs no reset. What an earlier warp left can be wrong only of a register that has not been written.
#[derive(LogicBlock, Default)]
pub struct ValueTracker {
    pub clock: Signal<In, Clock>,
    pub block: Signal<In, Coordinates>,
    pub has_local_memory: Signal<In, Bit>,
    pub layout: Signal<Out, ThreadLayout>,
    /// In cycle 3. The ways have independent instructions of one warp, which then has none for a cycle.
    pub prepared: Bundle<by::Way, Signal<In, Prepared>>,
    /// In cycle 4: the same instructions, before and after.
    pub sent: Bundle<by::Way, Signal<In, Bit>>,
    pub issued: Bundle<by::Way, Signal<In, Issued>>,
    pub marked: Bundle<by::Way, Signal<Out, Issued>>,
    pub counts: Signal<Out, Counts>,

    finder: LayoutFinder,
    /// By warp.
    table: LutRam<Classes, 6>,
    known: DFF<Classes>,
    warp: DFF<WarpId>,
    /// These two are by way.
    premises: Vec<DFF<Premises>>,
    rules: Vec<ScalarRules>,

    arriving: Signal<Local, Prepared>,
    found: Signal<Local, Premises>,
    leaving: Signal<Local, Issued>,
    instruction: Signal<Local, Decoded>,
    operands: Signal<Local, Operands>,
    registers: [Signal<Local, RegisterId>; 3],
    register: Signal<Local, RegisterId>,
    place: Signal<Local, TrackedRegister>,
    /// A register's bits of `low` and `high`.
    marks: Signal<Local, Bits<2>>,
    classes: [Signal<Local, ValueClass>; 3],
    operation: Signal<Local, Operation>,
    destination: Signal<Local, Destination>,
    updated: Signal<Local, Classes>,
    written: Signal<Local, Bits<32>>,
    /// By span: a bit for each of its registers.
    runs: Vec<Param<Bits<32>>>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl ValueTracker {
    pub fn new(config: &Config) -> Self {
        let ways = config.issue_width();
        Self {
            prepared: Interface::new(config),
            sent: Interface::new(config),
            issued: Interface::new(config),
            marked: Interface::new(config),
            finder: LayoutFinder::new(config),
            table: LutRam::new(config.warps() as usize),
            premises: many(ways),
            rules: each(ways, |_| ScalarRules::new(config)),
            runs: each(4, |span| Param::new(low_bits(span + 1))),
            ..Self::default()
        }
    }
}

impl Logic for ValueTracker {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, finder, table, known, warp);
        self.finder.block.next = self.block.val();
        self.layout.next = self.finder.layout.val();

        // Cycle 3: look the sources up. An immediate or a constant is in place of `rz`.
        self.arriving.next = self.prepared[0].val();
        self.table.read_address.next = self.arriving.val().warp;
        self.known.d.next = self.table.read_data.val();
        self.warp.d.next = self.arriving.val().warp;
        for way in 0..self.rules.len() {
            self.arriving.next = self.prepared[way].val();
            self.instruction.next = self.arriving.val().instruction;
            self.operands.next = self.instruction.val().operands;
            self.registers[0].next = self.operands.val().a;
            self.registers[1].next = self.operands.val().b;
            self.registers[2].next = self.operands.val().c;
            self.found.next.strides = 0.into();
            for source in 0..3 {
                self.register.next = self.registers[source].val();
                self.place.next = self.register.val().get_bits::<5>(0);
                self.classes[source].next = ValueClass::Varying;
                if self.register.val().all() {
                    self.classes[source].next = ValueClass::Uniform;
                } else if !(self.register.val() >> 5).any() {
                    self.marks.next = bits::<2>(0)
                        .replace_bit(
                            0,
                            self.table
                                .read_data
                                .val()
                                .low
                                .get_bit(self.place.val().index()),
                        )
                        .replace_bit(
                            1,
                            self.table
                                .read_data
                                .val()
                                .high
                                .get_bit(self.place.val().index()),
                        );
                    if self
                        .table
                        .read_data
                        .val()
                        .affine
                        .get_bit(self.place.val().index())
                    {
                        self.classes[source].next = ValueClass::Affine;
                        self.found.next.strides = self.found.val().strides | self.marks.val();
                    } else if self.marks.val().get_bit(0) {
                        self.classes[source].next = ValueClass::Uniform;
                    }
                }
            }
            self.premises[way].clock.next = self.clock.val();
            self.found.next.a = self.classes[0].val();
            self.found.next.b = self.classes[1].val();
            self.found.next.c = self.classes[2].val();
            self.found.next.is_whole = self.arriving.val().execute_mask.all();
            self.found.next.has_uniform_predicate =
                self.arriving.val().predicate.all() | !self.arriving.val().predicate.any();
            self.premises[way].d.next = self.found.val();
        }

        // Cycle 4: apply the rules, and note the results' classes.
        self.updated.next = self.known.q.val();
        self.table.write_enable.next = false;
        self.counts.next = self.no_counts.val();
        for way in 0..self.rules.len() {
            self.rules[way].layout.next = self.finder.layout.val();
            self.rules[way].has_local_memory.next = self.has_local_memory.val();
            self.rules[way].premises.next = self.premises[way].q.val();
            self.rules[way].issued.next = self.issued[way].val();
            self.leaving.next = self.rules[way].marked.val();
            self.marked[way].next = self.leaving.val();

            self.operation.next = self.leaving.val().operation;
            self.destination.next = self.operation.val().destination;
            self.written.next = 0.into();
            if self.sent[way].val() {
                self.table.write_enable.next = true;
                self.counts.next.scalar_instructions =
                    self.counts.val().scalar_instructions + self.destination.val().spread.any();
                if !(self.destination.val().register >> 5).any() {
                    self.written.next = self.runs[self.destination.val().span.index()].val()
                        << self.destination.val().register.get_bits::<5>(0);
                }
            }
            self.updated.next.affine = self.updated.val().affine & !self.written.val();
            self.updated.next.low = self.updated.val().low & !self.written.val();
            self.updated.next.high = self.updated.val().high & !self.written.val();
            self.marks.next = bits::<2>(0) + (self.rules[way].result.val() == ValueClass::Uniform);
            if self.rules[way].result.val() == ValueClass::Affine {
                self.updated.next.affine = self.updated.val().affine | self.written.val();
                self.marks.next = self.rules[way].strides.val();
            }
            if self.marks.val().get_bit(0) {
                self.updated.next.low = self.updated.val().low | self.written.val();
            }
            if self.marks.val().get_bit(1) {
                self.updated.next.high = self.updated.val().high | self.written.val();
            }
        }
        self.table.write_address.next = self.warp.q.val();
        self.table.write_data.next = self.updated.val();
    }
}
