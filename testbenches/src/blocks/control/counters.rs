use heddle_hw::control::{
    Activity, ActivityDecoder, COUNTER_NAMES, IssueSlot, PerformanceCounters,
};
use heddle_hw::trace::{AccessKind, AccessTrace, Space};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "performance-counters",
    summary: "Counts each kind of activity under its name, and says when the counts are final",
    run: |options| {
        each_config(
            options,
            &["lanes=32 issue_width=2 cores=2 schedulers=2"],
            check,
        )
    },
};

pub const DECODER: Testbench = Testbench {
    name: "activity-decoder",
    summary: "Says what each kind of activity adds to each counter",
    run: |options| {
        let mut bench = Bench::clocked(ActivityDecoder::new(), options, |dut| &mut dut.clock)?;
        let mut random = Random::default();
        for _ in 0..300 {
            let (activity, stopped) = (random_activity(&mut random), random.chance(15));
            (bench.activity.next, bench.stopped.next) = (activity, stopped);
            bench.counting.next = !stopped;
            bench.tick()?;
            for (name, event) in COUNTER_NAMES.iter().zip(&bench.events) {
                let expected = amount(name, &activity)? * u64::from(!stopped);
                expect_eq!(bench, (name, event.val().to_u64()), (name, expected));
            }
        }
        Ok(())
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let dut = PerformanceCounters::new(config);
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    // The lengths leave the bank's sweep at different places.
    for length in [200, 1, 2, 31, 32, 33, 61, 62] {
        let (mut counted, mut cycles) = (Vec::new(), 0);
        for cycle in 1..=length {
            let stopped = cycle < length && random.chance(15);
            bench.stopped.next = stopped;
            for (partition, input) in bench.activity.iter_mut().flat_map(|it| (0..).zip(it)) {
                input.next = random_activity(&mut random);
                input.next.access.valid &= partition == 0;
                counted.extend((!stopped).then_some(input.next));
            }
            cycles += u64::from(!stopped);
            bench.tick()?;
        }
        bench.stopped.next = true;
        let mut round = Round::whole();
        while round.goes_on(!bench.settled.val())? {
            bench.tick()?;
        }
        for index in 0..32 {
            bench.index.next = index.to_bits();
            bench.settle()?;
            let total: u64 = match COUNTER_NAMES.get(index) {
                Some(&"cycles") => cycles,
                Some(name) => (counted.iter().map(|it| amount(name, it))).sum::<Result<_>>()?,
                None => 0,
            };
            expect_eq!(bench, (index, bench.value.val().to_u64()), (index, total));
        }
        pulse(&mut bench, |dut| &mut dut.clear)?;
    }
    Ok(())
}

/// What one partition's cycle adds to the counter with this name.
fn amount(name: &str, activity: &Activity) -> Result<u64> {
    let threads = |mask: Bits<32>| u64::from(mask.to_u32().count_ones());
    let slot = |slot| u64::from(activity.slot == slot);
    let access = activity.access;
    let lanes = |shared: bool, kinds: &[AccessKind]| {
        let counts = access.valid
            && (access.space == Space::Shared) == shared
            && kinds.contains(&access.kind);
        threads(access.lanes) * u64::from(counts)
    };
    let arithmetic = activity.integer_beat || activity.float_beat || activity.special_beat;
    use AccessKind::*;
    Ok(match name {
        "cycles" => 0,
        "warp_instructions" => {
            threads(activity.issued_threads).min(1) + u64::from(activity.issued_pair)
        }
        "thread_instructions" => threads(activity.issued_threads) << u8::from(activity.issued_pair),
        "issue_slots" => slot(IssueSlot::Issued),
        "stall_unit_busy" => slot(IssueSlot::UnitBusy),
        "stall_bank_conflict" => slot(IssueSlot::BankConflict),
        "stall_memory" => slot(IssueSlot::Memory),
        "stall_collector" => slot(IssueSlot::Collector),
        "stall_scoreboard" => slot(IssueSlot::Scoreboard),
        "stall_empty_buffer" => slot(IssueSlot::EmptyBuffer),
        "stall_idle" => slot(IssueSlot::Idle),
        "integer_beats" => activity.integer_beat.into(),
        "memory_beats" => activity.memory_beat.into(),
        "overlapped_beats" => (arithmetic && activity.memory_beat).into(),
        "bank_conflict_cycles" => activity.bank_conflict.into(),
        "divergent_branches" => activity.divergent_branch.into(),
        "icache_misses" => activity.icache_miss.into(),
        "thread_loads" => lanes(false, &[Load]),
        "thread_stores" => lanes(false, &[Store]),
        "load_requests" => lanes(false, &[Load, AtomicRead]).min(1),
        "store_requests" => lanes(false, &[Store, AtomicWrite]).min(1),
        "stall_barrier" => slot(IssueSlot::Barrier),
        "float_beats" => activity.float_beat.into(),
        "special_beats" => activity.special_beat.into(),
        "shared_loads" => lanes(true, &[Load]),
        "shared_stores" => lanes(true, &[Store]),
        "shared_replays" => lanes(true, &[Load, Store]).min(access.replay.into()),
        "dcache_hits" => activity.dcache_hit.into(),
        "dcache_misses" => activity.dcache_miss.into(),
        "ccache_hits" => activity.ccache_hit.into(),
        "ccache_misses" => activity.ccache_miss.into(),
        "thread_atomics" => (access.valid && access.kind == AtomicRead).into(),
        _ => bail!("this testbench does not know the counter `{name}`"),
    })
}

fn random_activity(random: &mut Random) -> Activity {
    use AccessKind::*;
    use IssueSlot::*;
    Activity {
        slot: random.pick(&[
            Idle,
            Issued,
            UnitBusy,
            BankConflict,
            Collector,
            Memory,
            Scoreboard,
            Barrier,
            EmptyBuffer,
        ]),
        issued_threads: bits(random.set(32)),
        issued_pair: random.chance(50),
        integer_beat: random.chance(50),
        memory_beat: random.chance(50),
        bank_conflict: random.chance(50),
        divergent_branch: random.chance(50),
        icache_miss: random.chance(50),
        dcache_hit: random.chance(50),
        dcache_miss: random.chance(50),
        ccache_hit: random.chance(50),
        ccache_miss: random.chance(50),
        float_beat: random.chance(30),
        special_beat: random.chance(20),
        access: AccessTrace {
            valid: random.chance(80),
            kind: random.pick(&[Load, Store, AtomicRead, AtomicWrite]),
            space: random.pick(&[Space::Global, Space::Local, Space::Shared]),
            replay: random.chance(50),
            lanes: random.some_of(u32::MAX).to_bits(),
            ..AccessTrace::default()
        },
    }
}
