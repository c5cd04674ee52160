//! Block barriers. A block's warps are spread over the partitions, so these belong to the core.

mod arrival_queue;
mod tally;
mod unit;

pub use arrival_queue::ArrivalQueue;
pub use tally::{BarrierArrival, BarrierTally, Member};
pub use unit::BarrierUnit;

use crate::prelude::*;

/// Holds each block's warps until all have arrived, and counts their threads.
///
/// One partition's accesses reach the load/store unit in the order of their issue, so with one
/// a barrier need not wait for memory. With several it waits until the block has none in flight.
#[derive(LogicBlock, Default)]
pub struct BlockBarriers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// As for the [`BarrierUnit`].
    pub launch: Signal<In, WarpLaunch>,
    pub running: Signal<In, WarpSet>,
    /// The warps that have a load or a store in flight.
    pub accessing: Signal<In, WarpSet>,
    /// By partition. Each shows in `waiting` from the next cycle on.
    pub arrivals: Vec<Signal<In, BarrierArrival>>,
    pub waiting: Signal<Out, WarpSet>,
    /// As for the [`BarrierTally`].
    pub readers: Vec<Signal<In, Member>>,
    pub answers: Vec<Signal<Out, Bits<11>>>,

    queue: Vec<ArrivalQueue>,
    unit: BarrierUnit,
    tally: BarrierTally,
    arrival: Signal<Local, BarrierArrival>,
    member: Signal<Local, Member>,
    tag: Tag<Self>,
}

impl BlockBarriers {
    pub fn new(config: &Config) -> Self {
        let partitions = config.schedulers();
        Self {
            arrivals: many(partitions),
            readers: many(partitions),
            answers: many(partitions),
            queue: only_if(partitions > 1, || ArrivalQueue::new(config)),
            unit: BarrierUnit::new(config),
            tally: BarrierTally::new(config),
            ..Self::default()
        }
    }
}

impl Logic for BlockBarriers {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, unit, tally);
        self.arrival.next = self.arrivals[0].val();
        self.waiting.next = self.unit.waiting.val();
        self.unit.owing.next = 0.into();
        for only in 0..self.queue.len() {
            self.queue[only].clock.next = self.clock.val();
            self.queue[only].reset.next = self.reset.val();
            for partition in 0..self.arrivals.len() {
                self.queue[only].arrivals[partition].next = self.arrivals[partition].val();
            }
            self.arrival.next = self.queue[only].first.val();
            self.waiting.next = self.unit.waiting.val() | self.queue[only].queued.val();
            self.unit.owing.next = self.accessing.val();
        }

        self.member.next = self.arrival.val().member;
        self.unit.reset.next = self.reset.val();
        self.unit.launch.next = self.launch.val();
        self.unit.running.next = self.running.val();
        self.unit.arrive.next.valid = self.arrival.val().valid;
        self.unit.arrive.next.warp = self.member.val().warp;
        self.tally.launch.next = self.launch.val();
        self.tally.arrival.next = self.arrival.val();
        for partition in 0..self.readers.len() {
            self.tally.readers[partition].next = self.readers[partition].val();
            self.answers[partition].next = self.tally.answers[partition].val();
        }
    }
}
