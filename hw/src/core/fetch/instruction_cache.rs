use heddle_isa::abi::LINE_BYTES;

use crate::prelude::*;

/// The valid bits are in rows of this many, so that they can be cleared quickly.
const ROW_LINES: u32 = 16;

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum FillState {
    /// Empties the cache, a row of valid bits a cycle: the last launch's code may be at the same PCs.
    Invalidate,
    Ready,
    Request,
    Wait,
    WriteFirstPair,
    WriteSecondPair,
    /// Looks up the request that missed again, ahead of any that could evict its line.
    Replay,
}

/// A direct-mapped cache of the kernel's code, indexed by PC. A line holds two pairs of words.
///
/// It takes a request each cycle and answers two cycles later, also while it fills a line. It
/// fills one line at a time: the first miss is answered when its line arrives, and any other miss
/// until then is refused.
#[derive(LogicBlock, Default)]
pub struct InstructionCache {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The address of PC 0.
    pub code_address: Signal<In, Word>,

    pub request: Receiver<FetchRequest>,
    pub hit: Signal<Out, WarpPc>,
    /// The aligned pair that holds `hit`'s PC, the even one in the low half.
    pub words: Signal<Out, Bits<128>>,
    pub refused: Signal<Out, WarpEvent>,
    /// A miss would be refused.
    pub busy: Signal<Out, Bit>,

    pub memory_request: Sender<Word>,
    pub memory_response: Receiver<Line>,

    state: DFF<FillState>,
    /// The request whose line is being filled.
    missed: DFF<WarpPc>,
    missed_line: Signal<Local, Bits<18>>,
    sweep: DFF<Bits<14>>,
    lookup: Signal<Local, WarpPc>,
    reading: DFF<WarpPc>,
    compared: DFF<WarpPc>,
    matched: DFF<Bit>,
    pair: DFF<Bits<128>>,
    misses: Signal<Local, Bit>,
    /// The PC of each line's instructions, over four.
    tags: BlockRam<Bits<18>, 18>,
    valid: LutRam<Bits<16>, 14>,
    line: Signal<Local, Bits<18>>,
    pairs: BlockRam<Bits<128>, 19>,
    last_line: Param<Bits<18>>,
    last_row: Param<Bits<14>>,
    tag: Tag<Self>,
}

impl InstructionCache {
    pub fn new(config: &Config) -> Self {
        let lines = config.icache_bytes() / LINE_BYTES;
        Self {
            tags: BlockRam::new(lines as usize),
            pairs: BlockRam::new(2 * lines as usize),
            valid: LutRam::new(lines.div_ceil(ROW_LINES) as usize),
            last_row: Param::number((lines - 1) / ROW_LINES),
            last_line: Param::number(lines - 1),
            ..Self::default()
        }
    }
}

impl Logic for InstructionCache {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, tags, valid, pairs);
        dff_setup!(
            self, clock, state, missed, sweep, reading, compared, matched, pair
        );

        // No lookup starts while a RAM is written, since that read would be undefined.
        self.request.ready.next = (self.state.q.val() == FillState::Ready)
            | (self.state.q.val() == FillState::Request)
            | (self.state.q.val() == FillState::Wait);
        self.lookup.next.valid = self.request.valid.val() & self.request.ready.val();
        self.lookup.next.warp = self.request.payload.val().warp;
        self.lookup.next.pc = self.request.payload.val().pc;
        if self.state.q.val() == FillState::Replay {
            self.lookup.next = self.missed.q.val();
        }
        self.tags.read_address.next = self.lookup.val().pc.get_bits::<18>(2);
        self.pairs.read_address.next = self.lookup.val().pc.get_bits::<19>(1);
        self.reading.d.next = self.lookup.val();

        self.compared.d.next = self.reading.q.val();
        // No lookup is here while a fill sets its valid bit, so the two share a port.
        self.line.next = self.missed.q.val().pc.get_bits::<18>(2) & self.last_line.val();
        if self.reading.q.val().valid {
            self.line.next = self.reading.q.val().pc.get_bits::<18>(2) & self.last_line.val();
        }
        self.valid.read_address.next = self.line.val().get_bits::<14>(4);
        self.matched.d.next = (self.valid.read_data.val())
            .get_bit(self.line.val().get_bits::<4>(0).index())
            & (self.tags.read_data.val() == self.reading.q.val().pc.get_bits::<18>(2));
        self.pair.d.next = self.pairs.read_data.val();

        self.hit.next = self.compared.q.val();
        self.hit.next.valid = self.compared.q.val().valid & self.matched.q.val();
        self.words.next = self.pair.q.val();
        self.misses.next = self.compared.q.val().valid & !self.matched.q.val();
        self.busy.next = self.state.q.val() != FillState::Ready;
        self.refused.next.valid = self.misses.val() & self.busy.val();
        self.refused.next.warp = self.compared.q.val().warp;

        self.missed_line.next = self.missed.q.val().pc.get_bits::<18>(2);
        self.memory_request.valid.next = self.state.q.val() == FillState::Request;
        self.memory_request.payload.next =
            self.code_address.val() + (bit_cast::<32, 18>(self.missed_line.val()) << 5);
        self.memory_response.ready.next = self.state.q.val() == FillState::WriteSecondPair;
        self.tags.write_enable.next = false;
        self.tags.write_address.next = self.missed_line.val();
        self.tags.write_data.next = self.missed_line.val();
        self.valid.write_enable.next = false;
        self.valid.write_address.next = self.line.val().get_bits::<14>(4);
        self.valid.write_data.next = (self.valid.read_data.val())
            .replace_bit(self.line.val().get_bits::<4>(0).index(), true);
        self.pairs.write_enable.next = false;
        self.pairs.write_address.next = bit_cast::<19, 18>(self.missed_line.val()) << 1;
        self.pairs.write_data.next = self.memory_response.payload.val().get_bits::<128>(0);
        match self.state.q.val() {
            FillState::Invalidate => {
                self.valid.write_enable.next = true;
                self.valid.write_address.next = self.sweep.q.val();
                self.valid.write_data.next = 0.into();
                self.sweep.d.next = (self.sweep.q.val() + 1) & self.last_row.val();
                if self.sweep.q.val() == self.last_row.val() {
                    self.state.d.next = FillState::Ready;
                }
            }
            FillState::Ready => {
                self.missed.d.next = self.compared.q.val();
                if self.misses.val() {
                    self.state.d.next = FillState::Request;
                }
            }
            FillState::Request => {
                if self.memory_request.ready.val() {
                    self.state.d.next = FillState::Wait;
                }
            }
            FillState::Wait => {
                if self.memory_response.valid.val() {
                    self.state.d.next = FillState::WriteFirstPair;
                }
            }
            FillState::WriteFirstPair => {
                self.pairs.write_enable.next = true;
                self.state.d.next = FillState::WriteSecondPair;
            }
            FillState::WriteSecondPair => {
                self.pairs.write_enable.next = true;
                self.pairs.write_address.next =
                    (bit_cast::<19, 18>(self.missed_line.val()) << 1) | 1;
                self.pairs.write_data.next =
                    self.memory_response.payload.val().get_bits::<128>(128);
                self.tags.write_enable.next = true;
                self.valid.write_enable.next = true;
                self.state.d.next = FillState::Replay;
            }
            FillState::Replay => self.state.d.next = FillState::Ready,
        }

        if self.reset.val() {
            self.state.d.next = FillState::Invalidate;
            self.sweep.d.next = 0.into();
            self.reading.d.next.valid = false;
            self.compared.d.next.valid = false;
        }
    }
}
