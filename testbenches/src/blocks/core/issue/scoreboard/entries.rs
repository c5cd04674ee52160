use heddle_hw::core::issue::scoreboard::{Dependencies, EntryState, PairedEntries, PendingEntries};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "pending-entries",
    summary: "Hands out the lowest free entry, and waits for just the entries that it was told",
    run: |options| each_size(options, &[3, 8], check),
};

pub const PAIRED: Testbench = Testbench {
    name: "paired-entries",
    summary: "Clears a pair that waits for nothing and finds its entries, and offers the second free one",
    run: |options| each_config(options, &["warps=2", "warps=32"], paired),
};

/// An instruction in the buffer.
struct Waiting {
    /// The entries whose results it needs.
    entries: u64,
    writes: bool,
    /// It also needs the result of the instruction before it.
    chained: bool,
}

fn check(entries: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(PendingEntries::new(entries), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for _ in 0..3 {
        let (mut taken, mut buffer) = (0, VecDeque::<Waiting>::new());
        for _ in 0..400 {
            let next_free = members(!taken & ones(entries)).next();
            let head = buffer.front();
            let clear = head.map(|it| it.entries == 0 && (next_free.is_some() || !it.writes));
            let issues = clear == Some(true) && random.chance(80);
            let reserves = issues && head.is_some_and(|it| it.writes);
            let fills = buffer.is_empty();
            let released = set_of(random.maybe(30, members(taken)));
            coverage.note(
                "a stall for an entry",
                clear == Some(false) && head.is_some_and(|it| it.entries == 0),
            );

            let pair = [false, random.chance(25)].map(|chained| Waiting {
                entries: set_of(random.maybe(25, 0..entries as usize)),
                writes: random.chance(85),
                chained,
            });
            let dependencies = &mut bench.dependencies.next;
            (dependencies.first, dependencies.second) =
                (bits(pair[0].entries), bits(pair[1].entries));
            (dependencies.first_writes, dependencies.second_writes) =
                (pair[0].writes, pair[1].writes);
            dependencies.chained = pair[1].chained;
            bench.fill.next = fills;
            bench.at_second.next = buffer.len() == 1;
            bench.reserve.next = reserves;
            bench.release.next = bits(released);
            bench.settle()?;

            expect_eq!(bench, bench.state.val().next_free, set_of(next_free));
            if let Some(clear) = clear {
                expect_eq!(bench, bench.clear.val(), clear);
            }
            let reserved = set_of(next_free.filter(|_| reserves));
            taken = taken & !released | reserved;
            if issues {
                buffer.pop_front();
            }
            if fills {
                buffer.extend(pair);
            }
            for waiting in &mut buffer {
                waiting.entries =
                    waiting.entries & taken | if waiting.chained { reserved } else { 0 };
                coverage.note("a chained pair", waiting.chained && reserves);
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn paired(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(PairedEntries::new(config), options)?;
    let mut random = Random::default();
    for _ in 0..150 * config.warps() {
        let (warp, free) = (random.index(config.warps() as usize), random.set(3));
        let [first, second] = [(); 2].map(|()| bits(set_of(random.maybe(20, 0..8))));
        let [first_writes, second_writes] = [(); 2].map(|()| random.chance(70));
        let waits = Dependencies {
            first,
            second,
            chained: false,
            first_writes,
            second_writes,
        };
        let next_free = bits(set_of(members(free).next()));
        bench.states[warp].next = EntryState {
            free: bits(free),
            next_free,
            waits,
        };
        bench.warp.next = warp.to_bits();
        bench.settle()?;
        let fits = free.count_ones() >= u32::from(first_writes) + u32::from(second_writes);
        expect_eq!(
            bench,
            has(bench.both_clear.val(), warp),
            fits && first | second == 0
        );
        expect_eq!(
            bench,
            bench.entry.val(),
            set_of(members(free).take(2).last())
        );
    }
    Ok(())
}
