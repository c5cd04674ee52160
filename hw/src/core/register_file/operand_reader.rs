use heddle_isa::BankLayout;

use super::{BeatPicker, RowRequest, Sources};
use crate::prelude::*;

/// What a beat adds to its register's bank: this mask of the beat's number.
pub(super) fn skew(config: &Config) -> Param<Bits<2>> {
    Param::number(3 * u32::from(config.bank_layout() == BankLayout::Skewed))
}

/// One of a collector's ports to the banks. It asks for a row in each cycle: all the rows of one
/// operand, and then those of the next.
#[derive(LogicBlock, Default)]
pub struct OperandReader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// It has started on its last operand. This comes from a register.
    pub ready: Signal<Out, Bit>,
    /// An instruction comes, and is read from the next cycle on. Only while it is `ready`.
    pub accept: Signal<In, Bit>,
    pub sources: Signal<In, Sources>,
    /// A bit for each of `a`, `b` and `c`: the collector has room for another row of it.
    pub room: Signal<In, Bits<3>>,

    pub read: Signal<Out, RowRequest>,
    /// The bit of the operand that `read` is for.
    pub operand: Signal<Out, Bits<3>>,
    pub granted: Signal<In, Bit>,
    /// In the next cycle `read` moves on to a new operand.
    pub next_operand: Signal<Out, Bit>,

    /// The operands that it has yet to start.
    waiting: DFF<Sources>,
    request: DFF<RowRequest>,
    current: DFF<Bits<3>>,
    /// Of the current operand: its first row's place, its beats, and that `request` is for the last.
    register: DFF<Location>,
    beats: DFF<ThreadMask>,
    is_last: DFF<Bit>,
    picker: BeatPicker,

    source: Signal<Local, Sources>,
    /// The next row is another operand's.
    turns: Signal<Local, Bit>,
    chosen: Signal<Local, Bits<3>>,
    location: Signal<Local, Location>,
    /// The operands that it reads, and the first of them.
    served: Param<Bits<3>>,
    first_served: Param<Bits<3>>,
    skew: Param<Bits<2>>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl OperandReader {
    /// `served` has a bit for each of `a`, `b` and `c` that it reads. It ignores the others.
    pub fn new(config: &Config, served: u32) -> Self {
        Self {
            picker: BeatPicker::new(config),
            served: Param::number(served),
            first_served: Param::number(served & served.wrapping_neg()),
            skew: skew(config),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for OperandReader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, waiting, request, current, register, beats, is_last
        );
        self.ready.next = !(self.waiting.q.val().reads & self.served.val()).any();
        self.operand.next = self.current.q.val() & self.served.val();
        self.read.next = self.request.q.val();
        self.read.next.valid =
            self.request.q.val().valid & (self.operand.val() & self.room.val()).any();

        self.source.next = self.waiting.q.val();
        if self.ready.val() {
            self.source.next = self.sources.val();
            if !self.accept.val() {
                self.source.next.reads = 0.into();
            }
        }
        self.source.next.reads = self.source.val().reads & self.served.val();
        self.waiting.d.next = self.source.val();

        self.chosen.next = self.source.val().reads & !(self.source.val().reads - 1);
        if self.served.val() == self.first_served.val() {
            self.chosen.next = self.served.val();
        }
        self.location.next = self.source.val().c;
        if self.chosen.val().get_bit(0) {
            self.location.next = self.source.val().a;
        } else if self.chosen.val().get_bit(1) {
            self.location.next = self.source.val().b;
        }
        self.turns.next = !self.request.q.val().valid | self.is_last.q.val();
        self.picker.beats.next = self.source.val().beats;
        self.picker.from.next = 0.into();
        if !self.turns.val() {
            self.location.next = self.register.q.val();
            self.picker.beats.next = self.beats.q.val();
            self.picker.from.next = self.request.q.val().first_thread + self.geometry.val().step;
        }

        self.next_operand.next =
            !self.request.q.val().valid | (self.granted.val() & self.is_last.q.val());
        if self.next_operand.val() {
            self.request.d.next.valid = self.source.val().reads.any();
            self.waiting.d.next.reads = self.source.val().reads & !self.chosen.val();
            self.current.d.next = self.chosen.val();
            self.register.d.next = self.location.val();
            self.beats.d.next = self.source.val().beats;
        }
        self.location.next.bank = self.location.val().bank
            + (self.skew.val()
                & (self.picker.first_thread.val() >> self.geometry.val().lane_bits)
                    .get_bits::<2>(0));
        if !self.request.q.val().valid | self.granted.val() {
            self.request.d.next.location = self.location.val();
            self.request.d.next.first_thread = self.picker.first_thread.val();
            self.is_last.d.next = self.picker.last.val();
        }

        if self.reset.val() {
            self.request.d.next.valid = false;
            self.waiting.d.next.reads = 0.into();
        }
    }
}
