//! The instructions on f16 and bf16.

use std::cmp::Ordering;

use heddle_isa::abi::{CANONICAL_HALF_NAN, CANONICAL_NAN};
use heddle_isa::{Instruction, Opcode, Rounding};

use super::exact::{Format, passes};
use crate::execute::sources::Sources;
use crate::lanes::{self, LANES, Words};

/// What an instruction of the half-precision unit writes to `d`.
pub(in crate::execute) fn register_result(instruction: &Instruction, s: &Sources) -> Words {
    let format = if instruction.brain {
        Format::BRAIN
    } else {
        Format::HALF
    };
    let mut results = [0; LANES];
    for lane in lanes::each(s.execute) {
        let words @ [a, b, _] = [s.a[lane], s.b[lane], s.c[lane]];
        let [low, high] = match instruction.opcode {
            Opcode::HalfToFloat => {
                results[lane] = widen(a as u16);
                continue;
            }
            Opcode::FloatToHalf => [a, b].map(|bits| {
                let value = f64::from(f32::from_bits(bits));
                (!value.is_nan()).then(|| format.nearest(value, instruction.rounding))
            }),
            _ => [0, 16].map(|start| {
                half(
                    instruction,
                    format,
                    words.map(|it| u64::from((it >> start) as u16)),
                )
            }),
        }
        .map(|half| half.map_or(CANONICAL_HALF_NAN, |bits| bits as u32));
        results[lane] = high << 16 | low;
    }
    results
}

/// An f16 as a float.
pub(super) fn widen(bits: u16) -> u32 {
    match Format::HALF.value(bits.into()) {
        value if value.is_nan() => CANONICAL_NAN,
        value => (value as f32).to_bits(),
    }
}

/// `None` is a NaN.
fn half(instruction: &Instruction, format: Format, [a, b, c]: [u64; 3]) -> Option<u64> {
    let multiply_add = |operands| format.multiply_add(operands, Rounding::Nearest);
    let [x, y] = [a, b].map(|bits| format.value(bits));
    let extreme = |wanted| match (x.is_nan(), y.is_nan()) {
        (true, true) => None,
        (false, true) => Some(a),
        (false, false) if x.total_cmp(&y) == wanted => Some(a),
        _ => Some(b),
    };
    match instruction.opcode {
        Opcode::HalfAdd => multiply_add([a, format.one(), b]),
        Opcode::HalfSubtract => multiply_add([a, format.one(), b ^ format.sign()]),
        Opcode::HalfMultiply => multiply_add([a, b, format.neutral_addend(a, b)]),
        Opcode::HalfMultiplyAdd => multiply_add([a, b, c]),
        Opcode::HalfMinimum => extreme(Ordering::Less),
        Opcode::HalfMaximum => extreme(Ordering::Greater),
        _ => Some(if passes(instruction, x, y) { 0xffff } else { 0 }),
    }
}
