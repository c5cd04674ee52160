use super::scalar_path::ValueTracker;
use super::scoreboard::ToReserve;
use super::{
    Commit, Follower, Pairing, Prepared, RunAhead, ScalarRead, SecondWay, ToBuffer, ToDivergence,
    ToQueues,
};
use crate::common::PopulationCount;
use crate::prelude::*;
use crate::units::Unit;

/// Takes a selected warp's next instruction through cycles 1 to 3 of the issue loop.
///
/// | Cycle | Work |
/// |---|---|
/// | 1 | The buffer gives the instruction, and the divergence unit its active threads |
/// | 2 | [`ScalarRead`] gets predicates and constants, and forms the execute mask |
/// | 3 | [`Commit`] decides what the instruction does. That shows in the outputs in cycle 4 |
#[derive(LogicBlock, Default)]
pub struct IssuePipeline {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Which core it is in.
    pub core: Signal<In, CoreIdentity>,
    pub setup: Signal<In, LaunchSetup>,
    /// With a scalar path.
    pub layout: Signal<Out, ThreadLayout>,
    /// These four fill the pipeline's own tables.
    pub constant_write: Signal<In, ConstantWrite>,
    pub new_warp: Signal<In, WarpLaunch>,
    pub predicate_write: Signal<In, PredicateWrite>,
    pub instructions: ToInstructions,

    pub selected: Signal<In, WarpEvent>,
    /// That is the previous cycle's `follower`.
    pub follows: Signal<In, Bit>,
    pub follower: Signal<Out, Follower>,
    /// The warps that the read guard keeps from each unit.
    pub held: Bundle<Unit, Signal<In, WarpSet>>,
    pub buffer: ToBuffer,
    /// A warp needs its next pair: in cycle 2 if it is sure to by then, and otherwise in cycle 4.
    pub early_refill: Signal<Out, WarpEvent>,
    pub refill: Signal<Out, WarpEvent>,
    pub divergence: ToDivergence,
    pub tally_reader: Signal<Out, WarpId>,
    pub tally: Signal<In, Bits<11>>,

    /// A warp's instruction has come through, whether or not any thread executes it.
    pub issued: Signal<Out, WarpEvent>,
    pub scoreboard: ToReserve,
    pub queues: ToQueues,
    pub fence: Signal<Out, WarpEvent>,
    pub fault: Signal<Out, Fault>,
    pub counts: Signal<Out, Counts>,
    pub trace: Signal<Out, IssueTrace>,
    pub second_trace: Signal<Out, IssueTrace>,

    scalar_read: ScalarRead,
    commit: Commit,
    pairing: Vec<Pairing>,
    run_ahead: Vec<RunAhead>,
    second_way: Vec<SecondWay>,
    values: Vec<ValueTracker>,
    may_pair: Signal<Local, Bit>,
    takes_pair: Signal<Local, Bit>,
    /// These three are by way.
    prepared: Vec<Signal<Local, Prepared>>,
    sent: Vec<Signal<Local, Bit>>,
    leaving: Vec<Signal<Local, Issued>>,
    windows: Signal<Local, Windows>,
    is_dual: Param<Bit>,
    no_layout: Param<ThreadLayout>,
    no_follower: Param<Follower>,
    no_refill: Param<WarpEvent>,
    place: Signal<Local, WarpPc>,
    active_threads: PopulationCount,
    no_issue: Param<IssueTrace>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl IssuePipeline {
    pub fn new(config: &Config) -> Self {
        let ways = config.issue_width();
        Self {
            held: Interface::new(config),
            instructions: Interface::new(config),
            scoreboard: Interface::new(config),
            queues: Interface::new(config),
            scalar_read: ScalarRead::new(config),
            commit: Commit::new(config),
            pairing: only_if(ways > 1 || config.issues_ahead(), || Pairing::new(config)),
            run_ahead: only_if(config.issues_ahead(), RunAhead::default),
            second_way: only_if(ways > 1, || SecondWay::new(config)),
            values: only_if(config.has_scalar_path(), || ValueTracker::new(config)),
            prepared: many(ways),
            sent: many(ways),
            leaving: many(ways),
            is_dual: Param::new(ways > 1),
            ..Self::default()
        }
    }
}

impl Logic for IssuePipeline {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, scalar_read, commit);
        self.scalar_read.reset.next = self.reset.val();
        self.commit.reset.next = self.reset.val();
        self.scalar_read.constant_write.next = self.constant_write.val();
        self.scalar_read.core.next = self.core.val();
        self.scalar_read.new_warp.next = self.new_warp.val();
        self.scalar_read.predicate_write.next = self.predicate_write.val();

        // Cycle 1. The instruction books its place in its unit's queue.
        self.buffer.read_warp.next = self.selected.val().warp;
        self.buffer.read_second.next = self.follows.val();
        self.divergence.read_warp.next = self.selected.val().warp;
        self.place.next.valid = self.selected.val().valid;
        self.place.next.warp = self.selected.val().warp;
        self.place.next.pc = self.buffer.head_pc.val();
        self.scalar_read.selected.next = self.place.val();
        self.scalar_read.instruction.next = self.buffer.head.val();
        self.scalar_read.top.next = self.divergence.read_top.val();
        self.queues.ways[0].booked.next = 0.into();
        if self.selected.val().valid {
            self.queues.ways[0].booked.next = self.buffer.head.val().unit;
        }

        // Cycle 2.
        self.tally_reader.next = self.scalar_read.tally_reader.val();
        self.scalar_read.tally.next = self.tally.val();

        // Cycle 3.
        self.commit.prepared.next = self.scalar_read.prepared.val();
        self.divergence.peek_warp.next = self.scalar_read.prepared.val().warp;
        self.commit.live.next = self.divergence.live.val();
        self.commit.split.next = self.divergence.split.val();
        self.commit.interleaving.next = self.divergence.interleaving.val();

        // Cycle 4.
        self.issued.next.valid = self.commit.consume.val().valid;
        self.issued.next.warp = self.commit.consume.val().warp;
        self.buffer.consume.next = self.commit.consume.val();
        self.scoreboard.reservations[0].next = self.commit.reserve.val();
        self.commit.entry.next = self.scoreboard.entries[0].val();
        self.prepared[0].next = self.scalar_read.prepared.val();
        self.sent[0].next = self.commit.sent.val();
        self.queues.ways[0].skipped.next = self.commit.skipped.val();
        self.leaving[0].next = self.commit.issued.val();
        self.refill.next.valid = self.buffer.runs_out.val();
        self.refill.next.warp = self.issued.val().warp;
        self.divergence.event_valid.next = self.commit.changes_flow.val();
        self.divergence.event.next = self.commit.flow.val();
        self.divergence.path.next = self.commit.path.val();
        self.divergence.whole_arrival.next = self.commit.arrival.val();
        self.fence.next = self.commit.fence.val();
        self.fault.next = self.commit.fault.val();
        self.trace.next = self.commit.trace.val();
        self.second_trace.next = self.no_issue.val();

        self.active_threads.word.next = self.trace.val().active_mask;
        self.counts.next = self.no_counts.val();
        if self.trace.val().valid {
            self.counts.next.warp_instructions = 1.into();
            self.counts.next.thread_instructions = bit_cast::<7, 6>(self.active_threads.ones.val());
        }

        // The base design ends here. Both `issue_width=2` and `issue_ahead` look for independent pairs.
        self.may_pair.next = false;
        for built in 0..self.pairing.len() {
            self.pairing[built].clock.next = self.clock.val();
            self.pairing[built].fill.next = self.instructions.fetched.val();
            for half in 0..2 {
                self.pairing[built].pair[half].next = self.instructions.pair[half].val();
            }
            self.pairing[built].selected.next = self.place.val();
            self.pairing[built].reconvergence_pc.next =
                self.divergence.read_top.val().reconvergence_pc;
            self.pairing[built].both_clear.next = self.scoreboard.both_clear.val();
            self.pairing[built].interleaving.next = self.divergence.interleaving.val();
            self.pairing[built].second_unit.next = self.buffer.second.val().unit;
            for unit in 0..self.held.len() {
                self.pairing[built].held[unit].next = self.held[unit].val();
            }
            self.may_pair.next = self.pairing[built].goes.val();
        }

        self.takes_pair.next = false;
        for built in 0..self.second_way.len() {
            self.second_way[built].clock.next = self.clock.val();
            self.second_way[built].reset.next = self.reset.val();
            self.second_way[built].constant_write.next = self.constant_write.val();
            self.second_way[built].core.next = self.core.val();
            self.second_way[built].new_warp.next = self.new_warp.val();
            self.second_way[built].predicate_write.next = self.predicate_write.val();
            self.second_way[built].first.next = self.place.val();
            self.second_way[built].instruction.next = self.buffer.second.val();
            self.second_way[built].top.next = self.divergence.read_top.val();
            self.second_way[built].split.next = self.divergence.split.val();
            self.second_way[built].interleaving.next = self.divergence.interleaving.val();
            self.second_way[built].may_go.next = self.may_pair.val();
            self.second_way[built].spare_queues.next = self.queues.spare.val();
            self.takes_pair.next = self.second_way[built].goes.val();

            self.scoreboard.reservations[1].next = self.second_way[built].reserve.val();
            self.second_way[built].entry.next = self.scoreboard.entries[1].val();
            self.queues.ways[1].booked.next = self.second_way[built].queue.booked.val();
            self.queues.ways[1].skipped.next = self.second_way[built].queue.skipped.val();
            self.prepared[1].next = self.second_way[built].prepared.val();
            self.sent[1].next = self.second_way[built].queue.sent.val();
            self.leaving[1].next = self.second_way[built].queue.issued.val();
            self.second_trace.next = self.second_way[built].trace.val();
            if self.second_trace.val().valid {
                self.buffer.consume.next = self.second_way[built].consume.val();
                self.divergence.event_valid.next = self.second_way[built].changes_flow.val();
                self.divergence.event.next = self.second_way[built].flow.val();
                self.counts.next.warp_instructions = 2.into();
                self.counts.next.thread_instructions = self.counts.val().thread_instructions << 1;
            }
        }

        self.follower.next = self.no_follower.val();
        self.early_refill.next = self.no_refill.val();
        for built in 0..self.run_ahead.len() {
            self.run_ahead[built].clock.next = self.clock.val();
            self.run_ahead[built].reset.next = self.reset.val();
            self.run_ahead[built].selected.next = self.place.val();
            self.run_ahead[built].instruction.next = self.buffer.head.val();
            self.run_ahead[built].reconvergence_pc.next =
                self.divergence.read_top.val().reconvergence_pc;
            self.run_ahead[built].interleaving.next = self.divergence.interleaving.val();
            self.run_ahead[built].may_follow.next = self.may_pair.val() & !self.is_dual.val();
            self.run_ahead[built].second_unit.next = self.buffer.second.val().unit;
            self.run_ahead[built].takes_pair.next = self.takes_pair.val();
            self.follower.next = self.run_ahead[built].follower.val();
            self.early_refill.next = self.run_ahead[built].refill.val();
            self.refill.next.valid =
                self.refill.val().valid & !self.run_ahead[built].has_refilled.val();
        }

        self.layout.next = self.no_layout.val();
        self.windows.next = self.setup.val().windows;
        for built in 0..self.values.len() {
            self.values[built].clock.next = self.clock.val();
            self.values[built].block.next = self.setup.val().block;
            self.values[built].has_local_memory.next = self.windows.val().local_words.any();
            self.layout.next = self.values[built].layout.val();
            self.counts.next = self.counts.val() | self.values[built].counts.val();
            for way in 0..self.sent.len() {
                self.values[built].prepared[way].next = self.prepared[way].val();
                self.values[built].sent[way].next = self.sent[way].val();
                self.values[built].issued[way].next = self.leaving[way].val();
                self.leaving[way].next = self.values[built].marked[way].val();
            }
        }
        for way in 0..self.sent.len() {
            self.queues.ways[way].sent.next = self.sent[way].val();
            self.queues.ways[way].issued.next = self.leaving[way].val();
        }
    }
}
