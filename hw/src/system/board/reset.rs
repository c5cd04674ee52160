use super::Synchroniser;
use crate::prelude::*;

/// Makes the board's two resets. Both are high from power-up, and last at least 64 cycles, in which
/// the SDRAM finishes the lines under way.
#[derive(LogicBlock, Default)]
pub struct ResetSequencer {
    pub clock: Signal<In, Clock>,
    /// Asynchronous.
    pub pin: Signal<In, Bit>,
    /// Resets the core but not the link.
    pub restart: Signal<In, Bit>,

    /// For everything.
    pub reset: Signal<Out, Bit>,
    /// With `reset`, and from the cycle after `restart`.
    pub core_reset: Signal<Out, Bit>,

    released: Synchroniser<Bit>,
    since_release: DFF<Bits<7>>,
    since_restart: DFF<Bits<7>>,
    core_running: DFF<Bit>,
    tag: Tag<Self>,
}

impl Logic for ResetSequencer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, released);
        dff_setup!(self, clock, since_release, since_restart, core_running);
        self.released.d.next = !self.pin.val();
        self.reset.next = !self.since_release.q.val().get_bit(6);
        if !self.released.q.val() {
            self.since_release.d.next = 0.into();
        } else if self.reset.val() {
            self.since_release.d.next = self.since_release.q.val() + 1;
        }

        self.core_reset.next = !self.core_running.q.val();
        self.core_running.d.next = self.since_restart.q.val().get_bit(6);
        if !self.since_restart.q.val().get_bit(6) {
            self.since_restart.d.next = self.since_restart.q.val() + 1;
        }
        if self.restart.val() | self.reset.val() | !self.released.q.val() {
            self.since_restart.d.next = 0.into();
            self.core_running.d.next = false;
        }
    }
}
