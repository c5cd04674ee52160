//! Runs whole CUDA programs on Heddle.
//!
//! ```text
//! program -> libcudart or libcuda (C) --socket--> Session -> Gpu -> heddle_sim::Device
//! ```
//!
//! The C library only forwards each call, and does what its session asks of it in the program's
//! memory. So a program that crashes cannot take the simulator with it.
//!
//! | Module | Holds |
//! |---|---|
//! | [`cc`] | nvcc's command line, over clang |
//! | [`toolkit`] | The folder of headers and libraries, which is built on first use |
//! | `calls` | The table of calls, from which the headers, the C library and the manual are made |
//! | `session` | What the calls do: one program's memory, modules, streams and graphs |
//! | `client` | The messages on the socket |
#![cfg(unix)]

mod attributes;
mod calls;
pub mod cc;
mod client;
mod code;
mod gpu;
pub mod ptx_linker;
mod serve;
mod session;
pub mod toolkit;

pub use calls::{answered_calls, manual_page};
pub use gpu::{Activity, CLOCK_HZ, Gpu, Timed};
pub use serve::serve;

/// The variable that gives a program the socket of the `heddle exec` that it runs under.
pub const SOCKET_VARIABLE: &str = "HEDDLE_SOCKET";
