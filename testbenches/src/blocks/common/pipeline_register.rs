use heddle_hw::common::PipelineRegister;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "pipeline-register",
    summary: "Passes an item each cycle, and holds one that is not taken",
    run,
};

fn run(options: &Options) -> Result<()> {
    let dut = PipelineRegister::<Word>::default();
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(2) {
        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        (0..100).for_each(|_| source.push(random.bits(), ()));
        let mut held = None;
        while round.goes_on(!source.is_empty() || held.is_some())? {
            source.drive(&mut bench.push);
            sink.drive(&mut bench.pop);
            bench.settle()?;

            expect_eq!(bench, bench.pop.valid.val(), held.is_some());
            let left = sink.taken(&bench.pop)?;
            if left.is_some() {
                expect_eq!(bench, left, held.take());
            }
            expect_eq!(bench, bench.push.ready.val(), held.is_none());
            if let Some((item, ())) = source.taken(&bench.push) {
                coverage.note("an item in as one leaves", left.is_some());
                held = Some(item);
            }
            bench.tick()?;
        }
        coverage.note("a reset that drops an item", held.is_some());
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
