//! The special functions: `rcp`, `rsqrt`, `sqrt`, `ex2`, `lg2`, `sin` and `cos`, from the tables in
//! [`heddle_isa::special`]. The same lanes count and reverse bits.

mod bit_counter;
mod interpolator;
mod lane;
mod queue;
mod reducer;

pub use bit_counter::BitCounter;
pub use interpolator::{CurveId, Interpolator, Point};
pub use lane::SpecialLane;
pub use queue::SpecialQueue;
pub use reducer::{Reducer, Scaling};

use crate::prelude::*;

/// A quarter as many lanes as the other pipes have, or one. A beat passes through them in parts.
#[derive(LogicBlock, Default)]
pub struct SpecialPipe {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Takes the next part of a beat. `action` and `operands` stay as they are until its last.
    pub take: Signal<In, Bit>,
    pub action: Signal<In, Action>,
    pub operands: Vec<Signal<In, Word>>,
    /// The next part is a beat's last.
    pub last_part: Signal<Out, Bit>,
    /// The whole row, ten cycles after its last part was taken. In other cycles it is zero.
    pub results: Vec<Signal<Out, Word>>,

    lanes: Vec<SpecialLane>,
    part: DFF<Bits<2>>,
    /// A bit for each stage that holds a part, and for each that holds a last part.
    parts: DFF<Bits<10>>,
    last_parts: DFF<Bits<10>>,
    /// The results of the earlier parts. Each part enters at the top, and pushes the others down.
    gathered: Vec<DFF<Word>>,
    row: Vec<Signal<Local, Word>>,
    final_part: Param<Bits<2>>,
    tag: Tag<Self>,
    _parts: usize,
}

impl SpecialPipe {
    pub fn new(config: &Config) -> Self {
        let parts = config.lanes().min(4);
        let lanes = config.lanes() / parts;
        Self {
            operands: many(config.lanes()),
            results: many(config.lanes()),
            lanes: each(lanes, |_| SpecialLane::new()),
            gathered: many(config.lanes() - lanes),
            row: many(config.lanes()),
            final_part: Param::number(parts - 1),
            _parts: parts as usize,
            ..Self::default()
        }
    }
}

impl Logic for SpecialPipe {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, part);
        clock!(self, clock, parts, last_parts);
        self.last_part.next = self.part.q.val() == self.final_part.val();
        if self.take.val() {
            self.part.d.next = (self.part.q.val() + 1) & self.final_part.val();
        }
        self.parts.d.next = (self.parts.q.val() << 1).replace_bit(0, self.take.val());
        self.last_parts.d.next =
            (self.last_parts.q.val() << 1).replace_bit(0, self.take.val() & self.last_part.val());
        if self.reset.val() {
            self.part.d.next = 0.into();
            self.parts.d.next = 0.into();
            self.last_parts.d.next = 0.into();
        }

        for lane in 0..self.lanes.len() {
            self.lanes[lane].clock.next = self.clock.val();
            self.lanes[lane].action.next = self.action.val();
            self.lanes[lane].due.next = self.parts.q.val().get_bit(8) & !self.reset.val();
            self.lanes[lane].a.next = self.operands[lane].val();
            for part in 1..self._parts {
                if self.part.q.val().index() == part {
                    self.lanes[lane].a.next = self.operands[part * self.lanes.len() + lane].val();
                }
            }
            self.row[self.operands.len() - self.lanes.len() + lane].next =
                self.lanes[lane].result.val();
        }
        for thread in 0..self.gathered.len() {
            self.row[thread].next = self.gathered[thread].q.val();
        }
        for thread in 0..self.gathered.len() {
            self.gathered[thread].clock.next = self.clock.val();
            self.gathered[thread].d.next = self.gathered[thread].q.val();
            if self.parts.q.val().get_bit(9) {
                self.gathered[thread].d.next = self.row[thread + self.lanes.len()].val();
            }
        }
        for thread in 0..self.results.len() {
            self.results[thread].next = 0.into();
            if self.last_parts.q.val().get_bit(9) {
                self.results[thread].next = self.row[thread].val();
            }
        }
    }
}
