//! Finds the conditions under which each node's value is needed within a cycle.
//!
//! A multiplexer needs only the side that it selects, and a one-bit gate needs its second operand
//! only if the first does not decide it. A node is needed under the literals that all its users
//! share. When it is needed, those literals are needed too, so they have been computed and hold.
//! When it is not, they may be stale, and it does not matter whether the node is computed.

use std::collections::BinaryHeap;

use heddle_synth::netlist::{Graph, Memory, NodeId, Op};
use rustc_hash::FxHashMap;

use super::guard::{Guard, Guards, Literal};
use super::words::Words;

pub(super) struct Demand {
    pub guards: Guards,
    /// By node. `None` if it is never needed.
    needs: Vec<Option<Guard>>,
    /// By node: how many others use it or its inverse.
    fan_out: Vec<u32>,
    /// The nodes whose operands have yet to learn of a wider need. One may come several times.
    changed: BinaryHeap<NodeId>,
}

impl Demand {
    pub fn new(graph: &Graph) -> Self {
        let mut fan_out = vec![0; graph.ids().len()];
        for id in graph.ids() {
            for &operand in &graph[id].operands {
                fan_out[Literal::new(graph, operand, true).node.index()] += 1;
            }
        }
        Self {
            guards: Guards::new(),
            needs: vec![None; fan_out.len()],
            fan_out,
            changed: BinaryHeap::new(),
        }
    }

    pub fn need(&self, id: NodeId) -> Option<Guard> {
        *self.needs.get(id.index())?
    }

    /// Adds a user that needs the node whenever `guard` holds.
    pub fn require(&mut self, id: NodeId, guard: Guard) {
        let old = self.needs[id.index()];
        let new = Some(old.map_or(guard, |old| self.guards.or(old, guard)));
        if new != old {
            self.needs[id.index()] = new;
            self.changed.push(id);
        }
    }

    /// Adds a memory's write port as a user, and returns the guard of the write.
    pub fn require_write(&mut self, graph: &Graph, memory: &Memory) -> Guard {
        let enabled = Literal::new(graph, memory.write_enable, true);
        let guard = self.guards.and(graph, Guard::ALWAYS, enabled);
        self.require(memory.write_enable, Guard::ALWAYS);
        self.require(memory.write_address, guard);
        self.require(memory.write_data, guard);
        guard
    }

    /// Passes needs on to operands. Returns the registers and reads whose needs have widened.
    pub fn propagate(&mut self, words: &Words) -> Vec<(NodeId, Guard)> {
        let (graph, mut state) = (&words.graph, Vec::new());
        while let Some(id) = self.changed.pop() {
            if self.changed.peek() == Some(&id) {
                continue;
            }
            let (node, guard) = (&graph[id], self.needs[id.index()].unwrap_or(Guard::ALWAYS));
            let require_if = |this: &mut Self, condition, value, operand| {
                let literal = Literal::new(graph, condition, value);
                let narrower = this.guards.and(graph, guard, literal);
                this.require(condition, guard);
                this.require(operand, narrower);
            };
            match (&node.op, &node.operands[..]) {
                (Op::Mux, &[condition, set, clear]) => {
                    require_if(self, condition, true, set);
                    require_if(self, condition, false, clear);
                    words
                        .mask_for(id)
                        .into_iter()
                        .for_each(|mask| self.require(mask, guard));
                }
                (Op::And | Op::Or, &[left, right]) if node.width == 1 => {
                    // The more widely used operand is the likelier to be an enable.
                    let uses = |id| self.fan_out[Literal::new(graph, id, true).node.index()];
                    let (first, second) = if uses(left) >= uses(right) {
                        (left, right)
                    } else {
                        (right, left)
                    };
                    require_if(self, first, node.op == Op::And, second);
                }
                (op, operands) => {
                    (operands.iter()).for_each(|&operand| self.require(operand, guard));
                    if matches!(op, Op::Register(_) | Op::Read(_)) {
                        state.push((id, guard));
                    }
                }
            }
        }
        state
    }

    /// For each literal, how many nodes are needed only when it holds.
    pub fn weights(&self) -> FxHashMap<Literal, usize> {
        let mut nodes = FxHashMap::<Guard, usize>::default();
        for &guard in self.needs.iter().flatten() {
            *nodes.entry(guard).or_default() += 1;
        }
        let mut weights = FxHashMap::default();
        for (guard, count) in nodes {
            for &literal in &self.guards[guard] {
                *weights.entry(literal).or_default() += count;
            }
        }
        weights
    }
}
