use heddle_isa::abi::LINE_BYTES;

use super::code_store::{CodeStore, CodeWrite, ROW_LINES};
use crate::prelude::*;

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
/// Each port takes a request in each cycle and answers two cycles later, also while a line is filled.
/// A RAM has one read port, so each has its own copy of the lines. The cache fills one line at a time: the
/// first miss is answered when its line arrives, and any other miss until then is refused.
#[derive(LogicBlock, Default)]
pub struct InstructionCache {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The address of PC 0.
    pub code_address: Signal<In, Word>,

    pub ports: Bundle<by::FetchPort, LookupPort>,
    /// The aligned pair that holds the PC of each port's `hit`, the even one in the low half.
    pub words: Bundle<by::FetchPort, Signal<Out, Bits<128>>>,

    pub memory_request: Sender<Word>,
    pub memory_response: Receiver<Line>,

    state: DFF<FillState>,
    /// The request whose line is being filled, and a bit for its port.
    missed: DFF<WarpPc>,
    missed_port: DFF<Bits<4>>,
    sweep: DFF<Bits<14>>,
    stores: Vec<CodeStore>,
    write: Signal<Local, CodeWrite>,
    request: Signal<Local, FetchRequest>,
    place: Signal<Local, WarpPc>,
    refused: Signal<Local, WarpEvent>,
    is_open: Signal<Local, Bit>,
    /// A line is being filled, or a lower port's miss is about to be.
    is_taken: Signal<Local, Bit>,
    last_row: Param<Bits<14>>,
    tag: Tag<Self>,
}

impl InstructionCache {
    pub fn new(config: &Config) -> Self {
        Self {
            ports: Interface::new(config),
            words: Interface::new(config),
            stores: each(by::FetchPort::count(config), |_| CodeStore::new(config)),
            last_row: Param::number((config.icache_bytes() / LINE_BYTES - 1) / ROW_LINES),
            ..Self::default()
        }
    }
}

impl Logic for InstructionCache {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, missed, missed_port, sweep);
        self.write.next.clears = self.state.q.val() == FillState::Invalidate;
        self.write.next.row = self.sweep.q.val();
        self.write.next.first_pair = self.state.q.val() == FillState::WriteFirstPair;
        self.write.next.second_pair = self.state.q.val() == FillState::WriteSecondPair;
        self.write.next.line = self.missed.q.val().pc.get_bits::<18>(2);
        self.write.next.words = self.memory_response.payload.val().get_bits::<128>(0);
        if self.write.val().second_pair {
            self.write.next.words = self.memory_response.payload.val().get_bits::<128>(128);
        }
        self.memory_request.valid.next = self.state.q.val() == FillState::Request;
        self.memory_request.payload.next =
            self.code_address.val() + (bit_cast::<32, 18>(self.write.val().line) << 5);
        self.memory_response.ready.next = self.write.val().second_pair;

        // No lookup starts while a RAM is written, since that read would be undefined.
        self.is_open.next = (self.state.q.val() == FillState::Ready)
            | (self.state.q.val() == FillState::Request)
            | (self.state.q.val() == FillState::Wait);
        self.is_taken.next = self.state.q.val() != FillState::Ready;
        for port in 0..self.ports.len() {
            self.ports[port].request.ready.next = self.is_open.val();
            self.request.next = self.ports[port].request.payload.val();
            self.place.next.valid = self.ports[port].request.valid.val() & self.is_open.val();
            self.place.next.warp = self.request.val().warp;
            self.place.next.pc = self.request.val().pc;
            if self.state.q.val() == FillState::Replay {
                self.place.next = self.missed.q.val();
                self.place.next.valid = self.missed_port.q.val().get_bit(port);
            }
            self.stores[port].clock.next = self.clock.val();
            self.stores[port].reset.next = self.reset.val();
            self.stores[port].write.next = self.write.val();
            self.stores[port].lookup.next = self.place.val();

            self.place.next = self.stores[port].answered.val();
            if !self.is_taken.val() {
                self.missed.d.next = self.place.val();
                self.missed_port.d.next = bits::<4>(0).replace_bit(port, true);
            }
            self.refused.next.warp = self.place.val().warp;
            self.refused.next.valid = false;
            if self.place.val().valid & !self.stores[port].found.val() {
                self.refused.next.valid = self.is_taken.val();
                self.is_taken.next = true;
            }
            self.place.next.valid = self.place.val().valid & self.stores[port].found.val();
            self.ports[port].hit.next = self.place.val();
            self.ports[port].refused.next = self.refused.val();
            self.ports[port].busy.next = self.state.q.val() != FillState::Ready;
            self.words[port].next = self.stores[port].words.val();
        }

        match self.state.q.val() {
            FillState::Invalidate => {
                self.sweep.d.next = (self.sweep.q.val() + 1) & self.last_row.val();
                if self.sweep.q.val() == self.last_row.val() {
                    self.state.d.next = FillState::Ready;
                }
            }
            FillState::Ready => {
                if self.is_taken.val() {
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
            FillState::WriteFirstPair => self.state.d.next = FillState::WriteSecondPair,
            FillState::WriteSecondPair => self.state.d.next = FillState::Replay,
            FillState::Replay => self.state.d.next = FillState::Ready,
        }

        if self.reset.val() {
            self.state.d.next = FillState::Invalidate;
            self.sweep.d.next = 0.into();
        }
    }
}
