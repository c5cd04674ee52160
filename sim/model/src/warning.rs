//! What a user should know about a kernel or a launch, short of an error.

use std::fmt;

use heddle_isa::{Remark, RemarkKind};

use crate::Site;

/// A use of an undefined value that can change what a kernel does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Use {
    /// It is stored in a buffer or a variable.
    Stored,
    Address,
    /// It decides which threads branch, exit, trap, wait, load or store.
    Guard,
    /// It is loaded from a buffer.
    Loaded,
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stored => "is stored",
            Self::Loaded => "is loaded",
            Self::Address => "decides an address",
            Self::Guard => "decides which threads branch or execute",
        })
    }
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// An instruction used a value from a register, or from shared or local memory, that was never
    /// written. Only its first use of each sort is reported.
    NeverWritten(Use),
    /// The launch was to be compared with the model, and not all of it could be.
    Unchecked,
    PrintfTruncated,
    /// An access left its shared or local array. Or a load was from just outside a buffer, on a device
    /// that lets those through.
    OutOfBounds,
    /// Two threads use the same memory, at least one writes it, and nothing says which is first.
    Race,
    /// Not all the threads of a block come to the same `__syncthreads`.
    Barrier,
    /// Not all the threads of a mask come to its shuffle, vote or `__syncwarp`.
    Mask,
    /// These four are about speed, and come from the `Analysis` of `heddle_report`.
    Uncoalesced,
    BankConflict,
    DoublePrecision,
    Spill,
    /// One of [`Kernel::remarks`](heddle_isa::Kernel::remarks).
    Compiler(RemarkKind),
    /// A file that was asked for is empty or very large.
    Output,
}

impl WarningKind {
    /// The name that scripts know it by, such as `never-written`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NeverWritten(_) => "never-written",
            Self::Unchecked => "unchecked",
            Self::PrintfTruncated => "printf-truncated",
            Self::Compiler(kind) => kind.name(),
            Self::OutOfBounds => "out-of-bounds",
            Self::Race => "race",
            Self::Barrier => "barrier",
            Self::Mask => "mask",
            Self::Uncoalesced => "uncoalesced",
            Self::BankConflict => "bank-conflict",
            Self::DoublePrecision => "double-precision",
            Self::Spill => "spill",
            Self::Output => "output",
        }
    }

    /// Whether it shows that the kernel is wrong.
    pub fn is_bug(self) -> bool {
        use WarningKind::*;
        matches!(self, NeverWritten(_) | OutOfBounds | Race | Barrier | Mask)
    }
}

/// It displays as its message, and then its place on indented lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    pub kind: WarningKind,
    /// One line, without the place.
    pub message: String,
    /// The file and the line that it is about.
    pub source: Option<(String, u32)>,
    /// The threads and the instruction that it is about.
    pub site: Option<Site>,
    /// For a race, the other access.
    pub other: Option<Site>,
}

impl Warning {
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            source: None,
            site: None,
            other: None,
        }
    }

    #[must_use]
    pub fn at(self, site: Site) -> Self {
        Self {
            source: site.source.clone(),
            site: Some(site),
            ..self
        }
    }
}

impl From<&Remark> for Warning {
    fn from(remark: &Remark) -> Self {
        Self {
            source: Some((remark.file.clone(), remark.line)),
            ..Self::new(WarningKind::Compiler(remark.kind), &remark.message)
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match (&self.site, &self.source) {
            (Some(site), _) => write!(f, "\n{site}"),
            (None, Some((file, line))) => write!(f, "\n  from {file}:{line}"),
            (None, None) => Ok(()),
        }
    }
}
