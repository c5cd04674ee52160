//! The root of the design.

use crate::control::{ControlPort, ControlRegisters, FaultRecorder, PerformanceCounters};
use crate::dispatch::BlockDispatcher;
use crate::memory::{Line, MemoryArbiter, MemoryRequest};
use crate::prelude::*;
use crate::register_file::BANKS;
use crate::simt_core::SimtCore;
use crate::trace::{Trace, WriteTrace};

/// `heddle_top`: a core, its dispatcher and its control registers, with one port to memory.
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

    /// One for the core, or none without a trace port. So for the rest. Ignore the trace while
    /// `trace_running` is low.
    pub trace: Vec<Signal<Out, Trace>>,
    pub trace_running: Vec<Signal<Out, Bit>>,
    /// By bank.
    pub trace_write: Vec<Signal<Out, WriteTrace>>,
    /// By bank and lane.
    pub trace_write_data: Vec<Vec<Signal<Out, Word>>>,
    /// By lane.
    pub trace_access_address: Vec<Signal<Out, Word>>,
    pub trace_access_data: Vec<Signal<Out, Word>>,

    registers: ControlRegisters,
    faults: FaultRecorder,
    counters: PerformanceCounters,
    dispatcher: BlockDispatcher,
    core: SimtCore,
    arbiter: MemoryArbiter,
    tag: Tag<Self>,
}

impl Top {
    /// The design as it goes into a bitstream.
    pub fn new(config: &Config) -> Self {
        Self {
            registers: ControlRegisters::new(),
            faults: FaultRecorder::new(config, 2),
            counters: PerformanceCounters::new(config),
            dispatcher: BlockDispatcher::new(config),
            core: SimtCore::new(config),
            arbiter: MemoryArbiter::new(),
            ..Self::default()
        }
    }

    /// The same design, with its trace port.
    pub fn with_trace(config: &Config) -> Self {
        Self {
            trace: many(1),
            trace_running: many(1),
            trace_write: many(BANKS),
            trace_write_data: each(BANKS, |_| many(config.lanes())),
            trace_access_address: many(config.lanes()),
            trace_access_data: many(config.lanes()),
            ..Self::new(config)
        }
    }
}

impl Logic for Top {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, registers, faults, counters, dispatcher, core, arbiter
        );

        self.registers.reset.next = self.reset.val();
        ControlPort::link(&mut self.control, &mut self.registers.port);
        self.busy.next = self.registers.busy.val();
        self.registers.done.next = self.dispatcher.done.val();
        self.registers.drained.next = self.arbiter.idle.val() & self.counters.settled.val();
        self.registers.fault.next = self.faults.report.val();
        self.registers.counter.next = self.counters.value.val();

        self.faults.clear.next = self.registers.start.val() | self.reset.val();
        self.faults.stopped.next = self.registers.stopped.val();
        self.faults.launch.next = self.dispatcher.launch.val();
        self.faults.faults[0].next = self.dispatcher.fault.val();
        self.faults.faults[1].next = self.core.fault.val();

        self.counters.clear.next = self.registers.start.val();
        self.counters.stopped.next = self.registers.stopped.val();
        self.counters.activity.next = self.core.activity.val();
        self.counters.index.next = self.registers.counter_index.val();

        self.dispatcher.reset.next = self.registers.stopped.val();
        self.dispatcher.setup.next = self.registers.setup.val();
        self.dispatcher.launch_ready.next = self.core.launch_ready.val();
        self.dispatcher.resident.next = self.core.resident.val();

        self.core.reset.next = self.registers.stopped.val();
        self.core.code_address.next = self.registers.setup.val().code_address;
        self.core.windows.next = self.registers.setup.val().windows;
        self.core.constant_write.next = self.registers.constant_write.val();
        self.core.numbering.next = self.dispatcher.numbering.val();
        self.core.launch.next = self.dispatcher.launch.val();

        self.arbiter.reset.next = self.reset.val();
        self.arbiter.discard.next = self.registers.stopped.val();
        Sender::<Word>::join(
            &mut self.core.fetch_request,
            &mut self.arbiter.fetch_request,
        );
        Sender::<Line>::join(
            &mut self.arbiter.fetch_response,
            &mut self.core.fetch_response,
        );
        Sender::<MemoryRequest>::join(&mut self.core.data_request, &mut self.arbiter.data_request);
        Sender::<Line>::join(
            &mut self.arbiter.data_response,
            &mut self.core.data_response,
        );
        Sender::<MemoryRequest>::link(&mut self.memory_request, &mut self.arbiter.request);
        Receiver::<Line>::link(&mut self.memory_response, &mut self.arbiter.response);

        for core in 0..self.trace.len() {
            self.trace[core].next = self.core.trace.val();
            self.trace_running[core].next = !self.registers.stopped.val();
        }
        for bank in 0..self.trace_write.len() {
            self.trace_write[bank].next = self.core.trace_write[bank].val();
            for lane in 0..self.trace_access_data.len() {
                self.trace_write_data[bank][lane].next =
                    self.core.trace_write_data[bank][lane].val();
            }
        }
        for lane in 0..self.trace_access_data.len() {
            self.trace_access_address[lane].next = self.core.trace_access_address[lane].val();
            self.trace_access_data[lane].next = self.core.trace_access_data[lane].val();
        }
    }
}
