//! The FP64 unit.

mod lane;

use heddle_isa::Opcode;
pub use lane::DoubleLane;

use super::ieee::MULTIPLY_ADD_CYCLES;
use super::regroup::{DatapathShape, Regrouper};
use crate::common::ValidLine;
use crate::prelude::*;

/// Starts `fp64_lanes` threads in each cycle.
#[derive(LogicBlock, Default)]
pub struct DoubleUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: UnitPort,

    shell: Regrouper,
    lanes: Vec<DoubleLane>,
    busy: ValidLine<MULTIPLY_ADD_CYCLES>,
    low: Signal<Local, Word>,
    high: Signal<Local, Word>,
    tag: Tag<Self>,
}

impl DoubleUnit {
    pub fn new(config: &Config) -> Self {
        let shape = DatapathShape {
            width: config.fp64_lanes(),
            spans: Opcode::DoubleMultiplyAdd.spans(),
            slots: if config.fp64_lanes() < 8 { 4 } else { 8 },
            groups: MULTIPLY_ADD_CYCLES as u32 + 1,
        };
        Self {
            port: UnitPort::new(config),
            shell: Regrouper::new(config, shape),
            lanes: each(shape.width, |_| DoubleLane::new()),
            ..Self::default()
        }
    }
}

impl Logic for DoubleUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, shell, busy);
        self.shell.reset.next = self.reset.val();
        self.busy.reset.next = self.reset.val();
        UnitPort::link(&mut self.port, &mut self.shell.port);
        self.shell.group.ready.next = true;
        self.busy.early.next = self.shell.group.valid.val();
        self.shell.arrives.next = self.busy.late.val();

        for lane in 0..self.lanes.len() {
            self.lanes[lane].clock.next = self.clock.val();
            self.lanes[lane].valid.next = self.shell.group.valid.val();
            self.lanes[lane].operation.next = self.shell.group.payload.val().operation;
            for source in 0..3 {
                self.low.next = self.shell.sources[2 * source][lane].val();
                self.high.next = self.shell.sources[2 * source + 1][lane].val();
                self.lanes[lane].sources[source].next = (bit_cast::<64, 32>(self.high.val()) << 32)
                    | bit_cast::<64, 32>(self.low.val());
            }
            self.shell.results[0][lane].next = self.lanes[lane].result.val().get_bits::<32>(0);
            self.shell.results[1][lane].next = self.lanes[lane].result.val().get_bits::<32>(32);
        }
    }
}
