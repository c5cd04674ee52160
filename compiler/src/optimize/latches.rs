//! Places the instructions that end a turn of a loop.

use heddle_isa::Slot;
use rustc_hash::FxHashMap;

use super::headroom::Room;
use crate::ir::{Function, Instruction, Operand, Value};

/// The most instructions that a loop variable's step moves down.
const MOST_DELAY: usize = 32;

/// The instructions that a lone warp issues while it waits for an integer result.
const LEAD: usize = 3;

/// If block `id` ends a turn: the loop variable that each next value replaces.
fn replaced_variables(function: &Function, id: usize) -> Option<FxHashMap<Operand, Value>> {
    let edges = function.blocks[id].terminator.edges();
    let edge = edges.iter().find(|edge| edge.target <= id)?;
    let present = function.blocks[edge.target].parameters.iter().copied();
    Some(edge.arguments.iter().copied().zip(present).collect())
}

/// Computes a loop variable's next value after the last use of its present one, so that the two
/// can share a register and the turn needs no copy.
pub(super) fn step_late(function: &mut Function) {
    for id in 0..function.blocks.len() {
        let Some(replaces) = replaced_variables(function, id) else {
            continue;
        };
        let code = &mut function.blocks[id].instructions;
        for index in (0..code.len()).rev() {
            let step = code[index];
            if let Some(next) = step.result.filter(|_| step.operation.is_pure())
                && let Some(&present) = replaces.get(&Operand::Value(next))
            {
                let is_free = |later: &&Instruction| !step.results().any(|it| later.reads(it));
                let passed = (1..).zip(
                    code[index + 1..]
                        .iter()
                        .take(MOST_DELAY)
                        .take_while(is_free),
                );
                let last_use = passed.filter(|(_, later)| later.reads(present)).last();
                let distance = last_use.map_or(0, |(distance, _)| distance);
                code[index..=index + distance].rotate_left(1);
            }
        }
    }
}

/// Moves a loop's test up, and the step that it reads, so that the branch does not wait for them.
pub(super) fn decide_early(function: &mut Function, rooms: &[Room]) {
    for id in (0..function.blocks.len()).filter(|&id| rooms[id].predicates > 0) {
        let condition = function.blocks[id]
            .terminator
            .condition()
            .and_then(Operand::value);
        let (Some(replaces), Some(condition)) = (replaced_variables(function, id), condition)
        else {
            continue;
        };
        let code = &mut function.blocks[id].instructions;
        let Some(test) = code
            .iter()
            .rposition(|it| it.results().any(|it| it == condition))
        else {
            continue;
        };
        let is_step = |it: &Instruction| {
            it.result.is_some_and(|next| {
                code[test].reads(next) && replaces.contains_key(&Operand::Value(next))
            })
        };
        let (step, end) = (code[..test].iter().rposition(is_step), code.len());
        if let Some(step) = step {
            raise(code, step, end.saturating_sub(2 * LEAD + 2), &replaces);
        }
        raise(code, test, end.saturating_sub(LEAD + 1), &replaces);
    }
}

/// Moves the instruction at `from` up towards `to`, as far as it can go without needing a copy.
fn raise(code: &mut [Instruction], from: usize, to: usize, replaces: &FxHashMap<Operand, Value>) {
    let moving = code[from];
    if !moving.operation.is_pure() || moving.guard != Operand::TRUE {
        return;
    }
    let must_follow = |earlier: &Instruction| {
        let mut replaced = moving
            .results()
            .filter_map(|it| replaces.get(&Operand::Value(it)));
        // A load is slower, so it should start first.
        earlier.opcode().has(Slot::Address)
            || earlier.results().any(|it| moving.reads(it))
            || replaced.any(|&it| earlier.reads(it))
    };
    let first = (to..from)
        .rfind(|&index| must_follow(&code[index]))
        .map_or(to.min(from), |it| it + 1);
    code[first..=from].rotate_right(1);
}
