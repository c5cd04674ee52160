//! Works out an instruction's results from sources that may have unknown bits.

use heddle_isa::Instruction;

use super::alu;
use super::registers::{Cell, Flags, Vector};
use super::sources::Sources;
use super::undefined;
use crate::lanes;

/// The sources of an instruction that each thread works out by itself.
pub(super) struct Operands<'a> {
    pub a: &'a Vector,
    pub b: &'a Vector,
    pub c: &'a Vector,
    pub pa: Flags,
    pub pb: Flags,
    /// The lanes whose results are used.
    pub execute: u32,
}

impl Operands<'_> {
    #[inline(always)]
    pub fn values(&self) -> Sources<'_> {
        Sources {
            a: &self.a.values,
            b: &self.b.values,
            c: &self.c.values,
            predicate_a: self.pa.values,
            predicate_b: self.pb.values,
            execute: self.execute,
        }
    }

    /// The lanes that execute with an unknown bit in some source.
    #[inline(always)]
    pub(crate) fn tainted(&self) -> u32 {
        let Self {
            a, b, c, pa, pb, ..
        } = self;
        let registers = a.undefined_lanes() | b.undefined_lanes() | c.undefined_lanes();
        (registers | pa.unknown | pb.unknown) & self.execute
    }

    /// What the instruction writes to `d`.
    pub fn register(&self, instruction: &Instruction) -> Vector {
        let values = alu::register_result(instruction, &self.values());
        let unknown = self.unknown(instruction, undefined::register_result);
        let mut vector = Vector::known(values);
        vector.set_each(self.tainted(), |lane| Cell {
            value: values[lane],
            unknown: unknown[lane],
            timed: lanes::has(self.timed(), lane),
        });
        vector
    }

    /// What the instruction writes to `pd`.
    #[inline(always)]
    pub fn predicate(&self, instruction: &Instruction) -> Flags {
        let mut flags = Flags::known(alu::predicate_result(instruction, &self.values()));
        if self.tainted() != 0 {
            flags.unknown = self.unknown(instruction, undefined::predicate_result);
            flags.timed = self.timed() & flags.unknown;
        }
        flags
    }

    /// Gives `rule` the sources' values and their unknown bits.
    #[cold]
    fn unknown<T>(
        &self,
        instruction: &Instruction,
        rule: fn(&Instruction, &Sources, &Sources) -> T,
    ) -> T {
        let unknown = Sources {
            a: &self.a.unknown(),
            b: &self.b.unknown(),
            c: &self.c.unknown(),
            predicate_a: self.pa.unknown,
            predicate_b: self.pb.unknown,
            execute: self.execute,
        };
        rule(instruction, &self.values(), &unknown)
    }

    fn timed(&self) -> u32 {
        let Self {
            a, b, c, pa, pb, ..
        } = self;
        a.timed_lanes() | b.timed_lanes() | c.timed_lanes() | pa.timed | pb.timed
    }
}
