use crate::prelude::*;

/// Follows which stages of a pipeline that never stalls hold something. Unlike a [`Delay`](super::Delay), it can be emptied.
#[derive(LogicBlock, Default)]
pub struct ValidLine<const CYCLES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub early: Signal<In, Bit>,
    pub late: Signal<Out, Bit>,

    stages: DFF<Bits<CYCLES>>,
    tag: Tag<Self>,
}

impl<const CYCLES: usize> Logic for ValidLine<CYCLES> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, stages);
        for stage in 0..CYCLES {
            self.late.next = self.stages.q.val().get_bit(stage);
        }
        self.stages.d.next = (self.stages.q.val() << 1).replace_bit(0, self.early.val());
        if self.reset.val() {
            self.stages.d.next = 0.into();
        }
    }
}
