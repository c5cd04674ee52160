//! The floating-point instructions, as [`Opcode`] defines them.
//!
//! The host's `f32` gives the nearest result. The other rounding modes move one step from it, if
//! the exact result lies on the side that they round to.

use std::cmp::Ordering;

use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::{Instruction, Opcode, Rounding};

use super::sources::Sources;
use super::special;
use crate::lanes::{self, LANES, Words};

/// What a float or special-function instruction writes to `d`.
#[inline(always)]
pub(super) fn register_result(instruction: &Instruction, s: &Sources) -> Words {
    use Opcode::*;
    use Rounding::Nearest;

    let m = Modifiers::of(instruction);
    match (instruction.opcode, instruction.rounding) {
        (FloatAdd, Nearest) => m.map(s, |x, y, _| x + y),
        (FloatSubtract, Nearest) => m.map(s, |x, y, _| x - y),
        (FloatMultiply, Nearest) => m.map(s, |x, y, _| x * y),
        (FloatMultiplyAdd, Nearest) => m.map(s, f32::mul_add),
        (UnsignedToFloat, Nearest) => s.map(|a, _, _| (a as f32).to_bits()),
        (SignedToFloat, Nearest) => s.map(|a, _, _| (a as i32 as f32).to_bits()),

        (FloatAdd, mode) => m.map(s, |x, y, _| sum(x + y, x.into(), y.into(), mode)),
        (FloatSubtract, mode) => m.map(s, |x, y, _| sum(x - y, x.into(), (-y).into(), mode)),
        (FloatMultiply, mode) => m.map(s, |x, y, _| round(x * y, product(x, y), 0.0, mode)),
        (FloatMultiplyAdd, mode) => m.map(s, |x, y, z| {
            sum(x.mul_add(y, z), product(x, y), z.into(), mode)
        }),
        (UnsignedToFloat, mode) => s.map(|a, _, _| round(a as f32, a.into(), 0.0, mode).to_bits()),
        (SignedToFloat, mode) => {
            s.map(|a, _, _| round(a as i32 as f32, (a as i32).into(), 0.0, mode).to_bits())
        }

        (FloatMinimum, _) => m.map(s, |x, y, _| extreme(x, y, Ordering::Less)),
        (FloatMaximum, _) => m.map(s, |x, y, _| extreme(x, y, Ordering::Greater)),
        // Rust's casts saturate, and give 0 for NaN.
        (FloatToUnsigned, mode) => s.map(|a, _, _| whole(m.x(a), mode) as u32),
        (FloatToSigned, mode) => s.map(|a, _, _| whole(m.x(a), mode) as i32 as u32),
        (FloatRound, mode) => m.map(s, |x, _, _| whole(x, mode)),
        (opcode, _) => {
            // The special functions always flush. They are slow enough to be worth leaving out the
            // lanes that do not execute.
            let (m, mut result) = (Modifiers { flush: true, ..m }, [0; LANES]);
            for lane in lanes::each(s.execute) {
                result[lane] = m.result(special::evaluate(opcode, m.x(s.a[lane])));
            }
            result
        }
    }
}

/// The lanes in which the comparison of `fsetp` holds.
pub(super) fn comparison(instruction: &Instruction, s: &Sources) -> u32 {
    let m = Modifiers::of(instruction);
    let passes = |outcome| instruction.compare as u8 & outcome != 0;
    let (less, equal, greater) = (passes(1), passes(2), passes(4));
    let unordered = instruction.unordered;
    s.test(move |a, b| {
        let (x, y) = (m.x(a), m.y(b));
        let either_nan = x.is_nan() | y.is_nan();
        less & (x < y) | equal & (x == y) | greater & (x > y) | unordered & either_nan
    })
}

/// What an instruction does to its sources `x`, `y` and `z`, and to its result.
#[derive(Clone, Copy, Default, PartialEq)]
struct Modifiers {
    negate_a: bool,
    negate_c: bool,
    flush: bool,
    saturate: bool,
}

impl Modifiers {
    fn of(instruction: &Instruction) -> Self {
        Self {
            negate_a: instruction.negate_a,
            negate_c: instruction.negate_c,
            flush: instruction.flush,
            saturate: instruction.saturate,
        }
    }

    /// Applies `f(x, y, z)` in every lane.
    #[inline(always)]
    fn map(self, s: &Sources, f: impl Fn(f32, f32, f32) -> f32) -> Words {
        let float = f32::from_bits;
        match self == Self::default() {
            true => s.map(move |a, b, c| canonical(f(float(a), float(b), float(c)))),
            false => s.map(move |a, b, c| self.result(f(self.x(a), self.y(b), self.z(c)))),
        }
    }

    #[inline]
    fn x(self, a: u32) -> f32 {
        self.y(a ^ u32::from(self.negate_a) << 31)
    }

    #[inline]
    fn y(self, b: u32) -> f32 {
        flushed(f32::from_bits(b), self.flush)
    }

    #[inline]
    fn z(self, c: u32) -> f32 {
        self.y(c ^ u32::from(self.negate_c) << 31)
    }

    #[inline]
    fn result(self, value: f32) -> u32 {
        let value = flushed(value, self.flush);
        match self.saturate {
            true if value > 0.0 => value.min(1.0).to_bits(),
            true => 0,
            false => canonical(value),
        }
    }
}

/// What `atom.fadd` stores.
pub(crate) fn atomic_add(old: u32, operand: u32, flush: bool) -> u32 {
    let [x, y] = [old, operand].map(|bits| flushed(f32::from_bits(bits), flush));
    canonical(flushed(x + y, flush))
}

#[inline]
fn flushed(value: f32, flush: bool) -> f32 {
    if flush & (value.abs() < f32::MIN_POSITIVE) {
        0.0_f32.copysign(value)
    } else {
        value
    }
}

#[inline]
fn canonical(value: f32) -> u32 {
    if value.is_nan() {
        CANONICAL_NAN
    } else {
        value.to_bits()
    }
}

/// Exact: an `f64` has more than twice the bits, and more than twice the range.
#[inline]
fn product(x: f32, y: f32) -> f64 {
    f64::from(x) * f64::from(y)
}

/// Rounds `x + y`, to which `nearest` is the nearest `f32`.
#[inline]
fn sum(nearest: f32, x: f64, y: f64, rounding: Rounding) -> f32 {
    let high = x + y;
    if high == 0.0 && rounding == Rounding::Down {
        // Terms that cancel give -0 in this mode, and +0 in the others.
        return -(-x - y) as f32;
    }
    // Knuth's two-sum finds exactly what the addition lost.
    let y_part = high - x;
    let low = (x - (high - y_part)) + (y - y_part);
    round(nearest, high, low, rounding)
}

/// Rounds `high + low`, to which `high` is the nearest `f64` and `nearest` the nearest `f32`.
#[inline]
fn round(nearest: f32, high: f64, low: f64, rounding: Rounding) -> f32 {
    if !high.is_finite() {
        return nearest;
    }
    let excess = (high - f64::from(nearest)) + low;
    match rounding {
        Rounding::Up if excess > 0.0 => nearest.next_up(),
        Rounding::Down if excess < 0.0 => nearest.next_down(),
        Rounding::Zero if excess > 0.0 && high < 0.0 => nearest.next_up(),
        Rounding::Zero if excess < 0.0 && high > 0.0 => nearest.next_down(),
        _ => nearest,
    }
}

#[inline]
fn whole(x: f32, rounding: Rounding) -> f32 {
    match rounding {
        Rounding::Nearest => x.round_ties_even(),
        Rounding::Zero => x.trunc(),
        Rounding::Down => x.floor(),
        Rounding::Up => x.ceil(),
    }
}

/// The one that is on the `wanted` side of the other.
#[inline]
fn extreme(x: f32, y: f32, wanted: Ordering) -> f32 {
    if y.is_nan() || (!x.is_nan() && x.total_cmp(&y) == wanted) {
        x
    } else {
        y
    }
}
