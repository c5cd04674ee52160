use super::widened;
use crate::prelude::*;

/// Gathers beats until it has `shared_banks` threads, so that their addresses are compared together.
/// The last beat passes straight through. If there are as many lanes, it is plain wires.
#[derive(LogicBlock, Default)]
pub struct BeatWidener {
    pub clock: Signal<In, Clock>,
    pub narrow: Receiver<Beat>,
    pub narrow_operands: [Vec<Signal<In, Word>>; 3],
    pub wide: Sender<Beat>,
    pub wide_operands: [Vec<Signal<Out, Word>>; 3],

    /// By operand, and then by thread, for all but the last beat's.
    gathered: [Vec<DFF<Word>>; 3],
    /// By thread: its beat's first thread.
    beats: Vec<Param<ThreadId>>,
    operation: Signal<Local, Operation>,
    destination: Signal<Local, Destination>,
    /// The beat's place among those that are gathered.
    place: Signal<Local, ThreadId>,
    is_final: Signal<Local, Bit>,
    final_place: Param<ThreadId>,
    skips: Param<Bit>,
    /// The threads after a narrow beat's.
    later_lanes: Param<LaneMask>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl BeatWidener {
    pub fn new(config: &Config) -> Self {
        let (lanes, threads) = (config.lanes(), config.access_threads());
        Self {
            narrow_operands: std::array::from_fn(|_| many(lanes)),
            wide_operands: std::array::from_fn(|_| many(threads)),
            gathered: std::array::from_fn(|_| many(threads - lanes)),
            beats: each(threads, |thread| Param::number(thread / lanes * lanes)),
            final_place: Param::number(threads - lanes),
            skips: Param::new(config.skips_empty_beats()),
            later_lanes: Param::new(!low_bits(lanes)),
            geometry: Geometry::param(&widened(config)),
            ..Self::default()
        }
    }
}

impl Logic for BeatWidener {
    #[hdl_gen]
    fn update(&mut self) {
        self.place.next = self.narrow.payload.val().first_thread & self.final_place.val();
        self.operation.next = self.narrow.payload.val().operation;
        self.destination.next = self.operation.val().destination;
        self.wide.payload.next = self.narrow.payload.val();
        if self.final_place.val().any() {
            self.wide.payload.next.first_thread =
                self.narrow.payload.val().first_thread & self.geometry.val().last_beat;
            self.wide.payload.next.lanes = self.geometry.val().all_lanes
                & (self.operation.val().execute_mask >> self.wide.payload.val().first_thread);
        }
        self.is_final.next = (self.place.val() == self.final_place.val())
            | self.narrow.payload.val().last
            | ((self.skips.val() | self.destination.val().spread.any())
                & !((self.wide.payload.val().lanes >> self.place.val()) & self.later_lanes.val())
                    .any());
        self.wide.valid.next = self.narrow.valid.val() & self.is_final.val();
        self.narrow.ready.next = self.wide.ready.val() | !self.is_final.val();

        for operand in 0..3 {
            for thread in 0..self.beats.len() {
                self.wide_operands[operand][thread].next =
                    self.narrow_operands[operand][thread % self.narrow_operands[0].len()].val();
            }
            for thread in 0..self.gathered[0].len() {
                self.gathered[operand][thread].clock.next = self.clock.val();
                self.gathered[operand][thread].d.next = self.gathered[operand][thread].q.val();
                if self.narrow.valid.val() & (self.place.val() == self.beats[thread].val()) {
                    self.gathered[operand][thread].d.next =
                        self.wide_operands[operand][thread].val();
                }
                if self.place.val() != self.beats[thread].val() {
                    self.wide_operands[operand][thread].next =
                        self.gathered[operand][thread].q.val();
                }
            }
        }
    }
}
