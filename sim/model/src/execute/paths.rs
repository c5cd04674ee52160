//! Where a warp's threads are, whichever way the core follows them.

use heddle_isa::Config;

use super::stack::Stack;
use super::threads::Threads;
use crate::StackEntry;

pub enum Paths {
    Stack(Stack),
    Threads(Box<Threads>),
}

impl Paths {
    pub(super) fn new(config: &Config, threads: u32) -> Self {
        match config.has_independent_threads() {
            true => Self::Threads(Box::new(Threads::new(threads))),
            false => Self::Stack(Stack::new(threads)),
        }
    }

    /// The active threads and their PC.
    #[inline]
    pub fn top(&self) -> StackEntry {
        match self {
            Self::Stack(stack) => stack.top(),
            Self::Threads(threads) => threads.top,
        }
    }

    #[inline]
    pub fn pc(&self) -> u32 {
        self.top().pc
    }

    #[inline]
    pub fn active(&self) -> u32 {
        self.top().mask
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        match self {
            Self::Stack(stack) => stack.top().mask == 0,
            Self::Threads(threads) => threads.live == 0,
        }
    }

    /// How many entries lie beneath the top.
    pub fn depth(&self) -> usize {
        match self {
            Self::Stack(stack) => stack.depth(),
            Self::Threads(_) => 0,
        }
    }

    /// A number that changes with each instruction after which other threads may be active.
    #[inline]
    pub fn mark(&self) -> u64 {
        match self {
            Self::Stack(stack) => stack.depth() as u64,
            Self::Threads(threads) => threads.choices,
        }
    }

    /// The threads that have not exited.
    pub(crate) fn live(&self) -> u32 {
        match self {
            Self::Stack(stack) => stack.stored().1,
            Self::Threads(threads) => threads.live,
        }
    }

    /// The threads that the latest `warp.sync` or `exit` has let go from a `warp.sync`.
    pub(crate) fn met(&self) -> u32 {
        match self {
            Self::Stack(_) => 0,
            Self::Threads(threads) => threads.met,
        }
    }

    /// The threads that are not active, and all that have not exited.
    pub(super) fn parked(&self) -> (Vec<StackEntry>, u32) {
        match self {
            Self::Stack(stack) => (stack.stored().0.to_vec(), stack.stored().1),
            Self::Threads(threads) => (threads.parked(), threads.live),
        }
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        match self {
            Self::Stack(stack) => stack.advance(),
            Self::Threads(threads) => threads.top.pc += 1,
        }
    }
}
