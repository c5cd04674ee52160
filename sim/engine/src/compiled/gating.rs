//! Finds the state that matters, and the cycles in which each register can be left as it is.
//!
//! If a register is needed only when some condition on other registers holds, then its input is
//! needed only when that condition holds of their inputs. Repeating this carries "the result is
//! taken from this unit" back through every stage of a pipeline that has no enables, as clock
//! gating would. A register that is skipped holds a stale value, which no root ever depends on.

use heddle_synth::netlist::{Graph, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::demand::Demand;
use super::foresight::Foresight;
use super::guard::{Guard, Literal};
use super::words::Words;

/// A literal is worth computing a cycle ahead if it can skip this many nodes,
const LIGHTEST_GATE: usize = 24;
/// and this many for each node that must then be computed in every cycle.
const LEAST_RETURN: usize = 8;

/// The state that some roots depend on, in this cycle or a later one.
#[derive(Default)]
pub(super) struct LiveState {
    /// Each register, with literals that all hold in a cycle in which its input matters.
    pub registers: Vec<(usize, Vec<Literal>)>,
    /// Each memory, with an address that it is read at.
    pub memories: Vec<(usize, NodeId)>,
}

impl LiveState {
    /// Adds the conditions that it finds to the graph.
    pub fn new(words: &mut Words, roots: impl Iterator<Item = NodeId>) -> Self {
        let mut demand = Demand::new(&words.graph);
        roots.for_each(|root| demand.require(root, Guard::ALWAYS));
        let mut gates = vec![None; words.registers.len()];
        let mut addresses = vec![None; words.memories.len()];
        let mut foresight = Foresight::new(words);
        // Needs only ever widen, so this ends.
        while let widened @ [_, ..] = &demand.propagate(words)[..] {
            for &(id, need) in widened {
                match words.graph[id].op {
                    Op::Register(index) => {
                        let gate = foresight.before(&mut words.graph, &mut demand.guards, need);
                        gates[index] = Some(gate);
                        demand.require(words.registers[index].next, gate);
                    }
                    Op::Read(index) => {
                        addresses[index] = Some(words.graph[id].operands[0]);
                        demand.require_write(&words.graph, &words.memories[index]);
                    }
                    _ => {}
                }
            }
        }

        let (weights, mut verdicts) = (demand.weights(), FxHashMap::default());
        let mut worthwhile = |gate: Guard| {
            let mut literals = demand.guards[gate].to_vec();
            literals.retain(|&it| {
                *verdicts
                    .entry(it)
                    .or_insert_with(|| pays(&words.graph, &demand, &weights, it))
            });
            literals
        };
        Self {
            registers: (gates.into_iter().enumerate())
                .filter_map(|(index, gate)| Some((index, worthwhile(gate?))))
                .collect(),
            memories: (addresses.into_iter().enumerate())
                .filter_map(|(index, address)| Some((index, address?)))
                .collect(),
        }
    }
}

/// Whether a literal is worth a place in gates.
fn pays(
    graph: &Graph,
    demand: &Demand,
    weights: &FxHashMap<Literal, usize>,
    literal: Literal,
) -> bool {
    let weight = |literal: &Literal| weights.get(literal).copied().unwrap_or(0);
    // A literal that much of the design needs, such as the end of reset, hardly ever fails.
    let is_rare = |literal| (LIGHTEST_GATE..graph.ids().len() / 6).contains(&weight(literal));
    let could_rest = |id| {
        demand
            .need(id)
            .is_none_or(|need| demand.guards[need].iter().any(is_rare))
    };
    let (most, mut woken, mut pending) = (
        weight(&literal) / LEAST_RETURN,
        FxHashSet::default(),
        vec![literal.node],
    );
    while let Some(id) = pending.pop().filter(|_| woken.len() <= most) {
        if !graph[id].operands.is_empty() && could_rest(id) && woken.insert(id) {
            pending.extend(&graph[id].operands);
        }
    }
    weight(&literal) >= LIGHTEST_GATE && woken.len() <= most
}
