//! Checks that are too long for the tests, which run a slice of each. `scripts/verify` runs them.
//!
//! | Module | Asks |
//! |---|---|
//! | [`functional`] | Does every situation in the plan come about? |
//! | [`lines`] | Does every line of the Verilog run, and every bit toggle? |
//! | [`formal`] | Do the key blocks keep their contracts for all inputs? |
//! | [`mutation`] | Do the testbenches notice a fault? |

pub mod formal;
pub mod functional;
mod gates;
pub mod lines;
pub mod mutation;
mod workload;
