//! A testbench for each block of `heddle_hw`, in folders that mirror that crate's.
//!
//! Each checks the contract in its block's doc comments against a reference in plain Rust. The
//! stimulus is random but seeded, so a failure repeats. `common/fifo.rs` is a good one to read first.

mod arithmetic;
mod axi;
mod barrier;
mod board;
mod common;
mod control;
mod data_cache;
mod dispatch;
mod fetch;
mod float;
mod integer;
mod issue;
mod load_store;
mod memory;
mod partition;
mod primitives;
mod register_file;
mod shared_cache;
mod simt_core;
mod special;
mod support;

use crate::bench::Testbench;

/// Every block's testbench.
pub fn all() -> Vec<Testbench> {
    [
        primitives::ALL,
        common::ALL,
        control::ALL,
        dispatch::ALL,
        memory::ALL,
        fetch::ALL,
        issue::ALL,
        barrier::ALL,
        register_file::ALL,
        integer::ALL,
        float::ALL,
        special::ALL,
        arithmetic::ALL,
        load_store::ALL,
        data_cache::ALL,
        shared_cache::ALL,
        partition::ALL,
        simt_core::ALL,
        axi::ALL,
        board::ALL,
    ]
    .concat()
}
