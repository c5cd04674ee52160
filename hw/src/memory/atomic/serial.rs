use crate::prelude::*;
use crate::units::arithmetic::float::FloatAdder;

/// The atomics that are too costly to build for every word: the float sum, `inc` and `dec`. They go
/// one thread at a time.
#[derive(LogicBlock, Default)]
pub struct SerialAlu {
    pub clock: Signal<In, Clock>,
    pub operation: Signal<In, AtomicOperation>,
    /// Subnormal floats count as zeros.
    pub flush: Signal<In, Bit>,
    pub old: Signal<In, Word>,
    pub operand: Signal<In, Word>,
    /// Valid once the inputs have been steady for [`SerialAlu::LATENCY`] clock edges.
    pub result: Signal<Out, Word>,

    held_old: DFF<Word>,
    held_operand: DFF<Word>,
    adder: FloatAdder,
    increments: Signal<Local, Bit>,
    /// The old word is above the operand. For an increment, it may also be equal.
    above: DFF<Bit>,
    step: Signal<Local, Word>,
    outcome: DFF<Word>,
    tag: Tag<Self>,
}

impl SerialAlu {
    pub const LATENCY: u32 = FloatAdder::LATENCY + 2;
}

impl Logic for SerialAlu {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, held_old, held_operand, adder, above, outcome);
        self.held_old.d.next = self.old.val();
        self.held_operand.d.next = self.operand.val();
        self.adder.a.next = self.held_old.q.val();
        self.adder.b.next = self.held_operand.q.val();
        self.adder.flush.next = self.flush.val();

        self.increments.next = self.operation.val() == AtomicOperation::Increment;
        self.above.d.next = (bit_cast::<33, 32>(self.held_old.q.val()) << 1)
            .replace_bit(0, self.increments.val())
            > (bit_cast::<33, 32>(self.held_operand.q.val()) << 1);
        self.step.next = 0xffff_ffff_u64.into();
        if self.increments.val() {
            self.step.next = 1.into();
        }
        self.outcome.d.next = self.held_old.q.val() + self.step.val();
        if self.increments.val() & self.above.q.val() {
            self.outcome.d.next = 0.into();
        } else if !self.increments.val() & (self.above.q.val() | !self.held_old.q.val().any()) {
            self.outcome.d.next = self.held_operand.q.val();
        }

        if self.operation.val() == AtomicOperation::FloatAdd {
            self.outcome.d.next = self.adder.sum.val();
        }
        self.result.next = self.outcome.q.val();
    }
}
