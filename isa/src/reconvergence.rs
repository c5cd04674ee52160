//! Finds where the threads that a branch splits meet again: its immediate post-dominator.
//!
//! With one sink behind all exits, an early return would push every such point to the end of the
//! kernel, so edges that only lead out do not count. The kernel's ends are ranked, the end of its
//! longest path first. Each instruction belongs to the best end that it can reach, and
//! post-dominators are taken within each end's region. Threads that leave a region never come
//! back to it, so nobody has to wait for them.
//!
//! A barrier waits for every thread that has not exited. So if one side of a branch can reach a
//! barrier and the other is done with working together, the first waits where it is while the
//! second runs to its end.
//!
//! A subroutine is a graph by itself. Its `bra.ret` is an end, and the caller steps over its `bra.call`.

use std::cmp::Reverse;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use crate::{Condition, Instruction, Link, Opcode, immediate_dominators};

/// A node for each instruction, numbered by PC.
pub(crate) type Flow = DiGraph<(), ()>;

/// The reconvergence PC of each guarded branch, by PC. `code` holds `None` for an illegal word.
/// No thread may be able to leave it.
pub(crate) fn reconvergence_points(code: &[Option<Instruction>]) -> Vec<Option<u32>> {
    let whole = control_flow(code);
    let (ends, region) = regions(&whole, code);
    let stays_inside = |edge, _: &()| {
        let (from, to) = whole.edge_endpoints(edge)?;
        (region[from.index()] == region[to.index()]).then_some(())
    };
    let mut flow = whole.filter_map(|_, ()| Some(()), stays_inside);
    let sink = flow.add_node(());
    flow.extend_with_edges(ends.iter().map(|&end| (end, sink)));

    let beside = |node, direction| {
        flow.neighbors_directed(NodeIndex::new(node), direction)
            .map(NodeIndex::index)
    };
    let post_dominators = immediate_dominators(
        flow.node_count(),
        sink.index(),
        |node| beside(node, petgraph::Incoming),
        |node| beside(node, petgraph::Outgoing),
    );
    use Opcode::{Ballot, Barrier, BarrierCount, Shuffle, Synchronize, VoteAll, VoteAny};
    let before_barrier = reaching(&whole, code, &[Barrier, BarrierCount]);
    let before_exchange = reaching(
        &whole,
        code,
        &[Shuffle, Ballot, VoteAny, VoteAll, Synchronize],
    );
    let point = |(pc, instruction): (usize, &Option<Instruction>)| {
        let branch = instruction.filter(|i| {
            i.opcode == Opcode::Branch && i.guard != Condition::ALWAYS && i.link != Link::Return
        })?;
        if branch.link == Link::Call {
            return Some(pc as u32 + 1);
        }
        let (taken, next) = (branch.target as usize, pc + 1);
        for (stays, leaves) in [(taken, next), (next, taken)] {
            if before_barrier[stays] && !before_barrier[leaves] && !before_exchange[leaves] {
                return Some(stays as u32);
            }
        }
        let node = post_dominators[pc]?;
        (node != sink.index()).then_some(node as u32)
    };
    code.iter().enumerate().map(point).collect()
}

pub(crate) fn control_flow(code: &[Option<Instruction>]) -> Flow {
    let only_leaves = |pc: u32| {
        code[pc as usize].is_none_or(|i| i.opcode != Opcode::Branch && !i.falls_through())
    };
    let mut flow = Flow::with_capacity(code.len() + 1, code.len());
    let nodes: Vec<NodeIndex> = code.iter().map(|_| flow.add_node(())).collect();
    for (pc, instruction) in code.iter().enumerate() {
        let Some(instruction) = instruction else {
            continue;
        };
        if instruction.falls_through() {
            flow.add_edge(nodes[pc], nodes[pc + 1], ());
        }
        // A guarded branch to a bare `exit` is a guarded `exit`.
        let is_exit = instruction.falls_through() && only_leaves(instruction.target);
        if instruction.opcode == Opcode::Branch && instruction.link == Link::None && !is_exit {
            flow.add_edge(nodes[pc], nodes[instruction.target as usize], ());
        }
    }
    flow
}

/// For each instruction, whether a thread there may yet run one of `opcodes`.
pub(crate) fn reaching(flow: &Flow, code: &[Option<Instruction>], opcodes: &[Opcode]) -> Vec<bool> {
    let is_goal =
        |node: &NodeIndex| code[node.index()].is_some_and(|i| opcodes.contains(&i.opcode));
    let mut pending: Vec<NodeIndex> = flow.node_indices().filter(is_goal).collect();
    let mut reaches = vec![false; code.len()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reaches[node.index()], true) {
            pending.extend(flow.neighbors_directed(node, petgraph::Incoming));
        }
    }
    reaches
}

/// The ends that have a region, and for each instruction the end of the region that holds it.
fn regions(flow: &Flow, code: &[Option<Instruction>]) -> (Vec<NodeIndex>, Vec<Option<NodeIndex>>) {
    let depth = longest_paths(flow);
    let mut candidates: Vec<NodeIndex> = flow.node_indices().collect();
    // Code that reaches no exit ends at a trap, or at the deepest point of its endless loop.
    candidates.sort_by_key(|node| {
        let exits = code[node.index()].is_some_and(|i| i.opcode == Opcode::Exit);
        let returns =
            code[node.index()].is_some_and(|i| i.link == Link::Return && !i.falls_through());
        Reverse((returns, exits, depth[node.index()], node.index()))
    });

    let mut ends = Vec::new();
    let mut region = vec![None; code.len()];
    for end in candidates {
        if region[end.index()].is_some() {
            continue;
        }
        ends.push(end);
        let mut pending = vec![end];
        while let Some(node) = pending.pop() {
            if region[node.index()].is_none() {
                region[node.index()] = Some(end);
                pending.extend(flow.neighbors_directed(node, petgraph::Incoming));
            }
        }
    }
    (ends, region)
}

/// The length of the longest path from the entry to each instruction, without going round a loop.
fn longest_paths(flow: &Flow) -> Vec<u32> {
    let order: Vec<NodeIndex> = DfsPostOrder::new(flow, NodeIndex::new(0))
        .iter(flow)
        .collect();
    let mut depth = vec![0; flow.node_count()];
    for &node in order.iter().rev() {
        let before = flow.neighbors_directed(node, petgraph::Incoming);
        depth[node.index()] = before.map(|from| depth[from.index()]).max().unwrap_or(0) + 1;
    }
    depth
}
