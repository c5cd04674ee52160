use crate::prelude::*;

/// Holds one item for a cycle, or until it is taken, and passes one each cycle.
///
/// `pop` comes straight from registers, and costs no logic. `push.ready` follows `pop.ready` within
/// the cycle.
#[derive(LogicBlock, Default)]
pub struct PipelineRegister<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Receiver<T>,
    pub pop: Sender<T>,

    occupied: DFF<Bit>,
    item: DFF<T>,
    tag: Tag<Self>,
}

impl<T: Synth> Logic for PipelineRegister<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, occupied, item);
        self.pop.valid.next = self.occupied.q.val();
        self.pop.payload.next = self.item.q.val();
        self.push.ready.next = !self.occupied.q.val() | self.pop.ready.val();
        if self.push.ready.val() {
            self.occupied.d.next = self.push.valid.val();
            self.item.d.next = self.push.payload.val();
        }
        if self.reset.val() {
            self.occupied.d.next = false;
        }
    }
}
