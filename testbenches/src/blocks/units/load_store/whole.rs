use heddle_hw::units::load_store::{LoadStoreUnit, widened};

use super::cache::Cache;
use super::reference::fresh_memory;
use super::results::Results;
use super::stimulus::{launch_warps, random_program, windows};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "load-store-unit",
    summary: "Acts as if each thread accessed memory in turn, up to the first bad address",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "lanes=8 shared_bytes=2048",
    "lanes=2 memory_bytes=64KiB shared_bytes=2048",
    "lanes=4 shared_banks=8 shared_bytes=2048",
];

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(LoadStoreUnit::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage, wide) =
        (Random::default(), Coverage::default(), &widened(config));
    bench.windows.next = windows();
    launch_warps(&mut bench, |dut| &mut dut.new_warp, config)?;
    for mut round in rounds(1) {
        let (mut source, mut cache) = (Source::new(&mut random), Cache::new(&mut random, config));
        let (mut memory, mut reference) = (fresh_memory(), fresh_memory());
        let (mut results, mut fault) = (Results::default(), None);
        // The last few instructions may have a bad address, and one of them does.
        let mut program = random_program(&mut random, config, 50, 0);
        program.extend(
            random_program(&mut random, config, 4, 100)
                .into_iter()
                .map(|mut it| {
                    it.operation.destination.register = bits(RZ);
                    it
                }),
        );
        for instruction in program {
            for (beat, rows) in instruction.beats(&mut random, config) {
                source.push(beat, rows);
            }
            for lanes in instruction.lanes(wide) {
                fault = fault.or(lanes.fault());
                if fault.is_none() {
                    results.expect(&lanes, &mut reference, wide);
                }
            }
        }

        let (mut faulted_cycles, mut banks) = (0, Sink::new(&mut random));
        while round.goes_on(faulted_cycles < 10 || !results.is_empty())? {
            if let Some(rows) = source.drive(&mut bench.ports[0].beat) {
                set_rows(&mut bench.ports[0].operands, rows);
            }
            (bench.cache.status.next, bench.cache.answers.next) =
                (cache.status, cache.answered.is_some());
            bench.cache.answered.next = cache.answered.unwrap_or_default();
            set_row(&mut bench.cache.words, &cache.words);
            banks.drive(&mut bench.ports[0].write);
            bench.settle()?;

            source.taken(&bench.ports[0].beat);
            if let Some(destination) = completed(bench.ports[0].completion.val()) {
                coverage.note("a completion out of order", results.complete(destination)?);
            }
            if let Some(write) = banks.taken(&bench.ports[0].write)? {
                results.write(write, &get_row(&bench.ports[0].write_data))?;
            }
            let (port, request) = (&bench.cache, bench.cache.request.val());
            let found = request
                .valid
                .then(|| RowAccess::seen(request, &port.rows, &port.operands).apply(&mut memory));
            cache.tick(
                found.map(|row| (request, port.reply.val(), row)),
                port.has_room.val(),
            )?;
            if faulted_cycles > 0 || bench.fault.val().cause != FaultCause::None {
                expect_eq!(bench, Some(bench.fault.val()), fault);
                require!(
                    bench,
                    memory == reference,
                    "memory is not as the threads would leave it"
                );
                faulted_cycles += 1;
            }
            bench.tick()?;
        }
        (bench.ports[0].beat.valid.next, bench.cache.answers.next) = (false, false);
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
