//! `wmma`. PTX leaves the layout of a fragment open, so it is that of [`product`](super::product).
//!
//! A fragment of f16 factors always has eight registers. Where fewer hold the matrix, they repeat.

use super::block::Seat;
use super::product::{Shape, TYPES, element_bits, read, read_sums, write, write_sums};
use super::{take_aligned, take_product};
use crate::error::Result;
use crate::ir::{Access, Operand, Operation};
use crate::lower::address::Space;
use crate::lower::context::Context;
use crate::lower::memory::{load_of, store_of};
use crate::lower::number::Number;

pub(in crate::lower) fn fragments(context: &mut Context) -> Result<()> {
    if context.has("b1") {
        return Err(context.unsupported("one-bit matrices"));
    }
    take_aligned(context);
    let shape = Shape::take(context)?;
    match context.required("load store mma")? {
        "mma" => multiply_add(context, shape),
        action => transfer(context, shape, action == "store"),
    }
}

/// The registers of a fragment of factors that has `lines` rows or columns.
fn register_count(shape: Shape, lines: u32, ty: &str) -> u32 {
    (lines / 8 * shape.steps(ty)).max(if ty == "f16" { 8 } else { 0 })
}

fn multiply_add(context: &mut Context, shape: Shape) -> Result<()> {
    for _ in 0..2 {
        context.required("row col")?;
    }
    let (d, second) = (context.required(TYPES)?, context.required(TYPES)?);
    let types = match context.optional(TYPES) {
        Some(b) => [d, second, b, context.required(TYPES)?],
        None => [d, "f16", "f16", second],
    };
    let product = take_product(context, shape, types);
    let ([d, a, b, c], word) = (context.operands()?, context.word);
    let factors = product.factors(context)?;
    let a = read(
        context,
        a,
        register_count(shape, shape.m, types[1]),
        types[1],
    )?;
    let b = read(
        context,
        b,
        register_count(shape, shape.n, types[2]),
        types[2],
    )?;
    let c = read_sums(context, c, shape.results(), types[3])?;
    let sums = word.with_whole_warp(|| product.multiply_add(Seat::new(word), factors, &a, &b, &c));
    write_sums(context, d, types[0], &sums)
}

/// Some elements that a thread holds side by side: in a column if it is of `b`, and otherwise in a row.
struct Piece {
    /// The number of that column or row, less the thread's group.
    line: u32,
    /// How far along it they start, in thread 0 of the group.
    start: u32,
}

fn transfer(context: &mut Context, shape: Shape, stores: bool) -> Result<()> {
    let matrix = context.required(if stores { "d" } else { "a b c" })?;
    let is_row_major = context.required("row col")? == "row";
    let space = Space::take(context, &[Space::Constant, Space::Local, Space::Parameter]);
    let is_factor = matches!(matrix, "a" | "b");
    let ty = context.required(if is_factor {
        "f16 bf16 tf32 f64 s8 u8 s4 u4"
    } else {
        "f16 f32 f64 s32"
    })?;
    let ([x, y], stride) = context.operands_and(context.instruction.operands.len() > 2)?;
    let (registers, address) = if stores { (y, x) } else { (x, y) };

    let (bits, steps) = (element_bits(ty), shape.steps(ty));
    let length = if is_factor { (32 / bits).max(1) } else { 2 };
    let (lines, extent) = match matrix {
        "a" => (shape.m, shape.k),
        "b" => (shape.n, shape.k),
        _ => (shape.m, shape.n),
    };
    // The elements of a piece are neighbours in memory too.
    let is_along = is_row_major != (matrix == "b");
    if (is_factor && steps == 0) || (bits < 8 && !is_along) {
        return Err(context.error("is not supported with this shape and layout"));
    }
    let places =
        (0..lines / 8).flat_map(|line| (0..extent / (4 * length)).map(move |step| (line, step)));
    let mut places = Vec::from_iter(places);
    places.sort_by_key(|&(line, step)| match matrix {
        "a" => (step * lines + line) as usize,
        "b" => 0,
        _ => shape.pair(line, step),
    });
    let pieces = places.into_iter().map(|(line, step)| Piece {
        line: 8 * line,
        start: 4 * length * step,
    });

    let (word, address) = (context.word, context.address(address, space)?);
    let stride = stride.map_or(Ok(if is_along { extent } else { lines }.into()), |it| {
        context.read_word(it)
    })?;
    let seat = Seat::new(word);
    let in_bytes = |elements| word.shift_right(word.multiply(elements, bits.into()), 3, false);
    let pitch = if bits < 8 {
        in_bytes(stride)
    } else {
        word.multiply(stride, (bits / 8).into())
    };
    // From one line to the next, and from one thread's piece to the next one's.
    let (across, along) = match is_along {
        true => (pitch, (length * bits / 8).into()),
        false => ((bits / 8).into(), word.multiply(pitch, length.into())),
    };
    // This part is the same for every fragment with that stride.
    let seated = word.add(
        word.multiply(seat.group, across),
        word.multiply(seat.member, along),
    );
    let own = word.add(address.base, seated);
    let bytes = if is_along {
        length * bits / 8
    } else {
        bits / 8
    };
    let accesses = pieces.flat_map(|Piece { line, start }| {
        let elements = 0..if is_along { 1 } else { length };
        elements.map(move |index| {
            if is_along {
                (line, start)
            } else {
                (start + index, line)
            }
        })
    });
    let place = |(major, minor): (u32, u32)| {
        let offset = address.offset.wrapping_add(minor * bits / 8);
        [
            word.add(word.multiply(pitch, major.into()), own),
            offset.into(),
        ]
    };
    let accesses = Vec::from_iter(accesses);
    let in_space = |operation| Operation {
        memory: space.memory(),
        ..operation
    };
    let (total, register_words) = (accesses.len() as u32 * bytes / 4, bits.div_ceil(32));

    if stores {
        let words = Vec::from_iter(
            read(context, registers, total / register_words, ty)?
                .into_iter()
                .flat_map(Number::words),
        );
        word.with_whole_warp(|| {
            for (start, &access) in (0..).step_by(bytes as usize).zip(&accesses) {
                let mut data = words[start as usize / 4..][..bytes.div_ceil(4) as usize].to_vec();
                data[0] = word.shift_right(data[0], start % 4 * 8, false);
                word.store(
                    in_space(store_of(bytes, Access::Plain)),
                    place(access),
                    &data,
                    context.guard,
                );
            }
        });
        return Ok(());
    }
    let mut words = vec![Operand::ZERO; total as usize];
    word.with_whole_warp(|| {
        for (start, &access) in (0..).step_by(bytes as usize).zip(&accesses) {
            let loaded = word.load(
                in_space(load_of(bytes, false, Access::Plain)),
                place(access),
                context.guard,
            );
            for (sum, part) in words[start as usize / 4..].iter_mut().zip(loaded) {
                *sum = word.add(word.shift_left(part, start % 4 * 8), *sum);
            }
        }
    });
    let count = if is_factor {
        register_count(shape, lines, ty)
    } else {
        total / register_words
    };
    let values = words
        .chunks(register_words as usize)
        .map(Number::from_words)
        .cycle();
    write(
        context,
        registers,
        ty,
        &Vec::from_iter(values.take(count as usize)),
    )
}
