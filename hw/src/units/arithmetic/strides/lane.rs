use crate::common::GatedRegister;
use crate::prelude::*;
use crate::primitives::Multiplier;

/// One stride of every affine register, and the arithmetic on it. Words wrap, so this is exact.
#[derive(LogicBlock, Default)]
pub struct StrideLane {
    pub clock: Signal<In, Clock>,
    /// In cycle 0: the addresses of two registers.
    pub factor: Signal<In, Bits<11>>,
    pub addend: Signal<In, Bits<11>>,
    /// In cycle 1: which of them count. `seed` is an addend for an operation that has no other.
    pub has_factor: Signal<In, Bit>,
    pub has_addend: Signal<In, Bit>,
    pub subtracts: Signal<In, Bit>,
    pub seed: Signal<In, ThreadId>,
    /// In cycle 2.
    pub multiplier: Signal<In, Word>,
    /// In cycle 4: the factor's stride times `multiplier`, plus or minus the addend's.
    pub result: Signal<Out, Word>,
    pub stores: Signal<In, Bit>,
    pub store_address: Signal<In, Bits<11>>,

    /// A copy for each source.
    copies: [BlockRam<Word, 11>; 2],
    sources: [GatedRegister<32>; 2],
    seeded: DFF<ThreadId>,
    negates: DFF<Bit>,
    /// Low half by low half, high by low, and low by high.
    multipliers: [Multiplier; 3],
    partials: [DFF<Word>; 3],
    term: DFF<Word>,
    carry: DFF<Bit>,
    sum: DFF<Word>,
    tag: Tag<Self>,
}

impl StrideLane {
    pub fn new(registers: usize) -> Self {
        Self {
            copies: [BlockRam::new(registers), BlockRam::new(registers)],
            ..Self::default()
        }
    }
}

impl Logic for StrideLane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, seeded, negates, term, carry, sum);
        for source in 0..2 {
            self.copies[source].clock.next = self.clock.val();
            self.copies[source].write_enable.next = self.stores.val();
            self.copies[source].write_address.next = self.store_address.val();
            self.copies[source].write_data.next = self.sum.q.val();
            self.sources[source].clock.next = self.clock.val();
            self.sources[source].d.next = self.copies[source].read_data.val();
        }
        self.copies[0].read_address.next = self.factor.val();
        self.copies[1].read_address.next = self.addend.val();

        self.sources[0].open.next = self.has_factor.val();
        self.sources[1].open.next = self.has_addend.val();
        self.seeded.d.next = self.seed.val();
        self.negates.d.next = self.subtracts.val();

        self.multipliers[0].a.next = bit_cast::<18, 16>(self.sources[0].q.val().get_bits::<16>(0));
        self.multipliers[0].b.next = bit_cast::<18, 16>(self.multiplier.val().get_bits::<16>(0));
        self.multipliers[1].a.next = bit_cast::<18, 16>(self.sources[0].q.val().get_bits::<16>(16));
        self.multipliers[1].b.next = bit_cast::<18, 16>(self.multiplier.val().get_bits::<16>(0));
        self.multipliers[2].a.next = bit_cast::<18, 16>(self.sources[0].q.val().get_bits::<16>(0));
        self.multipliers[2].b.next = bit_cast::<18, 16>(self.multiplier.val().get_bits::<16>(16));
        for part in 0..3 {
            self.partials[part].clock.next = self.clock.val();
            self.partials[part].d.next = self.multipliers[part].product.val().get_bits::<32>(0);
        }
        self.term.d.next = self.sources[1].q.val() | bit_cast::<32, 5>(self.seeded.q.val());
        if self.negates.q.val() {
            self.term.d.next = !self.sources[1].q.val();
        }
        self.carry.d.next = self.negates.q.val();

        self.sum.d.next = self.partials[0].q.val()
            + self.term.q.val()
            + ((self.partials[1].q.val() + self.partials[2].q.val()) << 16)
            + self.carry.q.val();
        self.result.next = self.sum.q.val();
    }
}
