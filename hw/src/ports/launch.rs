//! Between the controller and a core.

use rust_hdl_core::prelude::*;

use super::by;
use super::counts::Counts;
use crate::primitives::{Bundle, Interface, interface};
use crate::types::*;

interface! {
    /// How the block dispatcher gives a core its warps.
    pub struct DispatcherPort <-> ToDispatcher {
        /// Comes for every thread of a block before the first warp starts.
        pub numbering: Signal<Out, ThreadNumbering>,
        /// The warp starts if `new_warp_ready` is high. Until then it stays.
        pub new_warp: Signal<Out, WarpLaunch>,
        pub new_warp_ready: Signal<In, Bit>,
        /// The slots in use. A warp that starts must show here in the next cycle.
        pub resident: Signal<In, WarpSet>,
    }
}

interface! {
    /// The controller's port to one core.
    pub struct ControllerPort <-> ToController {
        /// The core runs no launch: it drops its warps, and writes its dirty lines back.
        pub stopped: Signal<Out, Bit>,
        /// It is stopped, and its L1 holds nothing that memory lacks.
        pub flushed: Signal<In, Bit>,
        /// These two are steady until the core is `flushed`.
        pub identity: Signal<Out, CoreIdentity>,
        pub setup: Signal<Out, LaunchSetup>,
        pub constant_write: Signal<Out, ConstantWrite>,
        pub dispatcher: DispatcherPort,
        pub fault: Signal<In, Fault>,
        /// Of the blocks that the partitions share.
        pub core_counts: Signal<In, Counts>,
        pub partition_counts: Bundle<by::Partition, Signal<In, Counts>>,
    }
}
