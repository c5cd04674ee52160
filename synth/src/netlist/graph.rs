use std::ops::Index;
use std::sync::Arc;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

/// A node's place in its [`Graph`]. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operation on unsigned values. Unless it says otherwise, its operands are as wide as its
/// result, which wraps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A value, with the name of the enum variant or parameter that it stands for.
    Constant(BigUint, Option<Arc<str>>),
    /// A value from outside the graph.
    Input(usize),
    /// A register's present value.
    Register(usize),
    /// `[address]`: a word of a memory.
    Read(usize),
    Not,
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    /// The whole product of two two's complement values, each half as wide as the result.
    SignedMultiply,
    /// One bit, from two operands of one width.
    Equal,
    /// One bit, from two operands of one width.
    Less,
    /// One bit: whether an odd number of the operand's bits are set.
    Parity,
    /// `[value, amount]`. The amount has any width, and may shift everything out.
    ShiftLeft,
    /// `[value, amount]`, as for [`Op::ShiftLeft`].
    ShiftRight,
    /// `[condition, if_set, if_clear]`
    Mux,
    /// `[index, choices..]`, with a choice for every value of the index.
    Select,
    /// The operand's bits from this position up.
    Slice(usize),
    /// The operands side by side, the first in the lowest bits.
    Concat,
    /// No design has one. A simulator may make them, to do four like operations at once.
    Vector(Vector),
}

/// An operation on values of 128 bits, which are four *lanes* of 32. A *mask* is all ones or all zeros in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vector {
    /// From a value for each lane, or one for all. Single bits give a mask.
    Gather,
    /// The low bits of this lane.
    Extract(u8),
    /// Four bits, from a mask.
    Signs,
    /// `[mask, if_set, if_clear]`
    Blend,
    Add,
    Subtract,
    Multiply,
    /// These three give a mask.
    Equal,
    Less,
    SignedLess,
    ShiftLeft(u8),
    ShiftRight(u8),
    SignedShiftRight(u8),
}

/// An operation, its operands and the width of its result, which is never zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Node {
    pub op: Op,
    pub width: usize,
    pub operands: Vec<NodeId>,
}

/// Combinational logic. Constants are folded and equal nodes shared as they are added.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    known: FxHashMap<Node, NodeId>,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

/// The value with its low `width` bits set.
pub(crate) fn ones(width: usize) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

impl Graph {
    /// Every node, operands first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// A node with the value of `op` on `operands`, in the simplest form known.
    pub fn add(&mut self, op: Op, width: usize, operands: &[NodeId]) -> NodeId {
        self.simplify(&op, width, operands)
            .unwrap_or_else(|| self.intern(op, width, operands))
    }

    pub(super) fn intern(&mut self, op: Op, width: usize, operands: &[NodeId]) -> NodeId {
        debug_assert!(width > 0, "{op:?} has no bits");
        let node = Node {
            op,
            width,
            operands: operands.to_vec(),
        };
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            NodeId(self.nodes.len() as u32 - 1)
        })
    }

    /// By node: the latest `phase` of any input that it depends on.
    pub fn phases(&self, phase: impl Fn(usize) -> u8) -> Vec<u8> {
        let mut phases = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            phases.push(match node.op {
                Op::Input(input) => phase(input),
                _ => node
                    .operands
                    .iter()
                    .map(|it| phases[it.index()])
                    .max()
                    .unwrap_or(0),
            });
        }
        phases
    }

    /// The node's value, if it is a constant.
    pub fn value(&self, id: NodeId) -> Option<&BigUint> {
        match &self[id].op {
            Op::Constant(value, _) => Some(value),
            _ => None,
        }
    }

    /// The low `width` bits of `value`.
    pub fn constant(&mut self, value: impl Into<BigUint>, width: usize) -> NodeId {
        let mut value = value.into();
        if value.bits() > width as u64 {
            value &= ones(width);
        }
        self.intern(Op::Constant(value, None), width, &[])
    }

    pub fn not(&mut self, value: NodeId) -> NodeId {
        self.add(Op::Not, self[value].width, &[value])
    }

    /// A comparison, or an operation whose result is as wide as `left`.
    pub fn binary(&mut self, op: Op, left: NodeId, right: NodeId) -> NodeId {
        let width = match op {
            Op::Equal | Op::Less => 1,
            _ => self[left].width,
        };
        self.add(op, width, &[left, right])
    }

    /// Whether any bit of `value` is set.
    pub fn any(&mut self, value: NodeId) -> NodeId {
        let zero = self.constant(0u8, self[value].width);
        let none = self.binary(Op::Equal, value, zero);
        self.not(none)
    }

    pub fn mux(&mut self, condition: NodeId, if_set: NodeId, if_clear: NodeId) -> NodeId {
        self.add(Op::Mux, self[if_set].width, &[condition, if_set, if_clear])
    }

    /// `choices[index]`, where there is a choice for every value of `index`.
    pub fn select(&mut self, index: NodeId, choices: &[NodeId]) -> NodeId {
        debug_assert_eq!(choices.len(), 1 << self[index].width);
        let operands = [&[index], choices].concat();
        self.add(Op::Select, self[choices[0]].width, &operands)
    }

    /// `width` bits of `value` from bit `low` up. Bits past its top are zeros.
    pub fn slice(&mut self, value: NodeId, low: usize, width: usize) -> NodeId {
        let present = self[value].width.saturating_sub(low).min(width);
        if present == 0 {
            return self.constant(0u8, width);
        }
        let bits = self.add(Op::Slice(low), present, &[value]);
        if present == width {
            return bits;
        }
        let zeros = self.constant(0u8, width - present);
        self.concat(&[bits, zeros])
    }

    /// `value` cut or extended with zeros to `width` bits.
    pub fn resize(&mut self, value: NodeId, width: usize) -> NodeId {
        self.slice(value, 0, width)
    }

    /// `parts` side by side, the first in the lowest bits.
    pub fn concat(&mut self, parts: &[NodeId]) -> NodeId {
        let width = parts.iter().map(|&part| self[part].width).sum();
        self.add(Op::Concat, width, parts)
    }

    /// `value` with its bits from `low` up replaced by `part`, which must fit.
    pub(crate) fn splice(&mut self, value: NodeId, low: usize, part: NodeId) -> NodeId {
        let high = low + self[part].width;
        let above = self[value].width - high;
        let mut parts = Vec::new();
        parts.extend((low > 0).then(|| self.slice(value, 0, low)));
        parts.push(part);
        parts.extend((above > 0).then(|| self.slice(value, high, above)));
        self.concat(&parts)
    }
}
