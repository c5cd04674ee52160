//! The byte addresses of the control registers. Each is 32 bits wide.
//!
//! To launch a kernel: write the constant bank, and the registers from [`CODE_ADDRESS`] to
//! [`LOCAL_ADDRESS`]. Then write [`START`] to [`CONTROL`], and serve the memory port until `busy` falls. While `busy` is
//! high, every write but [`ABORT`] is ignored. Faults and counters keep their values until the
//! next start. Other addresses read as zero.

/// Write only: [`START`] or [`ABORT`].
pub const CONTROL: u32 = 0x000;
/// Read only: [`BUSY`] and [`FAULTED`].
pub const STATUS: u32 = 0x004;
/// Where the kernel's first instruction is in memory: a multiple of 32.
pub const CODE_ADDRESS: u32 = 0x008;
/// How many registers each thread needs: 0 to 127.
pub const THREAD_REGISTERS: u32 = 0x00c;
/// Each block's shared memory, static and dynamic together: a multiple of 4, at most 128 KiB.
pub const SHARED_BYTES: u32 = 0x010;
/// Each thread's local memory: a multiple of 4, at most 128 KiB.
pub const LOCAL_BYTES: u32 = 0x014;
/// Where the [area](heddle_isa::Occupancy::local_area_bytes) behind local memory starts: a multiple
/// of 128.
pub const LOCAL_ADDRESS: u32 = 0x018;

/// Which core faulted.
pub const FAULT_CORE: u32 = 0x01c;
/// The position of a [`FaultCause`](crate::types::FaultCause); 0 for none.
pub const FAULT_CAUSE: u32 = 0x020;
/// The warp's number in its block.
pub const FAULT_WARP: u32 = 0x024;
pub const FAULT_PC: u32 = 0x028;
/// A bit for each thread of the warp.
pub const FAULT_THREADS: u32 = 0x02c;
pub const FAULT_ADDRESS: u32 = 0x030;
/// The block's x. Its y and z follow.
pub const FAULT_BLOCK: u32 = 0x034;

/// With several cores: which stream, 0 or 1, the launch's registers and the constant bank belong to.
/// Constants go to that stream's cores, so set [`SECOND_CORES`] first.
pub const STREAM: u32 = 0x060;
/// A bit for each core that runs stream 1. A start starts both streams, unless this is 0.
pub const SECOND_CORES: u32 = 0x064;

/// The counters, in the order of [`COUNTER_NAMES`](super::COUNTER_NAMES): each a low word and
/// then a high word.
pub const COUNTERS: u32 = 0x100;
/// The same for [`L2_COUNTER_NAMES`](crate::shared_cache::L2_COUNTER_NAMES), with several cores.
pub const L2_COUNTERS: u32 = 0x200;

/// Write only: the constant bank, laid out as in [`heddle_isa::abi`]. The dispatcher takes the
/// dimensions of the block and the grid from its first six words.
pub const CONSTANT_BANK: u32 = 0x2000;

/// Starts a launch. `busy` is high from the next cycle.
pub const START: u32 = 1 << 0;
/// Stops a launch. `busy` falls once memory has answered every request.
pub const ABORT: u32 = 1 << 1;

pub const BUSY: u32 = 1 << 0;
pub const FAULTED: u32 = 1 << 1;
