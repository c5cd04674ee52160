use heddle_hw::control::{PerformanceCounters, counters, map};
use heddle_hw::ports::COUNTER_ROWS;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "performance-counters",
    summary: "Adds up each field of the counts under its own number, and says when the sums are final",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "cores=2 schedulers=2 dram=banked dcache_write=back texture_units=1",
    "cores=1",
];

type Amounts = Vec<(&'static str, u64)>;

/// Any counts, and their amounts by name.
fn random_counts(random: &mut Random) -> (Counts, Amounts) {
    let (mut counts, mut amounts) = (Counts::default(), Vec::new());
    macro_rules! draw {
        ($value:expr, $amount:expr; $($field:ident)+) => {$(
            counts.$field = $value;
            amounts.push((stringify!($field), $amount(counts.$field)));
        )+};
    }
    draw!(random.chance(50), u64::from;
        cycles issue_slots stall_unit_busy stall_collector stall_scoreboard stall_empty_buffer
        stall_idle integer_beats memory_beats overlapped_beats bank_conflict_cycles
        divergent_branches icache_misses load_requests store_requests stall_barrier float_beats
        special_beats shared_replays dcache_hits dcache_misses ccache_hits ccache_misses
        stall_bank_conflict stall_memory l2_hits l2_misses l2_writes dram_row_hits
        dram_row_misses dcache_write_backs l2_write_backs
    );
    draw!(random.bits(), Bits::to_u64;
        warp_instructions thread_instructions thread_loads thread_stores shared_loads
        shared_stores thread_atomics scalar_instructions texture_hits texture_misses
    );
    (counts, amounts)
}

/// The source of rank 0 has counts of every kind. The others have some of a partition's, and up to one
/// for each core also has one of a core's.
fn counts_of(random: &mut Random, rank: usize, config: &Config) -> (Counts, Amounts) {
    let (all, mut amounts) = random_counts(random);
    if rank == 0 {
        return (all, amounts);
    }
    let mut names = vec!["warp_instructions", "thread_instructions", "stall_memory"];
    let mut few = Counts {
        warp_instructions: all.warp_instructions,
        thread_instructions: all.thread_instructions,
        stall_memory: all.stall_memory,
        ..Counts::default()
    };
    if rank < config.cores() as usize {
        names.push("shared_loads");
        few.shared_loads = all.shared_loads;
    }
    amounts.retain(|(name, _)| names.contains(name));
    (few, amounts)
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(PerformanceCounters::new(config), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, list) = (Random::default(), counters(config));
    let (_, drawn) = random_counts(&mut random);
    for row in COUNTER_ROWS {
        let is_drawn = drawn.iter().any(|&(name, _)| name == row.name);
        ensure!(is_drawn, "`random_counts` lacks `{}`", row.name);
    }
    // The lengths leave the bank's sweep at different places.
    for length in [100, 1, 2, 31, 32, 33, 35, 62] {
        let mut totals = BTreeMap::new();
        for cycle in 1..=length {
            let stopped = cycle < length && random.chance(15);
            bench.stopped.next = stopped;
            let sources = bench.counts.len();
            let turn = random.index(sources);
            for (source, input) in bench.counts.iter_mut().enumerate() {
                let amounts;
                (input.next, amounts) = counts_of(&mut random, (source + turn) % sources, config);
                for (name, amount) in amounts {
                    *totals.entry(name).or_insert(0) += amount * u64::from(!stopped);
                }
            }
            bench.tick()?;
        }
        bench.stopped.next = true;
        let mut round = Round::whole();
        while round.goes_on(!bench.settled.val())? {
            bench.tick()?;
        }
        for number in (0..=64).chain([513]) {
            bench.number.next = number.to_bits();
            bench.settle()?;
            let counter = list
                .iter()
                .find(|it| it.address == map::COUNTERS + 8 * number);
            let total = counter
                .and_then(|it| totals.get(it.name))
                .map_or(0, |&it| it);
            expect_eq!(bench, (number, bench.value.val().to_u64()), (number, total));
        }
        pulse(&mut bench, |dut| &mut dut.clear)?;
    }
    Ok(())
}
