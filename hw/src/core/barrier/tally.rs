use crate::common::PopulationCount;
use crate::prelude::*;

/// An arrival, ready to be added.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Contribution {
    valid: Bit,
    warp: WarpId,
    /// The slot of the block's first warp.
    block: WarpId,
    phase: Bit,
    threads: Bits<6>,
}

/// Counts the threads at each block's barrier, for `tally`.
///
/// A fast warp can reach the next barrier before a slow one has read the last count. So a block has
/// two counts, and each warp's *phase* says which one its next barrier uses.
#[derive(LogicBlock, Default)]
pub struct BarrierTally {
    pub clock: Signal<In, Clock>,
    /// A warp starts, or is offered to start. A block's first warp comes first.
    pub new_warp: Signal<In, WarpLaunch>,
    /// Shows in `answers` two cycles later.
    pub arrival: Signal<In, BarrierArrival>,
    /// By partition.
    pub readers: Vec<Signal<In, WarpId>>,
    /// The count of the last barrier at which each reader arrived, within the cycle; 0 before the first.
    pub answers: Vec<Signal<Out, Bits<11>>>,

    phases: DFF<WarpSet>,
    has_arrived: DFF<WarpSet>,
    /// By block: the phase of the barrier that will be the next to get its first arrival.
    fresh: DFF<WarpSet>,
    member: Signal<Local, Member>,
    threads: PopulationCount,
    adding: DFF<Contribution>,
    address: Signal<Local, Bits<7>>,
    sum: Signal<Local, Bits<11>>,
    set: Signal<Local, WarpSet>,
    started: Signal<Local, WarpSet>,
    arrived: Signal<Local, WarpSet>,
    /// By block and phase: a copy for adding, and one for each reader.
    counts: Vec<LutRam<Bits<11>, 7>>,
    /// By warp: where in `counts` it last arrived. A copy for each reader.
    places: Vec<LutRam<Bits<7>, 6>>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl BarrierTally {
    pub fn new(config: &Config) -> Self {
        Self {
            readers: many(config.schedulers()),
            answers: many(config.schedulers()),
            counts: each(1 + config.schedulers(), |_| {
                LutRam::new(2 * config.warps() as usize)
            }),
            places: each(
                config.schedulers(),
                |_| LutRam::new(config.warps() as usize),
            ),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for BarrierTally {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phases, has_arrived, fresh, adding);
        self.member.next = self.arrival.val().member;
        self.threads.word.next = self.arrival.val().threads;
        self.adding.d.next.valid = self.arrival.val().valid;
        self.adding.d.next.warp = self.member.val().warp;
        self.adding.d.next.block =
            self.member.val().warp - bit_cast::<6, 5>(self.member.val().warp_in_block);
        self.adding.d.next.phase = self.phases.q.val().get_bit(self.member.val().warp.index());
        self.adding.d.next.threads = self.threads.ones.val();

        self.address.next = (bit_cast::<7, 6>(self.adding.q.val().block) << 1)
            .replace_bit(0, self.adding.q.val().phase);
        self.counts[0].read_address.next = self.address.val();
        self.sum.next = bit_cast::<11, 6>(self.adding.q.val().threads);
        if self
            .fresh
            .q
            .val()
            .get_bit(self.adding.q.val().block.index())
            != self.adding.q.val().phase
        {
            self.sum.next = self.sum.val() + self.counts[0].read_data.val();
        }
        for copy in 0..self.counts.len() {
            self.counts[copy].clock.next = self.clock.val();
            self.counts[copy].write_enable.next = self.adding.q.val().valid;
            self.counts[copy].write_address.next = self.address.val();
            self.counts[copy].write_data.next = self.sum.val();
        }

        self.started.next = 0.into();
        self.started.next = self
            .started
            .val()
            .replace_bit(self.new_warp.val().warp.index(), self.new_warp.val().valid);
        self.arrived.next = 0.into();
        self.arrived.next = self
            .arrived
            .val()
            .replace_bit(self.member.val().warp.index(), self.arrival.val().valid);
        self.set.next = self.all_warps.val() & !self.started.val();
        self.phases.d.next = (self.phases.q.val() ^ self.arrived.val()) & self.set.val();
        self.has_arrived.d.next = (self.has_arrived.q.val() | self.arrived.val()) & self.set.val();
        self.fresh.d.next = self.fresh.q.val() & self.set.val();
        if self.adding.q.val().valid {
            self.fresh.d.next = self.fresh.q.val().replace_bit(
                self.adding.q.val().block.index(),
                !self.adding.q.val().phase,
            ) & self.set.val();
        }

        for reader in 0..self.readers.len() {
            self.places[reader].clock.next = self.clock.val();
            self.places[reader].write_enable.next = self.adding.q.val().valid;
            self.places[reader].write_address.next = self.adding.q.val().warp;
            self.places[reader].write_data.next = self.address.val();
            self.places[reader].read_address.next = self.readers[reader].val();
            self.counts[reader + 1].read_address.next = self.places[reader].read_data.val();
            self.answers[reader].next = 0.into();
            if (self.has_arrived.q.val()).get_bit(self.readers[reader].val().index()) {
                self.answers[reader].next = self.counts[reader + 1].read_data.val();
            }
        }
    }
}
