//! The registers and predicates that each instruction names.

use std::fmt;

use heddle_isa::{Instruction, Predicate, Register};

/// A register or a predicate, by the number that the trace gives it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Register(usize),
    Predicate(usize),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(index) => write!(f, "r{index}"),
            Self::Predicate(index) => write!(f, "p{index}"),
        }
    }
}

/// The registers and predicates that an instruction reads or writes, with a bit for each.
#[derive(Clone, Copy, Default)]
pub(in crate::lockstep) struct Named {
    registers: u128,
    predicates: u8,
}

impl Named {
    pub fn by(instruction: &Instruction) -> Self {
        let registers = instruction.reads().chain(instruction.writes());
        let sources = [
            instruction.guard,
            instruction.predicate_a,
            instruction.predicate_b,
        ];
        let predicates =
            (sources.iter().map(|it| it.predicate)).chain([instruction.predicate_dest]);
        Self {
            registers: (registers.filter_map(Register::index)).fold(0, |set, it| set | 1 << it),
            predicates: (predicates.filter_map(Predicate::index)).fold(0, |set, it| set | 1 << it),
        }
    }

    #[inline]
    pub(super) fn contains(self, target: Target) -> bool {
        match target {
            Target::Register(index) => self.registers >> index & 1 != 0,
            Target::Predicate(index) => self.predicates >> index & 1 != 0,
        }
    }
}
