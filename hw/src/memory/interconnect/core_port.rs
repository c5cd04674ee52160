use super::packet::STRIPE_BITS;
use super::{Client, CodePrefetcher, Purpose, RequestPacket, ResponsePacket};
use crate::common::{Fifo, ReorderBuffer};
use crate::prelude::*;

/// Joins a core to the interconnect. It makes packets of the requests of its two caches, and puts the
/// partitions' answers back in order. Every answer has a place waiting, so none is ever refused.
#[derive(LogicBlock, Default)]
pub struct CorePort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub identity: Signal<In, CoreIdentity>,
    /// Its requests for code, and their answers, are dropped.
    pub stopped: Signal<In, Bit>,
    /// It is owed no answer.
    pub quiet: Signal<Out, Bit>,
    pub core: MemoryPort,
    pub request: Sender<RequestPacket>,
    pub response: Receiver<ResponsePacket>,

    outgoing: Fifo<RequestPacket>,
    answers: ReorderBuffer<Line>,
    prefetcher: CodePrefetcher,
    /// A line of code has been asked for and not delivered, and it has come.
    fetching: DFF<Bit>,
    has_code: DFF<Bit>,
    code: DFF<Line>,

    fetches: Signal<Local, Bit>,
    accesses: Signal<Local, Bit>,
    prefetches: Signal<Local, Bit>,
    client: Signal<Local, Client>,
    asked: Signal<Local, LineRequest>,
    stripe: Signal<Local, LineNumber>,
    stripe_bits: Param<Bits<3>>,
    within_stripe: Param<LineNumber>,
    partition_bits: Param<Bits<3>>,
    last_partition: Param<Bits<4>>,
    tag: Tag<Self>,
}

impl CorePort {
    pub fn new(config: &Config) -> Self {
        Self {
            outgoing: Fifo::new(2),
            answers: ReorderBuffer::new(max_in_flight(config)),
            prefetcher: CodePrefetcher::new(),
            stripe_bits: Param::number(STRIPE_BITS),
            within_stripe: Param::new(low_bits(STRIPE_BITS)),
            partition_bits: Param::number(config.memory_partitions().ilog2()),
            last_partition: Param::number(config.memory_partitions() - 1),
            ..Self::default()
        }
    }
}

impl Logic for CorePort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, outgoing, answers, prefetcher);
        dff_setup!(self, clock, fetching, has_code, code);
        self.outgoing.reset.next = self.reset.val();
        self.answers.reset.next = self.reset.val();
        self.prefetcher.reset.next = self.reset.val();
        self.prefetcher.stopped.next = self.stopped.val();
        self.quiet.next =
            self.answers.empty.val() & self.prefetcher.quiet.val() & !self.fetching.q.val();

        // Code goes first, since warps are waiting for it.
        self.core.code.request.ready.next =
            self.outgoing.push.ready.val() & !self.fetching.q.val() & !self.stopped.val();
        self.fetches.next = self.core.code.request.valid.val() & self.core.code.request.ready.val();
        self.prefetches.next =
            self.outgoing.push.ready.val() & self.prefetcher.asks.val() & !self.fetches.val();
        self.core.data.request.ready.next = self.outgoing.push.ready.val()
            & self.answers.has_room.val()
            & !(self.fetches.val() | self.prefetches.val());
        self.accesses.next =
            self.core.data.request.valid.val() & self.core.data.request.ready.val();
        self.answers.books.next = self.accesses.val();
        self.prefetcher.fetches.next = self.fetches.val();
        self.prefetcher.fetched.next = self.core.code.request.payload.val().get_bits::<26>(5);
        self.prefetcher.taken.next = self.prefetches.val();

        self.asked.next = self.core.data.request.payload.val();
        self.client.next.core = self.identity.val().number;
        self.client.next.purpose = Purpose::Data;
        if self.asked.val().is_texture {
            self.client.next.purpose = Purpose::Texture;
        }
        self.client.next.ticket = self.answers.next_ticket.val();
        if !self.accesses.val() {
            self.asked.next.kind = AccessKind::Load;
            self.asked.next.stream = self.identity.val().stream;
            self.asked.next.line = self.prefetcher.line.val();
            self.client.next.purpose = Purpose::Prefetch;
        }
        if self.fetches.val() {
            self.asked.next.line = self.core.code.request.payload.val().get_bits::<26>(5);
            self.client.next.purpose = Purpose::Code;
            self.fetching.d.next = true;
        }
        self.stripe.next = self.asked.val().line >> self.stripe_bits.val();
        self.asked.next.line = ((self.stripe.val() >> self.partition_bits.val())
            << self.stripe_bits.val())
            | (self.asked.val().line & self.within_stripe.val());
        self.outgoing.push.valid.next =
            self.fetches.val() | self.prefetches.val() | self.accesses.val();
        self.outgoing.push.payload.next.client = self.client.val();
        self.outgoing.push.payload.next.partition =
            self.stripe.val().get_bits::<4>(0) & self.last_partition.val();
        self.outgoing.push.payload.next.request = self.asked.val();
        Sender::<RequestPacket>::link(&mut self.request, &mut self.outgoing.pop);

        // The answers.
        self.response.ready.next = true;
        self.client.next = self.response.payload.val().client;
        self.answers.fills.next = self.response.valid.val()
            & ((self.client.val().purpose == Purpose::Data)
                | (self.client.val().purpose == Purpose::Texture));
        self.answers.ticket.next = self.client.val().ticket;
        self.answers.answer.next = self.response.payload.val().line;
        Sender::<Line>::link(&mut self.core.data.response, &mut self.answers.pop);
        self.prefetcher.answered.next =
            self.response.valid.val() & (self.client.val().purpose == Purpose::Prefetch);
        if self.response.valid.val() & (self.client.val().purpose == Purpose::Code) {
            self.has_code.d.next = true;
            self.code.d.next = self.response.payload.val().line;
        }
        self.core.code.response.valid.next = self.has_code.q.val();
        self.core.code.response.payload.next = self.code.q.val();
        if self.reset.val()
            | (self.has_code.q.val() & (self.core.code.response.ready.val() | self.stopped.val()))
        {
            self.fetching.d.next = false;
            self.has_code.d.next = false;
        }
    }
}
