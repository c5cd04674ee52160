//! The register-access loop: four banks that, with collectors to hide their conflicts, stand in for
//! a memory with many ports.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`CollectorAllocator`] gives the instruction to a [`Collector`] |
//! | 1 on | The [`BankArbiter`] grants it a row each cycle, unless that bank is taken |
//! | a cycle later | The row passes from the [`RegisterBank`] through the [`Crossbar`] |
//! | once a whole beat is there | A [`DispatchPort`] sends the unit a beat each cycle |

mod allocator;
mod arbiter;
mod bank;
mod collector;
mod crossbar;
mod dispatch_port;
mod operand_store;
mod register_map;

pub use allocator::CollectorAllocator;
pub use arbiter::{BankArbiter, RowRequest};
pub use bank::RegisterBank;
pub use collector::{Collector, Slot, Task};
pub use crossbar::Crossbar;
pub use dispatch_port::DispatchPort;
pub use operand_store::{OperandStore, StoredRow};
pub use register_map::RegisterMap;

use crate::prelude::*;
use crate::trace::WriteTrace;

pub const BANKS: u32 = 4;

/// The units, in the order of whatever comes once for each. Loads write first, so that the
/// responses from memory never wait.
pub const UNITS: [Unit; 2] = [Unit::Memory, Unit::Arithmetic];

/// The banks, the collectors and all that joins them.
#[derive(LogicBlock, Default)]
pub struct RegisterFile {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub arithmetic_issue: Receiver<Issued>,
    pub memory_issue: Receiver<Issued>,
    /// By collector: nothing can come between an instruction and its last read any more.
    pub collected: Vec<Signal<Out, WarpEvent>>,

    /// By unit.
    pub beats: Vec<Sender<Beat>>,
    /// By unit, operand and lane.
    pub operands: Vec<[Vec<Signal<Out, Word>>; 3]>,
    /// By unit. Each bank takes one write a cycle, from the first unit that has one for it.
    pub writes: Vec<Receiver<RowWrite>>,
    /// By unit and lane.
    pub write_data: Vec<Vec<Signal<In, Word>>>,

    /// A read waits for a bank.
    pub conflict: Signal<Out, Bit>,
    /// By bank: what it reads and writes in this cycle.
    pub bank_reads: Vec<Signal<Out, RowRequest>>,
    pub bank_writes: Vec<Signal<Out, WriteTrace>>,
    pub bank_write_data: Vec<Vec<Signal<Out, Word>>>,

    arithmetic_map: RegisterMap,
    memory_map: RegisterMap,
    allocator: CollectorAllocator,
    collectors: Vec<Collector>,
    arbiter: BankArbiter,
    banks: Vec<RegisterBank>,
    /// By collector: the bank that it asked for in the previous cycle.
    read_banks: Vec<DFF<Bits<2>>>,
    read_crossbar: Crossbar,
    write_crossbar: Crossbar,
    ports: Vec<DispatchPort>,
    start: Signal<Local, Bit>,
    taken: Signal<Local, Bit>,
    write: Signal<Local, RowWrite>,
    destination: Signal<Local, Destination>,
    request: Signal<Local, RowRequest>,
    location: Signal<Local, Location>,
    write_trace: Signal<Local, WriteTrace>,
    writer: Signal<Local, Bits<2>>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl RegisterFile {
    pub fn new(config: &Config) -> Self {
        let (lanes, collectors) = (config.lanes(), config.collectors());
        let units = UNITS.len() as u32;
        Self {
            collected: many(collectors),
            beats: many(units),
            operands: each(units, |_| std::array::from_fn(|_| many(lanes))),
            writes: many(units),
            write_data: each(units, |_| many(lanes)),
            bank_reads: many(BANKS),
            bank_writes: many(BANKS),
            bank_write_data: each(BANKS, |_| many(lanes)),
            arithmetic_map: RegisterMap::new(config),
            memory_map: RegisterMap::new(config),
            allocator: CollectorAllocator::new(config),
            collectors: each(collectors, |_| Collector::new(config)),
            arbiter: BankArbiter::new(config, units),
            banks: each(BANKS, |_| RegisterBank::new(config)),
            read_banks: many(collectors),
            read_crossbar: Crossbar::new(BANKS, collectors, lanes),
            write_crossbar: Crossbar::new(units, BANKS, lanes),
            ports: UNITS.map(|unit| DispatchPort::new(config, unit)).into(),
            _lanes: lanes as usize,
            ..Self::default()
        }
    }
}

impl Logic for RegisterFile {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, allocator, arbiter);

        // From issue to the collectors.
        self.allocator.reset.next = self.reset.val();
        self.arithmetic_map.issued.next = self.arithmetic_issue.payload.val();
        self.allocator.arithmetic.payload.next = self.arithmetic_map.task.val();
        self.allocator.arithmetic.valid.next = self.arithmetic_issue.valid.val();
        self.arithmetic_issue.ready.next = self.allocator.arithmetic.ready.val();
        self.memory_map.issued.next = self.memory_issue.payload.val();
        self.allocator.memory.payload.next = self.memory_map.task.val();
        self.allocator.memory.valid.next = self.memory_issue.valid.val();
        self.memory_issue.ready.next = self.allocator.memory.ready.val();

        // Between the collectors and the banks.
        for index in 0..self.collectors.len() {
            self.collectors[index].clock.next = self.clock.val();
            self.collectors[index].reset.next = self.reset.val();
            Sender::<Task>::join(
                &mut self.allocator.collectors[index],
                &mut self.collectors[index].accept,
            );
            self.allocator.empty[index].next = self.collectors[index].empty.val();
            self.collected[index].next = self.collectors[index].collected.val();

            self.request.next = self.collectors[index].read.val();
            self.location.next = self.request.val().location;
            self.arbiter.reads[index].next = self.request.val();
            self.arbiter.next_operand[index].next = self.collectors[index].next_operand.val();
            self.collectors[index].granted.next = self.arbiter.read_granted[index].val();
            self.read_banks[index].clock.next = self.clock.val();
            self.read_banks[index].d.next = self.location.val().bank;
            self.read_crossbar.select[index].next = self.read_banks[index].q.val();
            for lane in 0..self._lanes {
                self.collectors[index].row[lane].next =
                    self.read_crossbar.outputs[index][lane].val();
            }
        }
        self.conflict.next = self.arbiter.conflict.val();

        // From the collectors to the units.
        self.ports[0].task.next = self.memory_map.task.val();
        self.ports[1].task.next = self.arithmetic_map.task.val();
        for index in 0..self.collectors.len() {
            self.start.next = false;
            self.taken.next = false;
            for unit in 0..self.ports.len() {
                self.start.next = self.start.val() | self.ports[unit].start[index].val();
                self.taken.next = self.taken.val() | self.ports[unit].taken[index].val();
                self.ports[unit].filled[index].next = self.collectors[index].filled.val();
                self.ports[unit].offers[index].next = self.collectors[index].offer.val();
                for operand in 0..3 {
                    for lane in 0..self._lanes {
                        self.ports[unit].collected[index][operand][lane].next =
                            self.collectors[index].operands[operand][lane].val();
                    }
                }
            }
            self.collectors[index].start.next = self.start.val();
            self.collectors[index].taken.next = self.taken.val();
        }
        for unit in 0..self.ports.len() {
            self.ports[unit].clock.next = self.clock.val();
            self.ports[unit].reset.next = self.reset.val();
            Sender::<Beat>::link(&mut self.beats[unit], &mut self.ports[unit].beat);
            for operand in 0..3 {
                for lane in 0..self._lanes {
                    self.operands[unit][operand][lane].next =
                        self.ports[unit].operands[operand][lane].val();
                }
            }
        }

        // From the units to the banks.
        for unit in 0..self.writes.len() {
            self.write.next = self.writes[unit].payload.val();
            self.destination.next = self.write.val().destination;
            self.request.next.valid = self.writes[unit].valid.val();
            self.request.next.location = self.destination.val().location;
            self.request.next.first_thread = self.write.val().first_thread;
            self.arbiter.writes[unit].next = self.request.val();
            self.writes[unit].ready.next = self.arbiter.write_granted[unit].val();
            for lane in 0..self._lanes {
                self.write_crossbar.inputs[unit][lane].next = self.write_data[unit][lane].val();
            }
        }
        for bank in 0..self.banks.len() {
            self.writer.next = self.arbiter.bank_writer[bank].val();
            self.write_crossbar.select[bank].next = self.writer.val();
            self.write.next = self.writes[self.writer.val().index()].payload.val();
            self.destination.next = self.write.val().destination;
            self.request.next.valid = self.arbiter.bank_writes[bank].val();
            self.request.next.location = self.destination.val().location;
            self.request.next.first_thread = self.write.val().first_thread;

            self.banks[bank].clock.next = self.clock.val();
            self.banks[bank].read.next = self.arbiter.bank_read[bank].val();
            self.banks[bank].write.next = self.request.val();
            self.banks[bank].write_lanes.next = self.write.val().lanes;
            for lane in 0..self._lanes {
                self.banks[bank].write_data[lane].next =
                    self.write_crossbar.outputs[bank][lane].val();
                self.read_crossbar.inputs[bank][lane].next = self.banks[bank].read_data[lane].val();
                self.bank_write_data[bank][lane].next =
                    self.write_crossbar.outputs[bank][lane].val();
            }

            self.write_trace.next.valid = self.request.val().valid;
            self.write_trace.next.warp = self.destination.val().warp;
            self.write_trace.next.register = self.destination.val().register;
            self.write_trace.next.first_thread = self.write.val().first_thread;
            self.write_trace.next.lanes = self.write.val().lanes;
            self.bank_writes[bank].next = self.write_trace.val();
            self.bank_reads[bank].next = self.arbiter.bank_read[bank].val();
        }
    }
}
