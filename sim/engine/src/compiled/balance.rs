//! Decides how many copies the leading thread runs. It has other work too, of which the engine knows nothing.

use std::time::{Duration, Instant};

/// One cycle in so many is timed, and the share may change after so many cycles.
const SAMPLE_PERIOD: u32 = 7;
const PERIOD: u32 = 256;
/// Only by trying can the leader tell if the others have time to spare. It tries once in so many periods.
const TRIAL_PERIOD: u32 = 8;

pub(super) struct Balance {
    led: usize,
    copies: usize,
    is_alone: bool,
    cycles: u32,
    worked: Duration,
    waited: Duration,
}

impl Balance {
    pub fn new(copies: usize, threads: usize) -> Self {
        Self {
            led: copies / threads,
            copies,
            is_alone: threads == 1,
            cycles: 0,
            worked: Duration::ZERO,
            waited: Duration::ZERO,
        }
    }

    pub fn led(&self) -> usize {
        self.led
    }

    /// The leader runs its copies.
    pub fn work(&mut self, action: impl FnOnce()) {
        self.worked += self.time(action);
    }

    /// The leader waits for the others.
    pub fn wait(&mut self, action: impl FnOnce()) {
        self.waited += self.time(action);
    }

    fn time(&self, action: impl FnOnce()) -> Duration {
        let started = self.cycles.is_multiple_of(SAMPLE_PERIOD).then(Instant::now);
        action();
        started.map_or(Duration::ZERO, |it| it.elapsed())
    }

    pub fn next_cycle(&mut self) {
        self.cycles = self.cycles.wrapping_add(1);
        if self.is_alone || !self.cycles.is_multiple_of(PERIOD) {
            return;
        }
        let one_copy = self.worked / self.led.max(1) as u32;
        if self.waited > one_copy {
            self.led = (self.led + 1).min(self.copies - 1);
        } else if self.waited < one_copy / 3 && self.cycles.is_multiple_of(TRIAL_PERIOD * PERIOD) {
            self.led = self.led.saturating_sub(1);
        }
        (self.worked, self.waited) = (Duration::ZERO, Duration::ZERO);
    }
}
