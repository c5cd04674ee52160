//! What the host sees: registers that start a launch, and that report on it afterwards.

mod counter_bank;
mod counters;
mod fault_recorder;
pub mod map;
mod registers;

pub use counter_bank::{Count, CounterBank, SWEEP_CYCLES};
pub use counters::{Activity, COUNTER_NAMES, IssueSlot, PerformanceCounters};
pub use fault_recorder::{FaultRecorder, FaultReport};
pub use registers::{ControlPort, ControlRegisters, LaunchSetup};
