//! Looks inside a design while it runs.

use heddle_isa::{Config, Kernel, Launch};

use crate::{CycleUse, DramCycle, Error, Stats};
use heddle_engine::{Ports, RtlError, Signals};

/// Reads chosen signals of the design in every cycle of a launch, for reports and for coverage.
///
/// A signal's name is its Rust path from the root, down to one field if it is a struct:
/// `cores[0].l1.event.hit`. Names follow the hardware, and so change between releases.
pub trait Probe: Send {
    /// Whether the probe needs `signal`. The engine computes only those that it does.
    fn wants(&self, signal: &str) -> bool;

    /// Gives the probe its signals, once, before the first launch.
    fn attach(&mut self, signals: &Signals) -> Result<(), RtlError>;

    /// A launch is about to start.
    fn start(&mut self, _config: &Config, _kernel: &Kernel, _launch: Launch) {}

    /// Shows a cycle's settled values. Each launch counts its cycles from 0.
    fn sample(&mut self, cycle: u64, values: &Ports);

    /// Follows [`sample`](Self::sample) in each cycle that counts. `uses` is by core, and then by scheduler.
    fn explain(&mut self, _cycle: u64, _uses: &[CycleUse], _drams: &[DramCycle]) {}

    /// The launch has ended, well or not.
    fn finish(&mut self, _outcome: &Result<Stats, Error>) {}
}
