use heddle_hw::units::half::{HalfLane, HalfUnit};
use heddle_hw::units::ieee::MULTIPLY_ADD_CYCLES;
use heddle_isa::Unit;

use super::drivers::{Case, check_port, each_opcode, pipelined};
use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    Testbench {
        name: "half-lane",
        summary: "Matches rustc_apfloat on every instruction, in f16 and bf16",
        run: lane,
    },
    Testbench {
        name: "half-unit",
        summary: "Executes every instruction on both halves of each thread's registers",
        run: |options| each_config(options, &["lanes=2 half=true"], unit),
    },
];

fn lane(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(HalfLane::new(), options, |dut| &mut dut.clock)?;
    pipelined(
        &mut bench,
        &Case::many(Unit::Half, 900)?,
        MULTIPLY_ADD_CYCLES,
        |dut, valid, case| {
            (dut.valid.next, dut.operation.next, dut.single.next) =
                (valid, case.operation, bits(case.sources[0]));
            for (port, source) in dut.sources.iter_mut().zip(case.sources) {
                port.next = bits(source & 0xffff);
            }
        },
        |bench, case| {
            expect_eq!(
                bench,
                bench.widens.val(),
                case.operation.action == Action::HalfToFloat
            );
            match bench.widens.val() {
                true => expect_eq!(bench, bench.wide.val().to_u64(), case.result),
                false => expect_eq!(bench, bench.result.val().to_u64(), case.result & 0xffff),
            }
            Ok(())
        },
    )
}

fn unit(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(HalfUnit::new(config), options, |dut| &mut dut.clock)?;
    check_port(
        &mut bench,
        config,
        |dut| (&mut dut.port, &mut dut.reset),
        |driver| each_opcode(driver, Unit::Half),
    )
}
