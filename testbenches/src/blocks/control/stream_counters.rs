use heddle_hw::control::{StreamCounters, counters, map};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "stream-counters",
    summary: "Adds each count to its own stream, and takes another stream's core for idle",
    run: |options| each_config(options, &["cores=2 streams=2 dram=banked"], check),
};

const WATCHED: [&str; 5] = [
    "cycles",
    "issue_slots",
    "stall_idle",
    "l2_hits",
    "dram_row_hits",
];

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(StreamCounters::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut totals) = (Random::default(), [[0; WATCHED.len()]; 2]);
    for _ in 0..200 {
        let (counting, owners) = (random.set(2), [(); 4].map(|()| random.index(2)));
        let of = |source: usize, counts| StreamCounts {
            stream: owners[source].to_bits(),
            counts,
        };
        let none = Counts::default();
        bench.counting.next = bits(counting);
        for core in 0..2 {
            bench.partitions[core].next = of(
                core,
                Counts {
                    issue_slots: true,
                    ..none
                },
            );
        }
        bench.slices[0].next = of(
            2,
            Counts {
                l2_hits: true,
                ..none
            },
        );
        bench.channels[0].next = of(
            3,
            Counts {
                dram_row_hits: true,
                ..none
            },
        );
        for stream in members(counting) {
            let [first, second, slice, channel] = owners.map(|it| u64::from(it == stream));
            let steps = [1, first + second, 2 - first - second, slice, channel];
            (0..steps.len()).for_each(|it| totals[stream][it] += steps[it]);
        }
        bench.tick()?;
    }
    bench.counting.next = bits(0);
    for cleared in [0b00, 0b10] {
        bench.starting.next = bits(cleared);
        bench.tick()?;
        bench.starting.next = bits(0);
        bench.ticks(60)?;
        expect_eq!(bench, bench.settled.val(), 0b11);
        for (stream, counter) in (0..2).flat_map(|it| {
            counters(config)
                .into_iter()
                .map(move |counter| (it, counter))
        }) {
            (bench.stream.next, bench.number.next) = (
                stream.to_bits(),
                ((counter.address - map::COUNTERS) / 8).to_bits(),
            );
            bench.settle()?;
            let watched = WATCHED
                .iter()
                .position(|&it| it == counter.name)
                .filter(|_| !has(cleared, stream));
            expect_eq!(
                bench,
                (counter.name, bench.value.val().to_u64()),
                (counter.name, watched.map_or(0, |it| totals[stream][it]))
            );
        }
    }
    Ok(())
}
