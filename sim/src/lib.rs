//! Runs kernels: on the golden model, or on the core's RTL with the model checking every step.
//!
//! ```
//! use heddle_isa::{Config, Launch, assemble};
//! use heddle_sim::{Backend, Device};
//!
//! let kernel = assemble("square.s", "
//!     .param u64 data
//!     s2r r0, %tid.x
//!     lea r1, r0, 2, c[data]
//!     ld.b32 r2, [r1]
//!     mul r2, r2, r2
//!     st.b32 [r1], r2
//!     exit
//! ")?;
//! let mut device = Device::new(&Config::default(), Backend::Rtl)?;
//! let data = device.upload(&[1, -2, 3])?;
//! let stats = device.launch(&kernel, Launch::new(1, 3), &[(&data).into()])?.wait()?;
//! assert_eq!(device.read(&data)?, [1, 4, 9]);
//! assert_eq!(stats.warp_instructions, 6);
//! assert!(stats.checked);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agenda;
mod backend;
pub mod board;
mod driver;
mod error;
mod host;
mod lockstep;
pub mod rtl;
mod stats;
mod target;
mod timing;

pub use backend::Backend;
pub use error::{Error, Mismatch};
pub use heddle_model::log::Printed;
pub use heddle_model::{
    Awaited, Cause, Event, Fault, Progress, Site, StackEntry, Traffic, Usage, Use, Wait, Warning,
    WarningKind,
};
pub use host::{
    Argument, Buffer, Builder, Device, Element, Finished, MAX_PRIORITY, Pending, Prepared, Queue,
    Sample, Streams, check_argument_count, find_variable,
};
pub use stats::Stats;
pub use timing::{Cost, CycleUse, CycleUses, DramCycle, Timing};
