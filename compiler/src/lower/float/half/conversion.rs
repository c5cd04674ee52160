//! `cvt` to and from f16 and bf16, and to tf32. Each goes through an f32, without rounding twice.

use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::{Opcode, Rounding};

use super::halves::to_odd;
use super::{Halves, TYPES};
use crate::error::Result;
use crate::ir::Operand;
use crate::lower::context::Context;
use crate::lower::float::single::{Singles, constant};
use crate::lower::float::{
    Floats, TO_FLOAT, TO_INTEGER, apply_to_words, refuse_narrow_formats, rounding,
};
use crate::lower::types::{Kind, Type};

const OTHERS: &str = "u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";

#[derive(Clone, Copy)]
enum End<'b> {
    Halves(Halves<'b>),
    Other(Type),
}

fn take_end<'c>(context: &mut Context<'c, '_>) -> Result<End<'c>> {
    let name = context.required(&format!("{TYPES} {OTHERS}"))?;
    Ok(match Type::parse(name).filter(|_| !name.contains("f16")) {
        Some(ty) => End::Other(ty),
        None => End::Halves(Halves::named(context.word, name)),
    })
}

/// Applies `.satfinite` and `.relu`, which leave a NaN as it is.
fn limiter<'c>(
    context: &mut Context<'c, '_>,
    greatest: f32,
) -> impl Fn(Operand) -> Operand + use<'c> {
    let (singles, is_finite, rectifies) = (
        Singles::new(context.word),
        context.flag("satfinite"),
        context.flag("relu"),
    );
    move |mut a| {
        if is_finite {
            a = singles.extreme(Opcode::FloatMinimum, true, a, constant(greatest));
        }
        match (is_finite, rectifies) {
            (_, true) => singles.extreme(Opcode::FloatMaximum, true, a, Operand::ZERO),
            (true, _) => singles.extreme(Opcode::FloatMaximum, true, a, constant(-greatest)),
            _ => a,
        }
    }
}

pub(in crate::lower) fn convert(context: &mut Context) -> Result<()> {
    refuse_narrow_formats(context)?;
    if context.flag("tf32") {
        return to_tensor_float(context);
    }
    let (to, from) = (take_end(context)?, take_end(context)?);
    let whole = context.optional(TO_INTEGER).map(rounding);
    let mode = context
        .optional(TO_FLOAT)
        .map_or(Rounding::Nearest, rounding);
    let (word, floats, mut singles) = (
        context.word,
        Floats::new(context.word),
        Singles::new(context.word),
    );
    (singles.flush, singles.saturate) = (context.flag("ftz"), context.flag("sat"));
    let (count, greatest) = match to {
        End::Halves(halves) => (halves.count, halves.greatest()),
        End::Other(_) => (1, f32::MAX),
    };
    let limit = limiter(context, greatest);
    let ([d, a], b) = context.operands_and(count == 2)?;

    let single = |operand| {
        let ty = match from {
            End::Halves(halves) if halves.count == 2 => {
                return Err(context.error("cannot take a pair"));
            }
            End::Halves(halves) => halves.ty(),
            End::Other(ty) => ty,
        };
        let a = context.extend(context.read_truncated(context.term(operand)?, ty)?, ty);
        Ok(match from {
            End::Halves(halves) => halves.widen(a.low, 0),
            End::Other(Type::F64) => to_odd(word, |mode| floats.narrow(a, mode).low),
            _ if ty.kind == Kind::Float => a.low,
            _ => to_odd(word, |mode| {
                singles.rounded(mode).integer_to_float(a, ty.signed())
            }),
        })
    };
    // The first source gives the high half.
    let mut values = b
        .into_iter()
        .chain([a])
        .map(single)
        .collect::<Result<Vec<_>>>()?;
    let (ty, result) = match to {
        End::Other(ty) if ty.kind != Kind::Float => {
            let mode = whole.ok_or_else(|| context.error("needs a rounding such as `.rzi`"))?;
            (ty, singles.rounded(mode).float_to_integer(values[0], ty))
        }
        End::Other(Type::F64) => (
            Type::F64,
            singles.rounded(mode).widen(singles.modified(values[0])),
        ),
        End::Other(ty) => (ty, singles.modified(values[0]).into()),
        End::Halves(halves) => {
            for value in &mut values {
                let rounded = whole.map_or(*value, |mode| {
                    singles.rounded(mode).round_to_integral(*value)
                });
                *value = limit(singles.modified(rounded));
            }
            (halves.ty(), halves.narrow(&values, mode).into())
        }
    };
    context.write_extended(context.term(d)?, ty, result)
}

/// A tf32 is an f32 whose low 13 bits are zero. `.rna` takes a tie away from zero.
fn to_tensor_float(context: &mut Context) -> Result<()> {
    const DROPPED: u32 = 0x1fff;
    let (mode, ty) = (context.required("rna rn rz")?, context.ty("f32")?);
    let (word, limit) = (
        context.word,
        limiter(context, f32::from_bits(f32::MAX.to_bits() & !DROPPED)),
    );
    apply_to_words(context, ty, |[a]| {
        let a = limit(a);
        let increment = match mode {
            "rna" => DROPPED.div_ceil(2).into(),
            "rn" => word.add(word.field(a, 13, 1, false), DROPPED / 2),
            _ => Operand::ZERO,
        };
        let nan = CANONICAL_NAN & !DROPPED;
        word.select(
            Singles::new(word).is_nan(a),
            nan,
            word.and(word.add(a, increment), !DROPPED),
        )
    })
}
