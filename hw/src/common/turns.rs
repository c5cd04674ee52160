use super::RoundRobin;
use crate::prelude::*;

/// Lets several clients use one thing in turn. A client keeps its turn until it has finished, or
/// no longer asks.
#[derive(LogicBlock, Default)]
pub struct Turns {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A bit for each client.
    pub requests: Signal<In, Bits<64>>,
    /// The turn ends with this cycle.
    pub finished: Signal<In, Bit>,
    /// Whose turn it is, straight from a register. With one client it is a constant.
    pub holder: Signal<Out, Bits<6>>,

    picker: RoundRobin,
    current: DFF<Bits<6>>,
    ends: Signal<Local, Bit>,
    number_mask: Param<Bits<6>>,
    tag: Tag<Self>,
}

impl Turns {
    pub fn new(clients: u32) -> Self {
        Self {
            picker: RoundRobin::new(clients),
            number_mask: Param::number(clients.next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for Turns {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, picker);
        dff_setup!(self, clock, current);
        self.holder.next = self.current.q.val() & self.number_mask.val();
        self.ends.next =
            self.finished.val() | !self.requests.val().get_bit(self.holder.val().index());
        self.picker.reset.next = self.reset.val();
        self.picker.requests.next = self.requests.val();
        self.picker.take.next = self.ends.val();
        if self.ends.val() & self.picker.any.val() {
            self.current.d.next = self.picker.choice.val();
        }
        if self.reset.val() {
            self.current.d.next = 0.into();
        }
    }
}
