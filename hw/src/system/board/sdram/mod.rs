//! Device memory in an SDR SDRAM, which the core and the host share.
//!
//! The [`SdramController`] moves a 32-byte line as 16 beats. It announces each beat, and the
//! [`CoreServer`] or the [`HostServer`] supplies or takes the data at a fixed time after that.
//! Those three make up the [`SdramDomain`], which has a clock of its own. The [`CorePort`] and the
//! [`HostPort`] are the servers' other halves, on the system's clock.

mod controller;
mod core_port;
mod core_server;
mod crossing;
mod domain;
mod host_port;
mod host_server;

pub use controller::SdramController;
pub use core_port::CorePort;
pub use core_server::CoreServer;
pub use crossing::*;
pub use domain::SdramDomain;
pub use host_port::HostPort;
pub use host_server::HostServer;

use crate::prelude::*;

/// A read or write of one line.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct LineAccess {
    pub write: Bit,
    /// It is the host's and not the core's.
    pub host: Bit,
    /// How many of the core's lines came before it. Its beats carry this too.
    pub number: Bits<3>,
    /// A byte address. Its lowest five bits, and those above the SDRAM's size, are ignored.
    pub address: Word,
}

/// Two bytes of a [`LineAccess`]. A line's beats come in order, in 16 consecutive cycles.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct SdramBeat {
    pub valid: Bit,
    pub write: Bit,
    pub host: Bit,
    pub number: Bits<3>,
    pub index: Bits<4>,
}

/// What a beat writes.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Halfword {
    pub data: Bits<16>,
    pub byte_enable: Bits<2>,
}
