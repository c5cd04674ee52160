use heddle_hw::units::double::{DoubleLane, DoubleUnit};
use heddle_hw::units::ieee::MULTIPLY_ADD_CYCLES;
use heddle_isa::Unit;

use super::drivers::{Case, check_port, each_opcode, pipelined};
use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    Testbench {
        name: "double-lane",
        summary: "Matches rustc_apfloat on every FP64 instruction",
        run: lane,
    },
    Testbench {
        name: "double-unit",
        summary: "Executes every FP64 instruction for a warp, on fewer lanes than the core has",
        run: |options| each_config(options, &["lanes=4 fp64_lanes=2"], unit),
    },
];

fn lane(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(DoubleLane::new(), options, |dut| &mut dut.clock)?;
    pipelined(
        &mut bench,
        &Case::many(Unit::Double, 320)?,
        MULTIPLY_ADD_CYCLES,
        |dut, valid, case| {
            (dut.valid.next, dut.operation.next) = (valid, case.operation);
            for (port, source) in dut.sources.iter_mut().zip(case.sources) {
                port.next = bits(source);
            }
        },
        |bench, case| {
            expect_eq!(bench, bench.result.val().to_u64(), case.result);
            Ok(())
        },
    )
}

fn unit(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(DoubleUnit::new(config), options, |dut| &mut dut.clock)?;
    check_port(
        &mut bench,
        config,
        |dut| (&mut dut.port, &mut dut.reset),
        |driver| each_opcode(driver, Unit::Double),
    )
}
