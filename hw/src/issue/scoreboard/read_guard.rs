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
    /// By collector: an instruction's reads are assured.
    pub collected: Vec<Signal<In, WarpEvent>>,
    /// Shows both from the next cycle on.
    pub reading: Signal<Out, WarpSet>,

    event: Signal<Local, WarpEvent>,
    set: Signal<Local, WarpSet>,
    warps: DFF<WarpSet>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl ReadGuard {
    pub fn new(config: &Config) -> Self {
        Self {
            collected: many(config.collectors()),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for ReadGuard {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, warps);
        self.reading.next = self.warps.q.val();
        self.set.next = self.warps.q.val();
        for collector in 0..self.collected.len() {
            self.event.next = self.collected[collector].val();
            if self.event.val().valid {
                self.set.next = self
                    .set
                    .val()
                    .replace_bit(self.event.val().warp.index(), false);
            }
        }
        if self.issued.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.issued.val().warp.index(), true);
        }
        self.warps.d.next = self.set.val() & self.all_warps.val();
        if self.reset.val() {
            self.warps.d.next = 0.into();
        }
    }
}
