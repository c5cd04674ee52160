//! The Heddle SIMT core, in synthesizable rust-hdl.
//!
//! Start at [`top::Top`] and [`simt_core::SimtCore`]. Some conventions hold throughout:
//!
//! - There is one clock. `reset` is synchronous and active high.
//! - A transfer that may have to wait uses [`common::Sender`] and [`common::Receiver`]. One that
//!   never waits is a struct with a `valid` bit, whose other fields mean nothing without it.
//! - A *row* is a `Vec` with a signal for each lane. It travels beside the transfer it belongs to.
//! - Sizes come from a [`Config`](heddle_isa::Config) at run time. Widths are the largest that any
//!   configuration needs, and synthesis removes the bits that stay zero.

// `#[hdl_gen]` translates neither iterators nor `if let`.
#![allow(clippy::needless_range_loop, clippy::single_match)]

pub mod arithmetic;
pub mod axi;
pub mod barrier;
pub mod board;
pub mod common;
pub mod control;
pub mod data_cache;
pub mod dispatch;
pub mod fetch;
pub mod float;
pub mod integer;
pub mod issue;
pub mod load_store;
pub mod memory;
pub mod partition;
pub mod primitives;
pub mod register_file;
pub mod shared_cache;
pub mod simt_core;
pub mod special;
pub mod top;
pub mod trace;
pub mod types;

/// What every block needs.
pub mod prelude {
    pub use heddle_isa::Config;
    pub use rust_hdl_core::prelude::*;
    pub use rust_hdl_widgets::prelude::{DFF, dff_setup};

    pub use crate::common::{Receiver, Sender};
    pub use crate::primitives::{BlockRam, LutRam, Param, Tag};
    pub use crate::types::*;

    /// `count` signals or blocks. Cloning one would copy its identity too.
    pub fn many<T: Default>(count: u32) -> Vec<T> {
        each(count, |_| T::default())
    }

    /// A signal or block for each index below `count`.
    pub fn each<T>(count: u32, make: impl FnMut(u32) -> T) -> Vec<T> {
        (0..count).map(make).collect()
    }

    /// An optional block or signal: a `Vec` with one of them, or none.
    pub fn only_if<T>(is_wanted: bool, mut make: impl FnMut() -> T) -> Vec<T> {
        each(is_wanted.into(), |_| make())
    }

    /// A mask of the `count` lowest bits.
    pub fn low_bits<const N: usize>(count: u32) -> Bits<N> {
        bits(u64::MAX.checked_shr(64 - count).unwrap_or(0))
    }
}
