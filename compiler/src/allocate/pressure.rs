//! Chooses the values that leave their registers when too many live at once.
//!
//! One sweep along the positions keeps the set of live values. Whenever it is too large, the value
//! that costs least for the length of its life goes. It still takes a register for a moment at its
//! definition and at each use, but never where it had none, so what has been swept stays right.

use std::collections::BTreeSet;

use heddle_isa::Opcode;

use super::Home;
use crate::ir::{Flow, Function, Instruction, Liveness, Loops, Operand, Value};

/// What a load or a store costs, if computing a value again costs 1.
const ACCESS_COST: u64 = 8;

/// The fewest registers that always do: an instruction has three sources.
pub(super) const LEAST: usize = 3;

pub(super) struct Plan {
    pub evicted: Vec<bool>,
    /// For a value that needs no slot, the instruction that makes it from nothing.
    pub recipes: Vec<Option<Box<Instruction>>>,
    /// How many registers each position leaves unused.
    pub spare: Vec<u8>,
}

/// The values that an instruction must find in registers. `otherwise` can be loaded in place.
pub(super) fn register_sources(instruction: &Instruction) -> impl Iterator<Item = Value> + use<> {
    let sources = instruction.sources;
    let distinct = (0..3).filter(move |&index| !sources[..index].contains(&sources[index]));
    distinct.filter_map(move |index| sources[index].value())
}

/// Evicts values until `registers` are enough for those whose home is [`Home::Register`].
pub(super) fn plan(
    function: &Function,
    flow: &Flow,
    liveness: &Liveness,
    homes: &[Home],
    registers: usize,
) -> Plan {
    let recipes = recipes(function);
    let costs = costs(function, flow, &recipes);
    let counted = |value: &Value| homes[value.index()] == Home::Register;
    // Each is a position, whether the value comes to life there, and its place in the live set.
    let mut events = Vec::new();
    for &value in liveness.values.iter().filter(|value| counted(value)) {
        let worth = costs[value.index()].saturating_mul(1 << 20) / liveness.length(value) as u64;
        for range in liveness.ranges(value) {
            events.push((range.start, true, (worth, value)));
            events.push((range.end, false, (worth, value)));
        }
    }
    events.sort_unstable_by_key(|&(position, starts, _)| (position, starts));

    let mut evicted = vec![false; function.values.count()];
    let mut live = BTreeSet::new();
    let mut events = events.into_iter().peekable();
    let mut needed = Vec::new();
    for (position, instruction) in along(function, flow).enumerate() {
        needed.clear();
        needed.extend(
            instruction
                .into_iter()
                .flat_map(register_sources)
                .filter(counted),
        );
        evict(&mut live, &needed, &mut evicted, registers);

        while let Some((_, starts, entry)) = events.next_if(|event| event.0 == position as u32) {
            if !starts {
                live.remove(&entry);
            } else if !evicted[entry.1.index()] {
                live.insert(entry);
            }
        }
        needed.clear();
        needed.extend(
            instruction
                .into_iter()
                .flat_map(Instruction::results)
                .filter(counted),
        );
        evict(&mut live, &needed, &mut evicted, registers);
    }
    let spare = spare(function, flow, liveness, homes, &evicted, registers);
    Plan {
        evicted,
        recipes,
        spare,
    }
}

/// Makes room for the `needed` values, beside the others that are `live`.
fn evict(
    live: &mut BTreeSet<(u64, Value)>,
    needed: &[Value],
    evicted: &mut [bool],
    registers: usize,
) {
    let reloads = needed.iter().filter(|value| evicted[value.index()]).count();
    while live.len() + reloads > registers {
        let cheapest = live.iter().find(|(_, value)| !needed.contains(value));
        let cheapest = *cheapest.expect("one instruction's values fit");
        live.remove(&cheapest);
        evicted[cheapest.1.index()] = true;
    }
}

/// The instruction at each position, if there is one.
fn along<'f>(
    function: &'f Function,
    flow: &'f Flow,
) -> impl Iterator<Item = Option<&'f Instruction>> {
    flow.order.iter().flat_map(|&id| {
        let instructions = function.blocks[id].instructions.iter().map(Some);
        [None].into_iter().chain(instructions).chain([None])
    })
}

fn recipes(function: &Function) -> Vec<Option<Box<Instruction>>> {
    let mut recipes = vec![None; function.values.count()];
    for instruction in function.instructions() {
        if let (Some(result), None) = (instruction.result, instruction.carry)
            && instruction.operation.is_pure()
            && instruction.guard == Operand::TRUE
            && instruction.operands().all(|it| it.value().is_none())
        {
            recipes[result.index()] = Some(Box::new(*instruction));
        }
    }
    // Where the source of a copy is wanted, only a `mov` can stand in.
    let kept = function.instructions().filter_map(|it| it.otherwise);
    let passed = function
        .blocks
        .iter()
        .flat_map(|it| it.terminator.operands());
    for value in kept.chain(passed).filter_map(Operand::value) {
        recipes[value.index()].take_if(|recipe| recipe.opcode() != Opcode::Move);
    }
    recipes
}

/// What evicting each value would add to the run time.
fn costs(function: &Function, flow: &Flow, recipes: &[Option<Box<Instruction>>]) -> Vec<u64> {
    let loops = Loops::new(flow);
    let mut costs = vec![0; function.values.count()];
    for (id, block) in function.blocks.iter().enumerate() {
        let runs = loops.weight(id);
        let mut charge = |value: Value| {
            let is_stored = recipes[value.index()].is_none();
            costs[value.index()] += runs * if is_stored { ACCESS_COST } else { 1 };
        };
        for instruction in &block.instructions {
            let read = instruction.operands().filter_map(Operand::value);
            read.chain(instruction.results()).for_each(&mut charge);
        }
        let passed = block.terminator.operands().filter_map(Operand::value);
        passed
            .chain(block.parameters.iter().copied())
            .for_each(charge);
    }
    costs
}

fn spare(
    function: &Function,
    flow: &Flow,
    liveness: &Liveness,
    homes: &[Home],
    evicted: &[bool],
    registers: usize,
) -> Vec<u8> {
    let mut changes = vec![0isize; liveness.positions() + 1];
    for &value in &liveness.values {
        if homes[value.index()] == Home::Register && !evicted[value.index()] {
            for range in liveness.ranges(value) {
                changes[range.start as usize] += 1;
                changes[range.end as usize] -= 1;
            }
        }
    }
    let mut live = 0usize;
    let unused = |(instruction, change): (Option<&Instruction>, isize)| {
        let is_evicted = |value: &Value| evicted[value.index()];
        let instruction = instruction.into_iter();
        let reloaded = instruction.clone().flat_map(register_sources);
        let before = live + reloaded.filter(is_evicted).count();
        live = live.wrapping_add_signed(change);
        let stored = instruction.flat_map(Instruction::results);
        let after = live + stored.filter(is_evicted).count();
        (registers - before.max(after)) as u8
    };
    along(function, flow).zip(changes).map(unused).collect()
}
