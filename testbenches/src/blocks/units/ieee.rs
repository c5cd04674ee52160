use fastrand::Rng;
use heddle_hw::units::ieee::*;
use heddle_isa::Rounding;
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::drivers::pipelined;
use crate::blocks::support::*;
use crate::numerics::formats::{BRAIN, DOUBLE, Format, HALF};
use crate::numerics::reference::mode;

pub const ALL: &[Testbench] = &[
    Testbench {
        name: "format-reader",
        summary: "Takes numbers of any format apart, into parts of the same value",
        run: |options| {
            reader(FloatFormat::HALF, HALF, 13, options)?;
            reader(FloatFormat::DOUBLE, DOUBLE, 53, options)?;
            reader(FloatFormat::BRAIN, BRAIN, 13, options)
        },
    },
    Testbench {
        name: "float-comparator",
        summary: "Orders doubles as the host does",
        run: comparator,
    },
    Testbench {
        name: "result-rounder",
        summary: "Rounds any scaled integer to a float, as rustc_apfloat does",
        run: rounder,
    },
    Testbench {
        name: "multiply-adder",
        summary: "Matches rustc_apfloat's fused multiply-add of doubles",
        run: multiply_adder,
    },
];

/// Whether the parts stand for this number.
pub fn stand_for(parts: FloatParts, value: f64) -> bool {
    let power = parts.exponent.index() as i32 - EXPONENT_BIAS;
    let magnitude = match parts {
        _ if parts.is_nan => return value.is_nan(),
        _ if parts.is_infinite => f64::INFINITY,
        _ => {
            parts.significand.to_u64() as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)
        }
    };
    (magnitude, parts.negative) == (value.abs(), value.is_sign_negative())
}

fn parts_of(double: u64) -> FloatParts {
    let (value, field) = (f64::from_bits(double), double >> 52 & 0x7ff);
    FloatParts {
        negative: value.is_sign_negative(),
        is_infinite: value.is_infinite(),
        is_nan: value.is_nan(),
        exponent: biased(field.max(1) as i32 - 1075),
        significand: bits(double & ones(52) | field.min(1) << 52),
    }
}

fn reader(widths: FloatFormat, format: Format, precision: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(FormatReader::new(widths, precision), options)?;
    let mut random = Rng::with_seed(1);
    for number in format
        .corners()
        .into_iter()
        .chain((0..100).map(|_| format.any(&mut random)))
    {
        bench.number.next = bits(number);
        bench.settle()?;
        require!(
            bench,
            stand_for(bench.parts.val(), format.decode(number)),
            "{number:x} is misread"
        );
    }
    Ok(())
}

fn comparator(options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(FloatComparator::default(), options)?;
    let mut random = Random::default();
    for [a, b, ..] in DOUBLE
        .pairs()
        .into_iter()
        .step_by(3)
        .map(|it| it.map(|bits| bits as u64))
    {
        let modifiers = random.modifiers();
        (bench.a.next, bench.b.next, bench.modifiers.next) = (parts_of(a), parts_of(b), modifiers);
        bench.settle()?;
        let [a, b] = [a, b].map(f64::from_bits);
        let passes = a
            .partial_cmp(&b)
            .map(|order| has(modifiers.compare, (order as i8 + 1) as usize));
        expect_eq!(
            bench,
            bench.passes.val(),
            passes.unwrap_or(modifiers.unordered)
        );
        if passes.is_some() {
            expect_eq!(bench, bench.precedes.val(), a.total_cmp(&b).is_lt());
        }
    }
    Ok(())
}

fn rounder(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ResultRounder::<32>::new(24), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    let mut case = |rounding: Rounding| {
        let power = random.pick(&[-190, -160, -20, 90]) + random.below(40) as i32;
        (random.word(), power, random.chance(50), rounding)
    };
    let cases = Vec::from_iter((0..600).map(|index| case(Rounding::ALL[index % 4])));
    pipelined(
        &mut bench,
        &cases,
        ROUNDER_CYCLES,
        |dut, valid, &(magnitude, power, negative, rounding)| {
            dut.magnitude.next = magnitude.to_bits();
            dut.number.next = Unrounded {
                valid,
                negative,
                is_infinite: false,
                exponent: biased(power),
                format: FloatFormat::SINGLE.result(),
                rounding: ROUNDINGS[rounding as usize],
            };
        },
        |bench, &(magnitude, power, negative, rounding)| {
            let exact = Double::from_u128(magnitude.into()).value.scalbn(power);
            let expected: Single = if negative { -exact } else { exact }
                .convert_r(mode(rounding), &mut false)
                .value;
            let found = bench.rounded.val();
            expect_eq!(
                bench,
                (found.negative, found.magnitude.to_u64()),
                (negative, expected.abs().to_bits() as u64)
            );
            Ok(())
        },
    )
}

fn multiply_adder(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(MultiplyAdder::<166>::new(), options, |dut| &mut dut.clock)?;
    let mut random = Rng::with_seed(1);
    let cases = Vec::from_iter(
        (0..300).map(|index| (DOUBLE.triple(&mut random), Rounding::ALL[index % 4])),
    );
    pipelined(
        &mut bench,
        &cases,
        MULTIPLY_ADD_CYCLES,
        |dut, valid, &(sources, rounding)| {
            [dut.x.next, dut.y.next, dut.z.next] = sources.map(parts_of);
            (dut.valid.next, dut.format.next) = (valid, FloatFormat::DOUBLE.result());
            dut.rounding.next = ROUNDINGS[rounding as usize];
        },
        |bench, &(sources, rounding)| {
            let [x, y, z] = sources.map(|it| Double::from_bits(it.into()));
            let (expected, found) = (x.mul_add_r(y, z, mode(rounding)).value, bench.rounded.val());
            if !expected.is_nan() {
                expect_eq!(
                    bench,
                    u64::from(found.negative) << 63 | found.magnitude.to_u64(),
                    expected.to_bits() as u64
                );
            }
            Ok(())
        },
    )
}
