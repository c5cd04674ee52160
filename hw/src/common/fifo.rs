use super::{PipelineRegister, RegisteredRam};
use crate::prelude::*;

/// The pointers of a queue whose depth is a power of two, from 2 to 512.
#[derive(LogicBlock, Default)]
pub struct FifoPointers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Adds an item. Ignored without `has_room`.
    pub push: Signal<In, Bit>,
    /// Removes the oldest item. Ignored without `has_item`.
    pub pop: Signal<In, Bit>,
    /// Straight from a register, as the other outputs are.
    pub has_room: Signal<Out, Bit>,
    pub has_item: Signal<Out, Bit>,
    pub count: Signal<Out, Bits<10>>,
    /// Where the next item goes.
    pub tail: Signal<Out, Bits<9>>,
    /// Where the oldest item is.
    pub head: Signal<Out, Bits<9>>,

    pushed: Signal<Local, Bit>,
    popped: Signal<Local, Bit>,
    write_pointer: DFF<Bits<9>>,
    read_pointer: DFF<Bits<9>>,
    items: DFF<Bits<10>>,
    full: DFF<Bit>,
    occupied: DFF<Bit>,
    last_index: Param<Bits<9>>,
    count_mask: Param<Bits<10>>,
    tag: Tag<Self>,
}

impl FifoPointers {
    /// The depth is rounded up.
    pub fn new(depth: u32) -> Self {
        let depth = depth.max(2).next_power_of_two();
        Self {
            last_index: Param::number(depth - 1),
            count_mask: Param::number(2 * depth - 1),
            ..Self::default()
        }
    }
}

impl Logic for FifoPointers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            write_pointer,
            read_pointer,
            items,
            full,
            occupied
        );
        self.has_room.next = !self.full.q.val();
        self.has_item.next = self.occupied.q.val();
        self.count.next = self.items.q.val() & self.count_mask.val();
        self.tail.next = self.write_pointer.q.val() & self.last_index.val();
        self.head.next = self.read_pointer.q.val() & self.last_index.val();

        self.pushed.next = self.push.val() & self.has_room.val();
        self.popped.next = self.pop.val() & self.has_item.val();
        if self.pushed.val() {
            self.write_pointer.d.next = self.tail.val() + 1;
        }
        if self.popped.val() {
            self.read_pointer.d.next = self.head.val() + 1;
        }
        if self.pushed.val() & !self.popped.val() {
            self.items.d.next = self.count.val() + 1;
            self.full.d.next = self.count.val() == bit_cast::<10, 9>(self.last_index.val());
            self.occupied.d.next = true;
        }
        if self.popped.val() & !self.pushed.val() {
            self.items.d.next = self.count.val() - 1;
            self.full.d.next = false;
            self.occupied.d.next = self.count.val() != 1;
        }

        if self.reset.val() {
            self.write_pointer.d.next = 0.into();
            self.read_pointer.d.next = 0.into();
            self.items.d.next = 0.into();
            self.full.d.next = false;
            self.occupied.d.next = false;
        }
    }
}

/// A queue in LUT RAM. An item can leave in the cycle after it came.
///
/// No output depends on an input within the cycle, so it also cuts a long handshake path.
#[derive(LogicBlock, Default)]
pub struct Fifo<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Receiver<T>,
    pub pop: Sender<T>,

    pointers: FifoPointers,
    items: LutRam<T, 9>,
    tag: Tag<Self>,
}

impl<T: Synth> Fifo<T> {
    /// The depth, at most 512, is rounded up to a power of two.
    pub fn new(depth: u32) -> Self {
        Self {
            pointers: FifoPointers::new(depth),
            items: LutRam::new(depth as usize),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for Fifo<T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, pointers, items);
        self.pointers.reset.next = self.reset.val();

        self.push.ready.next = self.pointers.has_room.val();
        self.pointers.push.next = self.push.valid.val();
        // The free place may take anything, which keeps `valid` off the RAM's wide write enable.
        self.items.write_enable.next = self.pointers.has_room.val();
        self.items.write_address.next = self.pointers.tail.val();
        self.items.write_data.next = self.push.payload.val();

        self.pop.valid.next = self.pointers.has_item.val();
        self.pointers.pop.next = self.pop.ready.val();
        self.items.read_address.next = self.pointers.head.val();
        self.pop.payload.next = self.items.read_data.val();
    }
}

/// A queue for many wide items, which takes block RAM if it is deep. An item can leave two cycles after it came.
#[derive(LogicBlock, Default)]
pub struct LongFifo<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Receiver<T>,
    pub pop: Sender<T>,

    pointers: FifoPointers,
    items: RegisteredRam<T>,
    /// The RAM shows the oldest item.
    shows: DFF<Bit>,
    leaves: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl<T: Synth> LongFifo<T> {
    /// The depth, at most 512, is rounded up to a power of two.
    pub fn new(depth: u32) -> Self {
        Self {
            pointers: FifoPointers::new(depth),
            items: RegisteredRam::new(depth),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for LongFifo<T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, pointers, items, shows);
        self.pointers.reset.next = self.reset.val();

        self.push.ready.next = self.pointers.has_room.val();
        self.pointers.push.next = self.push.valid.val();
        self.items.write_enable.next = self.pointers.has_room.val();
        self.items.write_address.next = self.pointers.tail.val();
        self.items.write_data.next = self.push.payload.val();

        self.leaves.next = self.shows.q.val() & self.pop.ready.val();
        self.pointers.pop.next = self.leaves.val();
        self.items.read_address.next = self.pointers.head.val();
        self.shows.d.next = self.pointers.has_item.val() & !self.reset.val();
        if self.leaves.val() {
            self.items.read_address.next = self.pointers.head.val() + 1;
            self.shows.d.next = (self.pointers.count.val() >> 1).any() & !self.reset.val();
        }
        self.pop.valid.next = self.shows.q.val();
        self.pop.payload.next = self.items.read_data.val();
    }
}

/// A queue in LUT RAM whose oldest item is in a register. It keeps step with a [`LongFifo`], so it can
/// hold the few bits of that one's items on which much depends.
#[derive(LogicBlock, Default)]
pub struct RegisteredFifo<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Receiver<T>,
    pub pop: Sender<T>,

    later: Fifo<T>,
    oldest: PipelineRegister<T>,
    tag: Tag<Self>,
}

impl<T: Synth> RegisteredFifo<T> {
    /// It holds one item more than a [`Fifo`] of this depth.
    pub fn new(depth: u32) -> Self {
        Self {
            later: Fifo::new(depth),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for RegisteredFifo<T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, later, oldest);
        self.later.reset.next = self.reset.val();
        self.oldest.reset.next = self.reset.val();
        Receiver::<T>::link(&mut self.push, &mut self.later.push);
        Sender::<T>::join(&mut self.later.pop, &mut self.oldest.push);
        Sender::<T>::link(&mut self.pop, &mut self.oldest.pop);
    }
}
