use crate::prelude::*;

/// A queue that is a row of registers. An item moves on by one in each cycle, until it meets the
/// item ahead.
///
/// A flip-flop's enable is free, so this takes no logic however wide it is. In LUT RAM it would
/// take three LUTs for every two bits of its width.
#[derive(LogicBlock, Default)]
pub struct ShiftQueue<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Adds `newest`. The queue must have room.
    pub push: Signal<In, Bit>,
    pub newest: Signal<In, T>,
    /// An item gets here once as many cycles have passed as the queue is deep. Its place is freed a
    /// cycle after it is taken, which keeps the enables in registers.
    pub pop: Sender<T>,

    /// From the exit back.
    occupied: Vec<DFF<Bit>>,
    items: Vec<DFF<T>>,
    /// This place and all nearer the exit are taken, and nothing leaves.
    stays: Vec<DFF<Bit>>,
    will_stay: Signal<Local, Bit>,
    will_be_occupied: Signal<Local, Bit>,
    /// By place: what it takes when it moves.
    arrives: Vec<Signal<Local, Bit>>,
    arriving: Vec<Signal<Local, T>>,
    tag: Tag<Self>,
}

impl<T: Synth> ShiftQueue<T> {
    pub fn new(depth: u32) -> Self {
        Self {
            occupied: many(depth),
            items: many(depth),
            stays: many(depth),
            arrives: many(depth),
            arriving: many(depth),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for ShiftQueue<T> {
    #[hdl_gen]
    fn update(&mut self) {
        self.pop.valid.next = self.stays[0].q.val();
        self.pop.payload.next = self.items[0].q.val();
        for place in 0..self.items.len() {
            self.arrives[place].next = self.push.val();
            self.arriving[place].next = self.newest.val();
            if place > 0 {
                self.arrives[place - 1].next = self.occupied[place].q.val();
                self.arriving[place - 1].next = self.items[place].q.val();
            }
        }

        self.will_stay.next = !(self.pop.valid.val() & self.pop.ready.val());
        for place in 0..self.items.len() {
            self.items[place].clock.next = self.clock.val();
            self.items[place].d.next = self.items[place].q.val();
            self.will_be_occupied.next = !self.reset.val();
            if !self.stays[place].q.val() {
                self.items[place].d.next = self.arriving[place].val();
                self.will_be_occupied.next = self.arrives[place].val() & !self.reset.val();
            }
            self.occupied[place].clock.next = self.clock.val();
            self.occupied[place].d.next = self.will_be_occupied.val();
            self.will_stay.next = self.will_stay.val() & self.will_be_occupied.val();
            self.stays[place].clock.next = self.clock.val();
            self.stays[place].d.next = self.will_stay.val();
        }
    }
}
