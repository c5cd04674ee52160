use crate::prelude::*;

/// The most words that a LUT RAM holds without a multiplexer behind it.
const SHALLOW: u32 = 16;

/// A memory that behaves as a [`BlockRam`] does. A shallow one is built from LUTs, and saves the block.
#[derive(LogicBlock, Default)]
pub struct RegisteredRam<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub write_enable: Signal<In, Bit>,
    pub write_address: Signal<In, Bits<9>>,
    pub write_data: Signal<In, T>,
    pub read_address: Signal<In, Bits<9>>,
    pub read_data: Signal<Out, T>,

    deep: Vec<BlockRam<T, 9>>,
    shallow: Vec<LutRam<T, 9>>,
    outputs: Vec<DFF<T>>,
    tag: Tag<Self>,
}

impl<T: Synth> RegisteredRam<T> {
    pub fn new(depth: u32) -> Self {
        Self {
            deep: only_if(depth > SHALLOW, || BlockRam::new(depth as usize)),
            shallow: only_if(depth <= SHALLOW, || LutRam::new(depth as usize)),
            outputs: only_if(depth <= SHALLOW, DFF::default),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for RegisteredRam<T> {
    #[hdl_gen]
    fn update(&mut self) {
        for built in 0..self.deep.len() {
            self.deep[built].clock.next = self.clock.val();
            self.deep[built].write_enable.next = self.write_enable.val();
            self.deep[built].write_address.next = self.write_address.val();
            self.deep[built].write_data.next = self.write_data.val();
            self.deep[built].read_address.next = self.read_address.val();
            self.read_data.next = self.deep[built].read_data.val();
        }
        for built in 0..self.shallow.len() {
            self.shallow[built].clock.next = self.clock.val();
            self.shallow[built].write_enable.next = self.write_enable.val();
            self.shallow[built].write_address.next = self.write_address.val();
            self.shallow[built].write_data.next = self.write_data.val();
            self.shallow[built].read_address.next = self.read_address.val();
            self.outputs[built].clock.next = self.clock.val();
            self.outputs[built].d.next = self.shallow[built].read_data.val();
            self.read_data.next = self.outputs[built].q.val();
        }
    }
}
