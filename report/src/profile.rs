//! Totals of a whole launch, which take the same room however long it is.

use heddle_hw::control::counters;
use heddle_hw::ports::{AccessKind, Space};
use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Config, Kernel, Launch, Opcode};
use heddle_sim::CycleUse;
use serde_json::{Value, json};

use crate::signals::{Access, Cycle};
use crate::warps::{STATES, Warp};

/// The most slices of time in the history.
const MOST_SLICES: usize = 256;

/// What happened at one PC.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    issues: u64,
    /// The active threads of those.
    threads: u64,
    /// The threads that those warps started with.
    capacity: u64,
    divergences: u64,
    /// To the caches.
    requests: u64,
    /// Of shared memory.
    replays: u64,
    /// The cycles that warps spent here, by their state.
    states: [u64; STATES.len()],
}

impl Tally {
    /// `None` if no warp came here.
    pub fn json(&self) -> Option<Value> {
        (self.issues > 0 || self.states.iter().any(|&cycles| cycles > 0)).then(|| {
            json!({
                "issues": self.issues,
                "threads": self.threads,
                "capacity": self.capacity,
                "divergences": self.divergences,
                "requests": self.requests,
                "replays": self.replays,
                "states": self.states,
            })
        })
    }
}

pub(crate) struct Profile {
    /// By PC, with one more for all those past the end.
    pub tallies: Vec<Tally>,
    counters: Vec<(&'static str, u64)>,
    /// How the issue stages spent each slice of the launch.
    history: Vec<[u64; CycleUse::ALL.len()]>,
    slice_cycles: u64,
    block_threads: u32,
}

impl Profile {
    pub fn new(kernel: &Kernel, config: &Config, launch: Launch) -> Self {
        Self {
            block_threads: launch.block.count() as u32,
            tallies: vec![Tally::default(); kernel.words().len() + 1],
            counters: counters(config).iter().map(|it| (it.name, 0)).collect(),
            history: Vec::new(),
            slice_cycles: 1,
        }
    }

    /// The counters hear of a cycle late, so this goes on after the core has stopped.
    pub fn count(&mut self, cycle: &Cycle) {
        for ((_, total), step) in self.counters.iter_mut().zip(&cycle.steps) {
            *total += step.amount;
        }
    }

    /// Adds a partition's cycle in which the core runs.
    pub fn add(&mut self, cycle: &Cycle, warps: &[Warp], kernel: &Kernel) {
        for (slot, warp) in warps.iter().enumerate() {
            if let Some((state, pc)) = warp.state(slot, &cycle.selector) {
                self.at(pc).states[state as usize] += 1;
            }
        }
        for issue in cycle.issues.iter().filter(|it| it.valid) {
            let splits = ![0, issue.active].contains(&issue.execute)
                && (kernel.instruction(issue.pc)).is_some_and(|it| it.opcode == Opcode::Branch);
            let before = warps
                .get(issue.warp)
                .map_or(0, |it| it.identity[3] * WARP_SIZE);
            let capacity = self.block_threads.saturating_sub(before).min(WARP_SIZE);
            let tally = self.at(issue.pc);
            tally.capacity += u64::from(capacity);
            tally.issues += 1;
            tally.threads += u64::from(issue.active.count_ones());
            tally.divergences += u64::from(splits);
        }
    }

    /// Adds what each scheduler did with a cycle.
    pub fn add_uses(&mut self, now: u64, uses: &[CycleUse]) {
        if now / self.slice_cycles >= MOST_SLICES as u64 {
            let sum =
                |pair: &[[u64; _]]| std::array::from_fn(|at| pair.iter().map(|it| it[at]).sum());
            self.history = self.history.chunks(2).map(sum).collect();
            self.slice_cycles *= 2;
        }
        let slice = (now / self.slice_cycles) as usize;
        self.history.resize(slice + 1, [0; _]);
        uses.iter()
            .for_each(|&kind| self.history[slice][kind as usize] += 1);
    }

    /// Adds what a core's load/store unit does in a cycle.
    pub fn add_access(&mut self, access: Access) {
        if access.valid {
            let is_shared = access.space == Space::Shared as u32;
            let is_plain = access.kind != AccessKind::Atomic as u32;
            let tally = self.at(access.pc);
            if is_shared {
                tally.replays += u64::from(access.replay && is_plain);
            } else {
                // As in the counters, an atomic is both a load and a store.
                tally.requests += if is_plain { 1 } else { 2 };
            }
        }
    }

    fn at(&mut self, pc: u32) -> &mut Tally {
        let last = self.tallies.len() - 1;
        &mut self.tallies[last.min(pc as usize)]
    }

    pub fn json(&self) -> Value {
        json!({
            "counters": self.counters,
            "history": self.history,
            "sliceCycles": self.slice_cycles,
        })
    }
}
