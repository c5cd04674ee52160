use heddle_hw::units::load_store::{BeatWidener, widened};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "beat-widener",
    summary: "Gathers beats until it has a thread for each bank of shared memory",
    run: |options| {
        each_config(
            options,
            &[
                "lanes=2 shared_banks=8",
                "lanes=4 shared_banks=16",
                "lanes=8",
            ],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(BeatWidener::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, wide) = (Random::default(), &widened(config));
    let (mut source, mut sink, mut expected) = (
        Source::new(&mut random),
        Sink::new(&mut random),
        VecDeque::new(),
    );
    for _ in 0..12 {
        let (operation, threads) = (
            random.operation(&MEMORY_ACTIONS, config),
            [(); 3].map(|()| random.row(32)),
        );
        let with_rows = |beat: Beat, lanes: u32| {
            (
                beat,
                threads
                    .each_ref()
                    .map(|it| it[beat.first_thread.index()..][..lanes as usize].to_vec()),
            )
        };
        for (beat, rows) in beats_of(operation, config).map(|it| with_rows(it, config.lanes())) {
            source.push(beat, rows);
        }
        expected.extend(beats_of(operation, wide).map(|it| with_rows(it, wide.lanes())));
    }
    let mut round = Round::whole();
    while round.goes_on(!expected.is_empty())? {
        if let Some(rows) = source.drive(&mut bench.narrow) {
            set_rows(&mut bench.narrow_operands, rows);
        }
        sink.drive(&mut bench.wide);
        bench.settle()?;
        source.taken(&bench.narrow);
        if let Some(beat) = sink.taken(&bench.wide)? {
            let (wanted, rows) = expected.pop_front().context("a beat too many")?;
            let lanes = if config.skips_empty_beats() {
                beat.lanes
            } else {
                bits(ones(wide.lanes()))
            };
            let seen = |rows: Rows| rows.map(|it| active(&it, lanes));
            expect_eq!(
                bench,
                (beat, seen(get_rows(&bench.wide_operands))),
                (wanted, seen(rows))
            );
        }
        bench.tick()?;
    }
    Ok(())
}
