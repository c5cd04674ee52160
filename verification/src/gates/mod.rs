//! A netlist as single gates, to find the bits that never change and the faults that change nothing.
//!
//! Equal gates are shared, also between netlists. So two bits with the same literal are the same
//! function of the inputs and the state. The converse need not hold: every answer errs towards
//! "it may differ".

mod blast;
mod graph;

use heddle_synth::netlist::{Netlist, NodeId};
use rustc_hash::FxHashSet;

use self::graph::{Gate, Gates, Literal, State};

/// A netlist's bits, given that the state in `fixed` keeps its first value.
#[derive(Clone)]
pub struct Analysis {
    gates: Gates,
    fixed: FxHashSet<State>,
    /// By node.
    bits: Vec<Vec<Literal>>,
}

impl Analysis {
    pub fn new(netlist: &Netlist) -> Self {
        let registers = (netlist.registers.iter().enumerate())
            .flat_map(|(index, it)| (0..it.width).map(move |bit| State::Register(index, bit)));
        let columns = (netlist.memories.iter().enumerate())
            .flat_map(|(index, it)| (0..it.width).map(move |bit| State::Column(index, bit)));
        let all = Self::settle(
            netlist,
            Gates::default(),
            registers.chain(columns).collect(),
        );
        // Without the gates of the guesses that failed.
        Self::settle(netlist, Gates::default(), all.fixed)
    }

    /// Drops from `fixed` whatever can change, until the rest holds by induction.
    fn settle(netlist: &Netlist, mut gates: Gates, mut fixed: FxHashSet<State>) -> Self {
        loop {
            let bits = blast::netlist(netlist, &mut gates, &fixed);
            let before = fixed.len();
            fixed.retain(|&state| match state {
                State::Register(index, bit) => {
                    let register = &netlist.registers[index];
                    bits[register.next.index()][bit] == register.initial.bit(bit as u64).into()
                }
                State::Column(index, bit) => {
                    bits[netlist.memories[index].write_data.index()][bit] == false.into()
                }
            });
            if fixed.len() == before {
                return Self { gates, fixed, bits };
            }
        }
    }

    /// Whether a bit has one value in every cycle, whatever the inputs.
    pub fn is_constant(&self, node: NodeId, bit: usize) -> bool {
        self.bits[node.index()][bit].is_constant()
    }

    /// Whether `other`, which has the ports and the state of the `original` that was analysed,
    /// gives the same outputs in every cycle.
    pub fn is_equivalent(&self, original: &Netlist, other: &Netlist) -> bool {
        let theirs = Self::settle(other, self.gates.clone(), self.fixed.clone());
        let mut waiting = self.of_nodes(&original.pins);
        if waiting != theirs.of_nodes(&other.pins) {
            return false;
        }
        let mut seen = FxHashSet::default();
        while let Some(literal) = waiting.pop() {
            if !seen.insert(literal.gate()) {
                continue;
            }
            match self.gates.gate(literal) {
                Gate::False | Gate::Input(..) => {}
                &Gate::And(left, right) => waiting.extend([left, right]),
                Gate::Product { factors, .. } => waiting.extend(factors),
                Gate::State(state, address) => {
                    let writers = self.writers(original, *state);
                    if writers != theirs.writers(other, *state) {
                        return false;
                    }
                    waiting.extend(writers.iter().chain(address));
                }
            }
        }
        true
    }

    fn of_nodes(&self, nodes: &[NodeId]) -> Vec<Literal> {
        let words = nodes.iter().map(|node| &self.bits[node.index()]);
        words.flatten().copied().collect()
    }

    /// All that decides the next value of some state.
    fn writers(&self, netlist: &Netlist, state: State) -> Vec<Literal> {
        match state {
            State::Register(index, bit) => {
                vec![self.bits[netlist.registers[index].next.index()][bit]]
            }
            State::Column(index, bit) => {
                let memory = &netlist.memories[index];
                let mut writers = self.of_nodes(&[memory.write_enable, memory.write_address]);
                writers.push(self.bits[memory.write_data.index()][bit]);
                writers
            }
        }
    }
}
