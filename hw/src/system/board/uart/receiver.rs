use super::{BitPhase, Options, WHOLE_BIT, phase_per_cycle};
use crate::board::Synchroniser;
use crate::prelude::*;

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ReceivedByte {
    pub valid: Bit,
    pub data: Bits<8>,
}

/// Samples each bit in its middle.
///
/// A byte starts at a falling edge, so a line that stays low gives nothing. Nor does a glitch
/// shorter than half a bit, or a byte with no stop bit.
#[derive(LogicBlock, Default)]
pub struct UartReceiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Asynchronous.
    pub line: Signal<In, Bit>,
    /// For one cycle, from the middle of the stop bit.
    pub byte: Signal<Out, ReceivedByte>,

    level: Synchroniser<Bit>,
    was_high: DFF<Bit>,
    receiving: DFF<Bit>,
    phase: DFF<BitPhase>,
    /// 0 is the start bit, and 9 the stop bit.
    position: DFF<Bits<4>>,
    data: DFF<Bits<8>>,
    complete: DFF<Bit>,
    first_phase: Param<BitPhase>,
    per_cycle: Param<BitPhase>,
    tag: Tag<Self>,
}

impl UartReceiver {
    pub fn new(options: &Options) -> Self {
        let per_cycle = phase_per_cycle(options);
        Self {
            // Seeing the edge takes a cycle, and so does seeing the carry.
            first_phase: Param::number(WHOLE_BIT / 2 + 2 * per_cycle),
            per_cycle: Param::number(per_cycle),
            ..Self::default()
        }
    }
}

impl Logic for UartReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, level);
        dff_setup!(
            self, clock, was_high, receiving, phase, position, data, complete
        );
        self.level.d.next = self.line.val();
        self.was_high.d.next = self.level.q.val();
        self.byte.next.valid = self.complete.q.val();
        self.byte.next.data = self.data.q.val();

        self.complete.d.next = false;
        self.phase.d.next = self.phase.q.val().replace_bit(20, false) + self.per_cycle.val();
        if !self.receiving.q.val() {
            self.receiving.d.next = self.was_high.q.val() & !self.level.q.val();
            self.phase.d.next = self.first_phase.val();
            self.position.d.next = 0.into();
        } else if self.phase.q.val().get_bit(20) {
            self.position.d.next = self.position.q.val() + 1;
            if self.position.q.val() == 0 {
                self.receiving.d.next = !self.level.q.val();
            } else if self.position.q.val() == 9 {
                self.receiving.d.next = false;
                self.complete.d.next = self.level.q.val();
            } else {
                self.data.d.next = (self.data.q.val() >> 1).replace_bit(7, self.level.q.val());
            }
        }
        if self.reset.val() {
            self.receiving.d.next = false;
        }
    }
}
