//! The `heddle` command: arguments, files and printing. The work is done by the other libraries.
//!
//! It is a library for its tests, for the fuzzer of its readers, and for the Python package. To run kernels
//! from Rust, use `heddle_sim`.

pub mod data;
pub mod embedding;
pub mod spec;

pub use commands::sweep::suite;

mod backend;
mod cluster;
mod command;
mod commands;
mod configuration;
mod console;
mod failure;
mod files;
mod given;
mod inspection;
mod interrupt;
mod launch;
mod messages;
mod port;
mod process;
mod progress;
mod recorders;
mod simulation;
mod source;
mod stream;
mod summary;
mod target;
mod text_trace;
mod waveform;
