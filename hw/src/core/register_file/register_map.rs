use heddle_isa::BankLayout;

use super::{Sources, Task};
use crate::prelude::*;

/// Finds where an instruction's registers live. Combinational.
///
/// Registers 4n to 4n + 3 of a warp fill group n of its share, one in each bank. With the naive
/// layout every warp keeps a register in the same bank, so warps that run the same code collide.
/// The swizzled layout rotates the banks by the warp's number. The skewed one also rotates them from
/// row to row, so two readers that have met at a bank are clear of each other after one has waited a cycle.
#[derive(LogicBlock, Default)]
pub struct RegisterMap {
    pub issued: Signal<In, Issued>,
    pub task: Signal<Out, Task>,

    operation: Signal<Local, Operation>,
    destination: Signal<Local, Destination>,
    registers: [Signal<Local, RegisterId>; 4],
    register: Signal<Local, RegisterId>,
    location: Signal<Local, Location>,
    locations: [Signal<Local, Location>; 4],
    /// The bits of the warp's number that rotate the banks.
    swizzle: Param<Bits<2>>,
    sources: Signal<Local, Sources>,
    /// The beats' first threads.
    starts: Vec<Param<ThreadId>>,
    skips: Param<Bit>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl RegisterMap {
    pub fn new(config: &Config) -> Self {
        let swizzled = config.bank_layout() != BankLayout::Naive;
        Self {
            swizzle: Param::number(if swizzled { 3 } else { 0 }),
            starts: each(config.beats(), |beat| Param::number(beat * config.lanes())),
            skips: Param::new(config.skips_empty_beats()),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for RegisterMap {
    #[hdl_gen]
    fn update(&mut self) {
        self.operation.next = self.issued.val().operation;
        self.destination.next = self.operation.val().destination;
        self.registers[0].next = self.issued.val().a;
        self.registers[1].next = self.issued.val().b;
        self.registers[2].next = self.issued.val().c;
        self.registers[3].next = self.destination.val().register;
        for operand in 0..4 {
            self.register.next = self.registers[operand].val();
            self.location.next.bank = self.register.val().get_bits::<2>(0)
                + (self.destination.val().warp.get_bits::<2>(0) & self.swizzle.val());
            self.location.next.group =
                self.issued.val().register_base + bit_cast::<11, 7>(self.register.val() >> 2);
            self.locations[operand].next = self.location.val();
        }

        self.sources.next.reads = 0.into();
        for operand in 0..3 {
            self.sources.next.reads = (self.sources.val().reads)
                .replace_bit(operand, !self.registers[operand].val().all());
        }
        self.sources.next.a = self.locations[0].val();
        self.sources.next.b = self.locations[1].val();
        self.sources.next.c = self.locations[2].val();
        self.sources.next.beats = 0.into();
        for beat in 0..self.starts.len() {
            self.sources.next.beats = self.sources.val().beats.replace_bit(
                self.starts[beat].val().index(),
                !(self.skips.val() | self.destination.val().spread.any())
                    | ((self.operation.val().execute_mask >> self.starts[beat].val())
                        & self.geometry.val().all_lanes)
                        .any(),
            );
        }
        self.task.next.sources = self.sources.val();
        self.destination.next.location = self.locations[3].val();
        self.operation.next.destination = self.destination.val();
        self.task.next.operation = self.operation.val();
        self.task.next.unit = self.issued.val().unit;
        self.task.next.scalar = 0.into();
        if self.issued.val().b.all() {
            self.task.next.scalar = self.issued.val().scalar;
        }
    }
}
