use heddle_hw::core::issue::scoreboard::ReadGuard;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "read-guard",
    summary: "Keeps a warp from any unit at which it could overtake an instruction that has yet to read",
    run: |options| {
        each_config(
            options,
            &["warps=7", "warps=64 collectors=1", "warps=3 issue_width=2"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ReadGuard::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for _ in 0..3 {
        // By unit. A warp is here once for each of its instructions.
        let mut unread: [Vec<usize>; 2] = Default::default();
        for _ in 0..100 {
            for (unit, unread) in unread.iter_mut().enumerate() {
                let issued = random
                    .maybe(40, 0..config.warps() as usize)
                    .filter(|_| unread.len() < 7);
                let is_pair = config.issue_width() > 1 && random.chance(50);
                bench.entered[unit].next = random.warp_count(issued, is_pair);
                let index = random.maybe(50, 0..unread.len());
                bench.collected[unit].next = random.event(index.map(|it| unread.remove(it)));
                unread.extend(issued.iter().chain(issued.iter().filter(|_| is_pair)));
            }
            bench.tick()?;
            let [accessing, computing] = unread.each_ref().map(|it| set_of(it.iter().copied()));
            expect_eq!(
                bench,
                [0, 1].map(|unit| bench.held[unit].val().to_u64()),
                [computing, accessing]
            );
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
