use crate::prelude::*;

/// Pairs of inputs in one chain. A longer chain would be too slow.
const LINKS: u32 = 4;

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
    /// By pair.
    chosen: Vec<DFF<Bit>>,
    index: Signal<Local, Bits<5>>,
    carried: Signal<Local, Bits<N>>,
    last_input: Param<Bits<5>>,
    tag: Tag<Self>,
    _links: usize,
}

impl<const N: usize> Multiplexer<N> {
    /// `inputs` is at most 8, or else 16 or 32.
    pub fn new(inputs: u32) -> Self {
        let pairs = inputs.div_ceil(2);
        Self {
            inputs: many(inputs),
            odd: many(pairs.div_ceil(LINKS)),
            chosen: many(pairs),
            last_input: Param::number(inputs.next_power_of_two() - 1),
            _links: pairs.min(LINKS) as usize,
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
            self.odd[chain].d.next =
                self.index.val().get_bit(0) & (self.index.val().get_bits::<2>(3).index() == chain);
            self.carried.next = 0.into();
            if self.odd[chain].q.val() {
                self.carried.next = !self.carried.val();
            }
            for step in 0..self._links {
                if self.chosen[chain * 4 + step].q.val() {
                    self.carried.next = (!self.carried.val()
                        & self.inputs[chain * 8 + step * 2].val())
                        | (self.carried.val()
                            & self.inputs[(chain * 8 + step * 2 + 1) % self.inputs.len()].val());
                }
            }
            self.picked.next = self.picked.val() | self.carried.val();
        }
    }
}
