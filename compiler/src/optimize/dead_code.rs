//! Removes the instructions and block parameters that no store, exit or branch depends on.
//!
//! Liveness spreads outwards from those roots, so values that only feed each other go too: the
//! high half of a pointer that a loop steps, for one.

use heddle_isa::Opcode;

use crate::ir::{Function, Instruction, Operand, Value};

/// A block, and an index within it.
#[derive(Clone, Copy)]
enum Definition {
    Instruction(u32, u32),
    Parameter(u32, u32),
}

pub(super) fn run(function: &mut Function) {
    let live = live_values(function);
    let is_live = |value: Value| live[value.index()];
    let kept: Vec<Vec<bool>> = function
        .blocks
        .iter()
        .map(|block| block.parameters.iter().copied().map(is_live).collect())
        .collect();
    for block in &mut function.blocks {
        block.parameters.retain(|&parameter| is_live(parameter));
        block.instructions.retain_mut(|instruction| {
            trim(instruction, is_live);
            instruction.has_effect() || instruction.results().any(is_live)
        });
        for edge in block.terminator.edges_mut() {
            let mut kept = kept[edge.target].iter();
            edge.arguments.retain(|_| kept.next() == Some(&true));
        }
    }
}

/// An atomic whose result is dead writes no register. A wide load drops a half that is dead.
fn trim(instruction: &mut Instruction, is_live: impl Fn(Value) -> bool) {
    if instruction.opcode().is_atomic() && !instruction.results().any(&is_live) {
        instruction.set_results(&[]);
    }
    while instruction.is_wide_load()
        && !instruction.has_effect()
        && let Operand::Immediate(offset) = instruction.sources[1]
    {
        let words: Vec<Value> = instruction.results().collect();
        let (low, high) = words.split_at(words.len() / 2);
        let (kept, skipped) = match [low, high].map(|half| half.iter().copied().any(&is_live)) {
            [true, false] => (low, 0),
            [false, true] => (high, 4 * low.len() as u32),
            _ => return,
        };
        instruction.set_results(kept);
        instruction.sources[1] = offset.wrapping_add(skipped).into();
        instruction.operation.opcode = match kept.len() {
            2 => Opcode::Load64,
            _ => Opcode::Load32,
        };
    }
}

fn live_values(function: &Function) -> Vec<bool> {
    let mut definitions = vec![None; function.values.count()];
    let mut incoming = vec![Vec::new(); function.blocks.len()];
    let mut search = Search {
        live: vec![false; function.values.count()],
        pending: Vec::new(),
    };
    for (id, block) in (0..).zip(&function.blocks) {
        for (index, parameter) in (0..).zip(&block.parameters) {
            definitions[parameter.index()] = Some(Definition::Parameter(id, index));
        }
        for (index, instruction) in (0..).zip(&block.instructions) {
            for result in instruction.results() {
                definitions[result.index()] = Some(Definition::Instruction(id, index));
            }
            if instruction.has_effect() {
                search.reach(instruction.operands());
            }
        }
        search.reach(block.terminator.condition());
        for edge in block.terminator.edges() {
            incoming[edge.target].push(edge);
        }
    }

    while let Some(value) = search.pending.pop() {
        match definitions[value.index()].expect("every value that is used has a definition") {
            Definition::Instruction(id, index) => {
                search.reach(function.blocks[id as usize].instructions[index as usize].operands())
            }
            Definition::Parameter(id, index) => {
                let edges = incoming[id as usize].iter();
                search.reach(edges.map(|edge| edge.arguments[index as usize]))
            }
        }
    }
    search.live
}

struct Search {
    live: Vec<bool>,
    /// Live values whose definitions are still to be looked at.
    pending: Vec<Value>,
}

impl Search {
    fn reach(&mut self, operands: impl IntoIterator<Item = Operand>) {
        for value in operands.into_iter().filter_map(Operand::value) {
            if !std::mem::replace(&mut self.live[value.index()], true) {
                self.pending.push(value);
            }
        }
    }
}
