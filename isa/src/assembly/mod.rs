//! Heddle assembly: the text form of a kernel.

mod cursor;
mod directives;
mod operands;
mod parse;
mod print;

pub(crate) use cursor::parse_unsigned;
pub use parse::assemble;

use crate::{
    Atomic, Combine, Compare, Factors, Instruction, Link, Rounding, Shape, ShuffleMode, Slot,
};

/// The version that `.heddle` names. Every earlier one is still read.
const FORMAT_VERSION: u64 = 2;

impl Slot {
    /// The suffixes that this slot adds to a mnemonic, by value; none if it is an operand.
    pub(crate) fn suffixes(self) -> &'static [&'static str] {
        match self {
            Self::Compare => Compare::NAMES,
            Self::Signed => &["u32", "s32"],
            Self::Combine => Combine::NAMES,
            Self::Rounding => Rounding::NAMES,
            Self::Flush => &["", "ftz"],
            Self::Saturate => &["", "sat"],
            Self::Unordered => &["", "nan"],
            Self::Atomic => Atomic::NAMES,
            Self::Constant => &["", "const"],
            Self::Weak => &["", "weak"],
            Self::ShuffleMode => ShuffleMode::NAMES,
            Self::Brain => &["", "bf16"],
            Self::Factors => Factors::NAMES,
            Self::Shape => Shape::NAMES,
            Self::Link => Link::NAMES,
            Self::Integral => &["", "int"],
            _ => &[],
        }
    }

    /// Whether this is a suffix that is left out when its value is 0.
    fn is_optional(self) -> bool {
        matches!(
            self,
            Self::Rounding
                | Self::Flush
                | Self::Saturate
                | Self::Unordered
                | Self::Constant
                | Self::Weak
                | Self::ShuffleMode
                | Self::Brain
                | Self::Integral
                | Self::Link
        )
    }

    /// Whether this is the minus sign that may stand before the next slot.
    fn is_sign(self) -> bool {
        matches!(self, Self::NegateA | Self::NegateC)
    }

    /// What the manual calls this slot.
    pub(crate) fn placeholder(self) -> &'static str {
        match self {
            Self::Dest => "d",
            Self::A => "a",
            Self::WideB => "b32",
            Self::NarrowB => "b20",
            Self::C => "c",
            Self::Address => "[a + b20]",
            Self::PredicateDest => "pd",
            Self::PredicateA => "pa",
            Self::PredicateB => "pb",
            Self::Shift => "shift",
            Self::Barrier => "barrier",
            Self::Special => "special",
            Self::Target => "label",
            Self::Compare => "CMP",
            Self::Signed => "TYPE",
            Self::Combine => "COMBINE",
            Self::FloatB => "f20",
            Self::Base => "[a]",
            Self::NegateA | Self::NegateC => "{-}",
            Self::Rounding => "ROUND",
            Self::Flush => "ftz",
            Self::Saturate => "sat",
            Self::Unordered => "nan",
            Self::Atomic => "OP",
            Self::Constant => "const",
            Self::Weak => "weak",
            Self::ShuffleMode => "MODE",
            Self::RegisterB => "b",
            Self::Brain => "bf16",
            Self::Factors => "TYPES",
            Self::Shape => "SHAPE",
            Self::Link => "LINK",
            Self::Integral => "int",
        }
    }
}

impl crate::Opcode {
    /// How the instruction is written, such as `shr.TYPE d, a, b32`.
    pub(crate) fn syntax(self) -> String {
        join(self.mnemonic(), self.slots(), |slot| {
            match slot.placeholder() {
                text if slot.is_optional() => format!("{{.{text}}}"),
                text if slot.suffixes().is_empty() => text.to_owned(),
                text => format!(".{text}"),
            }
        })
    }
}

impl Instruction {
    /// `setp.lt.s32 p0, a, b` is short for `setp.lt.s32.and p0, a, b, pt`.
    fn is_plain_comparison(&self) -> bool {
        self.opcode.has(Slot::Combine)
            && self.combine == Combine::And
            && self.predicate_b == crate::Condition::ALWAYS
    }
}

/// A mnemonic with the `text` of each slot: suffixes, and then operands between commas.
fn join(mnemonic: &str, slots: &[Slot], text: impl Fn(Slot) -> String) -> String {
    let (mut line, mut separator) = (mnemonic.to_owned(), " ");
    for &slot in slots {
        if slot.suffixes().is_empty() {
            line += separator;
            separator = if slot.is_sign() { "" } else { ", " };
        }
        line += &text(slot);
    }
    line
}
