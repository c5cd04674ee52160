//! Replaces a loop of one block and a few turns, counted by constants, with a copy for each turn.

use rustc_hash::FxHashMap;

use super::{edge_to, entry_and_latch};
use crate::ir::{Block, BlockId, Flow, Function, Operand, Substitution, Terminator, Value, Values};
use crate::optimize::evaluate::evaluate;

/// The most operations in all of a loop's turns. Its counting is among them, and will fold away.
const LOOP_LIMIT: usize = 256;

/// No kernel grows past this many operations, which the `small` preset's instruction cache holds.
const KERNEL_LIMIT: usize = 512;

/// Returns whether it unrolled any loop.
pub(in crate::optimize) fn run(function: &mut Function) -> bool {
    let mut size = function.instructions().count();
    if size >= KERNEL_LIMIT {
        return false;
    }
    let flow = Flow::new(function);
    let mut last_turn = Substitution::default();
    let mut changed = false;
    for &id in &flow.order {
        let Some((from, _)) = entry_and_latch(&flow, id).filter(|&(_, latch)| latch == id) else {
            continue;
        };
        let first = edge_to(&mut function.blocks[from], id).arguments.clone();
        let (block, values) = (&mut function.blocks[id], &mut function.values);
        let length = block.instructions.len();
        let most = LOOP_LIMIT.min(KERNEL_LIMIT + length - size) / length.max(1);
        if let Some(turns) = count_turns(block, id, &first, most, values) {
            size += (turns - 1) * length;
            repeat(block, id, first, turns, values, &mut last_turn);
            edge_to(&mut function.blocks[from], id).arguments.clear();
            changed = true;
        }
    }
    function.substitute(&last_turn);
    changed
}

/// What a loop's values are in one turn.
struct Turn(FxHashMap<Value, Operand>);

impl Turn {
    fn new(block: &Block, arguments: &[Operand]) -> Self {
        let parameters = block.parameters.iter().copied();
        Self(parameters.zip(arguments.iter().copied()).collect())
    }

    fn of(&self, operand: Operand) -> Operand {
        operand.replaced(|value| self.0.get(&value).copied())
    }

    fn all(&self, operands: &[Operand]) -> Vec<Operand> {
        operands.iter().map(|&operand| self.of(operand)).collect()
    }
}

/// Runs the part of the loop that depends on constants alone.
fn count_turns(
    block: &Block,
    id: BlockId,
    first: &[Operand],
    most: usize,
    values: &Values,
) -> Option<usize> {
    let Terminator::Branch(condition, edges) = &block.terminator else {
        return None;
    };
    if block.stays_rolled {
        return None;
    }
    let mut turn = Turn::new(block, first);
    for turns in 1..=most {
        for instruction in &block.instructions {
            if let Some(result) = instruction.result
                && let [Some(a), Some(b), Some(c)] =
                    instruction.sources.map(|it| turn.of(it).immediate())
                && let Some(bits) = evaluate(instruction.operation, values.class(result), [a, b, c])
            {
                turn.0.insert(result, bits.into());
            }
        }
        let edge = &edges[usize::from(turn.of(*condition).immediate()? == 0)];
        if edge.target != id {
            return Some(turns);
        }
        turn = Turn::new(block, &turn.all(&edge.arguments));
    }
    None
}

/// The last turn keeps the original results, since the code after the loop uses those.
fn repeat(
    block: &mut Block,
    id: BlockId,
    mut arguments: Vec<Operand>,
    turns: usize,
    values: &mut Values,
    last_turn: &mut Substitution,
) {
    let mut edges = block.terminator.edges().to_vec();
    edges.sort_by_key(|edge| edge.target != id);
    let mut copies = Vec::new();
    for _ in 1..turns {
        let mut turn = Turn::new(block, &arguments);
        for mut copy in block.instructions.iter().copied() {
            copy.map_operands(|operand| turn.of(operand));
            copy.map_results(|result| {
                let fresh = values.create(values.class(result));
                turn.0.insert(result, Operand::Value(fresh));
                fresh
            });
            copies.push(copy);
        }
        arguments = turn.all(&edges[0].arguments);
    }
    for (parameter, argument) in block.parameters.drain(..).zip(arguments) {
        last_turn.replace(parameter, argument);
    }
    block.instructions.splice(..0, copies);
    block.terminator = Terminator::Jump(edges.swap_remove(1));
}
