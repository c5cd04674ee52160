use super::ByteOffset;
use crate::common::Multiplexer;
use crate::prelude::*;

/// Puts the columns' values in their places in a line, or across the shared banks. It finds each
/// byte's column in one cycle, and moves the values in the next.
///
/// Where columns store to the same byte, the highest wins.
#[derive(LogicBlock, Default)]
pub struct StoreCrossbar {
    pub clock: Signal<In, Clock>,
    /// Those that store.
    pub columns: Signal<In, LaneMask>,
    pub size: Signal<In, AccessSize>,
    /// By column: where it stores. It must be aligned.
    pub offsets: Vec<Signal<In, ByteOffset>>,

    /// By column, a cycle later: its value, repeated to fill the word.
    pub values: Vec<Signal<In, Word>>,
    /// By bank; a line is the first eight. The bytes that no column stores to are not defined.
    pub words: Vec<Signal<Out, Word>>,
    pub byte_enables: Vec<Signal<Out, Bits<4>>>,

    /// By column: the bytes of a word that it stores to.
    claims: Vec<Signal<Local, Bits<4>>>,
    offset: Signal<Local, ByteOffset>,
    bytes: Signal<Local, Bits<4>>,
    claimed: Signal<Local, Bits<4>>,
    owner: Signal<Local, ThreadId>,
    enables: Vec<DFF<Bits<4>>>,
    /// By word and byte.
    pickers: Vec<[Multiplexer<8>; 4]>,
    value: Signal<Local, Bits<8>>,
    assembled: Signal<Local, Word>,
    tag: Tag<Self>,
}

impl StoreCrossbar {
    pub fn new(config: &Config) -> Self {
        let columns = by::Column::count(config);
        Self {
            offsets: many(columns),
            values: many(columns),
            words: many(columns),
            byte_enables: many(columns),
            claims: many(columns),
            enables: many(columns),
            pickers: each(columns, |_| {
                std::array::from_fn(|_| Multiplexer::shallow(columns))
            }),
            ..Self::default()
        }
    }
}

impl Logic for StoreCrossbar {
    #[hdl_gen]
    fn update(&mut self) {
        match self.size.val() {
            AccessSize::Byte => self.bytes.next = 0b0001.into(),
            AccessSize::Half => self.bytes.next = 0b0011.into(),
            AccessSize::Word => self.bytes.next = 0b1111.into(),
        }
        for word in 0..self.words.len() {
            self.claimed.next = 0.into();
            for column in 0..self.claims.len() {
                self.offset.next = self.offsets[column].val();
                self.claims[column].next = 0.into();
                if self.columns.val().get_bit(column)
                    & (self.offset.val().get_bits::<5>(2).index() == word)
                {
                    self.claims[column].next = self.bytes.val() << (self.offset.val() & 3);
                }
                self.claimed.next = self.claimed.val() | self.claims[column].val();
            }
            self.enables[word].clock.next = self.clock.val();
            self.enables[word].d.next = self.claimed.val();
            self.byte_enables[word].next = self.enables[word].q.val();

            // Bytes enter at the top, and the later ones push them down.
            self.assembled.next = 0.into();
            for byte in 0..4 {
                self.owner.next = 0.into();
                for column in 0..self.claims.len() {
                    if self.claims[column].val().get_bit(byte) {
                        self.owner.next = column.to_bits();
                    }
                    self.pickers[word][byte].inputs[column].next =
                        self.values[column].val().get_bits::<8>(byte * 8);
                }
                self.pickers[word][byte].clock.next = self.clock.val();
                self.pickers[word][byte].choice.next = self.owner.val();
                self.value.next = self.pickers[word][byte].picked.val();
                self.assembled.next =
                    (self.assembled.val() >> 8) | (bit_cast::<32, 8>(self.value.val()) << 24);
            }
            self.words[word].next = self.assembled.val();
        }
    }
}
