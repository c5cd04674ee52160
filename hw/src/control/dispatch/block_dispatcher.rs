use super::{BlockPlacer, CoordinateCounter, CoreLease, StreamRanking};
use crate::common::Turns;
use crate::prelude::*;

/// Walks each stream's grid, and gives each block to the next of that stream's cores that has room.
///
/// A grid keeps its place while it has no core, so it goes on from there when it gets one again.
#[derive(LogicBlock, Default)]
pub struct BlockDispatcher {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The streams that start at this clock edge, and those that are running.
    pub starting: Signal<In, StreamSet>,
    pub running: Signal<In, StreamSet>,
    /// Stops every core at once, and gives up the grids.
    pub halt: Signal<In, Bit>,
    /// By stream.
    pub setups: Vec<Signal<In, LaunchSetup>>,
    /// The running streams that have no block left, and no core.
    pub done: Signal<Out, StreamSet>,

    /// The rest are by core. A core's setup is that of its stream.
    pub streams: Vec<Signal<Out, StreamId>>,
    pub stopped: Signal<Out, Bits<16>>,
    pub flushed: Signal<In, Bits<16>>,
    pub leased: Signal<Out, Bits<16>>,
    pub core_setups: Vec<Signal<Out, LaunchSetup>>,
    pub cores: Vec<DispatcherPort>,
    pub faults: Vec<Signal<Out, Fault>>,

    ranking: StreamRanking,
    leases: Vec<CoreLease>,
    placers: Vec<BlockPlacer>,
    /// One core's block starts at a time.
    turns: Turns,
    grids: Vec<CoordinateCounter>,
    exhausted: DFF<StreamSet>,
    wanting: Signal<Local, StreamSet>,
    /// The streams that have a core, that start a block, and that have then started their last.
    served: Signal<Local, StreamSet>,
    steps: Signal<Local, StreamSet>,
    ending: Signal<Local, StreamSet>,
    own: Signal<Local, StreamSet>,
    asking: Signal<Local, Bits<64>>,
    offer: Signal<Local, WarpLaunch>,
    is_taken: Signal<Local, Bit>,
    setup: Signal<Local, LaunchSetup>,
    tag: Tag<Self>,
}

impl BlockDispatcher {
    pub fn new(config: &Config) -> Self {
        let (cores, streams) = (config.cores(), config.concurrent_launches());
        Self {
            setups: many(streams),
            streams: many(cores),
            core_setups: many(cores),
            cores: many(cores),
            faults: many(cores),
            ranking: StreamRanking::new(streams),
            leases: each(cores, |_| CoreLease::new()),
            placers: each(cores, |_| BlockPlacer::new(config)),
            turns: Turns::new(cores),
            grids: many(streams),
            ..Self::default()
        }
    }
}

impl Logic for BlockDispatcher {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, ranking, turns, exhausted);
        self.wanting.next = self.running.val() & !self.exhausted.q.val();
        self.ranking.starting.next = self.starting.val();
        self.ranking.wanting.next = self.wanting.val();

        self.stopped.next = 0.into();
        self.leased.next = 0.into();
        self.served.next = 0.into();
        self.steps.next = 0.into();
        self.asking.next = 0.into();
        for core in 0..self.placers.len() {
            self.streams[core].next = self.leases[core].stream.val();
            self.own.next = bits::<8>(1) << self.streams[core].val();
            for stream in 0..self.grids.len() {
                if (stream == 0) | self.own.val().get_bit(stream) {
                    self.core_setups[core].next = self.setups[stream].val();
                    self.placers[core].block.next = self.grids[stream].position.val();
                }
            }
            self.placers[core].clock.next = self.clock.val();
            self.placers[core].reset.next = self.leases[core].stopped.val();
            self.placers[core].setup.next = self.core_setups[core].val();
            self.placers[core].resident.next = self.cores[core].resident.val();
            self.cores[core].numbering.next = self.placers[core].numbering.val();
            self.faults[core].next = self.placers[core].fault.val();

            self.offer.next = self.placers[core].new_warp.val();
            self.offer.next.valid = self.offer.val().valid & self.leases[core].takes_blocks.val();
            self.asking.next = (self.asking.val()).replace_bit(core, self.offer.val().valid);
            self.offer.next.valid =
                self.offer.val().valid & (self.turns.holder.val().index() == core);
            self.cores[core].new_warp.next = self.offer.val();
            self.is_taken.next = self.offer.val().valid & self.cores[core].new_warp_ready.val();
            self.placers[core].taken.next = self.is_taken.val();
            if self.is_taken.val() & self.placers[core].last_warp.val() {
                self.steps.next = self.own.val();
            }

            self.leases[core].clock.next = self.clock.val();
            self.leases[core].reset.next = self.reset.val();
            self.leases[core].halt.next = self.halt.val();
            self.leases[core].wanting.next = self.wanting.val();
            self.leases[core].best.next = self.ranking.best.val();
            self.leases[core].outranked.next = self.ranking.outranked.val();
            self.leases[core].empty.next = !self.cores[core].resident.val().any();
            self.leases[core].starting.next = self.offer.val().valid;
            self.leases[core].flushed.next = self.flushed.val().get_bit(core);
            self.stopped.next = self
                .stopped
                .val()
                .replace_bit(core, self.leases[core].stopped.val());
            self.leased.next = self
                .leased
                .val()
                .replace_bit(core, self.leases[core].leased.val());
            if self.leases[core].leased.val() {
                self.served.next = self.served.val() | self.own.val();
            }
        }
        self.turns.reset.next = !self.running.val().any();
        self.turns.requests.next = self.asking.val();
        self.turns.finished.next = self.steps.val().any();
        self.done.next = self.running.val() & self.exhausted.q.val() & !self.served.val();

        self.ending.next = 0.into();
        for stream in 0..self.grids.len() {
            self.setup.next = self.setups[stream].val();
            self.ranking.priorities[stream].next = self.setup.val().priority;
            self.grids[stream].clock.next = self.clock.val();
            self.grids[stream].reset.next = !self.running.val().get_bit(stream);
            self.grids[stream].size.next = self.setup.val().grid;
            self.grids[stream].step.next = self.steps.val().get_bit(stream);
            self.ending.next = self.ending.val().replace_bit(
                stream,
                self.halt.val()
                    | (self.steps.val().get_bit(stream) & self.grids[stream].last.val()),
            );
        }
        self.exhausted.d.next = self.running.val() & (self.exhausted.q.val() | self.ending.val());
    }
}
