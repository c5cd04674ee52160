//! The table of performance counters.
//!
//! To add a counter, give it a row at the end. Then set its field of `counts` in the block where the
//! event happens. The bank, the registers, the host API and the manual all follow from the table.

use std::ops::BitOr;

use rust_hdl_core::prelude::*;

use crate::types::{StreamId, UnitSet};

/// Which part of the GPU raises a counter. A counter is the sum over all such parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Gpu,
    /// Only a GPU with an L2 has the counter.
    L2,
    /// Only `dram=banked` has the counter.
    Dram,
    /// Each core, but only with `dcache_write=back`.
    WriteBack,
    Core,
    Partition,
    /// Each partition, but only with a scalar path.
    ScalarPath,
    /// Each partition, but only with texture units.
    Texture,
}

/// A row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterRow {
    pub name: &'static str,
    pub meaning: &'static str,
    pub scope: Scope,
    /// The width of its field of [`Counts`].
    pub bits: usize,
}

macro_rules! counters {
    ($($(#[doc = $meaning:literal])+ $name:ident: $ty:ty, $scope:ident;)+) => {
        /// What a block adds to each counter in one cycle. It leaves other blocks' counters at
        /// zero, so `|` merges the counts of two blocks.
        #[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
        pub struct Counts {
            $($(#[doc = $meaning])+ pub $name: $ty,)+
            /// The units that take a beat. A unit that is added to their table gets a counter of these.
            pub unit_beats: UnitSet,
        }

        impl BitOr for Counts {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self {
                    $($name: self.$name | other.$name,)+
                    unit_beats: self.unit_beats | other.unit_beats,
                }
            }
        }

        /// In the order of the fields of [`Counts`], which is that of the counters' registers.
        pub const COUNTER_ROWS: &[CounterRow] = &[$(CounterRow {
            name: stringify!($name),
            meaning: concat!($($meaning),+).trim_ascii_start(),
            scope: Scope::$scope,
            bits: <$ty as Synth>::BITS,
        }),+];
    };
}

counters! {
    /// Cycles from the start until every warp has retired, and memory has all that they wrote.
    cycles: Bit, Gpu;
    /// Instructions issued.
    warp_instructions: Bits<2>, Partition;
    /// The active threads of those instructions, whether or not the guard held.
    thread_instructions: Bits<7>, Partition;
    /// Cycles in which the scheduler picks a warp.
    issue_slots: Bit, Partition;
    /// Stalls in which a warp is ready, but its unit is working and the unit's queue is full.
    stall_unit_busy: Bit, Partition;
    /// Stalls in which a warp waits for a collector, or for earlier instructions to read their operands.
    stall_collector: Bit, Partition;
    /// Stalls in which a warp waits for a result or a scoreboard entry, with arithmetic in flight.
    stall_scoreboard: Bit, Partition;
    /// Stalls in which a warp waits for a branch or for instruction fetch.
    stall_empty_buffer: Bit, Partition;
    /// Stalls in which no warp is running.
    stall_idle: Bit, Partition;
    /// Beats that enter the integer pipe.
    integer_beats: Bit, Partition;
    /// Beats that enter the load/store unit.
    memory_beats: Bit, Partition;
    /// Cycles in which beats enter both the load/store unit and another unit.
    overlapped_beats: Bit, Partition;
    /// Cycles in which a read waits for a register bank.
    bank_conflict_cycles: Bit, Partition;
    /// Branches that split a warp.
    divergent_branches: Bit, Partition;
    /// Lines of code fetched from memory.
    icache_misses: Bit, Core;
    /// Loads from global and local memory, one for each thread and word.
    thread_loads: Bits<8>, Core;
    /// Stores to global and local memory, one for each thread and word.
    thread_stores: Bits<6>, Core;
    /// Reads that the data and constant caches are asked for, by loads and atomics.
    load_requests: Bit, Core;
    /// Writes that the data cache is asked for, by stores and atomics.
    store_requests: Bit, Core;
    /// Stalls in which a warp waits at a barrier or a fence.
    stall_barrier: Bit, Partition;
    /// Beats that enter the FP32 pipe.
    float_beats: Bit, Partition;
    /// Beats that enter the special-function pipe.
    special_beats: Bit, Partition;
    /// Loads from shared memory, one for each thread and word.
    shared_loads: Bits<8>, Core;
    /// Stores to shared memory, one for each thread and word.
    shared_stores: Bits<6>, Core;
    /// Cycles that bank conflicts add to accesses of shared memory.
    shared_replays: Bit, Core;
    /// Atomics, one for each thread.
    thread_atomics: Bits<6>, Core;
    /// Reads that hit in the data cache, or merge with an earlier miss.
    dcache_hits: Bit, Core;
    /// Reads that miss in the data cache.
    dcache_misses: Bit, Core;
    /// Reads that hit in the constant cache.
    ccache_hits: Bit, Core;
    /// Reads that miss in the constant cache.
    ccache_misses: Bit, Core;
    /// Stalls like `stall_collector`, during which a read waits for a register bank.
    stall_bank_conflict: Bit, Partition;
    /// Stalls like `stall_scoreboard`, with nothing but loads and stores in flight.
    stall_memory: Bit, Partition;
    /// Reads of data and code, and atomics, that hit in the L2.
    l2_hits: Bit, L2;
    /// Reads and atomics that miss in the L2.
    l2_misses: Bit, L2;
    /// Stores, and lines written back by an L1, that the L2 takes.
    l2_writes: Bit, L2;
    /// Requests that go to the DRAM while their row is open.
    dram_row_hits: Bit, Dram;
    /// Requests for which the DRAM must open a row.
    dram_row_misses: Bit, Dram;
    /// Dirty lines that the data cache writes back.
    dcache_write_backs: Bit, WriteBack;
    /// Dirty lines that the L2 writes back.
    l2_write_backs: Bit, L2;
    /// Instructions that take the scalar path.
    scalar_instructions: Bits<2>, ScalarPath;
    /// Texels that hit in a texture cache, or merge with an earlier miss.
    texture_hits: Bits<3>, Texture;
    /// Texels that miss in a texture cache.
    texture_misses: Bits<3>, Texture;
}

/// The counts of a block that all the launches share, and the launch that they are for.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct StreamCounts {
    pub stream: StreamId,
    pub counts: Counts,
}

impl Counts {
    /// Those of a partition that has none of a launch's warps.
    pub fn idle() -> Self {
        Self {
            stall_idle: true,
            ..Self::default()
        }
    }
}
