use crate::prelude::*;

/// A LUT RAM of this many rows costs no more than a shallower one.
const FREE_ROWS: u32 = 16;

/// One row of some of the operands in one of a collector's slots.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct StoredRow {
    /// A bit for each of `a`, `b` and `c`, from bit 0.
    pub operands: Bits<3>,
    pub slot: Bit,
    pub first_thread: ThreadId,
}

/// Where a collector keeps its operands: a LUT RAM for each.
///
/// An operand that is not asked for reads as zeros, so collectors are merged with an OR and `rz`
/// needs no multiplexer. Where the RAM has rows to spare that costs nothing: its lower half is
/// never written.
#[derive(LogicBlock, Default)]
pub struct OperandStore {
    pub clock: Signal<In, Clock>,
    pub write: Signal<In, StoredRow>,
    pub write_data: Vec<Signal<In, Word>>,
    pub read: Signal<In, StoredRow>,
    /// By operand and lane, within the cycle.
    pub read_data: [Vec<Signal<Out, Word>>; 3],

    write_address: Signal<Local, Bits<6>>,
    read_row: Signal<Local, Bits<6>>,
    read_address: Signal<Local, Bits<6>>,
    /// By operand and lane.
    rams: [Vec<LutRam<Word, 6>>; 3],
    /// The address bit of the upper half; zero if there are no rows to spare.
    upper_half: Param<Bits<6>>,
    has_two_slots: Param<Bit>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl OperandStore {
    pub fn new(config: &Config) -> Self {
        let (lanes, rows) = (config.lanes(), config.slots_in_collector() * config.beats());
        let spare = if 2 * rows <= FREE_ROWS { rows } else { 0 };
        Self {
            write_data: many(lanes),
            read_data: std::array::from_fn(|_| many(lanes)),
            rams: std::array::from_fn(|_| each(lanes, |_| LutRam::new((spare + rows) as usize))),
            upper_half: Param::number(spare),
            has_two_slots: Param::new(config.slots_in_collector() == 2),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for OperandStore {
    #[hdl_gen]
    fn update(&mut self) {
        // A row's address is its beat, and below that its slot.
        self.write_address.next =
            bit_cast::<6, 5>(self.write.val().first_thread >> self.geometry.val().lane_bits);
        self.read_row.next =
            bit_cast::<6, 5>(self.read.val().first_thread >> self.geometry.val().lane_bits);
        if self.has_two_slots.val() {
            self.write_address.next =
                (self.write_address.val() << 1).replace_bit(0, self.write.val().slot);
            self.read_row.next = (self.read_row.val() << 1).replace_bit(0, self.read.val().slot);
        }
        self.write_address.next = self.write_address.val() | self.upper_half.val();
        for operand in 0..3 {
            self.read_address.next = self.read_row.val();
            if self.read.val().operands.get_bit(operand) {
                self.read_address.next = self.read_address.val() | self.upper_half.val();
            }
            for lane in 0..self.write_data.len() {
                self.rams[operand][lane].clock.next = self.clock.val();
                self.rams[operand][lane].write_enable.next =
                    self.write.val().operands.get_bit(operand);
                self.rams[operand][lane].write_address.next = self.write_address.val();
                self.rams[operand][lane].write_data.next = self.write_data[lane].val();
                self.rams[operand][lane].read_address.next = self.read_address.val();
                self.read_data[operand][lane].next = self.rams[operand][lane].read_data.val();
                if !self.upper_half.val().any() & !self.read.val().operands.get_bit(operand) {
                    self.read_data[operand][lane].next = 0.into();
                }
            }
        }
    }
}
