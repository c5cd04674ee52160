//! Prepares a kernel for independent thread scheduling.
//!
//! It works on finished code, in which registers are assigned. So
//! assembly gets the same treatment as compiled code, and no barrier's number is chosen before it is
//! known what the barrier nests in.

mod barriers;
mod yields;

use crate::reconvergence::control_flow;
use crate::{Condition, Draft, Instruction, Intent, Kernel, KernelError, Opcode, SourceLine, Word};

/// What is added around one instruction, in the order of the code.
#[derive(Clone, Default)]
struct Additions {
    /// Where branches to the instruction land.
    before: Vec<Instruction>,
    /// Only for the threads that fall through.
    after: Vec<Instruction>,
}

/// The kernel with its barriers and yields; `None` if it needs none, or has barriers already.
pub(crate) fn place(kernel: &Kernel) -> Result<Option<Kernel>, KernelError> {
    let code = Vec::from_iter(kernel.words.iter().copied().map(Instruction::decode));
    let is_barrier = |it: &Instruction| matches!(it.opcode, Opcode::Join | Opcode::Wait);
    if code.iter().flatten().any(is_barrier) || !code.iter().flatten().any(splits) {
        return Ok(None);
    }
    let flow = control_flow(&code);
    let mut additions = vec![Additions::default(); code.len()];
    let prologue = barriers::add(&code, &flow, &mut additions);
    yields::add(&code, &flow, &mut additions);
    if (additions.iter()).all(|it| it.before.is_empty() && it.after.is_empty()) {
        return Ok(None);
    }

    let starts = additions.iter().scan(prologue.len(), |next, it| {
        let start = *next;
        *next += it.before.len() + 1 + it.after.len();
        Some(start as u32)
    });
    let starts = Vec::from_iter(starts);
    let mut draft = Draft::without_code(kernel);
    let added = |instructions: &[Instruction], pc: usize| {
        let line = SourceLine {
            intent: Intent::default(),
            ..kernel.lines[pc]
        };
        Vec::from_iter((instructions.iter()).map(|&it| (Word::Instruction(it), line)))
    };
    draft.code = added(&prologue, 0);
    for (pc, Additions { before, after }) in additions.iter().enumerate() {
        let word = match code[pc] {
            Some(mut instruction) => {
                if instruction.opcode == Opcode::Branch {
                    instruction.target = starts[instruction.target as usize];
                }
                Word::Instruction(instruction)
            }
            None => Word::Raw(kernel.words[pc]),
        };
        draft.code.extend(added(before, pc));
        draft.code.push((word, kernel.lines[pc]));
        draft.code.extend(added(after, pc));
    }
    draft.link().map(Some)
}

/// Whether it may send a warp's threads different ways.
fn splits(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Branch && instruction.guard != Condition::ALWAYS
}
