//! `atom` and `red`.
//!
//! What the core has no instruction for is a loop round `atom.cas`: adding doubles and halves, adding
//! floats with their subnormals, and exchanging 16 or 128 bits.

use heddle_isa::{Atomic, Compare, Opcode, Rounding};

use super::address::Space;
use super::context::Context;
use super::float;
use super::float::half::{self, Halves};
use super::memory::{Semantics, load_of};
use super::number::Number;
use super::types::{Kind, Type};
use crate::error::Result;
use crate::ir::{Access, Class, Operand, Operation};
use crate::ptx::ast::OperandKind;

pub(super) fn atomic(context: &mut Context) -> Result<()> {
    let returns = context.opcode() == "atom";
    let space = Space::take(context, &[Space::Constant, Space::Local, Space::Parameter]);
    let semantics = Semantics::decode(context, "relaxed acquire release acq_rel");
    let name = context.required(match returns {
        true => "add min max and or xor inc dec exch cas",
        false => "add min max and or xor inc dec",
    })?;
    float::refuse_narrow_formats(context)?;
    let count = context.vector();
    let takes_halves =
        matches!(name, "add" | "min" | "max") && half::is_named(context) && context.flag("noftz");
    let halves = takes_halves.then(|| Halves::take(context)).transpose()?;
    let allowed = match name {
        _ if takes_halves => "",
        "add" if count > 1 => "f32",
        _ if count > 1 => return Err(context.error("takes no vectors")),
        "add" => "u32 s32 u64 s64 f32 f64",
        "min" | "max" => "u32 s32 u64 s64",
        "inc" | "dec" => "u32",
        "and" | "or" | "xor" => "b32 b64 u32 u64 s32 s64",
        _ => "b16 b32 b64 b128 u32 u64 s32 s64",
    };
    let ty = halves.map_or_else(|| context.ty(allowed), |it| Ok(it.ty()))?;
    // The core's own addition keeps subnormals only in shared memory.
    let needs_loop =
        ty.kind == Kind::Float && ty.bits == 32 && context.flag("noftz") && space != Space::Shared;
    let (d, address, b, c) = match name {
        _ if !returns => context
            .operands_and(semantics.has_policy)
            .map(|([a, b], _)| (None, a, b, None)),
        "cas" => context
            .operands()
            .map(|[d, a, b, c]| (Some(d), a, b, Some(c))),
        _ => context
            .operands_and(semantics.has_policy)
            .map(|([d, a, b], _)| (Some(d), a, b, None)),
    }?;
    let address = context.address(address, space)?;
    let c = c.map_or(Ok(Vec::new()), |c| context.read_words(context.term(c)?, ty))?;
    let sources = (context.elements(b, count)?.into_iter())
        .map(|term| context.read_words(term, ty))
        .collect::<Result<Vec<_>>>()?;
    let word = context.word;
    let element = |(index, b): (u32, &Vec<Operand>)| {
        let address @ [base, offset] = address.plus(ty.bytes() * index);
        if let Some(halves) = halves {
            let opcode = match name {
                "add" => Opcode::HalfAdd,
                "min" => Opcode::HalfMinimum,
                _ => Opcode::HalfMaximum,
            };
            return swap_loop(context, ty, address, |old| {
                vec![halves.arithmetic(opcode, [old[0], b[0], Operand::ZERO])]
            });
        }
        match (name, ty.kind, ty.bits) {
            ("cas", ..) => word.atomic(swap(ty), word.add(base, offset), [b, &c], context.guard),
            ("exch", _, 16 | 128) => swap_loop(context, ty, address, |_| b.clone()),
            ("add", Kind::Float, 64) => swap_loop(context, ty, address, |old| {
                let [x, y] = [old, b].map(Number::from_words);
                (float::Floats::new(word).add(x, y, false, Rounding::Nearest)).words()
            }),
            _ if needs_loop => swap_loop(context, ty, address, |old| {
                vec![word.binary(Opcode::FloatAdd, old[0], b[0])]
            }),
            _ => word.atomic(native(name, ty), base, [&[offset], b], context.guard),
        }
    };
    let olds = semantics.fenced(context, || Vec::from_iter((0..).zip(&sources).map(element)));
    let Some(d) = d else { return Ok(()) };
    let terms = match d.kind {
        OperandKind::Sink => Vec::new(),
        _ => context.elements(d, count)?,
    };
    (terms.into_iter().zip(olds)).try_for_each(|(term, old)| context.write_words(term, ty, &old))
}

pub(super) fn native(name: &str, ty: Type) -> Operation {
    let atomic = match (name, ty.kind) {
        ("add", Kind::Float) => Atomic::FloatAdd,
        ("add", _) => Atomic::Add,
        ("min", Kind::Signed) => Atomic::SignedMinimum,
        ("min", _) => Atomic::UnsignedMinimum,
        ("max", Kind::Signed) => Atomic::SignedMaximum,
        ("max", _) => Atomic::UnsignedMaximum,
        ("and", _) => Atomic::And,
        ("or", _) => Atomic::Or,
        ("xor", _) => Atomic::Xor,
        ("inc", _) => Atomic::Increment,
        ("dec", _) => Atomic::Decrement,
        _ => Atomic::Exchange,
    };
    match ty.bits {
        64 => Operation {
            atomic,
            ..Opcode::Atomic64.into()
        },
        _ => operation(atomic),
    }
}

/// On a word.
pub(super) fn operation(atomic: Atomic) -> Operation {
    Operation {
        atomic,
        ..Opcode::Atomic.into()
    }
}

fn swap(ty: Type) -> Operation {
    Operation::from(match ty.bits {
        16 => Opcode::CompareAndSwap16,
        32 => Opcode::CompareAndSwap,
        64 => Opcode::CompareAndSwap64,
        _ => Opcode::CompareAndSwap128,
    })
}

/// Stores what `update` makes of the old words, and gives those. In each round at least one thread
/// succeeds, so none waits for another.
fn swap_loop(
    context: &Context,
    ty: Type,
    [base, offset]: [Operand; 2],
    update: impl Fn(&[Operand]) -> Vec<Operand>,
) -> Vec<Operand> {
    let word = context.word;
    let address = word.add(base, offset);
    let load = load_of(ty.bytes(), false, Access::Volatile);
    let guess = word.load(load, [address, Operand::ZERO], context.guard);
    let found = Vec::from_iter(guess.into_iter().map(|it| word.temporary(Class::Word, it)));
    let current = || Vec::from_iter(found.iter().map(|it| it.get()));
    word.when(context.guard, || {
        word.repeat(|| {
            let old = current();
            let seen = word.atomic(swap(ty), address, [&old, &update(&old)], Operand::TRUE);
            let mut difference = Operand::ZERO;
            for ((found, seen), old) in found.iter().zip(seen).zip(old) {
                found.set(seen);
                difference = word.or(difference, word.xor(seen, old));
            }
            word.compare(Compare::NotEqual, false, difference, 0)
        });
    });
    current()
}
