//! The fetch loop: keeps two decoded instructions ready for each warp.
//!
//! A warp is fetched for only when its buffer is empty, and with an empty buffer it cannot branch.
//! So nothing in this loop is ever on a wrong path, and nothing needs to be cancelled.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`FetchScheduler`] picks a warp. Each partition has one, and they take turns |
//! | 1 | Its PC addresses the [`InstructionCache`] |
//! | 2 | The tag is compared |
//! | 3 | Two [`Decoder`]s work side by side |
//! | 4 | The pair enters the [`InstructionBuffer`] and the scoreboard |

mod decoder;
mod fetch_scheduler;
mod format;
mod instruction_buffer;
mod instruction_cache;

pub use decoder::Decoder;
pub use fetch_scheduler::FetchScheduler;
pub use instruction_buffer::{BufferState, Consume, InstructionBuffer};
pub use instruction_cache::{FetchRequest, InstructionCache};

use crate::common::Turns;
use crate::memory::Line;
use crate::partition::share;
use crate::prelude::*;

/// Everything from a warp's PC to its decoded instructions.
#[derive(LogicBlock, Default)]
pub struct FetchUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub code_address: Signal<In, Word>,
    pub memory_request: Sender<Word>,
    pub memory_response: Receiver<Line>,

    /// These three are by partition. A warp with an empty buffer and no fetch under way goes on
    /// from this PC.
    pub redirect: Vec<Signal<In, WarpPc>>,
    /// A warp whose buffer has run out goes on where it left off.
    pub refill: Vec<Signal<In, WarpEvent>>,
    /// The aligned pair that holds this PC is in `pair`.
    pub fetched: Vec<Signal<Out, WarpPc>>,
    pub pair: [Signal<Out, Decoded>; 2],
    /// A line is requested from memory.
    pub miss: Signal<Out, Bit>,

    schedulers: Vec<FetchScheduler>,
    turns: Turns,
    asking: Signal<Local, Bits<64>>,
    request: Signal<Local, FetchRequest>,
    place: Signal<Local, WarpPc>,
    event: Signal<Local, WarpEvent>,
    dealing: Param<Dealing>,
    cache: InstructionCache,
    decoders: [Decoder; 2],
    position: DFF<WarpPc>,
    decoded: [DFF<Decoded>; 2],
    tag: Tag<Self>,
}

impl FetchUnit {
    pub fn new(config: &Config) -> Self {
        Self {
            redirect: many(config.schedulers()),
            refill: many(config.schedulers()),
            fetched: many(config.schedulers()),
            schedulers: each(config.schedulers(), |_| FetchScheduler::new(&share(config))),
            turns: Turns::new(config.schedulers()),
            dealing: Dealing::param(config),
            cache: InstructionCache::new(config),
            decoders: [Decoder::new(config), Decoder::new(config)],
            ..Self::default()
        }
    }
}

impl Logic for FetchUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns, cache, position);
        self.asking.next = 0.into();
        for partition in 0..self.schedulers.len() {
            self.schedulers[partition].clock.next = self.clock.val();
            self.schedulers[partition].reset.next = self.reset.val();
            self.schedulers[partition].redirect.next = self.redirect[partition].val();
            self.schedulers[partition].refill.next = self.refill[partition].val();
            self.schedulers[partition].cache_busy.next = self.cache.busy.val();
            self.schedulers[partition].request.ready.next =
                self.cache.request.ready.val() & (self.turns.holder.val().index() == partition);
            self.asking.next = (self.asking.val())
                .replace_bit(partition, self.schedulers[partition].request.valid.val());
            if (partition == 0) | (self.turns.holder.val().index() == partition) {
                self.request.next = self.schedulers[partition].request.payload.val();
            }

            // From the cache on, a warp has its number in the core.
            self.place.next = self.cache.hit.val();
            self.place.next.valid = self.place.val().valid
                & ((self.place.val().warp & self.dealing.val().mask).index() == partition);
            self.place.next.warp = self.place.val().warp >> self.dealing.val().bits;
            self.schedulers[partition].hit.next = self.place.val();
            self.event.next = self.cache.refused.val();
            self.event.next.valid = self.event.val().valid
                & ((self.event.val().warp & self.dealing.val().mask).index() == partition);
            self.event.next.warp = self.event.val().warp >> self.dealing.val().bits;
            self.schedulers[partition].refused.next = self.event.val();
            self.place.next = self.position.q.val();
            self.place.next.valid = self.place.val().valid
                & ((self.place.val().warp & self.dealing.val().mask).index() == partition);
            self.place.next.warp = self.place.val().warp >> self.dealing.val().bits;
            self.fetched[partition].next = self.place.val();
        }
        self.turns.reset.next = self.reset.val();
        self.turns.requests.next = self.asking.val();
        self.turns.finished.next = self.cache.request.ready.val();
        self.request.next.warp =
            (self.request.val().warp << self.dealing.val().bits) | self.turns.holder.val();
        self.cache.request.valid.next = self.asking.val().get_bit(self.turns.holder.val().index());
        self.cache.request.payload.next = self.request.val();

        self.cache.reset.next = self.reset.val();
        self.cache.code_address.next = self.code_address.val();
        Sender::<Word>::link(&mut self.memory_request, &mut self.cache.memory_request);
        Receiver::<Line>::link(&mut self.memory_response, &mut self.cache.memory_response);
        self.miss.next = self.cache.memory_request.valid.val() & self.memory_request.ready.val();

        self.position.d.next = self.cache.hit.val();
        if self.reset.val() {
            self.position.d.next.valid = false;
        }
        for slot in 0..2 {
            self.decoders[slot].word.next = self.cache.words.val().get_bits::<64>(slot * 64);
            self.decoded[slot].clock.next = self.clock.val();
            self.decoded[slot].d.next = self.decoders[slot].decoded.val();
            self.pair[slot].next = self.decoded[slot].q.val();
        }
    }
}
