use heddle_isa::abi::LINE_BYTES;

use super::types::*;
use crate::common::{Fifo, FifoPointers, LongFifo};
use crate::prelude::*;

/// The lines that a cache can have asked for, and not yet used.
pub(super) const MISSES: u32 = 32;

/// The texels that can wait behind a miss.
const WAITING: u32 = 512;

/// A texel between the tags and the data.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Looked {
    missed: Bit,
    set: Bits<8>,
    byte: Bits<5>,
    share: Share,
}

/// A direct-mapped cache that only reads, and answers in order.
///
/// The tags run far ahead of the data. A miss takes its tag and asks for its line at once. The texel
/// then waits in a long queue, and the line is written only when that texel reaches the front. So older
/// texels still find the line that it replaces, and many misses are under way together.
#[derive(LogicBlock, Default)]
pub struct TextureCache {
    pub clock: Signal<In, Clock>,
    /// Empties it.
    pub reset: Signal<In, Bit>,
    pub read: Receiver<TexelRead>,
    pub texel: Signal<Out, Texel>,
    /// It sets only a request's `line`.
    pub memory: ToData,
    pub hits: Signal<Out, Bit>,
    pub misses: Signal<Out, Bit>,

    tags: LutRam<LineNumber, 8>,
    present: DFF<Bits<256>>,
    requests: Fifo<LineNumber>,
    /// It only counts, so that every answer has a place in `arrived`.
    owed: FifoPointers,
    waiting: LongFifo<Looked>,
    arrived: Fifo<Line>,
    data: BlockRam<Line, 8>,
    /// The texel that left the queue in the last cycle, and its line if it missed.
    has_left: DFF<Bit>,
    left: DFF<Looked>,
    fresh: DFF<Line>,

    line: Signal<Local, LineNumber>,
    looked: Signal<Local, Looked>,
    takes: Signal<Local, Bit>,
    leaves: Signal<Local, Bit>,
    fills: Signal<Local, Bit>,
    bytes: Signal<Local, Line>,
    last_set: Param<Bits<8>>,
    blank_request: Param<LineRequest>,
    tag: Tag<Self>,
}

impl TextureCache {
    pub fn new(config: &Config) -> Self {
        let sets = config.texture_cache_bytes() / LINE_BYTES;
        Self {
            tags: LutRam::new(sets as usize),
            requests: Fifo::new(4),
            owed: FifoPointers::new(MISSES),
            waiting: LongFifo::new(WAITING),
            arrived: Fifo::new(MISSES),
            data: BlockRam::new(sets as usize),
            last_set: Param::number(sets - 1),
            ..Self::default()
        }
    }
}

impl Logic for TextureCache {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, tags, requests, owed, waiting, arrived, data);
        dff_setup!(self, clock, present, has_left, left, fresh);
        self.requests.reset.next = self.reset.val();
        self.owed.reset.next = self.reset.val();
        self.waiting.reset.next = self.reset.val();
        self.arrived.reset.next = self.reset.val();

        // The tags.
        self.line.next = self.read.payload.val().address.get_bits::<26>(5);
        self.looked.next.set = self.read.payload.val().set & self.last_set.val();
        self.looked.next.byte = self.read.payload.val().address.get_bits::<5>(0);
        self.looked.next.share = self.read.payload.val().share;
        self.tags.read_address.next = self.looked.val().set;
        self.looked.next.missed = !self.present.q.val().get_bit(self.looked.val().set.index())
            | (self.tags.read_data.val() != self.line.val());
        self.read.ready.next = self.waiting.push.ready.val()
            & (!self.looked.val().missed
                | (self.requests.push.ready.val() & self.owed.has_room.val()));
        self.takes.next = self.read.valid.val() & self.read.ready.val();
        self.hits.next = self.takes.val() & !self.looked.val().missed;
        self.misses.next = self.takes.val() & self.looked.val().missed;
        self.waiting.push.valid.next = self.takes.val();
        self.waiting.push.payload.next = self.looked.val();
        self.tags.write_enable.next = self.misses.val();
        self.tags.write_address.next = self.looked.val().set;
        self.tags.write_data.next = self.line.val();
        if self.misses.val() {
            self.present.d.next = self
                .present
                .q
                .val()
                .replace_bit(self.looked.val().set.index(), true);
        }

        // Memory.
        self.owed.push.next = self.misses.val();
        self.requests.push.valid.next = self.misses.val();
        self.requests.push.payload.next = self.line.val();
        self.requests.pop.ready.next = self.memory.request.ready.val();
        self.memory.request.valid.next = self.requests.pop.valid.val();
        self.memory.request.payload.next = self.blank_request.val();
        self.memory.request.payload.next.line = self.requests.pop.payload.val();
        Receiver::<Line>::link(&mut self.memory.response, &mut self.arrived.push);

        // The data.
        self.looked.next = self.waiting.pop.payload.val();
        self.leaves.next = self.waiting.pop.valid.val()
            & (!self.looked.val().missed | self.arrived.pop.valid.val());
        self.fills.next = self.leaves.val() & self.looked.val().missed;
        self.waiting.pop.ready.next = self.leaves.val();
        self.arrived.pop.ready.next = self.fills.val();
        self.owed.pop.next = self.fills.val();
        self.data.write_enable.next = self.fills.val();
        self.data.write_address.next = self.looked.val().set;
        self.data.write_data.next = self.arrived.pop.payload.val();
        self.data.read_address.next = self.looked.val().set;
        self.has_left.d.next = self.leaves.val();
        if self.leaves.val() {
            self.left.d.next = self.looked.val();
        }
        if self.fills.val() {
            self.fresh.d.next = self.arrived.pop.payload.val();
        }
        if self.reset.val() {
            self.present.d.next = 0.into();
            self.has_left.d.next = false;
        }

        self.bytes.next = self.data.read_data.val();
        if self.left.q.val().missed {
            self.bytes.next = self.fresh.q.val();
        }
        self.texel.next.valid = self.has_left.q.val();
        self.texel.next.bytes = (self.bytes.val()
            >> (bit_cast::<8, 5>(self.left.q.val().byte) << 3))
            .get_bits::<128>(0);
        self.texel.next.share = self.left.q.val().share;
    }
}
