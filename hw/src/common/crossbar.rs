use crate::prelude::*;

/// Connects each output row to any one input row. Combinational.
///
/// It is written as a chain, like a [`Multiplexer`](super::Multiplexer). Synthesis keeps that smaller form
/// unless the inputs come late.
#[derive(LogicBlock, Default)]
pub struct Crossbar {
    /// By input and lane.
    pub inputs: Vec<Vec<Signal<In, Word>>>,
    /// By output: which input it shows. That input must exist.
    pub select: Vec<Signal<In, Bits<3>>>,
    /// By output and lane.
    pub outputs: Vec<Vec<Signal<Out, Word>>>,

    /// One lane of each input.
    words: Vec<Signal<Local, Word>>,
    carried: Signal<Local, Word>,
    /// The numbers of the pairs of inputs, and a mask of the bits that those use.
    pairs: Vec<Param<Bits<2>>>,
    pair_bits: Param<Bits<2>>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl Crossbar {
    /// `inputs` is at most 8.
    pub fn new(inputs: u32, outputs: u32, lanes: u32) -> Self {
        Self {
            inputs: each(inputs, |_| many(lanes)),
            select: many(outputs),
            outputs: each(outputs, |_| many(lanes)),
            pairs: each(inputs.div_ceil(2), Param::number),
            pair_bits: Param::number(inputs.div_ceil(2).next_power_of_two() - 1),
            words: many(inputs),
            _lanes: lanes as usize,
            ..Self::default()
        }
    }
}

impl Logic for Crossbar {
    #[hdl_gen]
    fn update(&mut self) {
        for row in 0..self.outputs.len() {
            for lane in 0..self._lanes {
                for source in 0..self.words.len() {
                    self.words[source].next = self.inputs[source][lane].val();
                }
                self.carried.next = 0.into();
                if self.select[row].val().get_bit(0) {
                    self.carried.next = !self.carried.val();
                }
                for pair in 0..self.pairs.len() {
                    if (self.select[row].val().get_bits::<2>(1) & self.pair_bits.val())
                        == self.pairs[pair].val()
                    {
                        self.carried.next = (!self.carried.val()
                            & self.words[2 * pair % self.words.len()].val())
                            | (self.carried.val()
                                & self.words[(2 * pair + 1) % self.words.len()].val());
                    }
                }
                self.outputs[row][lane].next = self.carried.val();
            }
        }
    }
}
