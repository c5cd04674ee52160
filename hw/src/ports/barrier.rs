//! Between a partition and the block barriers.

use rust_hdl_core::prelude::*;

use crate::primitives::{Interface, interface};
use crate::types::*;

/// A warp, and its number in its block.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Member {
    pub warp: WarpId,
    pub warp_in_block: Bits<5>,
}

/// A warp executes a barrier.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct BarrierArrival {
    pub valid: Bit,
    pub member: Member,
    /// The threads that count.
    pub threads: ThreadMask,
}

interface! {
    /// The block barriers' port to one partition.
    pub struct BarrierPort <-> ToBarriers {
        /// The warps that have a thread left.
        pub running: Signal<In, WarpSet>,
        /// The warps that have a load or a store in flight.
        pub accessing: Signal<In, WarpSet>,
        /// It shows in `waiting` from the next cycle on.
        pub arrival: Signal<In, BarrierArrival>,
        pub waiting: Signal<Out, WarpSet>,
        pub tally_reader: Signal<In, WarpId>,
        /// The count of the last barrier at which that warp arrived, within the cycle.
        pub tally: Signal<Out, Bits<11>>,
    }
}
