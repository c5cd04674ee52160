//! A design with two clocks.

use heddle_engine::{Engine, EngineOptions, Simulator};
use heddle_hw::primitives::{BlockRam, Tag};
use heddle_synth::lower;
use rust_hdl_core::prelude::*;

/// What one RAM has read is written to the other, on another clock.
#[derive(LogicBlock, Default)]
struct Relay {
    clock: Signal<In, Clock>,
    other_clock: Signal<In, Clock>,
    address: Signal<In, Bits<2>>,
    data: Signal<In, Bits<8>>,
    read: Signal<Out, Bits<8>>,
    rams: [BlockRam<Bits<8>, 2>; 2],
    tag: Tag<Self>,
}

impl Logic for Relay {
    #[hdl_gen]
    fn update(&mut self) {
        self.rams[0].clock.next = self.clock.val();
        self.rams[1].clock.next = self.other_clock.val();
        self.rams[0].write_data.next = self.data.val();
        self.rams[1].write_data.next = self.rams[0].read_data.val();
        for ram in 0..2 {
            self.rams[ram].write_enable.next = true;
            self.rams[ram].write_address.next = self.address.val();
            self.rams[ram].read_address.next = self.address.val() ^ 1;
        }
        self.read.next = self.rams[1].read_data.val();
    }
}

#[test]
fn each_block_changes_only_at_the_edges_of_its_own_clock() {
    let relay = Relay {
        rams: [BlockRam::new(4), BlockRam::new(4)],
        ..Relay::default()
    };
    let design = lower(&relay).unwrap().with_clocks_as_inputs();
    let options = EngineOptions::default().scramble_collisions();
    let mut engine = Engine::with_options(&design, &options).unwrap();
    let (mut rng, mut words, mut read) = (fastrand::Rng::with_seed(1), [[0; 4]; 2], [0; 2]);
    for _ in 0..500 {
        let (edges, address, data) = ([rng.u64(..2), rng.u64(..2)], rng.u64(..4), rng.u64(..256));
        let names = ["clock", "other_clock", "address", "data"];
        for (name, value) in names.into_iter().zip([edges[0], edges[1], address, data]) {
            engine.set(engine.input(name).unwrap(), value);
        }
        engine.tick().unwrap();
        let written = [data, read[0]];
        for ram in (0..2).filter(|&ram| edges[ram] == 1) {
            read[ram] = words[ram][address as usize ^ 1];
            words[ram][address as usize] = written[ram];
        }
        engine.settle().unwrap();
        assert_eq!(engine.get(engine.port("read").unwrap()), read[1]);
    }
}
