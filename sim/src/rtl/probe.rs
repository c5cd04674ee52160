//! Looks inside a design while it runs.

use std::collections::BTreeMap;

use heddle_isa::{Config, Kernel, Launch};

use super::{Port, Ports, RtlError};
use crate::{Error, Stats};

/// Reads chosen signals of the design in every cycle of a launch, for reports and for coverage.
///
/// A signal's name is its Rust path from the root, down to one field if it is a struct:
/// `cores[0].data_cache.hit`. Names follow the hardware, and so change between releases.
pub trait Probe {
    /// Whether the probe needs `signal`. The engine computes only those that it does.
    fn wants(&self, signal: &str) -> bool;

    /// Gives the probe its signals, once, before the first launch.
    fn attach(&mut self, signals: &Signals) -> Result<(), RtlError>;

    /// A launch is about to start.
    fn start(&mut self, _config: &Config, _kernel: &Kernel, _launch: Launch) {}

    /// Shows a cycle's settled values. Each launch counts its cycles from 0.
    fn sample(&mut self, cycle: u64, values: &Ports);

    /// The launch has ended, well or not.
    fn finish(&mut self, _outcome: &Result<Stats, Error>) {}
}

/// Where the signals that a [`Probe`] wants are among the values that it is shown.
#[derive(Clone, Debug, Default)]
pub struct Signals(pub(super) BTreeMap<String, Port>);

impl Signals {
    /// The signal called `name`, which the design must have.
    pub fn port(&self, name: &str) -> Result<Port, RtlError> {
        self.0.get(name).copied().ok_or_else(|| {
            let block = name.rsplit_once('.').map_or("", |(block, _)| block);
            let near = self.0.keys().filter(|other| other.starts_with(block));
            RtlError::Unknown {
                kind: "probed signal",
                name: name.to_owned(),
                choices: near.cloned().collect(),
            }
        })
    }
}
