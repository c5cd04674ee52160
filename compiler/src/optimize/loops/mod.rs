//! The passes that take work out of loops, and the view of the loops that they share.

pub(super) mod hoist;
pub(super) mod induction;
pub(super) mod unroll;

use std::iter::successors;
use std::mem::replace;

use crate::ir::{Block, BlockId, Edge, Flow, Function, Loops, Terminator, Value};

/// Loops that are nested deeper are left alone, which keeps the passes linear.
const DEEPEST: u32 = 16;

/// A loop with one way in and one way back.
struct Loop {
    header: BlockId,
    /// It ends with a jump to the header.
    preheader: BlockId,
    latch: BlockId,
    /// The blocks that every whole turn runs, in order, without those of inner loops.
    spine: Vec<BlockId>,
}

/// A function's loops, for as long as no edge changes its target.
struct Nest {
    flow: Flow,
    loops: Loops,
    /// Each comes before those that hold it.
    simple: Vec<Loop>,
    /// The preheaders that were not there before.
    added: Vec<BlockId>,
}

/// The block before `header` and its latch, if no other edge leads there.
fn entry_and_latch(flow: &Flow, header: BlockId) -> Option<(BlockId, BlockId)> {
    let [a, b] = flow.predecessors[header][..] else {
        return None;
    };
    match [a, b].map(|from| flow.dominates(header, from)) {
        [false, true] => Some((a, b)),
        [true, false] => Some((b, a)),
        _ => None,
    }
}

fn edge_to(block: &mut Block, target: BlockId) -> &mut Edge {
    let mut edges = block.terminator.edges_mut().iter_mut();
    (edges.find(|edge| edge.target == target)).expect("a predecessor has an edge to its successor")
}

impl Nest {
    /// Gives each simple loop a preheader. Without such a loop, nothing changes.
    fn open(function: &mut Function) -> Option<Self> {
        let (flow, count) = (Flow::new(function), function.blocks.len());
        let entry = |header| Some((entry_and_latch(&flow, header)?.0, header));
        let entries: Vec<(BlockId, BlockId)> = (0..count).filter_map(entry).collect();
        if entries.is_empty() {
            return None;
        }
        let mut follows: Vec<BlockId> = (0..count).collect();
        for (from, header) in entries {
            let preheader = Edge::to(function.blocks.len());
            let block = &mut function.blocks[from];
            if block.terminator.condition().is_some() {
                let preheader = Block {
                    terminator: Terminator::Jump(replace(edge_to(block, header), preheader)),
                    end: block.end,
                    ..Block::default()
                };
                function.blocks.push(preheader);
                follows.push(from);
            }
        }
        let mut order: Vec<BlockId> = (0..follows.len()).collect();
        order.sort_by_key(|&block| follows[block]);
        function.reorder(&order);

        let flow = Flow::new(function);
        let loops = Loops::new(&flow);
        let describe = |&header: &BlockId| {
            let (preheader, latch) = entry_and_latch(&flow, header)?;
            (loops.depth(header) <= DEEPEST).then_some(())?;
            let above =
                |&block: &BlockId| (block != header).then(|| flow.immediate_dominator[block]);
            let mut spine: Vec<BlockId> = successors(Some(latch), above)
                .filter(|&block| loops.innermost(block) == Some(header))
                .collect();
            spine.reverse();
            Some(Loop {
                header,
                preheader,
                latch,
                spine,
            })
        };
        Some(Self {
            simple: flow.order.iter().rev().filter_map(describe).collect(),
            added: (0..order.len()).filter(|&it| order[it] >= count).collect(),
            flow,
            loops,
        })
    }

    /// Removes the added preheaders that have stayed empty.
    fn close(self, function: &mut Function) {
        for preheader in self.added {
            let block = &function.blocks[preheader];
            if let (true, [onward]) = (block.is_bare(), block.terminator.edges()) {
                let (onward, from) = (onward.clone(), self.flow.predecessors[preheader][0]);
                *edge_to(&mut function.blocks[from], preheader) = onward;
            }
        }
        function.remove_unreachable_blocks();
    }
}

/// The block that defines each value.
fn homes(function: &Function) -> Vec<BlockId> {
    let mut homes = vec![0; function.values.count()];
    for (id, block) in function.blocks.iter().enumerate() {
        defined_in(block).for_each(|value| homes[value.index()] = id);
    }
    homes
}

fn defined_in(block: &Block) -> impl Iterator<Item = Value> {
    let results = block.instructions.iter().flat_map(|it| it.results());
    block.parameters.iter().copied().chain(results)
}
