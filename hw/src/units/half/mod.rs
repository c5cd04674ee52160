//! The half-precision unit, for f16 and bf16.

mod lane;

pub use lane::HalfLane;

use super::WriteBack;
use super::ieee::MULTIPLY_ADD_CYCLES;
use crate::common::{Delay, ValidLine};
use crate::prelude::*;

/// [`WriteBack`] takes a beat a cycle ahead of its results.
const BEAT_CYCLES: usize = MULTIPLY_ADD_CYCLES - 1;

/// Takes a beat in each cycle, and works on both halves of each thread's registers.
#[derive(LogicBlock, Default)]
pub struct HalfUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: UnitPort,

    /// By lane: the low half, and the high.
    lanes: Vec<Vec<HalfLane>>,
    busy: ValidLine<BEAT_CYCLES>,
    beats: Delay<Beat, BEAT_CYCLES>,
    write_back: WriteBack,
    starts: Signal<Local, Bit>,
    low: Signal<Local, Bits<16>>,
    high: Signal<Local, Bits<16>>,
    result: Signal<Local, LaneResult>,
    tag: Tag<Self>,
}

impl HalfUnit {
    pub fn new(config: &Config) -> Self {
        Self {
            port: UnitPort::new(config),
            lanes: each(config.lanes(), |_| each(2, |_| HalfLane::new())),
            write_back: WriteBack::new(config, BEAT_CYCLES as u32),
            ..Self::default()
        }
    }
}

impl Logic for HalfUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, busy, beats, write_back);
        self.busy.reset.next = self.reset.val();
        self.write_back.reset.next = self.reset.val();
        self.port.beat.ready.next = self.write_back.has_room.val();
        self.starts.next = self.port.beat.valid.val() & self.write_back.has_room.val();
        self.busy.early.next = self.starts.val();
        self.beats.early.next = self.port.beat.payload.val();
        self.write_back.valid.next = self.busy.late.val();
        self.write_back.beat.next = self.beats.late.val();

        self.result.next.flag = false;
        for lane in 0..self.lanes.len() {
            for half in 0..2 {
                self.lanes[lane][half].clock.next = self.clock.val();
                self.lanes[lane][half].valid.next = self.starts.val();
                self.lanes[lane][half].operation.next = self.port.beat.payload.val().operation;
                self.lanes[lane][half].single.next = self.port.operands[half][lane].val();
                for source in 0..3 {
                    self.lanes[lane][half].sources[source].next = self.port.operands[source][lane]
                        .val()
                        .get_bits::<16>(16 * half);
                }
            }
            self.low.next = self.lanes[lane][0].result.val();
            self.high.next = self.lanes[lane][1].result.val();
            self.result.next.value =
                (bit_cast::<32, 16>(self.high.val()) << 16) | bit_cast::<32, 16>(self.low.val());
            if self.lanes[lane][0].widens.val() {
                self.result.next.value = self.lanes[lane][0].wide.val();
            }
            self.write_back.results[lane].next = self.result.val();
            self.port.write_data[lane].next = self.write_back.write_data[lane].val();
        }
        Sender::<RowWrite>::link(&mut self.port.write, &mut self.write_back.write);
        self.port.completion.next = self.write_back.completion.val();
    }
}
