//! Finds logic that suits gates but not a processor, and gives it a cheaper form.

use heddle_synth::netlist::{Graph, NodeId, Op};
use rustc_hash::FxHashMap;

use super::layout::{low_word, ones};

/// Fewer bits are added, tested or searched one by one.
const FEWEST_COUNTED: usize = 6;
/// The widest value that a `match` on it becomes a table for.
const WIDEST_INDEX: usize = 7;

#[derive(Default)]
pub(super) struct Idioms {
    /// Each node that counts ones, with the value and the mask of the bits that it counts.
    counts: FxHashMap<NodeId, (NodeId, u64)>,
    /// The same for each that says whether any of those bits is set, and for each that finds the lowest that is.
    ors: FxHashMap<NodeId, (NodeId, u64)>,
    searches: FxHashMap<NodeId, (NodeId, u64)>,
}

impl Idioms {
    /// As [`Graph::add`], for operands that fit a word.
    pub fn add(&mut self, graph: &mut Graph, op: Op, width: usize, operands: &[NodeId]) -> NodeId {
        let inverse =
            |graph: &Graph, id: NodeId| (graph[id].op == Op::Not).then(|| graph[id].operands[0]);
        let better = match (&op, operands) {
            (Op::Add, &[left, right]) => self.count(graph, left, right),
            (Op::Mux, &[condition, set, clear]) => match inverse(graph, condition) {
                Some(condition) => Some(self.add(graph, Op::Mux, width, &[condition, clear, set])),
                None => table(graph, condition, set, clear)
                    .or_else(|| self.lowest(graph, condition, set, clear)),
            },
            (Op::Or, &[left, right]) if let Some(any) = self.any(graph, left, right) => Some(any),
            (Op::And, &[left, right])
                if let Some(kept) =
                    mask_parts(graph, left, right).or_else(|| mask_parts(graph, right, left)) =>
            {
                Some(kept)
            }
            (Op::And | Op::Or, &[left, right]) => {
                inverse(graph, left).zip(inverse(graph, right)).map(|both| {
                    let dual = if op == Op::And { Op::Or } else { Op::And };
                    let result = graph.binary(dual, both.0, both.1);
                    graph.not(result)
                })
            }
            _ => None,
        };
        better.unwrap_or_else(|| graph.add(op, width, operands))
    }

    fn counted(&self, graph: &Graph, id: NodeId) -> Option<(NodeId, u64)> {
        let is_zero = |id| graph.value(id).is_some_and(|value| value.bits() == 0);
        match (&graph[id].op, &graph[id].operands[..]) {
            _ if self.counts.contains_key(&id) => Some(self.counts[&id]),
            (&Op::Slice(low), &[value]) if graph[id].width == 1 => Some((value, 1 << low)),
            (Op::Concat, &[value, top]) if is_zero(top) => self.counted(graph, value),
            _ => None,
        }
    }

    fn tested(&self, graph: &Graph, id: NodeId) -> Option<(NodeId, u64)> {
        self.ors
            .get(&id)
            .copied()
            .or_else(|| self.counted(graph, id).filter(|_| graph[id].width == 1))
    }

    /// A chain of gates over the bits of one value.
    fn any(&mut self, graph: &mut Graph, left: NodeId, right: NodeId) -> Option<NodeId> {
        let ((value, some), (_, more)) = self
            .tested(graph, left)
            .zip(self.tested(graph, right))
            .filter(|(left, right)| left.0 == right.0)?;
        let any = if ((some | more).count_ones() as usize) < FEWEST_COUNTED {
            graph.binary(Op::Or, left, right)
        } else {
            let kept = with(graph, Op::And, value, some | more);
            graph.any(kept)
        };
        self.ors.insert(any, (value, some | more));
        Some(any)
    }

    /// A link of a priority encoder: the number of a bit if that is set and none below it is, and otherwise what the
    /// link before has found.
    fn lowest(
        &mut self,
        graph: &mut Graph,
        condition: NodeId,
        set: NodeId,
        clear: NodeId,
    ) -> Option<NodeId> {
        let number = u32::try_from(graph.value(set)?)
            .ok()
            .filter(|it| (1..u64::BITS).contains(it))?;
        let (Op::And, &[bit, none]) = (&graph[condition].op, &graph[condition].operands[..]) else {
            return None;
        };
        let any = graph.not(none);
        let (value, below) = self
            .tested(graph, any)
            .filter(|it| it.1 == ones(number as usize))?;
        let follows = match number {
            1 => graph.value(clear).is_some_and(|it| it.bits() == 0),
            _ => self.searches.get(&clear) == Some(&(value, below)),
        };
        if !follows || self.tested(graph, bit) != Some((value, 1 << number)) {
            return None;
        }
        let found = match (number as usize) < FEWEST_COUNTED {
            true => graph.mux(condition, set, clear),
            false => trailing_zeros(graph, value, below << 1 | 1, graph[set].width),
        };
        self.searches.insert(found, (value, below << 1 | 1));
        Some(found)
    }

    /// A tree of adders over the bits of one value.
    fn count(&mut self, graph: &mut Graph, left: NodeId, right: NodeId) -> Option<NodeId> {
        let width = graph[left].width;
        let ((value, some), (other, more)) =
            self.counted(graph, left).zip(self.counted(graph, right))?;
        let bits = (some | more).count_ones() as usize;
        if value != other || some & more != 0 || bits as u64 > ones(width) {
            return None;
        }
        let sum = if bits < FEWEST_COUNTED {
            graph.binary(Op::Add, left, right)
        } else {
            let count = count_ones(graph, value, some | more);
            graph.resize(count, width)
        };
        self.counts.insert(sum, (value, some | more));
        Some(sum)
    }
}

fn with(graph: &mut Graph, op: Op, value: NodeId, constant: u64) -> NodeId {
    let constant = graph.constant(constant, graph[value].width);
    graph.binary(op, value, constant)
}

/// The number of the lowest bit of `mask` that is set, or else 0.
fn trailing_zeros(graph: &mut Graph, value: NodeId, mask: u64, width: usize) -> NodeId {
    /// Each shift of this has different top six bits.
    const DE_BRUIJN: u64 = 0x03f7_9d71_b4cb_0a89;
    let value = graph.resize(value, 64);
    let (kept, zero) = (with(graph, Op::And, value, mask), graph.constant(0u8, 64));
    let negated = graph.binary(Op::Subtract, zero, kept);
    let lowest = graph.binary(Op::And, kept, negated);
    let shifted = with(graph, Op::Multiply, lowest, DE_BRUIJN);
    let (index, mut numbers) = (graph.slice(shifted, 58, 6), [zero; 64]);
    for number in 0..64u8 {
        numbers[(DE_BRUIJN << number >> 58) as usize] = graph.constant(number, width);
    }
    graph.select(index, &numbers)
}

/// A mask that keeps or clears whole parts of a concatenation needs no instruction, and nor do the parts that it clears.
fn mask_parts(graph: &mut Graph, whole: NodeId, mask: NodeId) -> Option<NodeId> {
    let mut bits = low_word(
        graph
            .value(mask)
            .filter(|_| graph[whole].op == Op::Concat)?,
    );
    let mut parts = graph[whole].operands.clone();
    for part in &mut parts {
        let width = graph[*part].width;
        if bits & ones(width) != 0
            && bits & ones(width) != ones(width)
            && graph.value(*part).is_none()
        {
            return None;
        }
        *part = with(graph, Op::And, *part, bits);
        bits = bits.unbounded_shr(width as u32);
    }
    Some(graph.concat(&parts))
}

/// Adds neighbouring bits, then pairs and then nibbles, all at once. A product sums the bytes.
fn count_ones(graph: &mut Graph, value: NodeId, mask: u64) -> NodeId {
    let width = graph[value].width.next_multiple_of(32);
    let value = graph.resize(value, width);
    let mut sums = with(graph, Op::And, value, mask);
    for step in [1, 2, 4] {
        let fields = u64::MAX / ((1 << step) + 1);
        let above = graph.slice(sums, step, width);
        let [low, high] = [sums, above].map(|half| with(graph, Op::And, half, fields));
        sums = graph.binary(Op::Add, low, high);
    }
    let total = with(graph, Op::Multiply, sums, u64::MAX / 0xff);
    graph.slice(total, width - 8, 8)
}

/// A multiplexer that adds one more constant case to a `match` on a narrow value.
fn table(graph: &mut Graph, condition: NodeId, set: NodeId, clear: NodeId) -> Option<NodeId> {
    let case = |condition: NodeId, result: NodeId| match graph[condition].operands[..] {
        [index, key] if graph[condition].op == Op::Equal && graph[index].width <= WIDEST_INDEX => {
            graph.value(result)?;
            Some((index, low_word(graph.value(key)?) as usize))
        }
        _ => None,
    };
    let (index, key) = case(condition, set)?;
    let mut choices = match (&graph[clear].op, &graph[clear].operands[..]) {
        (Op::Select, [other, choices @ ..]) if *other == index => choices.to_vec(),
        (Op::Mux, &[condition, set, clear]) => {
            let (_, key) = case(condition, set).filter(|&(other, _)| other == index)?;
            let mut choices = vec![clear; 1 << graph[index].width];
            choices[key] = set;
            choices
        }
        _ => return None,
    };
    choices[key] = set;
    (choices.iter().all(|&choice| graph.value(choice).is_some()))
        .then(|| graph.select(index, &choices))
}

/// By node: the bits that can be set in it. A stale value has no others either.
pub(super) fn possible_bits(graph: &Graph) -> Vec<u64> {
    let mut masks: Vec<u64> = Vec::with_capacity(graph.ids().len());
    for id in graph.ids() {
        let node = &graph[id];
        let of = |position: usize| masks[node.operands[position].index()];
        let fits = |id: &NodeId| graph[*id].width <= u64::BITS as usize;
        let mask = match &node.op {
            _ if !fits(&id) || !node.operands.iter().all(fits) => u64::MAX,
            Op::Constant(value, _) => low_word(value),
            Op::And => of(0) & of(1),
            Op::Or | Op::Xor => of(0) | of(1),
            Op::Mux => of(1) | of(2),
            Op::Slice(low) => of(0) >> low,
            Op::Add => u64::MAX >> of(0).saturating_add(of(1)).max(1).leading_zeros(),
            Op::Concat => (node.operands.iter().rev()).fold(0, |above: u64, part| {
                above << graph[*part].width | masks[part.index()]
            }),
            _ => u64::MAX,
        };
        masks.push(mask & ones(node.width));
    }
    masks
}
