//! The root of the design.

use crate::control::{
    ControlPort, ControlRegisters, FaultRecorder, FaultReport, LaunchSetup, PerformanceCounters,
};
use crate::dispatch::BlockDispatcher;
use crate::memory::{Line, MemoryArbiter, MemoryRequest};
use crate::prelude::*;
use crate::register_file::BANKS;
use crate::shared_cache::{Interconnect, L2Cache, Notice, SharedRequest};
use crate::simt_core::SimtCore;
use crate::trace::{AtomicTrace, PartitionTrace, Trace, WriteTrace};

/// `heddle_top`: the cores, their dispatcher and their control registers, with one port to memory.
///
/// No output depends on an input within the cycle. Everything powers up idle, so `reset` is only
/// needed to start afresh.
#[derive(LogicBlock, Default)]
pub struct Top {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,

    /// See [`control::map`](crate::control::map).
    pub control: ControlPort,
    /// From a start until the launch has ended, memory has answered every request, and the counters
    /// are final.
    pub busy: Signal<Out, Bit>,

    pub memory_request: Sender<MemoryRequest>,
    pub memory_response: Receiver<Line>,

    /// One, or none without a trace port. Ignore the rest while it is low.
    pub trace_running: Vec<Signal<Out, Bit>>,
    /// One, if there is an L2 as well.
    pub trace_atomic: Vec<Signal<Out, AtomicTrace>>,
    /// By core, as are all that follow.
    pub trace: Vec<Signal<Out, Trace>>,
    /// Then by partition, and the last two by bank and by lane.
    pub trace_partitions: Vec<Vec<Signal<Out, PartitionTrace>>>,
    pub trace_write: Vec<Vec<Vec<Signal<Out, WriteTrace>>>>,
    pub trace_write_data: Vec<Vec<Vec<Row>>>,
    pub trace_access_address: Vec<Row>,
    pub trace_access_data: Vec<Row>,

    registers: Box<ControlRegisters>,
    /// By core.
    faults: Vec<FaultRecorder>,
    counters: Box<PerformanceCounters>,
    dispatcher: Box<BlockDispatcher>,
    cores: Vec<SimtCore>,
    /// One core is joined straight to the arbiter. Several have these two before it.
    interconnect: Vec<Interconnect>,
    l2: Vec<L2Cache>,
    arbiter: MemoryArbiter,
    setup: Signal<Local, LaunchSetup>,
    report: Signal<Local, FaultReport>,
    no_notice: Param<Notice>,
    tag: Tag<Self>,
    _lone_cores: usize,
    _partitions: usize,
    _banks: usize,
    _lanes: usize,
}

type Row = Vec<Signal<Out, Word>>;

impl Top {
    /// The design as it goes into a bitstream.
    pub fn new(config: &Config) -> Self {
        let cores = config.cores();
        Self {
            registers: Box::new(ControlRegisters::new(config)),
            faults: each(cores, |_| FaultRecorder::new(config, 2)),
            counters: Box::new(PerformanceCounters::new(config)),
            dispatcher: Box::new(BlockDispatcher::new(config)),
            cores: each(cores, |_| SimtCore::new(config)),
            interconnect: only_if(cores > 1, || Interconnect::new(config)),
            l2: only_if(cores > 1, || L2Cache::new(config)),
            arbiter: MemoryArbiter::new(),
            _lone_cores: (cores == 1).into(),
            _partitions: config.schedulers() as usize,
            _banks: BANKS as usize,
            _lanes: config.lanes() as usize,
            ..Self::default()
        }
    }

    /// The same design, with its trace port.
    pub fn with_trace(config: &Config) -> Self {
        let (cores, partitions) = (config.cores(), config.schedulers());
        let row = |_| many(config.lanes());
        Self {
            trace_running: many(1),
            trace_atomic: only_if(cores > 1, Signal::default),
            trace: many(cores),
            trace_partitions: each(cores, |_| many(partitions)),
            trace_write: each(cores, |_| each(partitions, |_| many(BANKS))),
            trace_write_data: each(cores, |_| each(partitions, |_| each(BANKS, row))),
            trace_access_address: each(cores, row),
            trace_access_data: each(cores, row),
            ..Self::new(config)
        }
    }
}

impl Logic for Top {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, registers, counters, dispatcher, arbiter);
        self.registers.reset.next = self.reset.val();
        ControlPort::link(&mut self.control, &mut self.registers.port);
        self.busy.next = self.registers.busy.val();
        self.registers.done.next = self.dispatcher.done.val();
        self.registers.drained.next = self.arbiter.idle.val() & self.counters.settled.val();
        self.registers.counter.next = self.counters.value.val();
        self.registers.l2_counter.next = 0.into();

        self.counters.clear.next = self.registers.start.val();
        self.counters.stopped.next = self.registers.stopped.val();
        self.counters.index.next = self.registers.counter_index.val();

        self.dispatcher.reset.next = self.registers.stopped.val();
        self.dispatcher.second_cores.next = self.registers.second_cores.val();
        for stream in 0..self.registers.setups.len() {
            self.dispatcher.setups[stream].next = self.registers.setups[stream].val();
        }

        for core in 0..self.cores.len() {
            self.setup.next = self.dispatcher.core_setups[core].val();
            self.cores[core].clock.next = self.clock.val();
            self.cores[core].reset.next = self.registers.stopped.val();
            self.cores[core].number.next = core.to_bits();
            self.cores[core].code_address.next = self.setup.val().code_address;
            self.cores[core].windows.next = self.setup.val().windows;
            self.cores[core].constant_write.next = self.registers.constant_writes[core].val();
            self.cores[core].numbering.next = self.dispatcher.numbering[core].val();
            self.cores[core].launch.next = self.dispatcher.launch[core].val();
            self.dispatcher.launch_ready[core].next = self.cores[core].launch_ready.val();
            self.dispatcher.resident[core].next = self.cores[core].resident.val();
            for partition in 0..self._partitions {
                self.counters.activity[core][partition].next =
                    self.cores[core].activity[partition].val();
            }

            self.faults[core].clock.next = self.clock.val();
            self.faults[core].clear.next = self.registers.start.val() | self.reset.val();
            self.faults[core].stopped.next = self.registers.stopped.val();
            self.faults[core].launch.next = self.dispatcher.launch[core].val();
            self.faults[core].faults[0].next = self.dispatcher.faults[core].val();
            self.faults[core].faults[1].next = self.cores[core].fault.val();
            self.report.next = self.faults[core].report.val();
            if (core == 0) | (self.report.val().cause != FaultCause::None) {
                self.registers.fault.next = self.report.val();
                self.registers.fault_core.next = core.to_bits();
            }
        }

        self.arbiter.reset.next = self.reset.val();
        self.arbiter.discard.next = self.registers.stopped.val();
        Sender::<MemoryRequest>::link(&mut self.memory_request, &mut self.arbiter.request);
        Receiver::<Line>::link(&mut self.memory_response, &mut self.arbiter.response);
        for only in 0..self._lone_cores {
            self.cores[only].notice.next = self.no_notice.val();
            Sender::<Word>::join(
                &mut self.cores[only].fetch_request,
                &mut self.arbiter.fetch_request,
            );
            Sender::<Line>::join(
                &mut self.arbiter.fetch_response,
                &mut self.cores[only].fetch_response,
            );
            Sender::<MemoryRequest>::join(
                &mut self.cores[only].data_request,
                &mut self.arbiter.data_request,
            );
            Sender::<Line>::join(
                &mut self.arbiter.data_response,
                &mut self.cores[only].data_response,
            );
        }
        for only in 0..self.l2.len() {
            self.interconnect[only].clock.next = self.clock.val();
            self.interconnect[only].reset.next = self.registers.stopped.val();
            self.interconnect[only].addressee.next = self.l2[only].addressee.val();
            for core in 0..self.cores.len() {
                self.cores[core].notice.next = self.interconnect[only].notices[core].val();
                self.interconnect[only].atomics[core].next = self.cores[core].data_atomic.val();
                Sender::<Word>::join(
                    &mut self.cores[core].fetch_request,
                    &mut self.interconnect[only].fetch_requests[core],
                );
                Sender::<Line>::join(
                    &mut self.interconnect[only].fetch_responses[core],
                    &mut self.cores[core].fetch_response,
                );
                Sender::<MemoryRequest>::join(
                    &mut self.cores[core].data_request,
                    &mut self.interconnect[only].data_requests[core],
                );
                Sender::<Line>::join(
                    &mut self.interconnect[only].data_responses[core],
                    &mut self.cores[core].data_response,
                );
            }

            self.l2[only].clock.next = self.clock.val();
            self.l2[only].reset.next = self.registers.stopped.val();
            Sender::<SharedRequest>::join(
                &mut self.interconnect[only].request,
                &mut self.l2[only].request,
            );
            Sender::<Line>::join(
                &mut self.l2[only].response,
                &mut self.interconnect[only].response,
            );
            Sender::<MemoryRequest>::join(
                &mut self.l2[only].memory_request,
                &mut self.arbiter.data_request,
            );
            Sender::<Line>::join(
                &mut self.arbiter.data_response,
                &mut self.l2[only].memory_response,
            );
            self.arbiter.fetch_request.valid.next = false;
            self.arbiter.fetch_request.payload.next = 0.into();
            self.arbiter.fetch_response.ready.next = false;
            self.l2[only].clear_counters.next = self.registers.start.val();
            self.l2[only].counter_index.next = self.registers.counter_index.val();
            self.registers.l2_counter.next = self.l2[only].counter.val();
            // The L2 answers a write before memory has.
            self.registers.done.next = self.dispatcher.done.val() & self.l2[only].idle.val();
        }

        for only in 0..self.trace_running.len() {
            self.trace_running[only].next = !self.registers.stopped.val();
        }
        for only in 0..self.trace_atomic.len() {
            self.trace_atomic[only].next = self.l2[only].trace.val();
        }
        for core in 0..self.trace.len() {
            self.trace[core].next = self.cores[core].trace.val();
            for partition in 0..self._partitions {
                self.trace_partitions[core][partition].next =
                    self.cores[core].trace_partitions[partition].val();
                for bank in 0..self._banks {
                    self.trace_write[core][partition][bank].next =
                        self.cores[core].trace_write[partition][bank].val();
                    for lane in 0..self._lanes {
                        self.trace_write_data[core][partition][bank][lane].next =
                            self.cores[core].trace_write_data[partition][bank][lane].val();
                    }
                }
            }
            for lane in 0..self._lanes {
                self.trace_access_address[core][lane].next =
                    self.cores[core].trace_access_address[lane].val();
                self.trace_access_data[core][lane].next =
                    self.cores[core].trace_access_data[lane].val();
            }
        }
    }
}
