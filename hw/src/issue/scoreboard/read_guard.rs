use crate::prelude::*;

/// The write-after-read guard: knows which warps have an instruction that is still to read a
/// register.
///
/// Collectors finish in any order, so a later instruction could otherwise overwrite a register
/// before an earlier one has read it. A warp therefore sends nothing more to the collectors until
/// its last instruction's reads are assured: made, or under way at a row a cycle, which no write can
/// overtake. Predicates are read at issue, and need no guard.
#[derive(LogicBlock, Default)]
pub struct ReadGuard {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// An instruction that reads a register issues.
    pub issued: Signal<In, WarpEvent>,
    /// With `issue_width=2`: it is a pair, and both read.
    pub twice: Signal<In, Bit>,
    /// By collector: an instruction's reads are assured.
    pub collected: Vec<Signal<In, WarpEvent>>,
    /// Shows both from the next cycle on.
    pub reading: Signal<Out, WarpSet>,

    event: Signal<Local, WarpEvent>,
    set: Signal<Local, WarpSet>,
    warps: DFF<WarpSet>,
    /// The warps that have two instructions reading.
    pairs: DFF<WarpSet>,
    next_pairs: Signal<Local, WarpSet>,
    is_dual: Param<Bit>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl ReadGuard {
    pub fn new(config: &Config) -> Self {
        Self {
            collected: many(config.collectors()),
            is_dual: Param::new(config.issue_width() > 1),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for ReadGuard {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, warps, pairs);
        self.reading.next = self.warps.q.val();
        self.set.next = self.warps.q.val();
        self.next_pairs.next = 0.into();
        if self.is_dual.val() {
            self.next_pairs.next = self.pairs.q.val();
        }
        for collector in 0..self.collected.len() {
            self.event.next = self.collected[collector].val();
            if self.event.val().valid {
                self.set.next = self.set.val().replace_bit(
                    self.event.val().warp.index(),
                    self.is_dual.val()
                        & self.next_pairs.val().get_bit(self.event.val().warp.index()),
                );
                self.next_pairs.next =
                    (self.next_pairs.val()).replace_bit(self.event.val().warp.index(), false);
            }
        }
        if self.issued.val().valid {
            self.set.next = (self.set.val()).replace_bit(self.issued.val().warp.index(), true);
            self.next_pairs.next = (self.next_pairs.val())
                .replace_bit(self.issued.val().warp.index(), self.twice.val());
        }
        self.warps.d.next = self.set.val() & self.all_warps.val();
        self.pairs.d.next = self.next_pairs.val() & self.all_warps.val();
        if self.reset.val() {
            self.warps.d.next = 0.into();
            self.pairs.d.next = 0.into();
        }
    }
}
