//! An instruction from its issue to its completion.

use heddle_isa::Config;
use heddle_isa::abi::WARP_SIZE;
use rust_hdl_core::prelude::*;

use super::instruction::*;
use super::numbers::*;
use crate::primitives::{Param, low_bits};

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

/// Which part of its instruction an operation is. Wide stores and atomics, compare-and-swaps and
/// shuffles have several.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Part {
    pub index: Bits<2>,
    /// It brings a word that a compare-and-swap expects, in `b`.
    pub expects: Bit,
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
