use super::scheduler::{WarpScheduler, WarpWaits};
use super::{Follower, StallClassifier, ToBufferState};
use crate::core::register_file::Congestion;
use crate::prelude::*;
use crate::units::Unit;

/// Works out which warps could issue, and lets the scheduler pick one in each cycle.
///
/// A selected instruction never has to be replayed: its hazards are gone, and its unit's queue has
/// a place for it.
#[derive(LogicBlock, Default)]
pub struct WarpSelector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub new_warp: Signal<In, WarpEvent>,
    pub buffer: ToBufferState,
    /// The warps that the scoreboard lets go.
    pub scoreboard_clear: Signal<In, WarpSet>,
    /// The warps that the read guard keeps from each unit.
    pub held: Bundle<Unit, Signal<In, WarpSet>>,
    /// The warps that a barrier or a fence holds.
    pub at_barrier: Signal<In, WarpSet>,
    pub full_queues: Signal<In, UnitSet>,

    /// The previous cycle's choice. The warp is not chosen again until it has `issued`.
    pub selected: Signal<Out, WarpEvent>,
    /// The exception: the choice of two cycles ago has a second instruction that can go. It is then the
    /// only choice, unless its queue is full, and the warp has `issued` twice before it is chosen again.
    pub follower: Signal<In, Follower>,
    /// `selected` is such a one.
    pub follows: Signal<Out, Bit>,
    /// The other inputs show this instruction's effects from the next cycle on.
    pub issued: Signal<In, WarpEvent>,

    /// The warps that have a thread left.
    pub running: Signal<In, WarpSet>,
    /// The warps that have an instruction in flight for any unit but the load/store unit.
    pub computing: Signal<In, WarpSet>,
    pub congestion: Signal<In, Congestion>,
    pub cache_event: Signal<In, CacheEvent>,
    pub counts: Signal<Out, Counts>,
    /// These two are for the trace.
    pub slot: Signal<Out, IssueSlot>,
    pub stall: Signal<Out, StallTrace>,

    scheduler: WarpScheduler,
    stalls: StallClassifier,
    chosen: DFF<WarpEvent>,
    issuing: DFF<WarpSet>,
    in_pipeline: Signal<Local, WarpSet>,
    takes_follower: Signal<Local, Bit>,
    following: DFF<Bit>,
    /// `issued` is an instruction that has a follower.
    is_followed: DFF<Bit>,
    /// The warps whose next instruction is for a unit that the read guard keeps them from, one with a full
    /// queue, and one that is working.
    reading: Signal<Local, WarpSet>,
    for_full_queue: Signal<Local, WarpSet>,
    for_busy_unit: Signal<Local, WarpSet>,
    /// Each of these four is a part of the one before. First, the warps that have an instruction
    /// and are not held.
    willing: Signal<Local, WarpSet>,
    /// Those that had no hazard in the previous cycle.
    hazard_free: DFF<WarpSet>,
    /// Those that have not been chosen since.
    unblocked: Signal<Local, WarpSet>,
    /// Those whose queue has a place.
    ready: Signal<Local, WarpSet>,
    /// The willing warps that the scoreboard holds.
    dependent: Signal<Local, WarpSet>,
    waits: Signal<Local, WarpWaits>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl WarpSelector {
    pub fn new(config: &Config) -> Self {
        Self {
            held: Interface::new(config),
            buffer: Interface::new(config),
            scheduler: WarpScheduler::new(config),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for WarpSelector {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, following, is_followed);
        dff_setup!(self, clock, chosen, issuing, hazard_free);
        self.selected.next = self.chosen.q.val();
        self.in_pipeline.next = self.issuing.q.val();
        if self.chosen.q.val().valid {
            self.in_pipeline.next = self.all_warps.val()
                & (self.issuing.q.val()).replace_bit(self.chosen.q.val().warp.index(), true);
        }
        self.issuing.d.next = self.in_pipeline.val();
        self.takes_follower.next =
            self.follower.val().valid & !(self.follower.val().unit & self.full_queues.val()).any();
        self.following.d.next = self.takes_follower.val();
        self.follows.next = self.following.q.val();
        self.is_followed.d.next = self.following.q.val();
        if self.issued.val().valid & !self.is_followed.q.val() {
            self.issuing.d.next = self.all_warps.val()
                & (self.in_pipeline.val()).replace_bit(self.issued.val().warp.index(), false);
        }

        self.reading.next = 0.into();
        self.for_full_queue.next = 0.into();
        self.for_busy_unit.next = 0.into();
        for unit in 0..self.buffer.heads.len() {
            self.reading.next =
                self.reading.val() | (self.buffer.heads[unit].val() & self.held[unit].val());
            if self.full_queues.val().get_bit(unit) {
                self.for_full_queue.next =
                    self.for_full_queue.val() | self.buffer.heads[unit].val();
            }
            if self.congestion.val().busy_units.get_bit(unit) {
                self.for_busy_unit.next = self.for_busy_unit.val() | self.buffer.heads[unit].val();
            }
        }

        self.willing.next = self.buffer.occupied.val() & !self.at_barrier.val();
        self.hazard_free.d.next = self.willing.val()
            & self.scoreboard_clear.val()
            & !self.reading.val()
            & !self.in_pipeline.val();
        self.unblocked.next = self.hazard_free.q.val() & !self.in_pipeline.val();
        self.ready.next = self.unblocked.val() & !self.for_full_queue.val();

        self.dependent.next =
            self.willing.val() & !(self.scoreboard_clear.val() | self.in_pipeline.val());
        self.waits.next.for_unit =
            self.unblocked.val() & self.for_full_queue.val() & self.for_busy_unit.val();
        self.waits.next.for_collector = self.willing.val()
            & !(self.dependent.val() | self.ready.val() | self.waits.val().for_unit);
        self.waits.next.for_result = self.dependent.val() & self.computing.val();
        self.waits.next.for_memory = self.dependent.val() & !self.computing.val();
        self.waits.next.at_barrier = self.at_barrier.val();
        self.waits.next.for_instruction =
            self.running.val() & !(self.buffer.occupied.val() | self.at_barrier.val());

        if self.takes_follower.val() {
            self.ready.next = self.all_warps.val() & (bits::<64>(1) << self.follower.val().warp);
        }
        self.scheduler.port.clock.next = self.clock.val();
        self.scheduler.port.reset.next = self.reset.val();
        self.scheduler.port.new_warp.next = self.new_warp.val();
        self.scheduler.port.ready.next = self.ready.val();
        self.scheduler.port.waits.next = self.waits.val();
        self.scheduler.port.cache_event.next = self.cache_event.val();
        self.chosen.d.next = self.scheduler.port.choice.val();

        self.stalls.ready.next = self.ready.val();
        self.stalls.waits.next = self.waits.val();
        self.stalls.bank_conflict.next = self.congestion.val().bank_conflict;
        self.counts.next = self.stalls.counts.val();
        self.slot.next = self.stalls.slot.val();
        self.stall.next.warps = self.stalls.warps.val();
        self.stall.next.at_barrier = self.at_barrier.val();
        self.stall.next.busy_units = self.congestion.val().busy_units;

        if self.reset.val() {
            self.chosen.d.next.valid = false;
            self.issuing.d.next = 0.into();
            self.hazard_free.d.next = 0.into();
        }
    }
}
