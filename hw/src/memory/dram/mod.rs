//! The way to one DRAM. With `dram=banked` it has a controller, and otherwise it is plain wires.

mod controller;
mod scheduler;

pub use controller::DramController;
use heddle_isa::DramKind;
pub use scheduler::{ENTRIES, Entry, Row, RowScheduler};

use crate::prelude::*;

/// Turns a cache's loads and stores into requests on a DRAM's port.
#[derive(LogicBlock, Default)]
pub struct DramChannel {
    pub clock: Signal<In, Clock>,
    /// Reset the DRAM's side along with this.
    pub reset: Signal<In, Bit>,
    /// No launch is under way.
    pub idle: Signal<In, Bit>,
    pub port: DataPort,
    pub dram: ToDram,
    pub counts: Signal<Out, StreamCounts>,

    controller: Vec<DramController>,
    request: Signal<Local, LineRequest>,
    modification: Signal<Local, Modification>,
    no_counts: Param<StreamCounts>,
    tag: Tag<Self>,
}

impl DramChannel {
    pub fn new(config: &Config) -> Self {
        Self {
            controller: only_if(config.dram() == DramKind::Banked, || {
                DramController::new(config)
            }),
            ..Self::default()
        }
    }
}

impl Logic for DramChannel {
    #[hdl_gen]
    fn update(&mut self) {
        self.request.next = self.port.request.payload.val();
        self.dram.request.valid.next = self.port.request.valid.val();
        self.port.request.ready.next = self.dram.request.ready.val();
        self.port.response.valid.next = self.dram.response.valid.val();
        self.port.response.payload.next = self.dram.response.payload.val();
        self.dram.response.ready.next = self.port.response.ready.val();
        self.counts.next = self.no_counts.val();
        for built in 0..self.controller.len() {
            self.controller[built].clock.next = self.clock.val();
            self.controller[built].reset.next = self.reset.val();
            self.controller[built].idle.next = self.idle.val();
            DataPort::link(&mut self.port, &mut self.controller[built].port);
            self.request.next = self.controller[built].dram.request.payload.val();
            self.dram.request.valid.next = self.controller[built].dram.request.valid.val();
            self.controller[built].dram.request.ready.next = self.dram.request.ready.val();
            Receiver::<Line>::link(
                &mut self.dram.response,
                &mut self.controller[built].dram.response,
            );
            self.counts.next = self.controller[built].counts.val();
        }

        self.modification.next = self.request.val().modification;
        self.dram.request.payload.next.write = self.request.val().kind == AccessKind::Store;
        self.dram.request.payload.next.address = bit_cast::<32, 26>(self.request.val().line) << 5;
        self.dram.request.payload.next.byte_enable = self.modification.val().byte_enable;
        self.dram.request.payload.next.data = self.modification.val().data;
    }
}
