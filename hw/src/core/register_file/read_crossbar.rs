use super::reader_count;
use crate::common::Multiplexer;
use crate::ports::by::BANKS;
use crate::prelude::*;

/// Takes the banks' rows to the collectors. A bank is chosen a cycle before its row comes, so this
/// needs only two thirds of the logic of a plain [`Crossbar`](crate::common::Crossbar).
#[derive(LogicBlock, Default)]
pub struct ReadCrossbar {
    pub clock: Signal<In, Clock>,
    /// By reader: the bank that it is to show in the next cycle.
    pub select: Vec<Signal<In, Bits<2>>>,
    /// By bank and lane.
    pub inputs: [Vec<Signal<In, Word>>; 4],
    /// These two are by reader and lane.
    pub outputs: Vec<Vec<Signal<Out, Word>>>,

    pickers: Vec<Vec<Multiplexer<32>>>,
    chosen: Signal<Local, Bits<2>>,
    tag: Tag<Self>,
}

impl ReadCrossbar {
    pub fn new(config: &Config) -> Self {
        let (readers, lanes) = (reader_count(config), config.lanes());
        Self {
            select: many(readers),
            inputs: std::array::from_fn(|_| many(lanes)),
            outputs: each(readers, |_| many(lanes)),
            pickers: each(readers, |_| each(lanes, |_| Multiplexer::new(BANKS))),
            ..Self::default()
        }
    }
}

impl Logic for ReadCrossbar {
    #[hdl_gen]
    fn update(&mut self) {
        for reader in 0..self.select.len() {
            self.chosen.next = self.select[reader].val();
            for lane in 0..self.inputs[0].len() {
                self.pickers[reader][lane].clock.next = self.clock.val();
                self.pickers[reader][lane].choice.next = bit_cast::<5, 2>(self.chosen.val());
                for bank in 0..4 {
                    self.pickers[reader][lane].inputs[bank].next = self.inputs[bank][lane].val();
                }
                self.outputs[reader][lane].next = self.pickers[reader][lane].picked.val();
            }
        }
    }
}
