use super::HostBridge;
use crate::board::Synchroniser;
use crate::board::link::HostAccess;
use crate::prelude::*;

/// Takes the host's accesses to memory over to the SDRAM's clock, one at a time.
#[derive(LogicBlock, Default)]
pub struct HostPort {
    pub clock: Signal<In, Clock>,
    /// Only a reset of the [`HostServer`](super::HostServer) may withdraw it.
    pub request: Receiver<HostAccess>,
    /// What a read found, in the cycle in which it is taken.
    pub word: Signal<Out, Word>,
    pub bridge: HostBridge,

    asking: DFF<Bit>,
    answered: Synchroniser<Bit>,
    found: DFF<Word>,
    tag: Tag<Self>,
}

impl Logic for HostPort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, answered);
        dff_setup!(self, clock, asking, found);
        self.asking.d.next = self.request.valid.val() & !self.answered.q.val();
        self.bridge.asking.next = self.asking.q.val();
        self.bridge.access.next = self.request.payload.val();
        self.answered.d.next = self.bridge.answered.val();
        self.found.d.next = self.bridge.found.val();
        self.word.next = self.found.q.val();
        self.request.ready.next = self.asking.q.val() & self.answered.q.val();
    }
}
