//! The Heddle SIMT core, in synthesizable rust-hdl.
//!
//! Start at [`top::Top`]. The modules are the block diagram, and each imports only those below it:
//!
//! | Module | Holds |
//! |---|---|
//! | [`axi`], [`board`] | Systems around the GPU, in the folder `system` |
//! | [`top`] | The GPU |
//! | [`control`] | The host's registers, the block dispatcher and the counters |
//! | [`core`] | One core: fetch, issue, the register file and barriers |
//! | [`memory`] | The caches and shared memory, the interconnect, and the way to the DRAM |
//! | [`units`] | The execution units, and the table of them |
//! | [`common`] | Small blocks that anything may use |
//! | [`ports`] | The interfaces between all of these |
//! | [`types`], [`primitives`] | The values that travel, and the RAMs |
//!
//! A block's `update` is its wiring: `a.next = b.val()` drives `a` from `b`. `join` connects two
//! children, and `link` passes the block's own port on to a child. A field of type `ToX` is a port
//! that leads to X. `clock!` wires the children's clocks, and `tag` names the block's module. The
//! manual's page `docs/writing-hardware.md` has the rest.
//!
//! Some conventions hold throughout:
//!
//! - The core has one clock, and only a board's SDRAM has another. `reset` is synchronous and active high.
//! - A transfer that may have to wait uses a [`ports::Sender`] and a [`ports::Receiver`]. One that
//!   never waits is a struct with a `valid` bit, whose other fields mean nothing without it.
//! - A *row* is a word for each lane. It is a separate port, which is valid whenever its transfer is.
//! - An optional block is a `Vec` of none or one, and `for built in ..` wires it up if it is there.
//! - Sizes come from a [`Config`](heddle_isa::Config) at run time. Widths are the largest that any
//!   configuration needs, and synthesis removes the bits that stay zero.

// `#[hdl_gen]` translates neither iterators nor `if let`.
#![allow(clippy::needless_range_loop, clippy::single_match)]

pub mod common;
pub mod control;
pub mod core;
pub mod memory;
pub mod ports;
pub mod primitives;
mod system;
pub mod top;
pub mod types;
pub mod units;

pub use system::{axi, board};

/// What every block needs.
pub mod prelude {
    pub use heddle_isa::Config;
    pub use rust_hdl_core::prelude::*;
    pub use rust_hdl_widgets::prelude::{DFF, dff_setup};

    pub use crate::ports::*;
    pub(crate) use crate::primitives::interface;
    pub use crate::primitives::{
        BlockRam, Bundle, Copies, Dimension, Interface, LutRam, Param, Tag,
    };
    pub use crate::primitives::{each, low_bits, many, only_if};
    pub use crate::types::*;
}
