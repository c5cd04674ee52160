use heddle_hw::core::register_file::WriteArbiter;

use super::{random_beat, row_location};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "write-arbiter",
    summary: "Gives each bank to the arithmetic unit first, and writes each row of a scalar result once",
    run: |options| {
        each_config(
            options,
            &["lanes=8", "lanes=16", "lanes=2 bank_layout=swizzled"],
            check,
        )
    },
};

/// From the one that goes first.
const PORTS: [usize; 3] = [1, 0, 2];

/// A write, and by bank the first thread of each row that it has yet to write.
type Pending = (RowWrite, BTreeMap<usize, u32>);

fn random_write(random: &mut Random, port: usize, config: &Config) -> Pending {
    let mut destination = random.destination(config.warps());
    let has_spread = config.has_scalar_path() && port < 2 && random.chance(50);
    let spread = random.below(config.beats()) * u32::from(has_spread);
    destination.spread = spread.to_bits();
    let proxy = |first: u32| first & !(spread * config.lanes());
    let written = proxy(random_beat(random, config));
    let firsts = (0..32).step_by(config.lanes() as usize);
    let firsts = Vec::from_iter(firsts.filter(|&it| proxy(it) == written));
    let write = RowWrite {
        destination,
        first_thread: firsts[0].to_bits(),
        lanes: bits(random.set(config.lanes())),
    };
    let place = |first| {
        (
            row_location(destination.location, first, config)
                .bank
                .index(),
            first,
        )
    };
    (write, firsts.into_iter().map(place).collect())
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(WriteArbiter::new(config, 3), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for _ in 0..2 {
        let mut pending: [Option<Pending>; 3] = Default::default();
        for _ in 0..200 {
            for (index, (port, pending)) in bench.ports.iter_mut().zip(&mut pending).enumerate() {
                let noise = random_write(&mut random, index, config);
                *pending = pending.take().or(random.chance(50).then(|| noise.clone()));
                port.valid.next = pending.is_some();
                port.payload.next = pending.as_ref().map_or(noise.0, |it| it.0);
            }
            bench.settle()?;

            let mut taken = BTreeSet::new();
            for port in PORTS {
                let Some((write, rows)) = &mut pending[port] else {
                    continue;
                };
                let count = rows.len();
                for (bank, first) in rows.extract_if(.., |&bank, _| taken.insert(bank)) {
                    let row = RowWrite {
                        first_thread: first.to_bits(),
                        ..*write
                    };
                    expect_eq!(
                        bench,
                        (bench.writers[bank].val().index(), bench.rows[bank].val()),
                        (port, row)
                    );
                }
                expect_eq!(bench, bench.ports[port].ready.val(), rows.is_empty());
                coverage.note("a write waits", !rows.is_empty());
                coverage.note(
                    "a scalar result in two goes",
                    !config.has_scalar_path() || (1..count).contains(&rows.len()),
                );
                pending[port].take_if(|(_, rows)| rows.is_empty());
            }
            expect_eq!(bench, bench.writing.val(), set_of(taken));
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
