//! Bounds on the input, which keep the compiler's time, memory and stack small.
//! docs/ptx.md states them for users.

/// The size of a PTX file.
pub(crate) const SOURCE_BYTES: usize = 16 << 20;

/// The depth of scopes, brackets and operators within one another.
pub(crate) const NESTING: usize = 64;

/// The length of a name, modifier or number.
pub(crate) const TOKEN_BYTES: usize = 16 << 10;

/// Machine instructions in a kernel before optimisation.
pub(crate) const INSTRUCTIONS: usize = 2_000_000;

/// The text of the functions that a kernel calls, counted once for each time that it is inlined.
pub(crate) const INLINED_BYTES: usize = 16 << 20;

/// The depth of calls, and of the scopes round them, within one another.
pub(crate) const CALL_NESTING: usize = 256;

/// The size of one `.param` variable of a call.
pub(crate) const ARGUMENT_BYTES: u32 = 4096;

/// The modifiers of one instruction.
pub(crate) const MODIFIERS: usize = 32;

/// Steps spent following registers through branches. Only a kernel that keeps thousands of
/// registers alive across thousands of branches, or nests thousands of loops, takes this many.
pub(crate) const DATA_FLOW_STEPS: usize = 20_000_000;

/// The initial contents of a kernel's variables together, each up to its last given byte.
pub(crate) const INITIAL_BYTES: u64 = 64 << 20;

/// The local memory from which calls and `alloca` take, unless the options give another size.
pub(crate) const STACK_BYTES: u32 = 4096;
