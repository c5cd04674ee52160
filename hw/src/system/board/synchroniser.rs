use crate::prelude::*;

/// Brings a value from another clock's logic into this clock's, two cycles late.
///
/// A register whose input changes just at the edge may take long to settle, and the second one
/// gives it a cycle. Each bit arrives by itself, so the bits must be unrelated, or change one at a
/// time as those of a Gray code do. `d` must come straight from a register.
#[derive(LogicBlock, Default)]
pub struct Synchroniser<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub d: Signal<In, T>,
    pub q: Signal<Out, T>,
    metastable: DFF<T>,
    settled: DFF<T>,
    tag: Tag<Self>,
}

impl<T: Synth> Logic for Synchroniser<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, metastable, settled);
        self.metastable.d.next = self.d.val();
        self.settled.d.next = self.metastable.q.val();
        self.q.next = self.settled.q.val();
    }
}
