//! The host API: one way to allocate, copy and launch, whatever runs the kernel.

mod argument;
mod buffer;
mod builder;
mod device;
mod forms;
mod heap;
mod memory;
mod pending;
mod prepared;
mod queue;
mod round;
mod sample;
mod streams;
mod variables;

pub use argument::{Argument, check_argument_count};
pub use buffer::{Buffer, Element};
pub use builder::Builder;
pub use device::Device;
pub use pending::Pending;
pub use prepared::Prepared;
pub use queue::{Finished, MAX_PRIORITY, Queue};
pub use sample::Sample;
pub use streams::Streams;
pub use variables::find_variable;
