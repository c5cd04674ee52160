//! The way to memory of a core with no L2.

use crate::common::Fifo;
use crate::prelude::*;

/// The most requests that wait for a response.
const MAX_OUTSTANDING: u32 = 64;

/// Merges the two clients' requests, and returns each response to the one that asked.
///
/// Instruction fetch goes first: it has one request at a time, and warps are waiting for it.
///
/// Each direction has one register, which is filled in one cycle and emptied in a later one. That
/// moves a line every other cycle, and lets every output come from a register with no second
/// buffer, whose multiplexer would be as wide as a line.
#[derive(LogicBlock, Default)]
pub struct MemoryArbiter {
    pub clock: Signal<In, Clock>,
    /// Reset memory's side of the port along with this.
    pub reset: Signal<In, Bit>,
    /// The core's requests for code, and their answers, are dropped.
    pub stopped: Signal<In, Bit>,
    /// No request is waiting or unanswered.
    pub quiet: Signal<Out, Bit>,
    pub core: MemoryPort,
    pub stream: Signal<In, StreamId>,
    pub memory: ToData,

    accepted: Signal<Local, Bit>,
    will_offer: Signal<Local, Bit>,
    is_open: Signal<Local, Bit>,
    takes_fetch: DFF<Bit>,
    takes_data: DFF<Bit>,
    offers: DFF<Bit>,
    offer: DFF<LineRequest>,
    /// For each request that is unanswered, whether it is a fetch.
    fetches: Fifo<Bit>,
    line: DFF<Line>,
    holds_line: DFF<Bit>,
    holds_fetch: DFF<Bit>,
    holds_data: DFF<Bit>,
    tag: Tag<Self>,
}

impl MemoryArbiter {
    pub fn new() -> Self {
        Self {
            fetches: Fifo::new(MAX_OUTSTANDING),
            ..Self::default()
        }
    }
}

impl Logic for MemoryArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, fetches);
        dff_setup!(self, clock, takes_fetch, takes_data, offers, offer);
        dff_setup!(self, clock, line, holds_line, holds_fetch, holds_data);
        self.fetches.reset.next = self.reset.val();
        self.quiet.next = !self.fetches.pop.valid.val() & !self.holds_line.q.val();

        self.core.code.request.ready.next = self.takes_fetch.q.val();
        self.core.data.request.ready.next = self.takes_data.q.val();
        self.accepted.next =
            (self.takes_fetch.q.val() & self.core.code.request.valid.val() & !self.stopped.val())
                | (self.takes_data.q.val() & self.core.data.request.valid.val());
        self.fetches.push.valid.next = self.accepted.val();
        self.fetches.push.payload.next = self.takes_fetch.q.val();
        if !self.offers.q.val() {
            self.offer.d.next = self.core.data.request.payload.val();
            if self.takes_fetch.q.val() {
                self.offer.d.next.kind = AccessKind::Load;
                self.offer.d.next.stream = self.stream.val();
                self.offer.d.next.line = self.core.code.request.payload.val().get_bits::<26>(5);
            }
        }
        self.memory.request.valid.next = self.offers.q.val();
        self.memory.request.payload.next = self.offer.q.val();
        self.will_offer.next = !self.reset.val()
            & (self.accepted.val() | (self.offers.q.val() & !self.memory.request.ready.val()));
        self.offers.d.next = self.will_offer.val();
        self.is_open.next = !self.will_offer.val() & self.fetches.push.ready.val();
        self.takes_fetch.d.next = self.is_open.val() & self.core.code.request.valid.val();
        self.takes_data.d.next = self.is_open.val() & !self.core.code.request.valid.val();

        self.core.code.response.valid.next = self.holds_fetch.q.val();
        self.core.code.response.payload.next = self.line.q.val();
        self.core.data.response.valid.next = self.holds_data.q.val();
        self.core.data.response.payload.next = self.line.q.val();
        self.memory.response.ready.next = !self.holds_line.q.val();
        self.fetches.pop.ready.next = self.memory.response.valid.val() & !self.holds_line.q.val();
        if !self.holds_line.q.val() {
            self.line.d.next = self.memory.response.payload.val();
            self.holds_line.d.next = self.memory.response.valid.val();
            self.holds_fetch.d.next =
                self.memory.response.valid.val() & self.fetches.pop.payload.val();
            self.holds_data.d.next =
                self.memory.response.valid.val() & !self.fetches.pop.payload.val();
        }
        if self.reset.val()
            | (self.holds_fetch.q.val()
                & (self.core.code.response.ready.val() | self.stopped.val()))
            | (self.holds_data.q.val() & self.core.data.response.ready.val())
        {
            self.holds_line.d.next = false;
            self.holds_fetch.d.next = false;
            self.holds_data.d.next = false;
        }
    }
}
