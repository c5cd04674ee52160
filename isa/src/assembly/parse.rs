//! The assembler: lines and labels.

use std::collections::HashMap;
use std::ops::Range;

use super::cursor::{Cursor, Error, Result, Token};
use super::operands;
use crate::abi::MAX_INSTRUCTIONS;
use crate::{Diagnostic, Draft, Intent, Kernel, Origin, Role, SourceLine, Word};

/// The longest assembly file that is read.
const MAX_SOURCE_BYTES: usize = 128 << 20;

/// Assembles `source`, the text of the file `file`.
///
/// ```
/// let kernel = heddle_isa::assemble("id.s", "
///     .param u64 out
///     s2r r0, %tid.x
///     lea r1, r0, 2, c[out]
///     st.b32 [r1], r0
///     exit
/// ")?;
/// assert_eq!(kernel.registers(), 2);
/// # Ok::<(), heddle_isa::Diagnostic>(())
/// ```
pub fn assemble(file: &str, source: &str) -> std::result::Result<Kernel, Diagnostic> {
    let assembler = Assembler {
        draft: Draft::new("kernel", file),
        named: false,
        spans: Vec::new(),
        labels: HashMap::new(),
        branches: Vec::new(),
        origin: None,
    };
    let located = |error: Error| Diagnostic::new(error.message, file, source, error.span);
    assembler.run(source).map_err(located)
}

pub(super) struct Assembler<'a> {
    pub draft: Draft,
    pub named: bool,
    /// The text of each instruction.
    spans: Vec<Range<usize>>,
    labels: HashMap<&'a str, u32>,
    /// Each branch's PC and the label that it names.
    branches: Vec<(usize, Token<'a>)>,
    /// What the latest `.loc` said.
    pub origin: Option<Origin>,
}

impl<'a> Assembler<'a> {
    fn run(mut self, source: &'a str) -> Result<Kernel> {
        if source.len() > MAX_SOURCE_BYTES {
            let message = format!(
                "an assembly file has at most {} MiB",
                MAX_SOURCE_BYTES >> 20
            );
            return Err(Error {
                message,
                span: 0..0,
            });
        }
        let mut start = 0;
        for (number, line) in (1..).zip(source.split_inclusive('\n')) {
            // A lone carriage return ends a line too, or a comment would swallow the rest.
            for part in line.split_inclusive('\r') {
                self.line(&mut Cursor::new(part.trim_end(), start), number)?;
                start += part.len();
            }
        }
        for &(pc, label) in &self.branches {
            let unknown = || label.error(format!("there is no label `{}`", label.text));
            let target = *self.labels.get(label.text).ok_or_else(unknown)?;
            if let (Word::Instruction(branch), _) = &mut self.draft.code[pc] {
                branch.target = target;
            }
        }
        self.draft.link().map_err(|error| Error {
            span: error.pc.map_or(0..0, |pc| self.spans[pc as usize].clone()),
            message: error.message,
        })
    }

    fn line(&mut self, cursor: &mut Cursor<'a>, line: u32) -> Result<()> {
        while let Some(label) = cursor.label() {
            if self
                .labels
                .insert(label.text, self.draft.code.len() as u32)
                .is_some()
            {
                return Err(label.error(format!("label `{}` is defined twice", label.text)));
            }
        }
        if cursor.at_end() {
            return Ok(());
        }
        let start = cursor.position();
        let word = if cursor.peek().text.starts_with('.') {
            self.directive(cursor)?
        } else {
            let (instruction, label) = operands::instruction(cursor, &self.draft.symbols)?;
            self.branches
                .extend(label.map(|label| (self.draft.code.len(), label)));
            Some(Word::Instruction(instruction))
        };
        let intent = word.map_or(Ok(Intent::default()), |_| marks(cursor))?;
        if !cursor.at_end() {
            return Err(cursor.expected("the end of the line"));
        }
        let span = start..cursor.position();
        if let Some(word) = word {
            if self.draft.code.len() == MAX_INSTRUCTIONS as usize {
                let message = format!("a kernel has at most {MAX_INSTRUCTIONS} instructions");
                return Err(Error { message, span });
            }
            self.draft.code.push((
                word,
                SourceLine {
                    line,
                    origin: self.origin,
                    intent,
                },
            ));
            self.spans.push(span);
        }
        Ok(())
    }
}

/// Any marks after an instruction, such as `!volatile !array 2`.
fn marks(cursor: &mut Cursor) -> Result<Intent> {
    let mut intent = Intent::default();
    while cursor.eat('!') {
        let role = cursor.take("a mark such as `volatile` or `array`", |text| {
            let role = Role::NAMES.iter().find(|it| it.1 == text).map(|it| it.0);
            (role.is_some() || text == "array").then_some(role)
        })?;
        match role {
            Some(role) => intent.role = role,
            None => {
                let index = |text: &str| text.parse::<u32>().ok()?.checked_sub(1)?.try_into().ok();
                intent.array = Some(cursor.take("an array's number", index)?);
            }
        }
    }
    Ok(intent)
}
