mod bit_counter;
mod curves;
mod queue;

use heddle_hw::units::arithmetic::special::{SpecialLane, SpecialPipe};
use heddle_isa::Unit;

use super::float::{Case, ago, stream};
use crate::blocks::support::*;
use crate::numerics::special::error;

pub const ALL: &[Testbench] = &[
    bit_counter::TESTBENCH,
    queue::TESTBENCH,
    curves::REDUCER,
    curves::INTERPOLATOR,
    Testbench {
        name: "special-lane",
        summary: "Keeps each function within its error bound, ten cycles later",
        run: lane,
    },
    Testbench {
        name: "special-pipe",
        summary: "Takes a beat in parts, with any gaps, and gives each thread its own result",
        run: |options| each_config(options, &["lanes=8", "lanes=1"], pipe),
    },
];

fn lane(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SpecialLane::new(), options, |dut| &mut dut.clock)?;
    bench.due.next = true;
    let drive = |dut: &mut SpecialLane, cases: &[&Case]| {
        (dut.action.next, dut.a.next) = (ago(cases, 0).action, ago(cases, 0).operands().a);
        Ok(())
    };
    let cases = Case::many(Unit::Special, 150)?;
    stream(&mut bench, 10, &cases, drive, |bench, case| {
        let result = bench.result.val().to_u32();
        error(case.instruction.opcode, case.words[0], result).map(drop)
    })
}

fn pipe(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SpecialPipe::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    // A reset abandons a beat that has begun.
    pulse(&mut bench, |dut| &mut dut.take)?;
    pulse(&mut bench, |dut| &mut dut.reset)?;

    let mut beats: VecDeque<_> = (Case::many(Unit::Special, 5)?.into_iter())
        .map(|case| {
            let row = (0..config.lanes()).map(|_| case.with_new_operands(&mut random).words[0]);
            (case, row.collect::<Vec<_>>())
        })
        .collect();
    let (mut pace, mut part, mut due) = (Pace::new(&mut random), 0, VecDeque::new());
    let parts = config.lanes().min(4);
    while !beats.is_empty() || !due.is_empty() {
        bench.take.next = !beats.is_empty() && pace.go();
        if let Some((case, row)) = beats.front() {
            bench.action.next = case.action;
            set_row(&mut bench.operands, row);
        }
        bench.settle()?;
        expect_eq!(bench, bench.last_part.val(), part % parts == parts - 1);
        if bench.take.val() {
            part += 1;
            let finished = beats.pop_front_if(|_| part % parts == 0);
            due.extend(finished.map(|beat| (bench.cycle() + 10, beat)));
        }
        if let Some((_, (case, row))) = due.pop_front_if(|(cycle, _)| *cycle == bench.cycle()) {
            for (a, result) in row.into_iter().zip(get_row(&bench.results)) {
                error(case.instruction.opcode, a, result)?;
            }
        }
        bench.tick()?;
    }
    Ok(())
}
