//! Checks the lowering pass and the simulators against rust-hdl's own simulator.

// The kernels spell out the forms that are easy to mistranslate.
#![allow(clippy::precedence, clippy::single_match, clippy::needless_range_loop)]

mod agree;
mod clocks;
mod copies;
mod engine;
mod expressions;
mod memories;
mod random;
mod structure;
mod waveform;
