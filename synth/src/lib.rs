//! Lowers rust-hdl blocks to a netlist, and the netlist to Verilog.
//!
//! rust-hdl's own emitter changes the meaning of ordinary expressions, so [`lower()`] reads a
//! block's syntax tree and builds a [`Design`] with Rust's widths and semantics. Both the Verilog
//! and the built-in simulator come from that one design. [`board`] wraps it for an FPGA board, and
//! [`flow`] makes the bitstream.

pub mod board;
mod design;
mod error;
mod fault;
mod flatten;
pub mod flow;
mod lower;
mod names;
pub mod netlist;
mod split;
mod verilog;

pub use design::{Design, Direction, Pin};
pub use error::{LowerError, Problem};
pub use fault::{Fault, FaultError};
pub use flatten::Collisions;
pub use lower::{literal_value, lower};
pub use split::Split;
pub use verilog::VerilogFile;
