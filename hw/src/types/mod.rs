//! The values that travel between the parts of the core.

mod instruction;

use heddle_isa::Config;
use heddle_isa::abi::WARP_SIZE;
pub use instruction::*;
use rust_hdl_core::prelude::*;

use crate::prelude::{Param, low_bits};

pub type Word = Bits<32>;
/// One of the core's warp slots. Within a partition it counts only that partition's.
pub type WarpId = Bits<6>;
/// A bit for each warp slot, or for each of any other group of up to 64.
pub type WarpSet = Bits<64>;
/// A thread of a warp.
pub type ThreadId = Bits<5>;
/// A bit for each thread of a warp.
pub type ThreadMask = Bits<32>;
/// A bit for each lane. The bits above the last lane are zero.
pub type LaneMask = Bits<32>;
/// Counts instructions from the start of the kernel.
pub type Pc = Bits<20>;
/// All ones is `rz`, which stands for "none".
pub type RegisterId = Bits<7>;
/// The low bits in which the registers of a wide access differ: 0b01 for two, 0b11 for four.
pub type Span = Bits<2>;
/// Counts shared memory in units of [`SHARED_GRANULE`](heddle_isa::abi::SHARED_GRANULE).
pub type Granules = Bits<12>;
/// All ones is `pt`, which stands for "none".
pub type PredicateId = Bits<3>;
/// A [`PredicateId`] with a bit above it that negates it.
pub type ConditionId = Bits<4>;
/// A group of four warp-wide registers, one in each bank.
pub type RegisterGroup = Bits<11>;
pub type CoreId = Bits<4>;
/// One of a warp's entries in the scoreboard.
pub type EntryId = Bits<3>;

/// Where a warp-wide register lives.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Location {
    pub bank: Bits<2>,
    pub group: RegisterGroup,
}

/// What an instruction writes, and what to tell the scoreboard once it has.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Destination {
    pub warp: WarpId,
    pub register: RegisterId,
    /// The instruction writes every register that differs from `register` only in these bits.
    pub span: Span,
    pub predicate: PredicateId,
    pub entry: EntryId,
    /// The register's place. The register file fills it in.
    pub location: Location,
}

/// Which part of its instruction an operation is. Only wide accesses and shuffles have several.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Part {
    pub index: Bits<2>,
    /// That of a wide access.
    pub span: Span,
    /// Another part follows, so this one does not complete the instruction.
    pub more: Bit,
    /// A later part reads a register, so this one does not lift the write-after-read guard.
    pub more_reads: Bit,
}

/// An issued instruction, as the units see it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Operation {
    pub action: Action,
    pub pipe: Pipe,
    pub part: Part,
    pub modifiers: Modifiers,
    pub destination: Destination,
    /// The active threads whose guard holds. Never empty.
    pub execute_mask: ThreadMask,
    /// Each thread's source predicate.
    pub predicate: ThreadMask,
    pub warp_in_block: Bits<5>,
    pub pc: Pc,
}

/// An issued instruction on its way to a collector.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Issued {
    pub operation: Operation,
    pub unit: Unit,
    /// The warp's first register group.
    pub register_base: RegisterGroup,
    pub a: RegisterId,
    pub b: RegisterId,
    pub c: RegisterId,
    /// Every thread's `b`, when `b` is `rz`.
    pub scalar: Word,
}

/// The part of an operation that is in the lanes in one cycle.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Beat {
    pub operation: Operation,
    /// The thread in lane 0.
    pub first_thread: ThreadId,
    /// The lanes whose thread executes.
    pub lanes: LaneMask,
    pub last: Bit,
}

/// A write of some lanes of one row of a register. The data travels beside it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct RowWrite {
    pub destination: Destination,
    pub first_thread: ThreadId,
    pub lanes: LaneMask,
}

/// A write of the threads in `mask` of one predicate.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct PredicateWrite {
    pub valid: Bit,
    pub warp: WarpId,
    pub predicate: PredicateId,
    pub mask: ThreadMask,
    pub value: ThreadMask,
}

/// An operation has written all of its results, or memory has taken all of its stores.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Completion {
    pub valid: Bit,
    pub destination: Destination,
}

/// Something has happened to a warp.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WarpEvent {
    pub valid: Bit,
    pub warp: WarpId,
}

/// A warp and a place in its code.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WarpPc {
    pub valid: Bit,
    pub warp: WarpId,
    pub pc: Pc,
}

/// A size or a position in a grid or a block.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Coordinates {
    pub x: Bits<31>,
    pub y: Bits<16>,
    pub z: Bits<16>,
}

/// What stays the same for as long as a warp is resident.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WarpContext {
    pub block: Coordinates,
    pub warp_in_block: Bits<5>,
    pub register_base: RegisterGroup,
    /// Where its block's shared memory starts.
    pub shared_base: Granules,
}

/// A warp starts in a free slot.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WarpLaunch {
    pub valid: Bit,
    pub warp: WarpId,
    pub context: WarpContext,
    pub threads: ThreadMask,
}

/// The `%tid` of the thread that is number `index` in every block of the launch.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ThreadNumbering {
    pub valid: Bit,
    pub index: Bits<10>,
    pub position: Coordinates,
}

/// How large a launch's shared and local windows are, and what lies behind the local one.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Windows {
    /// For each block.
    pub shared_words: Bits<16>,
    /// For each thread.
    pub local_words: Bits<16>,
    /// A multiple of 128.
    pub local_address: Word,
}

/// The host writes a word of the constant bank.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ConstantWrite {
    pub valid: Bit,
    pub index: Bits<11>,
    pub data: Word,
}

/// Why a launch stopped. The `FAULT_CAUSE` register holds the variant's position.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum FaultCause {
    None,
    IllegalInstruction,
    Trap,
    StackOverflow,
    Misaligned,
    /// An address in the guard page, past the end of memory, or past the end of its window.
    OutOfRange,
    /// One block needs more of something than the core has. It has no warp, PC or threads.
    DoesNotFit,
    /// Every thread of a warp waits for others of the same warp.
    Deadlock,
}

/// A fault, unless `cause` is `None`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Fault {
    pub cause: FaultCause,
    pub warp: WarpId,
    pub pc: Pc,
    /// For an access: those of the first beat that has any with this cause.
    pub threads: ThreadMask,
    /// For an access: the address of the lowest of `threads`.
    pub address: Word,
}

/// How a warp's threads are spread over beats.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Geometry {
    /// log2 of the number of lanes.
    pub lane_bits: Bits<3>,
    pub all_lanes: LaneMask,
    /// From one beat's first thread to the next one's, modulo 32.
    pub step: ThreadId,
    /// The last beat's first thread. It is also a mask of the bits that differ between beats.
    pub last_beat: ThreadId,
}

impl Geometry {
    pub fn param(config: &Config) -> Param<Self> {
        let lanes = config.lanes();
        Param::new(Self {
            lane_bits: lanes.ilog2().to_bits(),
            all_lanes: low_bits(lanes),
            step: (lanes % WARP_SIZE).to_bits(),
            last_beat: (WARP_SIZE - lanes).to_bits(),
        })
    }
}

/// How a core's warp slots are dealt out to its partitions, like cards: slot `n` is number
/// `n >> bits` of partition `n & mask`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Dealing {
    pub bits: Bits<2>,
    pub mask: WarpId,
}

impl Dealing {
    pub fn param(config: &Config) -> Param<Self> {
        Param::new(Self {
            bits: config.schedulers().ilog2().to_bits(),
            mask: (config.schedulers() - 1).to_bits(),
        })
    }
}
