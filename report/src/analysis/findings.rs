//! What the profiler can find in a kernel, and its advice.

use heddle_sim::{Warning, WarningKind};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingKind {
    Uncoalesced,
    BankConflict,
    DoublePrecision,
    Spill,
    Divergence,
    /// The same words are loaded from global memory again and again.
    GlobalReuse,
    /// The same, from shared memory.
    SharedReuse,
    /// Each access moves a word or less for each thread.
    NarrowAccess,
    Barrier,
    /// Warps wait for loads, while the memory could deliver more.
    MemoryLatency,
    /// Warps wait for their own arithmetic.
    Dependence,
    Atomics,
}

impl FindingKind {
    /// The name that scripts know it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uncoalesced => "uncoalesced",
            Self::BankConflict => "bank-conflict",
            Self::DoublePrecision => "double-precision",
            Self::Spill => "spill",
            Self::Divergence => "divergence",
            Self::GlobalReuse => "global-reuse",
            Self::SharedReuse => "shared-reuse",
            Self::NarrowAccess => "narrow-access",
            Self::Barrier => "barrier-wait",
            Self::MemoryLatency => "memory-latency",
            Self::Dependence => "dependence",
            Self::Atomics => "atomics",
        }
    }

    /// What to try.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Uncoalesced => {
                "Let neighbouring threads use neighbouring addresses, through a tile of shared memory if need be."
            }
            Self::BankConflict => {
                "Let neighbouring threads use neighbouring words, or give each row of the array a spare word."
            }
            Self::DoublePrecision => {
                "Write 2.0f for 2.0 and sqrtf for sqrt. If doubles are meant, set fp64_lanes."
            }
            Self::Spill => {
                "Keep fewer values at once, or let each thread have more registers with a smaller block."
            }
            Self::Divergence => {
                "Give the work to neighbouring threads, so that whole warps take the same path."
            }
            Self::GlobalReuse => "Let each block load its data once, into shared memory.",
            Self::SharedReuse => {
                "Let each thread compute more results, so that a loaded word serves several from a register."
            }
            Self::NarrowAccess => "Move four words with each access, as a float4.",
            Self::Barrier => {
                "Give each thread more work between barriers, or finish within one warp with shuffles."
            }
            Self::MemoryLatency => {
                "Have more loads under way: load earlier, load more for each thread, or run more warps."
            }
            Self::Dependence => {
                "Give each thread independent work, such as several sums, or run more warps."
            }
            Self::Atomics => {
                "Combine values within each warp or block first, and spread the rest over more addresses."
            }
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub kind: FindingKind,
    /// What was measured, without the place.
    pub message: String,
    /// If it spans several lines, the costliest.
    pub file: String,
    pub line: u32,
    /// An estimate of what it costs. Without the RTL there is none.
    pub cycles: Option<u64>,
}

impl Finding {
    pub(super) fn warning(&self) -> Option<Warning> {
        let kind = match self.kind {
            FindingKind::Uncoalesced => WarningKind::Uncoalesced,
            FindingKind::BankConflict => WarningKind::BankConflict,
            FindingKind::DoublePrecision => WarningKind::DoublePrecision,
            FindingKind::Spill => WarningKind::Spill,
            _ => return None,
        };
        let mut warning = Warning::new(kind, &self.message);
        warning.source = Some((self.file.clone(), self.line));
        Some(warning)
    }

    pub(super) fn json(&self) -> Value {
        json!({
            "kind": self.kind.name(),
            "message": self.message,
            "advice": self.kind.advice(),
            "file": self.file,
            "line": self.line,
            "cycles": self.cycles,
        })
    }
}
