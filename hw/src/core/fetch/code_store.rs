use heddle_isa::abi::LINE_BYTES;

use crate::prelude::*;

/// The valid bits are in rows of this many, so that they can be cleared quickly.
pub(super) const ROW_LINES: u32 = 16;

/// What the [`InstructionCache`](super::InstructionCache) writes to its stores. At most one of the three is set.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CodeWrite {
    /// The lines of this row are no longer valid.
    pub clears: Bit,
    pub row: Bits<14>,
    /// A pair is written. With the second, the line becomes valid.
    pub first_pair: Bit,
    pub second_pair: Bit,
    /// The PC of the line's instructions, over four.
    pub line: Bits<18>,
    pub words: Bits<128>,
}

/// The tags and words of the instruction cache, with one port to look them up. It answers two cycles later.
#[derive(LogicBlock, Default)]
pub struct CodeStore {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// No lookup may start in a cycle with a write, or in the cycle before a second pair's.
    pub write: Signal<In, CodeWrite>,
    pub lookup: Signal<In, WarpPc>,
    pub answered: Signal<Out, WarpPc>,
    pub found: Signal<Out, Bit>,
    /// The aligned pair that holds the PC, the even one in the low half.
    pub words: Signal<Out, Bits<128>>,

    reading: DFF<WarpPc>,
    compared: DFF<WarpPc>,
    matched: DFF<Bit>,
    pair: DFF<Bits<128>>,
    tags: BlockRam<Bits<18>, 18>,
    valid: LutRam<Bits<16>, 14>,
    pairs: BlockRam<Bits<128>, 19>,
    line: Signal<Local, Bits<18>>,
    last_line: Param<Bits<18>>,
    tag: Tag<Self>,
}

impl CodeStore {
    pub fn new(config: &Config) -> Self {
        let lines = config.icache_bytes() / LINE_BYTES;
        Self {
            tags: BlockRam::new(lines as usize),
            pairs: BlockRam::new(2 * lines as usize),
            valid: LutRam::new(lines.div_ceil(ROW_LINES) as usize),
            last_line: Param::number(lines - 1),
            ..Self::default()
        }
    }
}

impl Logic for CodeStore {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, tags, valid, pairs);
        clock!(self, clock, reading, compared, matched, pair);
        self.tags.read_address.next = self.lookup.val().pc.get_bits::<18>(2);
        self.pairs.read_address.next = self.lookup.val().pc.get_bits::<19>(1);
        self.reading.d.next = self.lookup.val();

        self.compared.d.next = self.reading.q.val();
        // No lookup is here while a fill sets its valid bit, so the two share a port.
        self.line.next = self.write.val().line & self.last_line.val();
        if self.reading.q.val().valid {
            self.line.next = self.reading.q.val().pc.get_bits::<18>(2) & self.last_line.val();
        }
        self.valid.read_address.next = self.line.val().get_bits::<14>(4);
        self.matched.d.next = (self.valid.read_data.val())
            .get_bit(self.line.val().get_bits::<4>(0).index())
            & (self.tags.read_data.val() == self.reading.q.val().pc.get_bits::<18>(2));
        self.pair.d.next = self.pairs.read_data.val();
        self.answered.next = self.compared.q.val();
        self.found.next = self.matched.q.val();
        self.words.next = self.pair.q.val();

        self.pairs.write_enable.next = self.write.val().first_pair | self.write.val().second_pair;
        self.pairs.write_address.next = (bit_cast::<19, 18>(self.write.val().line) << 1)
            .replace_bit(0, self.write.val().second_pair);
        self.pairs.write_data.next = self.write.val().words;
        self.tags.write_enable.next = self.write.val().second_pair;
        self.tags.write_address.next = self.write.val().line;
        self.tags.write_data.next = self.write.val().line;
        self.valid.write_enable.next = self.write.val().second_pair | self.write.val().clears;
        self.valid.write_address.next = self.line.val().get_bits::<14>(4);
        self.valid.write_data.next = (self.valid.read_data.val())
            .replace_bit(self.line.val().get_bits::<4>(0).index(), true);
        if self.write.val().clears {
            self.valid.write_address.next = self.write.val().row;
            self.valid.write_data.next = 0.into();
        }

        if self.reset.val() {
            self.reading.d.next.valid = false;
            self.compared.d.next.valid = false;
        }
    }
}
