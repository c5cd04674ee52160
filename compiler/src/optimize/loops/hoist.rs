//! Moves what every turn of a loop computes alike to just before the loop.
//!
//! The CUDA compiler has done this for the PTX. What is left comes from lowering: the reciprocal
//! in a division, the lane numbers of a shuffle, the `mov` of a constant that fits no field.

use rustc_hash::FxHashMap;

use super::{Nest, homes};
use crate::error::Result;
use crate::ir::{Function, Instruction, Operand, Value};
use crate::optimize::headroom::{self, Room};

pub(in crate::optimize) fn run(function: &mut Function) -> Result<()> {
    let Some(nest) = Nest::open(function) else {
        return Ok(());
    };
    // A header's room becomes the least in its loop.
    let mut rooms = headroom::measure(function, &nest.flow)?;
    for &block in nest.flow.order.iter().rev() {
        if let Some(header) = nest.loops.around(block).find(|&header| header != block) {
            rooms[header] = rooms[header].min(rooms[block]);
        }
    }
    let (mut homes, uses) = (homes(function), function.use_counts());
    let mut repeats = Repeats::default();
    for it in &nest.simple {
        let mut room = rooms[it.header];
        let mut hoisted: Vec<Instruction> = Vec::new();
        let mut computed = FxHashMap::default();
        for &id in &it.spine {
            function.blocks[id].instructions.retain_mut(|instruction| {
                instruction.map_operands(|operand| repeats.original(operand));
                let sources = || instruction.operands().filter_map(Operand::value);
                let varies = |value: Value| nest.flow.dominates(it.header, homes[value.index()]);
                let Some(result) = instruction.result else {
                    return true;
                };
                if !instruction.operation.is_pure() || sources().any(varies) {
                    return true;
                }
                let is_whole = instruction.guard == Operand::TRUE && instruction.carry.is_none();
                let class = function.values.class(result);
                let key = is_whole.then_some((instruction.operation, instruction.sources, class));
                if let Some(&earlier) = key.and_then(|key| computed.get(&key)) {
                    repeats.0.insert(result, earlier);
                    return false;
                }
                // A source that was hoisted for this use alone no longer lives through the loop.
                let need = sources()
                    .filter(|source| homes[source.index()] == it.preheader)
                    .filter(|source| uses[source.index()] == 1)
                    .map(|source| Room::of(function.values.class(source)))
                    .fold(
                        Room::for_results(instruction, &function.values),
                        Room::minus,
                    );
                if !room.holds(need) {
                    return true;
                }
                room = room.minus(need);
                (instruction.results()).for_each(|result| homes[result.index()] = it.preheader);
                computed.extend(key.map(|key| (key, result)));
                hoisted.push(*instruction);
                false
            });
        }
        function.blocks[it.preheader].instructions.extend(hoisted);
        for header in nest.loops.around(it.preheader) {
            rooms[header] = rooms[header].min(room);
        }
    }
    function.map_operands(|operand| repeats.original(operand));
    nest.close(function);
    Ok(())
}

/// Results that a loop computed twice, each with the one that was hoisted.
#[derive(Default)]
struct Repeats(FxHashMap<Value, Value>);

impl Repeats {
    /// That one may have been a repeat in the next loop out.
    fn original(&self, operand: Operand) -> Operand {
        operand.replaced(|value| {
            let chain = std::iter::successors(self.0.get(&value), |it| self.0.get(it));
            chain.last().copied().map(Operand::Value)
        })
    }
}
