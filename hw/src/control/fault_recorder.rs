use crate::common::RegisteredRam;
use crate::prelude::*;

/// A [`Fault`] in the host's terms.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct FaultReport {
    pub cause: FaultCause,
    pub block: Coordinates,
    pub warp_in_block: Bits<5>,
    pub pc: Pc,
    pub threads: ThreadMask,
    pub address: Word,
}

/// Keeps a launch's first fault, and knows which block each warp slot belongs to.
#[derive(LogicBlock, Default)]
pub struct FaultRecorder {
    pub clock: Signal<In, Clock>,
    /// Forgets the fault.
    pub clear: Signal<In, Bit>,
    /// No launch is running, so `faults` mean nothing.
    pub stopped: Signal<In, Bit>,
    pub new_warp: Signal<In, WarpLaunch>,
    /// Of several in one cycle the last is kept.
    pub faults: Vec<Signal<In, Fault>>,
    /// From the cycle after the fault until `clear`. The block and the warp come one cycle later.
    pub report: Signal<Out, FaultReport>,

    raised: Signal<Local, Fault>,
    clean: Signal<Local, Bit>,
    first: DFF<Fault>,
    contexts: RegisteredRam<WarpContext>,
    tag: Tag<Self>,
}

impl FaultRecorder {
    pub fn new(config: &Config, sources: u32) -> Self {
        Self {
            faults: many(sources),
            contexts: RegisteredRam::new(config.warps()),
            ..Self::default()
        }
    }
}

impl Logic for FaultRecorder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, contexts);
        dff_setup!(self, clock, first);
        self.clean.next = self.first.q.val().cause == FaultCause::None;
        // Until there is a fault the register takes anything, so no cause reaches its wide enable.
        for source in 0..self.faults.len() {
            self.raised.next = self.faults[source].val();
            if self.clean.val()
                & !self.stopped.val()
                & ((source == 0) | (self.raised.val().cause != FaultCause::None))
            {
                self.first.d.next = self.raised.val();
            }
        }
        if self.clear.val() {
            self.first.d.next.cause = FaultCause::None;
        }

        // After a fault the table is frozen, so that the warp's entry stays the right one.
        self.contexts.write_enable.next = self.new_warp.val().valid & self.clean.val();
        self.contexts.write_address.next = bit_cast::<9, 6>(self.new_warp.val().warp);
        self.contexts.write_data.next = self.new_warp.val().context;
        self.contexts.read_address.next = bit_cast::<9, 6>(self.first.q.val().warp);

        self.report.next.cause = self.first.q.val().cause;
        self.report.next.block = self.contexts.read_data.val().block;
        self.report.next.warp_in_block = self.contexts.read_data.val().warp_in_block;
        self.report.next.pc = self.first.q.val().pc;
        self.report.next.threads = self.first.q.val().threads;
        self.report.next.address = self.first.q.val().address;
    }
}
