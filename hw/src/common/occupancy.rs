use crate::prelude::*;

/// Counts the things that have entered some part of the design, and have not left it.
#[derive(LogicBlock, Default)]
pub struct Occupancy {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub enters: Signal<In, Bit>,
    pub leaves: Signal<In, Bit>,
    /// These three come from a register. The last says that exactly one place is left.
    pub empty: Signal<Out, Bit>,
    pub full: Signal<Out, Bit>,
    pub nearly_full: Signal<Out, Bit>,

    count: DFF<Bits<11>>,
    capacity: Param<Bits<11>>,
    mask: Param<Bits<11>>,
    tag: Tag<Self>,
}

impl Occupancy {
    /// `capacity` is from 1 to 1,024.
    pub fn new(capacity: u32) -> Self {
        Self {
            capacity: Param::number(capacity),
            mask: Param::new(low_bits(capacity.ilog2() + 1)),
            ..Self::default()
        }
    }
}

impl Logic for Occupancy {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, count);
        self.empty.next = !self.count.q.val().any();
        self.full.next = self.count.q.val() == self.capacity.val();
        self.nearly_full.next = self.count.q.val() == self.capacity.val() - 1;
        if self.enters.val() & !self.leaves.val() {
            self.count.d.next = (self.count.q.val() + 1) & self.mask.val();
        } else if self.leaves.val() & !self.enters.val() {
            self.count.d.next = (self.count.q.val() - 1) & self.mask.val();
        }
        if self.reset.val() {
            self.count.d.next = 0.into();
        }
    }
}
