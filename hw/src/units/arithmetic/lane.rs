use super::{FactorStage, Factors, LaneOperands, OperandClassifier, WideMultiplier};
use crate::common::{Delay, GatedRegister};
use crate::prelude::*;
use crate::units::arithmetic::float::{FloatControl, FloatLane};
use crate::units::arithmetic::integer::{IntegerControl, IntegerLane};

/// Which result a lane is to give in the next cycle. At most one is set; with none, it gives zero.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Due {
    /// The integer result of the operands of three cycles ago.
    pub early_integer: Bit,
    /// Either result of the operands of nine cycles ago.
    pub late_integer: Bit,
    pub float: Bit,
}

/// An integer lane and a float lane, with the first stage and the multiplier that they share. It
/// takes a thread each cycle and never stalls. Both work on every thread, and one result is used.
///
/// | Stage | Shared | [`IntegerLane`] | [`FloatLane`] |
/// |---|---|---|---|
/// | 0 | [`OperandClassifier`] | | |
/// | 1 | [`FactorStage`] | Compare | Choose the addend |
/// | 2, 3 | [`WideMultiplier`] | Choose the addend | Align it |
/// | 4 | | Add | Finish aligning |
/// | 5 to 10 | | Wait, if the result is late | Add, normalise and round |
#[derive(LogicBlock, Default)]
pub struct ArithmeticLane {
    pub clock: Signal<In, Clock>,
    pub operands: Signal<In, LaneOperands>,
    pub flush: Signal<In, Bit>,
    /// These four are for the previous cycle's operands.
    pub factors: Signal<In, Factors>,
    pub integer_control: Signal<In, IntegerControl>,
    pub float_control: Signal<In, FloatControl>,
    pub special_register: Signal<In, Bits<10>>,
    pub due: Signal<In, Due>,
    pub result: Signal<Out, LaneResult>,
    /// What the operands of two cycles ago multiply `a` by.
    pub multiplier_of_a: Signal<Out, Word>,

    classifier: OperandClassifier,
    factor_stage: FactorStage,
    multiplier: WideMultiplier,
    integer: IntegerLane,
    float: FloatLane,
    waiting: Delay<LaneResult, 5>,
    late_value: GatedRegister<32>,
    late_flag: DFF<Bit>,
    early: DFF<Bit>,
    tag: Tag<Self>,
}

impl Logic for ArithmeticLane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            classifier,
            factor_stage,
            multiplier,
            integer,
            float
        );
        clock!(self, clock, waiting, late_value, late_flag, early);
        self.classifier.operands.next = self.operands.val();
        self.classifier.flush.next = self.flush.val();

        self.factor_stage.factors.next = self.factors.val();
        self.factor_stage.words.next = self.classifier.words.val();
        self.factor_stage.shift.next = self.classifier.shift.val();
        for operand in 0..2 {
            self.factor_stage.floats[operand].next = self.classifier.floats[operand].val();
        }
        self.multiplier.x.next = self.factor_stage.x.val();
        self.multiplier.y.next = self.factor_stage.y.val();

        self.multiplier_of_a.next = self.factor_stage.y.val().get_bits::<32>(0);

        self.integer.control.next = self.integer_control.val();
        self.integer.words.next = self.classifier.words.val();
        self.integer.order.next = self.classifier.order.val();
        self.integer.special_register.next = self.special_register.val();
        self.integer.power.next = self.factor_stage.y.val().get_bits::<32>(0);
        self.integer.product.next = self.multiplier.product.val();

        self.float.control.next = self.float_control.val();
        for operand in 0..3 {
            self.float.floats[operand].next = self.classifier.floats[operand].val();
        }
        self.float.order.next = self.classifier.order.val();
        self.float.predicate.next = self.classifier.words.val().predicate;
        self.float.product.next = self.multiplier.product.val().get_bits::<48>(0);
        self.float.due.next = self.due.val().float;

        // Results that are not due are zero, so an OR chooses among them.
        self.waiting.early.next = self.integer.result.val();
        self.late_value.d.next = self.waiting.late.val().value;
        self.late_value.open.next = self.due.val().late_integer;
        self.late_flag.d.next = self.waiting.late.val().flag & self.due.val().late_integer;
        self.early.d.next = self.due.val().early_integer;
        self.result.next.value = self.late_value.q.val() | self.float.result.val().value;
        self.result.next.flag = self.late_flag.q.val() | self.float.result.val().flag;
        if self.early.q.val() {
            self.result.next.value = self.result.val().value | self.integer.result.val().value;
            self.result.next.flag = self.integer.result.val().flag;
        }
    }
}
