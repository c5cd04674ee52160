//! Floating point. This file decodes the instructions.
//!
//! Every core has units for f32 (`single`), and some for f64 (`unit`) and for f16 and bf16 (`half`).
//! The other files build f64 from integer instructions. Each sequence takes its operands apart (`format`), works on the significands as integers, and
//! rounds once (`round`). Infinities and NaNs are settled on the side and selected at the end, so
//! a warp never diverges inside one.

mod arithmetic;
mod conversion;
mod format;
pub(super) mod half;
mod newton;
mod order;
mod round;
pub(super) mod single;
mod unit;

use heddle_isa::{Compare, Opcode, Rounding};
use single::Singles;

use super::builder::Builder;
use super::context::Context;
use super::number::{Number, Numbers};
use super::types::{Kind, Type};
use crate::error::Result;
use crate::ir::Operand;

pub(super) const TO_FLOAT: &str = "rn rz rm rp";
const TO_INTEGER: &str = "rni rzi rmi rpi";

/// The formats of a byte or less, which are refused. Each may also come packed, as `x2` or `x4`.
const NARROW_FORMATS: &str = "e4m3 e5m2 e2m1 e2m3 e3m2 ue8m0";

/// The builder, for operations on floating-point values. One word is an f32 and two are an f64.
#[derive(Clone, Copy)]
pub(super) struct Floats<'b> {
    word: &'b Builder,
    number: Numbers<'b>,
}

impl<'b> Floats<'b> {
    pub fn new(word: &'b Builder) -> Self {
        Self {
            word,
            number: Numbers(word),
        }
    }
}

fn narrow_format(context: &Context) -> Option<&'static str> {
    context.instruction.modifiers.iter().find_map(|word| {
        let element = word.text.split('x').next();
        NARROW_FORMATS
            .split(' ')
            .find(|&name| Some(name) == element)
    })
}

/// Whether the instruction names a floating-point type.
pub(super) fn is_named(context: &Context) -> bool {
    ["f32", "f64", "f32x2"].iter().any(|ty| context.has(ty)) || narrow_format(context).is_some()
}

pub(super) fn refuse_narrow_formats(context: &Context) -> Result<()> {
    narrow_format(context).map_or(Ok(()), |format| {
        Err(context.unsupported(&format!("{format} arithmetic")))
    })
}

fn take_type(context: &mut Context, allowed: &str) -> Result<Type> {
    refuse_narrow_formats(context)?;
    context.ty(allowed)
}

/// `name` is from [`TO_FLOAT`] or [`TO_INTEGER`].
pub(super) fn rounding(name: &str) -> Rounding {
    match name.trim_end_matches('i') {
        "rn" => Rounding::Nearest,
        "rz" => Rounding::Zero,
        "rm" => Rounding::Down,
        _ => Rounding::Up,
    }
}

/// Takes `.ftz`, if `ty` allows it.
fn singles<'c>(context: &mut Context<'c, '_>, ty: Type) -> Singles<'c> {
    let mut singles = Singles::new(context.word);
    singles.flush = ty != Type::F64 && context.flush();
    singles
}

/// Reads `N` operands, which follow the destination, and writes what `operation` makes of them.
fn apply<const N: usize>(
    context: &Context,
    ty: Type,
    operation: impl FnOnce([Number; N]) -> Number,
) -> Result<()> {
    context.operands_and::<N>(true)?;
    let operands = &context.instruction.operands;
    let mut sources = [Number::constant(0, ty.bits); N];
    for (source, operand) in sources.iter_mut().zip(&operands[1..]) {
        *source = context.read(operand, ty)?;
    }
    context.write(&operands[0], ty, operation(sources))
}

/// [`apply`] to each word: the one of an f32, or the two of an `f32x2`.
fn apply_to_words<const N: usize>(
    context: &Context,
    ty: Type,
    operation: impl Fn([Operand; N]) -> Operand,
) -> Result<()> {
    apply(context, ty, |sources: [Number; N]| Number {
        low: operation(sources.map(|source| source.low)),
        high: (ty.bits == 64).then(|| operation(sources.map(Number::top))),
    })
}

/// `add`, `sub`, `mul`, `fma` and `mad`. Without a rounding modifier they round to nearest, and a
/// `mul` is never fused with an `add`.
pub(super) fn arithmetic(context: &mut Context) -> Result<()> {
    let ty = match context.flag("f32x2") {
        true => Type::U32.with_bits(64),
        false => take_type(context, "f32 f64")?,
    };
    let mode = rounding(context.optional(TO_FLOAT).unwrap_or("rn"));
    if ty == Type::F64 {
        let floats = Floats::new(context.word);
        return match context.opcode() {
            "add" => apply(context, ty, |[a, b]| floats.add(a, b, false, mode)),
            "sub" => apply(context, ty, |[a, b]| floats.add(a, b, true, mode)),
            "mul" => apply(context, ty, |[a, b]| floats.multiply(a, b, mode)),
            _ => apply(context, ty, |[a, b, c]| floats.multiply_add(a, b, c, mode)),
        };
    }
    let mut singles = singles(context, ty);
    singles.rounding = mode;
    singles.saturate = ty.bits == 32 && context.flag("sat");
    match context.opcode() {
        "add" => apply_to_words(context, ty, |[a, b]| singles.add(a, b)),
        "sub" => apply_to_words(context, ty, |[a, b]| singles.subtract(a, b)),
        "mul" => apply_to_words(context, ty, |[a, b]| singles.multiply(a, b)),
        _ => apply_to_words(context, ty, |[a, b, c]| singles.multiply_add(a, b, c)),
    }
}

/// `div`, `rcp`, `sqrt`, `rsqrt`, `sin`, `cos`, `lg2`, `ex2` and `tanh`.
pub(super) fn function(context: &mut Context) -> Result<()> {
    let opcode = context.opcode();
    let rounds = matches!(opcode, "div" | "rcp" | "sqrt");
    let has_double = rounds || opcode == "rsqrt";
    let ty = take_type(context, if has_double { "f32 f64" } else { "f32" })?;
    let mode = rounds.then(|| context.optional(TO_FLOAT).map(rounding));
    match mode.flatten() {
        mode if ty == Type::F64 => double_function(context, mode),
        None => approximation(context, ty),
        Some(mode) => {
            let mut singles = singles(context, ty);
            singles.rounding = mode;
            match opcode {
                "div" => apply_to_words(context, ty, |[a, b]| singles.divide(a, b)),
                "rcp" => apply_to_words(context, ty, |[a]| singles.divide(single::ONE, a)),
                _ => apply_to_words(context, ty, |[a]| singles.square_root(a)),
            }
        }
    }
}

fn approximation(context: &mut Context, ty: Type) -> Result<()> {
    let opcode = context.opcode();
    let is_full = opcode == "div" && context.flag("full");
    // Before PTX 1.4 these had no modifiers, and meant `.approx.ftz`.
    let is_bare = !is_full && !context.flag("approx");
    let mut singles = singles(context, ty);
    singles.flush |= is_bare;
    match opcode {
        "div" if is_full => apply_to_words(context, ty, |[a, b]| singles.full_range_quotient(a, b)),
        "div" => apply_to_words(context, ty, |[a, b]| singles.approximate_quotient(a, b)),
        _ => apply_to_words(context, ty, |[a]| match opcode {
            "rcp" => singles.approximate_reciprocal(a),
            "sqrt" => singles.approximate_root(a),
            "rsqrt" => singles.approximate_reciprocal_root(a),
            "sin" => singles.circular(Opcode::Sine, a),
            "cos" => singles.circular(Opcode::Cosine, a),
            "lg2" => singles.logarithm(a),
            "ex2" => singles.exponential(a),
            _ => singles.hyperbolic_tangent(a),
        }),
    }
}

fn double_function(context: &mut Context, mode: Option<Rounding>) -> Result<()> {
    let (opcode, ty) = (context.opcode(), Type::F64);
    let (floats, singles) = (Floats::new(context.word), Singles::new(context.word));
    let is_reciprocal = matches!(opcode, "rcp" | "rsqrt");
    let approximates = is_reciprocal && mode.is_none() && context.flag("approx");
    let flushes = is_reciprocal && context.flag("ftz");
    let mode = mode.unwrap_or(Rounding::Nearest);
    let invert = |a: Number| floats.divide(a.like(1f64.to_bits()), a, mode);
    match opcode {
        "div" => apply(context, ty, |[a, b]| floats.divide(a, b, mode)),
        _ => apply(context, ty, |[a]| match opcode {
            "sqrt" => floats.square_root(a, mode),
            "rsqrt" if flushes => singles.gross(Opcode::ReciprocalSquareRoot, a),
            "rsqrt" => invert(floats.square_root(a, mode)),
            _ if flushes && approximates => singles.gross(Opcode::Reciprocal, a),
            _ if flushes => floats.flush(invert(floats.flush(a))),
            _ => invert(a),
        }),
    }
}

/// `abs` and `neg`. `abs.f64` leaves a NaN as it is.
pub(super) fn change_sign(context: &mut Context) -> Result<()> {
    let ty = take_type(context, "f32 f64")?;
    let (floats, singles) = (Floats::new(context.word), singles(context, ty));
    let negates = context.opcode() == "neg";
    apply(context, ty, |[a]| {
        let a = a.with_top(singles.modified(a.top()));
        match ty.bits {
            _ if negates => floats.negate(a),
            32 => floats.absolute(a),
            _ => floats
                .number
                .select(floats.is_nan(floats.classify(a)), a, floats.absolute(a)),
        }
    })
}

/// `copysign`: the sign of `a` on the magnitude of `b`.
pub(super) fn copy_sign(context: &mut Context) -> Result<()> {
    let (ty, floats) = (take_type(context, "f32 f64")?, Floats::new(context.word));
    apply(context, ty, |[a, b]| {
        floats.with_sign(floats.absolute(b), floats.sign(a))
    })
}

/// `min` and `max`.
pub(super) fn extreme(context: &mut Context) -> Result<()> {
    let ty = take_type(context, "f32 f64")?;
    let (wins, opcode) = match context.opcode() {
        "min" => (Compare::Less, Opcode::FloatMinimum),
        _ => (Compare::Greater, Opcode::FloatMaximum),
    };
    if ty == Type::F64 {
        let floats = Floats::new(context.word);
        return apply(context, ty, |[a, b]| floats.extreme(wins, a, b));
    }
    let singles = singles(context, ty);
    let (nan_wins, of_magnitudes) = (context.flag("NaN"), context.flag("abs"));
    let source = |x| match of_magnitudes {
        true => singles.absolute(x),
        false => x,
    };
    let pick = |a, b| singles.extreme(opcode, nan_wins, a, source(b));
    if of_magnitudes && context.flag("xorsign") {
        apply_to_words(context, ty, |[a, b]| {
            singles.with_product_sign(pick(source(a), b), a, b)
        })
    } else if context.instruction.operands.len() > 3 {
        apply_to_words(context, ty, |[a, b, c]| pick(pick(source(a), b), c))
    } else {
        apply_to_words(context, ty, |[a, b]| pick(source(a), b))
    }
}

/// `testp`. To PTX, zero is a normal number.
pub(super) fn test(context: &mut Context) -> Result<()> {
    let ty = take_type(context, "f32 f64")?;
    let property = context.required("finite infinite number notanumber normal subnormal")?;
    let [p, a] = context.operands()?;
    let floats = Floats::new(context.word);
    let a = floats.classify(context.read(a, ty)?);
    let holds = match property {
        "finite" => floats.is_finite(a),
        "infinite" => floats.is_infinite(a),
        "number" => !floats.is_nan(a),
        "notanumber" => floats.is_nan(a),
        "normal" => context
            .word
            .both(floats.is_finite(a), !floats.is_subnormal(a)),
        _ => floats.is_subnormal(a),
    };
    context.write(p, Type::PREDICATE, holds)
}

/// Compares two floats of one width. The outcome is `of_nan` if either is a NaN.
pub(super) fn compare(
    word: &Builder,
    compare: Compare,
    of_nan: bool,
    flush: bool,
    [a, b]: [Number; 2],
) -> Operand {
    if a.bits() == 64 {
        return Floats::new(word).compare(compare, of_nan, a, b);
    }
    let mut singles = Singles::new(word);
    singles.flush = flush;
    singles.compare(compare, of_nan, a.low, b.low)
}

/// `cvt` to or from a float.
pub(super) fn convert(context: &mut Context) -> Result<()> {
    const TYPES: &str = "u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";
    let (to, from) = (take_type(context, TYPES)?, context.ty(TYPES)?);
    let [to_float, from_float] = [to, from].map(|ty| ty.kind == Kind::Float);
    let [to_single, from_single] = [to, from].map(|ty| ty.kind == Kind::Float && ty.bits == 32);
    let name = match (to_float, from_float) {
        (false, _) => Some(context.required(TO_INTEGER)?),
        _ if to == from => context.optional(TO_INTEGER),
        _ if from_single => None,
        _ => Some(context.required(TO_FLOAT)?),
    };
    let mode = rounding(name.unwrap_or("rn"));
    let (floats, mut singles) = (Floats::new(context.word), Singles::new(context.word));
    singles.rounding = mode;
    singles.flush = match to_single || from_single {
        // Up to PTX 1.4, no target implied `.ftz` for a conversion with f64 or to 64 bits.
        true if context.module.version <= 1.4 && to.bits.max(from.bits) == 64 => {
            context.flag("ftz")
        }
        true => context.flush(),
        false => false,
    };
    // An integer result is always clamped.
    let saturates = context.flag("sat") && to_float;
    let [d, a] = context.operands()?;

    let a = context.extend(context.read_truncated(context.term(a)?, from)?, from);
    let value = match (to_float, from_float) {
        _ if to == from && name.is_none() => a,
        (false, _) if from_single => singles.float_to_integer(a.low, to),
        (false, _) => floats.float_to_integer(a, to, mode),
        (_, false) if to_single => singles.integer_to_float(a, from.signed()).into(),
        (_, false) => floats.integer_to_float(a, from.signed(), mode),
        _ => match (to_single, from_single) {
            (true, true) => singles.round_to_integral(a.low).into(),
            (true, false) => floats.narrow(a, mode),
            (false, true) => singles.widen(a.low),
            (false, false) => floats.round_to_integral(a, mode),
        },
    };
    let value = if to_single {
        // No whole number is subnormal.
        singles.flush &= from_float && (to != from || name.is_none());
        singles.saturate = saturates;
        singles.modified(value.low).into()
    } else if saturates {
        floats.saturate(value)
    } else {
        value
    };
    context.write_extended(context.term(d)?, to, value)
}
