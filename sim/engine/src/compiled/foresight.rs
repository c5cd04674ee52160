//! Says what must hold in this cycle for a guard to hold in the next.

use heddle_synth::netlist::{Graph, NodeId, Op};
use rustc_hash::FxHashMap;

use super::guard::{Guard, Guards, Literal};
use super::words::Words;

/// A condition of more operations than this is not worth computing a cycle ahead.
const LARGEST_CONDITION: usize = 8;
/// How many multiplexers in front of a register a condition is moved through.
const DEEPEST_CHOICE: usize = 4;
/// How far into its gates a literal is taken apart. A gate with alternatives counts twice.
const DEEPEST_GATE: usize = 8;

/// Literals that all hold. `None` stands for what never does.
type Facts = Option<Vec<Literal>>;

pub(super) struct Foresight {
    /// By register.
    inputs: Vec<NodeId>,
    of_literals: FxHashMap<Literal, Vec<Literal>>,
    of_guards: FxHashMap<Guard, Guard>,
}

impl Foresight {
    pub fn new(words: &Words) -> Self {
        Self {
            inputs: words.registers.iter().map(|it| it.next).collect(),
            of_literals: FxHashMap::default(),
            of_guards: FxHashMap::default(),
        }
    }

    /// Adds the conditions that it finds to the graph.
    pub fn before(&mut self, graph: &mut Graph, guards: &mut Guards, later: Guard) -> Guard {
        *self.of_guards.entry(later).or_insert_with(|| {
            let mut earlier = Vec::new();
            for &literal in &guards[later] {
                let find = || {
                    let ahead = &mut |graph: &mut Graph, leaf: Literal| {
                        let Some(node) =
                            next_value(graph, &self.inputs, leaf.node, &mut { LARGEST_CONDITION })
                        else {
                            return Some(Vec::new());
                        };
                        implied(
                            graph,
                            Literal::new(graph, node, leaf.value),
                            DEEPEST_GATE,
                            &mut |_, it| Some(vec![it]),
                        )
                    };
                    implied(graph, literal, DEEPEST_GATE, ahead).unwrap_or_default()
                };
                earlier.extend_from_slice(self.of_literals.entry(literal).or_insert_with(find));
            }
            earlier.sort_unstable();
            earlier.dedup();
            guards.all(earlier)
        })
    }
}

/// Takes a literal apart into some that are no gates, and asks `leaf` what each of those implies.
///
/// Alternatives imply only what they all do. So "the outcome is a number or the outcome is an infinity" comes down to
/// "the result is due" once the outcome is known to be neither unless that is so.
fn implied(
    graph: &mut Graph,
    literal: Literal,
    depth: usize,
    leaf: &mut dyn FnMut(&mut Graph, Literal) -> Facts,
) -> Facts {
    let Literal { node, value } = literal;
    let (op, operands) = (graph[node].op.clone(), graph[node].operands.clone());
    let mut part = |cost: usize, position: usize, value| {
        implied(
            graph,
            Literal::new(graph, operands[position], value),
            depth.saturating_sub(cost),
            leaf,
        )
    };
    match (op, value) {
        (Op::Constant(bit, _), _) => (bit.bit(0) == value).then(Vec::new),
        (Op::And, true) | (Op::Or, false) if depth > 0 => {
            both(part(1, 0, value), part(1, 1, value))
        }
        (Op::And | Op::Or, _) if depth > 0 => either(part(2, 0, value), part(2, 1, value)),
        (Op::Mux, _) if depth > 0 => {
            let [set, clear] = [(1, true), (2, false)]
                .map(|(side, chosen)| both(part(2, 0, chosen), part(2, side, value)));
            either(set, clear)
        }
        _ => leaf(graph, literal),
    }
}

fn both(left: Facts, right: Facts) -> Facts {
    Some([left?, right?].concat())
}

fn either(left: Facts, right: Facts) -> Facts {
    match (left, right) {
        (Some(left), Some(right)) => {
            Some(left.into_iter().filter(|it| right.contains(it)).collect())
        }
        (left, right) => left.or(right),
    }
}

/// The value that a node will have in the next cycle, if registers alone decide it within `budget`
/// operations.
fn next_value(
    graph: &mut Graph,
    inputs: &[NodeId],
    id: NodeId,
    budget: &mut usize,
) -> Option<NodeId> {
    let node = graph[id].clone();
    match node.op {
        Op::Constant(..) => Some(id),
        Op::Register(index) => Some(inputs[index]),
        Op::Input(_) | Op::Read(_) | Op::Select => None,
        op => {
            *budget = budget.checked_sub(1)?;
            let operands = (node.operands.iter())
                .map(|&operand| next_value(graph, inputs, operand, budget))
                .collect::<Option<Vec<_>>>()?;
            Some(distribute(
                graph,
                &op,
                node.width,
                &operands,
                DEEPEST_CHOICE,
            ))
        }
    }
}

/// Applies a test of one value to each side of the multiplexers that choose the value. A bit of a
/// register with a reset thus becomes two literals, of which one can go back another cycle.
fn distribute(
    graph: &mut Graph,
    op: &Op,
    width: usize,
    operands: &[NodeId],
    depth: usize,
) -> NodeId {
    let (first, rest) = (&graph[operands[0]], &operands[1..]);
    let is_test = matches!(op, Op::Slice(_) | Op::Equal)
        && rest.iter().all(|&other| graph.value(other).is_some());
    match (&first.op, &first.operands[..]) {
        (Op::Mux, &[condition, set, clear]) if is_test && depth > 0 => {
            let [set, clear] = [set, clear]
                .map(|side| distribute(graph, op, width, &[&[side], rest].concat(), depth - 1));
            graph.mux(condition, set, clear)
        }
        _ => graph.add(op.clone(), width, operands),
    }
}
