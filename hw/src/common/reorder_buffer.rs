use super::FifoPointers;
use crate::prelude::*;

/// A request's place in a [`ReorderBuffer`].
pub type Ticket = Bits<9>;

/// Takes answers in any order, and gives them out in the order in which their places were booked.
#[derive(LogicBlock, Default)]
pub struct ReorderBuffer<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Books the place `next_ticket`. Ignored without `has_room`.
    pub books: Signal<In, Bit>,
    pub has_room: Signal<Out, Bit>,
    pub next_ticket: Signal<Out, Ticket>,
    /// No place is booked.
    pub empty: Signal<Out, Bit>,

    /// Once for each booked place: `answer` goes there.
    pub fills: Signal<In, Bit>,
    pub ticket: Signal<In, Ticket>,
    pub answer: Signal<In, T>,
    /// From registers.
    pub pop: Sender<T>,

    ring: FifoPointers,
    answers: LutRam<T, 9>,
    /// A bit for each place that has its answer, in words of 64.
    filled: Vec<DFF<Bits<64>>>,
    word: Signal<Local, Bits<64>>,
    place_mask: Param<Bits<64>>,
    tag: Tag<Self>,
}

impl<T: Synth> ReorderBuffer<T> {
    /// `depth` is a power of two, from 2 to 512.
    pub fn new(depth: u32) -> Self {
        Self {
            ring: FifoPointers::new(depth),
            answers: LutRam::new(depth as usize),
            filled: many(depth.div_ceil(64)),
            place_mask: Param::new(low_bits(depth.min(64))),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for ReorderBuffer<T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, ring, answers);
        self.ring.reset.next = self.reset.val();
        self.ring.push.next = self.books.val();
        self.has_room.next = self.ring.has_room.val();
        self.next_ticket.next = self.ring.tail.val();
        self.empty.next = !self.ring.has_item.val();

        self.answers.write_enable.next = self.fills.val();
        self.answers.write_address.next = self.ticket.val();
        self.answers.write_data.next = self.answer.val();
        self.answers.read_address.next = self.ring.head.val();
        self.pop.payload.next = self.answers.read_data.val();
        self.pop.valid.next = false;
        for index in 0..self.filled.len() {
            self.word.next = self.filled[index].q.val();
            if (self.ring.head.val() >> 6).index() == index {
                self.pop.valid.next = self.word.val().get_bit((self.ring.head.val() & 63).index());
                if self.pop.valid.val() & self.pop.ready.val() {
                    self.word.next =
                        self.word.val() & !(bits::<64>(1) << (self.ring.head.val() & 63));
                }
            }
            if self.fills.val() & ((self.ticket.val() >> 6).index() == index) {
                self.word.next = self.word.val() | (bits::<64>(1) << (self.ticket.val() & 63));
            }
            self.filled[index].clock.next = self.clock.val();
            self.filled[index].d.next = self.word.val() & self.place_mask.val();
            if self.reset.val() {
                self.filled[index].d.next = 0.into();
            }
        }
        self.ring.pop.next = self.pop.valid.val() & self.pop.ready.val();
    }
}
