use heddle_hw::common::Occupancy;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "occupancy",
    summary: "Counts what enters and leaves, and says when one place or none is left",
    run: |options| each_size(options, &[5, 1], check),
};

fn check(capacity: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Occupancy::new(capacity), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage, mut count) = (Random::default(), Coverage::default(), 0);
    for _ in 0..400 {
        let (leaves, reset) = (count > 0 && random.chance(50), random.chance(2));
        let enters = (count < capacity || leaves) && random.chance(60);
        (bench.enters.next, bench.leaves.next, bench.reset.next) = (enters, leaves, reset);
        bench.tick()?;
        count = (count + u32::from(enters) - u32::from(leaves)) * u32::from(!reset);
        expect_eq!(
            bench,
            [bench.empty.val(), bench.nearly_full.val(), bench.full.val()],
            [0, capacity - 1, capacity].map(|it| it == count)
        );
        coverage.note("full", count == capacity);
    }
    coverage.complete()
}
