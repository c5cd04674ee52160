use heddle_hw::issue::scoreboard::ReadGuard;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "read-guard",
    summary: "Marks a warp from the issue of an instruction until its last read",
    run: |options| {
        each_config(
            options,
            &[
                "warps=7 collectors=4",
                "warps=64 collectors=1",
                "warps=3 issue_width=2",
            ],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ReadGuard::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for _ in 0..3 {
        // A warp is here once for each of its instructions.
        let mut reading = Vec::new();
        for _ in 0..100 {
            let issued = random.maybe(
                80,
                (0..config.warps() as usize).filter(|warp| !reading.contains(warp)),
            );
            bench.issued.next = random.event(issued);
            for collected in &mut bench.collected {
                let index = random.maybe(20, 0..reading.len());
                collected.next = random.event(index.map(|index| reading.remove(index)));
            }
            bench.twice.next = config.issue_width() > 1 && random.chance(50);
            reading.extend(
                issued
                    .iter()
                    .chain(issued.iter().filter(|_| bench.twice.next)),
            );
            bench.tick()?;
            expect_eq!(
                bench,
                bench.reading.val().to_u64(),
                set_of(reading.iter().copied())
            );
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
