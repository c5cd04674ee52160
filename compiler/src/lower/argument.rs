//! The `.param` variables that carry a call's arguments and results.
//!
//! PTX treats them as memory, but nearly every access names the variable and a constant offset. So
//! each word is a variable like any register, and passing it costs no instruction. Only one whose
//! address is taken lives in local memory.

use heddle_isa::Opcode;

use super::builder::Variable;
use super::context::Context;
use super::scope::Symbol;
use super::storage::Stored;
use super::types::Type;
use crate::error::{Error, Result, Span};
use crate::ir::{Class, Operand};
use crate::limits;
use crate::ptx::ast;

#[derive(Clone, Copy)]
pub(super) struct Argument {
    declaration: usize,
    number: u32,
    pub bytes: u32,
    /// Its address in local memory, if it lives there.
    home: Option<Operand>,
}

fn size(stored: Stored, span: Span) -> Result<u32> {
    let (name, limit) = (stored.variable.name.text, limits::ARGUMENT_BYTES);
    match stored.bytes(span)? {
        bytes if bytes <= limit => Ok(bytes),
        _ => {
            let message = format!("parameter `{name}` is larger than the limit of {limit} bytes");
            Err(Error::at(span, message))
        }
    }
}

impl Argument {
    /// The variable that `operand` names, if it names one.
    pub fn named(context: &Context, operand: &ast::Operand) -> Result<Option<Self>> {
        let Some(Symbol::Argument {
            declaration,
            number,
            variable,
        }) = operand.name().and_then(|name| context.scopes.find(name))
        else {
            return Ok(None);
        };
        let stored = Stored { variable, number };
        let bytes = size(stored, operand.span)?;
        Ok(Some(Self {
            declaration,
            number,
            bytes,
            home: (context.storage).home(
                context.word,
                stored,
                bytes.next_multiple_of(4),
                operand.span,
            )?,
        }))
    }

    /// Its `.local` address. An attempt that finds it in registers is thrown away.
    pub fn address<'a>(
        context: &Context,
        variable: &'a ast::Variable<'a>,
        number: u32,
        span: Span,
    ) -> Result<Operand> {
        let stored = Stored { variable, number };
        context.storage.expose(stored);
        let bytes = size(stored, span)?.next_multiple_of(4);
        let home = context.storage.home(context.word, stored, bytes, span)?;
        Ok(home.unwrap_or(Operand::ZERO))
    }

    fn variable(self, offset: u32) -> Variable {
        Variable::Argument {
            declaration: self.declaration,
            number: self.number,
            word: offset / 4,
        }
    }

    fn in_memory(self, offset: u32) -> Option<[Operand; 2]> {
        Some([self.home?, (offset & !3).into()])
    }

    fn read_word(self, context: &Context, offset: u32) -> Operand {
        match self.in_memory(offset) {
            Some(address) => (context.word).load(Opcode::Load32.into(), address, Operand::TRUE)[0],
            None => context.word.read(self.variable(offset), Class::Word),
        }
    }

    fn write_word(self, context: &Context, offset: u32, new: Operand) {
        let (word, guard) = (context.word, context.guard);
        match self.in_memory(offset) {
            Some(address) => word.store(Opcode::Store32.into(), address, &[new], guard),
            None => word.write(self.variable(offset), Class::Word, guard, new),
        }
    }

    /// `offset` is aligned, so a value of a word or less lies within one word.
    pub fn read(self, context: &Context, offset: u32, ty: Type) -> Vec<Operand> {
        let read = |index| {
            let whole = self.read_word(context, offset + 4 * index);
            context.word.shift_right(whole, offset % 4 * 8, false)
        };
        (0..ty.bits.div_ceil(32)).map(read).collect()
    }

    pub fn write(self, context: &Context, offset: u32, ty: Type, words: &[Operand]) {
        let word = context.word;
        if ty.bits < 32 {
            let start = offset % 4 * 8;
            let mask = ((1 << ty.bits) - 1u32) << start;
            let rest = word.and(self.read_word(context, offset), !mask);
            let field = word.and(word.shift_left(words[0], start), mask);
            return self.write_word(context, offset, word.or(rest, field));
        }
        for (offset, &new) in (offset..).step_by(4).zip(words) {
            self.write_word(context, offset, new);
        }
    }
}
