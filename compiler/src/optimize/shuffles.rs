//! Lets a shuffle find its source thread itself.
//!
//! Lowering works the thread out in full, for segments of any width. Where the segment is the whole warp,
//! simplification leaves just what one of the machine's modes does.

use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Compare, Opcode, ShuffleMode, Special};

use super::peephole::Window;
use crate::ir::Operand::Immediate;
use crate::ir::{Instruction, Operand, Operation};

pub(super) fn mode(window: &mut Window, shuffle: Instruction) -> Option<Instruction> {
    let [value, source, members] = shuffle.sources;
    if shuffle.opcode() != Opcode::Shuffle {
        return None;
    }
    let (mode, distance) = match beside_lane(window, Opcode::Xor, source) {
        Some(bits) => (ShuffleMode::Butterfly, bits),
        None => neighbour(window, source)?,
    };
    let operation = Operation {
        shuffle: mode,
        ..shuffle.operation
    };
    Some(shuffle.rewritten(operation, [value, distance, members]))
}

fn made_by(window: &Window, opcode: Opcode, operand: Operand) -> Option<Instruction> {
    let producer = window.producer(operand)?.instruction;
    (producer.opcode() == opcode && producer.guard == Operand::TRUE).then_some(producer)
}

fn is_lane(window: &Window, operand: Operand) -> bool {
    made_by(window, Opcode::ReadSpecial, operand)
        .is_some_and(|it| it.operation.special == Special::Lane)
}

/// The `x` of an `operand` that is `%laneid OP x`.
fn beside_lane(window: &Window, opcode: Opcode, operand: Operand) -> Option<Operand> {
    let Instruction {
        operation,
        sources: [a, b, _],
        ..
    } = made_by(window, opcode, operand)?;
    if is_lane(window, a) {
        return Some(b);
    }
    (operation.commutes() && is_lane(window, b)).then_some(a)
}

/// For a `source` that is a thread up or down the warp if there is one, and otherwise the thread itself.
fn neighbour(window: &Window, source: Operand) -> Option<(ShuffleMode, Operand)> {
    let [other, own, exists] = made_by(window, Opcode::Select, source)?.sources;
    let test = made_by(window, Opcode::SetPredicate, exists)?;
    let [tested, limit, also] = test.sources;
    if !is_lane(window, own)
        || tested != other
        || also != Operand::TRUE
        || matches!(exists, Operand::Not(_))
    {
        return None;
    }
    let step = beside_lane(window, Opcode::Add, other);
    let (mode, distance) = match (test.operation.compare, test.operation.signed, limit, step) {
        (Compare::Less, _, Immediate(WARP_SIZE), _) => (ShuffleMode::Down, step?),
        (Compare::GreaterOrEqual, true, Operand::ZERO, Some(Immediate(step))) => {
            (ShuffleMode::Up, step.wrapping_neg().into())
        }
        (Compare::GreaterOrEqual, true, Operand::ZERO, _) => (
            ShuffleMode::Up,
            beside_lane(window, Opcode::Subtract, other)?,
        ),
        _ => return None,
    };
    // The machine takes the distance modulo 32.
    let most = distance
        .immediate()
        .or_else(|| made_by(window, Opcode::And, distance)?.sources[1].immediate());
    (most? < WARP_SIZE).then_some((mode, distance))
}
