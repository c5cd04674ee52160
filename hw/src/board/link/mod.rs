//! The board's end of the [wire protocol](super::protocol).
//!
//! Bytes pass from the UART to the [`FrameReceiver`], which keeps a request until its CRC has
//! passed. The [`Executor`] carries it out a word at a time, and the [`FrameSender`] frames the
//! reply. Even so the UART is the slowest part by far.

mod crc;
mod executor;
mod frame_receiver;
mod frame_sender;

pub use crc::Crc32;
pub use executor::Executor;
pub use frame_receiver::FrameReceiver;
pub use frame_sender::FrameSender;

use super::protocol;
use crate::prelude::*;

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct FrameWord {
    pub data: Word,
    pub last: Bit,
}

/// One of the host's accesses to memory or to a register. It is taken only once it is done.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct HostAccess {
    pub write: Bit,
    /// Write `data` to each word of the line.
    pub whole_line: Bit,
    /// A byte address, and a multiple of 4.
    pub address: Word,
    pub data: Word,
}

/// The bytes that have a meaning on the wire.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Framing {
    flag: Bits<8>,
    escape: Bits<8>,
    flip: Bits<8>,
}

fn framing() -> Param<Framing> {
    Param::new(Framing {
        flag: protocol::FLAG.to_bits(),
        escape: protocol::ESCAPE.to_bits(),
        flip: protocol::ESCAPE_FLIP.to_bits(),
    })
}
