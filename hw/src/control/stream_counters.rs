use super::{CounterNumber, PerformanceCounters};
use crate::common::Count;
use crate::prelude::*;

/// A set of [`PerformanceCounters`] for each stream. Each gets the counts of that stream's cores, and
/// of its requests in the memory partitions.
#[derive(LogicBlock, Default)]
pub struct StreamCounters {
    pub clock: Signal<In, Clock>,
    /// The streams that start at this clock edge, and those whose cycles count.
    pub starting: Signal<In, StreamSet>,
    pub counting: Signal<In, StreamSet>,
    /// The streams whose counters are final.
    pub settled: Signal<Out, StreamSet>,
    /// Partition `p` of core `c` is at `p * cores + c`. For every other stream it counts as idle.
    pub partitions: Vec<Signal<In, StreamCounts>>,
    pub slices: Vec<Signal<In, StreamCounts>>,
    pub channels: Vec<Signal<In, StreamCounts>>,
    /// `value` is this counter of this stream, within the cycle.
    pub stream: Signal<In, StreamId>,
    pub number: Signal<In, CounterNumber>,
    pub value: Signal<Out, Count>,

    sets: Vec<PerformanceCounters>,
    source: Signal<Local, StreamCounts>,
    counts: Signal<Local, Counts>,
    merged: Vec<Signal<Local, Counts>>,
    is_alone: Param<Bit>,
    no_counts: Param<Counts>,
    idle_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl StreamCounters {
    pub fn new(config: &Config) -> Self {
        let partitions = config.cores() * config.schedulers();
        Self {
            partitions: many(partitions),
            merged: many(partitions.max(config.memory_partitions())),
            is_alone: Param::new(config.concurrent_launches() == 1),
            idle_counts: Param::new(Counts::idle()),
            slices: many(config.memory_partitions()),
            channels: many(config.memory_partitions()),
            sets: each(config.concurrent_launches(), |_| {
                PerformanceCounters::new(config)
            }),
            ..Self::default()
        }
    }
}

impl Logic for StreamCounters {
    #[hdl_gen]
    fn update(&mut self) {
        self.settled.next = 0.into();
        for set in 0..self.sets.len() {
            self.sets[set].clock.next = self.clock.val();
            self.sets[set].clear.next = self.starting.val().get_bit(set);
            self.sets[set].stopped.next = !self.counting.val().get_bit(set);
            self.sets[set].number.next = self.number.val();
            self.settled.next = self
                .settled
                .val()
                .replace_bit(set, self.sets[set].settled.val());
            if (set == 0) | (self.stream.val().index() == set) {
                self.value.next = self.sets[set].value.val();
            }

            for index in 0..self.merged.len() {
                self.merged[index].next = self.no_counts.val();
            }
            self.counts.next = self.no_counts.val();
            self.counts.next.cycles = true;
            self.merged[0].next = self.counts.val();
            for index in 0..self.partitions.len() {
                self.source.next = self.partitions[index].val();
                if self.is_alone.val() | (self.source.val().stream.index() == set) {
                    self.merged[index].next = self.merged[index].val() | self.source.val().counts;
                } else {
                    self.merged[index].next = self.merged[index].val() | self.idle_counts.val();
                }
            }
            for index in 0..self.slices.len() {
                for kind in 0..2 {
                    self.source.next = self.slices[index].val();
                    if kind == 1 {
                        self.source.next = self.channels[index].val();
                    }
                    if self.is_alone.val() | (self.source.val().stream.index() == set) {
                        self.merged[index].next =
                            self.merged[index].val() | self.source.val().counts;
                    }
                }
            }
            for index in 0..self.merged.len() {
                self.sets[set].counts[index].next = self.merged[index].val();
            }
        }
    }
}
