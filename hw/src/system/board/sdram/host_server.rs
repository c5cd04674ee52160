use super::{Halfword, LineAccess, SdramBeat};
use crate::board::link::HostAccess;
use crate::prelude::*;

/// Serves the host's accesses to memory. Each takes a whole line's time, even for one word, which
/// is still far less than the word takes on the UART.
#[derive(LogicBlock, Default)]
pub struct HostPort {
    pub clock: Signal<In, Clock>,
    /// Hold it until the controller has finished the line under way.
    pub reset: Signal<In, Bit>,
    pub request: Receiver<HostAccess>,
    /// What a read found, in the cycle in which it is taken.
    pub word: Signal<Out, Word>,

    pub access: Sender<LineAccess>,
    pub early_beat: Signal<In, SdramBeat>,
    /// Zeros, unless the beat was the host's.
    pub write_data: Signal<Out, Halfword>,
    pub late_beat: Signal<In, SdramBeat>,
    pub read_data: Signal<In, Bits<16>>,

    host: Signal<Local, HostAccess>,
    begun: DFF<Bit>,
    offering: DFF<Bit>,
    done: DFF<Bit>,
    beat: DFF<SdramBeat>,
    halfword: DFF<Halfword>,
    found: DFF<Word>,
    nothing: Param<Halfword>,
    tag: Tag<Self>,
}

impl Logic for HostPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, begun, offering, done, beat, halfword, found);
        self.host.next = self.request.payload.val();
        self.access.valid.next = self.offering.q.val();
        self.access.payload.next.write = self.host.val().write;
        self.access.payload.next.host = true;
        self.access.payload.next.address = self.host.val().address;
        if self.access.ready.val() {
            self.offering.d.next = false;
        }
        if self.request.valid.val() & !self.begun.q.val() {
            self.begun.d.next = true;
            self.offering.d.next = true;
        }

        self.beat.d.next = self.early_beat.val();
        self.halfword.d.next.data = self.host.val().data.get_bits::<16>(0);
        if self.beat.q.val().index.get_bit(0) {
            self.halfword.d.next.data = self.host.val().data.get_bits::<16>(16);
        }
        self.halfword.d.next.byte_enable = 0.into();
        if self.host.val().whole_line
            | (self.beat.q.val().index.get_bits::<3>(1) == self.host.val().address.get_bits::<3>(2))
        {
            self.halfword.d.next.byte_enable = 0b11.into();
        }
        if !self.beat.q.val().host {
            self.halfword.d.next = self.nothing.val();
        }
        self.write_data.next = self.halfword.q.val();

        self.done.d.next = false;
        if self.late_beat.val().valid & self.late_beat.val().host {
            if self.late_beat.val().index.get_bits::<3>(1)
                == self.host.val().address.get_bits::<3>(2)
            {
                self.found.d.next =
                    (self.found.q.val() >> 16) | (bit_cast::<32, 16>(self.read_data.val()) << 16);
            }
            self.done.d.next = self.late_beat.val().index == 15;
        }
        self.word.next = self.found.q.val();
        self.request.ready.next = self.done.q.val();
        if self.done.q.val() | self.reset.val() {
            self.begun.d.next = false;
            self.offering.d.next = false;
        }
    }
}
