use crate::common::Delay;
use crate::prelude::*;

/// A warp's second instruction can be picked at once, since its first is on its way.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Follower {
    pub valid: Bit,
    pub warp: WarpId,
    pub unit: UnitSet,
}

/// With `issue_ahead`: sees in cycle 1 that a warp is sure to go straight on, and lets it do so before
/// the instruction has taken effect in cycle 4.
///
/// After the first of an independent pair, the second follows. After the last, the next pair is fetched.
#[derive(LogicBlock, Default)]
pub struct RunAhead {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// In cycle 1.
    pub selected: Signal<In, WarpPc>,
    pub instruction: Signal<In, Decoded>,
    pub reconvergence_pc: Signal<In, Pc>,
    pub interleaving: Signal<In, WarpSet>,
    /// The second of the pair, which is for `second_unit`, may follow. Or it goes in this same cycle.
    pub may_follow: Signal<In, Bit>,
    pub second_unit: Signal<In, UnitSet>,
    pub takes_pair: Signal<In, Bit>,

    /// In cycle 2.
    pub follower: Signal<Out, Follower>,
    pub refill: Signal<Out, WarpEvent>,
    /// In cycle 4: there was a `refill`.
    pub has_refilled: Signal<Out, Bit>,

    following: DFF<Follower>,
    refilling: DFF<Bit>,
    refilled: Delay<Bit, 2>,
    tag: Tag<Self>,
}

impl Logic for RunAhead {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, following, refilling, refilled);
        self.following.d.next.valid = self.may_follow.val() & !self.reset.val();
        self.following.d.next.warp = self.selected.val().warp;
        self.following.d.next.unit = self.second_unit.val();
        self.refilling.d.next = self.selected.val().valid
            & !self.reset.val()
            & (self.selected.val().pc.get_bit(0) | self.takes_pair.val())
            & self.instruction.val().unit.any()
            & (self.instruction.val().action != Action::Synchronize)
            & !self
                .interleaving
                .val()
                .get_bit(self.selected.val().warp.index())
            & (((self.selected.val().pc | 1) + 1) != self.reconvergence_pc.val());
        self.refilled.early.next = self.refilling.q.val();

        self.follower.next = self.following.q.val();
        self.refill.next.valid = self.refilling.q.val();
        self.refill.next.warp = self.following.q.val().warp;
        self.has_refilled.next = self.refilled.late.val();
    }
}
