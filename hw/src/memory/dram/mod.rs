//! The DRAM controller, which is built with `dram=banked`.
//!
//! ```text
//! request --> ring of requests --(the scheduler's choice)--> offer --> DRAM
//! response <-- ring of lines <------(in the order sent)--------------- DRAM
//! ```

mod scheduler;

pub use scheduler::{Entry, Row, RowScheduler};

use crate::common::{Fifo, FifoPointers};
use crate::prelude::*;

/// The most requests that it holds, from their coming until their response has gone.
pub const ENTRIES: u32 = 64;

/// Sends requests to the DRAM in the order that its [`RowScheduler`] likes, and answers them in the
/// order in which they came. Requests for one line keep their order, so a client sees no difference
/// but the time.
///
/// Entries are freed in order. So fewer than [`ENTRIES`] requests can pass any one, and none starves.
#[derive(LogicBlock, Default)]
pub struct DramController {
    pub clock: Signal<In, Clock>,
    /// Reset the DRAM's side along with this.
    pub reset: Signal<In, Bit>,
    /// No launch is running, so the host may be using the DRAM: no row is taken to be open.
    pub stopped: Signal<In, Bit>,
    pub request: Receiver<MemoryRequest>,
    pub response: Sender<Line>,
    pub dram_request: Sender<MemoryRequest>,
    pub dram_response: Receiver<Line>,
    pub counts: Signal<Out, Counts>,

    ring: FifoPointers,
    /// These two are by entry.
    requests: LutRam<MemoryRequest, 6>,
    lines: LutRam<Line, 6>,
    /// The entries whose line has come.
    answered: DFF<Bits<64>>,
    still_answered: Signal<Local, Bits<64>>,
    scheduler: RowScheduler,
    enters: Signal<Local, Bit>,
    sends: Signal<Local, Bit>,
    leaves: Signal<Local, Bit>,
    offers: DFF<Bit>,
    offer: DFF<MemoryRequest>,
    /// The entries that the DRAM has yet to answer, in the order sent.
    sent: Fifo<Entry>,
    row_shift: Param<Bits<4>>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl DramController {
    pub fn new(config: &Config) -> Self {
        Self {
            ring: FifoPointers::new(ENTRIES),
            requests: LutRam::new(ENTRIES as usize),
            lines: LutRam::new(ENTRIES as usize),
            scheduler: RowScheduler::new(config),
            sent: Fifo::new(ENTRIES),
            row_shift: Param::number(config.dram_row_bytes().ilog2() - 5),
            ..Self::default()
        }
    }
}

impl Logic for DramController {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, ring, requests, lines, scheduler, sent);
        dff_setup!(self, clock, answered, offers, offer);
        self.ring.reset.next = self.reset.val();
        self.scheduler.reset.next = self.reset.val();
        self.scheduler.forget.next = self.stopped.val();
        self.sent.reset.next = self.reset.val();

        // A request takes the ring's next entry.
        self.request.ready.next = self.ring.has_room.val();
        self.enters.next = self.request.valid.val() & self.ring.has_room.val();
        self.ring.push.next = self.enters.val();
        self.requests.write_enable.next = self.enters.val();
        self.requests.write_address.next = self.ring.tail.val();
        self.requests.write_data.next = self.request.payload.val();
        self.scheduler.enters.next = self.enters.val();
        self.scheduler.newest.next = self.ring.tail.val();
        self.scheduler.newest_row.next =
            self.request.payload.val().address.get_bits::<26>(5) >> self.row_shift.val();

        // The chosen one becomes the offer, once there is room for it.
        self.scheduler.oldest.next = self.ring.head.val();
        self.requests.read_address.next = self.scheduler.choice.val();
        self.offers.d.next = self.offers.q.val() & !self.dram_request.ready.val();
        self.sends.next = self.scheduler.has_choice.val()
            & (!self.offers.q.val() | self.dram_request.ready.val());
        if self.sends.val() {
            self.offers.d.next = true;
            self.offer.d.next = self.requests.read_data.val();
        }
        self.dram_request.valid.next = self.offers.q.val();
        self.dram_request.payload.next = self.offer.q.val();
        self.scheduler.sends.next = self.sends.val();
        self.sent.push.valid.next = self.sends.val();
        self.sent.push.payload.next = self.scheduler.choice.val();
        self.counts.next = self.no_counts.val();
        self.counts.next.dram_row_hits = self.sends.val() & self.scheduler.is_open.val();
        self.counts.next.dram_row_misses = self.sends.val() & !self.scheduler.is_open.val();

        // Each answer has its place waiting.
        self.dram_response.ready.next = true;
        self.sent.pop.ready.next = self.dram_response.valid.val();
        self.lines.write_enable.next = self.dram_response.valid.val();
        self.lines.write_address.next = self.sent.pop.payload.val();
        self.lines.write_data.next = self.dram_response.payload.val();

        // The oldest entry is answered, and freed.
        self.lines.read_address.next = self.ring.head.val();
        self.response.valid.next = self.answered.q.val().get_bit(self.ring.head.val().index());
        self.response.payload.next = self.lines.read_data.val();
        self.leaves.next = self.response.valid.val() & self.response.ready.val();
        self.ring.pop.next = self.leaves.val();
        self.still_answered.next = self.answered.q.val();
        if self.leaves.val() {
            self.still_answered.next =
                self.answered.q.val() & !(bits::<64>(1) << self.ring.head.val());
        }
        self.answered.d.next = self.still_answered.val();
        if self.dram_response.valid.val() {
            self.answered.d.next =
                self.still_answered.val() | (bits::<64>(1) << self.sent.pop.payload.val());
        }

        if self.reset.val() {
            self.offers.d.next = false;
            self.answered.d.next = 0.into();
        }
    }
}
