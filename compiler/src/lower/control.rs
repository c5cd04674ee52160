//! Branches and exits.

use heddle_isa::{Compare, Opcode};

use super::context::Context;
use super::scope::Symbol;
use crate::error::{Error, Result, Span};
use crate::ir::{BlockId, Edge, Operand, Terminator};
use crate::ptx::ast;

fn label(context: &Context, name: &str, span: Span) -> Result<BlockId> {
    match context.scopes.find(name) {
        Some(Symbol::Label(block)) => Ok(block),
        _ => Err(Error::at(span, format!("there is no label `{name}`"))),
    }
}

fn name<'a>(operand: &ast::Operand<'a>) -> Result<&'a str> {
    (operand.name()).ok_or_else(|| Error::at(operand.span, "expected a label"))
}

/// Ends the block with a branch to `target`, and starts the one that it falls into.
pub(super) fn branch_if(context: &Context, condition: Operand, target: BlockId) {
    let next = context.word.new_block();
    let terminator = match condition {
        Operand::TRUE => Terminator::Jump(Edge::to(target)),
        _ => Terminator::Branch(condition, [Edge::to(target), Edge::to(next)]),
    };
    context.word.terminate(terminator, next);
}

/// `bra`. The promise of `.uni`, that the warp does not diverge, is not needed.
pub(super) fn branch(context: &mut Context) -> Result<()> {
    context.flag("uni");
    let [target] = context.operands()?;
    branch_if(
        context,
        context.guard,
        label(context, name(target)?, target.span)?,
    );
    Ok(())
}

/// `brx.idx` becomes a test for each target. An index past the last one traps.
pub(super) fn indexed_branch(context: &mut Context) -> Result<()> {
    context.required("idx")?;
    context.flag("uni");
    let [index, table] = context.operands()?;
    let Some(Symbol::BranchTargets(targets)) = context.scopes.find(name(table)?) else {
        return Err(Error::at(
            table.span,
            "expected the label of a `.branchtargets` list",
        ));
    };
    let (word, index) = (context.word, context.read_word(index)?);
    for (position, target) in (0u32..).zip(targets) {
        let chosen = word.both(
            word.compare(Compare::Equal, false, index, position),
            context.guard,
        );
        branch_if(context, chosen, label(context, target.text, target.span)?);
    }
    stop(context, Opcode::Trap, Terminator::Trap);
    Ok(())
}

/// `ret`, `exit` and `trap`, and `brkpt`, which traps when no debugger is attached.
pub(super) fn leave(context: &mut Context) -> Result<()> {
    context.flag("uni");
    let [] = context.operands()?;
    match (context.opcode(), context.scopes.return_block) {
        ("ret", Some(block)) => branch_if(context, context.guard, block),
        ("trap" | "brkpt", _) => stop(context, Opcode::Trap, Terminator::Trap),
        _ => stop(context, Opcode::Exit, Terminator::Exit),
    }
    Ok(())
}

/// A guarded stop is an ordinary instruction: the threads that stay go on in the same block.
fn stop(context: &Context, opcode: Opcode, terminator: Terminator) {
    // In a subroutine, the terminator `Exit` would return.
    let is_return = opcode == Opcode::Exit && context.storage.is_in_subroutine();
    if context.guard == Operand::TRUE && !is_return {
        context.word.terminate(terminator, context.word.new_block());
    } else {
        context.word.effect(opcode, context.guard);
    }
}
