//! The memory system's ports: to the cores, to the DRAM and to the controller.

use rust_hdl_core::prelude::*;

use super::by;
use super::counts::StreamCounts;
use super::handshake::{Receiver, Sender};
use crate::primitives::{Bundle, Interface, interface};
use crate::types::*;

/// A read or write of one line. Every request gets one response, in order: a read's holds the
/// line, and a write's says that it is done.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct MemoryRequest {
    pub write: Bit,
    /// A byte address, and a multiple of 32.
    pub address: Word,
    /// The bytes of `data` that a write stores.
    pub byte_enable: Bits<32>,
    pub data: Line,
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
    /// It touches no line, and is answered after all that came before it.
    Fence,
}

/// What a store or an atomic does to its line.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Modification {
    /// For a store, `Exchange`.
    pub operation: AtomicOperation,
    /// The words that make one number.
    pub span: Span,
    pub byte_enable: Bits<32>,
    pub data: Line,
    /// For a compare-and-swap.
    pub expected: Line,
}

/// What a cache asks of the level below it. Every request gets one response, in order. That of a load or
/// an atomic holds the line as it was found. Only an L2 is asked for atomics.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct LineRequest {
    pub kind: AccessKind,
    pub line: LineNumber,
    /// Whose counters it adds to.
    pub stream: StreamId,
    /// A load comes from a texture unit, and not from the L1.
    pub is_texture: Bit,
    /// It means nothing for a load.
    pub modification: Modification,
}

interface! {
    /// Serves an instruction cache.
    pub struct CodePort <-> ToCode {
        /// The address of a line.
        pub request: Receiver<Word>,
        pub response: Sender<Line>,
    }
}

interface! {
    /// Serves an L1 data cache, or a texture cache.
    pub struct DataPort <-> ToData {
        pub request: Receiver<LineRequest>,
        pub response: Sender<Line>,
    }
}

interface! {
    /// The memory system's port to one core.
    pub struct MemoryPort <-> ToMemory {
        pub code: CodePort,
        pub data: DataPort,
    }
}

interface! {
    /// A DRAM's port.
    pub struct DramPort <-> ToDram {
        pub request: Receiver<MemoryRequest>,
        pub response: Sender<Line>,
    }
}

interface! {
    /// How the controller runs the memory system.
    pub struct MemoryControlPort <-> ToMemoryControl {
        /// The cores that run no launch. Their requests for code are dropped.
        pub stopped: Signal<In, Bits<16>>,
        /// The cores that are owed no response.
        pub quiet: Signal<Out, Bits<16>>,
        /// By core: whose blocks it runs.
        pub streams: Bundle<by::Core, Signal<In, StreamId>>,
        /// No launch is under way.
        pub idle: Signal<In, Bit>,
        /// The host may have written to the DRAM, so the L2 drops its clean lines.
        pub invalidate: Signal<In, Bit>,
        /// The L2 starts to write its dirty lines back, on behalf of a stream. Not while it is `flushing`.
        pub flush: Signal<In, Bit>,
        pub flusher: Signal<In, StreamId>,
        /// From the cycle after `flush` until the DRAM has all that the L2 held then.
        pub flushing: Signal<Out, Bit>,
        /// Those of each slice of the L2, and of each DRAM controller.
        pub l2_counts: Bundle<by::MemoryPartition, Signal<Out, StreamCounts>>,
        pub dram_counts: Bundle<by::MemoryPartition, Signal<Out, StreamCounts>>,
    }
}
