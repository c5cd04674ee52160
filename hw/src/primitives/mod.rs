//! The leaves of the design: the only blocks whose behaviour is not `#[hdl_gen]` code.
//!
//! Each has a hand-written model for rust-hdl's simulator here, and a matching rule in the
//! lowering pass, which recognises it by its [`Tag`].

mod build;
mod copies;
mod interface;
mod multiplier;
mod param;
mod ram;
mod tag;

pub use build::{each, low_bits, many, only_if};
pub use copies::{COPY_MARK, Copies};
pub(crate) use interface::interface;
pub use interface::{Bundle, Dimension, EVERY_MEMBER, Interface};
pub use multiplier::Multiplier;
pub use param::Param;
pub use ram::{BlockRam, LutRam};
pub use tag::{TAG_PREFIX, Tag};
