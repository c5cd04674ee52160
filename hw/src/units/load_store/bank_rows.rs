use super::{Access, LaneAccess};
use crate::common::Multiplexer;
use crate::prelude::*;

/// Finds the row that each bank of shared memory is to use for a group. It takes one cycle.
#[derive(LogicBlock, Default)]
pub struct BankRows {
    pub clock: Signal<In, Clock>,
    pub group: Signal<In, Access>,
    pub lanes: Vec<Signal<In, LaneAccess>>,
    /// By bank. That of a bank which no lane wants may be any.
    pub rows: Vec<Signal<Out, Bits<15>>>,

    /// By lane.
    wanted: Vec<DFF<Bits<15>>>,
    /// These two are by bank.
    pickers: Vec<Multiplexer<15>>,
    banks: Vec<Param<Bits<5>>>,
    own: Signal<Local, LaneAccess>,
    word: Signal<Local, Bits<17>>,
    user: Signal<Local, ThreadId>,
    bank_bits: Param<Bits<3>>,
    /// The atomic unit compares rows, so no row of the RAM may have two numbers.
    row_mask: Param<Bits<15>>,
    tag: Tag<Self>,
}

impl BankRows {
    /// `config` is [`widened`](super::widened).
    pub fn new(config: &Config) -> Self {
        let (lanes, banks) = (config.lanes(), by::Column::count(config));
        Self {
            lanes: many(lanes),
            rows: many(banks),
            wanted: many(lanes),
            pickers: each(banks, |_| Multiplexer::new(lanes)),
            banks: each(banks, Param::number),
            row_mask: Param::number(shared_rows(config).next_power_of_two() - 1),
            bank_bits: Param::number(banks.ilog2()),
            ..Self::default()
        }
    }
}

impl Logic for BankRows {
    #[hdl_gen]
    fn update(&mut self) {
        for lane in 0..self.lanes.len() {
            // A granule is 32 words.
            self.own.next = self.lanes[lane].val();
            self.word.next = bit_cast::<17, 16>(self.own.val().address.get_bits::<16>(2));
            self.word.next =
                (((self.word.val() >> 5) + bit_cast::<17, 12>(self.group.val().shared_base)) << 5)
                    | (self.word.val() & 31);
            self.wanted[lane].clock.next = self.clock.val();
            self.wanted[lane].d.next =
                (self.word.val() >> self.bank_bits.val()).get_bits::<15>(0) & self.row_mask.val();
        }

        for bank in 0..self.rows.len() {
            self.user.next = 0.into();
            for lane in 0..self.lanes.len() {
                self.own.next = self.lanes[lane].val();
                if self.group.val().lanes.get_bit(lane)
                    & (self.own.val().offset.get_bits::<5>(2)
                        == (self.banks[bank].val() & !bit_cast::<5, 2>(self.group.val().span)))
                {
                    self.user.next = lane.to_bits();
                }
                self.pickers[bank].inputs[lane].next = self.wanted[lane].q.val();
            }
            self.pickers[bank].clock.next = self.clock.val();
            self.pickers[bank].choice.next = self.user.val();
            self.rows[bank].next = self.pickers[bank].picked.val();
        }
    }
}
