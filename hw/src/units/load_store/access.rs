//! What travels between the stages of the load/store unit.

use crate::prelude::*;

/// A byte of a line of memory, or of a row across shared memory's banks.
pub type ByteOffset = Bits<7>;

/// Some lanes of one beat on their way to memory. Their addresses travel beside it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Access {
    pub destination: Destination,
    pub pc: Pc,
    pub kind: AccessKind,
    pub size: AccessSize,
    pub span: Span,
    pub signed: Bit,
    /// For a store, `Exchange`.
    pub operation: AtomicOperation,
    /// A load's suffixes.
    pub constant: Bit,
    pub weak: Bit,
    /// It is half of a shuffle, and its addresses are in the staging buffer.
    pub shuffle: Bit,
    /// Where in shared memory the window starts.
    pub shared_base: Granules,
    /// Which part of the [`StoreBuffer`](super::StoreBuffer) has its operands.
    pub buffer: Bits<2>,
    pub first_thread: ThreadId,
    pub lanes: LaneMask,
    /// The instruction has nothing more after these.
    pub last: Bit,
    /// The beat's lanes with each kind of bad address.
    pub misaligned: LaneMask,
    pub out_of_range: LaneMask,
    /// From the [`Coalescer`](super::Coalescer) on: where the lanes go, the lowest of them, and
    /// whether they had to wait for others that could have gone with them.
    pub space: Space,
    pub leader: ThreadId,
    pub replay: Bit,
    /// This pass only brings the words that a compare-and-swap expects.
    pub expects: Bit,
    /// In local memory: which word of a wide access this pass is for.
    pub part: Bits<2>,
    /// The beat has nothing more after this pass.
    pub ends_beat: Bit,
}

/// Where a lane goes.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct LaneAccess {
    /// As the thread sees it.
    pub address: Word,
    pub space: Space,
    /// Its place in its line, or across the shared banks.
    pub offset: ByteOffset,
}

/// The kinds of group that may go in the next cycle.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Permits {
    pub shared: Bit,
    /// One that needs the atomic unit: an atomic, or a store of less than a word.
    pub shared_modification: Bit,
    /// Of global or local memory.
    pub read: Bit,
    pub write: Bit,
}

/// `config` for the stages that take `shared_banks` threads in a beat, however many lanes there are.
pub fn widened(config: &Config) -> Config {
    let lanes = format!("lanes={}", config.access_threads());
    let skips = format!("skip_empty_beats={}", config.skips_empty_beats());
    (config.clone().with([&lanes, &skips, "scalar_path=false"]))
        .expect("`shared_banks` takes the values of `lanes`")
}
