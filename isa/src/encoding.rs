//! Where each field sits in the 64-bit instruction word.
//!
//! A word is legal when each field has an assigned value, each run of registers keeps to its
//! rules, and every bit that the instruction does not use is zero. Later instructions can
//! therefore give those bits a meaning without changing what an existing word does.

use thiserror::Error;

use crate::abi::{CONSTANT_BANK_BYTES, MAX_INSTRUCTIONS};
use crate::{
    Atomic, Combine, Compare, Condition, Factors, Instruction, Link, Opcode, Operand, Predicate,
    Register, Rounding, Shape, ShuffleMode, Slot, Special,
};

/// A run of bits in the instruction word, or in a texture's descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: u32,
    pub width: u32,
}

impl Field {
    pub(crate) const fn new(offset: u32, width: u32) -> Self {
        Self { offset, width }
    }

    /// The field's bits, in place.
    pub const fn mask(self) -> u64 {
        ((1 << self.width) - 1) << self.offset
    }

    fn get(self, word: u64) -> u64 {
        (word & self.mask()) >> self.offset
    }

    fn place(self, value: impl Into<u64>) -> u64 {
        (value.into() << self.offset) & self.mask()
    }

    /// The low `width` bits of `value`, as a signed number.
    pub(crate) fn sign_extend(self, value: u64) -> u32 {
        let unused = 32 - self.width;
        (((value as u32) << unused) as i32 >> unused) as u32
    }
}

pub const OPCODE: Field = Field::new(0, 7);
/// A predicate in the low three bits, negated by the fourth. So are the other source predicates.
pub const GUARD: Field = Field::new(7, 4);
pub const DEST: Field = Field::new(11, 7);
pub const A: Field = Field::new(18, 7);
pub const PREDICATE_A: Field = Field::new(18, 4);
/// 0: `b` is a register. 1: an immediate. 2: a word of the constant bank.
pub const B_KIND: Field = Field::new(25, 2);
pub const SHIFT: Field = Field::new(27, 5);
pub const BARRIER: Field = Field::new(27, 4);
pub const SPECIAL: Field = Field::new(27, 3);
pub const COMPARE: Field = Field::new(27, 3);
pub const COMBINE: Field = Field::new(30, 1);
pub const SIGNED: Field = Field::new(31, 1);
pub const ROUNDING: Field = Field::new(27, 2);
pub const SATURATE: Field = Field::new(29, 1);
pub const NEGATE_A: Field = Field::new(30, 1);
pub const FLUSH: Field = Field::new(31, 1);
pub const CONSTANT: Field = Field::new(31, 1);
pub const WEAK: Field = Field::new(30, 1);
pub const SHUFFLE_MODE: Field = Field::new(27, 2);
pub const ATOMIC: Field = Field::new(27, 4);
pub const BRAIN: Field = Field::new(31, 1);
pub const FACTORS: Field = Field::new(27, 3);
pub const SHAPE: Field = Field::new(27, 2);
pub const INTEGRAL: Field = Field::new(31, 1);
pub const B_REGISTER: Field = Field::new(32, 7);
/// The index of the word, not its byte offset.
pub const B_CONSTANT: Field = Field::new(32, 11);
pub const NARROW_B: Field = Field::new(32, 20);
pub const WIDE_B: Field = Field::new(32, 32);
pub const C: Field = Field::new(52, 7);
pub const PREDICATE_DEST: Field = Field::new(52, 3);
pub const PREDICATE_B: Field = Field::new(55, 4);
pub const NEGATE_C: Field = Field::new(59, 1);
pub const UNORDERED: Field = Field::new(59, 1);
pub const TARGET: Field = Field::new(32, 20);
pub const LINK: Field = Field::new(52, 2);
pub const RECONVERGENCE: Field = Field::new(11, 20);

/// How far left [`NARROW_B`] goes to become a float.
pub const FLOAT_B_SHIFT: u32 = 32 - NARROW_B.width;

/// The reconvergence PC of a branch that has none. No kernel is long enough to reach it.
pub const NO_RECONVERGENCE: u32 = (1 << RECONVERGENCE.width) - 1;

impl Slot {
    /// The fields that hold this slot.
    pub fn fields(self) -> &'static [Field] {
        match self {
            Self::Dest => &[DEST],
            Self::A | Self::Base => &[A],
            Self::WideB => &[B_KIND, WIDE_B],
            Self::NarrowB | Self::FloatB => &[B_KIND, NARROW_B],
            Self::C => &[C],
            Self::Address => &[A, B_KIND, NARROW_B],
            Self::PredicateDest => &[PREDICATE_DEST],
            Self::PredicateA => &[PREDICATE_A],
            Self::PredicateB => &[PREDICATE_B],
            Self::Shift => &[SHIFT],
            Self::Barrier => &[BARRIER],
            Self::Special => &[SPECIAL],
            Self::Target => &[TARGET, RECONVERGENCE],
            Self::Compare => &[COMPARE],
            Self::Signed => &[SIGNED],
            Self::Combine => &[COMBINE],
            Self::NegateA => &[NEGATE_A],
            Self::NegateC => &[NEGATE_C],
            Self::Rounding => &[ROUNDING],
            Self::Flush => &[FLUSH],
            Self::Saturate => &[SATURATE],
            Self::Unordered => &[UNORDERED],
            Self::Atomic => &[ATOMIC],
            Self::Constant => &[CONSTANT],
            Self::Weak => &[WEAK],
            Self::ShuffleMode => &[SHUFFLE_MODE],
            Self::RegisterB => &[B_REGISTER],
            Self::Brain => &[BRAIN],
            Self::Factors => &[FACTORS],
            Self::Shape => &[SHAPE],
            Self::Link => &[LINK],
            Self::Integral => &[INTEGRAL],
        }
    }
}

/// An operand that its field cannot hold.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum EncodeError {
    #[error("`{}` takes an immediate from -524288 to 524287; put {} in a register", .0.mnemonic(), *.1 as i32)]
    Immediate(Opcode, u32),
    #[error("`{}` takes a float whose low {FLOAT_B_SHIFT} bits are zero; put {:?} in a register", .0.mnemonic(), f32::from_bits(*.1))]
    Float(Opcode, u32),
    #[error("the registers of `{}` start at a multiple of {}, and end before `rz`; {} does not do", .0.mnemonic(), .2, .1)]
    Span(Opcode, Register, u8),
    #[error("`{}` takes only registers", .0.mnemonic())]
    OnlyRegisters(Opcode),
    #[error("`{}` has no operation `{}`", .0.mnemonic(), Atomic::NAMES[*.1 as usize])]
    Operation(Opcode, Atomic),
    #[error("constant offset {0:#x} is not a multiple of 4 below {CONSTANT_BANK_BYTES:#x}")]
    Constant(u32),
    #[error("shift {0} is not from 0 to 31")]
    Shift(u8),
    #[error("convergence barrier {0} is not from 0 to 15")]
    Barrier(u8),
    #[error("PC {0} is past the limit of {MAX_INSTRUCTIONS} instructions")]
    Pc(u32),
}

impl Condition {
    fn encode(self) -> u8 {
        self.predicate.0 | u8::from(self.negated) << 3
    }

    fn decode(bits: u64) -> Self {
        Self {
            predicate: Predicate(bits as u8 & 7),
            negated: bits & 8 != 0,
        }
    }
}

impl Instruction {
    /// The instruction's word. Fields that the opcode does not use are left out.
    pub fn encode(&self) -> Result<u64, EncodeError> {
        self.check_wide()?;
        let head = OPCODE.place(self.opcode as u8) | GUARD.place(self.guard.encode());
        let mut slots = self.opcode.slots().iter();
        slots.try_fold(head, |word, &slot| Ok(word | self.encode_slot(slot)?))
    }

    /// The instruction in `word`, or `None` if the word is illegal.
    pub fn decode(word: u64) -> Option<Self> {
        let mut instruction = Self::new(Opcode::from_code(OPCODE.get(word))?);
        instruction.guard = Condition::decode(GUARD.get(word));
        for &slot in instruction.opcode.slots() {
            instruction.decode_slot(slot, word)?;
        }
        // A stray bit is one that encoding the instruction again does not bring back.
        (instruction.encode() == Ok(word)).then_some(instruction)
    }

    fn check_wide(&self) -> Result<(), EncodeError> {
        let (opcode, spans) = (self.opcode, self.opcode.spans());
        if spans.widest() == 1 {
            return Ok(());
        }
        let is_for_words = matches!(
            self.atomic,
            Atomic::FloatAdd | Atomic::Increment | Atomic::Decrement
        );
        if opcode.has(Slot::Atomic) && is_for_words {
            return Err(EncodeError::Operation(opcode, self.atomic));
        }
        let sources = self.sources().into_iter().zip(spans.sources);
        let is_bad = |&(first, span): &(Register, u8)| {
            first != Register::ZERO
                && (!first.0.is_multiple_of(span) || first.0 + span > Register::ZERO.0)
        };
        match [(self.dest, spans.dest)]
            .into_iter()
            .chain(sources)
            .find(is_bad)
        {
            Some((first, span)) => Err(EncodeError::Span(opcode, first, span)),
            None => Ok(()),
        }
    }

    /// The value of the field behind a suffix or a minus sign; 0 for an operand.
    pub fn modifier(&self, slot: Slot) -> u8 {
        match slot {
            Slot::Compare => self.compare as u8,
            Slot::Signed => self.signed.into(),
            Slot::Combine => self.combine as u8,
            Slot::NegateA => self.negate_a.into(),
            Slot::NegateC => self.negate_c.into(),
            Slot::Rounding => self.rounding as u8,
            Slot::Flush => self.flush.into(),
            Slot::Saturate => self.saturate.into(),
            Slot::Unordered => self.unordered.into(),
            Slot::Atomic => self.atomic as u8,
            Slot::Constant => self.constant.into(),
            Slot::Weak => self.weak.into(),
            Slot::ShuffleMode => self.shuffle as u8,
            Slot::Brain => self.brain.into(),
            Slot::Factors => self.factors as u8,
            Slot::Shape => self.shape as u8,
            Slot::Link => self.link as u8,
            Slot::Integral => self.integral.into(),
            _ => 0,
        }
    }

    /// Sets what [`modifier`](Self::modifier) reads; `None` for an operand or an unassigned value.
    pub fn set_modifier(&mut self, slot: Slot, value: usize) -> Option<()> {
        let flag = [false, true].get(value);
        match slot {
            Slot::Compare => self.compare = *Compare::ALL.get(value)?,
            Slot::Signed => self.signed = *flag?,
            Slot::Combine => self.combine = *Combine::ALL.get(value)?,
            Slot::NegateA => self.negate_a = *flag?,
            Slot::NegateC => self.negate_c = *flag?,
            Slot::Rounding => self.rounding = *Rounding::ALL.get(value)?,
            Slot::Flush => self.flush = *flag?,
            Slot::Saturate => self.saturate = *flag?,
            Slot::Unordered => self.unordered = *flag?,
            Slot::Constant => self.constant = *flag?,
            Slot::Weak => self.weak = *flag?,
            Slot::ShuffleMode => self.shuffle = *ShuffleMode::ALL.get(value)?,
            Slot::Atomic => self.atomic = *Atomic::ALL.get(value)?,
            Slot::Brain => self.brain = *flag?,
            Slot::Link => self.link = *Link::ALL.get(value)?,
            Slot::Factors => self.factors = *Factors::ALL.get(value)?,
            Slot::Shape => self.shape = *Shape::ALL.get(value)?,
            Slot::Integral => self.integral = *flag?,
            _ => return None,
        }
        Some(())
    }

    fn encode_slot(&self, slot: Slot) -> Result<u64, EncodeError> {
        Ok(match slot {
            Slot::Dest => DEST.place(self.dest.0),
            Slot::A | Slot::Base => A.place(self.a.0),
            Slot::WideB => self.encode_b(WIDE_B)?,
            Slot::NarrowB | Slot::FloatB => self.encode_b(NARROW_B)?,
            Slot::RegisterB => match self.b {
                Operand::Register(register) => B_REGISTER.place(register.0),
                _ => return Err(EncodeError::OnlyRegisters(self.opcode)),
            },
            Slot::C => C.place(self.c.0),
            Slot::Address => A.place(self.a.0) | self.encode_b(NARROW_B)?,
            Slot::PredicateDest => PREDICATE_DEST.place(self.predicate_dest.0),
            Slot::PredicateA => PREDICATE_A.place(self.predicate_a.encode()),
            Slot::PredicateB => PREDICATE_B.place(self.predicate_b.encode()),
            Slot::Shift if self.shift > 31 => return Err(EncodeError::Shift(self.shift)),
            Slot::Shift => SHIFT.place(self.shift),
            Slot::Barrier if self.barrier > 15 => return Err(EncodeError::Barrier(self.barrier)),
            Slot::Barrier => BARRIER.place(self.barrier),
            Slot::Special => SPECIAL.place(self.special as u8),
            Slot::Target => match self.target.max(self.reconvergence.unwrap_or(0)) {
                pc if pc >> TARGET.width != 0 => return Err(EncodeError::Pc(pc)),
                _ => {
                    let reconvergence = self.reconvergence.unwrap_or(NO_RECONVERGENCE);
                    TARGET.place(self.target) | RECONVERGENCE.place(reconvergence)
                }
            },
            modifier => modifier.fields()[0].place(self.modifier(modifier)),
        })
    }

    fn encode_b(&self, immediate: Field) -> Result<u64, EncodeError> {
        let float = self.opcode.has(Slot::FloatB);
        match self.b {
            Operand::Register(register) => Ok(B_REGISTER.place(register.0)),
            Operand::Immediate(value) if self.opcode.takes_immediate(value) => {
                let held = if float { value >> FLOAT_B_SHIFT } else { value };
                Ok(B_KIND.place(1u8) | immediate.place(held))
            }
            Operand::Immediate(value) if float => Err(EncodeError::Float(self.opcode, value)),
            Operand::Immediate(value) => Err(EncodeError::Immediate(self.opcode, value)),
            Operand::Constant(offset) if offset % 4 == 0 && offset < CONSTANT_BANK_BYTES => {
                Ok(B_KIND.place(2u8) | B_CONSTANT.place(offset / 4))
            }
            Operand::Constant(offset) => Err(EncodeError::Constant(offset)),
        }
    }

    fn decode_slot(&mut self, slot: Slot, word: u64) -> Option<()> {
        let register = |field: Field| Register(field.get(word) as u8);
        let b = |immediate: Field| match B_KIND.get(word) {
            0 => Some(Operand::Register(register(B_REGISTER))),
            1 if slot == Slot::FloatB => Some(Operand::Immediate(
                (immediate.get(word) as u32) << FLOAT_B_SHIFT,
            )),
            1 => Some(Operand::Immediate(
                immediate.sign_extend(immediate.get(word)),
            )),
            2 => Some(Operand::Constant(B_CONSTANT.get(word) as u32 * 4)),
            _ => None,
        };
        match slot {
            Slot::Dest => self.dest = register(DEST),
            Slot::A | Slot::Base => self.a = register(A),
            Slot::WideB => self.b = b(WIDE_B)?,
            Slot::NarrowB | Slot::FloatB => self.b = b(NARROW_B)?,
            Slot::RegisterB => self.b = Operand::Register(register(B_REGISTER)),
            Slot::C => self.c = register(C),
            Slot::Address => (self.a, self.b) = (register(A), b(NARROW_B)?),
            Slot::PredicateDest => self.predicate_dest = Predicate(PREDICATE_DEST.get(word) as u8),
            Slot::PredicateA => self.predicate_a = Condition::decode(PREDICATE_A.get(word)),
            Slot::PredicateB => self.predicate_b = Condition::decode(PREDICATE_B.get(word)),
            Slot::Shift => self.shift = SHIFT.get(word) as u8,
            Slot::Barrier => self.barrier = BARRIER.get(word) as u8,
            Slot::Special => self.special = Special::ALL[SPECIAL.get(word) as usize],
            Slot::Target => {
                let reconvergence = RECONVERGENCE.get(word) as u32;
                self.target = TARGET.get(word) as u32;
                self.reconvergence = (reconvergence != NO_RECONVERGENCE).then_some(reconvergence);
            }
            modifier => self.set_modifier(modifier, modifier.fields()[0].get(word) as usize)?,
        }
        Some(())
    }
}
