use fastrand::Rng;
use heddle_hw::units::ieee::{FloatParts, biased};
use heddle_hw::units::tensor::{DOT_PRODUCT_CYCLES, DotProduct, FactorReader, TensorUnit};
use heddle_isa::{Factors, Instruction, Opcode};

use super::drivers::{PortDriver, check_port, operation_of, pipelined};
use super::ieee::stand_for;
use crate::blocks::support::*;
use crate::numerics::matrices::{dot, elements, exponent, multiply_add, random_fragments};

pub const ALL: &[Testbench] = &[
    Testbench {
        name: "factor-reader",
        summary: "Finds the bytes, halves or tf32 in a word of either matrix",
        run: |options| each_size(options, &[0, 1], reader),
    },
    Testbench {
        name: "dot-product",
        summary: "Keeps the rule for cutting off and adding up the terms, bit for bit",
        run: dot_product,
    },
    Testbench {
        name: "tensor-unit",
        summary: "Multiplies a warp's matrices, in which a thread that does not execute holds zeros",
        run: |options| each_config(options, &["lanes=16 tensor_cores=1"], unit),
    },
];

fn reader(side: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(FactorReader::new(side == 0), options)?;
    let mut random = Random::default();
    for &factors in Factors::ALL.iter().cycle().take(300) {
        let word = random.word();
        (bench.word.next, bench.types.next) = (word.to_bits(), FACTORS[factors as usize]);
        bench.settle()?;
        let expected = elements(factors, side as usize, word)
            .into_iter()
            .chain([0.0; 3]);
        let is_right = bench
            .elements
            .iter()
            .zip(expected)
            .all(|(found, value)| stand_for(found.val(), value));
        require!(bench, is_right, "{word:x} is misread as {factors:?}");
    }
    Ok(())
}

/// A float has 12 bits below its point, and an integer none.
fn parts_of(factors: Factors, value: f64) -> FloatParts {
    let finite = if value.is_finite() { value.abs() } else { 1.0 };
    let power = factors
        .signs()
        .map_or(exponent(factors, finite) - 12, |_| 0);
    FloatParts {
        negative: value.is_sign_negative(),
        is_infinite: value.is_infinite(),
        is_nan: value.is_nan(),
        exponent: biased(power),
        significand: bits((finite / 2f64.powi(power)) as u64),
    }
}

fn dot_product(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(DotProduct::new(), options, |dut| &mut dut.clock)?;
    let mut random = Rng::with_seed(1);
    let case = |index: usize| {
        let factors = Factors::ALL[if index.is_multiple_of(4) {
            3 + index / 4 % 4
        } else {
            index % 3
        }];
        let warp = random_fragments(&mut random, factors);
        (
            factors,
            [4, 6].map(|register| [0, 1, 2, 3].map(|thread| warp[thread][register])),
            warp[0][0],
        )
    };
    pipelined(
        &mut bench,
        &Vec::from_iter((0..300).map(case)),
        DOT_PRODUCT_CYCLES,
        |dut, valid, &(factors, lines, c)| {
            (dut.valid.next, dut.is_integer.next, dut.c.next) =
                (valid, factors.signs().is_some(), c.to_bits());
            for (side, ports) in [&mut dut.a, &mut dut.b].into_iter().enumerate() {
                let values = lines[side].into_iter().flat_map(|it| {
                    elements(factors, side, it)
                        .into_iter()
                        .chain([0.0; 3])
                        .take(4)
                });
                ports
                    .iter_mut()
                    .zip(values)
                    .for_each(|(port, value)| port.next = parts_of(factors, value));
            }
        },
        |bench, &(factors, [row, column], c)| {
            expect_eq!(
                bench,
                bench.result.val().to_u32(),
                dot(factors, row, column, c)
            );
            Ok(())
        },
    )
}

fn unit(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(TensorUnit::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Rng::with_seed(2);
    let fill = |driver: &mut PortDriver<_>| {
        for &factors in &Factors::ALL[..5] {
            let (warp, mask) = (random_fragments(&mut random, factors), driver.mask());
            let executing = std::array::from_fn(|thread| {
                if has(mask, thread) {
                    warp[thread]
                } else {
                    [0; 7]
                }
            });
            let sources = warp.map(|[c0, c1, c2, c3, a0, a1, b]| {
                [[a0, a1, 0, 0], [b, 0, 0, 0], [c0, c1, c2, c3]]
            });
            let mut instruction = Instruction::new(Opcode::MatrixMultiplyAdd);
            instruction.factors = factors;
            driver.push(
                operation_of(instruction)?,
                mask,
                sources
                    .into_iter()
                    .zip(multiply_add(factors, &executing))
                    .collect(),
            );
        }
        Ok(())
    };
    check_port(
        &mut bench,
        config,
        |dut| (&mut dut.port, &mut dut.reset),
        fill,
    )
}
