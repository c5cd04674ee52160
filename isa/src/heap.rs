//! The memory from which a kernel's `malloc` takes. A device has one heap, which all of its kernels share.
//!
//! It is a header, a bitmap with a bit for each *granule*, and the granules. The host writes the header.
#![doc(hidden)]

/// The name of the variable. The host decides its size.
pub const NAME: &str = "$heap";
/// As in CUDA.
pub const DEFAULT_BYTES: u32 = 8 << 20;

pub const GRANULE_BYTES: u32 = 32;
/// What precedes each allocation. Its first word counts the granules.
pub const PREFIX_BYTES: u32 = 16;

// The rest are byte offsets within the heap.

/// How many granules there are: a multiple of 32.
pub const GRANULES: u32 = 0;
/// The address of the first.
pub const START: u32 = 4;
/// Counts the granules that have been asked for, and so says where to look first.
pub const CURSOR: u32 = 32;
pub const BITMAP: u32 = 64;
