//! Finds the branches at which the threads of a warp may go different ways.
//!
//! A value is *uniform* if all the threads that compute it together get the same. Every value is
//! taken to be so until it is found to depend on a thread's number or its own memory, on which side
//! of a branch a thread came by, or on the turn in which it left a loop.

use heddle_isa::{Opcode, Slot, Special};

use super::shape::{Parting, Shape};
use crate::error::Result;
use crate::ir::{Access, BlockId, Budget, Instruction, Memory, Operand, Value};

/// What the analysis may take for granted.
#[derive(Clone, Copy)]
pub(super) struct Assumptions {
    /// The threads at one vote or shuffle all meet there, so that it can give them all one result.
    pub meet_in_place: bool,
    /// A generic address may be that of a thread's own memory.
    pub has_local_memory: bool,
}

/// By value, the block that defines it and the instruction, unless it is a parameter.
pub(super) type Definitions<'f> = Vec<(BlockId, Option<&'f Instruction>)>;

pub(super) fn definitions<'f>(shape: &Shape<'f>) -> Definitions<'f> {
    let mut definitions = vec![(0, None); shape.function.values.count()];
    for (id, block) in shape.function.blocks.iter().enumerate() {
        for parameter in &block.parameters {
            definitions[parameter.index()] = (id, None);
        }
        for instruction in &block.instructions {
            (instruction.results())
                .for_each(|it| definitions[it.index()] = (id, Some(instruction)));
        }
    }
    definitions
}

struct Analysis<'a> {
    shape: &'a Shape<'a>,
    definitions: &'a Definitions<'a>,
    assumptions: Assumptions,
    /// By value.
    varies: Vec<bool>,
    /// By block.
    is_join: Vec<bool>,
    /// By a loop's header.
    is_left_apart: Vec<bool>,
    has_changed: bool,
}

/// Each branch on the way to a site that is not uniform, and what follows from it.
pub(super) fn divergent_branches(
    shape: &Shape,
    definitions: &Definitions,
    assumptions: Assumptions,
    budget: &mut Budget,
) -> Result<Vec<(BlockId, Parting)>> {
    let blocks = &shape.function.blocks;
    let mut analysis = Analysis {
        shape,
        definitions,
        assumptions,
        varies: vec![false; definitions.len()],
        is_join: vec![false; blocks.len()],
        is_left_apart: vec![false; blocks.len()],
        has_changed: true,
    };
    let (mut branches, mut is_divergent) = (Vec::new(), vec![false; blocks.len()]);
    while std::mem::take(&mut analysis.has_changed) {
        for &id in shape.order.iter().filter(|&&id| shape.leads_to_site[id]) {
            budget.spend(
                1 + blocks[id].instructions.len() + blocks[id].terminator.operands().count(),
            )?;
            analysis.visit(id);
            let condition = blocks[id].terminator.condition();
            if !is_divergent[id] && condition.is_some_and(|it| analysis.varies_at(it, id)) {
                let parting = shape.parting(id, budget)?;
                parting
                    .joins
                    .iter()
                    .for_each(|&it| analysis.is_join[it] = true);
                parting
                    .loops
                    .iter()
                    .for_each(|&it| analysis.is_left_apart[it] = true);
                (is_divergent[id], analysis.has_changed) = (true, true);
                branches.push((id, parting));
            }
        }
    }
    Ok(branches)
}

impl Analysis<'_> {
    fn mark(&mut self, value: Value) {
        self.has_changed |= !std::mem::replace(&mut self.varies[value.index()], true);
    }

    fn varies_at(&self, operand: Operand, user: BlockId) -> bool {
        operand.value().is_some_and(|value| {
            let around = self.shape.loops.around(self.definitions[value.index()].0);
            let mut left = around.take_while(|&header| !self.shape.holds(header, user));
            self.varies[value.index()] || left.any(|header| self.is_left_apart[header])
        })
    }

    fn visit(&mut self, id: BlockId) {
        let blocks = &self.shape.function.blocks;
        if self.is_join[id] {
            blocks[id].parameters.iter().for_each(|&it| self.mark(it));
        }
        for instruction in &blocks[id].instructions {
            if instruction.result.is_some() && self.result_varies(instruction, id) {
                instruction.results().for_each(|it| self.mark(it));
            }
        }
        for edge in blocks[id].terminator.edges() {
            for (&argument, &parameter) in
                edge.arguments.iter().zip(&blocks[edge.target].parameters)
            {
                if self.varies_at(argument, id) || self.varies_at(argument, edge.target) {
                    self.mark(parameter);
                }
            }
        }
    }

    fn result_varies(&self, instruction: &Instruction, id: BlockId) -> bool {
        use Opcode::*;
        let (operation, varies) = (instruction.operation, |operand| self.varies_at(operand, id));
        let Assumptions {
            meet_in_place,
            has_local_memory,
        } = self.assumptions;
        let is_own = match operation.memory {
            Memory::Global | Memory::Shared => false,
            Memory::Local => true,
            Memory::Any => has_local_memory && operation.access != Access::Parameter,
        };
        match operation.opcode {
            ReadSpecial => !matches!(
                operation.special,
                Special::BlockX | Special::BlockY | Special::BlockZ | Special::Warp
            ),
            ClockLow | ClockHigh | MatrixMultiplyAdd => true,
            opcode if opcode.is_atomic() => true,
            Ballot | VoteAny | VoteAll | Peek | Tally => !meet_in_place,
            Shuffle => !meet_in_place || instruction.sources[..2].iter().all(|&it| varies(it)),
            opcode => opcode.has(Slot::Address) && is_own || instruction.operands().any(varies),
        }
    }
}
