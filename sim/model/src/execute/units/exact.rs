//! IEEE 754 arithmetic for any format, done on integers.

use std::cmp::Ordering;

use heddle_isa::{Instruction, Rounding};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Format {
    exponent_bits: u32,
    pub fraction_bits: u32,
}

/// The finite number `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Format {
    pub const HALF: Self = Self::new(5, 10);
    pub const BRAIN: Self = Self::new(8, 7);
    pub const TENSOR_FLOAT: Self = Self::new(8, 10);
    pub const SINGLE: Self = Self::new(8, 23);
    pub const DOUBLE: Self = Self::new(11, 52);

    const fn new(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
        }
    }

    #[inline]
    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline]
    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    pub fn one(self) -> u64 {
        self.infinity() >> 1 & self.infinity()
    }

    /// The exponent of the least subnormal.
    fn least(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    /// `bits` must be finite.
    #[inline]
    pub fn exact(self, bits: u64) -> Exact {
        let magnitude = bits & (self.sign() - 1);
        let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
        Exact {
            negative: bits & self.sign() != 0,
            significand: (magnitude - (steps << self.fraction_bits)).into(),
            exponent: self.least() + steps as i32,
        }
    }

    /// Any value as a double, which holds it exactly. A NaN loses its payload.
    pub fn value(self, bits: u64) -> f64 {
        if self == Self::DOUBLE {
            return f64::from_bits(bits);
        }
        let exact = self.exact(bits);
        let magnitude = match (bits & (self.sign() - 1)).cmp(&self.infinity()) {
            Ordering::Less => exact.significand as u32 as f64 * 2f64.powi(exact.exponent),
            Ordering::Equal => f64::INFINITY,
            Ordering::Greater => f64::NAN,
        };
        if exact.negative {
            -magnitude
        } else {
            magnitude
        }
    }

    /// `value` must not be a NaN.
    pub fn nearest(self, value: f64, rounding: Rounding) -> u64 {
        match value.is_finite() {
            true => self.round(Self::DOUBLE.exact(value.to_bits()), rounding),
            false => self.signed(value < 0.0, self.infinity()),
        }
    }

    fn signed(self, negative: bool, magnitude: u64) -> u64 {
        magnitude | if negative { self.sign() } else { 0 }
    }

    #[inline]
    pub fn round(self, number: Exact, rounding: Rounding) -> u64 {
        let Exact {
            negative,
            significand,
            exponent,
        } = number;
        if significand == 0 {
            return self.signed(negative, 0);
        }
        let unit = (number.top() - self.fraction_bits as i32).max(self.least());
        // The significand in quarters of the last place. Bit 0 stands for all that is below it.
        let quarters = shifted(significand, exponent - unit + 2);
        let is_outward = rounding
            == if negative {
                Rounding::Down
            } else {
                Rounding::Up
            };
        let rounded = match rounding {
            Rounding::Nearest => quarters + 1 + (quarters >> 2 & 1),
            _ if is_outward => quarters + 3,
            _ => quarters,
        } >> 2;
        let magnitude = (((unit - self.least()) as u128) << self.fraction_bits) + rounded;
        let most = self.infinity() - u64::from(rounding != Rounding::Nearest && !is_outward);
        self.signed(negative, magnitude.min(most.into()) as u64)
    }

    /// `a * b + c`, rounded once. `None` is a NaN.
    pub fn multiply_add(self, operands: [u64; 3], rounding: Rounding) -> Option<u64> {
        let [a, b, c] = operands.map(|bits| self.value(bits));
        let is_finite = a.is_finite() && b.is_finite() && c.is_finite();
        if !is_finite || (self == Self::DOUBLE && rounding == Rounding::Nearest) {
            let result = a.mul_add(b, c);
            return (!result.is_nan()).then(|| self.nearest(result, rounding));
        }
        let [a, b, c] = operands.map(|bits| self.exact(bits));
        Some(self.round(a.times(b).plus(c, rounding), rounding))
    }

    /// The `c` that makes a multiply-add a multiplication: a zero with the sign of the product.
    pub fn neutral_addend(self, a: u64, b: u64) -> u64 {
        (a ^ b) & self.sign()
    }
}

impl Exact {
    /// The exponent of its highest bit. It must not be zero.
    #[inline]
    pub fn top(self) -> i32 {
        self.exponent + self.significand.ilog2() as i32
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The sum, with enough bits to round as the exact one does.
    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let nonzero = [self, other].into_iter().filter(|it| it.significand != 0);
        let exponent = nonzero.map(Self::top).max().unwrap_or(0) - 124;
        let [x, y] = [self, other].map(|it| {
            let magnitude = shifted(it.significand, it.exponent - exponent) as i128;
            if it.negative { -magnitude } else { magnitude }
        });
        Self {
            negative: match x + y {
                0 if self.negative == other.negative => self.negative,
                0 => rounding == Rounding::Down,
                sum => sum < 0,
            },
            significand: (x + y).unsigned_abs(),
            exponent,
        }
    }
}

/// `value * 2^places`, with bit 0 set if anything is lost.
fn shifted(value: u128, places: i32) -> u128 {
    let distance = places.unsigned_abs();
    if places >= 0 {
        return value.unbounded_shl(distance);
    }
    let kept = value.unbounded_shr(distance);
    kept | u128::from(kept.unbounded_shl(distance) != value)
}

/// Whether two numbers pass the comparison of `instruction`.
pub(super) fn passes(instruction: &Instruction, a: f64, b: f64) -> bool {
    let has = |order: Ordering| instruction.compare as u8 >> (order as i8 + 1) & 1 == 1;
    a.partial_cmp(&b).map_or(instruction.unordered, has)
}
