//! What the host sees: registers that start a launch, and that report on it afterwards.

mod activity;
mod counter_bank;
mod counters;
mod fault_recorder;
pub mod map;
mod registers;

pub use activity::{Activity, ActivityDecoder, IssueSlot};
pub use counter_bank::{Count, CounterBank, SWEEP_CYCLES};
pub use counters::{COUNTER_NAMES, PerformanceCounters};
pub use fault_recorder::{FaultRecorder, FaultReport};
pub use registers::{ControlPort, ControlRegisters, LaunchSetup, streams};
