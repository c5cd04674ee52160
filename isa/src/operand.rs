//! The values that an instruction's fields can hold.

use std::fmt;

/// A thread's 32-bit register: `r0` to `r126`, or `rz`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(pub(crate) u8);

impl Register {
    /// How many registers a thread can name, `rz` aside.
    pub const COUNT: usize = 127;
    /// `rz` reads as zero, and drops what is written to it.
    pub const ZERO: Self = Self(127);

    /// Register `index`, if there is one.
    pub fn new(index: usize) -> Option<Self> {
        (index < Self::COUNT).then_some(Self(index as u8))
    }

    /// The register's number; `None` for `rz`.
    pub fn index(self) -> Option<usize> {
        (self != Self::ZERO).then_some(self.0.into())
    }

    /// The register `places` after this one. After `rz` there is only `rz`.
    #[inline]
    pub fn nth(self, places: u8) -> Self {
        Self(Self::ZERO.0.min(self.0.saturating_add(places)))
    }

    /// This register and those after it, `span` in all. `rz` stands for none.
    pub(crate) fn run(self, span: u8) -> impl Iterator<Item = Self> {
        (self.0..Self::ZERO.0.min(self.0 + span)).map(Self)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index() {
            Some(index) => write!(f, "r{index}"),
            None => f.write_str("rz"),
        }
    }
}

/// A thread's one-bit register: `p0` to `p6`, or `pt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Predicate(pub(crate) u8);

impl Predicate {
    /// How many predicates a thread has, `pt` aside.
    pub const COUNT: usize = 7;
    /// `pt` reads as true, and drops what is written to it.
    pub const TRUE: Self = Self(7);

    /// Predicate `index`, if there is one.
    pub fn new(index: usize) -> Option<Self> {
        (index < Self::COUNT).then_some(Self(index as u8))
    }

    /// The predicate's number; `None` for `pt`.
    pub fn index(self) -> Option<usize> {
        (self != Self::TRUE).then_some(self.0.into())
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index() {
            Some(index) => write!(f, "p{index}"),
            None => f.write_str("pt"),
        }
    }
}

/// A predicate as a source, which may be negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub predicate: Predicate,
    pub negated: bool,
}

impl Condition {
    /// `pt`
    pub const ALWAYS: Self = Self {
        predicate: Predicate::TRUE,
        negated: false,
    };
    /// `!pt`
    pub const NEVER: Self = Self {
        predicate: Predicate::TRUE,
        negated: true,
    };
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negated { "!" } else { "" };
        write!(f, "{sign}{}", self.predicate)
    }
}

/// Source `b`: the one operand that need not be a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Register),
    /// See [`Opcode::takes_immediate`](crate::Opcode::takes_immediate) for the range.
    Immediate(u32),
    /// The word at this byte offset of the constant bank, a multiple of 4.
    Constant(u32),
}

/// Defines an enum whose variants fill a field of the encoding, in order.
macro_rules! field_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant),+
        }

        impl $name {
            /// Every value, in the order of its encoding.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];
            pub(crate) const NAMES: &'static [&'static str] = &[$($text),+];
        }
    };
}

field_enum! {
    /// What `setp` tests. The encoding is a mask of the outcomes that pass: less, equal, greater.
    Compare {
        Never = "never",
        Less = "lt",
        Equal = "eq",
        LessOrEqual = "le",
        Greater = "gt",
        NotEqual = "ne",
        GreaterOrEqual = "ge",
        Always = "always",
    }
}

field_enum! {
    /// How `setp` joins its comparison with its source predicate.
    Combine {
        And = "and",
        Or = "or",
    }
}

field_enum! {
    /// What `s2r` reads. `%warpid` counts the warps of a block. The dimensions of the block and
    /// the grid are in the constant bank.
    Special {
        ThreadX = "%tid.x",
        ThreadY = "%tid.y",
        ThreadZ = "%tid.z",
        Lane = "%laneid",
        BlockX = "%ctaid.x",
        BlockY = "%ctaid.y",
        BlockZ = "%ctaid.z",
        Warp = "%warpid",
    }
}

field_enum! {
    /// Which way a result goes that a float cannot hold exactly. A tie goes to the even one.
    Rounding {
        Nearest = "rn",
        Zero = "rz",
        Down = "rm",
        Up = "rp",
    }
}

field_enum! {
    /// Whose value `shfl` gives a thread: thread `b`, the thread `b` below or above it, or the one whose
    /// number differs from its own in the bits of `b`. Where there is no such thread, it gets its own.
    ShuffleMode {
        Index = "idx",
        Up = "up",
        Down = "down",
        Butterfly = "bfly",
    }
}

field_enum! {
    /// What `atom` stores, given the word that it found and `c`.
    ///
    /// `inc` stores 0 if the word is at least `c`, and otherwise one more. `dec` stores `c` if the
    /// word is 0 or above `c`, and otherwise one less. Both compare without sign. `fadd` rounds to
    /// nearest, and outside shared memory it flushes as `.ftz` does.
    Atomic {
        Add = "add",
        FloatAdd = "fadd",
        UnsignedMinimum = "umin",
        SignedMinimum = "smin",
        UnsignedMaximum = "umax",
        SignedMaximum = "smax",
        And = "and",
        Or = "or",
        Xor = "xor",
        Exchange = "exch",
        Increment = "inc",
        Decrement = "dec",
    }
}

field_enum! {
    /// The types of `a` and `b` in `mma`. Floats are summed as f32, and bytes as s32.
    Factors {
        Half = "f16",
        Brain = "bf16",
        TensorFloat = "tf32",
        Unsigned = "u8",
        SignedByUnsigned = "s8u8",
        UnsignedBySigned = "u8s8",
        Signed = "s8",
    }
}

impl Factors {
    /// For bytes: whether those of `a`, and those of `b`, have a sign.
    pub fn signs(self) -> Option<[bool; 2]> {
        match self {
            Self::Half | Self::Brain | Self::TensorFloat => None,
            Self::Unsigned => Some([false, false]),
            Self::SignedByUnsigned => Some([true, false]),
            Self::UnsignedBySigned => Some([false, true]),
            Self::Signed => Some([true, true]),
        }
    }
}

field_enum! {
    /// How many coordinates `tex` has. With fewer than three, z is the number of a layer.
    Shape {
        Line = "1d",
        Plane = "2d",
        Volume = "3d",
    }
}

field_enum! {
    /// What a branch has to do with a subroutine. All three run alike. But threads that `call` are taken
    /// to come back to the next instruction, and for threads that `ret` the subroutine has ended.
    Link {
        None = "",
        Call = "call",
        Return = "ret",
    }
}
