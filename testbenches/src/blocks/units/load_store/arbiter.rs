use heddle_hw::units::load_store::LoadStoreArbiter;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "load-store-arbiter",
    summary: "Passes on whole instructions, from one partition at a time",
    run: |options| each_config(options, &["lanes=8 schedulers=4", "lanes=16"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(LoadStoreArbiter::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, partitions) = (Random::default(), config.schedulers() as usize);
    for mut round in rounds(1) {
        let mut sources = Vec::from_iter((0..partitions).map(|_| Source::new(&mut random)));
        for source in &mut sources {
            for part in 0..16 {
                let mut operation = random.operation(&[Action::Load32], config);
                operation.part.more = part % 4 == 1;
                beats_of(operation, config).for_each(|beat| source.push(beat, random.rows(config)));
            }
        }
        // The partition whose instruction has begun.
        let mut midway = None;
        while round.goes_on(sources.iter().any(|it| !it.is_empty()))? {
            for (partition, source) in sources.iter_mut().enumerate() {
                if let Some(rows) = source.drive(&mut bench.dut.beats[partition]) {
                    set_rows(&mut bench.dut.rows[partition], rows);
                }
            }
            bench.beat.ready.next = random.chance(70);
            bench.settle()?;

            let mut passed = None;
            for (partition, source) in sources.iter_mut().enumerate() {
                if let Some((beat, rows)) = source.taken(&bench.beats[partition]) {
                    expect_eq!(
                        bench,
                        (passed, midway.unwrap_or(partition)),
                        (None, partition)
                    );
                    expect_eq!(bench, get_rows(&bench.operands), rows);
                    midway = (!beat.last || beat.operation.part.more).then_some(partition);
                    passed = Some(beat);
                }
            }
            let moves = bench.beat.valid.val() && bench.beat.ready.val();
            expect_eq!(bench, moves.then(|| bench.beat.payload.val()), passed);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
