//! What each warp slot is doing, and where in the code.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heddle_isa::{Kernel, Unit};

use crate::signals::{Cycle, PathChange, Selector, StackWrite};

/// Why a resident warp does or does not issue. The first that applies is the one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Draining,
    Issuing,
    Barrier,
    Fetch,
    Scoreboard,
    Memory,
    Collector,
    UnitBusy,
    Ready,
}

/// In the order of [`State`]: a label, a colour and what it means.
pub(crate) const STATES: [[&str; 3]; 9] = [
    [
        "draining",
        "#aab2bd",
        "Its threads have exited, and its last instructions are finishing",
    ],
    [
        "issuing",
        "#2f9e6e",
        "Its instruction is passing through the issue stage",
    ],
    [
        "at a barrier",
        "#9467c9",
        "It waits at a barrier or a fence",
    ],
    [
        "fetching",
        "#a98a68",
        "Its buffer is empty: it waits for a branch or for fetch",
    ],
    [
        "waiting for a result",
        "#e9b53b",
        "The scoreboard holds it until some arithmetic has finished",
    ],
    [
        "waiting for memory",
        "#dd5f4b",
        "The scoreboard holds it until a load has come back",
    ],
    [
        "reading operands",
        "#6cc3dd",
        "Its earlier instructions have yet to read their operands",
    ],
    [
        "waiting for a unit",
        "#3f7fd4",
        "It is ready, but the queue to its unit is full",
    ],
    [
        "ready",
        "#a5d9b9",
        "It could issue, and waits for the scheduler to pick it",
    ],
];

/// With `divergence=its`, what the threads that are not active do: in the order of
/// [`Warp::list_paths`].
pub(crate) const PATH_STATES: [&str; 4] = ["at the block barrier", "blocked", "yielded", "ready"];

#[derive(Clone, Default)]
pub(crate) struct Warp {
    /// The block's coordinates, and the warp's number within it.
    pub identity: [u32; 4],
    /// The PC of the pair in its buffer.
    pub pair: u32,
    /// Each entry's reconvergence PC, next PC and mask, bottom first. The top's PC is stale.
    /// With `divergence=its`, the paths that wait lie beneath the one that runs, and each has its
    /// place in [`PATH_STATES`] first.
    pub stack: Vec<[u32; 3]>,
    /// By thread, with `divergence=its`.
    resume_pcs: [u32; 32],
    /// The entries of a branch that has yet to write the top.
    pushed: Vec<StackWrite>,
    pub next_pc: u32,
    latest_pc: u32,
    /// A bit for each register that a load has yet to write.
    loading: u128,
    /// Its next instruction names one of those.
    needs_load: bool,
}

impl Warp {
    /// Its state in the cycle of `selector`, and the PC to charge that to. `None` if the slot is free.
    pub fn state(&self, slot: usize, selector: &Selector) -> Option<(State, u32)> {
        let is = |set: u64| set >> slot & 1 == 1;
        let state = match () {
            _ if !is(selector.resident) => return None,
            _ if !is(selector.running) => return Some((State::Draining, self.latest_pc)),
            _ if is(selector.in_pipeline) => State::Issuing,
            _ if is(selector.waiting) => return Some((State::Barrier, self.latest_pc)),
            _ if !is(selector.occupied) => State::Fetch,
            _ if !is(selector.clear) && is(selector.computing) && !self.needs_load => {
                State::Scoreboard
            }
            _ if !is(selector.clear) => State::Memory,
            _ if is(selector.reading) => State::Collector,
            _ if is(selector.unblocked & !selector.candidates) => State::UnitBusy,
            _ => State::Ready,
        };
        Some((state, self.next_pc))
    }

    /// Puts the threads that are not active beneath the top of the stack, the lowest PC uppermost.
    fn list_paths(&mut self, threads: &PathChange, active: u32) {
        let states = [threads.at_barrier, threads.blocked, threads.yielded, !0];
        let mut paths = BTreeMap::new();
        for (thread, &pc) in self.resume_pcs.iter().enumerate() {
            let bit = threads.live & !active & 1 << thread;
            if let Some(state) = states.iter().position(|set| set & bit != 0) {
                *paths.entry((Reverse(pc), state as u32)).or_insert(0) |= bit;
            }
        }
        let entry = |((Reverse(pc), state), mask)| [state, pc, mask];
        self.stack.splice(..0, paths.into_iter().map(entry));
    }
}

/// Makes the changes that take effect at the end of `cycle`.
pub(crate) fn advance(warps: &mut [Warp], cycle: &Cycle, kernel: &Kernel) {
    let Cycle {
        launch,
        fill,
        issues,
        stack,
        paths,
        ..
    } = cycle;
    if let Some(warp) = warps.get_mut(launch.warp).filter(|_| launch.valid) {
        *warp = Warp {
            identity: [launch.x, launch.y, launch.z, launch.warp_in_block],
            ..Warp::default()
        };
    }
    if let Some(warp) = warps.get_mut(fill.warp).filter(|_| fill.valid) {
        warp.pair = fill.pc & !1;
    }
    for issue in issues.iter().filter(|it| it.valid) {
        if let Some(warp) = warps.get_mut(issue.warp) {
            // After a flush, it is the stack that says where the warp goes on.
            (warp.latest_pc, warp.next_pc) = (issue.pc, issue.pc + u32::from(!issue.flush));
            let unit = kernel.instruction(issue.pc).map(|it| it.opcode.unit());
            if issue.reserves && matches!(unit, Some(Unit::Memory | Unit::Texture)) {
                warp.loading |= registers(issue.register, issue.span);
            }
        }
    }
    for done in cycle.completions.iter().filter(|it| it.valid) {
        if let Some(warp) = warps.get_mut(done.warp) {
            warp.loading &= !registers(done.register, done.span);
        }
    }
    if let Some(change) = paths.first()
        && let Some(warp) = warps.get_mut(change.warp)
    {
        for thread in (0..32).filter(|thread| change.parked >> thread & 1 == 1) {
            warp.resume_pcs[thread] = change.pc;
        }
    }
    if let Some(warp) = warps.get_mut(stack.warp).filter(|_| stack.valid) {
        warp.pushed.push(*stack);
        if stack.top {
            for entry in warp.pushed.drain(..) {
                warp.stack.truncate(entry.level);
                warp.stack
                    .push([entry.reconvergence_pc, entry.next_pc, entry.mask]);
            }
            warp.next_pc = stack.next_pc;
            if let Some(threads) = paths.first() {
                warp.list_paths(threads, stack.mask);
            }
        }
    }
    for warp in warps {
        let next = (warp.loading != 0)
            .then(|| kernel.instruction(warp.next_pc))
            .flatten();
        let mut named = next.iter().flat_map(|it| it.reads().chain(it.writes()));
        warp.needs_load = named.any(|it| {
            it.index()
                .is_some_and(|index| warp.loading >> index & 1 == 1)
        });
    }
}

/// A bit for each register that differs from `register` only in the bits of `span`.
fn registers(register: u32, span: u32) -> u128 {
    ((2 << span) - 1) << (register & !span)
}
