use super::{Client, Notice, RemoteAtomic, SharedRequest};
use crate::common::Turns;
use crate::memory::{Line, MemoryRequest};
use crate::prelude::*;

/// A bus from every core's two caches to the L2. They take turns, a request each, and every core
/// hears of every write.
#[derive(LogicBlock, Default)]
pub struct Interconnect {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// These six are by core.
    pub fetch_requests: Vec<Receiver<Word>>,
    pub fetch_responses: Vec<Sender<Line>>,
    pub data_requests: Vec<Receiver<MemoryRequest>>,
    pub data_responses: Vec<Sender<Line>>,
    pub atomics: Vec<Signal<In, RemoteAtomic>>,
    pub notices: Vec<Signal<Out, Notice>>,

    pub request: Sender<SharedRequest>,
    pub response: Receiver<Line>,
    /// Whose `response` is.
    pub addressee: Signal<In, Client>,

    /// Core `n` has turn `2n` for data, and `2n + 1` for code.
    turns: Turns,
    asking: Signal<Local, Bits<64>>,
    client: Signal<Local, Client>,
    access: Signal<Local, MemoryRequest>,
    atomic: Signal<Local, RemoteAtomic>,
    is_its_core: Signal<Local, Bit>,
    notice: Signal<Local, Notice>,
    /// The previous cycle's request, as its own core would hear of it if that heard of writes too.
    taken: DFF<Notice>,
    taken_core: DFF<CoreId>,
    tag: Tag<Self>,
}

impl Interconnect {
    pub fn new(config: &Config) -> Self {
        let cores = config.cores();
        Self {
            fetch_requests: many(cores),
            fetch_responses: many(cores),
            data_requests: many(cores),
            data_responses: many(cores),
            atomics: many(cores),
            notices: many(cores),
            turns: Turns::new(2 * cores),
            ..Self::default()
        }
    }
}

impl Logic for Interconnect {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns, taken, taken_core);
        self.client.next.core = self.turns.holder.val().get_bits::<4>(1);
        self.client.next.is_fetch = self.turns.holder.val().get_bit(0);
        self.asking.next = 0.into();
        self.response.ready.next = false;
        for core in 0..self.notices.len() {
            self.asking.next = (self.asking.val())
                .replace_bit(2 * core, self.data_requests[core].valid.val())
                .replace_bit(2 * core + 1, self.fetch_requests[core].valid.val());
            self.is_its_core.next = self.client.val().core.index() == core;
            self.data_requests[core].ready.next =
                self.request.ready.val() & self.is_its_core.val() & !self.client.val().is_fetch;
            self.fetch_requests[core].ready.next =
                self.request.ready.val() & self.is_its_core.val() & self.client.val().is_fetch;
            if (core == 0) | self.is_its_core.val() {
                self.access.next = self.data_requests[core].payload.val();
                self.atomic.next = self.atomics[core].val();
                if self.client.val().is_fetch {
                    self.access.next.write = false;
                    self.access.next.address = self.fetch_requests[core].payload.val();
                    self.atomic.next.valid = false;
                }
            }

            self.is_its_core.next = self.addressee.val().core.index() == core;
            self.data_responses[core].valid.next =
                self.response.valid.val() & self.is_its_core.val() & !self.addressee.val().is_fetch;
            self.data_responses[core].payload.next = self.response.payload.val();
            self.fetch_responses[core].valid.next =
                self.response.valid.val() & self.is_its_core.val() & self.addressee.val().is_fetch;
            self.fetch_responses[core].payload.next = self.response.payload.val();
            if self.is_its_core.val() {
                self.response.ready.next = self.data_responses[core].ready.val();
                if self.addressee.val().is_fetch {
                    self.response.ready.next = self.fetch_responses[core].ready.val();
                }
            }

            self.is_its_core.next = self.taken_core.q.val().index() == core;
            self.notice.next = self.taken.q.val();
            self.notice.next.own = self.notice.val().own & self.is_its_core.val();
            self.notice.next.invalidate = self.notice.val().invalidate & !self.is_its_core.val();
            self.notices[core].next = self.notice.val();
        }

        self.turns.reset.next = self.reset.val();
        self.turns.requests.next = self.asking.val();
        self.turns.finished.next = self.request.ready.val();
        self.request.valid.next = self.asking.val().get_bit(self.turns.holder.val().index());
        self.request.payload.next.client = self.client.val();
        self.request.payload.next.access = self.access.val();
        self.request.payload.next.atomic = self.atomic.val();

        self.notice.next.own = self.request.valid.val()
            & self.request.ready.val()
            & !self.client.val().is_fetch
            & !self.reset.val();
        self.notice.next.invalidate = self.notice.val().own & self.access.val().write;
        self.notice.next.line = self.access.val().address.get_bits::<26>(5);
        self.taken.d.next = self.notice.val();
        self.taken_core.d.next = self.client.val().core;
    }
}
