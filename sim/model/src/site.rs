//! A place in a launch.

use std::fmt;

use heddle_isa::Dim3;

use crate::lanes;

/// Some threads of a warp at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    pub block: Dim3,
    /// The warp's number within its block.
    pub warp: u32,
    /// Bit 0 is the warp's first thread.
    pub lanes: u32,
    pub pc: u32,
    /// The instruction as assembly.
    pub instruction: String,
    /// The source line, such as `k.cu:7 (k.ptx:41)`. A PC outside the kernel has none.
    pub location: Option<String>,
    /// The first file and line of `location`.
    pub source: Option<(String, u32)>,
}

impl Site {
    /// Such as `k.cu:7`.
    pub fn line(&self) -> String {
        match &self.source {
            Some((file, line)) => format!("{file}:{line}"),
            None => format!("PC {}", self.pc),
        }
    }

    /// The instruction and its source, on one line.
    pub(crate) fn write_place(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at PC {}: {}", self.pc, self.instruction)?;
        (self.location.iter()).try_for_each(|location| write!(f, ", from {location}"))
    }
}

impl fmt::Display for Site {
    /// Indented lines, to follow a headline.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (block, warp, lanes) = (self.block, self.warp, lanes::List(self.lanes));
        writeln!(f, "  in block {block}, warp {warp}, {lanes}")?;
        write!(f, "  at PC {}: {}", self.pc, self.instruction)?;
        match &self.location {
            Some(location) => write!(f, "\n  from {location}"),
            None => Ok(()),
        }
    }
}
