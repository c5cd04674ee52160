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
    pub select: Vec<Signal<In, Bits<2>>>,
    /// By output and lane.
    pub outputs: Vec<Vec<Signal<Out, Word>>>,

    /// One lane of each input.
    words: Vec<Signal<Local, Word>>,
    carried: Signal<Local, Word>,
    has_two_pairs: Param<Bit>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl Crossbar {
    /// `inputs` is at most 4.
    pub fn new(inputs: u32, outputs: u32, lanes: u32) -> Self {
        Self {
            inputs: each(inputs, |_| many(lanes)),
            select: many(outputs),
            outputs: each(outputs, |_| many(lanes)),
            has_two_pairs: Param::new(inputs > 2),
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
                for pair in 0..2 {
                    if (self.has_two_pairs.val() & self.select[row].val().get_bit(1)) == (pair == 1)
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
