//! Where a launch's cycles went on the RTL: to which cause, and to which instruction.

mod profiler;

use rustc_hash::FxHashMap;

pub(crate) use self::profiler::{CoreCycle, Profiler, Stall};

macro_rules! uses {
    ($($(#[$about:meta])* $variant:ident $name:literal $label:literal,)+) => {
        /// What a scheduler did with a cycle: it issued, or else this is the root cause of its stall.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum CycleUse {
            $($(#[$about])* $variant),+
        }

        impl CycleUse {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that scripts know it by.
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            pub fn label(self) -> &'static str {
                [$($label),+][self as usize]
            }
        }
    };
}

uses! {
    Issuing "issuing" "issuing",
    /// In these eight, a warp waits for a unit that is busy.
    Integer "integer" "integer lanes",
    Float "fp32" "FP32 lanes",
    Special "special" "special functions",
    Double "fp64" "FP64 unit",
    Half "half" "half unit",
    Tensor "tensor" "tensor cores",
    Texture "texture" "texture unit",
    LoadStore "load_store" "load/store unit",
    /// The load/store unit is busy with shared memory, or a load from there is on its way.
    Shared "shared_memory" "shared memory",
    /// A load that hits is on its way.
    Cache "l1" "L1 cache",
    /// A load has missed in the L1, and no DRAM has anything to do.
    Interconnect "interconnect" "interconnect and L2",
    /// Memory keeps a warp waiting, and the DRAM's bus is in use.
    DramBandwidth "dram_bandwidth" "DRAM bandwidth",
    /// The same, while the bus is free and a request has yet to be answered.
    DramLatency "dram_latency" "DRAM latency",
    /// A warp waits for arithmetic that is on its way through a unit with nothing else to start.
    Result "result" "an earlier result",
    Operands "operands" "reading operands",
    RegisterBank "register_bank" "register banks",
    /// Or a fence.
    Barrier "barrier" "barriers",
    Fetch "fetch" "fetch and branches",
    Idle "idle" "starting or draining",
}

/// Cycles for each [`CycleUse`], summed over the schedulers of all the cores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CycleUses([u64; CycleUse::ALL.len()]);

impl CycleUses {
    pub fn get(&self, kind: CycleUse) -> u64 {
        self.0[kind as usize]
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = (CycleUse, u64)> + use<> {
        CycleUse::ALL.iter().copied().zip(self.0)
    }

    #[inline]
    pub fn add(&mut self, kind: CycleUse, cycles: u64) {
        self.0[kind as usize] += cycles;
    }
}

/// What one instruction cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// Its own issues, and the stalls that it was to blame for.
    pub cycles: CycleUses,
    /// If it is a barrier: the stalls that its waiting warps might have filled, in proportion to their
    /// share of the scheduler's warps. These count towards other instructions' `cycles` too.
    pub idle_cycles: u64,
    /// If it loads from global memory: its requests that the L1 served, and the others.
    pub hits: u64,
    pub misses: u64,
}

/// What the trace port shows of a launch's time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// They add up to the launch's cycles for each scheduler of each core.
    pub cycles: CycleUses,
    /// By PC.
    pub costs: FxHashMap<u32, Cost>,
    /// The resident warps of all cores, summed over the cycles.
    pub warp_cycles: u64,
    /// The cycles in which a load/store unit served some threads, summed over the cores.
    pub load_store_cycles: u64,
    /// The same for atomics that are not on shared memory, which those leave out.
    pub atomic_cycles: u64,
    /// What the DRAMs read and wrote, in whole lines. That includes the lines of any launch beside this one.
    pub dram_bytes: u64,
}

/// One memory partition's DRAM in one cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DramCycle {
    /// The request that it takes: the line's address, and whether it is a write.
    pub request: Option<(u32, bool)>,
    /// Its bus is moving a line, or is waiting for a row to open.
    pub is_busy: bool,
    /// The requests that it has yet to answer.
    pub unanswered: u32,
}

impl CycleUse {
    /// Whether the warp waits for something to arrive, so that another warp could have used the cycle.
    pub fn is_latency(self) -> bool {
        use CycleUse::*;
        matches!(
            self,
            Cache | Interconnect | DramLatency | Result | Operands | Barrier | Fetch
        )
    }
}
