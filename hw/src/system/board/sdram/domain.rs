use super::{CoreServer, HostServer, SdramControl, SdramController, SdramStatus};
use super::{ToCrossing, ToHostBridge, ToLineRing};
use crate::board::{Options, SdramPins, Synchroniser};
use crate::prelude::*;

/// All that runs on the SDRAM's clock.
#[derive(LogicBlock, Default)]
pub struct SdramDomain {
    pub clock: Signal<In, Clock>,
    pub crossing: ToCrossing,
    pub pins: SdramPins,

    control: Synchroniser<SdramControl>,
    core_was_running: DFF<Bit>,
    status: DFF<SdramStatus>,
    core: CoreServer,
    host: HostServer,
    controller: SdramController,
    tag: Tag<Self>,
}

impl SdramDomain {
    pub fn new(options: &Options) -> Self {
        Self {
            core: CoreServer::new(),
            controller: SdramController::new(options),
            ..Self::default()
        }
    }
}

impl Logic for SdramDomain {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, control, core, host, controller);
        dff_setup!(self, clock, core_was_running, status);
        self.control.d.next = self.crossing.control.val();
        self.core_was_running.d.next = self.control.q.val().core_running;
        self.status.d.next.initialised = self.controller.initialised.val();
        self.status.d.next.accessing = self.controller.late_beat.val().valid;
        self.crossing.status.next = self.status.q.val();

        ToHostBridge::link(&mut self.crossing.host, &mut self.host.bridge);
        self.host.reset.next = !self.control.q.val().running;
        self.host.early_beat.next = self.controller.early_beat.val();
        self.host.late_beat.next = self.controller.late_beat.val();
        self.host.read_data.next = self.controller.read_data.val();

        ToLineRing::link(&mut self.crossing.lines, &mut self.core.ring);
        self.core.reset.next = !self.control.q.val().core_running;
        self.core.early_beat.next = self.controller.early_beat.val();
        self.core.late_beat.next = self.controller.late_beat.val();
        self.core.read_data.next = self.controller.read_data.val();

        // The host goes first, so that no kernel can shut it out.
        self.controller.request.valid.next =
            self.host.access.valid.val() | self.core.access.valid.val();
        self.controller.request.payload.next = self.core.access.payload.val();
        if self.host.access.valid.val() {
            self.controller.request.payload.next = self.host.access.payload.val();
        }
        self.host.access.ready.next = self.controller.request.ready.val();
        self.core.access.ready.next =
            self.controller.request.ready.val() & !self.host.access.valid.val();
        self.controller.write_data.next.data =
            self.host.write_data.val().data | self.core.write_data.val().data;
        self.controller.write_data.next.byte_enable =
            self.host.write_data.val().byte_enable | self.core.write_data.val().byte_enable;
        self.controller.reset.next = !self.control.q.val().running;
        self.controller.restart.next =
            self.control.q.val().core_running & !self.core_was_running.q.val();
        self.controller.read_delay.next = self.control.q.val().read_delay;
        SdramPins::link(&mut self.pins, &mut self.controller.pins);
    }
}
