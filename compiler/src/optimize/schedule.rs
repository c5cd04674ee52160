//! Fills the time that an instruction would wait for its operands with later ones, loads first.
//!
//! A warp issues in order, so it stands still from the first use of a load until the answer. Other
//! warps hide that only if there are enough of them, and if they do not all wait for memory too.
//!
//! Instructions only ever move up, past the oldest one that has not been placed. So the values
//! alive at any point are at most those of the original order, and the results of those that moved.

use heddle_isa::Unit;

use super::headroom::{self, Room};
use super::latches;
use crate::error::Result;
use crate::ir::{Access, Flow, Function, Instruction, Memory, Operand, Values};

/// How far ahead to look.
const WINDOW: usize = 32;

/// The most results that are computed ahead of their turn.
const MOST_EARLY: Room = Room {
    words: 8,
    predicates: 2,
};

/// A warp that waits for each load in turn loses more than these registers cost.
const LEAST_EARLY: u32 = 4;

/// When the result is there, counted in the warp's own instructions.
fn latency(instruction: &Instruction) -> u64 {
    match (instruction.opcode().unit(), instruction.operation.memory) {
        (Unit::Memory, Memory::Shared) => 3,
        (Unit::Memory | Unit::Texture, _) => 8,
        (Unit::Double | Unit::Tensor, _) => 4,
        _ => 2,
    }
}

pub(super) fn run(function: &mut Function) -> Result<()> {
    latches::step_late(function);
    let rooms = headroom::measure_with_floor(function, &Flow::new(function), LEAST_EARLY)?;
    let mut scheduler = Scheduler {
        is_argument: function.arguments(),
        feeds_load: vec![false; function.values.count()],
        ready_at: vec![0; function.values.count()],
        now: 0,
        values: &function.values,
    };
    for (block, room) in function.blocks.iter_mut().zip(&rooms) {
        block.instructions = scheduler.order(&block.instructions, room.min(MOST_EARLY));
    }
    latches::decide_early(function, &rooms);
    Ok(())
}

/// Whether it is a load or a store that promises nothing about its order to other threads.
fn is_plain_access(instruction: &Instruction) -> bool {
    let operation = instruction.operation;
    operation.opcode.access_bytes().is_some()
        && operation.access != Access::Volatile
        && !operation.opcode.is_atomic()
}

fn is_plain_load(instruction: &Instruction) -> bool {
    is_plain_access(instruction) && instruction.result.is_some()
}

struct Scheduler<'f> {
    values: &'f Values,
    is_argument: Vec<bool>,
    feeds_load: Vec<bool>,
    /// Never, for a result of this block that has not been placed.
    ready_at: Vec<u64>,
    now: u64,
}

impl Scheduler<'_> {
    fn order(&mut self, code: &[Instruction], mut room: Room) -> Vec<Instruction> {
        for instruction in code.iter().rev() {
            (instruction.results()).for_each(|it| self.ready_at[it.index()] = u64::MAX);
            if self.is_urgent(instruction) {
                let operands = instruction.operands().filter_map(Operand::value);
                operands.for_each(|it| self.feeds_load[it.index()] = true);
            }
        }
        let mut ordered = Vec::with_capacity(code.len());
        let mut moved = vec![false; code.len()];
        for (oldest, instruction) in code.iter().enumerate() {
            if moved[oldest] {
                room = room.plus(Room::for_results(instruction, self.values));
                continue;
            }
            while self.earliest(instruction) > self.now {
                match self.filler(&code[oldest..], &moved[oldest..], room) {
                    Some(distance) => {
                        let filler = &code[oldest + distance];
                        moved[oldest + distance] = true;
                        room = room.minus(Room::for_results(filler, self.values));
                        self.place(filler, &mut ordered);
                    }
                    None => self.now += 1,
                }
            }
            self.place(instruction, &mut ordered);
        }
        ordered
    }

    fn place(&mut self, instruction: &Instruction, ordered: &mut Vec<Instruction>) {
        for result in instruction.results() {
            self.ready_at[result.index()] = self.now + latency(instruction);
        }
        self.now += 1;
        ordered.push(*instruction);
    }

    fn earliest(&self, instruction: &Instruction) -> u64 {
        let operands = instruction.operands().filter_map(Operand::value);
        (operands.map(|it| self.ready_at[it.index()])).fold(0, u64::max)
    }

    fn is_urgent(&self, instruction: &Instruction) -> bool {
        is_plain_load(instruction)
            || instruction.opcode().unit() == Unit::Texture
            || instruction.results().any(|it| self.feeds_load[it.index()])
    }

    /// The index of an instruction of `code` that can go now, ahead of the first.
    fn filler(&self, code: &[Instruction], moved: &[bool], room: Room) -> Option<usize> {
        let mut fallback = None;
        for (index, instruction) in code.iter().enumerate().take(WINDOW) {
            if moved[index] {
                continue;
            }
            // Nothing passes a barrier, a fence, an exit, an atomic, a volatile access or a clock.
            let is_plain =
                is_plain_access(instruction) || instruction.opcode().unit().is_optional();
            if !instruction.operation.is_pure() && !is_plain {
                break;
            }
            let is_urgent = self.is_urgent(instruction);
            let passed = || (code[..index].iter().zip(moved)).filter(|(_, moved)| !**moved);
            if (is_urgent || fallback.is_none())
                && self.earliest(instruction) <= self.now
                && self.may_move(instruction)
                && room.holds(Room::for_results(instruction, self.values))
                && passed().all(|(earlier, _)| may_pass(instruction, earlier))
            {
                if is_urgent {
                    return Some(index);
                }
                fallback = Some(index);
            }
        }
        fallback
    }

    /// An edge's argument stays, since it may take the register of a value that is still in use.
    fn may_move(&self, instruction: &Instruction) -> bool {
        let is_passed_on = instruction.results().any(|it| self.is_argument[it.index()]);
        instruction.result.is_some() && !is_passed_on
    }
}

fn may_pass(later: &Instruction, earlier: &Instruction) -> bool {
    // A guarded result takes the register of the value that it replaces.
    let replaced = later.otherwise.and_then(Operand::value);
    let may_see_store = is_plain_load(later)
        && earlier.result.is_none()
        && later.operation.memory.overlaps(earlier.operation.memory);
    !may_see_store && !replaced.is_some_and(|old| earlier.reads(old))
}
