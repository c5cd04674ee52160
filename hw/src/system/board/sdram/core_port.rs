use super::{LineAccess, LineRing, MaskedWord};
use crate::board::Synchroniser;
use crate::prelude::*;

/// Puts the core's requests into the ring, and gathers its responses from there, a word in a cycle.
///
/// A slot is free once its response has been gathered. So the SDRAM's side never has to wait.
#[derive(LogicBlock, Default)]
pub struct CorePort {
    pub clock: Signal<In, Clock>,
    /// Forgets the lines in the ring. It must outlast the [`CoreServer`](super::CoreServer)'s last line.
    pub reset: Signal<In, Bit>,
    pub request: Receiver<MemoryRequest>,
    pub response: Sender<Line>,
    pub ring: LineRing,

    data: Signal<Local, Line>,
    byte_enable: Signal<Local, Bits<32>>,
    index: Signal<Local, Bits<8>>,
    copying: Signal<Local, Bit>,
    following: Signal<Local, Bits<3>>,
    /// It is never reset, since the other side would take the jump for new lines.
    offered: DFF<Bits<3>>,
    offered_gray: DFF<Bits<3>>,
    copied_words: DFF<Bits<3>>,
    taking: DFF<Bit>,
    accesses: LutRam<LineAccess, 2>,
    stored: LutRam<MaskedWord, 5>,

    finished: Synchroniser<Bits<6>>,
    /// A count of words, whose upper half counts lines.
    gathered: DFF<Bits<6>>,
    line: DFF<Line>,
    responding: DFF<Bit>,
    tag: Tag<Self>,
}

impl CorePort {
    pub fn new() -> Self {
        Self {
            accesses: LutRam::new(4),
            stored: LutRam::new(32),
            ..Self::default()
        }
    }
}

impl Logic for CorePort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, accesses, stored, finished);
        dff_setup!(self, clock, offered, offered_gray, copied_words, taking);
        dff_setup!(self, clock, gathered, line, responding);

        // Requests.
        self.copying.next = self.request.valid.val()
            & !self.taking.q.val()
            & !self.reset.val()
            & ((self.offered.q.val() ^ self.gathered.q.val().get_bits::<3>(3)) != 4);
        self.accesses.write_enable.next = self.copying.val();
        self.accesses.write_address.next = self.offered.q.val().get_bits::<2>(0);
        self.accesses.write_data.next.write = self.request.payload.val().write;
        self.accesses.write_data.next.host = false;
        self.accesses.write_data.next.number = self.offered.q.val();
        self.accesses.write_data.next.address = self.request.payload.val().address;
        self.accesses.read_address.next = self.ring.access_slot.val();
        self.ring.access.next = self.accesses.read_data.val();

        self.data.next = self.request.payload.val().data;
        self.byte_enable.next = self.request.payload.val().byte_enable;
        self.index.next = bit_cast::<8, 3>(self.copied_words.q.val());
        self.stored.write_enable.next = self.copying.val();
        self.stored.write_address.next = (bit_cast::<5, 3>(self.offered.q.val()) << 3)
            | bit_cast::<5, 3>(self.copied_words.q.val());
        self.stored.write_data.next.data = self
            .data
            .val()
            .get_bits::<32>((self.index.val() << 5).index());
        self.stored.write_data.next.byte_enable = self
            .byte_enable
            .val()
            .get_bits::<4>((self.index.val() << 2).index());
        self.stored.read_address.next = self.ring.stored_place.val();
        self.ring.stored.next = self.stored.read_data.val();

        self.request.ready.next = self.taking.q.val();
        self.ring.offered.next = self.offered_gray.q.val();
        self.following.next = self.offered.q.val() + 1;
        self.taking.d.next = false;
        if self.copying.val() {
            self.copied_words.d.next = self.copied_words.q.val() + 1;
            if !self.request.payload.val().write | self.copied_words.q.val().all() {
                self.copied_words.d.next = 0.into();
                self.taking.d.next = true;
                self.offered.d.next = self.following.val();
                self.offered_gray.d.next = self.following.val() ^ (self.following.val() >> 1);
            }
        }

        // Responses.
        self.finished.d.next = self.ring.finished.val();
        self.ring.loaded_place.next = self.gathered.q.val().get_bits::<5>(0);
        self.response.valid.next = self.responding.q.val();
        self.response.payload.next = self.line.q.val();
        if self.response.ready.val() {
            self.responding.d.next = false;
        }
        if !self.responding.q.val()
            & (self.finished.q.val() != (self.gathered.q.val() ^ (self.gathered.q.val() >> 1)))
        {
            self.line.d.next =
                (self.line.q.val() >> 32) | (bit_cast::<256, 32>(self.ring.loaded.val()) << 224);
            self.gathered.d.next = self.gathered.q.val() + 1;
            self.responding.d.next = self.gathered.q.val().get_bits::<3>(0).all();
        }

        if self.reset.val() {
            self.copied_words.d.next = 0.into();
            self.gathered.d.next = bit_cast::<6, 3>(self.offered.q.val()) << 3;
            self.responding.d.next = false;
        }
    }
}
