//! What crosses the interconnect, and where it goes.

use heddle_isa::abi::LINE_BYTES;

use crate::common::Ticket;
use crate::prelude::*;

/// Each memory partition in turn has this many bytes of the address space.
pub const STRIPE_BYTES: u32 = 256;

/// The bits of a line's number that lie within a stripe.
pub(super) const STRIPE_BITS: u32 = (STRIPE_BYTES / LINE_BYTES).ilog2();

/// The address in device memory of the byte that a partition calls `address`.
pub fn device_address(config: &Config, partition: u32, address: u32) -> u32 {
    let stripe = (address / STRIPE_BYTES).wrapping_mul(config.memory_partitions()) + partition;
    stripe.wrapping_mul(STRIPE_BYTES) + address % STRIPE_BYTES
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Data,
    Code,
    /// It only brings code into the L2.
    Prefetch,
    Texture,
}

/// Who is to get an answer.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Client {
    pub core: CoreId,
    pub purpose: Purpose,
    /// For data and textures: the answer's place in the core's order.
    pub ticket: Ticket,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct RequestPacket {
    pub client: Client,
    pub partition: Bits<4>,
    /// Its line has the number that the partition gives it.
    pub request: LineRequest,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ResponsePacket {
    pub client: Client,
    pub line: Line,
}
