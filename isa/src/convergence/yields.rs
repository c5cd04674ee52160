//! Lets threads that wait for memory make way for the others, and brings them together again.
//!
//! A *poll* is an instruction in a loop by which a thread may be waiting for another: an atomic whose
//! result is kept, or a load from an address that the loop does not change. Each gets a `yield`,
//! unless its run of straight code already has one. A loop that passes a block barrier in every turn
//! needs none, since that makes way too. The compiler adds one to every volatile load in a loop, which assembly cannot show.
//!
//! A yield opens barriers without the threads that spin, so the others would run the rest of the
//! kernel by themselves, one winner after another. Any write that follows may be what ends the
//! spin, so a `regroup` after it lets those left behind catch up.

use std::collections::{BTreeSet, HashSet};

use petgraph::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;

use super::Additions;
use crate::abi::{LOCAL_WINDOW, WINDOW_BYTES};
use crate::reconvergence::Flow;
use crate::{Condition, Instruction, Opcode, Operand, Register, Slot};

pub(super) fn add(code: &[Option<Instruction>], flow: &Flow, additions: &mut [Additions]) {
    let is = |pc: usize, opcode| {
        code.get(pc)
            .copied()
            .flatten()
            .is_some_and(|it| it.opcode == opcode)
    };
    let runs = runs(code, flow);
    let pauses = |it: &Instruction| {
        matches!(
            it.opcode,
            Opcode::Yield | Opcode::Barrier | Opcode::BarrierCount
        ) && it.guard == Condition::ALWAYS
    };
    let pausing = code
        .iter()
        .zip(&runs)
        .filter(|(it, _)| it.as_ref().is_some_and(pauses));
    let mut pausing = HashSet::<usize>::from_iter(pausing.map(|(_, &run)| run));
    let mut is_poll = vec![false; code.len()];
    let mut pending = Vec::from_iter((0..code.len()).filter(|&pc| is(pc, Opcode::Yield)));
    let mut unbroken = flow.clone();
    unbroken.retain_edges(|flow, edge| {
        let source = flow
            .edge_endpoints(edge)
            .and_then(|(from, _)| code[from.index()]);
        !source.is_some_and(|it| pauses(&it) && it.opcode != Opcode::Yield)
    });
    for cycle in kosaraju_scc(&unbroken)
        .into_iter()
        .filter(|it| it.len() > 1)
    {
        let body = || (cycle.iter()).filter_map(|node| Some((node.index(), code[node.index()]?)));
        let written = body()
            .flat_map(|(_, it)| it.writes())
            .fold(0, |set, it| set | bit(it));
        let polls = body().filter(|(_, it)| polls(it, written));
        for pc in BTreeSet::from_iter(polls.map(|(pc, _)| pc)) {
            is_poll[pc] = true;
            if pausing.insert(runs[pc]) {
                additions[pc].before.push(Instruction::new(Opcode::Yield));
                pending.push(pc);
            }
        }
    }

    let mut is_reached = vec![false; code.len()];
    while let Some(pc) = pending.pop() {
        if std::mem::replace(&mut is_reached[pc], true) {
            continue;
        }
        pending.extend(flow.neighbors(NodeIndex::new(pc)).map(NodeIndex::index));
        let writes = |it: Instruction| it.opcode.has(Slot::C) && is_seen_by_others(&it);
        if code[pc].is_some_and(writes) && !is_poll[pc] && !is(pc + 1, Opcode::Regroup) {
            additions[pc]
                .after
                .insert(0, Instruction::new(Opcode::Regroup));
        }
    }
}

/// By PC: the first PC of the run of code that is entered only there, and has no branch before its end.
fn runs(code: &[Option<Instruction>], flow: &Flow) -> Vec<usize> {
    let continues = |pc: usize| {
        let sources = flow.neighbors_directed(NodeIndex::new(pc), Incoming);
        pc > 0
            && sources.map(NodeIndex::index).eq([pc - 1])
            && code[pc - 1].is_some_and(|it| it.opcode != Opcode::Branch)
    };
    let starts = (0..code.len()).scan(0, |start, pc| {
        *start = if continues(pc) { *start } else { pc };
        Some(*start)
    });
    starts.collect()
}

/// `written` has a bit for each register that the instruction's loop writes.
fn polls(instruction: &Instruction, written: u128) -> bool {
    let [base, offset, _] = instruction.sources();
    is_seen_by_others(instruction)
        && instruction.dest != Register::ZERO
        && (instruction.opcode.is_atomic() || written & (bit(base) | bit(offset)) == 0)
}

/// Whether it accesses memory that another thread may write or read. A spill does not.
fn is_seen_by_others(instruction: &Instruction) -> bool {
    let is_local = matches!(instruction.b, Operand::Immediate(offset)
        if instruction.opcode.has(Slot::Address) && offset.wrapping_sub(LOCAL_WINDOW) < WINDOW_BYTES);
    instruction.opcode.access_bytes().is_some() && !instruction.constant && !is_local
}

fn bit(register: Register) -> u128 {
    register.index().map_or(0, |index| 1 << index)
}
