use heddle_isa::abi::WARP_SIZE;

use crate::prelude::*;

/// One of a [`Regrouper`](super::Regrouper)'s instructions, and a thread of it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ThreadPlace {
    pub thread: ThreadId,
    pub slot: Bits<3>,
}

/// Holds a word for each thread of some instructions. Threads are written in groups of one size, and
/// read in groups of another. A read shows a write from the next cycle on.
#[derive(LogicBlock, Default)]
pub struct ThreadBuffer {
    pub clock: Signal<In, Clock>,
    pub write_enable: Signal<In, Bit>,
    /// Each place names any thread of its group.
    pub write_place: Signal<In, ThreadPlace>,
    pub write_data: Vec<Signal<In, Word>>,
    pub read_place: Signal<In, ThreadPlace>,
    pub read_data: Vec<Signal<Out, Word>>,

    /// As many as the larger group has threads.
    columns: Vec<LutRam<Word, 8>>,
    write_address: Signal<Local, Bits<8>>,
    read_address: Signal<Local, Bits<8>>,
    /// The first column of each group, and the bits in which those differ.
    write_starts: Vec<Param<ThreadId>>,
    write_bits: Param<ThreadId>,
    read_starts: Vec<Param<ThreadId>>,
    read_bits: Param<ThreadId>,
    column_bits: Param<Bits<3>>,
    tag: Tag<Self>,
}

impl ThreadBuffer {
    pub fn new(slots: u32, written: u32, read: u32) -> Self {
        let columns = written.max(read);
        let starts = |size| each(columns / size, |group| Param::number(group * size));
        Self {
            write_data: many(written),
            read_data: many(read),
            columns: each(columns, |_| {
                LutRam::new((slots * WARP_SIZE / columns) as usize)
            }),
            write_starts: starts(written),
            write_bits: Param::number(columns - written),
            read_starts: starts(read),
            read_bits: Param::number(columns - read),
            column_bits: Param::number(columns.ilog2()),
            ..Self::default()
        }
    }
}

impl Logic for ThreadBuffer {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        self.write_address.next = (bit_cast::<8, 3>(self.write_place.val().slot) << 5) | bit_cast::<8, 5>(self.write_place.val().thread);
        self.read_address.next = (bit_cast::<8, 3>(self.read_place.val().slot) << 5) | bit_cast::<8, 5>(self.read_place.val().thread);
        for column in 0..self.columns.len() {
            self.columns[column].clock.next = self.clock.val();
            self.columns[column].write_address.next = self.write_address.val() >> self.column_bits.val();
            self.columns[column].read_address.next = self.read_address.val() >> self.column_bits.val();
            self.columns[column].write_data.next = self.write_data[column % self.write_data.len()].val();
            self.columns[column].write_enable.next = self.write_enable.val()
                & ((self.write_place.val().thread & self.write_bits.val()) == self.write_starts[column / self.write_data.len()].val());
        }
        for group in 0..self.read_starts.len() {
            if (group == 0) | ((self.read_place.val().thread & self.read_bits.val()) == self.read_starts[group].val()) {
                for word in 0..self.read_data.len() {
                    self.read_data[word].next = self.columns[group * self.read_data.len() + word].read_data.val();
                }
            }
        }
    }
}
