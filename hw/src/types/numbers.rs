//! Names for numbers and sets of bits.

use rust_hdl_core::prelude::Bits;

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
/// One of the first 32 registers, which are those that the scalar path knows about.
pub type TrackedRegister = Bits<5>;
/// The low bits in which the registers of a run differ: 0b01 for two, 0b11 for four.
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
/// One of the launches that can be under way at once.
pub type StreamId = Bits<3>;
/// A bit for each [`StreamId`].
pub type StreamSet = Bits<8>;
/// One of a warp's entries in the scoreboard.
pub type EntryId = Bits<3>;
/// A bit for each execution unit, in the order of [their table](crate::units::Unit).
pub type UnitSet = Bits<8>;
/// 32 bytes of memory, with the lowest address in the lowest bits.
pub type Line = Bits<256>;
/// A line's address without its low five bits.
pub type LineNumber = Bits<26>;
