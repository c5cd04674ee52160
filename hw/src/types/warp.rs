//! Warps, the launch that they belong to, and their faults.

use rust_hdl_core::prelude::*;

use super::numbers::*;

/// Something has happened to a warp.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WarpEvent {
    pub valid: Bit,
    pub warp: WarpId,
}

/// Something has happened to some instructions of one warp: none, one, or with dual issue two.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WarpCount {
    pub warp: WarpId,
    pub count: Bits<2>,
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
    /// The rest of that thread's beat follows it in x.
    pub whole_beat: Bit,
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

/// Which core this is, and whose blocks it runs.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CoreIdentity {
    pub number: CoreId,
    pub stream: StreamId,
}

/// The host writes a word of a stream's constant bank.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ConstantWrite {
    pub valid: Bit,
    pub stream: StreamId,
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

/// What the host has said about the launch.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct LaunchSetup {
    pub code_address: Word,
    pub thread_registers: Bits<7>,
    pub priority: Bits<3>,
    pub windows: Windows,
    pub block: Coordinates,
    pub grid: Coordinates,
}
