use heddle_isa::abi::WARP_SIZE;

use super::{Activity, ActivityDecoder, Count, CounterBank, SWEEP_CYCLES};
use crate::prelude::*;

/// The counters, in the order of their registers. `issue_slots` and the stalls add up to
/// `cycles` for each scheduler. A new counter goes at the end.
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

/// Counts a launch's [`Activity`], summed over every partition of every core.
#[derive(LogicBlock, Default)]
pub struct PerformanceCounters {
    pub clock: Signal<In, Clock>,
    /// Sets every counter to zero. `stopped` must be high in this cycle and the one before.
    pub clear: Signal<In, Bit>,
    /// This cycle is not counted.
    pub stopped: Signal<In, Bit>,
    /// By core and partition.
    pub activity: Vec<Vec<Signal<In, Activity>>>,
    pub index: Signal<In, Bits<5>>,
    /// The counter at `index`, within the cycle; zero past the last. It is a few dozen cycles old.
    pub value: Signal<Out, Count>,
    /// `value` shows all that was counted before this cycle.
    pub settled: Signal<Out, Bit>,

    counting: DFF<Bit>,
    decoders: Vec<Vec<ActivityDecoder>>,
    event: Signal<Local, Bits<7>>,
    sum: Signal<Local, Bits<13>>,
    steps: Vec<DFF<Bits<13>>>,
    bank: CounterBank,
    quiet: DFF<Bits<6>>,
    settling_time: Param<Bits<6>>,
    tag: Tag<Self>,
    _partitions: usize,
}

impl PerformanceCounters {
    pub fn new(config: &Config) -> Self {
        let (cores, partitions) = (config.cores(), config.schedulers());
        let largest_step = |name| match name {
            "cycles" => 1,
            "warp_instructions" => cores * partitions * config.issue_width(),
            "thread_instructions" => cores * partitions * config.issue_width() * WARP_SIZE,
            "thread_loads" | "thread_stores" | "shared_loads" | "shared_stores" => {
                cores * config.lanes()
            }
            _ => cores * partitions,
        };
        Self {
            activity: each(cores, |_| many(partitions)),
            decoders: each(cores, |_| each(partitions, |_| ActivityDecoder::new())),
            steps: many(COUNTER_NAMES.len() as u32),
            bank: CounterBank::new(&COUNTER_NAMES.map(largest_step)),
            // The decoders and `steps` come before the bank.
            settling_time: Param::number(SWEEP_CYCLES + 3),
            _partitions: partitions as usize,
            ..Self::default()
        }
    }
}

impl Logic for PerformanceCounters {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, bank);
        dff_setup!(self, clock, counting, quiet);
        self.counting.d.next = !self.stopped.val();
        for core in 0..self.decoders.len() {
            for partition in 0..self._partitions {
                self.decoders[core][partition].clock.next = self.clock.val();
                self.decoders[core][partition].stopped.next = self.stopped.val();
                self.decoders[core][partition].counting.next = self.counting.q.val();
                self.decoders[core][partition].activity.next = self.activity[core][partition].val();
            }
        }

        self.bank.clear.next = self.clear.val();
        self.bank.index.next = self.index.val();
        self.value.next = self.bank.value.val();
        for counter in 0..self.steps.len() {
            self.sum.next = 0.into();
            if counter == 0 {
                self.sum.next = self.sum.val() + self.counting.q.val();
            }
            for core in 0..self.decoders.len() {
                for partition in 0..self._partitions {
                    self.event.next = self.decoders[core][partition].events[counter].val();
                    self.sum.next = self.sum.val() + bit_cast::<13, 7>(self.event.val());
                }
            }
            self.steps[counter].clock.next = self.clock.val();
            self.steps[counter].d.next = self.sum.val();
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
