use heddle_hw::units::arithmetic::special::SpecialQueue;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "special-queue",
    summary: "Keeps beats with their rows, in order",
    run: |options| each_config(options, &["lanes=4"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SpecialQueue::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        for _ in 0..60 {
            let operation = random.operation(&[Action::Reciprocal], config);
            beats_of(operation, config)
                .for_each(|beat| source.push(beat, random.row(config.lanes())));
        }
        let mut held = VecDeque::new();
        while round.goes_on(!source.is_empty() || !held.is_empty())? {
            if let Some(row) = source.drive(&mut bench.push) {
                set_row(&mut bench.pushed_row, row);
            }
            sink.drive(&mut bench.pop);
            bench.settle()?;
            expect_eq!(bench, bench.pop.valid.val(), !held.is_empty());
            coverage.note("a full queue", !bench.push.ready.val());
            if let Some(beat) = sink.taken(&bench.pop)? {
                expect_eq!(bench, Some((beat, get_row(&bench.row))), held.pop_front());
            }
            held.extend(source.taken(&bench.push));
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
