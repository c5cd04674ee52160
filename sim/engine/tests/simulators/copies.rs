//! A large block that the root repeats, against rust-hdl's own simulator.

use heddle_engine::{Engine, EngineOptions, RustHdl, Simulator};
use heddle_hw::primitives::{Copies, LutRam, Tag, many};
use heddle_synth::{Collisions, lower};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

use crate::agree::drive;

/// It can stand still, or change nothing but its memory, or change its registers.
#[derive(LogicBlock, Default)]
struct Cell {
    clock: Signal<In, Clock>,
    order: Signal<In, Bits<2>>,
    early: Signal<In, Bits<8>>,
    late: Signal<In, Bits<8>>,
    from_state: Signal<Out, Bits<8>>,
    from_early: Signal<Out, Bits<8>>,
    from_late: Signal<Out, Bits<8>>,
    line: Vec<DFF<Bits<8>>>,
    counts: LutRam<Bits<8>, 1>,
    tag: Tag<Self>,
}

impl Logic for Cell {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, counts);
        self.counts.read_address.next = 0.into();
        self.counts.write_address.next = 0.into();
        self.counts.write_enable.next = true;
        self.counts.write_data.next = self.counts.read_data.val() + (self.order.val() == 1);
        self.from_state.next = self.late.val();
        for index in 0..self.line.len() {
            self.line[index].clock.next = self.clock.val();
            self.line[index].d.next = self.line[index].q.val();
            if self.order.val() == 2 {
                self.line[index].d.next = self.line[index].q.val() + self.from_state.val();
            }
            self.from_state.next = self.line[index].q.val();
        }
        self.from_state.next = self.from_state.val() ^ self.line[3].q.val();
        self.from_early.next = self.early.val() + self.counts.read_data.val();
        self.from_late.next = self.late.val() ^ self.line[1].q.val();
    }
}

#[derive(LogicBlock, Default)]
struct Ring {
    clock: Signal<In, Clock>,
    orders: Signal<In, Bits<6>>,
    data: Signal<In, Bits<8>>,
    sum: Signal<Out, Bits<8>>,
    cells: Copies<Cell>,
    /// With one, logic runs through every cell in turn.
    chain: Vec<Signal<Local, Bit>>,
    tag: Tag<Self>,
}

impl Logic for Ring {
    #[hdl_gen]
    fn update(&mut self) {
        self.sum.next = 0.into();
        for cell in 0..3 {
            self.cells[cell].clock.next = self.clock.val();
            self.cells[cell].order.next = self.orders.val().get_bits::<2>(2 * cell);
            self.cells[cell].early.next = self.data.val();
            self.cells[cell].late.next = self.cells[(cell + 1) % 3].from_early.val() & 1;
            for link in 0..self.chain.len() {
                self.chain[link].next = true;
                self.cells[cell].late.next = self.sum.val();
            }
            self.sum.next = self.sum.val()
                + self.cells[cell].from_late.val()
                + self.cells[cell].from_state.val();
        }
    }
}

#[test]
fn copies_agree_whether_they_rest_or_not_and_on_any_number_of_threads() {
    for is_chained in [false, true] {
        let cell = || Cell {
            line: many(256),
            counts: LutRam::new(2),
            ..Cell::default()
        };
        let ring = Ring {
            cells: Copies::new(3, cell),
            chain: many(is_chained.into()),
            ..Ring::default()
        };
        let design = lower(&ring).unwrap();
        assert_eq!(
            design.split(Collisions::OldWord).map(|it| it.copies),
            (!is_chained).then_some(3)
        );
        let mut referee = RustHdl::new(ring, &design, drive!(orders, data; clock));
        let options =
            |threads: usize| EngineOptions::default().threads(threads.try_into().unwrap());
        let mut engines = [1, 2, 3].map(|it| Engine::with_options(&design, &options(it)).unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        for cycle in 0..600 {
            for input in ["orders", "data"].map(|it| referee.input(it).unwrap()) {
                if random.u8(..12) == 0 {
                    referee.set(input, random.u64(..));
                }
            }
            referee.settle().unwrap();
            // Inputs that are taken back before the edge must leave no trace.
            let ticks = random.u8(..8) > 0;
            for engine in &mut engines {
                engine.ports_mut().copy_inputs(referee.ports());
                if ticks {
                    engine.tick()
                } else {
                    engine.settle()
                }
                .unwrap();
                let difference = referee.ports().difference(engine.ports());
                assert!(difference.is_none(), "cycle {cycle}: {difference:x?}");
            }
            if ticks {
                referee.tick().unwrap();
            }
        }
    }
}
