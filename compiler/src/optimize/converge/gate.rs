//! Leads every edge that leaves a region through one block, which sends each thread on its way.
//!
//! A gate's parameters say where the thread was going, and carry that edge's arguments and the
//! region's values that are used beyond it.

use heddle_isa::Compare;
use rustc_hash::FxHashMap;

use super::Region;
use crate::error::Result;
use crate::ir::{
    Block, BlockId, Budget, Class, Edge, Flow, Function, Instruction, Operand, Operation,
    Terminator, Value,
};

/// A value of a region, and the gate's parameter that stands for it outside.
struct Export {
    inner: Value,
    defined_in: BlockId,
    outer: Value,
}

/// The regions share no block.
pub(super) fn close(
    function: &mut Function,
    flow: &Flow,
    regions: &[Region],
    budget: &mut Budget,
) -> Result<()> {
    let count = function.blocks.len();
    let mut owner = vec![None; count];
    for (index, region) in regions.iter().enumerate() {
        region
            .members
            .iter()
            .for_each(|&it| owner[it] = Some(index));
    }
    let exports = exports(function, regions, &owner);
    let mut layout: Vec<(BlockId, bool)> = (0..count).map(|block| (block, true)).collect();
    for (index, (region, exports)) in regions.iter().zip(exports).enumerate() {
        let leaves = |edge: &Edge| owner[edge.target] != Some(index);
        let gate = Gate::new(function, region, leaves);
        for &member in &region.members {
            let edges = function.blocks[member].terminator.edges_mut().iter_mut();
            for edge in edges.filter(|edge| leaves(edge)) {
                *edge = gate.entry(edge);
                let held = |export: &Export| match flow.dominates(export.defined_in, member) {
                    true => Operand::Value(export.inner),
                    false => Operand::ZERO,
                };
                edge.arguments.extend(exports.iter().map(held));
                budget.spend(edge.arguments.len())?;
            }
        }
        gate.build(function, exports.iter().map(|export| export.outer));
        layout.resize(function.blocks.len(), (region.join, false));
    }
    function.reorder_by_key(|block| layout[block]);
    Ok(())
}

/// Replaces the uses of each region's values outside it. The top's still dominate theirs.
fn exports(
    function: &mut Function,
    regions: &[Region],
    owner: &[Option<usize>],
) -> Vec<Vec<Export>> {
    let mut definitions = vec![None; function.values.count()];
    for (index, region) in regions.iter().enumerate() {
        for &id in region.members.iter().filter(|&&id| id != region.top) {
            let block = &function.blocks[id];
            let results = block.instructions.iter().flat_map(Instruction::results);
            for value in results.chain(block.parameters.iter().copied()) {
                definitions[value.index()] = Some((index, id, None));
            }
        }
    }
    let mut exports: Vec<Vec<Export>> = regions.iter().map(|_| Vec::new()).collect();
    for (block, &user) in function.blocks.iter_mut().zip(owner) {
        let mut outside = |operand: Operand| {
            let Some(inner) = operand.value() else {
                return operand;
            };
            let definition = definitions[inner.index()].as_mut();
            let Some((region, defined_in, outer)) = definition.filter(|it| Some(it.0) != user)
            else {
                return operand;
            };
            let outer = *outer.get_or_insert_with(|| {
                let outer = function.values.create(function.values.class(inner));
                exports[*region].push(Export {
                    inner,
                    defined_in: *defined_in,
                    outer,
                });
                outer
            });
            match operand {
                Operand::Not(_) => Operand::Not(outer),
                _ => Operand::Value(outer),
            }
        };
        for instruction in &mut block.instructions {
            instruction.map_operands(&mut outside);
        }
        block.terminator.map_operands(outside);
    }
    exports
}

struct Gate {
    block: BlockId,
    /// The first holds the number of a target. The targets share the rest.
    parameters: Vec<Value>,
    /// Each target, the join first, and which of `parameters` it is passed.
    targets: Vec<(BlockId, Vec<usize>)>,
    numbers: FxHashMap<BlockId, usize>,
}

impl Gate {
    fn new(function: &mut Function, region: &Region, leaves: impl Fn(&Edge) -> bool) -> Self {
        let Function { blocks, values, .. } = function;
        let mut gate = Self {
            block: blocks.len(),
            parameters: vec![values.create(Class::Word)],
            targets: Vec::new(),
            numbers: FxHashMap::default(),
        };
        let edges = (region.members.iter()).flat_map(|&it| blocks[it].terminator.edges());
        let targets = edges.filter(|edge| leaves(edge)).map(|edge| edge.target);
        let mut shared: FxHashMap<(Class, usize), usize> = FxHashMap::default();
        for target in [region.join].into_iter().chain(targets) {
            if *gate.numbers.entry(target).or_insert(gate.targets.len()) < gate.targets.len() {
                continue;
            }
            let mut counts = [0; 2];
            let passed = blocks[target].parameters.iter().map(|&parameter| {
                let class = values.class(parameter);
                counts[class as usize] += 1;
                let key = (class, counts[class as usize]);
                *shared.entry(key).or_insert_with(|| {
                    gate.parameters.push(values.create(class));
                    gate.parameters.len() - 1
                })
            });
            gate.targets.push((target, passed.collect()));
        }
        gate
    }

    /// The edge into the gate that has the effect of `edge`.
    fn entry(&self, edge: &Edge) -> Edge {
        let number = self.numbers[&edge.target];
        let mut arguments = vec![Operand::ZERO; self.parameters.len()];
        arguments[0] = (number as u32).into();
        for (&index, &argument) in self.targets[number].1.iter().zip(&edge.arguments) {
            arguments[index] = argument;
        }
        Edge {
            target: self.block,
            arguments,
        }
    }

    /// Appends a block to test for each target but the join, which is left for last.
    fn build(self, function: &mut Function, exported: impl Iterator<Item = Value>) {
        let onward = |number: usize| {
            let (target, passed) = &self.targets[number];
            let argument = |&index: &usize| Operand::Value(self.parameters[index]);
            Edge {
                target: *target,
                arguments: passed.iter().map(argument).collect(),
            }
        };
        let join = &function.blocks[self.targets[0].0];
        let place = join.instructions.first().map_or(join.end, |it| it.place);
        for number in 1..self.targets.len() {
            let chosen = function.values.create(Class::Predicate);
            let selector = Operand::Value(self.parameters[0]);
            let sources = [selector, (number as u32).into(), Operand::TRUE];
            let equal = Operation::comparison(Compare::Equal, false);
            let next = match number + 1 < self.targets.len() {
                true => Edge::to(self.block + number),
                false => onward(0),
            };
            function.blocks.push(Block {
                instructions: vec![Instruction::new(equal, Some(chosen), sources, place)],
                terminator: Terminator::Branch(Operand::Value(chosen), [onward(number), next]),
                end: place,
                ..Block::default()
            });
        }
        function.blocks[self.block].parameters =
            self.parameters.iter().copied().chain(exported).collect();
    }
}
