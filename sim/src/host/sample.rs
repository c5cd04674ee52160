//! Estimates the cycles of a launch that is too long for the RTL, from its first part.

use std::ops::ControlFlow;

use heddle_model::Watcher;

use super::{Device, Prepared};
use crate::{Cause, Error, Event, Progress, Stats};

/// How much of a launch the RTL runs. See [`Pending::sample`](crate::Pending::sample).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sample {
    /// Until as many warps have finished as this many blocks have.
    Blocks(u64),
    /// This many cycles from the first instruction.
    Cycles(u64),
}

impl Device {
    pub(super) fn run_sample(
        &mut self,
        mut prepared: Prepared,
        sample: Sample,
        max_cycles: Option<u64>,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Result<Stats, Error> {
        let before = self.target.simulated_memory().cloned();
        let per_block = u64::from(prepared.occupancy.warps_per_block);
        // The cycles before the first instruction, and how far the sample got.
        let (mut start_up, mut end) = (0, None);
        let mut watch = |progress: Progress| {
            watcher(progress)?;
            let cycles = progress.cycles.unwrap_or(0);
            let is_enough = match sample {
                _ if progress.warp_instructions == 0 => {
                    start_up = cycles;
                    false
                }
                _ if progress.finished_warps == progress.warps => false,
                Sample::Blocks(blocks) => progress.finished_warps / per_block >= blocks,
                Sample::Cycles(most) => cycles - start_up >= most,
            };
            end = is_enough.then_some((cycles, progress.warp_instructions));
            end.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        };
        let ran = self.run_alone(&prepared, max_cycles, observer, &mut watch);
        let (cycles, instructions) = match (ran, end) {
            (Err(Error::Fault(fault)), Some(end)) if fault.cause == Cause::Interrupted => end,
            (whole, _) => return whole.map(|(stats, _)| stats),
        };

        if let Some((memory, before)) = self.target.simulated_memory().zip(before) {
            *memory = before;
        }
        self.forget_last_launch();
        (prepared.is_for_model, prepared.is_observed) = (true, false);
        let (mut stats, _) = self.run_alone(&prepared, max_cycles, &mut |_, _| (), watcher)?;
        let each = (cycles - start_up) as f64 / instructions as f64;
        stats.cycles = Some(start_up + (each * stats.warp_instructions as f64) as u64);
        stats.estimated = true;
        Ok(stats)
    }
}
