//! Simulated time, which a program reads through events.
//!
//! The GPU has two engines, one for kernels and one for copies, and each does one thing at a time.
//! Work starts once its engine is free and the earlier work in its stream is done. The program's own
//! code takes no time.

use std::ops::Range;

/// A stream's place in time.
#[derive(Clone, Copy, Default)]
pub(super) struct Track {
    /// The cycle in which its last work ends.
    done: u64,
    pub order: Order,
}

/// How a stream's work is ordered against that of other streams.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Order {
    /// The default stream. It waits for every blocking stream, and they wait for it.
    Default,
    #[default]
    Blocking,
    NonBlocking,
}

#[derive(Clone, Copy)]
pub(super) enum Engine {
    Kernels,
    Copies,
}

/// Each field is a cycle.
#[derive(Default)]
pub(crate) struct Timeline {
    /// The latest that the program has waited for.
    host: u64,
    /// When each engine is next free.
    engines: [u64; 2],
    /// When the default stream's work ends, and when that of every blocking stream does.
    default_done: u64,
    blocking_done: u64,
    /// How far the work in hand has come.
    now: u64,
    /// The handle of its stream. This is no cycle.
    pub(super) stream: u64,
}

impl Timeline {
    /// Goes to the first cycle in which new work in the stream could start.
    pub(super) fn enter(&mut self, track: Track) {
        let others = match track.order {
            Order::Default => self.blocking_done,
            Order::Blocking => self.default_done,
            Order::NonBlocking => 0,
        };
        self.now = self.host.max(track.done).max(others);
    }

    pub(super) fn wait_until(&mut self, cycle: u64) {
        self.now = self.now.max(cycle);
    }

    pub(super) fn spend(&mut self, engine: Engine, cycles: u64) -> Range<u64> {
        self.wait_until(self.engines[engine as usize]);
        self.now += cycles;
        self.engines[engine as usize] = self.now;
        self.now - cycles..self.now
    }

    /// Ends the work that [`Timeline::enter`] began, and gives the cycle in which it ends.
    pub(super) fn leave(&mut self, track: &mut Track) -> u64 {
        track.done = self.now;
        if track.order == Order::Default {
            self.default_done = self.now;
        }
        if track.order != Order::NonBlocking {
            self.blocking_done = self.blocking_done.max(self.now);
        }
        self.now
    }

    /// The program waits.
    pub(super) fn hold_host_until(&mut self, cycle: u64) {
        self.host = self.host.max(cycle);
    }

    pub(super) fn hold_host_until_idle(&mut self) {
        self.hold_host_until(self.engines[0].max(self.engines[1]));
    }
}
