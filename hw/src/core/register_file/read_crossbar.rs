use crate::common::Multiplexer;
use crate::ports::by::BANKS;
use crate::prelude::*;

/// Takes the banks' rows to the collectors. A bank is chosen a cycle before its row comes, so this
/// needs only two thirds of the logic of a plain [`Crossbar`](crate::common::Crossbar).
#[derive(LogicBlock, Default)]
pub struct ReadCrossbar {
    pub clock: Signal<In, Clock>,
    /// By collector: the bank that it is to show in the next cycle.
    pub select: Vec<Signal<In, Bits<2>>>,
    /// By bank and lane.
    pub inputs: [Vec<Signal<In, Word>>; 4],
    /// These two are by collector and lane.
    pub outputs: Vec<Vec<Signal<Out, Word>>>,

    pickers: Vec<Vec<Multiplexer<32>>>,
    chosen: Signal<Local, Bits<2>>,
    tag: Tag<Self>,
}

impl ReadCrossbar {
    pub fn new(config: &Config) -> Self {
        let (collectors, lanes) = (config.collectors(), config.lanes());
        Self {
            select: many(collectors),
            inputs: std::array::from_fn(|_| many(lanes)),
            outputs: each(collectors, |_| many(lanes)),
            pickers: each(collectors, |_| each(lanes, |_| Multiplexer::new(BANKS))),
            ..Self::default()
        }
    }
}

impl Logic for ReadCrossbar {
    #[hdl_gen]
    fn update(&mut self) {
        for collector in 0..self.select.len() {
            self.chosen.next = self.select[collector].val();
            for lane in 0..self.inputs[0].len() {
                self.pickers[collector][lane].clock.next = self.clock.val();
                self.pickers[collector][lane].choice.next = bit_cast::<5, 2>(self.chosen.val());
                for bank in 0..4 {
                    self.pickers[collector][lane].inputs[bank].next = self.inputs[bank][lane].val();
                }
                self.outputs[collector][lane].next = self.pickers[collector][lane].picked.val();
            }
        }
    }
}
