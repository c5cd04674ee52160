//! The golden model: what Heddle's instruction set says that a launch does.
//!
//! It is written from the definitions in `heddle_isa`, and cannot see the hardware. A [`Warp`]
//! executes one instruction at a time and leaves the order of warps and of memory accesses to its
//! caller: [`run`] when the model is alone, or the lockstep checker of `heddle_sim`.
//!
//! To run kernels, use `heddle_sim::Device`. It re-exports the types here that a program meets.

pub mod deadlock;
mod event;
mod execute;
mod fault;
pub mod job;
pub mod lanes;
pub mod log;
pub mod memory;
mod notes;
mod progress;
pub mod sanitizer;
mod site;
mod wait;
mod warning;

pub use event::{Event, StackEntry};
pub use execute::{
    Access, Block, Cell, Cells, Effect, Fetch, GlobalMemory, Kind, Latitude, LineCopy, Program,
    Totals, Traffic, Vector, Warp, groups, has_side_effects, run,
};
pub use fault::{Cause, Fault};
pub use notes::{Notes, Usage};
pub use progress::{Progress, Watcher};
pub use site::Site;
pub use wait::{Awaited, Wait};
pub use warning::{Use, Warning, WarningKind};
