//! Products of whole fragments, as blocks of 16 rows, 8 columns and four words.
//!
//! A fragment's registers are in the order of `mma`'s. Those of `a` go down the rows, eight to a register,
//! and then along them. Those of `b` go down each group of eight columns. A block of `c` has four.

use std::array;

use heddle_isa::{Factors, Opcode, Rounding};

use super::block::Seat;
use crate::error::Result;
use crate::ir::Operand;
use crate::lower::context::Context;
use crate::lower::float::Floats;
use crate::lower::float::half::Halves;
use crate::lower::number::{Number, Numbers};
use crate::lower::types::{Kind, Type};
use crate::ptx::ast;

/// The types that a matrix can have.
pub(super) const TYPES: &str = "f16 bf16 tf32 f32 f64 s32 s8 u8 s4 u4";

pub(super) fn element_bits(ty: &str) -> u32 {
    ty.trim_start_matches(char::is_alphabetic)
        .parse()
        .unwrap_or(32)
}

/// `m16n8k8`
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub m: u32,
    pub n: u32,
    pub k: u32,
}

impl Shape {
    pub fn take(context: &mut Context) -> Result<Self> {
        let parse = |text: &str| {
            let (m, rest) = text.strip_prefix('m')?.split_once('n')?;
            let (n, k) = rest.split_once('k')?;
            let size = |digits: &str| {
                digits
                    .parse()
                    .ok()
                    .filter(|it: &u32| it.is_power_of_two() && (4..=64).contains(it))
            };
            Some(Self {
                m: size(m)?,
                n: size(n)?,
                k: size(k)?,
            })
            .filter(|it| it.m >= 8 && it.n >= 8)
        };
        context
            .take(parse)
            .ok_or_else(|| context.error("needs a shape such as `.m16n8k16`"))
    }

    /// How many times four words, or four doubles, make up a row of `a`.
    pub fn steps(self, ty: &str) -> u32 {
        self.k * element_bits(ty).min(32) / 128
    }

    /// How many elements of the result a thread has.
    pub fn results(self) -> u32 {
        self.m * self.n / 32
    }

    /// Which of a thread's results are in these groups of eight rows and eight columns.
    pub fn pair(self, rows: u32, columns: u32) -> usize {
        let together = (self.m / 8).min(2);
        2 * ((rows / 2 * (self.n / 8) + columns) * together + rows % 2) as usize
    }
}

/// The type of the registers of a matrix.
pub(super) fn register_type(ty: &str) -> Type {
    Type {
        kind: Kind::Bits,
        bits: element_bits(ty).max(32),
    }
}

pub(super) fn read(
    context: &Context,
    operand: &ast::Operand,
    count: u32,
    ty: &str,
) -> Result<Vec<Number>> {
    let terms = context.elements(operand, count as usize)?.into_iter();
    terms
        .map(|term| context.read_term(term, register_type(ty)))
        .collect()
}

pub(super) fn write(
    context: &Context,
    operand: &ast::Operand,
    ty: &str,
    values: &[Number],
) -> Result<()> {
    let mut pairs = context
        .elements(operand, values.len())?
        .into_iter()
        .zip(values);
    pairs.try_for_each(|(term, &value)| context.write_term(term, register_type(ty), value))
}

/// Reads `count` sums. Those in f16 become f32.
pub(super) fn read_sums(
    context: &Context,
    operand: &ast::Operand,
    count: u32,
    ty: &str,
) -> Result<Vec<Number>> {
    if ty != "f16" {
        return read(context, operand, count, ty);
    }
    let halves = Halves::named(context.word, "f16x2");
    let pairs = read(context, operand, count / 2, ty)?.into_iter();
    Ok(pairs
        .flat_map(|pair| [0, 1].map(|index| halves.widen(pair.low, index).into()))
        .collect())
}

pub(super) fn write_sums(
    context: &Context,
    operand: &ast::Operand,
    ty: &str,
    sums: &[Number],
) -> Result<()> {
    if ty != "f16" {
        return write(context, operand, ty, sums);
    }
    let halves = Halves::named(context.word, "f16x2");
    let pairs = sums.chunks(2).map(|pair| {
        halves
            .narrow(&[pair[0].low, pair[1].low], Rounding::Nearest)
            .into()
    });
    write(context, operand, ty, &Vec::from_iter(pairs))
}

pub(super) struct Product<'a> {
    pub shape: Shape,
    /// Those of `d`, `a`, `b` and `c`.
    pub types: [&'a str; 4],
    pub saturates: bool,
    /// For doubles.
    pub rounding: Rounding,
}

impl Product<'_> {
    /// Refuses types that do not go together. Gives what the machine multiplies, unless that is doubles.
    pub fn factors(&self, context: &Context) -> Result<Option<Factors>> {
        let is_sum = |ty| matches!(ty, "f16" | "f32");
        let is_integer = |ty| matches!(ty, "s8" | "u8" | "s4" | "u4");
        let factors = match self.types {
            [_, a, ..] if self.shape.steps(a) == 0 => {
                return Err(context.error("has too short a `k` for its types"));
            }
            ["f64", "f64", "f64", "f64"] => return Ok(None),
            [d, "f16", "f16", c] if is_sum(d) && is_sum(c) => Factors::Half,
            ["f32", "bf16", "bf16", "f32"] => Factors::Brain,
            ["f32", "tf32", "tf32", "f32"] => Factors::TensorFloat,
            ["s32", a, b, "s32"] if is_integer(a) && is_integer(b) && a[1..] == b[1..] => {
                match [a, b].map(|it| it.starts_with('s')) {
                    [false, false] => Factors::Unsigned,
                    [true, false] => Factors::SignedByUnsigned,
                    [false, true] => Factors::UnsignedBySigned,
                    [true, true] => Factors::Signed,
                }
            }
            _ => return Err(context.error("is not supported with these types")),
        };
        Ok(Some(factors))
    }

    /// `a * b + c`. Sums in f16 are given, and come back, as f32.
    pub fn multiply_add(
        &self,
        seat: Seat,
        factors: Option<Factors>,
        a: &[Number],
        b: &[Number],
        c: &[Number],
    ) -> Vec<Number> {
        let (shape, number) = (self.shape, Numbers(seat.word));
        let (steps, row_groups) = (shape.steps(self.types[1]), shape.m / 8);
        let saturates = self.saturates && self.types[0] == "s32";
        let mut d = if saturates {
            vec![Operand::ZERO.into(); c.len()]
        } else {
            c.to_vec()
        };
        for step in 0..steps {
            for (rows, columns) in (0..row_groups)
                .step_by(2)
                .flat_map(|rows| (0..shape.n / 8).map(move |it| (rows, it)))
            {
                let first = shape.pair(rows, columns);
                let sums = &mut d[first..first + 2 * row_groups.min(2) as usize];
                let a = &a[(step * row_groups + rows) as usize..][..sums.len() / 2];
                let b = b[(columns * steps + step) as usize];
                match factors {
                    Some(factors) => self.block(seat, factors, a, b.low, sums),
                    None => self.double_block(seat, a, b, sums),
                }
            }
        }
        for (sum, c) in d.iter_mut().zip(c).filter(|_| saturates) {
            let whole = number.add(number.widen(sum.low, true), number.widen(c.low, true));
            let above = number.extreme(Opcode::Maximum, true, whole, whole.like(i32::MIN as u64));
            *sum = number
                .extreme(Opcode::Minimum, true, above, whole.like(i32::MAX as u64))
                .low
                .into();
        }
        d
    }

    /// With only eight rows, the other eight are zeros.
    fn block(&self, seat: Seat, factors: Factors, a: &[Number], b: Operand, sums: &mut [Number]) {
        let word = seat.word;
        let low = |numbers: &[Number], index: usize| {
            numbers.get(index).map_or(Operand::ZERO, |it| it.low)
        };
        let (a, mut c) = (
            [0, 1].map(|index| low(a, index)),
            array::from_fn(|index| low(sums, index)),
        );
        match factors.signs().filter(|_| element_bits(self.types[1]) == 4) {
            None => c = seat.block(factors, a, b, c),
            // Every other nibble becomes a byte.
            Some(signs) => {
                for shift in [0, 4] {
                    let bytes = |nibbles, signed| {
                        let bytes = word.and(word.shift_right(nibbles, shift, false), 0x0f0f_0f0f);
                        let tops = word.and(bytes, if signed { 0x0808_0808 } else { 0 });
                        word.add(word.multiply(tops, (0xf0 / 8).into()), bytes)
                    };
                    c = seat.block(
                        factors,
                        a.map(|it| bytes(it, signs[0])),
                        bytes(b, signs[1]),
                        c,
                    );
                }
            }
        }
        sums.iter_mut()
            .zip(c)
            .for_each(|(sum, new)| *sum = new.into());
    }

    /// A fused multiply-add for each term in turn.
    fn double_block(&self, seat: Seat, a: &[Number], b: Number, sums: &mut [Number]) {
        let floats = Floats::new(seat.word);
        for member in 0..4 {
            let fetch = |value: Number, group| {
                Number::pair(
                    seat.fetch(value.low, group, member),
                    seat.fetch(value.top(), group, member),
                )
            };
            let columns = [0, 1].map(|index| fetch(b, seat.column(index)));
            for (&a, pair) in a.iter().zip(sums.chunks_mut(2)) {
                let x = fetch(a, seat.group);
                for (sum, y) in pair.iter_mut().zip(columns) {
                    *sum = floats.multiply_add(x, y, *sum, self.rounding);
                }
            }
        }
    }
}
