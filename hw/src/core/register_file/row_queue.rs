use crate::common::FifoPointers;
use crate::prelude::*;

/// A LUT RAM of this many rows costs no more than a shallower one.
const FREE_ROWS: u32 = 16;

/// Where a collector keeps the rows of one of `a`, `b` and `c`, from their read until their unit takes them.
///
/// It gives zeros while no row is shown, so collectors are merged with an OR and `rz` needs no
/// multiplexer. Where the RAM has rows to spare that costs nothing: its lower half is never written.
#[derive(LogicBlock, Default)]
pub struct RowQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// This comes from a register.
    pub has_room: Signal<Out, Bit>,
    /// A bank reads a row. It is in `arriving` in the next cycle, and can be shown in the one after.
    pub push: Signal<In, Bit>,
    pub arriving: Vec<Signal<In, Word>>,
    /// Some row has been pushed that is not shown.
    pub has_next: Signal<Out, Bit>,
    /// `row` is to be the oldest row, within the cycle.
    pub shown: Signal<In, Bit>,
    pub row: Vec<Signal<Out, Word>>,
    /// The shown row leaves, if there is one.
    pub taken: Signal<In, Bit>,

    pointers: FifoPointers,
    writes: DFF<Bit>,
    write_address: DFF<Bits<6>>,
    read_address: Signal<Local, Bits<6>>,
    /// By lane.
    rams: Vec<LutRam<Word, 6>>,
    /// The address bit of the upper half; zero if there are no rows to spare.
    upper_half: Param<Bits<6>>,
    tag: Tag<Self>,
}

impl RowQueue {
    pub fn new(config: &Config) -> Self {
        // A collector with one port reads the whole of an operand before the first beat can go.
        let rows = config.beats().max(FREE_ROWS / 2);
        let spare = if rows < FREE_ROWS { rows } else { 0 };
        Self {
            arriving: many(config.lanes()),
            row: many(config.lanes()),
            pointers: FifoPointers::new(rows),
            rams: each(config.lanes(), |_| LutRam::new((spare + rows) as usize)),
            upper_half: Param::number(spare),
            ..Self::default()
        }
    }
}

impl Logic for RowQueue {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, pointers, writes, write_address);
        self.pointers.reset.next = self.reset.val();
        self.pointers.push.next = self.push.val();
        self.pointers.pop.next = self.shown.val() & self.taken.val();
        self.has_room.next = self.pointers.has_room.val();
        self.writes.d.next = self.push.val();
        self.write_address.d.next = self.pointers.tail.val().get_bits::<6>(0);

        self.has_next.next = self.pointers.has_item.val();
        self.read_address.next = self.pointers.head.val().get_bits::<6>(0);
        if self.shown.val() {
            self.has_next.next = (self.pointers.count.val() >> 1).any();
            self.read_address.next = self.read_address.val() | self.upper_half.val();
        }
        for lane in 0..self.rams.len() {
            self.rams[lane].clock.next = self.clock.val();
            self.rams[lane].write_enable.next = self.writes.q.val();
            self.rams[lane].write_address.next = self.write_address.q.val() | self.upper_half.val();
            self.rams[lane].write_data.next = self.arriving[lane].val();
            self.rams[lane].read_address.next = self.read_address.val();
            self.row[lane].next = self.rams[lane].read_data.val();
            if !self.upper_half.val().any() & !self.shown.val() {
                self.row[lane].next = 0.into();
            }
        }
    }
}
