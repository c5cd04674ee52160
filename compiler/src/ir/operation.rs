//! Opcodes with their modifiers, and what the passes may do with each.

use std::cmp::Ordering;

use heddle_isa::{
    Atomic, Combine, Compare, Factors, Opcode, Rounding, Shape, ShuffleMode, Slot, Special, Unit,
};

/// What kind of load or store an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    Plain,
    /// Happens even if its result is not used.
    Volatile,
    /// Reads `.const` memory, through the constant cache.
    Constant,
    /// Reads the constant bank, and must fold to an [`Operand::Constant`](super::Operand).
    Parameter,
}

/// Where a load or a store is known to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Memory {
    Any,
    Global,
    Shared,
    Local,
}

impl Memory {
    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }
}

/// The kind of PTX instruction that a wait for other threads belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Meets {
    /// It is no wait, or only one for threads that are known to come to the same instruction.
    Nothing,
    /// `__syncwarp`
    Warp,
    Shuffle,
    Vote,
    Match,
    Reduce,
    Elect,
    /// A barrier for the whole block.
    Block,
    /// A barrier in shared memory.
    SomeWarps,
    /// A wait in a loop that all its members entered at one instruction and leave in one turn.
    Again,
}

/// An opcode with its modifiers, which mean what they do in [`heddle_isa::Instruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub opcode: Opcode,
    pub signed: bool,
    pub compare: Compare,
    pub combine: Combine,
    pub shift: u8,
    pub special: Special,
    pub rounding: Rounding,
    pub flush: bool,
    pub saturate: bool,
    pub negate_a: bool,
    pub negate_c: bool,
    pub unordered: bool,
    pub atomic: Atomic,
    pub shuffle: ShuffleMode,
    pub brain: bool,
    pub factors: Factors,
    pub shape: Shape,
    pub integral: bool,
    pub access: Access,
    pub memory: Memory,
    pub meets: Meets,
}

impl From<Opcode> for Operation {
    fn from(opcode: Opcode) -> Self {
        let blank = heddle_isa::Instruction::new(opcode);
        Self {
            opcode,
            signed: blank.signed,
            compare: blank.compare,
            combine: blank.combine,
            shift: blank.shift,
            special: blank.special,
            rounding: blank.rounding,
            flush: blank.flush,
            saturate: blank.saturate,
            negate_a: blank.negate_a,
            negate_c: blank.negate_c,
            unordered: blank.unordered,
            atomic: blank.atomic,
            shuffle: blank.shuffle,
            brain: blank.brain,
            factors: blank.factors,
            shape: blank.shape,
            integral: blank.integral,
            access: Access::Plain,
            memory: Memory::Any,
            meets: Meets::Nothing,
        }
    }
}

impl Operation {
    pub fn with_sign(opcode: Opcode, signed: bool) -> Self {
        Self {
            signed,
            ..opcode.into()
        }
    }

    pub fn comparison(compare: Compare, signed: bool) -> Self {
        let ordered = !matches!(compare, Compare::Equal | Compare::NotEqual);
        Self {
            compare,
            ..Self::with_sign(Opcode::SetPredicate, signed && ordered)
        }
    }

    /// The machine's instruction, with no operands yet.
    pub fn machine(self) -> heddle_isa::Instruction {
        let mut machine = heddle_isa::Instruction::new(self.opcode);
        machine.signed = self.signed;
        machine.compare = self.compare;
        machine.combine = self.combine;
        machine.shift = self.shift;
        machine.special = self.special;
        machine.rounding = self.rounding;
        machine.flush = self.flush;
        machine.saturate = self.saturate;
        machine.negate_a = self.negate_a;
        machine.negate_c = self.negate_c;
        machine.unordered = self.unordered;
        machine.atomic = self.atomic;
        machine.shuffle = self.shuffle;
        machine.brain = self.brain;
        machine.factors = self.factors;
        machine.shape = self.shape;
        machine.integral = self.integral;
        machine.constant = self.access == Access::Constant;
        machine.weak = self.opcode.has(Slot::Weak)
            && self.access == Access::Plain
            && self.memory.overlaps(Memory::Global);
        machine
    }

    /// Whether its result depends on one thread's sources alone, and it does nothing else. Such an
    /// operation may be moved, repeated, or run by threads that did not ask for it. All others
    /// keep the threads that run them, and only `schedule` changes their order. That includes those on
    /// doubles, since the passes know only of results that have one word.
    pub fn is_pure(self) -> bool {
        use Opcode::*;
        matches!(
            self.opcode.unit(),
            Unit::Integer | Unit::Float | Unit::Special | Unit::Half
        ) && !matches!(
            self.opcode,
            Ballot | VoteAny | VoteAll | Tally | ClockLow | ClockHigh | Synchronize | Peek
        )
    }

    /// Whether the first two sources may change places. Floats may, since every NaN result is the
    /// same one. The sign of a product does not care which factor `negate_a` negates.
    pub fn commutes(self) -> bool {
        use Opcode::*;
        match self.opcode {
            Add | AddCarry | Multiply | MultiplyHigh | MultiplyAdd | MultiplyHighAdd => true,
            Minimum | Maximum | And | Or | Xor => true,
            FloatMultiply | FloatMultiplyAdd | FloatMinimum | FloatMaximum => true,
            HalfAdd | HalfMultiply | HalfMultiplyAdd | HalfMinimum | HalfMaximum => true,
            FloatAdd => !self.negate_a,
            _ => false,
        }
    }
}

/// Whether `compare` passes two numbers that stand in this order.
pub(crate) fn holds(compare: Compare, order: Ordering) -> bool {
    compare as u8 >> (order as i8 + 1) & 1 == 1
}

/// The comparison with the opposite result.
pub(crate) fn inverted(compare: Compare) -> Compare {
    Compare::ALL[compare as usize ^ 0b111]
}

/// The comparison that gives the same result when its sources change places.
pub(crate) fn mirrored(compare: Compare) -> Compare {
    Compare::ALL[usize::from((compare as u8).reverse_bits() >> 5)]
}
