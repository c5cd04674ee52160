//! What `mma` gives by the rule in docs/units.md, worked out in doubles, which hold every term exactly.

use std::array;

use anyhow::{Result, ensure};
use fastrand::Rng;
use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::{Factors, Instruction, Opcode, Operand, Register};
use heddle_sim::Device;
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::formats::{BRAIN, Format, HALF, SINGLE};
use super::run_body;

/// A warp's registers, by thread: the four of `c`, the two of `a`, and `b`.
pub type Fragments = [[u32; 7]; 32];

fn format(factors: Factors) -> Format {
    match factors {
        Factors::Half => HALF,
        Factors::Brain => BRAIN,
        _ => SINGLE,
    }
}

/// The numbers in a word of `a`, for which `side` is 0, or of `b`.
pub(crate) fn elements(factors: Factors, side: usize, word: u32) -> Vec<f64> {
    match factors.signs() {
        Some(signs) if signs[side] => word.to_le_bytes().map(|it| f64::from(it as i8)).into(),
        Some(_) => word.to_le_bytes().map(f64::from).into(),
        None if factors == Factors::TensorFloat => vec![SINGLE.decode((word & !0x1fff).into())],
        None => [word & 0xffff, word >> 16]
            .map(|it| format(factors).decode(it.into()))
            .into(),
    }
}

/// The power of two of a finite float's leading one, or of the place before a subnormal's point.
pub(crate) fn exponent(factors: Factors, value: f64) -> i32 {
    ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - format(factors).bias() as i32)
}

/// `c` plus the product of a row and a column.
pub(crate) fn dot(factors: Factors, row: [u32; 4], column: [u32; 4], c: u32) -> u32 {
    let numbers = |side, words: [u32; 4]| {
        words
            .into_iter()
            .flat_map(move |it| elements(factors, side, it))
    };
    let pairs = numbers(0, row).zip(numbers(1, column));
    if factors.signs().is_some() {
        return c.wrapping_add_signed(pairs.map(|(x, y)| x * y).sum::<f64>() as i32);
    }
    let c = SINGLE.decode(c.into());
    let products = pairs.map(|(x, y)| (x * y, exponent(factors, x) + exponent(factors, y)));
    let mut terms = Vec::from_iter(products.chain([(c, exponent(Factors::TensorFloat, c))]));
    terms.retain(|&(term, _)| term != 0.0);
    let unit = 2f64.powi(terms.iter().map(|it| it.1).max().unwrap_or(0) - 24);
    let is_finite = terms.iter().all(|it| it.0.is_finite());
    let cut = |term: f64| {
        if is_finite {
            (term / unit).trunc() * unit
        } else {
            term
        }
    };
    match terms.iter().map(|it| cut(it.0)).sum::<f64>() {
        sum if sum.is_nan() => CANONICAL_NAN,
        0.0 => 0,
        sum if sum.abs() >= 2f64.powi(128) => (sum as f32).to_bits(),
        sum => {
            let soft = Double::from_bits(sum.to_bits().into());
            FloatConvert::<Single>::convert_r(soft, Round::TowardZero, &mut false)
                .value
                .to_bits() as u32
        }
    }
}

/// Each thread's four results.
pub fn multiply_add(factors: Factors, warp: &Fragments) -> [[u32; 4]; 32] {
    let line =
        |quad: usize, register: usize| array::from_fn(|word| warp[4 * quad + word][register]);
    array::from_fn(|thread| {
        array::from_fn(|part| {
            let (row, column) = (
                line(thread / 4, 4 + part / 2),
                line(thread % 4 * 2 + part % 2, 6),
            );
            dot(factors, row, column, warp[thread][part])
        })
    })
}

/// Numbers of like size, of any size, or tiny, with now and then a corner among them.
pub fn random_fragments(random: &mut Rng, factors: Factors) -> Fragments {
    let style = random.u8(..4);
    let mut number = |format: Format| match style {
        _ if random.u8(..60) == 0 => format.corner(random),
        0 => format.any(random),
        1 => format
            .encode((random.f64() - 0.5) * 2f64.powi(-format.bias() as i32 * random.i32(0..2))),
        _ => format.encode(random.f64() * 8.0 - 4.0),
    } as u32;
    array::from_fn(|_| {
        array::from_fn(|register| match factors {
            _ if register < 4 || factors == Factors::TensorFloat => number(SINGLE),
            _ => number(format(factors)) << 16 ^ number(format(factors)),
        })
    })
}

/// Checks `mma` bit for bit, on so many warps for each type.
pub fn check(device: &mut Device, warps: usize, seed: u64) -> Result<()> {
    let mut random = Rng::with_seed(seed);
    let register = |index| Register::new(index).unwrap_or(Register::ZERO);
    for &factors in Factors::ALL {
        let mut instruction = Instruction::new(Opcode::MatrixMultiplyAdd);
        (instruction.factors, instruction.dest, instruction.c) =
            (factors, register(0), register(0));
        (instruction.a, instruction.b) = (register(4), Operand::Register(register(6)));
        let cases = Vec::from_iter((0..warps).map(|_| random_fragments(&mut random, factors)));
        let results = run_body(device, &instruction.to_string(), 7, cases.as_flattened())?;
        for (case, found) in cases.iter().zip(results.chunks(32)) {
            let expected = multiply_add(factors, case);
            ensure!(
                found == expected,
                "`{instruction}` of {case:x?} gives {found:x?}, not {expected:x?}"
            );
        }
    }
    Ok(())
}
