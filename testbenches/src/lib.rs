//! Heddle's testbenches, textbook cases and example kernels.

pub mod bench;
pub mod blocks;
pub mod fuzz;
pub mod kernels;
pub mod numerics;
pub mod system;
pub mod textbook;

/// Every testbench: the blocks', then the whole core's.
pub fn all() -> Vec<bench::Testbench> {
    [&blocks::all(), system::TESTBENCHES, textbook::TESTBENCHES].concat()
}
