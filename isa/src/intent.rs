//! What the source meant by an instruction. The core ignores it; the sanitizer and the profiler use it.

use std::fmt;

/// Why an instruction is there, or how it may be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    #[default]
    Plain,
    /// A load or a store that is meant to meet those of other threads, as an atomic is.
    Volatile,
    /// It moves a register to or from local memory, to make room for another value.
    Spill,
    /// It is part of a sequence that stands in for the FP64 unit.
    SoftwareDouble,
    /// A barrier that other threads may come to at another line.
    Anywhere,
    /// A shuffle, a vote or a `__syncwarp` whose mask names the whole warp.
    WholeWarp,
    /// A `__syncwarp` with any other mask.
    SomeLanes,
    /// An access for a matrix instruction, which a whole warp comes to together.
    Matrix,
    /// A trap for the threads whose address needs more than 32 bits.
    AddressCheck,
    /// A trap for the threads that their own mask leaves out.
    MaskCheck,
}

impl Role {
    /// How assembly spells each, after a `!`.
    pub(crate) const NAMES: [(Self, &str); 9] = [
        (Self::Volatile, "volatile"),
        (Self::Spill, "spill"),
        (Self::SoftwareDouble, "f64"),
        (Self::Anywhere, "anywhere"),
        (Self::WholeWarp, "whole_warp"),
        (Self::SomeLanes, "some_lanes"),
        (Self::Matrix, "matrix"),
        (Self::AddressCheck, "check_address"),
        (Self::MaskCheck, "check_mask"),
    ];
}

/// It displays as the marks that follow an instruction in assembly, each after a space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Intent {
    pub role: Role,
    /// The place among [`Kernel::arrays`](crate::Kernel::arrays) of the one that an access must stay in.
    pub array: Option<u16>,
}

impl From<Role> for Intent {
    fn from(role: Role) -> Self {
        Self { role, array: None }
    }
}

impl fmt::Display for Intent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, name)) = Role::NAMES.iter().find(|it| it.0 == self.role) {
            write!(f, " !{name}")?;
        }
        (self.array.iter()).try_for_each(|&index| write!(f, " !array {}", u32::from(index) + 1))
    }
}

/// A variable in shared or local memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// As in the source. Compilers give local arrays none.
    pub name: String,
    pub is_shared: bool,
    /// Where it starts in its memory.
    pub offset: u32,
    /// With 0 it is the block's dynamic shared memory, wherever that starts.
    pub bytes: u32,
}
