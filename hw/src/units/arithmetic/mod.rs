//! The arithmetic unit: the integer, FP32 and special-function pipes, behind one dispatch port and
//! one write port.

mod classifier;
mod factors;
pub mod float;
pub mod integer;
mod lane;
mod member_reader;
mod operands;
pub mod special;
pub mod strides;
mod wide_multiplier;

pub use classifier::OperandClassifier;
pub use factors::{FactorDecoder, FactorStage, Factors, Power};
use float::{FloatControl, FloatDecoder};
use heddle_isa::Opcode;
use integer::{IntegerControl, IntegerDecoder, ThreadTable};
pub use lane::{ArithmeticLane, Due};
pub use member_reader::MemberReader;
pub use operands::{LaneOperands, Order, Shift};
use special::{SpecialPipe, SpecialQueue};
use strides::StrideUnit;
pub use wide_multiplier::WideMultiplier;

use super::WriteBack;
use crate::common::Delay;
use crate::prelude::*;

pub(super) fn executes(opcode: Opcode) -> bool {
    use heddle_isa::Unit::{Float, Integer, Special};
    matches!(opcode.unit(), Integer | Float | Special)
}

/// The pipe that computes an opcode that this unit executes.
pub fn pipe(opcode: Opcode) -> Pipe {
    use Opcode::{BitReverse, LeadingZeros, PopulationCount};
    match (opcode.unit(), opcode) {
        (heddle_isa::Unit::Float, _) => Pipe::Float,
        (heddle_isa::Unit::Special, _) | (_, PopulationCount | LeadingZeros | BitReverse) => {
            Pipe::Special
        }
        _ => Pipe::Integer,
    }
}

/// The cycles after which a float or special beat is announced to the write-back. Its results
/// follow a cycle later.
const STAGES: usize = 9;

/// Takes a beat each cycle, or a special function's every fourth, and writes the results in order.
///
/// A float or special result is offered to the banks eleven cycles after its beat was taken. An
/// integer result is offered after five, unless an older beat is still in the later stages: then
/// it follows that beat through them. So no pipe stalls, and no two results arrive together.
///
/// With `special_queue`, a special function's beat is taken at once, and waits. It takes its place among
/// the results when its last part enters the special pipe, and no other beat can go in that cycle.
#[derive(LogicBlock, Default)]
pub struct ArithmeticUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub numbering: Signal<In, ThreadNumbering>,
    pub layout: Signal<In, ThreadLayout>,
    /// The banks must take each write at once.
    pub port: UnitPort,
    /// With a scalar path: what each bank is to add to that write.
    pub offsets: Bundle<by::Bank, Signal<Out, Word>>,
    /// An instruction that writes only a register will have done so in seven cycles, or sooner. The next
    /// instruction needs eight to get from the scoreboard to the banks.
    pub wakeup: Signal<Out, Completion>,
    pub predicate_write: Signal<Out, PredicateWrite>,
    /// With `divergence=its`.
    pub member_mask: Signal<Out, MemberMask>,
    pub counts: Signal<Out, Counts>,

    /// That of the beat on offer, and that of a beat in a later stage.
    operation: Signal<Local, Operation>,
    late_operation: Signal<Local, Operation>,
    modifiers: Signal<Local, Modifiers>,
    destination: Signal<Local, Destination>,
    location: Signal<Local, Location>,
    is_special: Signal<Local, Bit>,
    /// The integer or float lanes take the beat on offer.
    taken: Signal<Local, Bit>,
    /// The special pipe has a beat, and it takes that beat's last part.
    has_special: Signal<Local, Bit>,
    special_beat: Signal<Local, Beat>,
    special_ends: Signal<Local, Bit>,
    goes_early: Signal<Local, Bit>,
    beat: Signal<Local, Beat>,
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
    special_queue: Vec<SpecialQueue>,
    strides: Vec<StrideUnit>,

    /// A bit for each stage that holds an early beat, and for each that holds a late one.
    early: DFF<Bits<3>>,
    late: DFF<Bits<STAGES>>,
    /// The beats of three, four and nine cycles ago.
    early_beat: Delay<Beat, 3>,
    waking_beat: Delay<Beat, 1>,
    late_beat: Delay<Beat, 5>,
    due: Signal<Local, Due>,
    result: Signal<Local, LaneResult>,
    write_back: WriteBack,
    member_reader: Vec<MemberReader>,
    no_mask: Param<MemberMask>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl ArithmeticUnit {
    pub fn new(config: &Config) -> Self {
        Self {
            port: UnitPort::new(config),
            offsets: Interface::new(config),
            special_queue: only_if(config.has_special_queue(), || SpecialQueue::new(config)),
            strides: only_if(config.has_scalar_path(), || StrideUnit::new(config)),
            member_reader: only_if(config.has_independent_threads(), || {
                MemberReader::new(config)
            }),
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
        clock!(
            self,
            clock,
            early,
            late,
            early_beat,
            waking_beat,
            late_beat,
            write_back
        );

        // Which beat goes.
        self.operation.next = self.port.beat.payload.val().operation;
        self.is_special.next = self.operation.val().pipe == Pipe::Special;
        self.has_special.next = self.port.beat.valid.val() & self.is_special.val();
        self.special_beat.next = self.port.beat.payload.val();
        self.port.beat.ready.next = !self.is_special.val() | self.special.last_part.val();
        for lane in 0..self.lanes.len() {
            self.special.operands[lane].next = self.port.operands[0][lane].val();
        }
        for built in 0..self.special_queue.len() {
            self.special_queue[built].clock.next = self.clock.val();
            self.special_queue[built].reset.next = self.reset.val();
            self.special_queue[built].push.valid.next = self.has_special.val();
            self.special_queue[built].push.payload.next = self.port.beat.payload.val();
            self.special_queue[built].pop.ready.next = self.special.last_part.val();
            self.has_special.next = self.special_queue[built].pop.valid.val();
            self.special_beat.next = self.special_queue[built].pop.payload.val();
            self.port.beat.ready.next = !(self.has_special.val() & self.special.last_part.val());
            if self.is_special.val() {
                self.port.beat.ready.next = self.special_queue[built].push.ready.val();
            }
            for lane in 0..self.lanes.len() {
                self.special_queue[built].pushed_row[lane].next = self.port.operands[0][lane].val();
                self.special.operands[lane].next = self.special_queue[built].row[lane].val();
            }
        }
        self.special_ends.next = self.has_special.val() & self.special.last_part.val();
        self.taken.next =
            self.port.beat.valid.val() & self.port.beat.ready.val() & !self.is_special.val();
        self.counts.next = self.no_counts.val();
        self.counts.next.integer_beats =
            self.taken.val() & (self.operation.val().pipe == Pipe::Integer);
        self.counts.next.float_beats =
            self.taken.val() & (self.operation.val().pipe == Pipe::Float);
        self.counts.next.special_beats = self.special_ends.val();

        // What the pipes are to do with it.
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
        self.threads.first_thread.next = self.port.beat.payload.val().first_thread;
        self.threads.special.next = self.modifiers.val().special;
        self.special.reset.next = self.reset.val();
        self.late_operation.next = self.special_beat.val().operation;
        self.special.action.next = self.late_operation.val().action;
        self.special.take.next = self.has_special.val();
        self.predicates.next =
            self.operation.val().predicate >> self.port.beat.payload.val().first_thread;

        // When its results are due. An integer beat is early if no late one has gone in the last six cycles.
        self.early_beat.early.next = self.port.beat.payload.val();
        if self.special_ends.val() {
            self.early_beat.early.next = self.special_beat.val();
        }
        self.waking_beat.early.next = self.early_beat.late.val();
        self.late_beat.early.next = self.waking_beat.late.val();
        self.goes_early.next = self.taken.val()
            & (self.operation.val().pipe == Pipe::Integer)
            & !self.late.q.val().get_bits::<6>(0).any();
        self.early.d.next = (self.early.q.val() << 1).replace_bit(0, self.goes_early.val());
        self.late.d.next = (self.late.q.val() << 1).replace_bit(
            0,
            self.special_ends.val() | (self.taken.val() & !self.goes_early.val()),
        );
        if self.reset.val() {
            self.early.d.next = 0.into();
            self.late.d.next = 0.into();
        }
        self.due.next.early_integer = self.early.q.val().get_bit(2);
        self.late_operation.next = self.late_beat.late.val().operation;
        self.due.next.late_integer =
            self.late.q.val().get_bit(8) & (self.late_operation.val().pipe == Pipe::Integer);
        self.due.next.float =
            self.late.q.val().get_bit(8) & (self.late_operation.val().pipe == Pipe::Float);

        self.beat.next = self.port.beat.payload.val();
        if self.late.q.val().get_bit(3) {
            self.beat.next = self.waking_beat.late.val();
        }
        self.late_operation.next = self.beat.val().operation;
        self.destination.next = self.late_operation.val().destination;
        self.wakeup.next.destination = self.destination.val();
        self.wakeup.next.valid = (self.goes_early.val() | self.late.q.val().get_bit(3))
            & self.beat.val().last
            & self.destination.val().predicate.all();

        self.beat.next = self.early_beat.late.val();
        if self.late.q.val().get_bit(8) {
            self.beat.next = self.late_beat.late.val();
        }
        self.write_back.reset.next = self.reset.val();
        self.write_back.valid.next = self.early.q.val().get_bit(2) | self.late.q.val().get_bit(8);
        self.write_back.beat.next = self.beat.val();

        self.late_operation.next = self.beat.val().operation;
        self.destination.next = self.late_operation.val().destination;
        self.location.next = self.destination.val().location;
        for bank in 0..self.offsets.len() {
            self.offsets[bank].next = 0.into();
        }
        for built in 0..self.strides.len() {
            self.strides[built].clock.next = self.clock.val();
            self.strides[built].layout.next = self.layout.val();
            self.strides[built].taken.next = self.taken.val();
            self.strides[built].operation.next = self.operation.val();
            self.strides[built].multiplier.next = self.lanes[0].multiplier_of_a.val();
            // A result for `rz` is not written, so another unit may have its banks.
            self.strides[built].early.next =
                self.due.val().early_integer & !self.destination.val().register.all();
            self.strides[built].late.next =
                self.due.val().late_integer & !self.destination.val().register.all();
            self.strides[built].first_bank.next = self.location.val().bank;
            for bank in 0..self.offsets.len() {
                self.offsets[bank].next = self.strides[built].offsets[bank].val();
            }
        }

        for lane in 0..self.lanes.len() {
            self.lane_operands.next.a = self.port.operands[0][lane].val();
            self.lane_operands.next.b = self.port.operands[1][lane].val();
            self.lane_operands.next.c = self.port.operands[2][lane].val();
            self.lane_operands.next.predicate = self.predicates.val().get_bit(lane);
            self.lanes[lane].clock.next = self.clock.val();
            self.lanes[lane].operands.next = self.lane_operands.val();
            self.lanes[lane].flush.next = self.modifiers.val().flush;
            self.lanes[lane].factors.next = self.factors.q.val();
            self.lanes[lane].integer_control.next = self.integer_control.q.val();
            self.lanes[lane].float_control.next = self.float_control.q.val();
            self.lanes[lane].special_register.next = self.threads.values[lane].val();
            self.lanes[lane].due.next = self.due.val();

            // Whichever of the two has no result gives zero.
            self.result.next = self.lanes[lane].result.val();
            self.result.next.value = self.result.val().value | self.special.results[lane].val();
            self.write_back.results[lane].next = self.result.val();
            self.port.write_data[lane].next = self.write_back.write_data[lane].val();
        }
        Sender::<RowWrite>::link(&mut self.port.write, &mut self.write_back.write);
        self.predicate_write.next = self.write_back.predicate_write.val();
        self.port.completion.next = self.write_back.completion.val();

        self.member_mask.next = self.no_mask.val();
        for built in 0..self.member_reader.len() {
            self.member_reader[built].clock.next = self.clock.val();
            self.member_reader[built].reset.next = self.reset.val();
            self.member_reader[built].taken.next = self.taken.val();
            self.member_reader[built].beat.next = self.port.beat.payload.val();
            Row::<In>::link(
                &mut self.port.operands[1],
                &mut self.member_reader[built].row,
            );
            self.member_mask.next = self.member_reader[built].mask.val();
        }
    }
}
