use heddle_hw::core::register_file::{COLLECTOR_SLOTS, Collector, Offer, RowRequest, Slot, Task};

use super::{random_task, rows_of};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "collector",
    summary: "Offers each beat as soon as its rows are granted, and shows it those rows",
    run: |options| {
        each_config(options, SETTINGS, |config, options| {
            check(config, 0, options)
        })?;
        each_config(options, &["lanes=8 collectors=2"], |config, options| {
            check(config, 1, options)
        })
    },
};

const SETTINGS: &[&str] = &[
    "lanes=8",
    "lanes=16 collectors=1",
    "lanes=2",
    "lanes=4 parallel_reads=false",
    "lanes=32",
];

/// What the banks hold: a different word for every place and thread.
fn row(read: RowRequest, config: &Config) -> Vec<u32> {
    let place = read.location.group.to_u32() * 4 + read.location.bank.to_u32();
    let word =
        |lane: u32| (place * 32 + read.first_thread.to_u32() + lane).wrapping_mul(0x9e37_79b9);
    (0..config.lanes()).map(word).collect()
}

/// A beat of an accepted instruction.
struct Expected {
    offer: Offer,
    operands: Rows,
    /// By operand: how many rows must have been granted, since the reset.
    needs: [usize; 3],
}

#[derive(Default)]
struct Reference {
    /// By reader: the rows that it is to ask for, each with its operand.
    to_read: [VecDeque<(RowRequest, usize)>; 3],
    /// By operand: the rows that have been needed, and granted.
    needed: [usize; 3],
    granted: [usize; 3],
    beats: VecDeque<Expected>,
    accepted: u32,
}

impl Reference {
    fn accept(&mut self, task: Task, readers: usize, config: &Config) -> Slot {
        let slot = Slot {
            valid: true,
            index: (self.accepted % COLLECTOR_SLOTS).to_bits(),
            unit: task.unit,
        };
        self.accepted += 1;
        let rows = [0, 1, 2].map(|operand| rows_of(task.sources, operand, config));
        for (operand, rows) in rows.iter().enumerate() {
            let reader = operand.min(readers - 1);
            self.to_read[reader].extend(rows.iter().map(|&it| (it, operand)));
        }
        for (
            index,
            Beat {
                first_thread, last, ..
            },
        ) in beats_of(task.operation, config).enumerate()
        {
            let mut needs = [0; 3];
            for operand in members(task.sources.reads) {
                self.needed[operand] += 1;
                needs[operand] = self.needed[operand];
            }
            let zeros = || vec![0; config.lanes() as usize];
            self.beats.push_back(Expected {
                offer: Offer {
                    slot,
                    first_thread,
                    last,
                },
                operands: rows
                    .each_ref()
                    .map(|it| it.get(index).map_or_else(zeros, |&it| row(it, config))),
                needs,
            });
        }
        slot
    }
}

/// `index` is the collector's place. The last of several has two readers.
fn check(config: &Config, index: u32, options: &Options) -> Result<()> {
    let shared = config.collectors() == 1;
    let mut bench = Bench::clocked(Collector::new(config, index), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let zeros = [(); 3].map(|()| vec![0; config.lanes() as usize]);
    for mut round in rounds(1) {
        let (mut source, mut pace) = (Source::new(&mut random), Pace::new(&mut random));
        for _ in 0..20 + 3 * config.lanes() {
            let unit = base_units()[usize::from(!shared || random.chance(50))];
            source.push(random_task(&mut random, unit, config), ());
        }
        let (mut reference, mut shown) = (Reference::default(), None::<Expected>);
        while round
            .goes_on(!(source.is_empty() && reference.beats.is_empty() && shown.is_none()))?
        {
            let offer = reference.beats.front().filter(|it| {
                (0..3).all(|operand| it.needs[operand] <= reference.granted[operand])
                    && shown
                        .as_ref()
                        .is_none_or(|shown| shown.offer.slot.unit == it.offer.slot.unit)
            });
            let offer = offer.map(|it| it.offer);
            let taken = shown.is_some() && pace.go();
            let start = offer.is_some() && (shown.is_none() || taken) && random.chance(90);
            (bench.taken.next, bench.start.next) = (taken, start);
            let reads = Vec::from_iter(bench.reads.iter().map(|it| it.val()));
            for (granted, read) in bench.granted.iter_mut().zip(&reads) {
                granted.next = read.valid && random.chance(80);
            }
            source.drive(&mut bench.accept);
            bench.settle()?;

            expect_eq!(
                bench,
                Some(bench.offer.val()).filter(|it| it.slot.valid),
                offer
            );
            expect_eq!(
                bench,
                &get_rows(&bench.operands),
                shown.as_ref().map_or(&zeros, |it| &it.operands)
            );
            coverage.note("back to back", start && taken);
            let held = reference.beats.iter().filter(|it| it.offer.last).count();
            coverage.note(
                "every slot taken",
                held == COLLECTOR_SLOTS as usize || config.collector_ports() == 1,
            );
            shown = reference
                .beats
                .pop_front_if(|_| start)
                .or(shown.filter(|_| !taken));

            let mut arriving = Vec::new();
            for (reader, &read) in reads.iter().enumerate() {
                arriving.push(random.row(config.lanes()));
                if bench.granted[reader].val() {
                    let (expected, operand) = reference.to_read[reader]
                        .pop_front()
                        .context("a read too many")?;
                    expect_eq!(bench, read, expected);
                    reference.granted[operand] += 1;
                    arriving[reader] = row(read, config);
                }
            }
            let filled = source
                .taken(&bench.accept)
                .map(|(task, ())| reference.accept(task, reads.len(), config));
            expect_eq!(
                bench,
                Some(bench.filled.val()).filter(|it| it.valid),
                filled
            );
            bench.tick()?;
            bench
                .rows
                .iter_mut()
                .zip(&arriving)
                .for_each(|(port, row)| set_row(port, row));
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
