//! What each float instruction gives, from `rustc_apfloat` and the text of `heddle_isa::Opcode`.

use std::cmp::Ordering;

use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::{Compare, Instruction, Opcode, Rounding};
use rustc_apfloat::ieee::Single;
use rustc_apfloat::{Float, Round};

pub fn mode(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Zero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
    }
}

fn flushed(instruction: &Instruction, value: Single) -> Single {
    if instruction.flush && value.is_denormal() {
        Single::ZERO.copy_sign(value)
    } else {
        value
    }
}

/// The sources as floats, flushed and negated.
pub fn sources(instruction: &Instruction, operands: [u32; 3]) -> [Single; 3] {
    let [a, b, c] = operands.map(|bits| flushed(instruction, Single::from_bits(bits.into())));
    let signed = |value: Single, negate| if negate { -value } else { value };
    [
        signed(a, instruction.negate_a),
        b,
        signed(c, instruction.negate_c),
    ]
}

/// The bits of a rounded result, flushed and saturated.
pub fn finished(instruction: &Instruction, result: Single) -> u32 {
    let one = Single::from_u128(1).value;
    match flushed(instruction, result) {
        it if instruction.saturate && (it.is_nan() || it.is_negative()) => 0,
        it if instruction.saturate && it > one => one.to_bits() as u32,
        it if it.is_nan() => CANONICAL_NAN,
        it => it.to_bits() as u32,
    }
}

/// For `fsetp` it is the comparison, as 0 or 1.
pub fn evaluate(instruction: &Instruction, operands: [u32; 3]) -> u32 {
    let [a, b, c] = sources(instruction, operands);
    let round = mode(instruction.rounding);
    let result = match instruction.opcode {
        Opcode::FloatAdd => a.add_r(b, round).value,
        Opcode::FloatSubtract => a.sub_r(b, round).value,
        Opcode::FloatMultiply => a.mul_r(b, round).value,
        Opcode::FloatMultiplyAdd => a.mul_add_r(b, c, round).value,
        Opcode::FloatMinimum | Opcode::FloatMaximum if a.is_nan() => b,
        Opcode::FloatMinimum | Opcode::FloatMaximum if b.is_nan() => a,
        Opcode::FloatMinimum => a.minimum(b),
        Opcode::FloatMaximum => a.maximum(b),
        Opcode::FloatSetPredicate => return passes(instruction, a.partial_cmp(&b)).into(),
        Opcode::UnsignedToFloat => Single::from_u128_r(operands[0].into(), round).value,
        Opcode::SignedToFloat => Single::from_i128_r((operands[0] as i32).into(), round).value,
        Opcode::FloatToUnsigned => return a.to_u128_r(32, round, &mut false).value as u32,
        Opcode::FloatToSigned => return a.to_i128_r(32, round, &mut false).value as u32,
        Opcode::FloatRound => a.round_to_integral(round).value,
        other => unreachable!("{other:?} is no float opcode"),
    };
    finished(instruction, result)
}

pub fn passes(instruction: &Instruction, order: Option<Ordering>) -> bool {
    order.map_or(instruction.unordered, |order| match instruction.compare {
        Compare::Never => false,
        Compare::Less => order.is_lt(),
        Compare::Equal => order.is_eq(),
        Compare::LessOrEqual => order.is_le(),
        Compare::Greater => order.is_gt(),
        Compare::NotEqual => order.is_ne(),
        Compare::GreaterOrEqual => order.is_ge(),
        Compare::Always => true,
    })
}
