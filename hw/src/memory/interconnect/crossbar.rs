use crate::common::{Fifo, RoundRobin};
use crate::prelude::*;

/// Takes each input's packets to the outputs that they name, in order. Each output takes one a cycle,
/// from the inputs in turn, and has a short queue.
#[derive(LogicBlock, Default)]
pub struct PacketCrossbar<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub inputs: Vec<Receiver<T>>,
    /// By input: the output for its packet.
    pub targets: Vec<Signal<In, Bits<4>>>,
    /// They come from registers.
    pub outputs: Vec<Sender<T>>,

    /// These two are by output.
    pickers: Vec<RoundRobin>,
    queues: Vec<Fifo<T>>,
    asking: Signal<Local, Bits<64>>,
    tag: Tag<Self>,
}

impl<T: Synth> PacketCrossbar<T> {
    pub fn new(inputs: u32, outputs: u32) -> Self {
        Self {
            inputs: many(inputs),
            targets: many(inputs),
            outputs: many(outputs),
            pickers: each(outputs, |_| RoundRobin::new(inputs)),
            queues: each(outputs, |_| Fifo::new(4)),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for PacketCrossbar<T> {
    #[hdl_gen]
    fn update(&mut self) {
        for source in 0..self.inputs.len() {
            self.inputs[source].ready.next = false;
        }
        for sink in 0..self.outputs.len() {
            self.asking.next = 0.into();
            for source in 0..self.inputs.len() {
                self.asking.next = self.asking.val().replace_bit(
                    source,
                    self.inputs[source].valid.val() & (self.targets[source].val().index() == sink),
                );
            }
            self.pickers[sink].clock.next = self.clock.val();
            self.pickers[sink].reset.next = self.reset.val();
            self.pickers[sink].requests.next = self.asking.val();
            self.pickers[sink].take.next = self.queues[sink].push.ready.val();

            self.queues[sink].clock.next = self.clock.val();
            self.queues[sink].reset.next = self.reset.val();
            self.queues[sink].push.valid.next = self.pickers[sink].any.val();
            self.queues[sink].push.payload.next = self.inputs[0].payload.val();
            for source in 0..self.inputs.len() {
                if self.pickers[sink].choice.val().index() == source {
                    self.queues[sink].push.payload.next = self.inputs[source].payload.val();
                    if self.pickers[sink].any.val() & self.queues[sink].push.ready.val() {
                        self.inputs[source].ready.next = true;
                    }
                }
            }
            Sender::<T>::link(&mut self.outputs[sink], &mut self.queues[sink].pop);
        }
    }
}
