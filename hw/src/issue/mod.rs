//! The issue loop: picks a warp each cycle, and sends its next instruction on its way.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`WarpSelector`] picks a ready warp |
//! | 1 | The instruction buffer is read, and the [`DivergenceUnit`] gives the active threads |
//! | 2 | [`ScalarRead`] gets predicates and constants, and forms the execute mask |
//! | 3 | [`Commit`] decides what it does |
//! | 4 | The scoreboard, the divergence unit and the barrier hear of it, and it enters the [`Outlet`] |
//!
//! The stages hold different warps and never stall. One warp can issue every sixth cycle.
//!
//! With `issue_width=2`, cycles 1 to 4 have a second *way*, which takes the second instruction of
//! the warp's pair when [`Pairing`] allows.

mod commit;
mod divergence;
mod outlet;
mod pairing;
mod predicate_file;
mod queue;
mod scalar_read;
pub mod scheduler;
pub mod scoreboard;
mod sequencer;
pub mod simt_stack;
pub mod threads;
mod warp_selector;
mod warp_tracker;

pub use commit::Commit;
pub use divergence::DivergenceUnit;
pub use outlet::Outlet;
pub use pairing::Pairing;
pub use predicate_file::PredicateFile;
pub use queue::IssueQueue;
pub use scalar_read::{Prepared, ScalarRead};
use scoreboard::{ReadGuard, Reservation, Scoreboard};
pub use sequencer::Sequencer;
use threads::MemberMask;
pub use warp_selector::{Downstream, ISSUE_QUEUE_DEPTH, WarpSelector};
pub use warp_tracker::WarpTracker;

use crate::barrier::{BarrierArrival, Member};
use crate::control::IssueSlot;
use crate::fetch::{Consume, InstructionBuffer};
use crate::prelude::*;
use crate::trace::{IssueTrace, StackTrace};

/// Everything from the instruction buffer to the collectors' doors.
#[derive(LogicBlock, Default)]
pub struct IssueStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub constant_write: Signal<In, ConstantWrite>,
    /// Taken when `launch_ready` is high.
    pub launch: Signal<In, WarpLaunch>,
    pub launch_ready: Signal<Out, Bit>,
    pub resident: Signal<Out, WarpSet>,
    pub retire: Signal<Out, WarpEvent>,

    /// To and from the [`FetchUnit`](crate::fetch::FetchUnit).
    pub redirect: Signal<Out, WarpPc>,
    pub refill: Signal<Out, WarpEvent>,
    pub fetched: Signal<In, WarpPc>,
    pub pair: [Signal<In, Decoded>; 2],

    /// To and from the [`BlockBarriers`](crate::barrier::BlockBarriers).
    pub running: Signal<Out, WarpSet>,
    pub accessing: Signal<Out, WarpSet>,
    pub arrival: Signal<Out, BarrierArrival>,
    pub at_barrier: Signal<In, WarpSet>,
    pub tally_reader: Signal<Out, Member>,
    pub tally: Signal<In, Bits<11>>,

    pub arithmetic: Sender<Issued>,
    pub memory: Sender<Issued>,
    /// By collector: an instruction's reads are assured.
    pub collected: Vec<Signal<In, WarpEvent>>,
    /// By unit, with memory first.
    pub completions: Vec<Signal<In, Completion>>,
    pub predicate_write: Signal<In, PredicateWrite>,
    pub member_mask: Signal<In, MemberMask>,

    pub fault: Signal<Out, Fault>,
    pub downstream: Signal<In, Downstream>,
    pub slot: Signal<Out, IssueSlot>,
    pub diverges: Signal<Out, Bit>,
    pub issue_trace: Signal<Out, IssueTrace>,
    /// The instruction that issues along with it.
    pub second_trace: Signal<Out, IssueTrace>,
    pub stack_trace: Signal<Out, StackTrace>,

    buffer: InstructionBuffer,
    scoreboard: Scoreboard,
    read_guard: ReadGuard,
    selector: WarpSelector,
    pairing: Vec<Pairing>,
    /// These two are by way.
    scalar_reads: Vec<ScalarRead>,
    commits: Vec<Commit>,
    divergence: DivergenceUnit,
    tracker: WarpTracker,
    outlet: Outlet,

    started: Signal<Local, WarpEvent>,
    selected: Signal<Local, WarpPc>,
    committed: Signal<Local, WarpEvent>,
    consumed: Signal<Local, Consume>,
    issued: Signal<Local, Issued>,
    counts: Signal<Local, Bit>,
    no_reservation: Param<Reservation>,
    no_issue: Param<IssueTrace>,
    tag: Tag<Self>,
}

impl IssueStage {
    pub fn new(config: &Config, units: u32) -> Self {
        let ways = config.issue_width();
        Self {
            collected: many(config.collectors()),
            completions: many(units),
            buffer: InstructionBuffer::new(config),
            scoreboard: Scoreboard::new(config, units),
            read_guard: ReadGuard::new(config),
            selector: WarpSelector::new(config),
            pairing: only_if(ways > 1, || Pairing::new(config)),
            scalar_reads: each(ways, |_| ScalarRead::new(config)),
            commits: each(ways, |_| Commit::new(config)),
            divergence: DivergenceUnit::new(config),
            tracker: WarpTracker::new(config, units),
            outlet: Outlet::new(config),
            ..Self::default()
        }
    }
}

impl Logic for IssueStage {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, buffer, read_guard, selector, divergence, tracker, outlet
        );
        self.launch_ready.next = self.divergence.launch_ready.val();
        self.started.next.valid = self.launch.val().valid & self.launch_ready.val();
        self.started.next.warp = self.launch.val().warp;
        self.selected.next.valid = self.selector.selected.val().valid;
        self.selected.next.warp = self.selector.selected.val().warp;
        self.selected.next.pc = self.buffer.head_pc.val();
        self.consumed.next = self.commits[0].consume.val();
        self.committed.next.warp = self.consumed.val().warp;

        self.divergence.reset.next = self.reset.val();
        self.divergence.launch.next = self.launch.val();
        self.divergence.event_valid.next = self.commits[0].changes_flow.val();
        self.divergence.event.next = self.commits[0].flow.val();
        self.divergence.path.next = self.commits[0].path.val();
        self.divergence.mask.next = self.member_mask.val();
        self.divergence.whole_arrival.next = self.commits[0].arrival.val();
        self.divergence.read_warp.next = self.selected.val().warp;
        self.divergence.peek_warp.next = self.scalar_reads[0].prepared.val().warp;
        self.redirect.next = self.divergence.redirect.val();
        self.arrival.next = self.divergence.arrival.val();

        self.buffer.reset.next = self.reset.val();
        self.buffer.fill.next = self.fetched.val();
        self.buffer.pair[0].next = self.pair[0].val();
        self.buffer.pair[1].next = self.pair[1].val();
        self.buffer.read_warp.next = self.selected.val().warp;
        self.buffer.consume.next = self.consumed.val();
        self.buffer.consume_both.next = false;
        self.refill.next = self.buffer.refill.val();

        self.scoreboard.port.clock.next = self.clock.val();
        self.scoreboard.port.reset.next = self.reset.val();
        self.scoreboard.port.fill.next.valid = self.fetched.val().valid;
        self.scoreboard.port.fill.next.warp = self.fetched.val().warp;
        self.scoreboard.port.first.next = self.pair[0].val().operands;
        self.scoreboard.port.second.next = self.pair[1].val().operands;
        self.scoreboard.port.at_second.next = self.buffer.state.val().at_second;
        self.scoreboard.port.reserve.next = self.commits[0].reserve.val();
        self.scoreboard.port.second_reserve.next = self.no_reservation.val();

        self.committed.next.valid = self.consumed.val().valid;
        self.selector.reset.next = self.reset.val();
        self.selector.launch.next = self.started.val();
        self.selector.running.next = self.tracker.running.val();
        self.selector.buffer.next = self.buffer.state.val();
        self.selector.clear.next = self.scoreboard.port.clear.val();
        self.selector.reading.next = self.read_guard.reading.val();
        self.selector.waiting.next = self.at_barrier.val() | self.tracker.fenced.val();
        self.selector.downstream.next = self.downstream.val();
        self.selector.computing.next = self.tracker.using[1].val();
        self.selector.issued.next = self.committed.val();
        self.selector.partner.next = Unit::Control;
        self.selector.memory_places.next = self.outlet.places[0].val();
        self.selector.arithmetic_places.next = self.outlet.places[1].val();

        self.outlet.reset.next = self.reset.val();
        Sender::<Issued>::link(&mut self.arithmetic, &mut self.outlet.arithmetic);
        Sender::<Issued>::link(&mut self.memory, &mut self.outlet.memory);
        self.committed.next.valid = false;
        for way in 0..self.commits.len() {
            self.scalar_reads[way].clock.next = self.clock.val();
            self.scalar_reads[way].reset.next = self.reset.val();
            self.scalar_reads[way].constant_write.next = self.constant_write.val();
            self.scalar_reads[way].launch.next = self.launch.val();
            self.scalar_reads[way].predicate_write.next = self.predicate_write.val();
            self.scalar_reads[way].selected.next = self.selected.val();
            self.scalar_reads[way].instruction.next = self.buffer.head.val();
            self.scalar_reads[way].top.next = self.divergence.read_top.val();
            self.scalar_reads[way].tally.next = self.tally.val();

            self.commits[way].clock.next = self.clock.val();
            self.commits[way].reset.next = self.reset.val();
            self.commits[way].prepared.next = self.scalar_reads[way].prepared.val();
            self.commits[way].entry.next = self.scoreboard.port.entry.val();
            self.commits[way].live.next = self.divergence.live.val();
            self.commits[way].split.next = self.divergence.split.val();
            self.commits[way].interleaving.next = self.divergence.interleaving.val();

            self.outlet.sent[way].next = self.commits[way].sent.val();
            self.outlet.skipped[way].next = self.commits[way].skipped.val();
            self.outlet.issued[way].next = self.commits[way].issued.val();
            self.read_guard.twice.next = self.committed.val().valid & self.commits[way].reads.val();
            self.committed.next.valid = self.committed.val().valid | self.commits[way].reads.val();
        }
        self.tally_reader.next = self.scalar_reads[0].tally_reader.val();
        self.read_guard.reset.next = self.reset.val();
        self.read_guard.issued.next = self.committed.val();
        for collector in 0..self.collected.len() {
            self.read_guard.collected[collector].next = self.collected[collector].val();
        }

        // The second way. Its instruction can change the flow only by reaching a reconvergence PC.
        self.second_trace.next = self.no_issue.val();
        for only in 0..self.pairing.len() {
            self.pairing[only].clock.next = self.clock.val();
            self.pairing[only].fill.next = self.fetched.val();
            self.pairing[only].pair[0].next = self.pair[0].val();
            self.pairing[only].pair[1].next = self.pair[1].val();
            self.pairing[only].selected.next = self.selected.val();
            self.pairing[only].reconvergence_pc.next =
                self.divergence.read_top.val().reconvergence_pc;
            self.pairing[only].both_clear.next = self.scoreboard.port.both_clear.val();
            self.pairing[only].interleaving.next = self.divergence.interleaving.val();
            self.selected.next.valid = self.selector.has_room[only + 1].val();
            if self.buffer.second.val().unit == Unit::Memory {
                self.selected.next.valid = self.selector.has_room[only].val();
            }
            self.selected.next.valid = self.selected.val().valid & self.pairing[only].goes.val();
            self.selected.next.pc = self.selected.val().pc | 1;
            if self.selected.val().valid {
                self.selector.partner.next = self.buffer.second.val().unit;
            }
            self.scalar_reads[only + 1].selected.next = self.selected.val();
            self.scalar_reads[only + 1].instruction.next = self.buffer.second.val();
            self.commits[only + 1].entry.next = self.scoreboard.port.second_entry.val();
            self.scoreboard.port.second_reserve.next = self.commits[only + 1].reserve.val();
            self.consumed.next = self.commits[only + 1].consume.val();
            if self.consumed.val().valid {
                self.buffer.consume.next = self.consumed.val();
                self.buffer.consume_both.next = true;
                self.divergence.event_valid.next = self.commits[only + 1].changes_flow.val();
                self.divergence.event.next = self.commits[only + 1].flow.val();
            }
            self.second_trace.next = self.commits[only + 1].trace.val();
        }

        self.tracker.reset.next = self.reset.val();
        self.tracker.launch.next = self.started.val();
        self.tracker.finished.next = self.divergence.finished.val();
        self.tracker.fence.next = self.commits[0].fence.val();
        for unit in 0..self.completions.len() {
            self.committed.next.valid = false;
            for way in 0..self.commits.len() {
                self.issued.next = self.commits[way].issued.val();
                self.counts.next = self.commits[way].sent.val()
                    & ((self.issued.val().unit == Unit::Memory) == (unit == 0));
                self.tracker.twice[unit].next = self.committed.val().valid & self.counts.val();
                self.committed.next.valid = self.committed.val().valid | self.counts.val();
            }
            self.tracker.sent[unit].next = self.committed.val();
            self.scoreboard.completions[unit].next = self.completions[unit].val();
            self.tracker.completions[unit].next = self.completions[unit].val();
        }
        self.resident.next = self.tracker.resident.val();
        self.running.next = self.tracker.running.val();
        self.accessing.next = self.tracker.using[0].val();
        self.retire.next = self.tracker.retire.val();

        self.fault.next = self.commits[0].fault.val();
        if self.divergence.fault.val().cause != FaultCause::None {
            self.fault.next = self.divergence.fault.val();
        }
        self.slot.next = self.selector.slot.val();
        self.diverges.next = self.divergence.diverges.val();
        self.issue_trace.next = self.commits[0].trace.val();
        self.stack_trace.next = self.divergence.trace.val();
    }
}
