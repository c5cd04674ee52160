//! What the host sees: registers that start a launch, and that report on it afterwards.

mod counter_list;
mod counters;
pub mod dispatch;
mod fault_recorder;
pub mod map;
mod registers;
mod stream;
mod stream_counters;

pub use counter_list::{Counter, counters};
pub use counters::{CounterNumber, PerformanceCounters};
use dispatch::BlockDispatcher;
pub use fault_recorder::{FaultRecorder, FaultReport};
pub use registers::{ControlPort, ControlRegisters};
pub use stream::StreamLife;
pub use stream_counters::StreamCounters;

use crate::prelude::*;

/// Runs launches for the host, one in each stream: it gives the cores their blocks, has the caches
/// flushed, and keeps the fault and the counts.
#[derive(LogicBlock, Default)]
pub struct Controller {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub host: ControlPort,
    pub busy: Signal<Out, Bit>,
    /// The streams whose cycles count.
    pub counting: Signal<Out, StreamSet>,
    pub cores: Bundle<by::Core, ControllerPort>,
    pub memory: ToMemoryControl,

    registers: Box<ControlRegisters>,
    streams: Vec<StreamLife>,
    dispatcher: Box<BlockDispatcher>,
    /// By core.
    faults: Vec<FaultRecorder>,
    counters: Box<StreamCounters>,
    /// A fault or the host has stopped every launch. It lasts until a launch starts alone.
    halted: DFF<Bit>,
    busy_streams: Signal<Local, StreamSet>,
    running: Signal<Local, StreamSet>,
    starting: Signal<Local, StreamSet>,
    starts_alone: Signal<Local, Bit>,
    may_flush: Signal<Local, Bit>,
    flushed: Signal<Local, Bits<16>>,
    identity: Signal<Local, CoreIdentity>,
    report: Signal<Local, FaultReport>,
    has_fault: Signal<Local, Bit>,
    counts: Signal<Local, StreamCounts>,
    idle_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl Controller {
    pub fn new(config: &Config) -> Self {
        Self {
            cores: Interface::new(config),
            memory: Interface::new(config),
            registers: Box::new(ControlRegisters::new(config)),
            streams: each(config.concurrent_launches(), |_| StreamLife::new(config)),
            dispatcher: Box::new(BlockDispatcher::new(config)),
            faults: each(config.cores(), |_| FaultRecorder::new(config, 2)),
            counters: Box::new(StreamCounters::new(config)),
            idle_counts: Param::new(Counts::idle()),
            ..Self::default()
        }
    }
}

impl Logic for Controller {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, registers, dispatcher, counters);
        dff_setup!(self, clock, halted);
        self.registers.reset.next = self.reset.val();
        ControlPort::link(&mut self.host, &mut self.registers.port);

        // Each stream's launch starts, runs, and takes its turn to flush the L2.
        self.busy_streams.next = 0.into();
        self.running.next = 0.into();
        self.counting.next = 0.into();
        self.starting.next = 0.into();
        self.may_flush.next = !self.memory.flushing.val();
        self.memory.flush.next = false;
        self.memory.flusher.next = 0.into();
        for stream in 0..self.streams.len() {
            self.starting.next = self.starting.val().replace_bit(stream, self.registers.start.val() & (self.registers.stream.val().index() == stream));
            self.streams[stream].clock.next = self.clock.val();
            self.streams[stream].reset.next = self.reset.val();
            self.streams[stream].start.next = self.starting.val().get_bit(stream);
            self.streams[stream].done.next = self.dispatcher.done.val().get_bit(stream);
            self.streams[stream].may_flush.next = self.may_flush.val();
            self.streams[stream].flushing.next = self.memory.flushing.val();
            self.streams[stream].settled.next = self.counters.settled.val().get_bit(stream);
            self.busy_streams.next = self.busy_streams.val().replace_bit(stream, self.streams[stream].busy.val());
            self.running.next = self.running.val().replace_bit(stream, self.streams[stream].running.val());
            self.counting.next = self.counting.val().replace_bit(stream, self.streams[stream].counting.val());
            self.dispatcher.setups[stream].next = self.registers.setups[stream].val();
            if self.may_flush.val() & self.streams[stream].wants_flush.val() {
                self.memory.flush.next = true;
                self.memory.flusher.next = stream.to_bits();
                self.may_flush.next = false;
            }
        }
        self.busy.next = self.busy_streams.val().any();
        self.registers.busy.next = self.busy_streams.val();
        self.starts_alone.next = self.registers.start.val() & !self.busy.val();
        self.memory.idle.next = !self.busy.val();
        self.memory.invalidate.next = self.registers.start.val();

        // The launches go out to the cores.
        self.dispatcher.reset.next = self.reset.val();
        self.dispatcher.starting.next = self.starting.val();
        self.dispatcher.running.next = self.running.val();
        self.dispatcher.halt.next = self.halted.q.val();
        self.memory.stopped.next = self.dispatcher.stopped.val();
        self.flushed.next = 0.into();
        self.has_fault.next = false;
        for core in 0..self.cores.len() {
            self.identity.next.number = core.to_bits();
            self.identity.next.stream = self.dispatcher.streams[core].val();
            self.memory.streams[core].next = self.identity.val().stream;
            self.cores[core].identity.next = self.identity.val();
            self.cores[core].stopped.next = self.dispatcher.stopped.val().get_bit(core);
            self.cores[core].setup.next = self.dispatcher.core_setups[core].val();
            self.cores[core].constant_write.next = self.registers.constant_write.val();
            DispatcherPort::link(&mut self.cores[core].dispatcher, &mut self.dispatcher.cores[core]);
            self.flushed.next = self.flushed.val().replace_bit(core, self.cores[core].flushed.val());

            // Faults come back.
            self.faults[core].clock.next = self.clock.val();
            self.faults[core].clear.next = self.starts_alone.val() | self.reset.val();
            self.faults[core].stopped.next = self.dispatcher.stopped.val().get_bit(core);
            self.faults[core].new_warp.next = self.dispatcher.cores[core].new_warp.val();
            self.faults[core].faults[0].next = self.dispatcher.faults[core].val();
            self.faults[core].faults[1].next = self.cores[core].fault.val();
            self.report.next = self.faults[core].report.val();
            if (core == 0) | (self.report.val().cause != FaultCause::None) {
                self.registers.fault.next = self.report.val();
                self.registers.faulting.next = self.identity.val();
                self.has_fault.next = self.report.val().cause != FaultCause::None;
            }

            // So do counts. A core's go with its first partition's, and go on while it is being flushed.
            self.counts.next.stream = self.identity.val().stream;
            for partition in 0..self.cores[0].partition_counts.len() {
                self.counts.next.counts = self.cores[core].partition_counts[partition].val();
                if partition == 0 {
                    self.counts.next.counts = self.counts.val().counts | self.cores[core].core_counts.val();
                }
                if !self.dispatcher.leased.val().get_bit(core) {
                    self.counts.next.counts = self.idle_counts.val();
                }
                self.counters.partitions[partition * self.cores.len() + core].next = self.counts.val();
            }
        }
        self.dispatcher.flushed.next = self.flushed.val() & self.memory.quiet.val();
        self.halted.d.next = (self.halted.q.val() | self.has_fault.val() | self.registers.abort.val())
            & !(self.starts_alone.val() | self.reset.val());

        self.counters.starting.next = self.starting.val();
        self.counters.counting.next = self.counting.val();
        for index in 0..self.memory.l2_counts.len() {
            self.counters.slices[index].next = self.memory.l2_counts[index].val();
            self.counters.channels[index].next = self.memory.dram_counts[index].val();
        }
        self.counters.stream.next = self.registers.stream.val();
        self.counters.number.next = self.registers.counter_number.val();
        self.registers.counter.next = self.counters.value.val();
    }
}
