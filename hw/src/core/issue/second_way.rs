use super::scoreboard::Reservation;
use super::simt_stack::{FlowEvent, StackEntry};
use super::unit_queues::ToQueueWay;
use super::{Commit, Consume, Prepared, ScalarRead};
use crate::prelude::*;

/// Dual issue: a second copy of cycles 1 to 3, for the second instruction of the selected warp's pair.
///
/// That instruction goes if [`Pairing`](super::Pairing) allows it and its queue has a place. It is always for a
/// unit, so it can change the warp's flow only by reaching a reconvergence PC.
#[derive(LogicBlock, Default)]
pub struct SecondWay {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Which core it is in.
    pub core: Signal<In, CoreIdentity>,
    pub constant_write: Signal<In, ConstantWrite>,
    pub new_warp: Signal<In, WarpLaunch>,
    pub predicate_write: Signal<In, PredicateWrite>,

    /// The selected warp, and the PC of the instruction that the first way takes.
    pub first: Signal<In, WarpPc>,
    /// The second of that warp's pair, and its active threads.
    pub instruction: Signal<In, Decoded>,
    pub top: Signal<In, StackEntry>,
    pub split: Signal<In, WarpSet>,
    pub interleaving: Signal<In, WarpSet>,
    pub may_go: Signal<In, Bit>,
    pub spare_queues: Signal<In, UnitSet>,
    /// It does go, in cycle 1.
    pub goes: Signal<Out, Bit>,
    pub prepared: Signal<Out, Prepared>,

    /// The rest are as for [`Commit`].
    pub consume: Signal<Out, Consume>,
    pub reserve: Signal<Out, Reservation>,
    pub entry: Signal<In, EntryId>,
    pub queue: ToQueueWay,
    pub changes_flow: Signal<Out, Bit>,
    pub flow: Signal<Out, FlowEvent>,
    pub trace: Signal<Out, IssueTrace>,

    scalar_read: ScalarRead,
    commit: Commit,
    place: Signal<Local, WarpPc>,
    tag: Tag<Self>,
}

impl SecondWay {
    pub fn new(config: &Config) -> Self {
        Self {
            scalar_read: ScalarRead::new(config),
            commit: Commit::new(config),
            ..Self::default()
        }
    }
}

impl Logic for SecondWay {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, scalar_read, commit);
        self.place.next.valid =
            self.may_go.val() & (self.instruction.val().unit & self.spare_queues.val()).any();
        self.goes.next = self.place.val().valid;
        self.place.next.warp = self.first.val().warp;
        self.place.next.pc = self.first.val().pc | 1;
        self.queue.booked.next = 0.into();
        if self.place.val().valid {
            self.queue.booked.next = self.instruction.val().unit;
        }

        self.scalar_read.reset.next = self.reset.val();
        self.scalar_read.constant_write.next = self.constant_write.val();
        self.scalar_read.core.next = self.core.val();
        self.scalar_read.new_warp.next = self.new_warp.val();
        self.scalar_read.predicate_write.next = self.predicate_write.val();
        self.scalar_read.selected.next = self.place.val();
        self.scalar_read.instruction.next = self.instruction.val();
        self.scalar_read.top.next = self.top.val();
        // The instructions that read these two never pair.
        self.scalar_read.tally.next = 0.into();
        self.commit.live.next = 0.into();

        self.commit.reset.next = self.reset.val();
        self.commit.prepared.next = self.scalar_read.prepared.val();
        self.commit.split.next = self.split.val();
        self.commit.interleaving.next = self.interleaving.val();
        self.commit.entry.next = self.entry.val();
        self.consume.next = self.commit.consume.val();
        self.consume.next.whole_pair = true;
        self.reserve.next = self.commit.reserve.val();
        self.queue.sent.next = self.commit.sent.val();
        self.queue.skipped.next = self.commit.skipped.val();
        self.queue.issued.next = self.commit.issued.val();
        self.prepared.next = self.scalar_read.prepared.val();
        self.changes_flow.next = self.commit.changes_flow.val();
        self.flow.next = self.commit.flow.val();
        self.trace.next = self.commit.trace.val();
    }
}
