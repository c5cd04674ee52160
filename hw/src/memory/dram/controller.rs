use super::{ENTRIES, Entry, RowScheduler};
use crate::common::{Fifo, FifoPointers, ReorderBuffer, Ticket};
use crate::memory::cache::Shape;
use crate::prelude::*;

/// Sends requests to the DRAM in the order that its [`RowScheduler`] likes, and answers them in the
/// order in which they came. Requests for one line keep their order, so a client sees no difference
/// but the time.
///
/// ```text
/// request --> ring of requests --(the scheduler's choice)--> offer --> DRAM
/// response <-- reorder buffer <-----(in the order sent)--------------- DRAM
/// ```
///
/// The ring's entries are freed in order. So fewer than [`ENTRIES`] requests can pass any one, and
/// none starves.
#[derive(LogicBlock, Default)]
pub struct DramController {
    pub clock: Signal<In, Clock>,
    /// Reset the DRAM's side along with this.
    pub reset: Signal<In, Bit>,
    /// No launch is under way, so the host may be using the DRAM: no row is taken to be open.
    pub idle: Signal<In, Bit>,
    pub port: DataPort,
    pub dram: ToData,
    pub counts: Signal<Out, StreamCounts>,

    ring: FifoPointers,
    /// These three are by entry.
    requests: LutRam<LineRequest, 6>,
    tickets: LutRam<Ticket, 6>,
    gone: DFF<Bits<64>>,
    scheduler: RowScheduler,
    offers: DFF<Bit>,
    offer: DFF<LineRequest>,
    /// The places of the answers that the DRAM owes, in the order sent.
    sent: Fifo<Ticket>,
    answers: ReorderBuffer<Line>,
    newest: Signal<Local, Entry>,
    oldest: Signal<Local, Entry>,
    enters: Signal<Local, Bit>,
    sends: Signal<Local, Bit>,
    will_be_gone: Signal<Local, Bits<64>>,
    events: Signal<Local, Counts>,
    row_shift: Param<Bits<4>>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl DramController {
    pub fn new(config: &Config) -> Self {
        let depth = Shape::of_l2(config).depth;
        Self {
            ring: FifoPointers::new(ENTRIES),
            requests: LutRam::new(ENTRIES as usize),
            tickets: LutRam::new(ENTRIES as usize),
            scheduler: RowScheduler::new(config),
            sent: Fifo::new(depth),
            answers: ReorderBuffer::new(depth),
            row_shift: Param::number(config.dram_row_bytes().ilog2() - 5),
            ..Self::default()
        }
    }
}

impl Logic for DramController {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, ring, requests, tickets, scheduler, sent, answers
        );
        dff_setup!(self, clock, gone, offers, offer);
        self.ring.reset.next = self.reset.val();
        self.scheduler.reset.next = self.reset.val();
        self.scheduler.forget.next = self.idle.val();
        self.sent.reset.next = self.reset.val();
        self.answers.reset.next = self.reset.val();
        self.newest.next = self.ring.tail.val().get_bits::<6>(0);
        self.oldest.next = self.ring.head.val().get_bits::<6>(0);

        // A request takes the ring's next entry, and books a place for its answer.
        self.port.request.ready.next = self.ring.has_room.val() & self.answers.has_room.val();
        self.enters.next = self.port.request.valid.val() & self.port.request.ready.val();
        self.ring.push.next = self.enters.val();
        self.answers.books.next = self.enters.val();
        self.requests.write_enable.next = self.enters.val();
        self.requests.write_address.next = self.newest.val();
        self.requests.write_data.next = self.port.request.payload.val();
        self.tickets.write_enable.next = self.enters.val();
        self.tickets.write_address.next = self.newest.val();
        self.tickets.write_data.next = self.answers.next_ticket.val();
        self.scheduler.enters.next = self.enters.val();
        self.scheduler.newest.next = self.newest.val();
        self.scheduler.newest_row.next =
            self.port.request.payload.val().line >> self.row_shift.val();

        // The chosen one becomes the offer, once there is room for it.
        self.scheduler.oldest.next = self.oldest.val();
        self.requests.read_address.next = self.scheduler.choice.val();
        self.tickets.read_address.next = self.scheduler.choice.val();
        self.offers.d.next = self.offers.q.val() & !self.dram.request.ready.val();
        self.sends.next = self.scheduler.has_choice.val()
            & (!self.offers.q.val() | self.dram.request.ready.val());
        self.will_be_gone.next = self.gone.q.val() & !(bits::<64>(1) << self.oldest.val());
        if self.sends.val() {
            self.offers.d.next = true;
            self.offer.d.next = self.requests.read_data.val();
            self.will_be_gone.next =
                self.will_be_gone.val() | (bits::<64>(1) << self.scheduler.choice.val());
        }
        self.gone.d.next = self.will_be_gone.val();
        self.ring.pop.next = self.gone.q.val().get_bit(self.oldest.val().index());
        self.dram.request.valid.next = self.offers.q.val();
        self.dram.request.payload.next = self.offer.q.val();
        self.scheduler.sends.next = self.sends.val();
        self.sent.push.valid.next = self.sends.val();
        self.sent.push.payload.next = self.tickets.read_data.val();
        self.events.next = self.no_counts.val();
        self.events.next.dram_row_hits = self.sends.val() & self.scheduler.is_open.val();
        self.events.next.dram_row_misses = self.sends.val() & !self.scheduler.is_open.val();
        self.counts.next.stream = self.requests.read_data.val().stream;
        self.counts.next.counts = self.events.val();

        // Each answer has its place waiting.
        self.dram.response.ready.next = true;
        self.sent.pop.ready.next = self.dram.response.valid.val();
        self.answers.fills.next = self.dram.response.valid.val();
        self.answers.ticket.next = self.sent.pop.payload.val();
        self.answers.answer.next = self.dram.response.payload.val();
        Sender::<Line>::link(&mut self.port.response, &mut self.answers.pop);

        if self.reset.val() {
            self.offers.d.next = false;
            self.gone.d.next = 0.into();
        }
    }
}
