//! The table of control registers. The hardware, the host, a board's fingerprint and the manual's
//! page all take their addresses from it.
//!
//! To launch a kernel: write the constant bank, and the registers from [`CODE_ADDRESS`] to
//! [`LOCAL_ADDRESS`]. Then write [`START`] to [`CONTROL`], and serve the memory port until `busy`
//! falls. Meanwhile, every write to the launch's registers but [`ABORT`] is ignored. Faults and counters
//! keep their values until the next start. Other addresses read as zero.

/// A row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub name: &'static str,
    /// In bytes. Each register is 32 bits wide.
    pub address: u32,
    pub meaning: &'static str,
}

macro_rules! registers {
    ($($(#[doc = $meaning:literal])+ $name:ident = $address:literal;)+) => {
        $($(#[doc = $meaning])+ pub const $name: u32 = $address;)+

        /// Every register, in the order of their addresses.
        pub const REGISTERS: &[Register] = &[$(Register {
            name: stringify!($name),
            address: $address,
            meaning: concat!($($meaning),+).trim_ascii_start(),
        }),+];
    };
}

registers! {
    /// Write only. Bit 0 starts the chosen stream's launch, and bit 1 aborts every launch.
    CONTROL = 0x000;
    /// Bit 0 says that the GPU is busy, and bit 1 that a launch faulted.
    STATUS = 0x004;
    /// Where the kernel's first instruction is in memory: a multiple of 32.
    CODE_ADDRESS = 0x008;
    /// How many registers each thread needs: 0 to 127.
    THREAD_REGISTERS = 0x00c;
    /// Each block's shared memory, static and dynamic together: a multiple of 4, up to 128 KiB.
    SHARED_BYTES = 0x010;
    /// Each thread's local memory: a multiple of 4, up to 128 KiB.
    LOCAL_BYTES = 0x014;
    /// Where local memory is kept: a multiple of 128. It takes `LOCAL_BYTES` x 32 x `warps` x `cores`
    /// bytes, with the last two rounded up to powers of two.
    LOCAL_ADDRESS = 0x018;
    /// The core that faulted.
    FAULT_CORE = 0x01c;
    /// 0 for no fault, 1 an illegal instruction, 2 a trap, 3 a stack overflow, 4 a misaligned address,
    /// 5 an address out of range, 6 a block that does not fit, 7 a warp in which no thread can run again.
    FAULT_CAUSE = 0x020;
    /// The number of the faulting warp in its block.
    FAULT_WARP = 0x024;
    /// The PC of the faulting instruction.
    FAULT_PC = 0x028;
    /// A bit for each thread at fault. For an access, these are the threads of its first bad beat.
    FAULT_THREADS = 0x02c;
    /// The address that the lowest of those threads used.
    FAULT_ADDRESS = 0x030;
    /// The x of the faulting block. Its y and z are in the next two words.
    FAULT_BLOCK = 0x034;
    /// The stream whose launch faulted. A fault stops every launch.
    FAULT_STREAM = 0x05c;
    /// The chosen stream, below `streams`. Each has its own registers from `CODE_ADDRESS` to
    /// `LOCAL_ADDRESS`, and its own `PRIORITY`, counters and constant bank.
    STREAM = 0x060;
    /// From 0 to 7. A core takes the blocks of the highest priority, and among equals the oldest launch's.
    PRIORITY = 0x068;
    /// Read only. Bit n says that stream n is busy.
    BUSY_STREAMS = 0x06c;
    /// The first of the counters. Each has a low word and then a high word.
    COUNTERS = 0x100;
    /// Write only: the start of the constant bank. Its first six words also set the launch's dimensions.
    CONSTANT_BANK = 0x2000;
}

/// Starts a launch. `busy` is high from the next cycle.
pub const START: u32 = 1 << 0;
/// Stops every launch. `busy` falls once memory has answered every request.
pub const ABORT: u32 = 1 << 1;

pub const BUSY: u32 = 1 << 0;
pub const FAULTED: u32 = 1 << 1;
