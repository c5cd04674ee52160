//! Textures and surfaces. This file decodes the instructions.
//!
//! A handle is the address of a descriptor. A texture has one level of detail, so any level reads that.

mod descriptor;
mod sampler;
mod surface;

use descriptor::Descriptor;
use heddle_isa::texture as field;
use heddle_isa::{Compare, Rounding, Shape};
use sampler::Sample;
pub(super) use surface::surface;

use super::builder::Builder;
use super::compare::pair;
use super::context::Context;
use super::float::half::Halves;
use super::float::single::{Singles, constant};
use super::types::{Kind, Type};
use crate::error::{Error, Result};
use crate::ir::{Class, Operand};
use crate::ptx::ast::{self, OperandKind};

const WORD: Type = Type {
    kind: Kind::Bits,
    bits: 32,
};

/// `[handle, {x, y}]`: the handle, and x, y and z or the layer.
fn place(
    context: &Context,
    operand: &ast::Operand,
    geometry: &str,
) -> Result<(Operand, [Operand; 3])> {
    let OperandKind::Place(parts) = &operand.kind else {
        return Err(Error::at(
            operand.span,
            "expected a handle and coordinates, as in `[t, {x, y}]`",
        ));
    };
    let [handle, coordinates] = &parts[..] else {
        return Err(context.unsupported("samplers apart from their textures"));
    };
    let needed = match geometry {
        "1d" => 1,
        "2d" | "a1d" => 2,
        "acube" => 4,
        _ => 3,
    };
    // Any further elements mean nothing.
    let given = match &coordinates.kind {
        OperandKind::Vector(elements) => elements.len(),
        _ => coordinates
            .name()
            .map_or(1, |name| context.vector_length(name)),
    };
    let terms = context
        .elements(coordinates, given.max(needed))?
        .into_iter()
        .take(needed);
    let values = terms
        .map(|it| Ok(context.read_term(it, WORD)?.low))
        .collect::<Result<Vec<_>>>()?;
    let (word, zero) = (context.word, Operand::ZERO);
    let coordinates = match (geometry, &values[..]) {
        ("a1d", &[layer, x]) => [x, zero, layer],
        ("a2d", &[layer, x, y]) => [x, y, layer],
        ("cube", &[x, y, z]) => on_cube(word, [x, y, z], zero),
        ("acube", &[layer, x, y, z]) => on_cube(word, [x, y, z], layer),
        _ => std::array::from_fn(|index| values.get(index).copied().unwrap_or(zero)),
    };
    Ok((
        context
            .read_truncated(context.term(handle)?, Type::U32)?
            .low,
        coordinates,
    ))
}

/// Where a direction meets a cube, whose six faces are layers.
fn on_cube(word: &Builder, [x, y, z]: [Operand; 3], layer: Operand) -> [Operand; 3] {
    let singles = Singles::new(word);
    let wins = |a, b| {
        singles.holds(
            singles.absolute(a),
            Compare::GreaterOrEqual,
            singles.absolute(b),
        )
    };
    let (is_z, is_y) = (word.both(wins(z, x), wins(z, y)), wins(y, x));
    let pick = |of_x, of_y, of_z| word.select(is_z, of_z, word.select(is_y, of_y, of_x));
    let major = pick(x, y, z);
    let (minus, sign) = (|a| word.xor(a, 1 << 31), word.and(major, 1 << 31));
    let s = pick(word.xor(minus(z), sign), x, word.xor(x, sign));
    let t = pick(minus(y), word.xor(z, sign), minus(y));
    let [s, t] = [s, t].map(|it| {
        singles.multiply_add(
            singles.divide(it, singles.absolute(major)),
            constant(0.5),
            constant(0.5),
        )
    });
    let face = word.add(
        pick(0.into(), 2.into(), 4.into()),
        word.shift_right(sign, 31, false),
    );
    [s, t, word.add(word.multiply(layer, 6.into()), face)]
}

fn shape(geometry: &str) -> Shape {
    match geometry {
        "1d" | "a1d" => Shape::Line,
        "3d" => Shape::Volume,
        _ => Shape::Plane,
    }
}

/// Writes `d`, or `d|p`, where `p` says that the texels were in memory.
fn write_results(
    context: &Context,
    destination: &ast::Operand,
    ty: Type,
    results: &[Operand],
) -> Result<()> {
    let (d, p) = pair(destination);
    for (term, &value) in context.elements(d, results.len())?.into_iter().zip(results) {
        context.write_term(term, ty, value.into())?;
    }
    p.map_or(Ok(()), |p| context.write(p, Type::PREDICATE, Operand::TRUE))
}

/// `tex`
pub(super) fn sample(context: &mut Context) -> Result<()> {
    let details = match context.optional("base level grad") {
        Some("level") => 1,
        Some("grad") => 2,
        _ => 0,
    };
    let geometry = context.required("1d 2d 3d a1d a2d cube acube")?;
    context.required("v2 v4")?;
    let (result, is_integer) = (
        context.required("u32 s32 f32 f16 f16x2")?,
        context.required("s32 f32")? == "s32",
    );
    if context.instruction.operands.len() > 2 + details {
        return Err(context.unsupported("texel offsets or depth comparisons"));
    }
    context.end_modifiers()?;
    let [d, a, ..] = &context.instruction.operands[..] else {
        return Err(context.error("needs a result and a place"));
    };
    let (handle, coordinates) = place(context, a, geometry)?;
    let sample = Sample {
        handle,
        shape: shape(geometry),
        is_integer,
        coordinates,
    };
    let results = sample.read(context.word, context.guard);
    if !result.starts_with("f16") {
        return write_results(context, d, WORD, &results);
    }
    let halves = Halves::named(context.word, result);
    let narrowed = results
        .chunks(halves.count as usize)
        .map(|it| halves.narrow(it, Rounding::Nearest));
    write_results(context, d, halves.ty(), &Vec::from_iter(narrowed))
}

/// `tld4`: one channel of the four texels that a filter would read. It is loads on every core.
pub(super) fn gather(context: &mut Context) -> Result<()> {
    let channel = context.take(|name| ["r", "g", "b", "a"].iter().position(|&it| it == name));
    let channel = channel.ok_or_else(|| context.error("needs one of .r, .g, .b, .a"))?;
    let geometry = context.required("2d a2d cube acube")?;
    for names in ["v4", "u32 s32 f32", "f32"] {
        context.required(names)?;
    }
    let ([d, a], word) = (context.operands()?, context.word);
    let (handle, coordinates) = place(context, a, geometry)?;
    let results = [Operand::ZERO; 4].map(|it| word.temporary(Class::Word, it));
    word.when(context.guard, || {
        let texture = Descriptor::load(word, handle);
        let sample = Sample {
            handle,
            shape: Shape::Plane,
            is_integer: false,
            coordinates,
        };
        let [xs, ys, zs] = sample
            .neighbours(texture, Operand::TRUE)
            .map(|it| it.places);
        for (result, [x, y]) in results.iter().zip([[0, 1], [1, 1], [1, 0], [0, 0]]) {
            result.set(texture.channel(texture.texel([xs[x], ys[y], zs[0]]), channel as u32));
        }
    });
    write_results(context, d, WORD, &results.map(|it| it.get()))
}

/// `txq` and `suq`.
pub(super) fn query(context: &mut Context) -> Result<()> {
    let name = context.required(
        "width height depth array_size normalized_coords filter_mode addr_mode_0 addr_mode_1 addr_mode_2 num_mipmap_levels num_samples",
    )?;
    context.ty("b32")?;
    let ([d, a], word) = (context.operands()?, context.word);
    let handle = context
        .read_truncated(context.term(context.location(a)?.base)?, Type::U32)?
        .low;
    let answer = word.temporary(Class::Word, Operand::ZERO);
    word.when(context.guard, || {
        let texture = Descriptor::load(word, handle);
        let size = |axis: usize| word.add(texture.get(field::LAST[axis]), 1);
        // PTX numbers them wrap, mirror, clamp, clamp to the edge and clamp to the border.
        let addressing = |axis: usize| {
            word.and(
                word.shift_right(
                    0x4130,
                    word.shift_left(texture.get(field::ADDRESSING[axis]), 2),
                    false,
                ),
                7,
            )
        };
        answer.set(match name {
            "width" => size(0),
            "height" => size(1),
            "depth" | "array_size" => size(2),
            "normalized_coords" => texture.get(field::NORMALISED),
            "filter_mode" => texture.get(field::LINEAR),
            "addr_mode_0" => addressing(0),
            "addr_mode_1" => addressing(1),
            "addr_mode_2" => addressing(2),
            _ => 1.into(),
        });
    });
    context.write(d, WORD, answer.get())
}
