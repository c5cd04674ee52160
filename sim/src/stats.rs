//! What a launch took.

use std::fmt;

use heddle_isa::Occupancy;

use crate::{CycleUse, Site, Timing, Traffic, Usage, Warning, WarningKind};

/// What a finished launch took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// From the start to the last store's arrival in memory. The model has no cycles.
    pub cycles: Option<u64>,
    /// Whether `cycles` is worked out from a [`Sample`](crate::Sample). There are then no `counters`.
    pub estimated: bool,
    pub warp_instructions: u64,
    /// The active threads of every warp instruction, whether or not their guard held.
    pub thread_instructions: u64,
    /// Whether the RTL ran in lockstep with the model from start to end, or a board left every
    /// buffer and variable as the model does.
    pub checked: bool,
    /// Where lockstep ended early, because a clock or a value that was never written sent the RTL
    /// one way and the model another.
    pub checked_until: Option<Site>,
    /// Why a board that was compared with the model is not `checked`.
    pub unchecked: Option<Unchecked>,
    /// The model counts this, so RTL that is not `checked` has none.
    pub traffic: Option<Traffic>,
    /// How each instruction was used, by PC. It is empty where there is no `traffic`.
    pub usage: Vec<Usage>,
    /// Only simulated RTL has this, and only for a whole launch.
    pub timing: Option<Timing>,
    pub occupancy: Occupancy,
    /// The hardware's performance counters, by name. The model has none.
    pub counters: Vec<(&'static str, u64)>,
}

impl Stats {
    pub(crate) fn new(occupancy: Occupancy) -> Self {
        Self {
            cycles: None,
            estimated: false,
            warp_instructions: 0,
            thread_instructions: 0,
            checked: false,
            checked_until: None,
            unchecked: None,
            traffic: None,
            usage: Vec::new(),
            timing: None,
            occupancy,
            counters: Vec::new(),
        }
    }

    /// Why a launch that was to be checked is not.
    pub(crate) fn unchecked_warning(&self) -> Option<Warning> {
        let (message, site) = match (&self.checked_until, &self.unchecked) {
            (Some(site), _) => {
                let message = "lockstep ended early, since a clock or a value that was never \
                               written sent the RTL and the model different ways";
                (message.to_owned(), Some(site.clone()))
            }
            (None, Some(why)) => {
                let message = format!("the board's results are not checked: {}", why.reason);
                (message, why.site.clone())
            }
            (None, None) => return None,
        };
        let warning = Warning::new(WarningKind::Unchecked, message);
        Some(site.into_iter().fold(warning, Warning::at))
    }

    pub fn counter(&self, name: &str) -> Option<u64> {
        let found = self.counters.iter().find(|(other, _)| *other == name);
        found.map(|&(_, count)| count)
    }

    /// The cycles that a scheduler spent so, on average. Without [`Self::timing`] there are none.
    pub fn cycles_of(&self, kind: CycleUse) -> u64 {
        let (timing, cycles) = (self.timing.as_ref(), u128::from(self.cycles.unwrap_or(0)));
        timing.map_or(0, |it| {
            (u128::from(it.cycles.get(kind)) * cycles / u128::from(it.cycles.total().max(1))) as u64
        })
    }

    /// Warp instructions per cycle.
    pub fn ipc(&self) -> Option<f64> {
        Some(self.warp_instructions as f64 / self.cycles? as f64)
    }
}

/// Why a board's results differ from the model's without being wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unchecked {
    /// The instruction that leaves the results open, if one is to blame.
    pub site: Option<Site>,
    pub(crate) reason: String,
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        self.site.iter().try_for_each(|site| write!(f, "\n{site}"))
    }
}
