//! Executes instructions, warps and launches.

mod access;
mod alu;
mod atomic;
mod block;
mod collective;
mod evidence;
mod float;
mod latitude;
mod operands;
mod paths;
mod program;
mod races;
mod registers;
mod residents;
mod run;
mod serve;
mod sources;
mod special;
mod stack;
mod storage;
mod threads;
mod traffic;
mod undefined;
mod warp;

pub use access::{Access, Kind};
pub use atomic::Cells;
pub use block::Block;
pub use latitude::Latitude;
pub use program::Program;
pub use registers::{Cell, Vector};
pub use run::{Totals, run};
pub use storage::{GlobalMemory, LineCopy};
pub use threads::groups;
pub use traffic::Traffic;
pub use warp::{Effect, Notes, Warp, has_side_effects};
