//! Computes addresses before a bounds check lets some threads exit.
//!
//! The scalar path takes only instructions that the whole warp executes. So arithmetic that is
//! uniform or affine across the warp costs a quarter as much before `if (i >= n) return` as after it.

use heddle_isa::Opcode;

use super::headroom;
use crate::error::Result;
use crate::ir::{Flow, Function, Instruction, Operand};

/// Fewer gain nothing worth the registers, and a warp that exits whole runs the others in vain.
const MOVED: std::ops::RangeInclusive<usize> = 3..=12;

pub(super) fn run(function: &mut Function) -> Result<()> {
    let is_exit = |it: &Instruction| it.opcode() == Opcode::Exit;
    let Some(exit) = function.blocks[0].instructions.iter().position(is_exit) else {
        return Ok(());
    };
    let room = headroom::measure(function, &Flow::new(function))?[0].words;
    let most = (room.max(0) as usize).min(*MOVED.end());
    let mut is_affine = vec![false; function.values.count()];
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for (index, instruction) in function.blocks[0].instructions.iter().enumerate() {
        let goes_early = index < exit || early.len() < exit + most;
        let result = instruction
            .result
            .filter(|_| goes_early && keeps_affine(instruction, &is_affine));
        result.inspect(|it| is_affine[it.index()] = true);
        match index < exit || result.is_some() {
            true => early.push(*instruction),
            false => late.push(*instruction),
        }
    }
    if MOVED.contains(&(early.len() - exit)) {
        function.blocks[0].instructions = [early, late].concat();
    }
    Ok(())
}

/// It may err: a product of two thread indices, for one, merely moves for nothing.
fn keeps_affine(instruction: &Instruction, is_affine: &[bool]) -> bool {
    use Opcode::*;
    let mut sources = instruction.operands().filter_map(Operand::value);
    let is_linear = matches!(
        instruction.opcode(),
        ReadSpecial
            | Move
            | Add
            | Subtract
            | ReverseSubtract
            | ShiftAdd
            | ShiftLeft
            | Multiply
            | MultiplyAdd
    );
    is_linear && sources.all(|it| is_affine[it.index()])
}
