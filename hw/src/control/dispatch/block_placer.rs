use heddle_isa::abi::SHARED_GRANULE;

use super::CoordinateCounter;
use crate::prelude::*;

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum DispatchState {
    /// Gives a block's threads their `%tid`, and adds up what a block needs. It takes a beat of them in a
    /// cycle if the block's width is a multiple of the lanes, and otherwise one.
    NumberThreads,
    /// Looks at a place for a block.
    FindPlace,
    /// Takes that place, or moves on to the next.
    Decide,
    /// Starts the block's warps.
    StartWarps,
    Refused,
}

/// An amount of each resource that a block takes, or an offset into each.
///
/// The register groups are one scheduler's. Neighbouring slots of different schedulers share an offset.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Resources {
    warps: Bits<7>,
    register_groups: Bits<12>,
    shared: Granules,
}

/// Finds room in one core for block after block: warps, registers and shared memory.
///
/// All blocks of a launch need the same, so the core divides into equal places, each a run of warp
/// slots, of registers and of shared memory. It visits them in turn, and reuses one when all of
/// its warps have retired. It starts when `reset` falls.
#[derive(LogicBlock, Default)]
pub struct BlockPlacer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub setup: Signal<In, LaunchSetup>,
    /// Comes for every thread of a block before the first warp starts.
    pub numbering: Signal<Out, ThreadNumbering>,
    /// It stays until it is `taken`, and has no gap within a block.
    pub new_warp: Signal<Out, WarpLaunch>,
    pub taken: Signal<In, Bit>,
    /// Which block of the grid `new_warp` is to be, and that it is that block's last warp.
    pub block: Signal<In, Coordinates>,
    pub last_warp: Signal<Out, Bit>,
    /// The slots in use. A launch must show here in the next cycle.
    pub resident: Signal<In, WarpSet>,
    pub fault: Signal<Out, Fault>,

    state: DFF<DispatchState>,
    threads: CoordinateCounter,
    thread_index: DFF<Bits<10>>,
    by_beats: Signal<Local, Bit>,
    /// The bits in which the numbers of this cycle's threads differ.
    together: Signal<Local, Bits<10>>,
    /// A bit for each of them.
    numbered: Signal<Local, ThreadMask>,
    extent: Signal<Local, Coordinates>,
    /// The threads of a block's last warp.
    partial_warp: DFF<ThreadMask>,
    /// Register groups for one warp.
    warp_groups: Signal<Local, Bits<12>>,
    block_needs: DFF<Resources>,
    /// The slots of a block that starts at slot 0.
    block_slots: DFF<WarpSet>,
    /// The start of the place being looked at, or the next warp's share of it.
    cursor: DFF<Resources>,
    place_end: DFF<Resources>,
    place_taken: DFF<Bit>,
    warp_in_block: DFF<Bits<5>>,
    windows: Signal<Local, Windows>,
    /// The scheduler of a block's last warp, if its first has scheduler 0.
    last_scheduler: Signal<Local, Bits<7>>,
    scheduler_mask: Param<Bits<7>>,
    context: Signal<Local, WarpContext>,
    capacity: Param<Resources>,
    nothing: Param<Resources>,
    all_warps: Param<WarpSet>,
    no_fault: Param<Fault>,
    lane_mask: Param<Bits<10>>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl BlockPlacer {
    pub fn new(config: &Config) -> Self {
        let capacity = Resources {
            warps: config.warps().to_bits(),
            register_groups: config.scheduler_register_groups().to_bits(),
            shared: (config.shared_bytes() / SHARED_GRANULE).to_bits(),
        };
        Self {
            capacity: Param::new(capacity),
            scheduler_mask: Param::number(config.schedulers() - 1),
            // Counting by two would not be worth its logic.
            lane_mask: Param::number(if config.lanes() < 4 {
                0
            } else {
                config.lanes() - 1
            }),
            geometry: Geometry::param(config),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for BlockPlacer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, threads, place_end, place_taken);
        dff_setup!(
            self,
            clock,
            state,
            thread_index,
            partial_warp,
            block_needs,
            block_slots
        );
        dff_setup!(self, clock, cursor, warp_in_block);
        self.threads.reset.next = self.reset.val();
        self.extent.next = self.setup.val().block;
        self.by_beats.next = self.lane_mask.val().any()
            & self.extent.val().x.get_bits::<11>(0).any()
            & !(self.extent.val().x.get_bits::<10>(0) & self.lane_mask.val()).any();
        self.together.next = 0.into();
        self.numbered.next = 1.into();
        if self.by_beats.val() {
            self.together.next = self.lane_mask.val();
            self.numbered.next = self.geometry.val().all_lanes;
            self.extent.next.x = self.extent.val().x >> self.geometry.val().lane_bits;
        }
        self.threads.size.next = self.extent.val();
        self.threads.step.next = self.state.q.val() == DispatchState::NumberThreads;

        self.warp_groups.next = (bit_cast::<12, 7>(self.setup.val().thread_registers) + 3) >> 2;
        self.place_end.d.next.warps = self.cursor.q.val().warps + self.block_needs.q.val().warps;
        self.place_end.d.next.register_groups =
            self.cursor.q.val().register_groups + self.block_needs.q.val().register_groups;
        self.last_scheduler.next = (self.block_needs.q.val().warps - 1) & self.scheduler_mask.val();
        if ((self.cursor.q.val().warps & self.scheduler_mask.val()) + self.last_scheduler.val())
            > self.scheduler_mask.val()
        {
            self.place_end.d.next.register_groups = self.cursor.q.val().register_groups
                + self.block_needs.q.val().register_groups
                + self.warp_groups.val();
        }
        self.place_end.d.next.shared = self.cursor.q.val().shared + self.block_needs.q.val().shared;
        self.place_taken.d.next =
            ((self.resident.val() >> self.cursor.q.val().warps) & self.block_slots.q.val()).any();
        self.windows.next = self.setup.val().windows;
        self.block_needs.d.next.shared =
            bit_cast::<12, 17>((bit_cast::<17, 16>(self.windows.val().shared_words) + 31) >> 5);
        self.last_warp.next =
            self.warp_in_block.q.val() == self.thread_index.q.val().get_bits::<5>(5);

        self.numbering.next.valid = self.state.q.val() == DispatchState::NumberThreads;
        self.numbering.next.index = self.thread_index.q.val();
        self.numbering.next.whole_beat = self.by_beats.val();
        self.extent.next = self.threads.position.val();
        if self.by_beats.val() {
            self.extent.next.x = self.extent.val().x << self.geometry.val().lane_bits;
        }
        self.numbering.next.position = self.extent.val();

        self.context.next.block = self.block.val();
        self.context.next.warp_in_block = self.warp_in_block.q.val();
        self.context.next.register_base = self.cursor.q.val().register_groups.get_bits::<11>(0);
        self.context.next.shared_base = self.cursor.q.val().shared;
        self.new_warp.next.valid = self.state.q.val() == DispatchState::StartWarps;
        self.new_warp.next.warp = self.cursor.q.val().warps.get_bits::<6>(0);
        self.new_warp.next.context = self.context.val();
        self.new_warp.next.threads = 0xffff_ffff_u64.into();
        if self.last_warp.val() {
            self.new_warp.next.threads = self.partial_warp.q.val();
        }

        self.fault.next = self.no_fault.val();
        match self.state.q.val() {
            DispatchState::NumberThreads => {
                self.partial_warp.d.next = (self.partial_warp.q.val() << 1) | 1;
                if self.by_beats.val() {
                    self.partial_warp.d.next = (self.partial_warp.q.val()
                        << self.geometry.val().step)
                        | self.numbered.val();
                }
                if self.thread_index.q.val().get_bits::<5>(0) == 0 {
                    self.partial_warp.d.next = self.numbered.val();
                    self.block_slots.d.next =
                        ((self.block_slots.q.val() << 1) | 1) & self.all_warps.val();
                    self.block_needs.d.next.warps = self.block_needs.q.val().warps + 1;
                    if !(self.block_needs.q.val().warps & self.scheduler_mask.val()).any() {
                        self.block_needs.d.next.register_groups =
                            self.block_needs.q.val().register_groups + self.warp_groups.val();
                    }
                }
                if self.threads.last.val() {
                    self.state.d.next = DispatchState::FindPlace;
                } else if (self.thread_index.q.val() | self.together.val()).all() {
                    self.state.d.next = DispatchState::Refused;
                } else {
                    self.thread_index.d.next =
                        (self.thread_index.q.val() | self.together.val()) + 1;
                }
            }
            DispatchState::FindPlace => self.state.d.next = DispatchState::Decide,
            DispatchState::Decide => {
                self.state.d.next = DispatchState::FindPlace;
                if (self.place_end.q.val().warps > self.capacity.val().warps)
                    | (self.place_end.q.val().register_groups > self.capacity.val().register_groups)
                    | (self.place_end.q.val().shared > self.capacity.val().shared)
                {
                    self.cursor.d.next = self.nothing.val();
                    if self.cursor.q.val().warps == 0 {
                        self.state.d.next = DispatchState::Refused;
                    }
                } else if self.place_taken.q.val() {
                    self.cursor.d.next = self.place_end.q.val();
                    if (self.place_end.q.val().warps & self.scheduler_mask.val()).any() {
                        self.cursor.d.next.register_groups =
                            self.place_end.q.val().register_groups - self.warp_groups.val();
                    }
                } else {
                    self.state.d.next = DispatchState::StartWarps;
                }
            }
            DispatchState::StartWarps => {
                if self.taken.val() {
                    self.cursor.d.next.warps = self.cursor.q.val().warps + 1;
                    if (self.cursor.q.val().warps & self.scheduler_mask.val())
                        == self.scheduler_mask.val()
                    {
                        self.cursor.d.next.register_groups =
                            self.cursor.q.val().register_groups + self.warp_groups.val();
                    }
                    self.warp_in_block.d.next = self.warp_in_block.q.val() + 1;
                    if self.last_warp.val() {
                        self.warp_in_block.d.next = 0.into();
                        self.cursor.d.next.shared = self.place_end.q.val().shared;
                        self.state.d.next = DispatchState::FindPlace;
                    }
                }
            }
            DispatchState::Refused => self.fault.next.cause = FaultCause::DoesNotFit,
        }

        if self.reset.val() {
            self.state.d.next = DispatchState::NumberThreads;
            self.thread_index.d.next = 0.into();
            self.block_needs.d.next = self.nothing.val();
            self.block_slots.d.next = 0.into();
            self.cursor.d.next = self.nothing.val();
            self.warp_in_block.d.next = 0.into();
        }
    }
}
