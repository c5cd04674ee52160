use super::{Halfword, LineAccess, SdramBeat, ToHostBridge};
use crate::board::Synchroniser;
use crate::board::link::HostAccess;
use crate::prelude::*;

/// Serves the host's accesses to memory. Each takes a whole line's time, even for one word, which
/// is still far less than the word takes on the UART.
#[derive(LogicBlock, Default)]
pub struct HostServer {
    pub clock: Signal<In, Clock>,
    /// Hold it until the controller has finished the line under way.
    pub reset: Signal<In, Bit>,
    pub bridge: ToHostBridge,

    pub access: Sender<LineAccess>,
    pub early_beat: Signal<In, SdramBeat>,
    /// Zeros, unless the beat was the host's.
    pub write_data: Signal<Out, Halfword>,
    pub late_beat: Signal<In, SdramBeat>,
    pub read_data: Signal<In, Bits<16>>,

    asking: Synchroniser<Bit>,
    host: DFF<HostAccess>,
    begun: DFF<Bit>,
    offering: DFF<Bit>,
    done: DFF<Bit>,
    beat: DFF<SdramBeat>,
    halfword: DFF<Halfword>,
    found: DFF<Word>,
    nothing: Param<Halfword>,
    tag: Tag<Self>,
}

impl Logic for HostServer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, asking);
        dff_setup!(
            self, clock, host, begun, offering, done, beat, halfword, found
        );
        self.asking.d.next = self.bridge.asking.val();
        self.access.valid.next = self.offering.q.val();
        self.access.payload.next.write = self.host.q.val().write;
        self.access.payload.next.host = true;
        self.access.payload.next.number = 0.into();
        self.access.payload.next.address = self.host.q.val().address;
        if self.access.ready.val() {
            self.offering.d.next = false;
        }
        if self.asking.q.val() & !self.begun.q.val() {
            self.host.d.next = self.bridge.access.val();
            self.begun.d.next = true;
            self.offering.d.next = true;
        }

        self.beat.d.next = self.early_beat.val();
        self.halfword.d.next.data = self.host.q.val().data.get_bits::<16>(0);
        if self.beat.q.val().index.get_bit(0) {
            self.halfword.d.next.data = self.host.q.val().data.get_bits::<16>(16);
        }
        self.halfword.d.next.byte_enable = 0.into();
        if self.host.q.val().whole_line
            | (self.beat.q.val().index.get_bits::<3>(1)
                == self.host.q.val().address.get_bits::<3>(2))
        {
            self.halfword.d.next.byte_enable = 0b11.into();
        }
        if !self.beat.q.val().host {
            self.halfword.d.next = self.nothing.val();
        }
        self.write_data.next = self.halfword.q.val();

        if self.late_beat.val().valid & self.late_beat.val().host {
            if self.late_beat.val().index.get_bits::<3>(1)
                == self.host.q.val().address.get_bits::<3>(2)
            {
                self.found.d.next =
                    (self.found.q.val() >> 16) | (bit_cast::<32, 16>(self.read_data.val()) << 16);
            }
            self.done.d.next = self.late_beat.val().index == 15;
        }
        self.bridge.found.next = self.found.q.val();
        self.bridge.answered.next = self.done.q.val();
        if !self.asking.q.val() | self.reset.val() {
            self.done.d.next = false;
            self.begun.d.next = false;
            self.offering.d.next = false;
        }
    }
}
