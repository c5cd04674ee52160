//! Floating point in any format, for the optional units.
//!
//! A [`FormatReader`] takes a number apart, a [`MultiplyAdder`] works on the parts, and a [`ResultRounder`]
//! puts the result together. The FP32 pipe has blocks of its own, which are cut to fit an FPGA.

mod comparator;
mod multiply_adder;
mod reader;
mod rounder;

pub use comparator::FloatComparator;
pub use multiply_adder::{MULTIPLY_ADD_CYCLES, MultiplyAdder};
pub use reader::FormatReader;
pub use rounder::{ROUNDER_CYCLES, ResultRounder, Rounded, Unrounded};

use crate::prelude::*;

/// A power of two, plus [`EXPONENT_BIAS`]. That keeps even the exponent of a product above zero.
pub type Exponent = Bits<14>;
pub const EXPONENT_BIAS: i32 = 4096;

pub fn biased(power: i32) -> Exponent {
    bits((EXPONENT_BIAS + power) as u64)
}

/// A number, taken apart. If it is finite, its magnitude is `significand` times the power `exponent`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct FloatParts {
    pub negative: Bit,
    pub is_infinite: Bit,
    pub is_nan: Bit,
    pub exponent: Exponent,
    pub significand: Bits<53>,
}

/// What a result is rounded to.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ResultFormat {
    pub fraction_bits: Bits<6>,
    /// That of the least subnormal.
    pub least: Exponent,
    /// Its bits.
    pub infinity: Bits<64>,
}

/// The widths of a format's fields.
#[derive(Clone, Copy, Debug)]
pub struct FloatFormat {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

impl FloatFormat {
    pub const HALF: Self = Self::new(5, 10);
    pub const BRAIN: Self = Self::new(8, 7);
    /// The top 19 bits of an f32.
    pub const TENSOR_FLOAT: Self = Self::new(8, 10);
    pub const SINGLE: Self = Self::new(8, 23);
    pub const DOUBLE: Self = Self::new(11, 52);

    const fn new(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
        }
    }

    /// The power of two of the least subnormal.
    pub fn least(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    pub fn result(self) -> ResultFormat {
        ResultFormat {
            fraction_bits: self.fraction_bits.to_bits(),
            least: biased(self.least()),
            infinity: bits(((1 << self.exponent_bits) - 1) << self.fraction_bits),
        }
    }
}

impl FloatParts {
    /// 1, with a significand of `precision` bits.
    pub fn one(precision: u32) -> Self {
        Self {
            exponent: biased(1 - precision as i32),
            significand: bits(1 << (precision - 1)),
            ..Self::default()
        }
    }
}
