//! Computes operations on constants, and which bits of a result can be set.

use heddle_isa::abi::{MAX_BLOCK_THREADS, WARP_SIZE};
use heddle_isa::{Opcode, Special};

use crate::ir::{Class, Operation, holds};

/// The result of an operation as lowering emits it, if it depends on nothing but its sources.
pub(super) fn evaluate(operation: Operation, class: Class, [a, b, c]: [u32; 3]) -> Option<u32> {
    let number = |word: u32| {
        if operation.signed {
            i128::from(word as i32)
        } else {
            i128::from(word)
        }
    };
    let (x, y, z) = (number(a), number(b), i128::from(c));
    let count = b.min(32);
    let exact = match operation.opcode {
        Opcode::Select => {
            if c == 1 {
                x
            } else {
                y
            }
        }
        Opcode::AddCarry if class == Class::Predicate => (x + y + z) >> 32,
        Opcode::SubtractBorrow if class == Class::Predicate => (x - y - z < 0).into(),
        Opcode::Add | Opcode::AddCarry => x + y + z,
        Opcode::Subtract | Opcode::SubtractBorrow => x - y - z,
        Opcode::Multiply => x * y,
        Opcode::MultiplyHigh => (x * y) >> 32,
        Opcode::Minimum => x.min(y),
        Opcode::Maximum => x.max(y),
        Opcode::And => x & y,
        Opcode::Or => x | y,
        Opcode::Xor => x ^ y,
        Opcode::ShiftLeft => x << count,
        Opcode::ShiftRight => x >> count,
        Opcode::FunnelLeft => (z << 32 | x) << count >> 32,
        Opcode::FunnelRight => (z << 32 | x) >> count,
        Opcode::PopulationCount => a.count_ones().into(),
        Opcode::LeadingZeros => a.leading_zeros().into(),
        Opcode::BitReverse => a.reverse_bits().into(),
        Opcode::SetPredicate => holds(operation.compare, x.cmp(&y)).into(),
        Opcode::PredicateAnd => x & z,
        Opcode::PredicateOr => x | z,
        Opcode::PredicateXor => x ^ z,
        _ => return None,
    };
    Some(exact as u32)
}

/// The bits that may be set in a word, given those that may be set in the first two sources.
/// `immediate` is the second source, if it is known.
pub(super) fn possible_ones(operation: Operation, [a, b]: [u32; 2], immediate: Option<u32>) -> u32 {
    let up_to = |greatest: Option<u32>| {
        greatest.map_or(u32::MAX, |word| {
            u32::MAX.unbounded_shr(word.leading_zeros())
        })
    };
    let from_bit = |zeros: u32| u32::MAX.unbounded_shl(zeros);
    match (operation.opcode, immediate) {
        (Opcode::And, _) => a & b,
        (Opcode::Or | Opcode::Xor | Opcode::Select | Opcode::Minimum | Opcode::Maximum, _) => a | b,
        (Opcode::Add, _) if a & b == 0 => a | b,
        (Opcode::Add, _) => up_to(a.checked_add(b)) & from_bit((a | b).trailing_zeros()),
        (Opcode::Subtract, _) => from_bit((a | b).trailing_zeros()),
        (Opcode::Multiply, _) => {
            up_to(a.checked_mul(b)) & from_bit(a.trailing_zeros() + b.trailing_zeros())
        }
        (Opcode::ShiftLeft, Some(count)) => a.unbounded_shl(count),
        (Opcode::ShiftRight, Some(count)) if !operation.signed => a.unbounded_shr(count),
        (Opcode::PopulationCount | Opcode::LeadingZeros, _) => 0x3f,
        (Opcode::ReadSpecial, _) => match operation.special {
            Special::Lane | Special::Warp => WARP_SIZE - 1,
            Special::ThreadX | Special::ThreadY | Special::ThreadZ => MAX_BLOCK_THREADS - 1,
            _ => u32::MAX,
        },
        (Opcode::LoadU8, _) => 0xff,
        (Opcode::LoadU16, _) => 0xffff,
        _ => u32::MAX,
    }
}
