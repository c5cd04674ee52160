//! Sizes and addresses that software and hardware share.

/// Threads in a warp.
pub const WARP_SIZE: u32 = 32;

/// The most threads in a block, on a core with enough warps and registers.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// The most instructions in a kernel. A PC counts instructions, and has 20 bits.
pub const MAX_INSTRUCTIONS: u32 = 1_000_000;

/// Bytes in an instruction word.
pub const INSTRUCTION_BYTES: u32 = 8;

/// A warp is given registers in groups of this many: one in each bank.
pub const REGISTER_GROUP: u32 = 4;

/// Convergence barriers for each warp, with `divergence=its`.
pub const CONVERGENCE_BARRIERS: u32 = 16;

/// The barriers of a block. PTX has 16, and tiles of several warps need one for each warp.
pub const NAMED_BARRIERS: u32 = 32;

/// Addresses below this fault, so that a null pointer does.
pub const GUARD_PAGE_BYTES: u32 = 4096;

/// Bytes moved by one request on the memory port. A kernel's code starts on such a line.
pub const LINE_BYTES: u32 = 32;

/// Where the constant bank holds `ntid.x`, `.y` and `.z`, a word each.
pub const BLOCK_DIM_OFFSET: u32 = 0x00;

/// Where the constant bank holds `nctaid.x`, `.y` and `.z`, a word each.
pub const GRID_DIM_OFFSET: u32 = 0x0c;

/// Where the constant bank holds the launch's bytes of dynamic shared memory.
pub const DYNAMIC_SHARED_OFFSET: u32 = 0x18;

/// Where the kernel's parameters start in the constant bank. Unused words before it are zero.
pub const PARAMETER_OFFSET: u32 = 0x40;

/// The most bytes of parameters, as in CUDA.
pub const MAX_PARAMETER_BYTES: u32 = 32764;

/// The parameters that end within this many bytes are in the constant bank.
pub const BANK_PARAMETER_BYTES: u32 = 4096;

/// The others are in this variable, which each launch fills. It is laid out as if it held them all.
pub const FAR_PARAMETERS: &str = "$parameters";

/// Bytes that a constant operand can address.
pub const CONSTANT_BANK_BYTES: u32 = 8192;

/// The most variables that a kernel uses. Their addresses follow its parameters in the constant bank.
pub const MAX_VARIABLES: usize = 1000;

/// The most bytes in a kernel's variables together.
pub const MAX_VARIABLE_BYTES: u64 = 1 << 31;

/// Where each thread finds its local memory. Both windows fit a 20-bit immediate.
pub const LOCAL_WINDOW: u32 = 0xfff8_0000;

/// Where each block finds its shared memory: the static part, and then the dynamic.
pub const SHARED_WINDOW: u32 = 0xfffc_0000;

/// The addresses that each window takes.
pub const WINDOW_BYTES: u32 = 1 << 18;

/// The most local memory for a thread, and shared memory for a block.
pub const MAX_WINDOW_USE: u32 = 1 << 17;

/// A block is given shared memory in multiples of this: a word in each of CUDA's 32 banks.
pub const SHARED_GRANULE: u32 = 128;

/// Every NaN that an FP32 instruction gives.
pub const CANONICAL_NAN: u32 = 0x7fff_ffff;

/// The same for f16 and bf16.
pub const CANONICAL_HALF_NAN: u32 = 0x7fff;

/// The names that assembly gives to what a launch sets, by word of the constant bank.
pub(crate) const LAUNCH_CONSTANTS: [&str; 7] = [
    "ntid.x",
    "ntid.y",
    "ntid.z",
    "nctaid.x",
    "nctaid.y",
    "nctaid.z",
    "dynamic_shared",
];

/// The names that assembly gives to the windows.
pub(crate) const WINDOWS: [(&str, u32); 2] = [("local", LOCAL_WINDOW), ("shared", SHARED_WINDOW)];
