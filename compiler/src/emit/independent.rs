//! What is added to the code of independent threads, so that they can wait for each other.

use heddle_isa::{self as isa, Condition, Opcode, Predicate, Register};

use crate::ir::{Function, Operand};

/// For each block, whether it may be in a cycle: between a jump back and that jump's target.
pub(super) fn cyclic_blocks(function: &Function) -> Vec<bool> {
    let mut is_cyclic = vec![false; function.blocks.len()];
    let mut lowest_target = usize::MAX;
    for (id, block) in function.blocks.iter().enumerate().rev() {
        let targets = block.terminator.edges().iter().map(|edge| edge.target);
        lowest_target = targets.fold(lowest_target, usize::min);
        is_cyclic[id] = lowest_target <= id;
    }
    is_cyclic
}

/// Whether all of a warp's threads come to the kernel's waits in the same order, and each wait is for
/// them all. Then threads can only meet at the same instruction, and a wait makes their warp whole.
pub(super) fn meets_in_place(function: &Function, is_cyclic: &[bool]) -> bool {
    let (mut furthest_target, mut places) = (0, Vec::new());
    for (id, block) in function.blocks.iter().enumerate() {
        // The wait that comes before an exchange is like the one after it.
        let mut waits = (block.instructions.iter())
            .filter(|it| it.opcode() == Opcode::Synchronize)
            .peekable();
        if waits.peek().is_some() {
            let is_passed_once = furthest_target <= id && !is_cyclic[id];
            places.push(is_passed_once);
        }
        if !waits.all(|it| it.guard == Operand::TRUE && it.sources[1] == Operand::ONES) {
            return false;
        }
        let targets = block.terminator.edges().iter().map(|edge| edge.target);
        furthest_target = targets.fold(furthest_target, usize::max);
    }
    places.len() == 1 || places.into_iter().all(|is_passed_once| is_passed_once)
}

/// Whether the threads that execute it may be left behind by those that its guard leaves out.
pub(super) fn may_stop(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::Synchronize | Opcode::Barrier | Opcode::BarrierCount
    )
}

/// The register that stands for the one through which shuffles go, until [`lower_stand_in`].
fn stand_in() -> Register {
    Register::new(Register::COUNT - 1).expect("it is the last register")
}

/// Makes a shuffle or a peek read what its members have put in the place that all of them use, and
/// gives the instructions that must come before it.
pub(super) fn publish(
    exchange: &mut isa::Instruction,
    mask: isa::Operand,
) -> [isa::Instruction; 2] {
    let mut copy = isa::Instruction::new(Opcode::Move);
    if exchange.opcode == Opcode::Shuffle {
        (copy.dest, copy.b) = (stand_in(), isa::Operand::Register(exchange.a));
        exchange.a = stand_in();
    } else {
        let predicate = Predicate::new(Predicate::COUNT - 1).expect("it is the last predicate");
        copy.opcode = Opcode::PredicateAnd;
        (copy.predicate_dest, copy.predicate_a) = (predicate, exchange.predicate_a);
        exchange.predicate_a = Condition {
            predicate,
            negated: false,
        };
    }
    let mut wait = isa::Instruction::new(Opcode::Synchronize);
    wait.b = mask;
    [copy, wait]
}

/// Replaces the stand-in with the lowest register above all others.
pub(super) fn lower_stand_in<T>(code: &mut [(isa::Instruction, T)]) {
    let named = code
        .iter()
        .flat_map(|(it, _)| it.reads().chain(it.writes()));
    let highest = named
        .filter(|&it| it != stand_in())
        .filter_map(Register::index)
        .max();
    let free = Register::new(highest.map_or(0, |index| index + 1)).unwrap_or_else(stand_in);
    for (instruction, _) in code {
        for register in [&mut instruction.dest, &mut instruction.a] {
            if *register == stand_in() {
                *register = free;
            }
        }
    }
}
