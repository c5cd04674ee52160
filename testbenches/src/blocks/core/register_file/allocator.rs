use heddle_hw::core::register_file::CollectorAllocator;

use super::{random_task, serves};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "collector-allocator",
    summary: "Gives each instruction to the one collector that its unit has for its warp",
    run: |options| {
        each_config(
            options,
            &["collectors=4", "collectors=2", "collectors=1"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(CollectorAllocator::new(config), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let count = config.collectors();
    for mut round in rounds(1) {
        let mut sources = base_units().map(|unit| {
            let mut source = Source::new(&mut random);
            (0..80).for_each(|_| source.push(random_task(&mut random, unit, config), ()));
            source
        });
        let mut last_winner = None;
        while round.goes_on(!sources.iter().all(Source::is_empty))? {
            let ready = random.set(count);
            for collector in 0..count as usize {
                bench.collectors[collector].ready.next = has(ready, collector);
            }
            let offered = [
                sources[0].drive(&mut bench.tasks[0]).is_some(),
                sources[1].drive(&mut bench.tasks[1]).is_some(),
            ];
            bench.settle()?;

            let taken = [
                sources[0].taken(&bench.tasks[0]),
                sources[1].taken(&bench.tasks[1]),
            ];
            let given = set_of((0..count as usize).filter(|&it| bench.collectors[it].valid.val()));
            expect_eq!(
                bench,
                given.count_ones() as usize,
                taken.iter().flatten().count()
            );
            let contended = count == 1 && offered == [true; 2] && ready != 0;
            coverage.note("both units at once", contended || given.count_ones() == 2);
            if contended {
                let winner = taken.iter().position(Option::is_some);
                require!(
                    bench,
                    winner.is_some() && winner != last_winner,
                    "the units do not take turns"
                );
                last_winner = winner;
            }
            for (index, unit) in base_units().into_iter().enumerate() {
                let serving =
                    Vec::from_iter((0..count as usize).filter(|&it| serves(it, unit, config)));
                let warp = bench.tasks[index].payload.val().operation.destination.warp;
                let own = serving[warp.index() % serving.len()];
                if !contended {
                    expect_eq!(
                        bench,
                        taken[index].is_some(),
                        offered[index] && has(ready, own)
                    );
                }
                if let Some((task, ())) = taken[index] {
                    let arrived = has(given, own).then(|| bench.collectors[own].payload.val());
                    expect_eq!(bench, arrived, Some(task));
                }
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
