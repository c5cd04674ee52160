//! Between the load/store unit and the L1, which holds the data cache and shared memory.

use heddle_isa::Config;
use heddle_isa::abi::SHARED_GRANULE;
use rust_hdl_core::prelude::*;

use super::by;
use super::memory::AccessKind;
use crate::primitives::{Bundle, Dimension, Interface, interface};
use crate::types::*;

/// The most requests that wait for the cache's answer. LUT RAM comes 16 deep, so fewer would save nothing.
pub fn max_in_flight(config: &Config) -> u32 {
    config.dcache_mshrs().max(16).next_power_of_two()
}

/// The most stores and atomics whose operands wait in the cache. Six keep the atomic unit busy, and
/// fewer than eight threads do not bring that many.
pub fn max_writes(config: &Config) -> u32 {
    match config.access_threads() {
        _ if config.has_l2() => 16,
        8.. => 6,
        _ => 4,
    }
}

/// The words of a line that one request can reach: all eight, or with four columns a half.
pub fn sector_words(config: &Config) -> u32 {
    by::Column::count(config).min(8)
}

/// The rows of shared memory, with those of the shuffles' staging buffer.
pub fn shared_rows(config: &Config) -> u32 {
    (config.shared_bytes() + SHARED_GRANULE) / (4 * by::Column::count(config))
}

/// The cycles from an atomic's read until the next access: for one that adds or combines bits, one
/// that compares first, and one that goes through the serial unit.
pub const ATOMIC_CYCLES: [u32; 3] = [2, 3, 12];

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Global,
    Local,
    Shared,
}

/// Of one word of an access.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum AccessSize {
    Byte,
    Half,
    Word,
}

/// Some lanes of one beat, and what to do once memory has answered them.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Reply {
    pub destination: Destination,
    pub size: AccessSize,
    pub signed: Bit,
    /// The words that each lane gets from this answer.
    pub span: Span,
    pub first_thread: ThreadId,
    pub lanes: LaneMask,
    /// The columns that carry those lanes' words.
    pub columns: LaneMask,
    /// For a wide access: the quarter of the columns in which the lanes' first words are.
    pub quarter: Bits<2>,
    /// Seven bits for each column, the first lowest: the byte of the row at which its word starts.
    pub offsets: Bits<224>,
    /// The beat has nothing more after these lanes, and nor has the instruction.
    pub ends_beat: Bit,
    pub last: Bit,
}

/// An access to a line of the cache or to a row of shared memory, if it is `valid`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct L1Request {
    pub valid: Bit,
    pub kind: AccessKind,
    pub space: Space,
    /// Within device memory, and with four columns which half of it.
    pub line: LineNumber,
    pub upper_half: Bit,
    /// A load's suffixes.
    pub constant: Bit,
    pub weak: Bit,
    /// For a store, `Exchange`.
    pub operation: AtomicOperation,
    pub span: Span,
}

/// What a store or an atomic brings for one word of its row.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WordOperands {
    /// The bytes that it may change.
    pub enables: Bits<4>,
    pub data: Word,
    /// For a compare-and-swap.
    pub expected: Word,
}

/// What the L1 tells its client.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheStatus {
    /// The cache has been emptied since the launch came to the core.
    pub ready: Bit,
    /// It answered a request in the previous cycle.
    pub answered: Bit,
    /// It has finished with the operands of a store or an atomic.
    pub wrote: Bit,
    /// An answer has long been kept waiting by newer requests, so leave a gap.
    pub held_up: Bit,
    /// The cache needs the atomic unit, so keep away from shared memory.
    pub modifying: Bit,
}

/// The L1 has looked up a warp's read.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheEvent {
    pub valid: Bit,
    pub warp: WarpId,
    pub line: LineNumber,
    /// A read that merges with an earlier miss is a hit.
    pub hit: Bit,
}

interface! {
    /// The L1's port. It cannot refuse a request, so its client keeps within [`max_in_flight`],
    /// [`max_writes`] and [`ATOMIC_CYCLES`], and heeds the status.
    pub struct CachePort <-> ToCache {
        pub request: Signal<In, L1Request>,
        /// These three go with the request. The reply comes back with its answer.
        pub reply: Signal<In, Reply>,
        pub operands: Bundle<by::Column, Signal<In, WordOperands>>,
        /// The row that each bank of shared memory is to use.
        pub rows: Bundle<by::Column, Signal<In, Bits<15>>>,
        /// The next cycle's request is for shared memory.
        pub shared_comes: Signal<In, Bit>,
        /// The cache may answer.
        pub has_room: Signal<In, Bit>,
        pub status: Signal<Out, CacheStatus>,

        /// A request is answered: one for shared memory in the next cycle, and others in any order,
        /// except that an instruction's last answer comes last.
        pub answers: Signal<Out, Bit>,
        pub answered: Signal<Out, Reply>,
        /// A cycle after `answers`: the row, as a load or an atomic found it.
        pub words: Bundle<by::Column, Signal<Out, Word>>,
    }
}
