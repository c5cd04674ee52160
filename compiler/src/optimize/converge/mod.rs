//! Keeps a warp together on its way to a barrier, a shuffle or a vote.
//!
//! The SIMT stack gathers a branch's threads at its post-dominator. A rare way out can put that
//! past a barrier at which all the other ways meet:
//!
//! ```text
//! for (i = 0; i < mine; i++) if (failed) goto report;
//! __syncthreads();
//! ```
//!
//! Threads would leave this loop in groups, and each group would take the barrier for its whole
//! warp. So for every block that dominates such an instruction, the region that leads to it is
//! given a single way out: a `gate`, which is then the post-dominator.

mod gate;

use heddle_isa::{Opcode, Role};

use crate::error::Result;
use crate::ir::{
    Block, BlockId, Budget, Edge, Flow, Function, Instruction, Loops, Operand, Terminator,
};

/// The blocks in which a warp may part between `top`, where it is whole, and `join`.
struct Region {
    top: BlockId,
    /// `top` among them, but not `join`.
    members: Vec<BlockId>,
    join: BlockId,
}

pub(super) fn run(function: &mut Function) -> Result<()> {
    if !function.instructions().any(is_collective) {
        return Ok(());
    }
    unify_latches(function);
    let mut budget = Budget::default();
    // Each round closes regions that share no block.
    loop {
        budget.spend(8 * function.blocks.len() + function.instructions().count())?;
        let flow = Flow::new(function);
        let regions = open_regions(function, &flow, &mut budget)?;
        if regions.is_empty() {
            break;
        }
        gate::close(function, &flow, &regions, &mut budget)?;
    }
    Ok(())
}

/// Removes the `nop`s, once no pass is left that could move an access past one. That of a `__syncwarp` stays,
/// to show the sanitizer which threads meet, unless they are independent and have a wait for that.
pub(super) fn finish(function: &mut Function) {
    let has_stack = !function.is_independent;
    let is_needed = |it: &Instruction| {
        has_stack && matches!(it.place.intent.role, Role::WholeWarp | Role::SomeLanes)
    };
    for block in &mut function.blocks {
        block
            .instructions
            .retain(|it| it.opcode() != Opcode::Nop || is_needed(it));
    }
}

/// `nop` marks a place where threads must be together.
fn is_collective(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode(),
        Barrier | BarrierCount | Shuffle | Ballot | VoteAny | VoteAll | MatrixMultiplyAdd | Nop
    )
}

fn collective_blocks(function: &Function) -> impl Iterator<Item = BlockId> {
    (0..function.blocks.len())
        .filter(|&id| function.blocks[id].instructions.iter().any(is_collective))
}

/// The headers of the loops in which the warp must take each turn together.
fn collective_loops(function: &Function, loops: &Loops) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let mut headers = Vec::new();
    for block in collective_blocks(function) {
        let is_new = |&header: &BlockId| !std::mem::replace(&mut seen[header], true);
        headers.extend(loops.around(block).take_while(is_new));
    }
    headers
}

/// Gives each such loop one block, in no inner loop, through which every turn ends.
fn unify_latches(function: &mut Function) {
    let flow = Flow::new(function);
    let loops = Loops::new(&flow);
    let mut layout: Vec<BlockId> = (0..function.blocks.len()).collect();
    for header in collective_loops(function, &loops) {
        let latches: Vec<BlockId> = flow.latches(header).collect();
        if matches!(latches[..], [only] if loops.depth(only) == loops.depth(header)) {
            continue;
        }
        let (latch, last) = (function.blocks.len(), latches.iter().copied().max());
        let last = last.unwrap_or(header);
        for from in latches {
            let edges = function.blocks[from].terminator.edges_mut().iter_mut();
            edges
                .filter(|edge| edge.target == header)
                .for_each(|edge| edge.target = latch);
        }
        let mut parameters = function.blocks[header].parameters.clone();
        for parameter in &mut parameters {
            *parameter = function.values.create(function.values.class(*parameter));
        }
        function.blocks.push(Block {
            terminator: Terminator::Jump(Edge {
                target: header,
                arguments: parameters.iter().copied().map(Operand::Value).collect(),
            }),
            parameters,
            end: function.blocks[last].end,
            ..Block::default()
        });
        layout.push(last);
    }
    function.reorder_by_key(|block| layout[block]);
}

/// Regions that lead to a collective instruction, and have another way out.
fn open_regions(function: &Function, flow: &Flow, budget: &mut Budget) -> Result<Vec<Region>> {
    let loops = Loops::new(flow);
    let mut needed = vec![false; function.blocks.len()];
    let latches = collective_loops(function, &loops).into_iter();
    for block in collective_blocks(function).chain(latches.flat_map(|it| flow.latches(it))) {
        needed[block] = true;
    }

    let mut regions = Vec::new();
    let mut taken = vec![false; function.blocks.len()];
    // The join of the last region that held each block.
    let mut marks = vec![0; function.blocks.len()];
    for &join in flow.order[1..].iter().rev() {
        if !needed[join] {
            continue;
        }
        // Threads leave a loop on different turns, so the warp is last whole where it starts.
        let above = flow.immediate_dominator[join];
        let left = loops.around(above);
        let left = left.take_while(|&it| !loops.holds(it, join)).last();
        let top = left.unwrap_or(above);
        needed[top] = true;

        let entries = flow.predecessors[join].iter().copied();
        let mut pending: Vec<BlockId> = entries.filter(|&it| !flow.dominates(join, it)).collect();
        pending.extend(left.into_iter().flat_map(|header| flow.latches(header)));
        let mut members = vec![top];
        marks[top] = join;
        while let Some(block) = pending.pop() {
            budget.spend(1)?;
            if std::mem::replace(&mut marks[block], join) != join {
                members.push(block);
                pending.extend(&flow.predecessors[block]);
            }
        }

        let mut edges = (members.iter()).flat_map(|&it| function.blocks[it].terminator.edges());
        let is_open = edges.any(|edge| edge.target != join && marks[edge.target] != join);
        let can_part = members.len() > 1 || left.is_some();
        // A cycle with several ways in may lead through the join, and has no place for a gate.
        let has_place = marks[join] != join;
        if is_open && can_part && has_place && !members.iter().any(|&it| taken[it]) {
            members.iter().for_each(|&it| taken[it] = true);
            regions.push(Region { top, members, join });
        }
    }
    Ok(regions)
}
