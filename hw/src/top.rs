//! The root of the design.
//!
//! ```text
//! (host) <-> controller <-> cores <-> memory system <-> (memory)
//!                ^                         ^
//!                '-------------------------'
//! ```

use crate::control::{ControlPort, Controller};
use crate::core::SimtCore;
use crate::memory::MemorySystem;
use crate::prelude::*;

/// The whole GPU, with one port for the host's registers and one to each DRAM. In the Verilog it is
/// `heddle_top`.
///
/// No output depends on an input within the cycle. Everything powers up idle, so `reset` is only
/// needed to start afresh.
#[derive(LogicBlock, Default)]
pub struct Top {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,

    /// See [`control::map`](crate::control::map).
    pub control: ControlPort,
    /// From a start until every launch has ended, memory has answered every request, and the counters
    /// are final.
    pub busy: Signal<Out, Bit>,

    /// To the DRAM of memory partition 0, and to those of any further partitions. Each has addresses of
    /// its own: see [`device_address`](crate::memory::interconnect::device_address).
    pub memory_request: Sender<MemoryRequest>,
    pub memory_response: Receiver<Line>,
    pub further_drams: Vec<ToDram>,

    /// What the simulator watches. A bitstream has none.
    pub trace: Vec<GpuTracePort>,

    controller: Box<Controller>,
    cores: Copies<SimtCore>,
    memory: Box<MemorySystem>,
    tag: Tag<Self>,
}

impl Top {
    /// The design as it goes into a bitstream.
    pub fn new(config: &Config) -> Self {
        Self {
            further_drams: many(config.memory_partitions() - 1),
            controller: Box::new(Controller::new(config)),
            cores: Copies::new(config.cores(), || SimtCore::new(config)),
            memory: Box::new(MemorySystem::new(config)),
            ..Self::default()
        }
    }

    /// The same design, with its trace port.
    pub fn with_trace(config: &Config) -> Self {
        Self {
            trace: vec![GpuTracePort::new(config)],
            ..Self::new(config)
        }
    }
}

impl Logic for Top {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, controller, memory);
        self.controller.reset.next = self.reset.val();
        ControlPort::link(&mut self.control, &mut self.controller.host);
        self.busy.next = self.controller.busy.val();

        for core in 0..self.cores.len() {
            self.cores[core].clock.next = self.clock.val();
            self.cores[core].reset.next = self.reset.val();
            ToController::join(&mut self.cores[core].controller, &mut self.controller.cores[core]);
            ToMemory::join(&mut self.cores[core].memory, &mut self.memory.cores[core]);
        }

        self.memory.reset.next = self.reset.val();
        ToMemoryControl::join(&mut self.controller.memory, &mut self.memory.control);
        Sender::<MemoryRequest>::link(&mut self.memory_request, &mut self.memory.drams[0].request);
        Receiver::<Line>::link(&mut self.memory_response, &mut self.memory.drams[0].response);
        for index in 0..self.further_drams.len() {
            ToDram::link(&mut self.further_drams[index], &mut self.memory.drams[index + 1]);
        }

        for built in 0..self.trace.len() {
            self.trace[built].running.next = self.controller.counting.val();
            for index in 0..self.memory.trace.len() {
                self.trace[built].slices[index].next = self.memory.trace[index].val();
            }
            for core in 0..self.cores.len() {
                TracePort::link(&mut self.trace[built].cores[core], &mut self.cores[core].trace);
            }
        }
    }
}
