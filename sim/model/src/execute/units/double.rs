//! The instructions of the FP64 unit.

use heddle_isa::{Instruction, Opcode, Rounding};

use super::exact::{Format, passes};
use crate::lanes;

const DOUBLE: Format = Format::DOUBLE;
const SINGLE: Format = Format::SINGLE;

/// The NaN of an invalid operation.
const INVALID: u64 = 0xfff8 << 48;

/// What one thread writes to `d`. A single word is the low one.
pub(super) fn result(instruction: &Instruction, a: u64, b: u64, c: u64) -> u64 {
    let (rounding, x) = (instruction.rounding, f64::from_bits(a));
    let addend = c ^ u64::from(instruction.negate_c) << 63;
    let multiply_add = |operands| {
        let nan = [a, b, c]
            .into_iter()
            .find(|&it| f64::from_bits(it).is_nan());
        let nan = nan.map_or(INVALID, |bits| quiet(bits, DOUBLE, DOUBLE));
        DOUBLE.multiply_add(operands, rounding).unwrap_or(nan)
    };
    let convert = |from: Format, to: Format| match from.value(a) {
        value if value.is_nan() => quiet(a, from, to),
        value => to.nearest(value, rounding),
    };
    match instruction.opcode {
        Opcode::DoubleAdd => multiply_add([a, DOUBLE.one(), addend]),
        Opcode::DoubleMultiply => multiply_add([a, b, DOUBLE.neutral_addend(a, b)]),
        Opcode::DoubleMultiplyAdd => multiply_add([a, b, addend]),
        Opcode::DoubleSet => lanes::all_if(passes(instruction, x, f64::from_bits(b))).into(),
        Opcode::DoubleToFloat => convert(DOUBLE, SINGLE),
        Opcode::FloatToDouble => convert(SINGLE, DOUBLE),
        Opcode::DoubleToInteger if x.is_nan() => 1 << 31,
        // Rust's casts saturate.
        Opcode::DoubleToInteger if instruction.signed => (whole(x, rounding) as i32 as u32).into(),
        Opcode::DoubleToInteger => (whole(x, rounding) as u32).into(),
        _ if instruction.signed => f64::from(a as i32).to_bits(),
        _ => f64::from(a as u32).to_bits(),
    }
}

/// A quiet NaN with the sign of `nan`, and as much of its payload as fits.
fn quiet(nan: u64, from: Format, to: Format) -> u64 {
    let payload = nan << (64 - from.fraction_bits) | 1 << 63;
    let sign = if nan & from.sign() == 0 { 0 } else { to.sign() };
    sign | to.infinity() | payload >> (64 - to.fraction_bits)
}

fn whole(x: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::Nearest => x.round_ties_even(),
        Rounding::Zero => x.trunc(),
        Rounding::Down => x.floor(),
        Rounding::Up => x.ceil(),
    }
}
