//! One core, or *streaming multiprocessor*.
//!
//! ```text
//!   (controller)     partitions, one for each scheduler
//!        |             |  |  |
//!        '------ slot numbering ---------------------.
//!                   |            |                   |
//!                 fetch    block barriers     load/store unit
//!                   |                                |
//!                   '------- (memory) --------- L1 and shared memory
//! ```
//!
//! The parts in brackets are outside the core. Slot numbering only renumbers warps between a
//! partition and the core. With one partition it is plain wires, so you can read through it.
//!
//! Three things are not drawn. The controller gives the launch's settings straight to the blocks that
//! need them, the L1 tells the schedulers of its hits and misses, and texture units read memory beside the L1.

pub mod barrier;
pub mod fetch;
pub mod issue;
mod partition;
pub mod register_file;
mod slot_numbering;

use barrier::BlockBarriers;
use fetch::FetchUnit;
pub use partition::Partition;
pub use slot_numbering::SlotNumbering;

use crate::common::PortMerger;
use crate::memory::l1::L1;
use crate::prelude::*;
use crate::units::load_store::LoadStoreUnit;

/// Runs the warps that it is given until they retire.
///
/// Instructions issue in order within a warp, and finish out of order.
#[derive(LogicBlock, Default)]
pub struct SimtCore {
    pub clock: Signal<In, Clock>,
    /// Also drops what the L1 holds. Stopping the core only drops its warps.
    pub reset: Signal<In, Bit>,
    pub controller: ToController,
    pub memory: ToMemory,
    pub trace: TracePort,

    partitions: Copies<Partition>,
    // Boxed, so that constructing them does not overflow the program's own stack.
    slot_numbering: Box<SlotNumbering>,
    fetch: Box<FetchUnit>,
    barriers: Box<BlockBarriers>,
    load_store: Box<LoadStoreUnit>,
    l1: Box<L1>,
    /// With texture units: they share the L1's way to memory.
    merger: Vec<PortMerger>,
    has_textures: Param<Bit>,
    tag: Tag<Self>,
}

impl SimtCore {
    pub fn new(config: &Config) -> Self {
        Self {
            controller: ToController::new(config),
            trace: TracePort::new(config),
            partitions: Copies::new(config.schedulers(), || Partition::new(config)),
            slot_numbering: Box::new(SlotNumbering::new(config)),
            fetch: Box::new(FetchUnit::new(config)),
            barriers: Box::new(BlockBarriers::new(config)),
            load_store: Box::new(LoadStoreUnit::new(config)),
            l1: Box::new(L1::new(config)),
            merger: only_if(config.texture_units() > 0, || {
                PortMerger::new(
                    1 + config.schedulers(),
                    (4 * max_in_flight(config)).min(512),
                )
            }),
            has_textures: Param::new(config.texture_units() > 0),
            ..Self::default()
        }
    }
}

impl Logic for SimtCore {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, fetch, barriers, load_store, l1);
        self.fetch.reset.next = self.controller.stopped.val();
        self.barriers.reset.next = self.controller.stopped.val();
        self.load_store.reset.next = self.controller.stopped.val();
        self.l1.reset.next = self.reset.val();
        self.l1.stopped.next = self.controller.stopped.val();
        self.l1.stream.next = self.controller.identity.val().stream;
        self.controller.flushed.next = self.l1.flushed.val();

        // The controller describes the launch, and starts its warps.
        self.fetch.code_address.next = self.controller.setup.val().code_address;
        // The windows say how much shared and local memory there is, and where.
        self.load_store.windows.next = self.controller.setup.val().windows;
        self.load_store.core.next = self.controller.identity.val().number;
        self.load_store.new_warp.next = self.controller.dispatcher.new_warp.val();
        self.barriers.new_warp.next = self.controller.dispatcher.new_warp.val();
        ToDispatcher::link(&mut self.controller.dispatcher, &mut self.slot_numbering.dispatcher);

        // Each partition reaches the blocks that all of them share.
        for index in 0..self.partitions.len() {
            self.partitions[index].clock.next = self.clock.val();
            self.partitions[index].reset.next = self.controller.stopped.val();
            self.partitions[index].core.next = self.controller.identity.val();
            self.partitions[index].setup.next = self.controller.setup.val();
            self.partitions[index].constant_write.next = self.controller.constant_write.val();
            PartitionPort::join(&mut self.partitions[index].port, &mut self.slot_numbering.partitions[index]);
            ToFetch::join(&mut self.slot_numbering.fetch[index], &mut self.fetch.ports[index]);
            ToBarriers::join(&mut self.slot_numbering.barriers[index], &mut self.barriers.ports[index]);
            ToUnit::join(&mut self.slot_numbering.load_store[index], &mut self.load_store.ports[index]);
        }

        // The two ways to memory.
        ToCode::link(&mut self.memory.code, &mut self.fetch.memory);
        ToCache::join(&mut self.load_store.cache, &mut self.l1.port);
        if !self.has_textures.val() {
            ToData::link(&mut self.memory.data, &mut self.l1.memory);
        }
        for built in 0..self.merger.len() {
            self.merger[built].clock.next = self.clock.val();
            self.merger[built].reset.next = self.reset.val();
            ToData::join(&mut self.l1.memory, &mut self.merger[built].clients[0]);
            for index in 0..self.partitions.len() {
                ToData::join(&mut self.partitions[index].textures[0], &mut self.merger[built].clients[index + 1]);
            }
            ToData::link(&mut self.memory.data, &mut self.merger[built].memory);
        }
        self.slot_numbering.cache_event.next = self.l1.event.val();

        // What the core reports: a fault, its counts and its trace.
        self.controller.fault.next = self.slot_numbering.fault.val();
        if self.load_store.fault.val().cause != FaultCause::None {
            self.controller.fault.next = self.load_store.fault.val();
        }
        for index in 0..self.partitions.len() {
            self.controller.partition_counts[index].next = self.partitions[index].counts.val();
            PartitionTracePort::link(&mut self.trace.partitions[index], &mut self.partitions[index].trace);
        }
        self.controller.core_counts.next =
            self.fetch.counts.val() | self.load_store.counts.val() | self.l1.counts.val();
        self.trace.running.next = !self.controller.stopped.val();
        self.trace.stream.next = self.controller.identity.val().stream;
        self.trace.new_warp.next = self.slot_numbering.started.val();
        AccessTracePort::link(&mut self.trace.load_store, &mut self.load_store.trace);
        self.trace.cache.next = self.l1.trace.val();
        self.trace.atomic.next = self.l1.atomic_trace.val();
        for column in 0..self.trace.atomic_words.len() {
            self.trace.atomic_words[column].next = self.l1.port.words[column].val();
        }
    }
}
