//! Rewrites a netlist so that every operation fits a machine word.
//!
//! A wide value becomes a concatenation of words. The graph cancels slices against
//! concatenations, so those wide nodes are never reached from a word that is stored.

use std::ops::Range;

use heddle_synth::netlist::{BigUint, Graph, Memory, Netlist, Node, NodeId, Op, Register, Repeat};
use rustc_hash::FxHashMap;

use super::idioms::Idioms;
use crate::Port;
use crate::ports::WORD_BITS;

/// How many bits of a shift amount count bits within a word.
const WORD_SHIFT_BITS: usize = WORD_BITS.ilog2() as usize;
/// So many computed choices are stored in a table, and fewer go through multiplexers.
const FEWEST_IN_TABLE: usize = 8;

/// A netlist of words. [`Op::Input`] counts the words of the ports, and [`Op::Select`] remains
/// only where a look-up is cheaper than multiplexers.
#[derive(Default)]
pub(super) struct Words {
    pub graph: Graph,
    pub registers: Vec<Register>,
    /// A wide memory is several side by side.
    pub memories: Vec<Memory>,
    pub repeats: Vec<Repeat>,
    /// For the condition of each multiplexer of vectors: the same as a mask.
    pub masks: FxHashMap<NodeId, NodeId>,
    /// What each node of the original netlist has become.
    copies: Vec<NodeId>,
    idioms: Idioms,
}

/// The offset and width of each word of a value.
fn cuts(width: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..width)
        .step_by(WORD_BITS)
        .map(move |low| (low, WORD_BITS.min(width - low)))
}

/// For values of these widths, the numbers of their words when all are counted in a row.
fn number_words(widths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let number = |width: usize| {
        let start = end;
        end += width.div_ceil(WORD_BITS);
        start..end
    };
    widths.map(number).collect()
}

impl Words {
    /// `pins` gives the place of each of the design's pins.
    pub fn new(netlist: &Netlist, pins: &[Port]) -> Self {
        let mut this = Self::default();
        let registers = number_words(netlist.registers.iter().map(|register| register.width));
        let memories = number_words(netlist.memories.iter().map(|memory| memory.width));
        for id in netlist.graph.ids() {
            let node = &netlist.graph[id];
            let operands: Vec<_> = node
                .operands
                .iter()
                .map(|operand| this.copies[operand.index()])
                .collect();
            let copy = match node.op {
                Op::Input(pin) => {
                    let port = pins[pin];
                    let (first, shift) = (port.low / WORD_BITS, port.low % WORD_BITS);
                    let width = (shift + port.width).next_multiple_of(WORD_BITS);
                    let whole = this.source((first..).map(Op::Input), width, &[]);
                    this.graph.slice(whole, shift, port.width)
                }
                Op::Register(index) => {
                    this.source(registers[index].clone().map(Op::Register), node.width, &[])
                }
                Op::Read(index) => {
                    this.source(memories[index].clone().map(Op::Read), node.width, &operands)
                }
                _ => this.operation(node, &operands),
            };
            this.copies.push(copy);
        }
        for register in &netlist.registers {
            for ((low, width), next) in cuts(register.width).zip(this.of(&[register.next])) {
                let initial = (&register.initial >> low) & BigUint::from(u64::MAX);
                this.registers.push(Register {
                    width,
                    initial,
                    next,
                });
            }
        }
        this.repeats.extend(netlist.repeats.iter().map(|it| {
            let words =
                registers[it.first_register].start..registers[it.first_register + it.stride].start;
            Repeat {
                first_register: words.start,
                stride: words.len(),
                ..*it
            }
        }));
        for memory in &netlist.memories {
            let write_enable = this.copies[memory.write_enable.index()];
            let write_address = this.copies[memory.write_address.index()];
            let write_address = this.graph.resize(write_address, memory.address_bits);
            for ((_, width), write_data) in cuts(memory.width).zip(this.of(&[memory.write_data])) {
                this.memories.push(Memory {
                    width,
                    write_enable,
                    write_address,
                    write_data,
                    ..*memory
                });
            }
        }
        this
    }

    /// The words of some nodes of the original netlist, put side by side.
    pub fn of(&mut self, originals: &[NodeId]) -> Vec<NodeId> {
        let parts: Vec<_> = originals
            .iter()
            .map(|node| self.copies[node.index()])
            .collect();
        let whole = self.graph.concat(&parts);
        self.split(whole)
    }

    /// If the node is a multiplexer of vectors, the mask that its code uses.
    pub fn mask_for(&self, id: NodeId) -> Option<NodeId> {
        let node = &self.graph[id];
        (node.op == Op::Mux && node.width > WORD_BITS).then(|| self.masks[&node.operands[0]])
    }

    fn split(&mut self, value: NodeId) -> Vec<NodeId> {
        cuts(self.graph[value].width)
            .map(|(low, width)| self.graph.slice(value, low, width))
            .collect()
    }

    fn source(
        &mut self,
        ops: impl Iterator<Item = Op>,
        width: usize,
        operands: &[NodeId],
    ) -> NodeId {
        let words: Vec<_> = ops
            .zip(cuts(width))
            .map(|(op, (_, width))| self.graph.add(op, width, operands))
            .collect();
        self.graph.concat(&words)
    }

    /// Applies `word` to the first word of each of `values`, then to the second, and so on.
    fn each_word(
        &mut self,
        values: &[NodeId],
        mut word: impl FnMut(&mut Self, &[NodeId]) -> NodeId,
    ) -> NodeId {
        let mut results = Vec::new();
        for (low, width) in cuts(self.graph[values[0]].width) {
            let words: Vec<_> = values
                .iter()
                .map(|&value| self.graph.slice(value, low, width))
                .collect();
            results.push(word(self, &words));
        }
        self.graph.concat(&results)
    }

    fn operation(&mut self, node: &Node, operands: &[NodeId]) -> NodeId {
        let op = node.op.clone();
        let is_wide = operands
            .iter()
            .any(|&operand| self.graph[operand].width > WORD_BITS);
        match op {
            Op::Select => self.each_word(&operands[1..], |this, words| {
                this.select(operands[0], words)
            }),
            _ if !is_wide => self.idioms.add(&mut self.graph, op, node.width, operands),
            Op::Not => self.each_word(operands, |this, words| this.graph.not(words[0])),
            Op::And | Op::Or | Op::Xor => self.each_word(operands, |this, words| {
                this.graph.binary(op.clone(), words[0], words[1])
            }),
            Op::Mux => self.each_word(&operands[1..], |this, words| {
                this.graph.mux(operands[0], words[0], words[1])
            }),
            Op::Add | Op::Subtract => self.ripple(&op, operands),
            Op::Equal => self.reduce(operands, true, |graph, below, words| {
                let equal = graph.binary(Op::Equal, words[0], words[1]);
                graph.binary(Op::And, below, equal)
            }),
            Op::Less => self.reduce(operands, false, |graph, below, words| {
                let equal = graph.binary(Op::Equal, words[0], words[1]);
                let less = graph.binary(Op::Less, words[0], words[1]);
                graph.mux(equal, below, less)
            }),
            Op::Parity => self.reduce(operands, false, |graph, below, words| {
                let parity = graph.add(Op::Parity, 1, words);
                graph.binary(Op::Xor, below, parity)
            }),
            Op::ShiftLeft | Op::ShiftRight => self.shift(&op, operands[0], operands[1]),
            // Slices and concatenations cancel, and no product is wider than a word.
            _ => self.graph.add(op, node.width, operands),
        }
    }

    /// One bit, from the words of `values`, lowest first.
    fn reduce(
        &mut self,
        values: &[NodeId],
        start: bool,
        step: fn(&mut Graph, NodeId, &[NodeId]) -> NodeId,
    ) -> NodeId {
        let mut result = self.graph.constant(start, 1);
        self.each_word(values, |this, words| {
            result = step(&mut this.graph, result, words);
            result
        });
        result
    }

    fn ripple(&mut self, op: &Op, operands: &[NodeId]) -> NodeId {
        let mut carry = self.graph.constant(false, 1);
        self.each_word(operands, |Self { graph, .. }, words| {
            let carry_in = graph.resize(carry, graph[words[0]].width);
            let partial = graph.binary(op.clone(), words[0], words[1]);
            let result = graph.binary(op.clone(), partial, carry_in);
            let wraps = match op {
                Op::Add => [(partial, words[0]), (result, partial)],
                _ => [(words[0], words[1]), (partial, carry_in)],
            };
            let [first, second] = wraps.map(|(left, right)| graph.binary(Op::Less, left, right));
            carry = graph.binary(Op::Or, first, second);
            result
        })
    }

    fn select(&mut self, index: NodeId, choices: &[NodeId]) -> NodeId {
        let all =
            |test: fn(&Op) -> bool| choices.iter().all(|&choice| test(&self.graph[choice].op));
        if choices.len() >= FEWEST_IN_TABLE
            || all(|op| matches!(op, Op::Constant(..)))
            || all(|op| matches!(op, Op::Register(_)))
        {
            return self.graph.select(index, choices);
        }
        let mut level = choices.to_vec();
        for position in 0..self.graph[index].width {
            let bit = self.graph.slice(index, position, 1);
            level = level
                .chunks(2)
                .map(|pair| self.graph.mux(bit, pair[1], pair[0]))
                .collect();
        }
        level[0]
    }

    /// Moves whole words first, and then bits between neighbouring words.
    fn shift(&mut self, op: &Op, value: NodeId, amount: NodeId) -> NodeId {
        let width = self.graph[value].width;
        let padded = self.graph.resize(value, width.next_multiple_of(WORD_BITS));
        let mut words = self.split(padded);
        // In this order, bits always move towards the first word.
        if *op == Op::ShiftLeft {
            words.reverse();
        }
        let graph = &mut self.graph;
        let zero = graph.constant(0u8, WORD_BITS);
        let stages = words.len().next_power_of_two().ilog2() as usize;
        for stage in 0..stages {
            let moves = graph.slice(amount, WORD_SHIFT_BITS + stage, 1);
            for position in 0..words.len() {
                let moved = words.get(position + (1 << stage)).copied().unwrap_or(zero);
                words[position] = graph.mux(moves, moved, words[position]);
            }
        }
        let excess = graph.slice(amount, WORD_SHIFT_BITS + stages, graph[amount].width);
        let too_far = graph.any(excess);
        let near = graph.resize(amount, WORD_SHIFT_BITS);
        let near = graph.resize(near, WORD_SHIFT_BITS + 1);
        let whole = graph.constant(WORD_BITS, WORD_SHIFT_BITS + 1);
        let far = graph.binary(Op::Subtract, whole, near);
        let opposite = if *op == Op::ShiftLeft {
            Op::ShiftRight
        } else {
            Op::ShiftLeft
        };
        for position in 0..words.len() {
            let own = graph.binary(op.clone(), words[position], near);
            let carried = graph.binary(
                opposite.clone(),
                words.get(position + 1).copied().unwrap_or(zero),
                far,
            );
            let word = graph.binary(Op::Or, own, carried);
            words[position] = graph.mux(too_far, zero, word);
        }
        if *op == Op::ShiftLeft {
            words.reverse();
        }
        let shifted = graph.concat(&words);
        graph.resize(shifted, width)
    }
}
