//! The data caches, and the way from them to the memory port.
//!
//! ```text
//! one core:       L1 and instruction cache ---------------------> arbiter -> memory
//! several cores:  L1s and instruction caches -> interconnect -> L2 -> arbiter -> memory
//! ```
//!
//! With `dram=banked`, the DRAM controller stands between the arbiter and memory.

mod arbiter;
pub mod dram;
pub mod geometry;
mod interconnect;
pub mod l1;
pub mod l2;
mod tags;

pub use arbiter::MemoryArbiter;
use dram::DramController;
use heddle_isa::DramKind;
pub use interconnect::{Client, Interconnect, SharedRequest};
use l2::L2Cache;
pub use tags::CacheTags;

use crate::prelude::*;

/// All that lies between the cores and the memory port.
#[derive(LogicBlock, Default)]
pub struct MemorySystem {
    pub clock: Signal<In, Clock>,
    /// Reset memory's side of the port along with this.
    pub reset: Signal<In, Bit>,
    /// No launch is running: the L2 is emptied, and responses that are still due are dropped.
    pub stopped: Signal<In, Bit>,
    pub cores: Bundle<by::Core, MemoryPort>,
    pub request: Sender<MemoryRequest>,
    pub response: Receiver<Line>,

    /// Memory has answered every write that the L2 has answered.
    pub written: Signal<Out, Bit>,
    /// No request to memory is waiting or unanswered.
    pub idle: Signal<Out, Bit>,
    pub counts: Signal<Out, Counts>,
    pub trace: Signal<Out, AtomicTrace>,

    interconnect: Vec<Interconnect>,
    l2: Vec<L2Cache>,
    arbiter: MemoryArbiter,
    dram: Vec<DramController>,
    no_snoop: Param<Snoop>,
    no_counts: Param<Counts>,
    no_trace: Param<AtomicTrace>,
    tag: Tag<Self>,
    /// 1 if there is one core and no L2, and otherwise 0.
    _lone_cores: usize,
    /// 1 if there is no DRAM controller, and otherwise 0.
    _direct_ports: usize,
}

impl MemorySystem {
    pub fn new(config: &Config) -> Self {
        let is_banked = config.dram() == DramKind::Banked;
        Self {
            dram: only_if(is_banked, || DramController::new(config)),
            _direct_ports: (!is_banked).into(),
            cores: Interface::new(config),
            interconnect: only_if(config.cores() > 1, || Interconnect::new(config)),
            l2: only_if(config.cores() > 1, || L2Cache::new(config)),
            arbiter: MemoryArbiter::new(),
            _lone_cores: (config.cores() == 1).into(),
            ..Self::default()
        }
    }
}

impl Logic for MemorySystem {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, arbiter);
        self.arbiter.reset.next = self.reset.val();
        self.arbiter.discard.next = self.stopped.val();
        self.idle.next = self.arbiter.idle.val();

        for lone in 0..self._lone_cores {
            CodePort::link(&mut self.cores[lone].code, &mut self.arbiter.code);
            Receiver::<MemoryRequest>::link(
                &mut self.cores[lone].data.request,
                &mut self.arbiter.data_request,
            );
            Sender::<Line>::link(
                &mut self.cores[lone].data.response,
                &mut self.arbiter.data_response,
            );
            self.cores[lone].data.snoop.next = self.no_snoop.val();
            self.written.next = true;
            self.counts.next = self.no_counts.val();
            self.trace.next = self.no_trace.val();
        }

        for built in 0..self.l2.len() {
            self.interconnect[built].clock.next = self.clock.val();
            self.interconnect[built].reset.next = self.stopped.val();
            for core in 0..self.cores.len() {
                MemoryPort::link(
                    &mut self.cores[core],
                    &mut self.interconnect[built].cores[core],
                );
            }
            Sender::<SharedRequest>::join(
                &mut self.interconnect[built].request,
                &mut self.l2[built].request,
            );
            Sender::<Line>::join(
                &mut self.l2[built].response,
                &mut self.interconnect[built].response,
            );
            self.interconnect[built].addressee.next = self.l2[built].addressee.val();

            self.l2[built].clock.next = self.clock.val();
            self.l2[built].reset.next = self.stopped.val();
            Sender::<MemoryRequest>::join(
                &mut self.l2[built].memory_request,
                &mut self.arbiter.data_request,
            );
            Sender::<Line>::join(
                &mut self.arbiter.data_response,
                &mut self.l2[built].memory_response,
            );
            // Code comes through the L2 as well.
            self.arbiter.code.request.valid.next = false;
            self.arbiter.code.request.payload.next = 0.into();
            self.arbiter.code.response.ready.next = false;
            self.written.next = self.l2[built].idle.val();
            self.counts.next = self.l2[built].counts.val();
            self.trace.next = self.l2[built].trace.val();
        }

        for _direct in 0..self._direct_ports {
            Sender::<MemoryRequest>::link(&mut self.request, &mut self.arbiter.request);
            Receiver::<Line>::link(&mut self.response, &mut self.arbiter.response);
        }
        for built in 0..self.dram.len() {
            self.dram[built].clock.next = self.clock.val();
            self.dram[built].reset.next = self.reset.val();
            self.dram[built].stopped.next = self.stopped.val();
            Sender::<MemoryRequest>::join(&mut self.arbiter.request, &mut self.dram[built].request);
            Sender::<Line>::join(&mut self.dram[built].response, &mut self.arbiter.response);
            Sender::<MemoryRequest>::link(&mut self.request, &mut self.dram[built].dram_request);
            Receiver::<Line>::link(&mut self.response, &mut self.dram[built].dram_response);
            self.counts.next = self.counts.val() | self.dram[built].counts.val();
        }
    }
}
