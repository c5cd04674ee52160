//! `suld`, `sust` and `sured`: ordinary accesses, at an address that a descriptor gives. x counts bytes.

use heddle_isa::texture as field;
use heddle_isa::{Compare, log};

use super::descriptor::{Descriptor, global};
use super::place;
use crate::error::Result;
use crate::ir::{Access, Class, Operand};
use crate::lower::atomic::native;
use crate::lower::context::Context;
use crate::lower::log::fail;
use crate::lower::memory::{load_of, store_of};
use crate::lower::movement::{pack, unpack};
use crate::lower::number::Number;

pub(in crate::lower) fn surface(context: &mut Context) -> Result<()> {
    if context.has("p") {
        return Err(context.unsupported("formatted accesses to surfaces"));
    }
    context.required("b")?;
    let loads = context.opcode() == "suld";
    let reduction = (context.opcode() == "sured")
        .then(|| context.required("add min max and or"))
        .transpose()?;
    let geometry = context.required("1d 2d 3d a1d a2d")?;
    context.optional("ca cg cs cv wb wt");
    let count = if reduction.is_some() {
        1
    } else {
        context.vector()
    };
    let ty = context.ty(if reduction.is_some() {
        "u32 u64 s32 s64 b32"
    } else {
        "b8 b16 b32 b64"
    })?;
    let beyond = context.required("trap clamp zero")?;
    let bytes = ty.bytes() * count as u32;
    if bytes > 16 {
        return Err(context.error("moves more than 16 bytes"));
    }
    let (registers, operand) = context
        .operands()
        .map(|[x, y]| if loads { (x, y) } else { (y, x) })?;
    let (word, terms) = (context.word, context.elements(registers, count)?);
    let (handle, coordinates) = place(context, operand, geometry)?;
    let elements = terms
        .iter()
        .filter(|_| !loads)
        .map(|&it| Ok(context.read_truncated(it, ty)?.words()));
    let data = pack(context, &elements.collect::<Result<Vec<_>>>()?, ty);
    let span = context.instruction.span();
    let log = (beyond == "trap")
        .then(|| context.storage.reserved(log::NAME, log::BYTES, span))
        .transpose()?;

    let loaded =
        Vec::from_iter((0..bytes.div_ceil(4)).map(|_| word.temporary(Class::Word, Operand::ZERO)));
    word.when(context.guard, || {
        let surface = Descriptor::load(word, handle);
        let mut lasts = field::LAST.map(|it| surface.get(it));
        lasts[0] = word.subtract(surface.bytes(word.add(lasts[0], 1)), bytes);
        let [x, y, z] =
            [0, 1, 2].map(|axis| word.maximum(word.minimum(coordinates[axis], lasts[axis]), 0));
        let is_kept = |(clamped, given)| word.compare(Compare::Equal, false, clamped, given);
        let fits = [x, y, z]
            .into_iter()
            .zip(coordinates)
            .map(is_kept)
            .fold(!word.is_negative(lasts[0]), |all, it| word.both(all, it));
        if let Some(log) = log {
            word.when(!fits, || fail(word, log, log::SURFACE, Operand::ONES, &[]));
        }
        let guard = if beyond == "zero" {
            fits
        } else {
            Operand::TRUE
        };
        let address = surface.address(x, y, z);
        match reduction {
            Some(name) => {
                drop(word.atomic(native(name, ty), address, [&[Operand::ZERO], &data], guard))
            }
            None if loads => {
                let words = word.load(
                    global(load_of(bytes, false, Access::Plain)),
                    [address, Operand::ZERO],
                    guard,
                );
                loaded
                    .iter()
                    .zip(words)
                    .for_each(|(it, value)| it.set_if(guard, value));
            }
            None => word.store(
                global(store_of(bytes, Access::Plain)),
                [address, Operand::ZERO],
                &data,
                guard,
            ),
        }
    });
    let loaded = Vec::from_iter(loaded.iter().map(|it| it.get()));
    let mut results = terms.into_iter().enumerate().filter(|_| loads);
    results.try_for_each(|(index, term)| {
        context.write_extended(
            term,
            ty,
            Number::from_words(&unpack(context, &loaded, ty, index)),
        )
    })
}
