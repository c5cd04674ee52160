//! What is known of one run, in a form that can be kept or sent.

use std::collections::BTreeMap;
use std::path::PathBuf;

use heddle_sim::{CycleUse, CycleUses};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::Recorded;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub outcome: Result<Figures, Recorded>,
    /// Whether it failed in a way that no other core would mend.
    pub is_hopeless: bool,
    pub printf: String,
    pub printf_truncated: bool,
    /// As `--json` has them, and as people see them.
    pub warnings: Vec<Value>,
    pub warning_texts: Vec<String>,
    /// The files that it read, and the variables of the environment.
    pub files: Vec<PathBuf>,
    pub variables: Vec<String>,
}

/// The totals of its launches.
#[derive(Clone, Serialize, Deserialize)]
pub struct Figures {
    pub cycles: u64,
    pub warp_instructions: u64,
    pub checked: bool,
    pub estimated: bool,
    /// A run of several launches has none.
    pub resident_blocks: Option<u64>,
    /// These two leave out any launch that was only sampled.
    pub counters: BTreeMap<String, u64>,
    cycle_uses: BTreeMap<String, u64>,
}

impl Record {
    pub fn new(outcome: Result<Figures, Recorded>) -> Self {
        Self {
            outcome,
            is_hopeless: false,
            printf: String::new(),
            printf_truncated: false,
            warnings: Vec::new(),
            warning_texts: Vec::new(),
            files: Vec::new(),
            variables: Vec::new(),
        }
    }
}

impl Figures {
    /// Each launch is as `--json` gives it.
    pub fn of(launches: &[Value]) -> Self {
        let total = |field: &str| launches.iter().filter_map(|it| it[field].as_u64()).sum();
        let totals = |pointer| {
            let mut totals = BTreeMap::new();
            for (name, count) in launches
                .iter()
                .filter_map(|it| it.pointer(pointer)?.as_object())
                .flatten()
            {
                *totals.entry(name.clone()).or_default() += count.as_u64().unwrap_or(0);
            }
            totals
        };
        Self {
            cycles: total("cycles"),
            warp_instructions: total("warp_instructions"),
            checked: launches.iter().all(|it| it["checked"] == true),
            estimated: launches.iter().any(|it| it["estimated"] == true),
            resident_blocks: (launches.len() == 1).then(|| total("resident_blocks")),
            counters: totals("/counters"),
            cycle_uses: totals("/profile/cycle_uses"),
        }
    }

    pub fn ipc(&self) -> f64 {
        self.warp_instructions as f64 / self.cycles as f64
    }

    pub fn uses(&self) -> CycleUses {
        let mut uses = CycleUses::default();
        for &kind in CycleUse::ALL {
            uses.add(kind, self.cycle_uses.get(kind.name()).copied().unwrap_or(0));
        }
        uses
    }
}
