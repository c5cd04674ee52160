use heddle_hw::common::ValidLine;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "valid-line",
    summary: "Gives each bit back after its number of cycles, unless a reset comes first",
    run: |options| {
        let mut bench = Bench::clocked(ValidLine::<3>::default(), options, |dut| &mut dut.clock)?;
        let (mut random, mut stages) = (Random::default(), [false; 3]);
        for _ in 0..100 {
            let (early, reset) = (random.chance(60), random.chance(8));
            (bench.early.next, bench.reset.next) = (early, reset);
            bench.tick()?;
            stages = [early, stages[0], stages[1]].map(|it| it && !reset);
            expect_eq!(bench, bench.late.val(), stages[2]);
        }
        Ok(())
    },
};
