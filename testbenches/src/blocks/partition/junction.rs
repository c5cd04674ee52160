use heddle_hw::partition::Junction;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "junction",
    summary: "Passes on whole instructions, and brings each result back to its warp's partition",
    run: |options| each_config(options, &["lanes=8 schedulers=4", "lanes=16"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Junction::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, partitions) = (Random::default(), config.schedulers() as usize);
    for mut round in rounds(1) {
        let mut sources = Vec::from_iter((0..partitions).map(|_| Source::new(&mut random)));
        for source in &mut sources {
            for part in 0..16 {
                let mut operation = random.operation(&[Action::Load32], config);
                operation.destination.warp = random.below(config.scheduler_warps()).to_bits();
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
            let [written, done] = [(); 2].map(|()| random.destination(config.warps()));
            let (writes, completes) = (random.chance(60), random.chance(60));
            (bench.beat.ready.next, bench.writes.next) = (random.chance(70), writes);
            bench.write.next.destination = written;
            bench.completion.next = random.completion(completes.then_some(done));
            bench.settle()?;

            let mut passed = None;
            for (partition, source) in sources.iter_mut().enumerate() {
                if let Some((mut beat, rows)) = source.taken(&bench.beats[partition]) {
                    expect_eq!(
                        bench,
                        (passed, midway.unwrap_or(partition)),
                        (None, partition)
                    );
                    expect_eq!(bench, get_rows(&bench.operands), rows);
                    let warp = &mut beat.operation.destination.warp;
                    *warp = (warp.index() * partitions + partition).to_bits();
                    midway = (!beat.last || beat.operation.part.more).then_some(partition);
                    passed = Some(beat);
                }
                let local = |it: Destination| {
                    let warp = (it.warp.index() / partitions).to_bits();
                    (it.warp.index() % partitions == partition)
                        .then_some(Destination { warp, ..it })
                };
                let write = bench.partition_write.val().destination;
                let write = bench.partition_writes[partition].val().then_some(write);
                expect_eq!(bench, write, local(written).filter(|_| writes));
                let completion = completed(bench.completions[partition].val());
                expect_eq!(bench, completion, local(done).filter(|_| completes));
            }
            let moves = bench.beat.valid.val() && bench.beat.ready.val();
            expect_eq!(bench, moves.then(|| bench.beat.payload.val()), passed);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
