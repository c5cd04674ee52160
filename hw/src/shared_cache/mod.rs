//! What lies between several cores and memory: an interconnect, and an L2 cache that does the atomics.
//!
//! The order in which the L2 takes requests is the order of memory. The L1s write through, and each
//! write invalidates its line in the others before it is answered. So a `fence`, which waits for its
//! warp's answers, orders accesses across cores as it does within one.

mod interconnect;
mod l2;
mod l2_lines;

pub use interconnect::Interconnect;
pub use l2::{L2_COUNTER_NAMES, L2Cache};
pub use l2_lines::{L2Lines, L2Turn};

use crate::data_cache::LineNumber;
use crate::memory::MemoryRequest;
use crate::prelude::*;

/// Turns the write that it goes with into an atomic, if it is valid. The write is of one word, which
/// is the operand.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct RemoteAtomic {
    pub valid: Bit,
    pub operation: AtomicOperation,
    /// For a compare-and-swap.
    pub expected: Word,
}

/// Who asked the L2.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Client {
    pub core: CoreId,
    pub is_fetch: Bit,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct SharedRequest {
    pub client: Client,
    pub access: MemoryRequest,
    pub atomic: RemoteAtomic,
}

/// Tells a core's L1 what the L2 took in the previous cycle.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Notice {
    /// A request of this L1.
    pub own: Bit,
    /// Another core's write to `line`.
    pub invalidate: Bit,
    pub line: LineNumber,
}
