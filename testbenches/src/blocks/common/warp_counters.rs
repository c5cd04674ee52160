use heddle_hw::common::WarpCounters;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "warp-counters",
    summary: "Knows which warps have had more instructions enter than leave",
    run: |options| each_size(options, &[3, 1], check),
};

const MOST: u32 = 8;

fn check(warps: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(WarpCounters::new(warps, MOST), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let all = 0..warps as usize;
    for _ in 0..3 {
        let (mut counts, mut pace) = (vec![0; all.len()], Pace::new(&mut random));
        for _ in 0..300 {
            let count = 1 + u32::from(random.chance(20));
            let enters = random.maybe(50, all.clone().filter(|&it| counts[it] + count <= MOST));
            let leaves = random.maybe(
                100 * u32::from(pace.go()),
                all.clone().filter(|&it| counts[it] > 0),
            );
            bench.enter.next = random.warp_count(enters, count == 2);
            bench.leaves.next = random.event(leaves);
            bench.tick()?;
            leaves.into_iter().for_each(|it| counts[it] -= 1);
            coverage.note(
                "one enters as the last leaves",
                enters.is_some_and(|it| leaves == enters && counts[it] == 0),
            );
            enters.into_iter().for_each(|it| counts[it] += count);
            coverage.note("the most", counts.contains(&MOST));
            expect_eq!(
                bench,
                bench.any.val(),
                set_of(all.clone().filter(|&it| counts[it] > 0))
            );
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
