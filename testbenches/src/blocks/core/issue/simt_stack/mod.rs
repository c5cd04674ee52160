pub mod branch_order;
pub mod reference;

use heddle_hw::core::issue::simt_stack::{FlowChange, FlowEvent, SimtStack, StackEntry};
use heddle_isa::BranchOrder;
use reference::{Entry, Stack};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "simt-stack",
    summary: "Splits and rejoins warps as a textbook stack does, in each order, until it overflows",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "warps=3 branch_order=smaller-first",
    "warps=2 branch_order=larger-first",
    "warps=4 branch_order=taken-first stack_depth=5",
    "warps=1 branch_order=fallthrough-first stack_depth=2",
    "warps=1 stack_depth=1",
];

/// An event that the block has yet to answer.
struct Pending {
    event: FlowEvent,
    overflows: bool,
    /// The cycle of the answer, if no other event is ahead of it.
    due: Option<u64>,
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SimtStack::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (warps, depth) = (config.warps() as usize, config.stack_depth() as usize);
    // Running the larger side first lets a warp reach the deepest stack that any kernel needs.
    let dives = config.branch_order() == BranchOrder::LargerFirst;
    for mut round in rounds(if depth < 63 { 8 } else { 3 }) {
        let mut stacks = vec![Stack::default(); warps];
        // By warp: its stack according to the trace.
        let mut traced: Vec<Vec<StackEntry>> = vec![Vec::new(); warps];
        let mut pending: BTreeMap<usize, Pending> = BTreeMap::new();
        let (mut events_left, mut diving, mut overflowed) = (300, dives, false);
        let (mut splits, mut shown_splits) = (0, 0);
        while round.goes_on(!overflowed && (events_left > 0 || !pending.is_empty()))? {
            let running: Vec<usize> = (0..warps)
                .filter(|warp| !pending.contains_key(warp))
                .collect();
            let warp = random.maybe(if events_left > 0 { 30 } else { 0 }, running.clone());
            bench.event_valid.next = warp.is_some();
            if let Some(warp) = warp {
                let stack = &mut stacks[warp];
                diving &= can_dive(warp, stack);
                let event = match diving && warp == 0 {
                    true => dive(stack),
                    false => random_event(&mut random, warp, stack.top()),
                };
                let splitting = event.change == FlowChange::Branch && event.taken != event.top.mask;

                apply(stack, &event, config.branch_order())?;
                let overflows = stack.0.len() > depth;
                coverage.note("63 entries", !dives || stack.0.len() == 63);
                coverage.note(
                    "a split that needs no join",
                    splitting && event.reconvergence_pc == event.top.reconvergence_pc,
                );
                let pops = stack.settle();
                coverage.note("several pops", depth < 3 || pops > 1);
                let timed = pending.is_empty();
                let due = bench.cycle() + if splitting { 6 } else { 4 } + 2 * pops;
                pending.insert(
                    warp,
                    Pending {
                        event,
                        overflows,
                        due: timed.then_some(due),
                    },
                );
                bench.event.next = event;
                splits += u32::from(splitting);
                events_left -= 1;
            }
            let read = random.maybe(
                100,
                running.into_iter().filter(|&other| Some(other) != warp),
            );
            bench.read_warp.next = read.unwrap_or(0).to_bits();
            bench.settle()?;

            if let Some(top) = read.and_then(|warp| stacks[warp].top()) {
                expect_eq!(bench, bench.read_top.val(), StackEntry::from(top));
            }
            shown_splits += u32::from(bench.diverges.val());
            let trace = bench.trace.val();
            if trace.valid {
                let entries = &mut traced[trace.warp.index()];
                entries.truncate(trace.level.index());
                entries.push(StackEntry {
                    reconvergence_pc: trace.reconvergence_pc,
                    next_pc: trace.next_pc,
                    mask: trace.mask,
                });
            }

            let (redirect, finished) = (
                place_of(bench.redirect.val()),
                warp_of(bench.finished.val()),
            );
            expect_eq!(bench, trace.valid && trace.top, redirect.is_some());
            if let Some(warp) = redirect.map(|(warp, _)| warp).or(finished) {
                let answered = pending.remove(&warp).context("an answer to no event")?;
                require!(
                    bench,
                    !answered.overflows,
                    "warp {warp}'s stack should overflow"
                );
                expect_eq!(
                    bench,
                    redirect,
                    stacks[warp].top().map(|top| (warp, top.pc))
                );
                expect_eq!(bench, bench.cycle(), answered.due.unwrap_or(bench.cycle()));
                if redirect.is_some() {
                    // An exit does not rewrite the entries beneath the top.
                    let live = stacks[warp]
                        .0
                        .iter()
                        .fold(0, |live, entry| live | entry.mask);
                    traced[warp]
                        .iter_mut()
                        .for_each(|entry| entry.mask = entry.mask & u64::from(live));
                    let entries: Vec<StackEntry> =
                        stacks[warp].0.iter().map(|&it| it.into()).collect();
                    expect_eq!(bench, traced[warp], entries);
                }
            }
            coverage.note("a warp that finishes", finished.is_some());

            let fault = bench.fault.val();
            overflowed = fault.cause != FaultCause::None;
            coverage.note("an overflow", depth >= 63 || overflowed);
            if overflowed {
                let Pending {
                    event, overflows, ..
                } = pending
                    .get(&fault.warp.index())
                    .context("a fault with no event")?;
                require!(
                    bench,
                    *overflows,
                    "a stack with room overflows on {}",
                    show(event)
                );
                let expected = (
                    FaultCause::StackOverflow,
                    event.top.next_pc - 1,
                    event.top.mask,
                );
                expect_eq!(bench, (fault.cause, fault.pc, fault.threads), expected);
                bench.event_valid.next = false;
                bench.ticks(5)?;
                expect_eq!(bench, bench.fault.val(), fault);
            } else if pending.is_empty() {
                expect_eq!(bench, shown_splits, splits);
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

/// Warp 0 dives until only one of its threads is running.
fn can_dive(warp: usize, stack: &Stack) -> bool {
    warp != 0 || stack.top().is_none_or(|top| top.mask.count_ones() > 1)
}

fn apply(stack: &mut Stack, event: &FlowEvent, order: BranchOrder) -> Result<()> {
    let taken = event.taken.to_u32();
    stack.go_to(event.top.next_pc.to_u32());
    match event.change {
        FlowChange::Start => *stack = Stack::new(event.top.mask.to_u32()),
        FlowChange::Branch => stack.branch(
            order,
            taken,
            event.target.to_u32(),
            event.reconvergence_pc.to_u32(),
        )?,
        FlowChange::Exit => stack.exit(taken),
        FlowChange::Reconverge => {}
    }
    Ok(())
}

fn start(warp: usize, threads: u32) -> FlowEvent {
    FlowEvent {
        change: FlowChange::Start,
        warp: warp.to_bits(),
        top: Stack::new(threads).0[0].into(),
        ..FlowEvent::default()
    }
}

/// A branch that leaves one more of warp 0's threads behind, nested in the one before.
fn dive(stack: &Stack) -> FlowEvent {
    let Some(top) = stack.top() else {
        return start(0, u32::MAX);
    };
    FlowEvent {
        change: FlowChange::Branch,
        warp: 0.into(),
        top: Entry {
            pc: top.pc + 1,
            ..top
        }
        .into(),
        taken: (top.mask & (top.mask - 1)).to_bits(),
        target: (top.pc + 2).to_bits(),
        reconvergence_pc: (999_999 - top.pc).to_bits(),
    }
}

/// The PCs come from a small range, so that they often coincide.
fn random_event(random: &mut Random, warp: usize, top: Option<Entry>) -> FlowEvent {
    let Some(mut top) = top else {
        return start(warp, random.some_of(u32::MAX));
    };
    let change = match random.below(10) {
        0 | 1 => FlowChange::Exit,
        2..5 if top.reconvergence_pc != NO_PC => FlowChange::Reconverge,
        _ => FlowChange::Branch,
    };
    top.pc = if change == FlowChange::Reconverge {
        top.reconvergence_pc
    } else {
        1 + random.below(6)
    };
    FlowEvent {
        change,
        warp: warp.to_bits(),
        top: top.into(),
        taken: random.some_of(top.mask).to_bits(),
        target: random.below(7).to_bits(),
        reconvergence_pc: if random.chance(20) {
            NO_PC
        } else {
            1 + random.below(6)
        }
        .to_bits(),
    }
}
