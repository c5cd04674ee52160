//! The network between the cores and the memory partitions.
//!
//! ```text
//! core port --.                             .--> memory partition
//! core port --+--> cluster --.              |
//!                            +--> crossbar -+
//! core port --+--> cluster --'              |
//! core port --'                             '--> memory partition
//! ```
//!
//! Answers come back through a network of their own, so that requests cannot block them. A cluster's
//! port, and a partition's, moves one packet in each direction in a cycle.

mod core_port;
mod crossbar;
mod packet;
mod prefetcher;

pub use core_port::CorePort;
pub use crossbar::PacketCrossbar;
pub use packet::{Client, Purpose, RequestPacket, ResponsePacket, STRIPE_BYTES, device_address};
pub use prefetcher::CodePrefetcher;

use crate::prelude::*;

/// A core's requests to one partition get there in order.
#[derive(LogicBlock, Default)]
pub struct Interconnect {
    pub clock: Signal<In, Clock>,
    /// It may also be reset whenever every core is `quiet`.
    pub reset: Signal<In, Bit>,
    pub cores: Bundle<by::Core, MemoryPort>,
    /// These three are as in the [`MemoryControlPort`].
    pub streams: Bundle<by::Core, Signal<In, StreamId>>,
    pub stopped: Signal<In, Bits<16>>,
    pub quiet: Signal<Out, Bits<16>>,
    pub requests: Bundle<by::MemoryPartition, Sender<RequestPacket>>,
    pub responses: Bundle<by::MemoryPartition, Receiver<ResponsePacket>>,

    ports: Vec<CorePort>,
    /// These two are by cluster.
    merges: Vec<PacketCrossbar<RequestPacket>>,
    splits: Vec<PacketCrossbar<ResponsePacket>>,
    outward: PacketCrossbar<RequestPacket>,
    homeward: PacketCrossbar<ResponsePacket>,
    identity: Signal<Local, CoreIdentity>,
    request: Signal<Local, RequestPacket>,
    response: Signal<Local, ResponsePacket>,
    client: Signal<Local, Client>,
    cluster_bits: Param<Bits<3>>,
    last_cluster: Param<CoreId>,
    tag: Tag<Self>,
}

impl Interconnect {
    pub fn new(config: &Config) -> Self {
        let (clusters, partitions) = (config.clusters(), config.memory_partitions());
        let members = |cluster: u32| (config.cores() - cluster).div_ceil(clusters);
        Self {
            cores: Interface::new(config),
            streams: Interface::new(config),
            requests: Interface::new(config),
            responses: Interface::new(config),
            ports: each(config.cores(), |_| CorePort::new(config)),
            merges: each(clusters, |cluster| PacketCrossbar::new(members(cluster), 1)),
            splits: each(clusters, |cluster| PacketCrossbar::new(1, members(cluster))),
            outward: PacketCrossbar::new(clusters, partitions),
            homeward: PacketCrossbar::new(partitions, clusters),
            cluster_bits: Param::number(clusters.ilog2()),
            last_cluster: Param::number(clusters - 1),
            ..Self::default()
        }
    }
}

impl Logic for Interconnect {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, outward, homeward);
        self.outward.reset.next = self.reset.val();
        self.homeward.reset.next = self.reset.val();

        self.quiet.next = 0.into();
        for core in 0..self.ports.len() {
            self.identity.next.number = core.to_bits();
            self.identity.next.stream = self.streams[core].val();
            self.ports[core].clock.next = self.clock.val();
            self.ports[core].reset.next = self.reset.val();
            self.ports[core].identity.next = self.identity.val();
            self.ports[core].stopped.next = self.stopped.val().get_bit(core);
            self.quiet.next = self.quiet.val().replace_bit(core, self.ports[core].quiet.val());
            MemoryPort::link(&mut self.cores[core], &mut self.ports[core].core);
            self.merges[core % self.splits.len()].targets[core / self.splits.len()].next = 0.into();
            Sender::<RequestPacket>::join(&mut self.ports[core].request, &mut self.merges[core % self.splits.len()].inputs[core / self.splits.len()]);
            Sender::<ResponsePacket>::join(&mut self.splits[core % self.merges.len()].outputs[core / self.merges.len()], &mut self.ports[core].response);
        }

        for cluster in 0..self.merges.len() {
            self.merges[cluster].clock.next = self.clock.val();
            self.merges[cluster].reset.next = self.reset.val();
            self.request.next = self.merges[cluster].outputs[0].payload.val();
            self.outward.targets[cluster].next = self.request.val().partition;
            Sender::<RequestPacket>::join(&mut self.merges[cluster].outputs[0], &mut self.outward.inputs[cluster]);

            self.splits[cluster].clock.next = self.clock.val();
            self.splits[cluster].reset.next = self.reset.val();
            self.response.next = self.homeward.outputs[cluster].payload.val();
            self.client.next = self.response.val().client;
            self.splits[cluster].targets[0].next = self.client.val().core >> self.cluster_bits.val();
            Sender::<ResponsePacket>::join(&mut self.homeward.outputs[cluster], &mut self.splits[cluster].inputs[0]);
        }

        for partition in 0..self.requests.len() {
            Sender::<RequestPacket>::link(&mut self.requests[partition], &mut self.outward.outputs[partition]);
            self.response.next = self.responses[partition].payload.val();
            self.client.next = self.response.val().client;
            self.homeward.targets[partition].next = self.client.val().core & self.last_cluster.val();
            Receiver::<ResponsePacket>::link(&mut self.responses[partition], &mut self.homeward.inputs[partition]);
        }
    }
}
