//! An instruction, as the decoder leaves it.

use heddle_isa::Opcode;
use rust_hdl_core::prelude::*;

use super::numbers::{ConditionId, Pc, PredicateId, RegisterId, Span, UnitSet, Word};

macro_rules! actions {
    ($($name:ident)+) => {
        /// What an instruction does. There is an action for each [`Opcode`], with the same name.
        #[derive(LogicState, Clone, Copy, Debug, PartialEq)]
        pub enum Action {
            Illegal,
            $($name,)+
            /// The first part of a shuffle, which puts every thread's value in the staging buffer.
            Stage,
        }

        impl Action {
            /// Some opcodes share another's action. A multiply is a multiply-add whose `c` is `rz`,
            /// and a wide access differs only in its span.
            pub fn of(opcode: Opcode) -> Self {
                let shared = match opcode {
                    Opcode::MultiplyAdd => Opcode::Multiply,
                    Opcode::MultiplyHighAdd => Opcode::MultiplyHigh,
                    Opcode::Load64 | Opcode::Load128 => Opcode::Load32,
                    Opcode::Store64 | Opcode::Store128 => Opcode::Store32,
                    Opcode::Atomic64
                    | Opcode::CompareAndSwap
                    | Opcode::CompareAndSwap64
                    | Opcode::CompareAndSwap128 => Opcode::Atomic,
                    own => own,
                };
                match shared {
                    $(Opcode::$name => Self::$name,)+
                }
            }
        }
    };
}
heddle_isa::with_opcode_names!(actions);

/// The part of the arithmetic unit that computes a result.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum Pipe {
    Integer,
    Float,
    Special,
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum RoundingMode {
    Nearest,
    Zero,
    Down,
    Up,
}

/// The operations of [`heddle_isa::Atomic`], and that of `atom.cas`.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum AtomicOperation {
    Add,
    FloatAdd,
    UnsignedMinimum,
    SignedMinimum,
    UnsignedMaximum,
    SignedMaximum,
    And,
    Or,
    Xor,
    Exchange,
    Increment,
    Decrement,
    CompareAndSwap,
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum SpecialRegister {
    ThreadX,
    ThreadY,
    ThreadZ,
    Lane,
    BlockX,
    BlockY,
    BlockZ,
    Warp,
}

/// The types in a matrix product: those of [`heddle_isa::Factors`].
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum FactorTypes {
    Half,
    Brain,
    TensorFloat,
    Unsigned,
    SignedByUnsigned,
    UnsignedBySigned,
    Signed,
}

/// An instruction's suffixes and small operands. Each means something only to the actions whose
/// opcodes have it, and may hold anything for the others.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Modifiers {
    pub signed: Bit,
    /// Which outcomes pass a comparison: less, equal and greater, from bit 0.
    pub compare: Bits<3>,
    /// A comparison is or-ed with the source predicate, not and-ed.
    pub combine_or: Bit,
    /// For `lea`. Its low bits are also a convergence barrier's number, or a shuffle's mode.
    pub shift: Bits<5>,
    pub special: SpecialRegister,
    pub rounding: RoundingMode,
    pub flush: Bit,
    pub saturate: Bit,
    pub negate_a: Bit,
    pub negate_c: Bit,
    /// A comparison with NaN passes.
    pub unordered: Bit,
    pub atomic: AtomicOperation,
    /// A load goes through the constant cache. It is clear for every other memory access.
    pub constant: Bit,
    /// A load may hit on a line that another core has since written.
    pub weak: Bit,
    /// That of a wide access, or else that of `c`.
    pub span: Span,
    /// The rest are for the optional units, and are zero for any other.
    pub a_span: Span,
    pub b_span: Span,
    /// The halves are bf16, and not f16.
    pub brain: Bit,
    pub factors: FactorTypes,
    /// A texture's dimensions, less one.
    pub shape: Bits<2>,
    /// Its coordinates are integers.
    pub integral: Bit,
}

/// The registers and predicates that an instruction names.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Operands {
    pub dest: RegisterId,
    pub a: RegisterId,
    pub b: RegisterId,
    pub c: RegisterId,
    /// Zero but for a run of registers.
    pub dest_span: Span,
    pub a_span: Span,
    pub b_span: Span,
    pub c_span: Span,
    pub predicate_dest: PredicateId,
    pub guard: ConditionId,
    pub predicate_a: ConditionId,
    pub predicate_b: ConditionId,
}

/// A decoded instruction, as the instruction buffer holds it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Decoded {
    pub action: Action,
    /// The unit that executes it. With none, the issue stage finishes it.
    pub unit: UnitSet,
    pub pipe: Pipe,
    pub operands: Operands,
    pub modifiers: Modifiers,
    /// `immediate` is the index of a word in the constant bank.
    pub reads_constant: Bit,
    /// `b` when that is no register, or a branch's target. Otherwise zero.
    pub immediate: Word,
    /// A branch's own; all ones for none.
    pub reconvergence_pc: Pc,
}
