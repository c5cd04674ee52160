//! Single precision, on the core's floating-point and special-function units.

mod approximate;
mod conversion;
mod rounded;

use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::{Compare, Opcode, Rounding};

use super::format::SIGN;
use crate::ir::{Operand, Operation};
use crate::lower::builder::Builder;

pub(super) const ONE: Operand = constant(1.0);

pub(in crate::lower) const fn constant(value: f32) -> Operand {
    Operand::Immediate(value.to_bits())
}

/// `exponent` is that of a normal number.
pub(in crate::lower) const fn power_of_two(exponent: i32) -> Operand {
    Operand::Immediate(((127 + exponent) as u32) << 23)
}

/// The builder, for operations on f32 values, with the modifiers that they get.
#[derive(Clone, Copy)]
pub(in crate::lower) struct Singles<'b> {
    word: &'b Builder,
    pub rounding: Rounding,
    pub flush: bool,
    pub saturate: bool,
}

impl<'b> Singles<'b> {
    pub fn new(word: &'b Builder) -> Self {
        Self {
            word,
            rounding: Rounding::Nearest,
            flush: false,
            saturate: false,
        }
    }

    /// Without modifiers, for the steps inside a sequence.
    fn plain(self) -> Self {
        Self::new(self.word)
    }

    fn flushing(self, flush: bool) -> Self {
        Self {
            flush,
            ..self.plain()
        }
    }

    fn operation(self, opcode: Opcode) -> Operation {
        Operation {
            rounding: self.rounding,
            flush: self.flush,
            saturate: self.saturate,
            ..opcode.into()
        }
    }

    fn unary(self, opcode: Opcode, a: Operand) -> Operand {
        self.word.binary(self.operation(opcode), a, 0)
    }

    pub fn add(self, a: Operand, b: Operand) -> Operand {
        self.word.binary(self.operation(Opcode::FloatAdd), a, b)
    }

    pub fn subtract(self, a: Operand, b: Operand) -> Operand {
        self.word
            .binary(self.operation(Opcode::FloatSubtract), a, b)
    }

    pub fn multiply(self, a: Operand, b: Operand) -> Operand {
        self.word
            .binary(self.operation(Opcode::FloatMultiply), a, b)
    }

    pub fn multiply_add(self, a: Operand, b: Operand, c: Operand) -> Operand {
        self.word
            .word(self.operation(Opcode::FloatMultiplyAdd), [a, b, c])
    }

    /// `c - a * b`, rounded once.
    pub fn residual(self, a: Operand, b: Operand, c: Operand) -> Operand {
        let operation = Operation {
            negate_a: true,
            ..Opcode::FloatMultiplyAdd.into()
        };
        self.word.word(operation, [a, b, c])
    }

    /// `a * 2^exponent` where `condition` holds, and elsewhere `a`.
    fn scale_if(self, condition: Operand, a: Operand, exponent: i32) -> Operand {
        self.word
            .select(condition, self.multiply(a, power_of_two(exponent)), a)
    }

    /// Applies `.ftz` and `.sat`, and otherwise leaves the bits alone.
    pub fn modified(self, a: Operand) -> Operand {
        match self.flush || self.saturate {
            true => self.multiply(a, ONE),
            false => a,
        }
    }

    pub fn absolute(self, a: Operand) -> Operand {
        self.word.and(a, !SIGN)
    }

    /// The outcome is `unordered` if either is a NaN.
    pub fn compare(self, compare: Compare, unordered: bool, a: Operand, b: Operand) -> Operand {
        let operation = Operation {
            compare,
            unordered,
            flush: self.flush,
            ..Opcode::FloatSetPredicate.into()
        };
        self.word.predicate(operation, [a, b, Operand::TRUE])
    }

    /// False of a NaN.
    pub fn holds(self, a: Operand, compare: Compare, b: Operand) -> Operand {
        self.compare(compare, false, a, b)
    }

    pub fn is_nan(self, a: Operand) -> Operand {
        self.compare(Compare::Never, true, a, Operand::ZERO)
    }

    /// Whether `a` is zero or subnormal.
    fn is_tiny(self, a: Operand) -> Operand {
        self.flushing(true).holds(a, Compare::Equal, Operand::ZERO)
    }

    /// Whether `a` is normal or infinite.
    fn is_substantial(self, a: Operand) -> Operand {
        self.flushing(true)
            .holds(a, Compare::NotEqual, Operand::ZERO)
    }

    /// `opcode` is `fmin` or `fmax`. With `nan_wins`, one NaN makes the result a NaN.
    pub fn extreme(self, opcode: Opcode, nan_wins: bool, a: Operand, b: Operand) -> Operand {
        let result = self.word.binary(self.operation(opcode), a, b);
        if !nan_wins {
            return result;
        }
        let unordered = self.compare(Compare::Never, true, a, b);
        self.word.select(unordered, CANONICAL_NAN, result)
    }

    /// `.xorsign`: gives `magnitude` the sign of `a * b`, unless it is a NaN.
    pub fn with_product_sign(self, magnitude: Operand, a: Operand, b: Operand) -> Operand {
        let word = self.word;
        let signed = word.or(magnitude, word.and(word.xor(a, b), SIGN));
        word.select(self.is_nan(magnitude), magnitude, signed)
    }
}
