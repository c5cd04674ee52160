//! Three ways to run a lowered design, behind one [`Simulator`] trait.
//!
//! | Simulator | Runs | Use |
//! |---|---|---|
//! | [`Engine`] | The netlist, compiled with Cranelift | The default. [`Waveform`] adds a VCD |
//! | [`Verilator`] | The exported Verilog | To check what is synthesised |
//! | [`RustHdl`] | The block's own Rust | The referee, for short runs |

mod compiled;
mod error;
mod ports;
mod signals;
mod simulator;
mod stock;
mod verilator;
mod waveform;

pub use compiled::{Engine, EngineOptions};
pub use error::RtlError;
pub use ports::{Difference, Input, Port, Ports};
pub use signals::Signals;
pub use simulator::Simulator;
pub use stock::{Inputs, RustHdl, converge};
pub use verilator::{Optimization, Verilator, cache_folder, cxx};
pub use waveform::{Group, OVERVIEW_SCOPE, PERIOD_NS, Waveform, WaveformOptions};
