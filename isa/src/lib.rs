//! What every other part of Heddle agrees on: the instruction set, the kernel image, the shape of
//! a launch and the core's configuration.
//!
//! Nothing here executes an instruction. The hardware and the golden model each do that on their
//! own, from the definitions in [`Opcode`].

pub mod abi;
mod assembly;
mod checksum;
mod config;
mod convergence;
mod diagnostic;
mod dominators;
mod draft;
pub mod encoding;
pub mod heap;
mod instruction;
mod intent;
mod kernel;
mod launch;
pub mod log;
mod opcode;
mod operand;
mod reconvergence;
pub mod reference;
mod remark;
pub mod special;
mod symbols;
pub mod texture;

pub use assembly::assemble;
pub use checksum::checksum;
pub use config::{
    BankLayout, BankPorts, BranchOrder, Config, ConfigError, Divergence, DramKind, DramScheduler,
    L2Presence, Replacement, SchedulerKind, ScoreboardKind, WritePolicy,
};
pub use diagnostic::Diagnostic;
pub use dominators::immediate_dominators;
pub use draft::{Draft, KernelError, Word};
pub use instruction::Instruction;
pub use intent::{Array, Intent, Role};
pub use kernel::{Kernel, Origin, SourceLine};
pub use launch::{BlockBounds, Dim3, Launch, LaunchError, Limit, Occupancy};
pub use opcode::{Opcode, Slot, Spans, Unit};
pub use operand::{
    Atomic, Combine, Compare, Condition, Factors, Link, Operand, Predicate, Register, Rounding,
    Shape, ShuffleMode, Special,
};
pub use remark::{Remark, RemarkKind};
pub use symbols::{Parameter, ParameterType, Pointer, ScalarType, SourceType, Variable};
