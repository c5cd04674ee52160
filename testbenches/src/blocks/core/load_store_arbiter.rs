use heddle_hw::core::LoadStoreArbiter;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "load-store-arbiter",
    summary: "Passes on whole instructions, and shows each result to every partition",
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
                if let Some(rows) = source.drive(&mut bench.dut.ports[partition].beat) {
                    set_rows(&mut bench.dut.ports[partition].operands, rows);
                }
            }
            let [written, done] = [(); 2].map(|()| random.destination(config.warps()));
            let (writes, completes) = (random.chance(60), random.chance(60));
            (bench.unit.beat.ready.next, bench.unit.write.valid.next) = (random.chance(70), writes);
            bench.unit.write.payload.next.destination = written;
            bench.unit.completion.next = random.completion(completes.then_some(done));
            let free = random.set(config.schedulers());
            for (partition, port) in bench.ports.iter_mut().enumerate() {
                port.write.ready.next = has(free, partition);
            }
            bench.settle()?;
            expect_eq!(
                bench,
                bench.unit.write.ready.val(),
                free == ones(config.schedulers())
            );

            let mut passed = None;
            for (partition, source) in sources.iter_mut().enumerate() {
                if let Some((beat, rows)) = source.taken(&bench.ports[partition].beat) {
                    expect_eq!(
                        bench,
                        (passed, midway.unwrap_or(partition)),
                        (None, partition)
                    );
                    expect_eq!(bench, get_rows(&bench.unit.operands), rows);
                    midway = (!beat.last || beat.operation.part.more).then_some(partition);
                    passed = Some(beat);
                }
                let UnitPort {
                    write, completion, ..
                } = &bench.ports[partition];
                let shown = write.valid.val().then(|| write.payload.val().destination);
                expect_eq!(bench, shown, writes.then_some(written));
                expect_eq!(
                    bench,
                    completed(completion.val()),
                    completes.then_some(done)
                );
            }
            let moves = bench.unit.beat.valid.val() && bench.unit.beat.ready.val();
            expect_eq!(bench, moves.then(|| bench.unit.beat.payload.val()), passed);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
