use super::{Halfword, LineAccess, MaskedWord, SdramBeat, ToLineRing};
use crate::board::Synchroniser;
use crate::prelude::*;

/// Passes the lines in the ring to the controller, at up to one in 16 cycles.
#[derive(LogicBlock, Default)]
pub struct CoreServer {
    pub clock: Signal<In, Clock>,
    /// Passes over the lines that have not begun. Hold it until the controller has finished the others.
    pub reset: Signal<In, Bit>,
    pub ring: ToLineRing,

    pub access: Sender<LineAccess>,
    pub early_beat: Signal<In, SdramBeat>,
    /// Zeros, unless the beat was the core's.
    pub write_data: Signal<Out, Halfword>,
    pub late_beat: Signal<In, SdramBeat>,
    pub read_data: Signal<In, Bits<16>>,

    /// A count of words, whose upper half counts lines.
    words: Signal<Local, Bits<6>>,
    ends_word: Signal<Local, Bit>,
    offered: Synchroniser<Bits<3>>,
    passed: DFF<Bits<3>>,
    offering: DFF<Bit>,
    offer: DFF<LineAccess>,

    word: DFF<MaskedWord>,
    word_beat: DFF<SdramBeat>,
    halfword: DFF<Halfword>,

    arrived_beat: DFF<SdramBeat>,
    arrived: DFF<Word>,
    loaded: LutRam<Word, 5>,
    finished_gray: DFF<Bits<6>>,
    nothing: Param<Halfword>,
    tag: Tag<Self>,
}

impl CoreServer {
    pub fn new() -> Self {
        Self {
            loaded: LutRam::new(32),
            ..Self::default()
        }
    }
}

impl Logic for CoreServer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, offered, loaded);
        dff_setup!(self, clock, passed, offering, offer);
        dff_setup!(self, clock, word, word_beat, halfword);
        dff_setup!(self, clock, arrived_beat, arrived, finished_gray);

        // The next line is on offer while the one before it still flows.
        self.offered.d.next = self.ring.offered.val();
        self.ring.access_slot.next = self.passed.q.val().get_bits::<2>(0);
        self.access.valid.next = self.offering.q.val();
        self.access.payload.next = self.offer.q.val();
        if self.access.ready.val() {
            self.offering.d.next = false;
        }
        if !self.offering.q.val()
            & (self.offered.q.val() != (self.passed.q.val() ^ (self.passed.q.val() >> 1)))
        {
            self.offering.d.next = true;
            self.offer.d.next = self.ring.access.val();
            self.passed.d.next = self.passed.q.val() + 1;
        }

        // Data on its way out.
        self.ring.stored_place.next = (bit_cast::<5, 3>(self.early_beat.val().number) << 3)
            | bit_cast::<5, 4>(self.early_beat.val().index >> 1);
        self.word.d.next = self.ring.stored.val();
        self.word_beat.d.next = self.early_beat.val();
        self.halfword.d.next.data = self.word.q.val().data.get_bits::<16>(0);
        self.halfword.d.next.byte_enable = self.word.q.val().byte_enable.get_bits::<2>(0);
        if self.word_beat.q.val().index.get_bit(0) {
            self.halfword.d.next.data = self.word.q.val().data.get_bits::<16>(16);
            self.halfword.d.next.byte_enable = self.word.q.val().byte_enable.get_bits::<2>(2);
        }
        if self.word_beat.q.val().host | !self.word_beat.q.val().valid {
            self.halfword.d.next = self.nothing.val();
        }
        self.write_data.next = self.halfword.q.val();

        // Data on its way back. A write's words are counted too, which says when it is done.
        self.arrived_beat.d.next = self.late_beat.val();
        self.arrived.d.next =
            (self.arrived.q.val() >> 16) | (bit_cast::<32, 16>(self.read_data.val()) << 16);
        self.words.next = (bit_cast::<6, 3>(self.arrived_beat.q.val().number) << 3)
            | bit_cast::<6, 4>(self.arrived_beat.q.val().index >> 1);
        self.ends_word.next = self.arrived_beat.q.val().valid
            & !self.arrived_beat.q.val().host
            & self.arrived_beat.q.val().index.get_bit(0);
        self.loaded.write_enable.next = self.ends_word.val();
        self.loaded.write_address.next = self.words.val().get_bits::<5>(0);
        self.loaded.write_data.next = self.arrived.q.val();
        self.loaded.read_address.next = self.ring.loaded_place.val();
        self.ring.loaded.next = self.loaded.read_data.val();
        self.ring.finished.next = self.finished_gray.q.val();
        self.words.next = self.words.val() + 1;

        if self.reset.val() {
            self.offering.d.next = false;
            self.passed.d.next =
                self.offered.q.val() ^ (self.offered.q.val() >> 1) ^ (self.offered.q.val() >> 2);
            self.words.next = bit_cast::<6, 3>(self.passed.q.val()) << 3;
        }
        if self.ends_word.val() | self.reset.val() {
            self.finished_gray.d.next = self.words.val() ^ (self.words.val() >> 1);
        }
    }
}
