use crate::common::Crossbar;
use crate::prelude::*;

/// Which row of the [`StoreBuffer`] holds a word of a beat.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct BufferRow {
    /// The instructions in the pipeline use these in turn.
    pub buffer: Bits<2>,
    /// It is the word that a compare-and-swap expects, and not the one that it stores.
    pub expects: Bit,
    pub first_thread: ThreadId,
    /// By how many quarters of the columns the word is turned.
    pub turn: Bits<2>,
}

/// Holds the operands of stores and atomics until their group goes.
///
/// Registers arrive a word of every thread at a time, but memory takes every word of a few threads.
/// So each word is stored *turned*: thread `t`'s goes to column `t`, plus a quarter of the columns for
/// each word before it, or a half if it has only two. The words of neighbouring threads are then all
/// in different columns, and can be read together.
#[derive(LogicBlock, Default)]
pub struct StoreBuffer {
    pub clock: Signal<In, Clock>,
    pub writes: Signal<In, Bit>,
    pub write_row: Signal<In, BufferRow>,
    /// By thread.
    pub write_words: Vec<Signal<In, Word>>,
    /// These two are by column. The words come a cycle later, straight from block RAM.
    pub read_rows: Vec<Signal<In, BufferRow>>,
    pub read_words: Vec<Signal<Out, Word>>,

    columns: Vec<BlockRam<Word, 10>>,
    /// Its inputs are the row, turned in each of the four ways.
    turner: Crossbar,
    row: Signal<Local, BufferRow>,
    address: Signal<Local, Bits<10>>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl StoreBuffer {
    /// `config` is [`widened`](super::widened).
    pub fn new(config: &Config) -> Self {
        let columns = by::Column::count(config);
        Self {
            write_words: many(config.lanes()),
            read_rows: many(columns),
            read_words: many(columns),
            columns: each(columns, |_| BlockRam::new(32 * config.beats() as usize)),
            turner: Crossbar::new(4, 1, columns),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for StoreBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        self.turner.select[0].next = bit_cast::<3, 2>(self.write_row.val().turn);
        for column in 0..self.columns.len() {
            for turn in 0..4 {
                self.turner.inputs[turn][column].next = self.write_words
                    [(column + (4 - turn) * self.columns.len() / 4) % self.write_words.len()]
                .val();
            }
            self.columns[column].clock.next = self.clock.val();
            self.columns[column].write_enable.next = self.writes.val();
            self.columns[column].write_data.next = self.turner.outputs[0][column].val();
            self.read_words[column].next = self.columns[column].read_data.val();

            for port in 0..2 {
                self.row.next = self.write_row.val();
                if port == 1 {
                    self.row.next = self.read_rows[column].val();
                }
                self.address.next = ((bit_cast::<10, 5>(
                    self.row.val().first_thread >> self.geometry.val().lane_bits,
                ) << 5)
                    | (bit_cast::<10, 2>(self.row.val().buffer) << 3)
                    | bit_cast::<10, 2>(self.row.val().turn))
                .replace_bit(2, self.row.val().expects);
                if port == 0 {
                    self.columns[column].write_address.next = self.address.val();
                } else {
                    self.columns[column].read_address.next = self.address.val();
                }
            }
        }
    }
}
