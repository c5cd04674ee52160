//! The register-access loop: four banks that, with collectors to hide their conflicts, stand in for
//! a memory with many ports.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`CollectorAllocator`] gives the instruction to a [`Collector`] |
//! | 1 on | The [`BankArbiter`] grants it a row each cycle, unless that bank is taken |
//! | a cycle later | The row passes from the [`RegisterBank`] through the [`ReadCrossbar`] |
//! | once a whole beat is there | A [`DispatchPort`] sends the unit a beat each cycle |

mod allocator;
mod arbiter;
mod bank;
mod collector;
mod dispatch_port;
mod operand_store;
mod port;
mod read_crossbar;
mod register_map;

pub use allocator::CollectorAllocator;
use allocator::is_shared;
pub use arbiter::{BankArbiter, RowRequest};
pub use bank::RegisterBank;
pub use collector::{Collector, Slot, Task};
pub use dispatch_port::DispatchPort;
pub use operand_store::{OperandStore, StoredRow};
pub use port::{Congestion, RegisterFilePort, ToRegisterFile};
pub use read_crossbar::ReadCrossbar;
pub use register_map::RegisterMap;

use crate::common::Crossbar;
use crate::ports::by::BANKS;
use crate::prelude::*;
use crate::units::Unit;

/// The banks, the collectors and all that joins them.
#[derive(LogicBlock, Default)]
pub struct RegisterFile {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: RegisterFilePort,
    /// Each bank takes one write a cycle, from the first unit that has one for it.
    pub units: Bundle<Unit, ToUnit>,
    pub counts: Signal<Out, Counts>,
    /// What each bank reads and writes in this cycle.
    pub bank_reads: Bundle<by::Bank, Signal<Out, RowRequest>>,
    pub trace: Bundle<by::Bank, BankTracePort>,

    /// By unit, as are `ports`.
    maps: Vec<RegisterMap>,
    allocator: CollectorAllocator,
    collectors: Vec<Collector>,
    arbiter: BankArbiter,
    banks: Vec<RegisterBank>,
    read_crossbar: ReadCrossbar,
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
    busy_units: Signal<Local, UnitSet>,
    fed_units: Signal<Local, UnitSet>,
    congestion: DFF<Congestion>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl RegisterFile {
    pub fn new(config: &Config) -> Self {
        let (lanes, collectors) = (config.lanes(), config.collectors());
        let units = Unit::count(config);
        Self {
            port: RegisterFilePort::new(config),
            units: Interface::new(config),
            bank_reads: Interface::new(config),
            trace: Interface::new(config),
            maps: each(units, |_| RegisterMap::new(config)),
            allocator: CollectorAllocator::new(config),
            collectors: each(collectors, |index| {
                Collector::new(config, is_shared(index, config))
            }),
            arbiter: BankArbiter::new(config, units),
            banks: each(BANKS, |_| RegisterBank::new(config)),
            read_crossbar: ReadCrossbar::new(config),
            write_crossbar: Crossbar::new(units, BANKS, lanes),
            ports: each(units, |unit| DispatchPort::new(config, unit)),
            _lanes: lanes as usize,
            ..Self::default()
        }
    }
}

impl Logic for RegisterFile {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, read_crossbar, allocator, arbiter, congestion);

        // From issue to the collectors.
        self.allocator.reset.next = self.reset.val();
        for unit in 0..self.units.len() {
            self.maps[unit].issued.next = self.port.issued[unit].payload.val();
            self.allocator.tasks[unit].payload.next = self.maps[unit].task.val();
            self.allocator.tasks[unit].valid.next = self.port.issued[unit].valid.val();
            self.port.issued[unit].ready.next = self.allocator.tasks[unit].ready.val();
            self.ports[unit].task.next = self.maps[unit].task.val();
        }

        // Between the collectors and the banks.
        for index in 0..self.collectors.len() {
            self.collectors[index].clock.next = self.clock.val();
            self.collectors[index].reset.next = self.reset.val();
            Sender::<Task>::join(
                &mut self.allocator.collectors[index],
                &mut self.collectors[index].accept,
            );
            self.allocator.empty[index].next = self.collectors[index].empty.val();
            self.port.collected[index].next = self.collectors[index].collected.val();

            self.request.next = self.collectors[index].read.val();
            self.location.next = self.request.val().location;
            self.arbiter.reads[index].next = self.request.val();
            self.arbiter.next_operand[index].next = self.collectors[index].next_operand.val();
            self.collectors[index].granted.next = self.arbiter.read_granted[index].val();
            self.read_crossbar.select[index].next = self.location.val().bank;
            for lane in 0..self._lanes {
                self.collectors[index].row[lane].next =
                    self.read_crossbar.outputs[index][lane].val();
            }
        }

        // From the collectors to the units.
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
            Sender::<Beat>::link(&mut self.units[unit].beat, &mut self.ports[unit].beat);
            for operand in 0..3 {
                for lane in 0..self._lanes {
                    self.units[unit].operands[operand][lane].next =
                        self.ports[unit].operands[operand][lane].val();
                }
            }
        }

        // From the units to the banks.
        for unit in 0..self.units.len() {
            self.write.next = self.units[unit].write.payload.val();
            self.destination.next = self.write.val().destination;
            self.request.next.valid = self.units[unit].write.valid.val();
            self.request.next.location = self.destination.val().location;
            self.request.next.first_thread = self.write.val().first_thread;
            self.arbiter.writes[unit].next = self.request.val();
            self.units[unit].write.ready.next = self.arbiter.write_granted[unit].val();
            for lane in 0..self._lanes {
                self.write_crossbar.inputs[unit][lane].next =
                    self.units[unit].write_data[lane].val();
            }
        }
        for bank in 0..self.banks.len() {
            self.writer.next = self.arbiter.bank_writer[bank].val();
            self.write_crossbar.select[bank].next = self.writer.val();
            self.write.next = self.units[self.writer.val().index()].write.payload.val();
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
                self.trace[bank].data[lane].next = self.write_crossbar.outputs[bank][lane].val();
            }

            self.write_trace.next.valid = self.request.val().valid;
            self.write_trace.next.warp = self.destination.val().warp;
            self.write_trace.next.register = self.destination.val().register;
            self.write_trace.next.first_thread = self.write.val().first_thread;
            self.write_trace.next.lanes = self.write.val().lanes;
            self.trace[bank].write.next = self.write_trace.val();
            self.bank_reads[bank].next = self.arbiter.bank_read[bank].val();
        }

        // What the issue stage and the counters hear of it.
        self.busy_units.next = 0.into();
        self.fed_units.next = 0.into();
        for unit in 0..self.units.len() {
            self.port.completions[unit].next = self.units[unit].completion.val();
            self.busy_units.next =
                (self.busy_units.val()).replace_bit(unit, self.ports[unit].beat.valid.val());
            self.fed_units.next = (self.fed_units.val()).replace_bit(
                unit,
                self.ports[unit].beat.valid.val() & self.units[unit].beat.ready.val(),
            );
        }
        self.congestion.d.next.busy_units = self.busy_units.val();
        self.congestion.d.next.bank_conflict = self.arbiter.conflict.val();
        self.port.congestion.next = self.congestion.q.val();
        self.counts.next = self.no_counts.val();
        self.counts.next.unit_beats = self.fed_units.val();
        self.counts.next.memory_beats = self.fed_units.val().get_bit(0);
        self.counts.next.overlapped_beats =
            self.fed_units.val().get_bit(0) & (self.fed_units.val() >> 1).any();
        self.counts.next.bank_conflict_cycles = self.arbiter.conflict.val();
    }
}
