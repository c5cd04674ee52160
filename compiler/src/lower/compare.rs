//! Comparison and selection.

use heddle_isa::{Compare, Opcode};

use super::context::Context;
use super::float;
use super::types::{Kind, Type, VALUES};
use crate::error::Result;
use crate::ir::Operand;
use crate::ptx::ast::{self, OperandKind};

/// Takes `.and`, `.or` or `.xor`.
pub(super) fn combination(context: &mut Context) -> Option<Opcode> {
    context.take(|name| match name {
        "and" => Some(Opcode::PredicateAnd),
        "or" => Some(Opcode::PredicateOr),
        "xor" => Some(Opcode::PredicateXor),
        _ => None,
    })
}

/// Splits `p|q`.
pub(super) fn pair<'a>(
    operand: &'a ast::Operand<'a>,
) -> (&'a ast::Operand<'a>, Option<&'a ast::Operand<'a>>) {
    match &operand.kind {
        OperandKind::Pair(pair) => (&pair[0], Some(&pair[1])),
        _ => (operand, None),
    }
}

const FLOAT_CONDITIONS: &str = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan";

/// The comparison, and whether it is true of a NaN.
fn condition(name: &str) -> (Compare, bool) {
    let compare = match name.trim_end_matches('u') {
        "eq" => Compare::Equal,
        "ne" => Compare::NotEqual,
        "lt" | "lo" => Compare::Less,
        "le" | "ls" => Compare::LessOrEqual,
        "gt" | "hi" => Compare::Greater,
        "ge" | "hs" => Compare::GreaterOrEqual,
        "num" => Compare::Always,
        _ => Compare::Never,
    };
    (compare, name.ends_with('u') || name == "nan")
}

pub(super) fn float_condition(context: &mut Context) -> Result<(Compare, bool)> {
    context.required(FLOAT_CONDITIONS).map(condition)
}

/// What `set` and `setp` share. Gives the destination, and the comparison and its opposite, each
/// combined with the last operand if the instruction has one.
pub(super) fn comparison<'a>(
    context: &mut Context<'_, 'a>,
) -> Result<(&'a ast::Operand<'a>, [Operand; 2])> {
    float::refuse_narrow_formats(context)?;
    let mut ty = context.ty("b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64")?;
    let is_float = ty.kind == Kind::Float;
    let name = context.required(match is_float {
        true => FLOAT_CONDITIONS,
        false => "eq ne lt le gt ge lo ls hi hs",
    })?;
    let (compare, of_nan) = condition(name);
    // Equality does not depend on the sign, and extending with zeros is the cheaper way.
    if !is_float && !matches!(name, "lt" | "le" | "gt" | "ge") {
        ty.kind = Kind::Unsigned;
    }
    let flush = is_float && ty.bits == 32 && context.flush();
    let combine = combination(context);
    let ([d, a, b], c) = context.operands_and(combine.is_some())?;
    let (a, b) = (context.extended(a, ty)?, context.extended(b, ty)?);
    let outcome = match is_float {
        true => float::compare(context.word, compare, of_nan, flush, [a, b]),
        false => context.number.compare(compare, ty.signed(), a, b),
    };
    let mut outcomes = [outcome, !outcome];
    if let Some((combine, c)) = combine.zip(c) {
        let c = context.condition(c)?;
        outcomes = outcomes.map(|outcome| context.word.logic(combine, outcome, c));
    }
    Ok((d, outcomes))
}

/// `setp`
pub(super) fn set_predicate(context: &mut Context) -> Result<()> {
    let (destination, [outcome, opposite]) = comparison(context)?;
    let (p, q) = pair(destination);
    context.write(p, Type::PREDICATE, outcome)?;
    q.map_or(Ok(()), |q| context.write(q, Type::PREDICATE, opposite))
}

/// `set`: true is all ones as an integer, and 1.0 as a float.
pub(super) fn set(context: &mut Context) -> Result<()> {
    float::refuse_narrow_formats(context)?;
    let ty = context.ty("u32 s32 f32")?;
    let (d, [outcome, _]) = comparison(context)?;
    let truth = if ty.kind == Kind::Float {
        1f32.to_bits()
    } else {
        u32::MAX
    };
    context.write(d, ty, context.word.select(outcome, truth, 0))
}

/// `selp`
pub(super) fn select(context: &mut Context) -> Result<()> {
    let ty = context.ty(VALUES)?;
    let [d, a, b, c] = context.operands()?;
    context.write(
        d,
        ty,
        context.number.select(
            context.condition(c)?,
            context.read(a, ty)?,
            context.read(b, ty)?,
        ),
    )
}

/// `slct`: `a` if `c` is not negative, and not a NaN.
pub(super) fn select_by_sign(context: &mut Context) -> Result<()> {
    let ty = context.ty(VALUES)?;
    let sign_type = context.ty("s32 f32")?;
    let is_float = sign_type.kind == Kind::Float;
    let flush = is_float && context.flush();
    let [d, a, b, c] = context.operands()?;
    let c = context.read(c, sign_type)?;
    let negative = match is_float {
        true => float::compare(context.word, Compare::Less, true, flush, [c, c.like(0)]),
        false => context.word.is_negative(c.low),
    };
    context.write(
        d,
        ty,
        context
            .number
            .select(negative, context.read(b, ty)?, context.read(a, ty)?),
    )
}
