use heddle_isa::DramScheduler;

use crate::common::PriorityEncoder;
use crate::prelude::*;

/// The most requests that wait for their turn at the DRAM.
pub const ENTRIES: u32 = 64;

/// A place in the ring of those requests.
pub type Entry = Bits<6>;

/// The number of a row in the whole DRAM. Its low bits are its bank.
pub type Row = Bits<26>;

/// Chooses which waiting request goes to the DRAM next: the oldest, or with `fr-fcfs` the oldest
/// whose row is open if there is one.
///
/// Each entry keeps a bit that says whether its row is open. When a request is sent, the entries of
/// its bank compare their rows with its.
#[derive(LogicBlock, Default)]
pub struct RowScheduler {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Take every row to be closed, for the requests that enter from the next cycle on.
    pub forget: Signal<In, Bit>,
    /// A request starts to wait in the entry `newest`.
    pub enters: Signal<In, Bit>,
    pub newest: Signal<In, Entry>,
    pub newest_row: Signal<In, Row>,
    /// The entries get younger from this one on, round the ring.
    pub oldest: Signal<In, Entry>,

    pub has_choice: Signal<Out, Bit>,
    pub choice: Signal<Out, Entry>,
    /// The choice's row is open.
    pub is_open: Signal<Out, Bit>,
    /// The choice is sent, and so opens its row. Only with `has_choice`.
    pub sends: Signal<In, Bit>,

    /// These three are by entry.
    waiting: DFF<Bits<64>>,
    ready: DFF<Bits<64>>,
    rows: Vec<DFF<Row>>,
    /// These two are by bank.
    opened: DFF<Bits<16>>,
    open_rows: LutRam<Row, 4>,

    candidates: Signal<Local, Bits<64>>,
    /// Those that come before the ring wraps round.
    older: Signal<Local, Bits<64>>,
    first: PriorityEncoder,
    sent_row: Signal<Local, Row>,
    sent_bank: Signal<Local, Bits<4>>,
    newest_bank: Signal<Local, Bits<4>>,
    row: Signal<Local, Row>,
    /// What `waiting` and `ready` will be.
    will_wait: Signal<Local, Bits<64>>,
    will_be_ready: Signal<Local, Bits<64>>,
    is_ready: Signal<Local, Bit>,
    prefers_open_rows: Param<Bit>,
    bank_mask: Param<Bits<4>>,
    tag: Tag<Self>,
}

impl RowScheduler {
    pub fn new(config: &Config) -> Self {
        Self {
            rows: many(ENTRIES),
            open_rows: LutRam::new(16),
            first: PriorityEncoder::new(ENTRIES),
            prefers_open_rows: Param::new(config.dram_scheduler() == DramScheduler::FirstReady),
            bank_mask: Param::number(config.dram_banks() - 1),
            ..Self::default()
        }
    }
}

impl Logic for RowScheduler {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, open_rows);
        dff_setup!(self, clock, waiting, ready, opened);

        // Choose.
        self.candidates.next = self.waiting.q.val();
        if self.prefers_open_rows.val() & (self.waiting.q.val() & self.ready.q.val()).any() {
            self.candidates.next = self.waiting.q.val() & self.ready.q.val();
        }
        self.older.next = (self.candidates.val() >> self.oldest.val()) << self.oldest.val();
        self.first.requests.next = self.candidates.val();
        if self.older.val().any() {
            self.first.requests.next = self.older.val();
        }
        self.has_choice.next = self.first.any.val();
        self.choice.next = self.first.lowest.val();
        self.is_open.next = self.ready.q.val().get_bit(self.choice.val().index());

        // The choice opens its row.
        self.sent_row.next = 0.into();
        for entry in 0..self.rows.len() {
            if self.choice.val().index() == entry {
                self.sent_row.next = self.rows[entry].q.val();
            }
        }
        self.open_rows.write_enable.next = self.sends.val();
        self.sent_bank.next = self.sent_row.val().get_bits::<4>(0) & self.bank_mask.val();
        self.open_rows.write_address.next = self.sent_bank.val();
        self.open_rows.write_data.next = self.sent_row.val();
        self.newest_bank.next = self.newest_row.val().get_bits::<4>(0) & self.bank_mask.val();
        self.open_rows.read_address.next = self.newest_bank.val();
        self.will_wait.next = self.waiting.q.val();
        if self.sends.val() {
            self.will_wait.next = self.waiting.q.val() & !(bits::<64>(1) << self.choice.val());
            self.opened.d.next = self.opened.q.val() | (bits::<16>(1) << self.sent_bank.val());
        }
        if self.enters.val() {
            self.will_wait.next = self.will_wait.val() | (bits::<64>(1) << self.newest.val());
        }
        self.waiting.d.next = self.will_wait.val();

        // Each entry follows its bank, a new one too.
        self.will_be_ready.next = 0.into();
        for entry in 0..self.rows.len() {
            self.row.next = self.rows[entry].q.val();
            self.is_ready.next = self.ready.q.val().get_bit(entry);
            if self.enters.val() & (self.newest.val().index() == entry) {
                self.row.next = self.newest_row.val();
                self.is_ready.next = self.opened.q.val().get_bit(self.newest_bank.val().index())
                    & (self.open_rows.read_data.val() == self.newest_row.val());
            }
            if self.sends.val()
                & ((self.row.val().get_bits::<4>(0) & self.bank_mask.val()) == self.sent_bank.val())
            {
                self.is_ready.next = self.row.val() == self.sent_row.val();
            }
            self.rows[entry].clock.next = self.clock.val();
            self.rows[entry].d.next = self.row.val();
            self.will_be_ready.next = self
                .will_be_ready
                .val()
                .replace_bit(entry, self.is_ready.val());
        }
        self.ready.d.next = self.will_be_ready.val();

        if self.reset.val() | self.forget.val() {
            self.opened.d.next = 0.into();
        }
        if self.reset.val() {
            self.waiting.d.next = 0.into();
        }
    }
}
