use heddle_hw::common::Turns;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "turns",
    summary: "Leaves a client its turn until it has finished, and then goes round",
    run: |options| each_size(options, &[5, 1, 32], check),
};

fn check(clients: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Turns::new(clients), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for _ in 0..4 {
        let mut last = None;
        for _ in 0..100 {
            let (requests, finished) = (random.set(clients), random.chance(40));
            (bench.requests.next, bench.finished.next) = (bits(requests), finished);
            bench.tick()?;
            if finished || !has(requests, last.unwrap_or(0)) {
                last = next_in_turn(requests, last).or(last);
            }
            expect_eq!(bench, bench.holder.val().index(), last.unwrap_or(0));
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
