//! The instructions of the FP64 and half-precision units, against `rustc_apfloat` and the text of
//! `heddle_isa::Opcode`. An operand of one word is the low half of a `u64`.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use heddle_isa::abi::{CANONICAL_HALF_NAN, CANONICAL_NAN};
use heddle_isa::{Instruction, Opcode, Operand, Register, Unit};
use heddle_sim::Device;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::formats::{BRAIN, DOUBLE, Format, HALF, SINGLE, pattern};
use super::reference::{mode, passes};
use super::{run_body, variants};

/// Checks every variant of an opcode bit for bit, on at least `count` threads in all, and says how many
/// there were.
pub fn check(device: &mut Device, opcode: Opcode, count: usize, seed: u64) -> Result<usize> {
    let (mut random, variants) = (Rng::with_seed(seed), variants(opcode));
    let share = count.div_ceil(variants.len());
    for &variant in &variants {
        let cases = Vec::from_iter((0..share).map(|_| operands(&mut random, &variant)));
        compare(device, variant, &cases)?;
    }
    Ok(share * variants.len())
}

/// Checks `h2f` on every f16, and `f2h` on every f16 and bf16, on each tie between two, and beside each of those.
pub fn sweep_halves(device: &mut Device) -> Result<()> {
    let every = Vec::from_iter((0..1 << 16).map(|bits| [bits, 0, 0]));
    compare(device, Instruction::new(Opcode::HalfToFloat), &every)?;
    variants(Opcode::FloatToHalf)
        .into_iter()
        .try_for_each(|variant| {
            let format = format_of(&variant);
            let around = |&[bits, ..]: &[u64; 3]| {
                let [own, next] = [bits, bits + 1].map(|it| format.decode(it));
                let [own, tie] = [own, own.midpoint(next)].map(|it| SINGLE.encode(it) as u32);
                [-1, 0, 1].map(|step| [own, tie, 0].map(|it| it.wrapping_add_signed(step).into()))
            };
            compare(
                device,
                variant,
                &Vec::from_iter(every.iter().flat_map(around)),
            )
        })
}

fn compare(device: &mut Device, mut instruction: Instruction, cases: &[[u64; 3]]) -> Result<()> {
    let register = |index| Register::new(index).context("no such register");
    let width = if instruction.opcode.unit() == Unit::Double {
        2
    } else {
        1
    };
    (instruction.dest, instruction.a) = (register(0)?, register(0)?);
    (instruction.b, instruction.c) = (Operand::Register(register(width)?), register(2 * width)?);
    let words = |case: &[u64; 3]| -> [u32; 6] {
        std::array::from_fn(|index| (case[index / width % 3] >> (index % width * 32)) as u32)
    };
    let words = Vec::from_iter(cases.iter().map(words));
    let results = run_body(device, &instruction.to_string(), 3 * width, &words)?;
    for (&case, [low, high]) in cases.iter().zip(results) {
        let high = if instruction.opcode.spans().dest == 2 {
            high
        } else {
            0
        };
        let (actual, expected) = (
            u64::from(high) << 32 | u64::from(low),
            evaluate(&instruction, case),
        );
        ensure!(
            actual == expected,
            "`{instruction}` of {case:x?} gives {actual:x}, not {expected:x}"
        );
    }
    Ok(())
}

fn format_of(instruction: &Instruction) -> Format {
    match instruction.opcode.unit() {
        Unit::Double => DOUBLE,
        _ if instruction.brain => BRAIN,
        _ => HALF,
    }
}

/// `[a, b, c]`, weighted towards the boundaries.
pub(crate) fn operands(random: &mut Rng, instruction: &Instruction) -> [u64; 3] {
    let format = format_of(instruction);
    let numbers = |random: &mut Rng| match instruction.opcode {
        _ if random.u8(..12) == 0 => [(); 3].map(|()| format.corner(random)),
        Opcode::DoubleAdd => {
            let [a, c] = format.pair(random);
            [a, 0, c]
        }
        Opcode::DoubleToFloat | Opcode::DoubleToInteger => [format.operand(random), 0, 0],
        _ => format.triple(random),
    };
    match instruction.opcode {
        Opcode::IntegerToDouble => [pattern(random) >> random.u32(32..64), 0, 0],
        Opcode::FloatToDouble | Opcode::FloatToHalf => {
            [(); 3].map(|()| super::cases::any_float(random).into())
        }
        _ if instruction.opcode.unit() == Unit::Double => numbers(random),
        _ => {
            let (low, high) = (numbers(random), numbers(random));
            std::array::from_fn(|source| high[source] << 16 | low[source])
        }
    }
}

/// What a thread's `d` becomes.
pub(crate) fn evaluate(instruction: &Instruction, operands: [u64; 3]) -> u64 {
    match instruction.opcode.unit() {
        Unit::Double => of_doubles(instruction, operands),
        _ if instruction.brain => of_halves::<BFloat>(instruction, operands),
        _ => of_halves::<Half>(instruction, operands),
    }
}

fn soft<F: Float>(bits: u64) -> F {
    F::from_bits((bits & u64::MAX >> (64 - F::BITS)).into())
}

fn of_doubles(instruction: &Instruction, operands: [u64; 3]) -> u64 {
    let (round, word) = (mode(instruction.rounding), operands[0] as u32);
    let [a, b, c]: [Double; 3] = operands.map(soft);
    let addend = if instruction.negate_c { -c } else { c };
    let (result, sources): (Double, &[Double]) = match instruction.opcode {
        Opcode::DoubleAdd => (a.add_r(addend, round).value, &[a, c]),
        Opcode::DoubleMultiply => (a.mul_r(b, round).value, &[a, b]),
        Opcode::DoubleMultiplyAdd => (a.mul_add_r(b, addend, round).value, &[a, b, c]),
        Opcode::DoubleSet => {
            return u64::from(u32::MAX) * u64::from(passes(instruction, a.partial_cmp(&b)));
        }
        Opcode::DoubleToFloat => {
            return FloatConvert::<Single>::convert_r(a, round, &mut false)
                .value
                .to_bits() as u64;
        }
        Opcode::FloatToDouble => {
            return FloatConvert::<Double>::convert(soft::<Single>(operands[0]), &mut false)
                .value
                .to_bits() as u64;
        }
        Opcode::DoubleToInteger if a.is_nan() => return 1 << 31,
        Opcode::DoubleToInteger if instruction.signed => {
            return (a.to_i128_r(32, round, &mut false).value as u32).into();
        }
        Opcode::DoubleToInteger => return a.to_u128_r(32, round, &mut false).value as u64,
        _ if instruction.signed => (Double::from_i128((word as i32).into()).value, &[]),
        _ => (Double::from_u128(word.into()).value, &[]),
    };
    match sources.iter().find(|it| it.is_nan()) {
        Some(nan) => nan.to_bits() as u64 | 1 << 51,
        None if result.is_nan() => 0xfff8 << 48,
        None => result.to_bits() as u64,
    }
}

fn of_halves<F: Float + FloatConvert<Single>>(instruction: &Instruction, operands: [u64; 3]) -> u64
where
    Single: FloatConvert<F>,
{
    if instruction.opcode == Opcode::HalfToFloat {
        let wide: Single = soft::<F>(operands[0]).convert(&mut false).value;
        return if wide.is_nan() {
            CANONICAL_NAN.into()
        } else {
            wide.to_bits() as u64
        };
    }
    let half = |index: usize| {
        let [a, b, c]: [F; 3] = operands.map(|it| soft(it >> (16 * index)));
        let result = match instruction.opcode {
            Opcode::HalfAdd => (a + b).value,
            Opcode::HalfSubtract => (a - b).value,
            Opcode::HalfMultiply => (a * b).value,
            Opcode::HalfMultiplyAdd => a.mul_add(b, c).value,
            Opcode::HalfMinimum | Opcode::HalfMaximum if a.is_nan() => b,
            Opcode::HalfMinimum | Opcode::HalfMaximum if b.is_nan() => a,
            Opcode::HalfMinimum => a.minimum(b),
            Opcode::HalfMaximum => a.maximum(b),
            Opcode::HalfSet => return 0xffff * u64::from(passes(instruction, a.partial_cmp(&b))),
            _ => {
                soft::<Single>(operands[index])
                    .convert_r(mode(instruction.rounding), &mut false)
                    .value
            }
        };
        if result.is_nan() {
            CANONICAL_HALF_NAN.into()
        } else {
            result.to_bits() as u64
        }
    };
    half(1) << 16 | half(0)
}
