//! The fetch loop: keeps two decoded instructions ready for each warp.
//!
//! A warp is fetched for only when it is sure to go on past the instructions in its buffer.
//! So nothing in this loop is ever on a wrong path, and nothing needs to be cancelled.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`FetchScheduler`] picks a warp. Each partition has one, and they take turns |
//! | 1 | Its PC addresses the [`InstructionCache`] |
//! | 2 | The tag is compared |
//! | 3 | Two [`Decoder`]s work side by side |
//! | 4 | The pair enters the instruction buffer and the scoreboard |

mod decoder;
mod fetch_scheduler;
mod format;
mod instruction_cache;

pub use decoder::Decoder;
pub use fetch_scheduler::FetchScheduler;
pub use instruction_cache::InstructionCache;

use crate::common::Turns;
use crate::prelude::*;

/// Turns the partitions' requests into decoded instructions, one pair in each cycle.
#[derive(LogicBlock, Default)]
pub struct FetchUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub code_address: Signal<In, Word>,
    /// Every one of them shows all of the answers.
    pub ports: Bundle<by::Partition, FetchPort>,
    pub memory: ToCode,
    pub counts: Signal<Out, Counts>,

    turns: Turns,
    asking: Signal<Local, Bits<64>>,
    is_holder: Signal<Local, Bit>,
    no_counts: Param<Counts>,
    cache: InstructionCache,
    decoders: [Decoder; 2],
    position: DFF<WarpPc>,
    decoded: [DFF<Decoded>; 2],
    tag: Tag<Self>,
}

impl FetchUnit {
    pub fn new(config: &Config) -> Self {
        Self {
            ports: Interface::new(config),
            turns: Turns::new(config.schedulers()),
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
        for partition in 0..self.ports.len() {
            self.is_holder.next = self.turns.holder.val().index() == partition;
            self.asking.next = (self.asking.val())
                .replace_bit(partition, self.ports[partition].lookup.request.valid.val());
            self.ports[partition].lookup.request.ready.next =
                self.cache.request.ready.val() & self.is_holder.val();
            if (partition == 0) | self.is_holder.val() {
                self.cache.request.valid.next = self.ports[partition].lookup.request.valid.val();
                self.cache.request.payload.next =
                    self.ports[partition].lookup.request.payload.val();
            }
            self.ports[partition].lookup.hit.next = self.cache.hit.val();
            self.ports[partition].lookup.refused.next = self.cache.refused.val();
            self.ports[partition].lookup.busy.next = self.cache.busy.val();
            self.ports[partition].instructions.fetched.next = self.position.q.val();
            for half in 0..2 {
                self.ports[partition].instructions.pair[half].next = self.decoded[half].q.val();
            }
        }
        self.turns.reset.next = self.reset.val();
        self.turns.requests.next = self.asking.val();
        self.turns.finished.next = self.cache.request.ready.val();

        self.cache.reset.next = self.reset.val();
        self.cache.code_address.next = self.code_address.val();
        Sender::<Word>::link(&mut self.memory.request, &mut self.cache.memory_request);
        Receiver::<Line>::link(&mut self.memory.response, &mut self.cache.memory_response);
        self.counts.next = self.no_counts.val();
        self.counts.next.icache_misses =
            self.cache.memory_request.valid.val() & self.memory.request.ready.val();

        self.position.d.next = self.cache.hit.val();
        if self.reset.val() {
            self.position.d.next.valid = false;
        }
        for half in 0..2 {
            self.decoders[half].word.next = self.cache.words.val().get_bits::<64>(half * 64);
            self.decoded[half].clock.next = self.clock.val();
            self.decoded[half].d.next = self.decoders[half].decoded.val();
        }
    }
}
