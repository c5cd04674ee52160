//! Rewrites the function so that evicted values live in slots of local memory.
//!
//! Such a value is stored right after its definition, and loaded before each use. Both are copies
//! here, and become accesses in `emit`. Edges and `otherwise` copy anyway, so they use the slot as
//! it is. A value that can be made from nothing is made again instead, and gets no slot.

use rustc_hash::FxHashMap;

use super::Home;
use super::pressure::{Plan, register_sources};
use crate::ir::{Class, Function, Instruction, Liveness, Operand, Value};

/// For how many positions a loaded value may wait for its next use, if registers are spare.
const REUSE_DISTANCE: usize = 64;

pub(super) fn run(function: &mut Function, liveness: &Liveness, plan: Plan, homes: &mut Vec<Home>) {
    let Plan {
        evicted,
        recipes,
        mut spare,
    } = plan;
    let recipe = |value: Value| recipes[value.index()].as_deref();
    let is_evicted = |value: &Value| evicted[value.index()];
    let copy_source = |operand: Operand| {
        let made = operand.value().filter(is_evicted).and_then(recipe);
        made.map_or(operand, |copy| copy.sources[1])
    };
    let values = &mut function.values;
    for (block, extent) in function.blocks.iter_mut().zip(&liveness.extents) {
        // The register that last held each evicted value, and the position at which it did.
        let mut held: FxHashMap<Value, (Value, usize)> = FxHashMap::default();
        let original = std::mem::take(&mut block.instructions);
        let code = &mut block.instructions;
        for (position, mut instruction) in (extent.start as usize + 1..).zip(original) {
            let place = instruction.place;
            for value in register_sources(&instruction).filter(is_evicted) {
                let register = match held.get(&value) {
                    Some(&(register, since)) if claim(&mut spare[since..position]) => register,
                    _ => {
                        let register = values.create(Class::Word);
                        let load = Instruction::copy(register, Operand::Value(value), place);
                        code.push(recipe(value).map_or(load, |&recipe| Instruction {
                            result: Some(register),
                            ..recipe
                        }));
                        register
                    }
                };
                held.insert(value, (register, position));
                for source in &mut instruction.sources {
                    if *source == Operand::Value(value) {
                        *source = Operand::Value(register);
                    }
                }
            }
            instruction.otherwise = instruction.otherwise.map(copy_source);
            match instruction.result.filter(is_evicted) {
                None => code.push(instruction),
                Some(value) if recipe(value).is_some() => {}
                Some(value) => {
                    let register = values.create(Class::Word);
                    held.insert(value, (register, position));
                    instruction.result = Some(register);
                    let store = Instruction::copy(value, Operand::Value(register), place);
                    code.extend([instruction, store]);
                }
            }
        }
        block.terminator.map_operands(copy_source);
    }

    for (home, _) in homes.iter_mut().zip(evicted).filter(|&(_, it)| it) {
        *home = Home::Slot;
    }
    homes.resize(values.count(), Home::Register);
}

/// Takes a spare register at each of these positions, if all have one.
fn claim(spare: &mut [u8]) -> bool {
    let possible = spare.len() <= REUSE_DISTANCE && !spare.contains(&0);
    if possible {
        spare.iter_mut().for_each(|count| *count -= 1);
    }
    possible
}
