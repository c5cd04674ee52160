//! Independent thread scheduling: which threads of a warp run next, and where.

use heddle_isa::abi::CONVERGENCE_BARRIERS;

use super::registers::Cell;
use crate::StackEntry;
use crate::lanes::{self, LANES};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    Yielded,
    AtBlockBarrier,
    AtConvergenceBarrier(u8),
    /// At a `warp.sync` with this mask.
    Synchronizing(u32),
    Exited,
}

/// What an instruction has done to the warp as a whole.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Runs,
    /// Its last thread has come to the block barrier, which counts these.
    Arrives(Cell),
    /// No thread can ever run again.
    Stuck,
}

pub struct Threads {
    /// The active threads and their PC. The mask is empty only once the warp is done.
    pub top: StackEntry,
    states: [State; LANES],
    /// Where each thread that is not active resumes.
    pcs: [u32; LANES],
    pub live: u32,
    /// By convergence barrier: the members that have yet to arrive.
    members: [u32; CONVERGENCE_BARRIERS as usize],
    /// Those at the block barrier that it counts.
    counted: Cell,
    /// A thread has yielded since the warp was last whole.
    strayed: bool,
    /// Those that the latest instruction to steer them has let go from a `warp.sync`.
    pub met: u32,
    /// How often a path has been chosen.
    pub choices: u64,
}

impl Threads {
    pub fn new(threads: u32) -> Self {
        let state = |lane| match lanes::has(threads, lane) {
            true => State::Ready,
            false => State::Exited,
        };
        Self {
            top: StackEntry {
                reconvergence_pc: None,
                pc: 0,
                mask: threads,
            },
            states: std::array::from_fn(state),
            pcs: [0; _],
            live: threads,
            members: [0; _],
            counted: Cell::ZERO,
            strayed: false,
            met: 0,
            choices: 0,
        }
    }

    /// Each group of threads that are not active, and the instruction that blocks it, or else its next.
    pub fn parked(&self) -> Vec<StackEntry> {
        let is_blocked = |lane: usize| !matches!(self.states[lane], State::Ready | State::Yielded);
        let pcs =
            std::array::from_fn(|lane| self.pcs[lane].saturating_sub(is_blocked(lane).into()));
        groups(self.live & !self.top.mask, &pcs)
    }

    /// The threads that one which is blocked is waiting for.
    pub(crate) fn awaited_by(&self, lane: usize) -> u32 {
        let among = match self.states[lane] {
            State::Synchronizing(members) => members,
            _ => u32::MAX,
        };
        among & self.live & !self.which(self.states[lane])
    }

    /// Whether `threads` are all that are left, so that they have nobody to wait for.
    pub(crate) fn are_all(&self, threads: u32) -> bool {
        threads == self.live
    }

    pub(super) fn branch(&mut self, taken: u32, target: u32) {
        if taken == self.top.mask {
            self.top.pc = target;
        } else if taken == 0 {
            self.top.pc += 1;
        } else {
            self.park();
            lanes::each(taken).for_each(|lane| self.pcs[lane] = target);
            self.choose(self.which(State::Ready));
        }
    }

    pub(super) fn exit(&mut self, threads: u32) -> Outcome {
        self.live &= !threads;
        self.stop(threads, State::Exited)
    }

    pub(super) fn join(&mut self, threads: u32, barrier: u8) {
        self.members[usize::from(barrier)] |= threads;
    }

    pub(super) fn wait(&mut self, threads: u32, barrier: u8) -> Outcome {
        self.members[usize::from(barrier)] &= !threads;
        self.block(threads, State::AtConvergenceBarrier(barrier))
    }

    pub(super) fn stand_back(&mut self, threads: u32) -> Outcome {
        self.strayed |= threads != 0 && !self.are_all(threads);
        self.block(threads, State::Yielded)
    }

    pub(super) fn regroup(&mut self, threads: u32) {
        if threads == 0 || self.are_all(threads) {
            self.top.pc += 1;
        } else {
            self.park();
            self.set(self.which(State::Yielded), State::Ready);
            self.choose(self.which(State::Ready));
        }
    }

    /// `members` is the mask of the lowest of `threads`. Those outside it run the instruction again.
    pub(super) fn synchronize(&mut self, threads: u32, members: u32) -> Outcome {
        if threads == 0 || self.are_all(threads) {
            self.met = threads;
            return self.block(threads, State::Ready);
        }
        let arriving = threads & (members | 1 << lanes::first(threads));
        self.park();
        lanes::each(threads & !arriving).for_each(|lane| self.pcs[lane] -= 1);
        self.set(arriving, State::Synchronizing(members));
        self.go_on()
    }

    /// `counted` has a bit for each of `threads` that the block barrier counts.
    pub(super) fn arrive(&mut self, threads: u32, counted: Cell) -> Outcome {
        if self.are_all(threads) {
            self.top.pc += 1;
            return Outcome::Arrives(counted);
        }
        self.counted = self.counted.blend(threads, counted);
        self.stop(threads, State::AtBlockBarrier)
    }

    /// Moves on from a load that `threads` executed, and lets another path run if one is ready.
    pub(super) fn hand_over(&mut self, threads: u32) {
        let others = match threads == 0 || self.strayed || self.are_all(self.top.mask) {
            true => 0,
            false => self.which(State::Ready) & !self.top.mask,
        };
        if others == 0 {
            self.top.pc += 1;
        } else {
            self.park();
            self.choose(others);
        }
    }

    fn block(&mut self, threads: u32, state: State) -> Outcome {
        self.stop(if self.are_all(threads) { 0 } else { threads }, state)
    }

    /// Moves on to the next instruction, where `threads`, if there are any, are in `state`.
    fn stop(&mut self, threads: u32, state: State) -> Outcome {
        if threads == 0 {
            self.top.pc += 1;
            return Outcome::Runs;
        }
        self.park();
        self.set(threads, state);
        self.go_on()
    }

    /// Lets go the threads that need wait no longer, and chooses the next path.
    fn go_on(&mut self) -> Outcome {
        for lane in 0..LANES {
            if matches!(self.states[lane], State::Synchronizing(_)) && self.awaited_by(lane) == 0 {
                let members = self.which(self.states[lane]);
                self.met |= members;
                self.set(members, State::Ready);
            }
        }
        let mut ready = self.which(State::Ready);
        for (barrier, members) in (0..).zip(self.members) {
            if members & ready == 0 {
                ready |= self.which(State::AtConvergenceBarrier(barrier));
            }
        }
        let mut outcome = Outcome::Runs;
        if ready == 0 {
            ready = self.which(State::Yielded);
        }
        if ready == 0 && self.live != 0 {
            if self.which(State::AtBlockBarrier) != self.live {
                self.top.mask = 0;
                return Outcome::Stuck;
            }
            outcome = Outcome::Arrives(std::mem::replace(&mut self.counted, Cell::ZERO));
            ready = self.live;
        }
        self.set(ready, State::Ready);
        self.choose(ready);
        outcome
    }

    /// Makes active every thread that can run at the lowest PC of `candidates`.
    fn choose(&mut self, candidates: u32) {
        let pc = lanes::each(candidates).map(|lane| self.pcs[lane]).min();
        let can_run = self.which(State::Ready) | self.which(State::Yielded);
        self.top.mask = lanes::filter(can_run, |lane| Some(self.pcs[lane]) == pc);
        self.top.pc = pc.unwrap_or(self.top.pc);
        self.set(self.top.mask, State::Ready);
        self.strayed &= !self.are_all(self.top.mask);
        self.choices += 1;
    }

    /// Gives the active threads the next instruction as their own PC.
    fn park(&mut self) {
        lanes::each(self.top.mask).for_each(|lane| self.pcs[lane] = self.top.pc + 1);
    }

    fn which(&self, state: State) -> u32 {
        lanes::filter(u32::MAX, |lane| self.states[lane] == state)
    }

    fn set(&mut self, threads: u32, state: State) {
        lanes::each(threads).for_each(|lane| self.states[lane] = state);
    }
}

/// Splits `threads` by their PC.
pub fn groups(mut threads: u32, pcs: &[u32; LANES]) -> Vec<StackEntry> {
    let mut groups = Vec::new();
    while threads != 0 {
        let pc = pcs[lanes::first(threads)];
        let mask = lanes::filter(threads, |lane| pcs[lane] == pc);
        groups.push(StackEntry {
            reconvergence_pc: None,
            pc,
            mask,
        });
        threads &= !mask;
    }
    groups
}
