//! The register-access loop: four banks that, with collectors to hide their conflicts, stand in for
//! a memory with many ports.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`CollectorAllocator`] gives the instruction to a [`Collector`] |
//! | 1 on | The [`BankArbiter`] grants each of its readers a row in each cycle, unless that bank is taken |
//! | a cycle later | The row passes from the [`RegisterBank`] through the [`ReadCrossbar`] |
//! | once a whole beat is there | A [`DispatchPort`] sends the unit a beat each cycle |

mod allocator;
mod arbiter;
mod bank;
mod beat_picker;
mod collector;
mod dispatch_port;
mod operand_reader;
mod port;
mod read_crossbar;
mod register_map;
mod row_queue;
mod write_arbiter;

pub use allocator::{CollectorAllocator, collector_count, collectors_for};
pub use arbiter::{BankArbiter, RowRequest};
pub use bank::RegisterBank;
pub use beat_picker::BeatPicker;
pub use collector::{
    COLLECTOR_SLOTS, Collector, Offer, Slot, Sources, Task, reader_count, readers_of,
};
pub use dispatch_port::DispatchPort;
pub use operand_reader::OperandReader;
pub use port::{Congestion, RegisterFilePort, ToRegisterFile};
pub use read_crossbar::ReadCrossbar;
pub use register_map::RegisterMap;
pub use row_queue::RowQueue;
pub use write_arbiter::WriteArbiter;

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
    /// Each bank takes one write a cycle. The arithmetic unit's never waits.
    pub units: Bundle<Unit, ToUnit>,
    /// What each bank adds to a row of the arithmetic unit's. Only the scalar path makes that other than zero.
    pub offsets: Bundle<by::Bank, Signal<In, Word>>,
    pub counts: Signal<Out, Counts>,
    /// What each bank reads and writes in this cycle.
    pub bank_reads: Bundle<by::Bank, Signal<Out, RowRequest>>,
    pub trace: Bundle<by::Bank, BankTracePort>,

    /// By unit, as are `ports`.
    maps: Vec<RegisterMap>,
    allocator: CollectorAllocator,
    collectors: Vec<Collector>,
    arbiter: BankArbiter,
    write_arbiter: WriteArbiter,
    banks: Vec<RegisterBank>,
    read_crossbar: ReadCrossbar,
    /// By bank.
    write_selectors: Vec<Crossbar>,
    ports: Vec<DispatchPort>,
    start: Signal<Local, Bit>,
    taken: Signal<Local, Bit>,
    write: Signal<Local, RowWrite>,
    destination: Signal<Local, Destination>,
    request: Signal<Local, RowRequest>,
    location: Signal<Local, Location>,
    write_trace: Signal<Local, WriteTrace>,
    word: Signal<Local, Word>,
    operation: Signal<Local, Operation>,
    part: Signal<Local, Part>,
    beat: Signal<Local, Beat>,
    collected: Signal<Local, WarpEvent>,
    busy_units: Signal<Local, UnitSet>,
    fed_units: Signal<Local, UnitSet>,
    congestion: DFF<Congestion>,
    /// These two are by reader: its collector, and its number there.
    owner: Vec<Param<Bits<4>>>,
    rank: Vec<Param<Bits<2>>>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl RegisterFile {
    pub fn new(config: &Config) -> Self {
        let (lanes, collectors) = (config.lanes(), collector_count(config));
        let units = Unit::count(config);
        // Only the last collector may have fewer readers than `ports`.
        let (readers, ports) = (reader_count(config), config.collector_ports());
        Self {
            port: RegisterFilePort::new(config),
            units: Interface::new(config),
            offsets: Interface::new(config),
            bank_reads: Interface::new(config),
            trace: Interface::new(config),
            maps: each(units, |_| RegisterMap::new(config)),
            allocator: CollectorAllocator::new(config),
            collectors: each(collectors, |index| Collector::new(config, index)),
            arbiter: BankArbiter::new(config),
            write_arbiter: WriteArbiter::new(config, units),
            banks: each(BANKS, |_| RegisterBank::new(config)),
            read_crossbar: ReadCrossbar::new(config),
            write_selectors: each(BANKS, |_| Crossbar::new(units, 1, lanes)),
            ports: each(units, |unit| DispatchPort::new(config, unit)),
            owner: each(readers, |it| Param::number(it / ports)),
            rank: each(readers, |it| Param::number(it % ports)),
            _lanes: lanes as usize,
            ..Self::default()
        }
    }
}

impl Logic for RegisterFile {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            read_crossbar,
            allocator,
            arbiter,
            write_arbiter,
            congestion
        );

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
        }
        for reader in 0..self.owner.len() {
            self.request.next = self.collectors[self.owner[reader].val().index()].reads
                [self.rank[reader].val().index()]
            .val();
            self.location.next = self.request.val().location;
            self.arbiter.reads[reader].next = self.request.val();
            self.arbiter.next_operand[reader].next = self.collectors
                [self.owner[reader].val().index()]
            .next_operand[self.rank[reader].val().index()]
            .val();
            self.collectors[self.owner[reader].val().index()].granted
                [self.rank[reader].val().index()]
            .next = self.arbiter.read_granted[reader].val();
            self.read_crossbar.select[reader].next = self.location.val().bank;
            for lane in 0..self._lanes {
                self.collectors[self.owner[reader].val().index()].rows
                    [self.rank[reader].val().index()][lane]
                    .next = self.read_crossbar.outputs[reader][lane].val();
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
        self.write_arbiter.reset.next = self.reset.val();
        self.arbiter.writing.next = self.write_arbiter.writing.val();
        for unit in 0..self.units.len() {
            Receiver::<RowWrite>::link(
                &mut self.units[unit].write,
                &mut self.write_arbiter.ports[unit],
            );
        }
        for bank in 0..self.banks.len() {
            self.write_selectors[bank].select[0].next = self.write_arbiter.writers[bank].val();
            self.write.next = self.write_arbiter.rows[bank].val();
            self.destination.next = self.write.val().destination;
            self.request.next.valid = self.write_arbiter.writing.val().get_bit(bank);
            self.request.next.location = self.destination.val().location;
            self.request.next.first_thread = self.write.val().first_thread;

            self.banks[bank].clock.next = self.clock.val();
            self.banks[bank].read.next = self.arbiter.bank_read[bank].val();
            self.banks[bank].write.next = self.request.val();
            self.banks[bank].write_lanes.next = self.write.val().lanes;
            for lane in 0..self._lanes {
                // The sum comes first, because the choice of a unit is made late in the cycle.
                for unit in 0..self.units.len() {
                    self.word.next = self.units[unit].write_data[lane].val();
                    if unit == 1 {
                        self.word.next = self.word.val() + self.offsets[bank].val();
                    }
                    self.write_selectors[bank].inputs[unit][lane].next = self.word.val();
                }
                self.word.next = self.write_selectors[bank].outputs[0][lane].val();
                self.banks[bank].write_data[lane].next = self.word.val();
                self.read_crossbar.inputs[bank][lane].next = self.banks[bank].read_data[lane].val();
                self.trace[bank].data[lane].next = self.word.val();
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
            self.beat.next = self.ports[unit].beat.payload.val();
            self.operation.next = self.beat.val().operation;
            self.destination.next = self.operation.val().destination;
            self.part.next = self.operation.val().part;
            self.collected.next.warp = self.destination.val().warp;
            self.collected.next.valid = self.ports[unit].beat.valid.val()
                & self.units[unit].beat.ready.val()
                & self.beat.val().last
                & !self.part.val().more;
            self.port.collected[unit].next = self.collected.val();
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
