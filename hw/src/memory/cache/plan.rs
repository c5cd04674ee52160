//! What travels between the parts of a cache.

use crate::prelude::*;

/// A bit for each way.
pub type Ways = Bits<16>;
pub type SetNumber = Bits<13>;
/// A line's place in the cache: its set, and below that its way.
pub type Slot = Bits<15>;

/// A request to a cache. A store's or an atomic's [`Modification`] travels beside it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheRequest {
    pub kind: AccessKind,
    pub line: LineNumber,
    pub stream: StreamId,
    /// It is a load, and uses the constants' sets.
    pub constant: Bit,
    /// The level below is to serve it, and the line leaves this cache. A store that finds its line
    /// dirty stays all the same. A load or an atomic must not find it so.
    pub passes: Bit,
    /// When it is answered, the cache drops its clean lines.
    pub acquires: Bit,
    /// The next request must not be answered before this one.
    pub leads: Bit,
}

/// A request on its way through the tags, if it is `valid`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookup {
    pub valid: Bit,
    pub request: CacheRequest,
    /// A store covers its line, which therefore need not be fetched.
    pub whole: Bit,
    /// It is the cache's own request, and gets no answer. As a fence, it writes back the line in this
    /// way of the set if that is dirty.
    pub flushes: Bit,
    pub way: Ways,
}

/// What the tags say has to be done for a request, in this order.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Plan {
    pub slot: Slot,
    /// The line has that slot, although it may still be on its way.
    pub hit: Bit,
    /// It is a load that hits, and no earlier request has yet to change the slot.
    pub is_ready: Bit,
    /// The slot's dirty line is written back. An earlier request may have yet to change it.
    pub evicts: Bit,
    pub victim: LineNumber,
    pub victim_is_busy: Bit,
    /// The request's operands go to the level below.
    pub forwards: Bit,
    /// The slot is filled from the level below.
    pub fills: Bit,
    /// The request's operands change the slot.
    pub modifies: Bit,
}
