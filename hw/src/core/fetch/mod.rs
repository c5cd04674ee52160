//! The fetch loop: keeps two decoded instructions ready for each warp.
//!
//! A warp is fetched for only when it is sure to go on past the instructions in its buffer.
//! So nothing in this loop is ever on a wrong path, and nothing needs to be cancelled.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`FetchScheduler`] picks a warp. Each partition has one, and those of one [`FetchWay`] take turns |
//! | 1 | Its PC addresses the [`InstructionCache`] |
//! | 2 | The tag is compared |
//! | 3 | Two [`Decoder`]s work side by side |
//! | 4 | The pair enters the instruction buffer and the scoreboard |

mod code_store;
mod decoder;
mod fetch_scheduler;
mod format;
mod instruction_cache;
mod way;

pub use code_store::{CodeStore, CodeWrite};
pub use decoder::Decoder;
pub use fetch_scheduler::FetchScheduler;
pub use instruction_cache::InstructionCache;
pub use way::FetchWay;

use crate::prelude::*;

/// Turns the partitions' requests into decoded instructions, one pair in each cycle for each of the `icache_ports`.
#[derive(LogicBlock, Default)]
pub struct FetchUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub code_address: Signal<In, Word>,
    /// Those that share a port of the cache all show its answers.
    pub ports: Bundle<by::Partition, FetchPort>,
    pub memory: ToCode,
    pub counts: Signal<Out, Counts>,

    cache: InstructionCache,
    ways: Vec<FetchWay>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl FetchUnit {
    pub fn new(config: &Config) -> Self {
        Self {
            ports: Interface::new(config),
            cache: InstructionCache::new(config),
            ways: each(by::FetchPort::count(config), |_| FetchWay::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for FetchUnit {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, cache);
        self.cache.reset.next = self.reset.val();
        self.cache.code_address.next = self.code_address.val();
        for way in 0..self.ways.len() {
            self.ways[way].clock.next = self.clock.val();
            self.ways[way].reset.next = self.reset.val();
            ToLookup::join(&mut self.ways[way].cache, &mut self.cache.ports[way]);
            self.ways[way].words.next = self.cache.words[way].val();
        }
        for index in 0..self.ports.len() {
            FetchPort::link(&mut self.ports[index], &mut self.ways[index % self.cache.ports.len()].ports[index / self.cache.ports.len()]);
        }

        Sender::<Word>::link(&mut self.memory.request, &mut self.cache.memory_request);
        Receiver::<Line>::link(&mut self.memory.response, &mut self.cache.memory_response);
        self.counts.next = self.no_counts.val();
        self.counts.next.icache_misses = self.cache.memory_request.valid.val() & self.memory.request.ready.val();
    }
}
