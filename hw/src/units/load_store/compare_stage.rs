use heddle_isa::abi::WINDOW_BYTES;

use super::{Access, LaneAccess, Relations};
use crate::prelude::*;

/// Compares each lane's address with every other's, to find which can be served together. It takes
/// one cycle.
///
/// In global and local memory, lanes go together if they share a line. In shared memory they may
/// want one word of each bank, which is broadcast to all that want it. Atomics on one word go one after
/// another, and so do all of those that need the serial unit.
///
/// The columns hold the words of only a half of the lanes if they move 64 bits each, and of a quarter
/// if they move 128. Lanes in different halves, or quarters, never go together, except in local memory.
#[derive(LogicBlock, Default)]
pub struct CompareStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The outputs are taken, and so are the inputs.
    pub advance: Signal<In, Bit>,
    pub has_beat: Signal<In, Bit>,
    pub beat: Signal<In, Access>,
    pub beat_lanes: Vec<Signal<In, LaneAccess>>,

    pub has_access: Signal<Out, Bit>,
    pub access: Signal<Out, Access>,
    pub lanes: Vec<Signal<Out, LaneAccess>>,
    /// By lane. They mean nothing for a bad address.
    pub relations: Vec<Signal<Out, Relations>>,

    valid: DFF<Bit>,
    held: DFF<Access>,
    held_lanes: Vec<DFF<LaneAccess>>,
    held_relations: Vec<DFF<Relations>>,
    own: Signal<Local, LaneAccess>,
    lower: Signal<Local, LaneAccess>,
    difference: Signal<Local, Word>,
    atomic: Signal<Local, Bit>,
    serial: Signal<Local, Bit>,
    /// The bits of a lane's quarter that keep it from other lanes.
    quarter_bits: Signal<Local, Bits<2>>,
    apart: Signal<Local, Bit>,
    same_line: Signal<Local, Bit>,
    same_word: Signal<Local, Bit>,
    joins: Signal<Local, Bit>,
    found: Signal<Local, Relations>,
    /// The bits of an address that pick a bank.
    bank_bits: Param<Word>,
    /// The bits that tell the lines of good addresses apart, in all three spaces.
    line_bits: Param<Word>,
    /// By lane: a line of local memory holds the same word of eight threads.
    local_lines: Vec<Param<Bits<2>>>,
    /// By lane: its quarter of the columns.
    quarters: Vec<Param<Bits<2>>>,
    unrelated: Param<Relations>,
    tag: Tag<Self>,
}

impl CompareStage {
    /// `config` is [`widened`](super::widened).
    pub fn new(config: &Config) -> Self {
        let lanes = config.lanes();
        let columns = by::Column::count(config);
        let reach = config.memory_bytes().max(2 * WINDOW_BYTES);
        Self {
            beat_lanes: many(lanes),
            lanes: many(lanes),
            relations: many(lanes),
            held_lanes: many(lanes),
            held_relations: many(lanes),
            bank_bits: Param::number((columns - 1) * 4),
            line_bits: Param::number(
                (reach.next_power_of_two() - 4 * sector_words(config)) | 1 << 31,
            ),
            local_lines: each(lanes, |lane| Param::number(lane / 8)),
            quarters: each(lanes, |lane| Param::number(4 * lane / columns)),
            ..Self::default()
        }
    }
}

impl Logic for CompareStage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, valid, held);
        self.has_access.next = self.valid.q.val();
        self.access.next = self.held.q.val();
        if self.advance.val() {
            self.valid.d.next = self.has_beat.val();
            self.held.d.next = self.beat.val();
        }
        if self.reset.val() {
            self.valid.d.next = false;
        }

        self.atomic.next = self.beat.val().kind == AccessKind::Atomic;
        self.serial.next = (self.beat.val().operation == AtomicOperation::FloatAdd)
            | (self.beat.val().operation == AtomicOperation::Increment)
            | (self.beat.val().operation == AtomicOperation::Decrement);
        self.quarter_bits.next = self.beat.val().span;
        if self.beat.val().span == 1 {
            self.quarter_bits.next = 0b10.into();
        }
        for lane in 0..self.lanes.len() {
            self.own.next = self.beat_lanes[lane].val();
            self.found.next = self.unrelated.val();
            for other in 0..self.lanes.len() {
                if other < lane {
                    self.lower.next = self.beat_lanes[other].val();
                    self.difference.next = self.own.val().address ^ self.lower.val().address;
                    self.apart.next = self.serial.val()
                        | ((self.own.val().space != Space::Local)
                            & ((self.quarters[lane].val() ^ self.quarters[other].val())
                                & self.quarter_bits.val())
                            .any());
                    self.same_line.next = !(self.difference.val() & self.line_bits.val()).any();
                    self.same_word.next =
                        self.same_line.val() & !self.difference.val().get_bits::<3>(2).any();
                    self.found.next.rivals = self.found.val().rivals.replace_bit(
                        other,
                        self.apart.val()
                            | (self.own.val().space != Space::Shared)
                            | (self.lower.val().space != Space::Shared)
                            | !(self.difference.val() & self.bank_bits.val()).any(),
                    );
                    match self.own.val().space {
                        Space::Global => self.joins.next = self.same_line.val(),
                        Space::Local => {
                            self.joins.next = self.same_word.val()
                                & (self.local_lines[other].val() == self.local_lines[lane].val())
                        }
                        Space::Shared => self.joins.next = self.same_word.val(),
                    }
                    self.found.next.partners = (self.found.val().partners)
                        .replace_bit(other, self.joins.val() & !self.apart.val());
                    self.found.next.twins = self.found.val().twins.replace_bit(
                        other,
                        self.atomic.val()
                            & self.same_word.val()
                            & (self.own.val().space != Space::Local),
                    );
                }
            }

            self.held_relations[lane].clock.next = self.clock.val();
            self.held_relations[lane].d.next = self.held_relations[lane].q.val();
            self.held_lanes[lane].clock.next = self.clock.val();
            self.held_lanes[lane].d.next = self.held_lanes[lane].q.val();
            if self.advance.val() {
                self.held_relations[lane].d.next = self.found.val();
                self.held_lanes[lane].d.next = self.own.val();
            }
            self.lanes[lane].next = self.held_lanes[lane].q.val();
            self.relations[lane].next = self.held_relations[lane].q.val();
        }
    }
}
