//! Every signal that passes between the system's clock and the SDRAM's.
//!
//! Each comes straight from a register or a LUT RAM. It goes through a
//! [`Synchroniser`](crate::board::Synchroniser), or else is taken only once a signal that did says
//! that it is steady.

use super::LineAccess;
use crate::board::link::HostAccess;
use crate::prelude::*;
use crate::primitives::interface;

/// Four bytes of a line that is to be written.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct MaskedWord {
    pub data: Word,
    pub byte_enable: Bits<4>,
}

interface! {
    /// The core's lines, in a ring of four slots of eight words. Each side keeps what it writes in
    /// RAMs of its own, which the other side reads.
    pub struct LineRing <-> ToLineRing {
        /// How many lines have been put in, as a Gray code.
        pub offered: Signal<Out, Bits<3>>,
        pub access_slot: Signal<In, Bits<2>>,
        pub access: Signal<Out, LineAccess>,
        /// A slot, and a word in it.
        pub stored_place: Signal<In, Bits<5>>,
        pub stored: Signal<Out, MaskedWord>,
        /// How many of those lines' words the SDRAM has read or written, as a Gray code.
        pub finished: Signal<In, Bits<6>>,
        pub loaded_place: Signal<Out, Bits<5>>,
        pub loaded: Signal<In, Word>,
    }
}

interface! {
    /// One access of the host's. `asking` rises, then `answered`, and they fall in the same order.
    pub struct HostBridge <-> ToHostBridge {
        pub asking: Signal<Out, Bit>,
        pub access: Signal<Out, HostAccess>,
        pub answered: Signal<In, Bit>,
        pub found: Signal<In, Word>,
    }
}

/// The resets are low when active, so that a synchroniser powers up in reset.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct SdramControl {
    pub running: Bit,
    pub core_running: Bit,
    /// See [`Options::read_delay`](crate::board::Options::read_delay). The core is reset when it changes.
    pub read_delay: Bits<2>,
}

/// For the LEDs.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct SdramStatus {
    pub initialised: Bit,
    pub accessing: Bit,
}

interface! {
    /// The [`Shell`](crate::board::Shell)'s side of the crossing.
    pub struct Crossing <-> ToCrossing {
        pub control: Signal<Out, SdramControl>,
        pub status: Signal<In, SdramStatus>,
        pub lines: LineRing,
        pub host: HostBridge,
    }
}
