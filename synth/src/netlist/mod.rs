//! The word-level netlist: a graph of operations between inputs, registers and memories.

mod graph;
mod simplify;

pub(crate) use graph::ones;
pub use graph::{Graph, Node, NodeId, Op, Vector};
pub use num_bigint::BigUint;

/// Takes `next` at every rising clock edge.
#[derive(Clone, Debug)]
pub struct Register {
    pub width: usize,
    pub initial: BigUint,
    pub next: NodeId,
}

/// `1 << address_bits` words that start as zeros. [`Op::Read`] sees a write from the next cycle on.
#[derive(Clone, Debug)]
pub struct Memory {
    pub width: usize,
    pub address_bits: usize,
    pub write_enable: NodeId,
    pub write_address: NodeId,
    pub write_data: NodeId,
}

/// Neighbouring instances of one block, such as the lanes of a unit.
#[derive(Clone, Copy, Debug)]
pub struct Repeat {
    pub first_register: usize,
    /// How many registers each has.
    pub stride: usize,
    pub count: usize,
}

/// One instance of a block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scope {
    /// The Rust path from the root, such as `lanes[3].alu`. The root's is empty.
    pub path: String,
    /// Its name in a waveform, such as `lanes_3`.
    pub identifier: String,
    /// Spelled as by [`Design::root_type`](crate::Design::root_type).
    pub block_type: Option<String>,
    /// How many blocks enclose it.
    pub depth: usize,
    pub signals: Vec<Signal>,
}

/// A port, local or register of a block, or one field of it if it is a struct.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signal {
    /// The Rust path within its block, such as `push.payload.warp` or `count.q`.
    pub name: String,
    /// Its name in Verilog and in a waveform, such as `push_payload_warp` or `count`.
    pub identifier: String,
    /// If it is an enum, its variants, each spelled `State::Idle`.
    pub variants: Vec<String>,
    pub node: NodeId,
}

/// A whole design without its hierarchy. [`Op::Input`] counts the design's [pins](crate::Pin).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Netlist {
    pub graph: Graph,
    pub registers: Vec<Register>,
    pub memories: Vec<Memory>,
    /// The value on each pin, inputs included.
    pub pins: Vec<NodeId>,
    /// Every instance, each followed by those inside it.
    pub scopes: Vec<Scope>,
    /// Each comes after those inside it.
    pub repeats: Vec<Repeat>,
}
