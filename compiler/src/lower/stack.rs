//! `alloca` and its kin, on a fixed piece of local memory. A function gives back what it
//! took when it returns.

use heddle_isa::{Compare, log};

use super::builder::Variable::StackPointer;
use super::context::Context;
use super::log::fail;
use crate::error::{Error, Result};
use crate::ir::Class;

/// `alloca` stops the launch if the stack has no room.
pub(super) fn allocate(context: &mut Context) -> Result<()> {
    context.flag("local");
    let ty = context.ty("u32 u64")?;
    let ([d, size], align) = context.operands_and(context.instruction.operands.len() == 3)?;
    let align = match align {
        None => 8,
        Some(align) => (context.read_word(align)?.immediate())
            .filter(|bytes| bytes.is_power_of_two())
            .ok_or_else(|| {
                Error::at(align.span, "the alignment must be a constant power of two")
            })?,
    };
    let (word, size) = (context.word, context.read(size, ty)?);
    let floor = context.storage.stack(context.instruction.span())?;
    let lowered = word.subtract(word.read(StackPointer, Class::Word), size.low);
    let top = word.and(lowered, align.max(8).wrapping_neg());
    let most = size.like(context.storage.stack_bytes.into());
    let overflows = word.either(
        context.number.compare(Compare::Greater, false, size, most),
        word.compare(Compare::Less, true, top, floor),
    );
    let log = (context.storage).reserved(log::NAME, log::BYTES, context.instruction.span())?;
    word.when(word.both(context.guard, overflows), || {
        fail(
            word,
            log,
            log::ALLOCA,
            context.storage.stack_bytes.into(),
            &[],
        )
    });
    word.write(StackPointer, Class::Word, context.guard, top);
    context.write(d, ty, context.number.widen(top, false))
}

/// `stacksave` and `stackrestore`.
pub(super) fn save_or_restore(context: &mut Context) -> Result<()> {
    let ty = context.ty("u32 u64")?;
    let ([a], word) = (context.operands()?, context.word);
    if context.opcode() == "stacksave" {
        let top = word.read(StackPointer, Class::Word);
        return context.write(a, ty, context.number.widen(top, false));
    }
    word.write(
        StackPointer,
        Class::Word,
        context.guard,
        context.read(a, ty)?.low,
    );
    Ok(())
}
