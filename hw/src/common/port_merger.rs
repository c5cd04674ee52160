use super::{Fifo, RoundRobin};
use crate::prelude::*;

/// Lets several caches share one port to memory. They take turns, and it adds no delay.
#[derive(LogicBlock, Default)]
pub struct PortMerger {
    pub clock: Signal<In, Clock>,
    /// The answers to earlier requests are dropped, if they come before any new request goes.
    pub reset: Signal<In, Bit>,
    pub clients: Vec<DataPort>,
    pub memory: ToData,

    turns: RoundRobin,
    /// The client whose request was offered and not taken.
    waiting: DFF<Bits<64>>,
    asking: Signal<Local, Bits<64>>,
    /// Who is owed each answer.
    owners: Fifo<Bits<6>>,
    goes: Signal<Local, Bit>,
    owner_bits: Param<Bits<6>>,
    tag: Tag<Self>,
}

impl PortMerger {
    /// At most `in_flight` requests can be unanswered.
    pub fn new(clients: u32, in_flight: u32) -> Self {
        Self {
            clients: many(clients),
            turns: RoundRobin::new(clients),
            owners: Fifo::new(in_flight),
            owner_bits: Param::number(clients.next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for PortMerger {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns, owners, waiting);
        self.turns.reset.next = self.reset.val();
        self.owners.reset.next = self.reset.val();

        self.asking.next = 0.into();
        for client in 0..self.clients.len() {
            self.asking.next = self.asking.val().replace_bit(
                client,
                self.clients[client].request.valid.val()
                    & (!self.waiting.q.val().any() | self.waiting.q.val().get_bit(client)),
            );
        }
        self.turns.requests.next = self.asking.val();
        self.memory.request.valid.next = self.turns.any.val() & self.owners.push.ready.val();
        self.goes.next = self.memory.request.valid.val() & self.memory.request.ready.val();
        self.turns.take.next = self.goes.val();
        self.owners.push.valid.next = self.goes.val();
        self.owners.push.payload.next = self.turns.choice.val() & self.owner_bits.val();

        self.waiting.d.next = 0.into();
        self.memory.response.ready.next = true;
        for client in 0..self.clients.len() {
            if (client == 0) | (self.turns.choice.val().index() == client) {
                self.memory.request.payload.next = self.clients[client].request.payload.val();
            }
            self.clients[client].request.ready.next =
                self.goes.val() & (self.turns.choice.val().index() == client);
            if self.memory.request.valid.val()
                & !self.goes.val()
                & !self.reset.val()
                & (self.turns.choice.val().index() == client)
            {
                self.waiting.d.next = bits::<64>(0).replace_bit(client, true);
            }

            self.clients[client].response.valid.next = false;
            self.clients[client].response.payload.next = self.memory.response.payload.val();
            if self.owners.pop.valid.val() & (self.owners.pop.payload.val().index() == client) {
                self.clients[client].response.valid.next = self.memory.response.valid.val();
                self.memory.response.ready.next = self.clients[client].response.ready.val();
            }
        }
        self.owners.pop.ready.next =
            self.memory.response.valid.val() & self.memory.response.ready.val();
    }
}
