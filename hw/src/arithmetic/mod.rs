//! The arithmetic unit: the integer, FP32 and special-function pipes, behind one dispatch port and
//! one write port.

mod delay;
mod examiner;
mod factors;
mod gated_register;
mod lane;
mod wide_multiplier;
mod write_back;

pub use delay::Delay;
pub use examiner::{Examiner, LaneOperands, Order, Shift};
pub use factors::{FactorDecoder, FactorStage, Factors, Power};
pub use gated_register::GatedRegister;
pub use lane::{ArithmeticLane, Due, LaneResult};
pub use wide_multiplier::WideMultiplier;
pub use write_back::WriteBack;

use crate::float::{FloatControl, FloatDecoder};
use crate::integer::{IntegerControl, IntegerDecoder, ThreadTable};
use crate::prelude::*;
use crate::special::SpecialPipe;

/// The cycles after which a float or special beat is announced to the write-back. Its results
/// follow a cycle later.
const STAGES: usize = 9;

/// Takes a beat each cycle, or a special function's every fourth, and writes the results in order.
///
/// A float or special result is offered to the banks eleven cycles after its beat was taken. An
/// integer result is offered after five, unless an older beat is still in the later stages: then
/// it follows that beat through them. So no pipe stalls, and no two results arrive together.
#[derive(LogicBlock, Default)]
pub struct ArithmeticUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub numbering: Signal<In, ThreadNumbering>,

    /// An instruction's beats come in order, with no other's between them.
    pub beat: Receiver<Beat>,
    /// The rows of `a`, `b` and `c`.
    pub operands: [Vec<Signal<In, Word>>; 3],
    /// The beat is taken, by this pipe.
    pub integer_beat: Signal<Out, Bit>,
    pub float_beat: Signal<Out, Bit>,
    pub special_beat: Signal<Out, Bit>,

    pub write: Sender<RowWrite>,
    pub write_data: Vec<Signal<Out, Word>>,
    pub predicate_write: Signal<Out, PredicateWrite>,
    pub completion: Signal<Out, Completion>,

    operation: Signal<Local, Operation>,
    modifiers: Signal<Local, Modifiers>,
    taken: Signal<Local, Bit>,
    predicates: Signal<Local, LaneMask>,
    lane_operands: Signal<Local, LaneOperands>,
    /// Each action is decoded once, and the lanes take their control from these registers.
    factor_decoder: FactorDecoder,
    factors: DFF<Factors>,
    integer_decoder: IntegerDecoder,
    integer_control: DFF<IntegerControl>,
    float_decoder: FloatDecoder,
    float_control: DFF<FloatControl>,
    threads: ThreadTable,
    lanes: Vec<ArithmeticLane>,
    special: SpecialPipe,

    /// A bit for each stage that holds a beat.
    valid: DFF<Bits<STAGES>>,
    advanced: Signal<Local, Bits<STAGES>>,
    early_beat: Delay<Beat, 3>,
    late_beat: Delay<Beat, 6>,
    is_integer: Delay<Bit, 2>,
    /// The beat of three cycles ago is an integer one, and no older beat is left.
    leaves_early: DFF<Bit>,
    due: Signal<Local, Due>,
    result: Signal<Local, LaneResult>,
    write_back: WriteBack,
    tag: Tag<Self>,
}

impl ArithmeticUnit {
    pub fn new(config: &Config) -> Self {
        Self {
            operands: std::array::from_fn(|_| many(config.lanes())),
            write_data: many(config.lanes()),
            threads: ThreadTable::new(config),
            lanes: many(config.lanes()),
            special: SpecialPipe::new(config),
            write_back: WriteBack::new(config, STAGES as u32),
            ..Self::default()
        }
    }
}

impl Logic for ArithmeticUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            factors,
            integer_control,
            float_control,
            threads,
            special
        );
        clock!(self, clock, valid, early_beat, late_beat, write_back);
        clock!(self, clock, is_integer, leaves_early);
        self.operation.next = self.beat.payload.val().operation;
        self.beat.ready.next = self.write_back.has_room.val()
            & ((self.operation.val().pipe != Pipe::Special) | self.special.last_part.val());
        self.taken.next = self.beat.valid.val() & self.beat.ready.val();
        self.integer_beat.next = self.taken.val() & (self.operation.val().pipe == Pipe::Integer);
        self.float_beat.next = self.taken.val() & (self.operation.val().pipe == Pipe::Float);
        self.special_beat.next = self.taken.val() & (self.operation.val().pipe == Pipe::Special);

        self.modifiers.next = self.operation.val().modifiers;
        self.factor_decoder.action.next = self.operation.val().action;
        self.factor_decoder.modifiers.next = self.modifiers.val();
        self.factors.d.next = self.factor_decoder.factors.val();
        self.integer_decoder.action.next = self.operation.val().action;
        self.integer_decoder.modifiers.next = self.modifiers.val();
        self.integer_control.d.next = self.integer_decoder.control.val();
        self.float_decoder.action.next = self.operation.val().action;
        self.float_decoder.modifiers.next = self.modifiers.val();
        self.float_control.d.next = self.float_decoder.control.val();
        self.threads.numbering.next = self.numbering.val();
        self.threads.warp_in_block.next = self.operation.val().warp_in_block;
        self.threads.first_thread.next = self.beat.payload.val().first_thread;
        self.threads.special.next = self.modifiers.val().special;
        self.special.reset.next = self.reset.val();
        self.special.action.next = self.operation.val().action;
        self.special.take.next = self.beat.valid.val()
            & self.write_back.has_room.val()
            & (self.operation.val().pipe == Pipe::Special);
        self.predicates.next =
            self.operation.val().predicate >> self.beat.payload.val().first_thread;

        self.early_beat.early.next = self.beat.payload.val();
        self.late_beat.early.next = self.early_beat.late.val();
        self.is_integer.early.next = self.operation.val().pipe == Pipe::Integer;
        self.due.next.early_integer = self.leaves_early.q.val();
        self.operation.next = self.late_beat.late.val().operation;
        self.due.next.late_integer =
            self.valid.q.val().get_bit(8) & (self.operation.val().pipe == Pipe::Integer);
        self.due.next.float =
            self.valid.q.val().get_bit(8) & (self.operation.val().pipe == Pipe::Float);
        self.advanced.next = (self.valid.q.val() << 1)
            .replace_bit(0, self.taken.val())
            .replace_bit(
                3,
                self.valid.q.val().get_bit(2) & !self.leaves_early.q.val(),
            );
        self.valid.d.next = self.advanced.val();
        self.leaves_early.d.next = self.is_integer.late.val() & ((self.advanced.val() >> 2) == 1);
        if self.reset.val() {
            self.valid.d.next = 0.into();
            self.leaves_early.d.next = false;
        }

        self.write_back.reset.next = self.reset.val();
        self.write_back.valid.next = self.leaves_early.q.val() | self.valid.q.val().get_bit(8);
        self.write_back.beat.next = self.early_beat.late.val();
        if self.valid.q.val().get_bit(8) {
            self.write_back.beat.next = self.late_beat.late.val();
        }

        for lane in 0..self.lanes.len() {
            self.lane_operands.next.a = self.operands[0][lane].val();
            self.lane_operands.next.b = self.operands[1][lane].val();
            self.lane_operands.next.c = self.operands[2][lane].val();
            self.lane_operands.next.predicate = self.predicates.val().get_bit(lane);
            self.lanes[lane].clock.next = self.clock.val();
            self.lanes[lane].operands.next = self.lane_operands.val();
            self.lanes[lane].flush.next = self.modifiers.val().flush;
            self.lanes[lane].factors.next = self.factors.q.val();
            self.lanes[lane].integer_control.next = self.integer_control.q.val();
            self.lanes[lane].float_control.next = self.float_control.q.val();
            self.lanes[lane].special_register.next = self.threads.values[lane].val();
            self.lanes[lane].due.next = self.due.val();
            self.special.operands[lane].next = self.operands[0][lane].val();

            // Whichever of the two has no result gives zero.
            self.result.next = self.lanes[lane].result.val();
            self.result.next.value = self.result.val().value | self.special.results[lane].val();
            self.write_back.results[lane].next = self.result.val();
            self.write_data[lane].next = self.write_back.write_data[lane].val();
        }
        Sender::<RowWrite>::link(&mut self.write, &mut self.write_back.write);
        self.predicate_write.next = self.write_back.predicate_write.val();
        self.completion.next = self.write_back.completion.val();
    }
}
