use crate::common::Multiplexer;
use crate::prelude::*;

/// Where a word's next value comes from: one of these, or `STORED + n` for memory `n`.
pub type WordSource = Bits<3>;
pub const BITWISE: u32 = 0;
/// The [`SerialAlu`](super::SerialAlu)'s result.
pub const SERIAL: u32 = 1;
pub const SUM: u32 = 2;
pub const STORED: u32 = 3;

/// A function of each bit of a word and of its operand. With neither field set it replaces the word.
/// The operand is then held inverted, so that the adder compares.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Bitwise {
    /// The result has a one where both have, and where just one has.
    pub if_both: Bit,
    pub if_one: Bit,
}

/// How a word stands to its operands.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct WordOrder {
    pub above: Bit,
    /// The two top bits differ, so as signed numbers the order is the opposite.
    pub signs_differ: Bit,
    /// The enabled bytes are as expected.
    pub matches: Bit,
}

/// One word of the [`AtomicUnit`](super::AtomicUnit): a register that is loaded from memory, and then
/// changed in place.
#[derive(LogicBlock, Default)]
pub struct WordAlu {
    pub clock: Signal<In, Clock>,
    /// Takes `operands`, and inverts their data if `inverts`.
    pub takes: Signal<In, Bit>,
    pub inverts: Signal<In, Bit>,
    pub operands: Signal<In, WordOperands>,
    /// The operands that it took.
    pub held: Signal<Out, WordOperands>,
    /// The source for the next cycle.
    pub source: Signal<In, WordSource>,
    /// All of `value` comes from the source, or just the bytes that are enabled.
    pub loads: Signal<In, Bit>,
    pub changes: Signal<In, Bit>,
    /// By memory.
    pub stored: Vec<Signal<In, Word>>,
    pub bitwise: Signal<In, Bitwise>,
    pub serial: Signal<In, Word>,
    pub value: Signal<Out, Word>,

    /// Two words make a 64-bit adder.
    pub carry_in: Signal<In, Bit>,
    pub carry_out: Signal<Out, Bit>,
    /// Of the previous cycle's `value`, if the operand is inverted.
    pub order: Signal<Out, WordOrder>,

    operand: DFF<WordOperands>,
    bytes: [DFF<Bits<8>>; 4],
    compared: DFF<WordOrder>,
    byte: Signal<Local, Bits<8>>,
    data: Signal<Local, Word>,
    sum: Signal<Local, Bits<33>>,
    difference: Signal<Local, Word>,
    combined: Signal<Local, Word>,
    result: Multiplexer<32>,
    tag: Tag<Self>,
}

impl WordAlu {
    /// There are up to five `memories`.
    pub fn new(memories: u32) -> Self {
        Self {
            stored: many(memories),
            result: Multiplexer::new(STORED + memories),
            ..Self::default()
        }
    }
}

impl Logic for WordAlu {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, result);
        dff_setup!(self, clock, operand, compared);
        self.held.next = self.operand.q.val();
        self.order.next = self.compared.q.val();
        if self.takes.val() {
            self.operand.d.next = self.operands.val();
            if self.inverts.val() {
                self.operand.d.next.data = !self.operands.val().data;
            }
        }

        // Bytes enter at the top, and the later ones push them down.
        self.value.next = 0.into();
        for index in 0..4 {
            self.byte.next = self.bytes[index].q.val();
            self.value.next = (self.value.val() >> 8) | (bit_cast::<32, 8>(self.byte.val()) << 24);
        }
        self.data.next = self.operand.q.val().data;
        self.sum.next = bit_cast::<33, 32>(self.value.val())
            + bit_cast::<33, 32>(self.data.val())
            + self.carry_in.val();
        self.carry_out.next = self.sum.val().get_bit(32);
        self.difference.next = self.value.val() ^ self.operand.q.val().expected;
        self.compared.d.next.above = self.carry_out.val();
        self.compared.d.next.signs_differ =
            self.value.val().get_bit(31) == self.data.val().get_bit(31);
        self.compared.d.next.matches = !(self.operand.q.val().enables.get_bit(0)
            & self.difference.val().get_bits::<16>(0).any())
            & !(self.operand.q.val().enables.get_bit(2)
                & self.difference.val().get_bits::<16>(16).any());

        self.combined.next = !self.data.val();
        if self.bitwise.val().if_both & self.bitwise.val().if_one {
            self.combined.next = self.value.val() | self.data.val();
        } else if self.bitwise.val().if_both {
            self.combined.next = self.value.val() & self.data.val();
        } else if self.bitwise.val().if_one {
            self.combined.next = self.value.val() ^ self.data.val();
        }
        self.result.choice.next = bit_cast::<5, 3>(self.source.val());
        self.result.inputs[0].next = self.combined.val();
        self.result.inputs[1].next = self.serial.val();
        self.result.inputs[2].next = self.sum.val().get_bits::<32>(0);
        for memory in 0..self.stored.len() {
            self.result.inputs[3 + memory].next = self.stored[memory].val();
        }
        for index in 0..4 {
            self.bytes[index].clock.next = self.clock.val();
            self.bytes[index].d.next = self.bytes[index].q.val();
            if self.loads.val() | (self.changes.val() & self.operand.q.val().enables.get_bit(index))
            {
                self.bytes[index].d.next = self.result.picked.val().get_bits::<8>(8 * index);
            }
        }
    }
}
