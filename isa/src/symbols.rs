//! What a kernel names in its constant bank: parameters, and the addresses of variables.

use std::fmt;

use crate::abi::{CONSTANT_BANK_BYTES, PARAMETER_OFFSET};

/// The type of a scalar parameter, or of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScalarType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl ScalarType {
    pub const ALL: &'static [Self] = &[
        Self::U8,
        Self::I8,
        Self::U16,
        Self::I16,
        Self::U32,
        Self::I32,
        Self::U64,
        Self::I64,
        Self::F32,
        Self::F64,
    ];

    /// The type that Rust calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|ty| ty.to_string() == name)
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether the two differ in sign at most.
    pub fn is_like(self, other: Self) -> bool {
        self.bytes() == other.bytes() && self.is_float() == other.is_float()
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What a kernel parameter holds. A pointer is a `u64` or a `u32`, as in PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterType {
    Scalar(ScalarType),
    /// A struct passed by value.
    Bytes {
        size: u32,
        align: u32,
    },
}

impl ParameterType {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Bytes { size, .. } => size,
        }
    }

    pub(crate) fn align(self) -> u32 {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Bytes { align, .. } => align,
        }
    }
}

/// What the kernel's source declares a parameter as. PTX keeps little more than its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceType {
    Number(ScalarType),
    Bool,
    /// To numbers of this type, or to vectors or arrays of them. `None` for `void`, `char` or a struct.
    Pointer(Option<ScalarType>),
    /// The source is not known, but the kernel computes with it as with a number of this type.
    UsedAs(ScalarType),
}

impl SourceType {
    /// Whether a parameter of this many bytes can hold it.
    pub(crate) fn has_size(self, bytes: u32) -> bool {
        match self {
            Self::Number(ty) | Self::UsedAs(ty) => ty.bytes() == bytes,
            Self::Bool => bytes == 1,
            Self::Pointer(_) => matches!(bytes, 4 | 8),
        }
    }
}

impl fmt::Display for SourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(ty) => write!(f, "{ty}"),
            Self::UsedAs(ty) => write!(f, "{ty}?"),
            Self::Bool => f.write_str("bool"),
            Self::Pointer(Some(ty)) => write!(f, "{ty}*"),
            Self::Pointer(None) => f.write_str("void*"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    pub name: String,
    pub ty: ParameterType,
    pub source_type: Option<SourceType>,
    /// The byte offset in the constant bank, or past its end if it is [far](Self::is_far).
    pub offset: u32,
}

impl Parameter {
    /// Whether it is in the variable [`FAR_PARAMETERS`](crate::abi::FAR_PARAMETERS), and not in the bank.
    pub fn is_far(&self) -> bool {
        self.offset >= CONSTANT_BANK_BYTES
    }

    /// Its offset in a C struct of all the parameters.
    pub fn packed_offset(&self) -> u32 {
        self.offset
            - if self.is_far() {
                CONSTANT_BANK_BYTES
            } else {
                PARAMETER_OFFSET
            }
    }
}

/// A `__device__` or `__constant__` variable. It lives in device memory and keeps its contents
/// between launches. Kernels with the same [module](crate::Kernel::module) share it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    pub bytes: u32,
    pub align: u32,
    /// The type of its number, or of all its numbers, if that is known.
    pub element: Option<ScalarType>,
    /// The byte offset of the word of the constant bank that holds its address.
    pub offset: u32,
    /// Its first bytes before any launch. The rest are zero.
    pub initial: Vec<u8>,
    pub pointers: Vec<Pointer>,
    /// Another file defines it, so the host must give it its contents.
    pub is_extern: bool,
}

/// A word of a variable to whose initial value the address of a variable is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// In bytes from the start of the variable that holds it.
    pub at: u32,
    /// An index into the kernel's variables.
    pub target: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Symbols {
    pub parameters: Vec<Parameter>,
    pub variables: Vec<Variable>,
}

impl Symbols {
    /// The end of what a launch sets in the constant bank.
    pub fn end(&self) -> u32 {
        match (
            self.variables.last(),
            self.parameters.iter().rfind(|it| !it.is_far()),
        ) {
            (Some(last), _) => last.offset + 4,
            (None, Some(last)) => last.offset + last.ty.bytes(),
            (None, None) => PARAMETER_OFFSET,
        }
    }

    pub fn variable(&self, name: &str) -> Option<usize> {
        self.variables
            .iter()
            .position(|variable| variable.name == name)
    }
}
