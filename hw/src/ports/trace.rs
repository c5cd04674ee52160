//! The trace port: what the core does in each cycle, for the lockstep checker and for reports.
//!
//! It only observes, and is the one part of the core that a bitstream may leave out. Every signal
//! depends on registers alone, and describes what takes effect at the next clock edge.

use rust_hdl_core::prelude::*;

use super::by;
use super::cache::Space;
use super::memory::AccessKind;
use super::unit::Row;
use crate::primitives::{Bundle, Interface, interface};
use crate::types::*;

/// A warp issues an instruction. An illegal word issues too, for every active thread; its fault,
/// like a trap's, is raised in the same cycle.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct IssueTrace {
    pub valid: Bit,
    pub warp: WarpId,
    pub pc: Pc,
    pub active_mask: ThreadMask,
    /// The active threads whose guard holds. With none, the instruction goes no further.
    pub execute_mask: ThreadMask,
}

/// An entry of a warp's SIMT stack is written.
///
/// A warp's top is written when it starts, after a branch that any thread takes or an `exit` that
/// any executes, and when it reaches its reconvergence PC, each time once everything has been
/// pushed and popped. A top that just moves on to the next instruction is not traced.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct StackTrace {
    pub valid: Bit,
    pub warp: WarpId,
    /// How many entries lie beneath this one.
    pub level: Bits<6>,
    /// This is the top, so any entries above it are gone.
    pub top: Bit,
    /// All ones for none.
    pub reconvergence_pc: Pc,
    pub next_pc: Pc,
    pub mask: ThreadMask,
}

/// A register bank writes some lanes of a row.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WriteTrace {
    pub valid: Bit,
    pub warp: WarpId,
    pub register: RegisterId,
    /// The thread in lane 0.
    pub first_thread: ThreadId,
    pub lanes: LaneMask,
}

/// Some lanes of an access take their place in memory order. Either they share a line, and make
/// one request of the cache, or they use shared memory without conflict.
///
/// Shuffles and fences are not traced. The lanes of one instruction that share an address are served in
/// ascending order. No lane of a beat that faults is served, nor any lane after it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct AccessTrace {
    pub valid: Bit,
    pub warp: WarpId,
    pub pc: Pc,
    pub kind: AccessKind,
    pub space: Space,
    /// These lanes had to wait for others that could have gone with them.
    pub replay: Bit,
    /// For a load on the scalar path: see [`Destination`].
    pub spread: BeatBits,
    /// The thread in lane 0.
    pub first_thread: ThreadId,
    pub lanes: LaneMask,
}

/// One word of an access.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ColumnTrace {
    pub valid: Bit,
    pub lane: ThreadId,
    /// Which of that lane's words it is.
    pub part: Bits<2>,
    /// What a store writes, in the low bytes.
    pub data: Word,
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum CacheOutcome {
    /// It reads a line that the L1 holds, or is already fetching.
    Hit,
    Miss,
    /// It goes on to the next level, and the L1 keeps no copy.
    Passes,
}

/// The L1 has looked up its oldest request for global memory.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheTrace {
    pub valid: Bit,
    pub outcome: CacheOutcome,
    /// Where a miss puts its line.
    pub slot: Bits<15>,
}

/// The L1 stores the result of its oldest atomic on shared memory, or of its oldest on the cache.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct AtomicTrace {
    pub valid: Bit,
    pub shared: Bit,
}

/// What a slice of the L2 does. The order in which it takes requests is the order of memory.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct SliceTrace {
    /// It takes a core's oldest request for this line of data, as the slice numbers its lines.
    pub takes: Bit,
    pub is_atomic: Bit,
    pub core: CoreId,
    pub line: LineNumber,
    /// It stores the result of the oldest atomic that it has taken.
    pub stores: Bit,
    pub words: Line,
}

/// What became of a cycle's chance to issue. The first that applies to any warp is the one.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum IssueSlot {
    /// No warp is running: the launch is starting or draining.
    Idle,
    /// A warp was picked.
    Issued,
    /// A warp is ready, but its unit's queue is full and the unit has a beat to work on.
    UnitBusy,
    /// As `Collector`, while a read waits for a bank.
    BankConflict,
    /// A warp is ready but its unit's queue is full, or its previous instruction has yet to read its
    /// operands.
    Collector,
    /// A warp waits for a result or a scoreboard entry, with arithmetic in flight.
    Scoreboard,
    /// The same, with nothing but loads and stores in flight.
    Memory,
    /// A warp waits at a barrier or a fence.
    Barrier,
    /// A warp waits for a branch or for instruction fetch.
    EmptyBuffer,
}

/// What a scheduler did with a cycle, from which the simulator works out the root cause of a stall.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct StallTrace {
    /// The warps that have the trouble which the [`IssueSlot`] names.
    pub warps: WarpSet,
    pub at_barrier: WarpSet,
    /// The units that had a beat to work on in the previous cycle.
    pub busy_units: UnitSet,
}

/// One cycle's events in a partition, apart from the register writes. A warp has its number there.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct PartitionTrace {
    pub issue: IssueTrace,
    /// The next instruction of the same warp, with `issue_width=2`.
    pub second_issue: IssueTrace,
    pub stack: StackTrace,
    pub predicate: PredicateWrite,
    /// A warp has exited and drained, and its slot is free.
    pub retire: WarpEvent,
}

interface! {
    /// A register bank's writes.
    pub struct BankTracePort <-> ToBankTrace {
        pub write: Signal<Out, WriteTrace>,
        pub data: Row<Out>,
    }
}

interface! {
    /// The load/store unit's accesses.
    pub struct AccessTracePort <-> ToAccessTrace {
        pub access: Signal<Out, AccessTrace>,
        /// As the threads see them.
        pub addresses: Bundle<by::Thread, Signal<Out, Word>>,
        pub columns: Bundle<by::Column, Signal<Out, ColumnTrace>>,
    }
}

interface! {
    pub struct PartitionTracePort <-> ToPartitionTrace {
        pub events: Signal<Out, PartitionTrace>,
        pub slot: Signal<Out, IssueSlot>,
        pub stall: Signal<Out, StallTrace>,
        pub banks: Bundle<by::Bank, BankTracePort>,
    }
}

interface! {
    /// All that one core does.
    pub struct TracePort <-> ToTrace {
        /// Ignore the rest while this is low.
        pub running: Signal<Out, Bit>,
        /// Whose blocks the core runs.
        pub stream: Signal<Out, StreamId>,
        /// A warp starts.
        pub new_warp: Signal<Out, WarpLaunch>,
        pub partitions: Bundle<by::Partition, PartitionTracePort>,
        pub load_store: AccessTracePort,
        pub cache: Signal<Out, CacheTrace>,
        pub atomic: Signal<Out, AtomicTrace>,
        pub atomic_words: Bundle<by::Column, Signal<Out, Word>>,
    }
}

interface! {
    /// All that the GPU does.
    pub struct GpuTracePort <-> ToGpuTrace {
        /// The streams whose cycles are being counted. Ignore the rest while there are none.
        pub running: Signal<Out, StreamSet>,
        pub cores: Bundle<by::Core, TracePort>,
        pub slices: Bundle<by::MemoryPartition, Signal<Out, SliceTrace>>,
    }
}
