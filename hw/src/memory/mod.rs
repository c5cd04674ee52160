//! The caches, and the way from them to the DRAM.
//!
//! ```text
//! no L2:   L1 and instruction cache ----> arbiter ---------------------> DRAM channel --> DRAM
//!
//! an L2:   L1s and instruction caches --> interconnect -+--> L2 slice --> DRAM channel --> DRAM
//!                                                       '--> L2 slice --> DRAM channel --> DRAM
//! ```
//!
//! A slice and its channel are a *memory partition*. The L1s are part of the cores.

mod arbiter;
pub mod atomic;
pub mod cache;
pub mod dram;
pub mod interconnect;
pub mod l1;
mod l2;

pub use arbiter::MemoryArbiter;
use dram::DramChannel;
use interconnect::{Interconnect, RequestPacket, ResponsePacket};
pub use l2::L2Slice;

use crate::prelude::*;

/// All that lies between the cores and the DRAMs' ports.
#[derive(LogicBlock, Default)]
pub struct MemorySystem {
    pub clock: Signal<In, Clock>,
    /// Reset the DRAMs' side of their ports along with this.
    pub reset: Signal<In, Bit>,
    pub control: MemoryControlPort,
    pub cores: Bundle<by::Core, MemoryPort>,
    pub drams: Bundle<by::MemoryPartition, ToDram>,
    pub trace: Bundle<by::MemoryPartition, Signal<Out, SliceTrace>>,

    /// Either the first of these is built, or the other two are.
    arbiter: Vec<MemoryArbiter>,
    interconnect: Vec<Interconnect>,
    slices: Vec<L2Slice>,
    channels: Vec<DramChannel>,
    no_counts: Param<StreamCounts>,
    no_trace: Param<SliceTrace>,
    tag: Tag<Self>,
}

impl MemorySystem {
    pub fn new(config: &Config) -> Self {
        let (has_l2, partitions) = (config.has_l2(), config.memory_partitions());
        Self {
            control: Interface::new(config),
            cores: Interface::new(config),
            drams: Interface::new(config),
            trace: Interface::new(config),
            arbiter: only_if(!has_l2, MemoryArbiter::new),
            interconnect: only_if(has_l2, || Interconnect::new(config)),
            slices: each(partitions * u32::from(has_l2), |_| {
                L2Slice::new(&cache::Shape::of_l2(config))
            }),
            channels: each(partitions, |_| DramChannel::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for MemorySystem {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        self.control.flushing.next = false;
        for built in 0..self.arbiter.len() {
            self.arbiter[built].clock.next = self.clock.val();
            self.arbiter[built].reset.next = self.reset.val();
            self.arbiter[built].stopped.next = self.control.stopped.val().get_bit(0);
            self.arbiter[built].stream.next = self.control.streams[0].val();
            self.control.quiet.next = bits::<16>(0) + self.arbiter[built].quiet.val();
            MemoryPort::link(&mut self.cores[0], &mut self.arbiter[built].core);
            ToData::join(&mut self.arbiter[built].memory, &mut self.channels[0].port);
            self.control.l2_counts[0].next = self.no_counts.val();
            self.trace[0].next = self.no_trace.val();
        }

        for built in 0..self.interconnect.len() {
            self.interconnect[built].clock.next = self.clock.val();
            // Each launch that runs alone finds the same turns at the crossbars, and so takes the same time.
            self.interconnect[built].reset.next = self.reset.val() | self.control.idle.val();
            self.interconnect[built].stopped.next = self.control.stopped.val();
            self.control.quiet.next = self.interconnect[built].quiet.val();
            for core in 0..self.cores.len() {
                self.interconnect[built].streams[core].next = self.control.streams[core].val();
                MemoryPort::link(&mut self.cores[core], &mut self.interconnect[built].cores[core]);
            }
        }
        for index in 0..self.slices.len() {
            self.slices[index].clock.next = self.clock.val();
            self.slices[index].reset.next = self.reset.val();
            self.slices[index].invalidate.next = self.control.invalidate.val();
            self.slices[index].flush.next = self.control.flush.val();
            self.slices[index].flusher.next = self.control.flusher.val();
            self.control.flushing.next = self.control.flushing.val() | self.slices[index].flushing.val();
            Sender::<RequestPacket>::join(&mut self.interconnect[0].requests[index], &mut self.slices[index].request);
            Sender::<ResponsePacket>::join(&mut self.slices[index].response, &mut self.interconnect[0].responses[index]);
            ToData::join(&mut self.slices[index].memory, &mut self.channels[index].port);
            self.control.l2_counts[index].next = self.slices[index].counts.val();
            self.trace[index].next = self.slices[index].trace.val();
        }

        for index in 0..self.channels.len() {
            self.channels[index].clock.next = self.clock.val();
            self.channels[index].reset.next = self.reset.val();
            self.channels[index].idle.next = self.control.idle.val();
            ToDram::link(&mut self.drams[index], &mut self.channels[index].dram);
            self.control.dram_counts[index].next = self.channels[index].counts.val();
        }
    }
}
