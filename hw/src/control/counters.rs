use heddle_isa::abi::WARP_SIZE;

use super::{Count, CounterBank, SWEEP_CYCLES};
use crate::common::PopulationCount;
use crate::prelude::*;
use crate::trace::{AccessKind, AccessTrace, Space};

/// What became of a cycle's chance to issue. The first that applies to any warp is the one.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum IssueSlot {
    /// No warp is running: the launch is starting or draining.
    Idle,
    /// A warp was picked.
    Issued,
    /// A warp is ready, but its unit's queue is full and the unit has a beat to work on.
    UnitBusy,
    /// As `Collector`, while a read waits for a bank.
    BankConflict,
    /// A warp is ready but its unit's queue is full, or its previous instruction has yet to read its
    /// operands.
    Collector,
    /// A warp waits for a result or a scoreboard entry, with arithmetic in flight.
    Scoreboard,
    /// The same, with nothing but loads and stores in flight.
    Memory,
    /// A warp waits at a barrier or a fence.
    Barrier,
    /// A warp waits for the SIMT stack or for instruction fetch.
    EmptyBuffer,
}

/// What the core did in one cycle.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    pub slot: IssueSlot,
    /// The active mask of the instruction that issued, if one did.
    pub issued_threads: ThreadMask,
    pub integer_beat: Bit,
    pub float_beat: Bit,
    pub special_beat: Bit,
    pub memory_beat: Bit,
    pub bank_conflict: Bit,
    pub divergent_branch: Bit,
    pub icache_miss: Bit,
    pub dcache_hit: Bit,
    pub dcache_miss: Bit,
    pub ccache_hit: Bit,
    pub ccache_miss: Bit,
    pub access: AccessTrace,
}

/// The counters, in the order of their registers. `issue_slots` and the stalls add up to
/// `cycles`. A new counter goes at the end.
pub const COUNTER_NAMES: [&str; 32] = [
    "cycles",
    "warp_instructions",
    "thread_instructions",
    "issue_slots",
    "stall_unit_busy",
    "stall_collector",
    "stall_scoreboard",
    "stall_empty_buffer",
    "stall_idle",
    "integer_beats",
    "memory_beats",
    "overlapped_beats",
    "bank_conflict_cycles",
    "divergent_branches",
    "icache_misses",
    "thread_loads",
    "thread_stores",
    "load_requests",
    "store_requests",
    "stall_barrier",
    "float_beats",
    "special_beats",
    "shared_loads",
    "shared_stores",
    "shared_replays",
    "thread_atomics",
    "dcache_hits",
    "dcache_misses",
    "ccache_hits",
    "ccache_misses",
    "stall_bank_conflict",
    "stall_memory",
];
const _: () = assert!(COUNTER_NAMES.len() <= SWEEP_CYCLES as usize);

/// Counts a launch's [`Activity`].
#[derive(LogicBlock, Default)]
pub struct PerformanceCounters {
    pub clock: Signal<In, Clock>,
    /// Sets every counter to zero. `stopped` must be high in this cycle and the one before.
    pub clear: Signal<In, Bit>,
    /// This cycle is not counted.
    pub stopped: Signal<In, Bit>,
    pub activity: Signal<In, Activity>,
    pub index: Signal<In, Bits<5>>,
    /// The counter at `index`, within the cycle; zero past the last. It is a few dozen cycles old.
    pub value: Signal<Out, Count>,
    /// `value` shows all that was counted before this cycle.
    pub settled: Signal<Out, Bit>,

    seen: DFF<Activity>,
    counting: DFF<Bit>,
    threads: PopulationCount,
    lanes: PopulationCount,
    access: Signal<Local, AccessTrace>,
    shared: Signal<Local, Bit>,
    loads: Signal<Local, Bits<6>>,
    stores: Signal<Local, Bits<6>>,
    reads: Signal<Local, Bit>,
    events: Vec<Signal<Local, Bits<6>>>,
    steps: Vec<DFF<Bits<6>>>,
    bank: CounterBank,
    quiet: DFF<Bits<6>>,
    settling_time: Param<Bits<6>>,
    nothing: Param<Activity>,
    zero: Param<Bits<6>>,
    tag: Tag<Self>,
}

impl PerformanceCounters {
    pub fn new(config: &Config) -> Self {
        let count = COUNTER_NAMES.len() as u32;
        let largest_step = |name| match name {
            "thread_instructions" => WARP_SIZE,
            "thread_loads" | "thread_stores" | "shared_loads" | "shared_stores" => config.lanes(),
            _ => 1,
        };
        Self {
            events: many(count),
            steps: many(count),
            bank: CounterBank::new(&COUNTER_NAMES.map(largest_step)),
            // `seen` and `steps` come before the bank.
            settling_time: Param::number(SWEEP_CYCLES + 3),
            ..Self::default()
        }
    }
}

impl Logic for PerformanceCounters {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, bank);
        dff_setup!(self, clock, seen, counting, quiet);
        self.counting.d.next = !self.stopped.val();
        self.seen.d.next = self.activity.val();
        if self.stopped.val() {
            self.seen.d.next = self.nothing.val();
        }
        self.threads.word.next = self.seen.q.val().issued_threads;
        self.access.next = self.seen.q.val().access;
        self.lanes.word.next = self.access.val().lanes;
        self.shared.next = self.access.val().space == Space::Shared;
        self.reads.next = (self.access.val().kind == AccessKind::Load)
            | (self.access.val().kind == AccessKind::AtomicRead);
        self.loads.next = 0.into();
        self.stores.next = 0.into();
        if self.access.val().valid & (self.access.val().kind == AccessKind::Load) {
            self.loads.next = self.lanes.ones.val();
        } else if self.access.val().valid & (self.access.val().kind == AccessKind::Store) {
            self.stores.next = self.lanes.ones.val();
        }

        // In the order of `COUNTER_NAMES`. Adding a bit to zero widens it.
        self.events[0].next = self.zero.val() + self.counting.q.val();
        self.events[1].next = self.zero.val() + self.seen.q.val().issued_threads.any();
        self.events[2].next = self.threads.ones.val();
        self.events[3].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Issued);
        self.events[4].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::UnitBusy);
        self.events[5].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Collector);
        self.events[6].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Scoreboard);
        self.events[7].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::EmptyBuffer);
        self.events[8].next =
            self.zero.val() + (self.counting.q.val() & (self.seen.q.val().slot == IssueSlot::Idle));
        self.events[9].next = self.zero.val() + self.seen.q.val().integer_beat;
        self.events[10].next = self.zero.val() + self.seen.q.val().memory_beat;
        self.events[11].next = self.zero.val()
            + ((self.seen.q.val().integer_beat
                | self.seen.q.val().float_beat
                | self.seen.q.val().special_beat)
                & self.seen.q.val().memory_beat);
        self.events[12].next = self.zero.val() + self.seen.q.val().bank_conflict;
        self.events[13].next = self.zero.val() + self.seen.q.val().divergent_branch;
        self.events[14].next = self.zero.val() + self.seen.q.val().icache_miss;
        self.events[15].next = self.loads.val();
        self.events[16].next = self.stores.val();
        self.events[17].next =
            self.zero.val() + (self.access.val().valid & !self.shared.val() & self.reads.val());
        self.events[18].next =
            self.zero.val() + (self.access.val().valid & !self.shared.val() & !self.reads.val());
        self.events[19].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Barrier);
        self.events[20].next = self.zero.val() + self.seen.q.val().float_beat;
        self.events[21].next = self.zero.val() + self.seen.q.val().special_beat;
        self.events[22].next = 0.into();
        self.events[23].next = 0.into();
        if self.shared.val() {
            self.events[15].next = 0.into();
            self.events[16].next = 0.into();
            self.events[22].next = self.loads.val();
            self.events[23].next = self.stores.val();
        }
        self.events[24].next = self.zero.val()
            + (self.shared.val()
                & self.access.val().replay
                & (self.loads.val() | self.stores.val()).any());
        self.events[25].next = self.zero.val()
            + (self.access.val().valid & (self.access.val().kind == AccessKind::AtomicRead));

        self.events[26].next = self.zero.val() + self.seen.q.val().dcache_hit;
        self.events[27].next = self.zero.val() + self.seen.q.val().dcache_miss;
        self.events[28].next = self.zero.val() + self.seen.q.val().ccache_hit;
        self.events[29].next = self.zero.val() + self.seen.q.val().ccache_miss;
        self.events[30].next =
            self.zero.val() + (self.seen.q.val().slot == IssueSlot::BankConflict);
        self.events[31].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Memory);

        self.bank.clear.next = self.clear.val();
        self.bank.index.next = self.index.val();
        self.value.next = self.bank.value.val();
        for counter in 0..self.steps.len() {
            self.steps[counter].clock.next = self.clock.val();
            self.steps[counter].d.next = self.events[counter].val();
            self.bank.steps[counter].next = self.steps[counter].q.val();
        }

        self.settled.next = self.quiet.q.val() == self.settling_time.val();
        if !self.stopped.val() {
            self.quiet.d.next = 0.into();
        } else if !self.settled.val() {
            self.quiet.d.next = self.quiet.q.val() + 1;
        }
    }
}
