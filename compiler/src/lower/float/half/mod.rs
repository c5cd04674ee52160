//! f16 and bf16. This file decodes the instructions.
//!
//! A scalar is the low half of a pair whose other half may hold anything.

mod conversion;
mod halves;

pub(in crate::lower) use conversion::convert;
pub(in crate::lower) use halves::Halves;
use heddle_isa::{Compare, Opcode};

use super::apply_to_words;
use super::single::Singles;
use crate::error::Result;
use crate::ir::Operand;
use crate::lower::compare::{combination, float_condition, pair};
use crate::lower::context::Context;
use crate::lower::types::{Kind, Type};

pub(in crate::lower) const TYPES: &str = "f16 f16x2 bf16 bf16x2";

pub(in crate::lower) fn is_named(context: &Context) -> bool {
    TYPES.split(' ').any(|name| context.has(name))
}

impl<'c> Halves<'c> {
    /// Takes the next of [`TYPES`].
    pub fn take(context: &mut Context<'c, '_>) -> Result<Self> {
        Ok(Self::named(context.word, context.required(TYPES)?))
    }

    /// That of a register which holds them.
    pub fn ty(self) -> Type {
        Type {
            kind: Kind::Bits,
            bits: 16 * self.count,
        }
    }

    /// Takes `.ftz`, and gives what applies it.
    fn flusher(self, context: &mut Context) -> impl Fn(Operand) -> Operand + Copy + use<'c> {
        let flushes = context.flag("ftz");
        move |a| if flushes { self.flush(a) } else { a }
    }
}

/// `add`, `sub`, `mul` and `fma`.
pub(in crate::lower) fn arithmetic(context: &mut Context) -> Result<()> {
    let halves = Halves::take(context)?;
    context.flag("rn");
    let (flush, ty) = (halves.flusher(context), halves.ty());
    let (saturates, rectifies) = (context.flag("sat"), context.flag("relu"));
    let compute = |opcode, sources: [Operand; 3]| match flush(
        halves.arithmetic(opcode, sources.map(flush)),
    ) {
        result if saturates => halves.saturate(result),
        result if rectifies => halves.rectify(result),
        result => result,
    };
    let opcode = match context.opcode() {
        "add" => Opcode::HalfAdd,
        "sub" => Opcode::HalfSubtract,
        "mul" => Opcode::HalfMultiply,
        _ => {
            return apply_to_words(context, ty, |sources| {
                compute(Opcode::HalfMultiplyAdd, sources)
            });
        }
    };
    apply_to_words(context, ty, |[a, b]| compute(opcode, [a, b, Operand::ZERO]))
}

/// `abs` and `neg`.
pub(in crate::lower) fn change_sign(context: &mut Context) -> Result<()> {
    let halves = Halves::take(context)?;
    let (flush, word) = (halves.flusher(context), context.word);
    apply_to_words(context, halves.ty(), |[a]| match context.opcode() {
        "neg" => word.xor(flush(a), halves::SIGNS),
        _ => word.and(flush(a), !halves::SIGNS),
    })
}

/// `min` and `max`.
pub(in crate::lower) fn extreme(context: &mut Context) -> Result<()> {
    let halves = Halves::take(context)?;
    let (flush, word) = (halves.flusher(context), context.word);
    let (nan_wins, of_magnitudes) = (
        context.flag("NaN"),
        context.flag("xorsign") && context.flag("abs"),
    );
    let opcode = if context.opcode() == "min" {
        Opcode::HalfMinimum
    } else {
        Opcode::HalfMaximum
    };
    apply_to_words(context, halves.ty(), |sources @ [a, b]| {
        let [x, y] = sources.map(|it| {
            word.and(
                flush(it),
                if of_magnitudes {
                    !halves::SIGNS
                } else {
                    u32::MAX
                },
            )
        });
        let mut result = halves.arithmetic(opcode, [x, y, Operand::ZERO]);
        if nan_wins {
            result = halves.with_nans(result, halves.compare(Compare::Never, true, x, y));
        }
        if of_magnitudes {
            let numbers = halves.compare(Compare::Always, false, result, result);
            result = word.or(
                result,
                word.and(word.and(word.xor(a, b), halves::SIGNS), numbers),
            );
        }
        result
    })
}

/// `ex2` and `tanh`.
pub(in crate::lower) fn function(context: &mut Context) -> Result<()> {
    let halves = Halves::take(context)?;
    context.required("approx")?;
    let (flush, singles) = (halves.flusher(context), Singles::new(context.word));
    apply_to_words(context, halves.ty(), |[a]| {
        flush(
            halves.through_singles([flush(a)], |[x]| match context.opcode() {
                "ex2" => singles.exponential(x),
                _ => singles.hyperbolic_tangent(x),
            }),
        )
    })
}

/// `set` and `setp`, with halves for their sources, their result or both.
pub(in crate::lower) fn compare(context: &mut Context) -> Result<()> {
    let word = context.word;
    let result = (context.opcode() == "set")
        .then(|| context.required("u16 s16 u32 s32 f16 f16x2 bf16 bf16x2"));
    let result = result.transpose()?;
    let truth = match result.unwrap_or_default() {
        name if name.contains("f16") => Halves::named(word, name).ones(),
        _ => u32::MAX,
    };
    let is_short = result.is_some_and(|it| it.ends_with("16"));
    let ty = Type {
        kind: Kind::Bits,
        bits: if is_short { 16 } else { 32 },
    };
    if !is_named(context) {
        let (d, [outcome, _]) = crate::lower::compare::comparison(context)?;
        return context.write(d, ty, word.select(outcome, truth, 0));
    }

    let halves = Halves::take(context)?;
    let ((compare, unordered), flush) = (float_condition(context)?, halves.flusher(context));
    let combine = combination(context);
    let ([d, a, b], c) = context.operands_and(combine.is_some())?;
    let (a, b) = (
        context.read(a, halves.ty())?.low,
        context.read(b, halves.ty())?.low,
    );
    let passes = halves.tests(compare, unordered, flush(a), flush(b));
    // The second result of a scalar `setp` is the opposite of the first.
    let mut outcomes = [passes[0], passes.get(1).copied().unwrap_or(!passes[0])];
    if let Some((combine, c)) = combine.zip(c) {
        let c = context.condition(c)?;
        outcomes = outcomes.map(|outcome| word.logic(combine, outcome, c));
    }
    let [low, high] = outcomes;
    match (result, pair(d)) {
        (Some(_), _) if halves.count == 1 => context.write(d, ty, word.select(low, truth, 0)),
        (Some(_), _) => context.write(
            d,
            ty,
            word.or(
                word.select(low, truth & 0xffff, 0),
                word.select(high, truth << 16, 0),
            ),
        ),
        (None, (p, q)) => {
            context.write(p, Type::PREDICATE, low)?;
            q.map_or(Ok(()), |q| context.write(q, Type::PREDICATE, high))
        }
    }
}
