//! The records in which kernels leave `printf` output and failed assertions for the host.
//!
//! The log is a variable that holds zeros when a launch starts. A thread claims room for a record
//! by adding its size to word 0, atomically. If the record fits, it goes at [`FIRST_RECORD`] plus
//! what the word held before. Otherwise it is dropped.
//!
//! A fault can stop a thread at any point. So it writes [`SIZE`] first and [`TEXT`] last: the host
//! skips zeros between records, and a record with no text.
#![doc(hidden)]

/// The name of the variable.
pub const NAME: &str = "$log";
pub const BYTES: u32 = 1 << 20;
/// The alignment of the variable, and of each record's place and size.
pub const ALIGN: u32 = 8;
pub const FIRST_RECORD: u32 = 8;

/// The kinds of record.
pub const PRINTF: u32 = 0;
pub const ASSERT: u32 = 1;
/// A `printf` whose pointers and `long`s have 32 bits.
pub const PRINTF_32: u32 = 2;
/// The copy of a string, from [`ARGUMENTS`] on, to which a `printf` record points.
pub const STRING: u32 = 3;
/// An `alloca` that found no room. It has an assertion's layout, with the stack's size for its text.
pub const ALLOCA: u32 = 4;
/// The same for a call.
pub const CALL: u32 = 5;
/// An access outside a surface, with the same layout.
pub const SURFACE: u32 = 6;

// The rest are byte offsets within a record.

/// The record's size in bytes.
pub const SIZE: u32 = 0;
/// One of the kinds above.
pub const KIND: u32 = 4;
/// The address of the format, or of the assertion's expression.
pub const TEXT: u32 = 8;

/// How many bytes at the end of a `printf` record are no arguments.
pub const PADDING: u32 = 12;
/// `printf`'s arguments, as `vprintf` gets them.
pub const ARGUMENTS: u32 = 16;

/// The address of the name of an assertion's file.
pub const FILE: u32 = 12;
/// The address of the name of its function.
pub const FUNCTION: u32 = 16;
pub const LINE: u32 = 20;
/// `%ctaid.x`, `.y` and `.z`, a word each. They tell whose record this is, when several threads
/// have failed and one has reached its `trap`.
pub const BLOCK: u32 = 24;
/// `%tid.x`, `.y` and `.z`.
pub const THREAD: u32 = 36;
/// The size of an assertion's record.
pub const ASSERT_BYTES: u32 = 48;
