use crate::prelude::*;

/// Banks of words, each of which reads one row and writes one in a cycle. Consecutive words are in
/// consecutive banks. One more granule, past `shared_bytes`, is the shuffles' staging buffer.
#[derive(LogicBlock, Default)]
pub struct SharedMemory {
    pub clock: Signal<In, Clock>,
    /// Each of these is by bank.
    pub rows: Vec<Signal<In, Bits<15>>>,
    /// A cycle later. They come straight from block RAM.
    pub read_words: Vec<Signal<Out, Word>>,
    /// Whole words are stored in `rows`, where they are enabled.
    pub stores: Signal<In, Bit>,
    pub operands: Vec<Signal<In, WordOperands>>,
    /// Or else the atomic unit writes a word of every bank.
    pub rewrites: Signal<In, Bit>,
    pub rewritten_rows: Vec<Signal<In, Bits<15>>>,
    pub rewritten_words: Vec<Signal<In, Word>>,

    banks: Vec<BlockRam<Word, 15>>,
    operand: Signal<Local, WordOperands>,
    tag: Tag<Self>,
}

impl SharedMemory {
    pub fn new(config: &Config) -> Self {
        let banks = by::Column::count(config);
        let rows = shared_rows(config);
        Self {
            rows: many(banks),
            read_words: many(banks),
            operands: many(banks),
            rewritten_rows: many(banks),
            rewritten_words: many(banks),
            banks: each(banks, |_| BlockRam::new(rows as usize)),
            ..Self::default()
        }
    }
}

impl Logic for SharedMemory {
    #[hdl_gen]
    fn update(&mut self) {
        for bank in 0..self.banks.len() {
            self.operand.next = self.operands[bank].val();
            self.banks[bank].clock.next = self.clock.val();
            self.banks[bank].read_address.next = self.rows[bank].val();
            self.read_words[bank].next = self.banks[bank].read_data.val();
            self.banks[bank].write_enable.next =
                self.rewrites.val() | (self.stores.val() & self.operand.val().enables.get_bit(0));
            self.banks[bank].write_address.next = self.rows[bank].val();
            self.banks[bank].write_data.next = self.operand.val().data;
            if self.rewrites.val() {
                self.banks[bank].write_address.next = self.rewritten_rows[bank].val();
                self.banks[bank].write_data.next = self.rewritten_words[bank].val();
            }
        }
    }
}
