use super::scoreboard::ToReserve;
use super::unit_queues::ToQueueWay;
use super::{Commit, ScalarRead, SecondWay, ToBuffer, ToDivergence, ToQueues};
use crate::common::PopulationCount;
use crate::prelude::*;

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
    /// These four fill the pipeline's own tables.
    /// Which core it is in.
    pub core: Signal<In, CoreIdentity>,
    pub constant_write: Signal<In, ConstantWrite>,
    pub new_warp: Signal<In, WarpLaunch>,
    pub predicate_write: Signal<In, PredicateWrite>,
    pub instructions: ToInstructions,

    pub selected: Signal<In, WarpEvent>,
    pub buffer: ToBuffer,
    pub divergence: ToDivergence,
    pub tally_reader: Signal<Out, Member>,
    pub tally: Signal<In, Bits<11>>,

    /// A warp's instruction has come through, whether or not any thread executes it.
    pub issued: Signal<Out, WarpEvent>,
    pub scoreboard: ToReserve,
    pub queues: ToQueues,
    /// The instructions that go on to read a register.
    pub will_read: Signal<Out, WarpCount>,
    pub fence: Signal<Out, WarpEvent>,
    pub fault: Signal<Out, Fault>,
    pub counts: Signal<Out, Counts>,
    pub trace: Signal<Out, IssueTrace>,
    pub second_trace: Signal<Out, IssueTrace>,

    scalar_read: ScalarRead,
    commit: Commit,
    second_way: Vec<SecondWay>,
    place: Signal<Local, WarpPc>,
    active_threads: PopulationCount,
    no_issue: Param<IssueTrace>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl IssuePipeline {
    pub fn new(config: &Config) -> Self {
        Self {
            instructions: Interface::new(config),
            scoreboard: Interface::new(config),
            queues: Interface::new(config),
            scalar_read: ScalarRead::new(config),
            commit: Commit::new(config),
            second_way: only_if(config.issue_width() > 1, || SecondWay::new(config)),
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
        self.queues.ways[0].sent.next = self.commit.sent.val();
        self.queues.ways[0].skipped.next = self.commit.skipped.val();
        self.queues.ways[0].issued.next = self.commit.issued.val();
        self.will_read.next.warp = self.issued.val().warp;
        self.will_read.next.count = bits::<2>(0) + self.commit.reads.val();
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

        // With `issue_width=2`. The base design ends here.
        for built in 0..self.second_way.len() {
            self.second_way[built].clock.next = self.clock.val();
            self.second_way[built].reset.next = self.reset.val();
            self.second_way[built].constant_write.next = self.constant_write.val();
            self.second_way[built].core.next = self.core.val();
            self.second_way[built].new_warp.next = self.new_warp.val();
            self.second_way[built].predicate_write.next = self.predicate_write.val();
            ToInstructions::link(
                &mut self.instructions,
                &mut self.second_way[built].instructions,
            );
            self.second_way[built].first.next = self.place.val();
            self.second_way[built].instruction.next = self.buffer.second.val();
            self.second_way[built].top.next = self.divergence.read_top.val();
            self.second_way[built].split.next = self.divergence.split.val();
            self.second_way[built].interleaving.next = self.divergence.interleaving.val();
            self.second_way[built].both_clear.next = self.scoreboard.both_clear.val();
            self.second_way[built].spare_queues.next = self.queues.spare.val();

            self.scoreboard.reservations[1].next = self.second_way[built].reserve.val();
            self.second_way[built].entry.next = self.scoreboard.entries[1].val();
            ToQueueWay::link(&mut self.queues.ways[1], &mut self.second_way[built].queue);
            self.will_read.next.count =
                self.will_read.val().count + self.second_way[built].reads.val();
            self.second_trace.next = self.second_way[built].trace.val();
            if self.second_trace.val().valid {
                self.buffer.consume.next = self.second_way[built].consume.val();
                self.divergence.event_valid.next = self.second_way[built].changes_flow.val();
                self.divergence.event.next = self.second_way[built].flow.val();
                self.counts.next.warp_instructions = 2.into();
                self.counts.next.thread_instructions = self.counts.val().thread_instructions << 1;
            }
        }
    }
}
