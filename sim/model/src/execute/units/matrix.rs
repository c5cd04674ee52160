//! `mma`: a matrix of 16 rows by one of 8 columns.
//!
//! A row of `a`, or a column of `b`, is four words, in four neighbouring threads. Thread `4g + t` has
//! word `t` of rows `g` and `g + 8`, and of column `g`. It gets the results for columns `2t` and
//! `2t + 1` of those rows.

use std::array;

use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::{Factors, Rounding};

use super::exact::{Exact, Format};
use crate::lanes::{LANES, Words};

/// The bits that each term of a sum keeps below the largest exponent.
const KEPT_BITS: u32 = 24;

/// The exponent of a zero. Even its product with the greatest number is below the least.
const ZERO_EXPONENT: i32 = -1024;

/// Gives `f` the row and the column of each result, and where that is among the registers of `c` and `d`.
#[inline]
pub(super) fn each_result<T>(f: impl Fn(usize, usize, [usize; 2]) -> T) -> [[T; LANES]; 4] {
    array::from_fn(|part| {
        array::from_fn(|thread| {
            f(
                thread / 4 + part / 2 * 8,
                thread % 4 * 2 + part % 2,
                [part, thread],
            )
        })
    })
}

pub(super) fn multiply_add(
    factors: Factors,
    a: &[Words; 2],
    b: &Words,
    c: &[Words; 4],
) -> [Words; 4] {
    let (rows, columns) = (a.as_flattened().as_chunks::<4>().0, b.as_chunks::<4>().0);
    if let Some([a_is_signed, b_is_signed]) = factors.signs() {
        let rows: [_; 16] = array::from_fn(|row| bytes(rows[row], a_is_signed));
        let columns: [_; 8] = array::from_fn(|column| bytes(columns[column], b_is_signed));
        return each_result(|row, column, [part, thread]| {
            let products = rows[row]
                .iter()
                .zip(&columns[column])
                .map(|(&x, &y)| i32::from(x) * i32::from(y));
            c[part][thread].wrapping_add_signed(products.sum())
        });
    }
    let rows: [_; 16] = array::from_fn(|row| Line::of(factors, rows[row]));
    let columns: [_; 8] = array::from_fn(|column| Line::of(factors, columns[column]));
    each_result(|row, column, [part, thread]| {
        float_sum(&rows[row], &columns[column], c[part][thread])
    })
}

fn bytes(words: [u32; 4], is_signed: bool) -> [i16; 16] {
    let byte = |index: usize| words[index / 4].to_le_bytes()[index % 4];
    array::from_fn(|index| {
        if is_signed {
            (byte(index) as i8).into()
        } else {
            byte(index).into()
        }
    })
}

/// A finite number, with `point` bits below the place of its leading one: its significand, and the exponent of that place.
#[inline]
fn split(format: Format, bits: u64, point: u32) -> (i32, i32) {
    let Exact {
        negative,
        significand,
        exponent,
    } = format.exact(bits);
    let magnitude = (significand as i32) << (point - format.fraction_bits);
    let exponent = if magnitude == 0 {
        ZERO_EXPONENT
    } else {
        exponent + format.fraction_bits as i32
    };
    (if negative { -magnitude } else { magnitude }, exponent)
}

/// The floats of a row or a column. With tf32, the last four are zero.
struct Line {
    format: Format,
    bits: [u64; 8],
    significands: [i32; 8],
    exponents: [i32; 8],
    is_finite: bool,
}

impl Line {
    fn of(factors: Factors, words: [u32; 4]) -> Self {
        let halves = || array::from_fn(|index| (words[index / 2] >> (index % 2 * 16)).into());
        let (format, bits): (_, [u64; 8]) = match factors {
            Factors::Half => (Format::HALF, halves()),
            Factors::Brain => (Format::BRAIN, halves()),
            _ => (
                Format::TENSOR_FLOAT,
                array::from_fn(|index| words.get(index).map_or(0, |it| (it >> 13).into())),
            ),
        };
        let parts = bits.map(|it| split(format, it, KEPT_BITS / 2));
        Self {
            format,
            bits,
            significands: parts.map(|it| it.0),
            exponents: parts.map(|it| it.1),
            is_finite: bits
                .iter()
                .all(|it| it & format.infinity() != format.infinity()),
        }
    }
}

#[inline]
fn float_sum(a: &Line, b: &Line, c: u32) -> u32 {
    if !(a.is_finite && b.is_finite && f32::from_bits(c).is_finite()) {
        // A double cannot overflow here, so it shows just the infinities and NaNs.
        let products =
            (a.bits.iter().zip(b.bits)).map(|(&x, y)| a.format.value(x) * b.format.value(y));
        let sum = products.sum::<f64>() + f64::from(f32::from_bits(c));
        return if sum.is_nan() {
            CANONICAL_NAN
        } else {
            (sum as f32).to_bits()
        };
    }
    let (addend, addend_exponent) = split(Format::SINGLE, c.into(), KEPT_BITS);
    let exponents: [i32; 8] = array::from_fn(|k| a.exponents[k] + b.exponents[k]);
    let largest = exponents.into_iter().fold(addend_exponent, i32::max);
    let cut =
        |term: i32, exponent: i32| (term.abs() >> (largest - exponent).min(31)) * term.signum();
    let products = (0..8).map(|k| cut(a.significands[k] * b.significands[k], exponents[k]));
    let sum = products.sum::<i32>() + cut(addend, addend_exponent);
    let sum = Exact {
        negative: sum < 0,
        significand: sum.unsigned_abs().into(),
        exponent: largest - KEPT_BITS as i32,
    };
    let overflows = sum.significand != 0 && sum.top() >= f32::MAX_EXP;
    Format::SINGLE.round(
        sum,
        if overflows {
            Rounding::Nearest
        } else {
            Rounding::Zero
        },
    ) as u32
}
