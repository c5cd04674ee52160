//! The instructions on matrices that a warp's threads hold between them.
//!
//! Only `mma` has a machine instruction. The others are shuffles, loads and stores.

mod block;
mod product;
mod transfer;
mod wmma;

use block::Seat;
use heddle_isa::{Opcode, Special};
use product::{Product, Shape, TYPES, read, read_sums, write_sums};
pub(super) use transfer::{transfer, transpose};
pub(super) use wmma::fragments;

use super::builder::Builder;
use super::context::Context;
use super::float::half::Halves;
use super::float::single::Singles;
use super::float::{TO_FLOAT, refuse_narrow_formats, rounding};
use super::number::Number;
use crate::error::Result;
use crate::ir::Operand;

/// Takes the modifiers that say that the whole warp executes it.
fn take_aligned(context: &mut Context) {
    context.flag("sync");
    context.flag("aligned");
}

/// Takes the modifiers of a product, but for its layouts and its types.
fn take_product<'a>(context: &mut Context, shape: Shape, types: [&'a str; 4]) -> Product<'a> {
    Product {
        shape,
        types,
        saturates: context.flag("satfinite"),
        rounding: rounding(context.optional(TO_FLOAT).unwrap_or("rn")),
    }
}

/// `mma`
pub(super) fn multiply_add(context: &mut Context) -> Result<()> {
    refuse_narrow_formats(context)?;
    if context
        .instruction
        .modifiers
        .iter()
        .any(|it| it.text.starts_with("sp") || it.text == "b1")
    {
        return Err(context.unsupported("sparse or one-bit matrices"));
    }
    take_aligned(context);
    let shape = Shape::take(context)?;
    let layouts = [context.required("row col")?, context.required("row col")?];
    let mut take = || context.required(TYPES);
    let types = [take()?, take()?, take()?, take()?];
    let product = take_product(context, shape, types);
    let ([d, a, b, c], word) = (context.operands()?, context.word);
    if shape == (Shape { m: 8, n: 8, k: 4 }) && types[1..3] == ["f16"; 2] {
        let (a, b) = (read(context, a, 2, "f16")?, read(context, b, 2, "f16")?);
        let c = read_sums(context, c, 8, types[3])?;
        if types[0] != types[3] {
            return Err(context.error("is not supported with sums of two types"));
        }
        let sums =
            word.with_whole_warp(|| quad_pairs(word, layouts, types[0] == "f32", [&a, &b], &c));
        return write_sums(context, d, types[0], &sums);
    }
    let (factors, steps) = (product.factors(context)?, shape.steps(types[1]));
    if layouts != ["row", "col"] {
        return Err(context.error("needs the layouts `.row.col`"));
    }
    let a = read(context, a, shape.m / 8 * steps, types[1])?;
    let b = read(context, b, shape.n / 8 * steps, types[2])?;
    let c = read_sums(context, c, shape.results(), types[3])?;
    let sums = word.with_whole_warp(|| product.multiply_add(Seat::new(word), factors, &a, &b, &c));
    write_sums(context, d, types[0], &sums)
}

/// Volta's `m8n8k4`, in which threads `4q` to `4q + 3` and the four that are 16 further on form a product
/// of their own. It is a chain of f32 multiply-adds on every core.
fn quad_pairs(
    word: &Builder,
    layouts: [&str; 2],
    is_single: bool,
    factors: [&[Number]; 2],
    c: &[Number],
) -> Vec<Number> {
    let (halves, lane) = (Halves::named(word, "f16x2"), word.special(Special::Lane));
    let upper_rows = word.shift_right(word.and(lane, 16), 2, false);
    // Element `k` of a row of `a`, or of a column of `b`.
    let element = |side: usize, line: Operand, k: u32| {
        let within = word.and(line, 3);
        let (member, place) = match layouts[side] == ["row", "col"][side] {
            true => (within, Operand::from(k)),
            false => (k.into(), within),
        };
        let holder = word.or(
            word.or(word.and(lane, 12), word.shift_left(word.and(line, 4), 2)),
            member,
        );
        let [low, high] =
            [0, 1].map(|index| word.binary(Opcode::Shuffle, factors[side][index].low, holder));
        let pair = word.select(word.is_zero(word.and(place, 2)), low, high);
        halves.widen(
            word.shift_right(pair, word.shift_left(word.and(place, 1), 4), false),
            0,
        )
    };
    let sum = |(index, c): (u32, &Number)| {
        let (row, column) = match is_single {
            true => (
                word.or(word.and(lane, 1), index & 2),
                word.or(word.and(lane, 2), index & 5),
            ),
            false => (word.and(lane, 3), index.into()),
        };
        let row = word.or(row, upper_rows);
        let term = |sum, k| {
            Singles::new(word).multiply_add(element(0, row, k), element(1, column, k), sum)
        };
        (0..4).fold(c.low, term).into()
    };
    (0..).zip(c).map(sum).collect()
}
