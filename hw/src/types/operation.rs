//! An instruction from its issue to its completion.

use heddle_isa::Config;
use heddle_isa::abi::WARP_SIZE;
use rust_hdl_core::prelude::*;

use super::instruction::*;
use super::numbers::*;
use crate::primitives::{Param, low_bits};

/// Some of the bits of a beat's number. A core with a scalar path has at most four beats.
pub type BeatBits = Bits<2>;

/// Where a row of a register lives. For a whole register, it is that of its first row.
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
    /// On the scalar path: a beat is executed only if these bits of its number are 0, and it stands for
    /// every beat that differs from it in them.
    pub spread: BeatBits,
    /// The register's place. The register file fills it in.
    pub location: Location,
}

/// Which part of its instruction an operation is. One that reads a run of registers has several, as do
/// compare-and-swaps and shuffles.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Part {
    pub index: Bits<2>,
    /// It brings a word that a compare-and-swap expects, in `b`.
    pub expects: Bit,
    /// Another part follows, so this one does not complete the instruction.
    pub more: Bit,
}

/// How the threads of a warp differ in a register, as far as the issue stage knows.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum ValueClass {
    Varying,
    /// Every thread has the same value.
    Uniform,
    /// Each row is the first row plus one number, which is a sum of the register's [`Strides`].
    Affine,
}

/// What each of the two bits of a beat's number adds to an affine value.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Strides {
    pub low: Word,
    pub high: Word,
}

/// The affine sources of an operation on the scalar path: one that it multiplies, and one that it adds.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct AffineSources {
    pub has_factor: Bit,
    pub factor: TrackedRegister,
    pub has_addend: Bit,
    pub addend: TrackedRegister,
}

/// How `%tid` changes from beat to beat, in the warps of a launch that have all 32 threads.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ThreadLayout {
    /// `%tid.x` and `%tid.y` are affine, and `%tid.z` is uniform.
    pub is_regular: Bit,
    /// A warp spans several rows of the block. Otherwise `%tid.y` is uniform too.
    pub is_narrow: Bit,
    /// If so: log2 of the block's width.
    pub width_bits: Bits<3>,
    /// The bits that move along `%tid.x`. The others move along `%tid.y`.
    pub along_x: BeatBits,
}

/// An issued instruction, as the units see it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Operation {
    pub action: Action,
    pub pipe: Pipe,
    pub part: Part,
    pub modifiers: Modifiers,
    pub destination: Destination,
    pub affine: AffineSources,
    /// The active threads whose guard holds, or on the scalar path those of the beats that are executed. Never empty.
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
    pub unit: UnitSet,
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
    /// No later beat of this part will come. Empty beats may be left out.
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

/// The operand of a warp's `warp.sync`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct MemberMask {
    pub valid: Bit,
    pub warp: WarpId,
    pub members: ThreadMask,
}

/// One thread's results.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct LaneResult {
    pub value: Word,
    /// For the destination predicate.
    pub flag: Bit,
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
