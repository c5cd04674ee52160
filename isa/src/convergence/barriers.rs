//! Gives each reconvergence PC a convergence barrier.
//!
//! Its *region* is the branches that name that PC, and all that they reach before it. Threads join
//! the barrier on each way into the region, so a loop pays once and not in every turn, and they wait
//! at the PC. A region gets a lower number than any larger one that it overlaps, because the core
//! looks at the lowest barrier first, and an inner one must open before an outer one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use petgraph::Incoming;
use petgraph::graph::NodeIndex;

use super::Additions;
use crate::abi::CONVERGENCE_BARRIERS;
use crate::reconvergence::{Flow, reaching};
use crate::{Instruction, Link, Opcode};

/// How often the regions may cover the code in all. It keeps the time linear however deeply they
/// nest. A barrier only saves time, so a region can go without one.
const MOST_COVERINGS: usize = 64;

/// Adds the barriers, and gives the instructions that must come before all of the code.
pub(super) fn add(
    code: &[Option<Instruction>],
    flow: &Flow,
    additions: &mut [Additions],
) -> Vec<Instruction> {
    let mut regions = regions(code, flow);
    regions.sort_by_key(|(_, region)| Reverse(region.len()));

    // By PC: the lowest number of a region that holds it, and the latest such region's end.
    let mut lowest = vec![CONVERGENCE_BARRIERS as u8; code.len()];
    // Subroutines follow the kernel. They take low numbers, which are seldom in use round a call.
    let calls = code.iter().flatten().filter(|it| it.link == Link::Call);
    if let Some(first) = calls.map(|it| it.target as usize).min() {
        lowest[first..].fill(CONVERGENCE_BARRIERS as u8 / 2);
    }
    let mut inside = vec![usize::MAX; code.len()];
    let mut prologue = Vec::new();
    for (end, region) in regions {
        let around = region.iter().map(|&pc| lowest[pc]).min();
        let Some(barrier) = around.and_then(|number| number.checked_sub(1)) else {
            continue;
        };
        for &pc in &region {
            (lowest[pc], inside[pc]) = (barrier, end);
        }
        let [join, wait] = [Opcode::Join, Opcode::Wait].map(|opcode| Instruction {
            barrier,
            ..Instruction::new(opcode)
        });
        additions[end].before.insert(0, wait);
        prologue.extend((inside[0] == end).then_some(join));
        for &pc in &region {
            let sources = flow.neighbors_directed(NodeIndex::new(pc), Incoming);
            for from in sources.map(NodeIndex::index) {
                match code[from].filter(|_| inside[from] != end) {
                    Some(it) if it.falls_through() && from + 1 == pc => {
                        additions[from].after.push(join);
                    }
                    Some(Instruction { guard, .. }) => {
                        additions[from].before.push(Instruction { guard, ..join });
                    }
                    None => {}
                }
            }
        }
    }
    prologue
}

/// Each reconvergence PC, and the PCs of its region.
fn regions(code: &[Option<Instruction>], flow: &Flow) -> Vec<(usize, Vec<usize>)> {
    let mut branches = BTreeMap::<usize, Vec<usize>>::new();
    // A side that will pass no block barrier never joins one that will, and `bar` waits for it anyway.
    let before_barrier = reaching(flow, code, &[Opcode::Barrier, Opcode::BarrierCount]);
    let joins = |pc: usize, end: usize| {
        let mut sides = flow.neighbors(NodeIndex::new(pc));
        !before_barrier[end] || sides.all(|side| before_barrier[side.index()])
    };
    for (pc, instruction) in code.iter().enumerate() {
        let end = instruction.and_then(|it| it.reconvergence);
        // A raw word may name any PC.
        if let Some(end) = end.filter(|&end| (end as usize) < code.len() && joins(pc, end as usize))
        {
            branches.entry(end as usize).or_default().push(pc);
        }
    }
    let mut inside = vec![usize::MAX; code.len()];
    let mut budget = MOST_COVERINGS * code.len();
    let region = |(end, mut pending): (usize, Vec<usize>)| {
        let mut region = Vec::new();
        while let Some(pc) = pending.pop() {
            if pc != end && std::mem::replace(&mut inside[pc], end) != end {
                region.push(pc);
                pending.extend(flow.neighbors(NodeIndex::new(pc)).map(NodeIndex::index));
            }
        }
        budget = budget.checked_sub(region.len())?;
        Some((end, region))
    };
    branches.into_iter().map_while(region).collect()
}
