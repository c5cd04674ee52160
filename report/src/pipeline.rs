//! Follows each instruction from the buffer to its write-back.
//!
//! The hardware gives instructions no numbers. A stage's warp and PC name one, and where a loop has
//! several of those in flight they pass the stage in order.

use crate::collectors::{self, Contents};
use crate::signals::{Cycle, Issue};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Buffer,
    Issue,
    Queue,
    Collect,
    Collected,
    Execute,
    Finish,
}

/// In the order of [`Stage`]: a short name, a colour and what it means.
pub(crate) const STAGES: [[&str; 3]; 7] = [
    ["Buf", "#cfd6df", "In the instruction buffer"],
    ["Iss", "#2f9e6e", "In the issue stage"],
    ["Que", "#c3d4f0", "In the queue to a collector"],
    ["Col", "#6cc3dd", "A collector reads its operands"],
    ["Rdy", "#e9b53b", "It has the operands of its first beat"],
    ["Exe", "#3f7fd4", "Its beats enter the unit"],
    [
        "Wb",
        "#dd5f4b",
        "In the unit or in memory, until it is written back",
    ],
];

#[derive(Clone)]
pub(crate) struct Instruction {
    /// Counts the launch's instructions, in the order in which they were fetched.
    pub id: u64,
    pub slot: usize,
    pub pc: u32,
    pub stage: Stage,
    /// The cycle in which it entered each stage that it has reached.
    pub entered: [Option<u64>; STAGES.len()],
    /// The issue stage's signals as it left.
    pub issue: Option<Issue>,
    /// No part of it has yet to enter a collector.
    is_in_collector: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    /// It enters its `stage`.
    Moves,
    Completes,
    /// It leaves the buffer without issuing, or the launch ends first.
    IsDropped,
}

/// Is told of each change, in the order of their cycles.
pub(crate) type Listener<'a> = dyn FnMut(u64, &Instruction, Change) + 'a;

/// One partition's.
pub(crate) struct Pipeline {
    /// By slot, oldest first.
    in_flight: Vec<Vec<Instruction>>,
    collectors: Vec<Contents>,
}

impl Pipeline {
    pub fn new(slots: usize) -> Self {
        Self {
            in_flight: vec![Vec::new(); slots],
            collectors: Vec::new(),
        }
    }

    /// Drops whatever a launch that was stopped has left.
    pub fn flush(&mut self, now: u64, listener: &mut Listener) {
        for instruction in self.in_flight.iter_mut().flat_map(|it| it.drain(..)) {
            listener(now, &instruction, Change::IsDropped);
        }
    }

    /// The moves that the cycle's registers already show.
    pub fn show_cycle(&mut self, now: u64, cycle: &Cycle, listener: &mut Listener) {
        for selection in cycle.selections.iter().filter(|it| it.valid) {
            let head = self.oldest(selection.warp, |it| it.stage == Stage::Buffer);
            enter(head, Stage::Issue, now, listener);
        }
        for (index, collector) in cycle.collectors.iter().enumerate() {
            let next = self.collectors.get(index).and_then(Contents::next).copied();
            if let Some(next) = next.filter(|_| collector.offers) {
                let found = self.oldest(next.warp, |it| it.pc == next.pc && it.is_past_queue());
                enter(found, Stage::Collected, now, listener);
            }
        }
        for beat in cycle.beats.iter().filter(|it| it.valid && it.ready) {
            let found = self.oldest(beat.warp, |it| it.pc == beat.pc && it.is_past_queue());
            enter(found, Stage::Execute, now, listener);
        }
    }

    /// The moves that the cycle's transfers make, as of the `next`. `fetched` counts the launch's
    /// instructions.
    pub fn take_edge(
        &mut self,
        next: u64,
        cycle: &Cycle,
        fetched: &mut u64,
        listener: &mut Listener,
    ) {
        for beat in (cycle.beats.iter()).filter(|it| it.valid && it.ready && it.last && !it.more) {
            let found = self.oldest(beat.warp, |it| it.pc == beat.pc && it.is_past_queue());
            enter(found, Stage::Finish, next, listener);
        }
        for done in cycle.completions.iter().filter(|it| it.valid) {
            let writes_it = |issue: Issue| {
                issue.register & !issue.span == done.register & !issue.span
                    && (issue.predicate, issue.span) == (done.predicate, done.span)
            };
            let is_it =
                |it: &Instruction| it.stage >= Stage::Execute && it.issue.is_some_and(writes_it);
            self.remove(done.warp, is_it, Change::Completes, next, listener);
        }
        collectors::advance(&mut self.collectors, cycle);
        for accept in cycle.accepts.iter().filter(|it| it.valid) {
            let is_it = |it: &Instruction| {
                it.pc == accept.pc && it.stage >= Stage::Queue && !it.is_in_collector
            };
            let Some(found) = self.oldest(accept.warp, is_it) else {
                continue;
            };
            found.is_in_collector = !accept.more;
            let stage = match accept.reads {
                0 => Stage::Collected,
                _ => Stage::Collect,
            };
            enter(Some(found), stage, next, listener);
        }

        let is_issuing = |it: &Instruction| it.stage == Stage::Issue;
        for &issue in cycle.issues.iter().filter(|it| it.valid) {
            let Some(found) = self.oldest(issue.warp, is_issuing) else {
                continue;
            };
            found.issue = Some(issue);
            match issue.sent {
                true => enter(Some(found), Stage::Queue, next, listener),
                false => self.remove(issue.warp, is_issuing, Change::Completes, next, listener),
            }
            if issue.flush {
                let is_buffered = |it: &Instruction| it.stage == Stage::Buffer;
                self.remove(issue.warp, is_buffered, Change::IsDropped, next, listener);
            }
        }
        let fill = cycle.fill;
        if let Some(in_flight) = self.in_flight.get_mut(fill.warp).filter(|_| fill.valid) {
            for pc in fill.pc..=fill.pc | 1 {
                let mut entered = [None; STAGES.len()];
                entered[Stage::Buffer as usize] = Some(next);
                let instruction = Instruction {
                    id: *fetched,
                    slot: fill.warp,
                    pc,
                    stage: Stage::Buffer,
                    entered,
                    issue: None,
                    is_in_collector: false,
                };
                listener(next, &instruction, Change::Moves);
                in_flight.push(instruction);
                *fetched += 1;
            }
        }
    }

    fn oldest(
        &mut self,
        slot: usize,
        test: impl Fn(&Instruction) -> bool,
    ) -> Option<&mut Instruction> {
        self.in_flight.get_mut(slot)?.iter_mut().find(|it| test(it))
    }

    fn remove(
        &mut self,
        slot: usize,
        test: impl Fn(&Instruction) -> bool,
        change: Change,
        now: u64,
        listener: &mut Listener,
    ) {
        if let Some(in_flight) = self.in_flight.get_mut(slot)
            && let Some(oldest) = in_flight.iter().position(test)
        {
            listener(now, &in_flight.remove(oldest), change);
        }
    }
}

impl Instruction {
    /// Whether it has reached a collector, and still has beats to send.
    fn is_past_queue(&self) -> bool {
        (Stage::Collect..=Stage::Execute).contains(&self.stage)
    }
}

/// The later parts of a wide access do not take it back to an earlier stage.
fn enter(instruction: Option<&mut Instruction>, stage: Stage, now: u64, listener: &mut Listener) {
    if let Some(instruction) = instruction.filter(|it| it.stage < stage) {
        instruction.stage = stage;
        instruction.entered[stage as usize] = Some(now);
        listener(now, instruction, Change::Moves);
    }
}
