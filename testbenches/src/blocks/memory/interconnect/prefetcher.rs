use heddle_hw::memory::interconnect::CodePrefetcher;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "code-prefetcher",
    summary: "Asks once for each of the sixteen lines after a fetch, and starts afresh after a jump",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(CodePrefetcher::new(), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    let fetches = [
        (100, 101..117),
        (101, 117..118),
        (110, 118..127),
        (500, 501..517),
        (90, 91..107),
    ];
    for (fetched, expected) in fetches {
        bench.fetched.next = bits(fetched);
        pulse(&mut bench, |dut| &mut dut.fetches)?;
        let (mut asked, mut unanswered, mut round) = (Vec::new(), 0, Round::whole());
        while round.goes_on(bench.asks.val() || unanswered > 0)? {
            expect_eq!(bench, bench.quiet.val(), unanswered == 0);
            let (taken, answered) = (
                bench.asks.val() && random.chance(70),
                unanswered > 0 && random.chance(40),
            );
            asked.extend(taken.then(|| bench.line.val().to_u32()));
            unanswered += i32::from(taken) - i32::from(answered);
            (bench.taken.next, bench.answered.next) = (taken, answered);
            bench.tick()?;
        }
        (bench.taken.next, bench.answered.next) = (false, false);
        expect_eq!(bench, asked, Vec::from_iter(expected));
    }
    bench.fetched.next = bits(7);
    pulse(&mut bench, |dut| &mut dut.fetches)?;
    pulse(&mut bench, |dut| &mut dut.stopped)?;
    bench.settle()?;
    expect_eq!(bench, bench.asks.val(), false);
    Ok(())
}
