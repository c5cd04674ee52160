use super::{Shape, Slot};
use crate::common::{LongFifo, RegisteredFifo};
use crate::prelude::*;

/// A request that could not be answered at once.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pending {
    pub slot: Slot,
    /// The responses that it waits for, in this order: one to its write-back, and one of its own.
    pub evicts: Bit,
    pub awaits: Bit,
    /// Its own response goes into the slot.
    pub fills: Bit,
    pub modifies: Bit,
    pub is_atomic: Bit,
    pub acquires: Bit,
    /// It is part of a flush, and perhaps the last part.
    pub flushes: Bit,
    pub ends_flush: Bit,
}

/// The requests that wait for the level below, and those that merge with them. It matches each
/// response with its request, fills the slot, and then offers the request for its answer.
///
/// The tags say which slots are still waiting, so there is no table of missing lines to search. A
/// request for such a slot just joins the queue, and finds the line there when its turn comes.
#[derive(LogicBlock, Default)]
pub struct MissQueue<P: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// There must be room.
    pub push: Signal<In, Bit>,
    pub newest: Signal<In, Pending>,
    pub newest_passenger: Signal<In, P>,

    /// A response from below is there, and is taken. The second depends neither on the first nor on `turn`.
    pub has_response: Signal<In, Bit>,
    pub takes_response: Signal<Out, Bit>,
    /// The response is written to `fill_slot`. That waits for `may_fill`.
    pub fills: Signal<Out, Bit>,
    pub fill_slot: Signal<Out, Slot>,
    pub may_fill: Signal<In, Bit>,
    /// The oldest request waits for the response to its write-back.
    pub is_stuck: Signal<Out, Bit>,

    /// The oldest request, once it has had all of its responses. It comes from registers.
    pub turn: Sender<Pending>,
    pub passenger: Signal<Out, P>,

    queue: RegisteredFifo<Pending>,
    /// It keeps step with `queue`.
    passengers: LongFifo<P>,
    head: Signal<Local, Pending>,
    /// The head has had the response to its write-back, and its own.
    evicted: DFF<Bit>,
    answered: DFF<Bit>,
    has_turn: DFF<Bit>,
    held: DFF<Pending>,
    held_passenger: DFF<P>,
    awaits_eviction: Signal<Local, Bit>,
    is_open: Signal<Local, Bit>,
    awaits_answer: Signal<Local, Bit>,
    may_take_answer: Signal<Local, Bit>,
    takes_answer: Signal<Local, Bit>,
    moves: Signal<Local, Bit>,
    slot_mask: Param<Slot>,
    tag: Tag<Self>,
}

impl<P: Synth> MissQueue<P> {
    pub fn new(shape: &Shape) -> Self {
        Self {
            queue: RegisteredFifo::new(shape.depth),
            passengers: LongFifo::new(shape.depth),
            slot_mask: Param::number((shape.all_sets() * shape.ways).next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl<P: Synth> Logic for MissQueue<P> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, queue, passengers);
        dff_setup!(
            self,
            clock,
            evicted,
            answered,
            has_turn,
            held,
            held_passenger
        );
        self.queue.reset.next = self.reset.val();
        self.queue.push.valid.next = self.push.val();
        self.queue.push.payload.next = self.newest.val();
        self.passengers.reset.next = self.reset.val();
        self.passengers.push.valid.next = self.push.val();
        self.passengers.push.payload.next = self.newest_passenger.val();
        self.head.next = self.queue.pop.payload.val();
        self.head.next.slot = self.head.val().slot & self.slot_mask.val();
        self.fill_slot.next = self.head.val().slot;

        // The head takes its responses. A slot is not filled while the request ahead has yet to read it.
        self.awaits_eviction.next =
            self.passengers.pop.valid.val() & self.head.val().evicts & !self.evicted.q.val();
        self.awaits_answer.next =
            self.passengers.pop.valid.val() & self.head.val().awaits & !self.answered.q.val();
        self.may_take_answer.next = self.awaits_answer.val()
            & !self.awaits_eviction.val()
            & (!self.head.val().fills
                | (self.may_fill.val()
                    & !(self.has_turn.q.val() & (self.held.q.val().slot == self.head.val().slot))));
        self.takes_response.next = self.awaits_eviction.val() | self.may_take_answer.val();
        self.takes_answer.next = self.may_take_answer.val() & self.has_response.val();
        self.fills.next = self.takes_answer.val() & self.head.val().fills;
        self.is_stuck.next = self.awaits_eviction.val() & !self.has_turn.q.val();

        // Then it waits for its turn.
        self.is_open.next = !self.has_turn.q.val() | self.turn.ready.val();
        self.moves.next = self.passengers.pop.valid.val()
            & !self.awaits_eviction.val()
            & (!self.awaits_answer.val() | self.takes_answer.val())
            & self.is_open.val();
        self.queue.pop.ready.next = self.moves.val();
        self.passengers.pop.ready.next = self.moves.val();
        self.evicted.d.next = !self.moves.val()
            & (self.evicted.q.val() | (self.awaits_eviction.val() & self.has_response.val()));
        self.answered.d.next =
            !self.moves.val() & (self.answered.q.val() | self.takes_answer.val());
        if self.is_open.val() {
            self.has_turn.d.next = self.moves.val();
            self.held.d.next = self.head.val();
            self.held_passenger.d.next = self.passengers.pop.payload.val();
        }
        self.turn.valid.next = self.has_turn.q.val();
        self.turn.payload.next = self.held.q.val();
        self.passenger.next = self.held_passenger.q.val();
        if self.reset.val() {
            self.evicted.d.next = false;
            self.answered.d.next = false;
            self.has_turn.d.next = false;
        }
    }
}
