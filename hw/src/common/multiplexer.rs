use crate::prelude::*;

/// Picks one of several words, by a choice that is made a cycle ahead.
///
/// It takes one four-input LUT for every two inputs, where a tree of multiplexers takes half as
/// many again. The choice's lowest bit enters a chain with a link for each pair of inputs. The
/// chosen pair's link uses that bit to pick between its two, and the other links pass on what they get.
#[derive(LogicBlock, Default)]
pub struct Multiplexer<const N: usize> {
    pub clock: Signal<In, Clock>,
    /// The input to show in the next cycle. Bits that no input's number has are ignored.
    pub choice: Signal<In, Bits<5>>,
    pub inputs: Vec<Signal<In, Bits<N>>>,
    pub picked: Signal<Out, Bits<N>>,

    /// By chain: the choice is odd, and in this chain.
    odd: Vec<DFF<Bit>>,
    /// These two are by pair.
    chosen: Vec<DFF<Bit>>,
    chains: Vec<Param<Bits<3>>>,
    index: Signal<Local, Bits<5>>,
    carried: Signal<Local, Bits<N>>,
    last_input: Param<Bits<5>>,
    /// The bits of a choice that pick within a chain.
    chain_bits: Param<Bits<2>>,
    tag: Tag<Self>,
}

impl<const N: usize> Multiplexer<N> {
    /// `inputs` is at most 8, or else 16 or 32. A chain has up to four links.
    pub fn new(inputs: u32) -> Self {
        Self::with_links(inputs, 4)
    }

    /// For inputs that come late in the cycle. Its chains have two links, and joining them takes a
    /// LUT more. `inputs` is a power of two.
    pub fn shallow(inputs: u32) -> Self {
        Self::with_links(inputs, 2)
    }

    fn with_links(inputs: u32, links: u32) -> Self {
        let pairs = inputs.div_ceil(2);
        Self {
            inputs: many(inputs),
            odd: many(pairs.div_ceil(links)),
            chosen: many(pairs),
            chains: each(pairs, |pair| Param::number(pair / links)),
            last_input: Param::number(inputs.next_power_of_two() - 1),
            chain_bits: Param::number(1 + links.ilog2()),
            ..Self::default()
        }
    }
}

impl<const N: usize> Logic for Multiplexer<N> {
    #[hdl_gen]
    fn update(&mut self) {
        self.index.next = self.choice.val() & self.last_input.val();
        for pair in 0..self.chosen.len() {
            self.chosen[pair].clock.next = self.clock.val();
            self.chosen[pair].d.next = self.index.val().get_bits::<4>(1).index() == pair;
        }

        self.picked.next = 0.into();
        for chain in 0..self.odd.len() {
            self.odd[chain].clock.next = self.clock.val();
            self.odd[chain].d.next = self.index.val().get_bit(0)
                & ((self.index.val() >> self.chain_bits.val()).index() == chain);
            self.carried.next = 0.into();
            if self.odd[chain].q.val() {
                self.carried.next = !self.carried.val();
            }
            for pair in 0..self.chosen.len() {
                if (self.chains[pair].val().index() == chain) & self.chosen[pair].q.val() {
                    self.carried.next = (!self.carried.val() & self.inputs[2 * pair].val())
                        | (self.carried.val()
                            & self.inputs[(2 * pair + 1) % self.inputs.len()].val());
                }
            }
            self.picked.next = self.picked.val() | self.carried.val();
        }
    }
}
