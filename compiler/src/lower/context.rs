//! The instruction that is being lowered, and the decoding of its modifiers.
//!
//! Modifiers may come in any order. A lowering takes those that it knows, and then asks for the
//! operands; any modifier that is left over at that point is refused.

use super::Lowering;
use super::builder::Builder;
use super::number::Numbers;
use super::scope::Scopes;
use super::storage::Storage;
use super::types::Type;
use crate::error::{Error, Result};
use crate::ir::Operand;
use crate::ptx::ast::{self, Word};

pub(super) struct Context<'c, 'a> {
    /// Builds operations on words and predicates.
    pub word: &'c Builder,
    /// Builds operations on numbers of either width.
    pub number: Numbers<'c>,
    pub module: &'a ast::Module<'a>,
    pub scopes: &'c Scopes<'a>,
    pub storage: &'c Storage,
    pub instruction: &'a ast::Instruction<'a>,
    pub guard: Operand,
    modifiers: Vec<Word<'a>>,
}

impl<'c, 'a> Context<'c, 'a> {
    pub fn new(lowering: &'c Lowering<'a>, instruction: &'a ast::Instruction<'a>) -> Result<Self> {
        let mut context = Self::unguarded(lowering, instruction);
        if let Some(guard) = &instruction.guard {
            context.guard = context.condition(guard)?;
        }
        Ok(context)
    }

    /// For code that only the threads whose guard holds will reach.
    pub fn unguarded(lowering: &'c Lowering<'a>, instruction: &'a ast::Instruction<'a>) -> Self {
        Self {
            word: &lowering.builder,
            number: Numbers(&lowering.builder),
            module: lowering.module,
            scopes: &lowering.scopes,
            storage: &lowering.storage,
            instruction,
            guard: Operand::TRUE,
            modifiers: instruction.modifiers.clone(),
        }
    }

    pub fn opcode(&self) -> &'a str {
        self.instruction.opcode.text
    }

    /// An error that reads "`ld.u32` {problem}".
    pub fn error(&self, problem: impl AsRef<str>) -> Error {
        Error::at(
            self.instruction.span(),
            format!("`{:.80}` {}", self.instruction.spelling(), problem.as_ref()),
        )
    }

    pub fn unsupported(&self, feature: &str) -> Error {
        self.error(format!("is not supported: Heddle has no {feature}"))
    }

    /// Whether the modifier `name` is there, and has not been taken.
    pub fn has(&self, name: &str) -> bool {
        self.modifiers.iter().any(|word| word.text == name)
    }

    /// Takes the first modifier that `parse` knows.
    pub fn take<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let known = |(index, word): (usize, &Word<'a>)| Some((index, parse(word.text)?));
        let (index, meaning) = self.modifiers.iter().enumerate().find_map(known)?;
        self.modifiers.remove(index);
        Some(meaning)
    }

    /// Takes one of the space-separated `names`, if one is there.
    pub fn optional(&mut self, names: &str) -> Option<&'a str> {
        self.take(|text| names.split(' ').any(|name| name == text).then_some(text))
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.optional(name).is_some()
    }

    /// Takes `.ftz` from an f32 instruction. The oldest targets imply it.
    pub fn flush(&mut self) -> bool {
        self.flag("ftz") || self.module.flushes
    }

    pub fn required(&mut self, names: &str) -> Result<&'a str> {
        self.optional(names)
            .ok_or_else(|| self.error(format!("needs one of {}", dotted(names))))
    }

    /// Takes the next type, which must be one of the space-separated `allowed`.
    pub fn ty(&mut self, allowed: &str) -> Result<Type> {
        match self.take(|text| Some((text, Type::parse(text)?))) {
            Some((text, ty)) if allowed.split(' ').any(|name| name == text) => Ok(ty),
            _ => Err(self.error(format!(
                "is not supported: its type must be one of {}",
                dotted(allowed)
            ))),
        }
    }

    /// Takes `.v2`, `.v4` or `.v8`, and gives the number of elements.
    pub fn vector(&mut self) -> usize {
        match self.optional("v2 v4 v8") {
            Some("v2") => 2,
            Some("v4") => 4,
            Some(_) => 8,
            None => 1,
        }
    }

    /// Takes every modifier that is left, for an instruction on which none has an effect.
    pub fn skip_modifiers(&mut self) {
        self.modifiers.clear();
    }

    /// Refuses any modifier that has not been taken.
    pub fn end_modifiers(&self) -> Result<()> {
        self.modifiers.first().map_or(Ok(()), |unknown| {
            let error = self.error(format!("is not supported with `.{}`", unknown.text));
            Err(Error::at(unknown.span, error.message))
        })
    }

    /// Ends the decoding of modifiers.
    pub fn operands<const N: usize>(&self) -> Result<&'a [ast::Operand<'a>; N]> {
        Ok(self.operands_and(false)?.0)
    }

    /// Like [`Self::operands`], with one more at the end if `extra` is set.
    pub fn operands_and<const N: usize>(
        &self,
        extra: bool,
    ) -> Result<(&'a [ast::Operand<'a>; N], Option<&'a ast::Operand<'a>>)> {
        self.end_modifiers()?;
        let (given, wanted) = (self.instruction.operands.len(), N + usize::from(extra));
        match self.instruction.operands.split_first_chunk() {
            Some((operands, rest)) if given == wanted => Ok((operands, rest.first())),
            _ => {
                let plural = if wanted == 1 { "" } else { "s" };
                Err(self.error(format!("takes {wanted} operand{plural}, not {given}")))
            }
        }
    }
}

fn dotted(names: &str) -> String {
    format!(".{}", names.replace(' ', ", ."))
}
