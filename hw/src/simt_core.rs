//! One core: the three loops of a SIMT pipeline, and its units.

use crate::barrier::{BarrierArrival, BlockBarriers, Member};
use crate::control::Activity;
use crate::data_cache::DataCache;
use crate::fetch::FetchUnit;
use crate::load_store::LoadStoreUnit;
use crate::memory::{Line, MemoryRequest};
use crate::partition::{Junction, Partition};
use crate::prelude::*;
use crate::register_file::BANKS;
use crate::shared_cache::{Notice, RemoteAtomic};
use crate::trace::{PartitionTrace, Trace, WriteTrace};

/// Runs the warps that it is given until they retire.
///
/// Instructions issue in order within a warp, and finish out of order.
#[derive(LogicBlock, Default)]
pub struct SimtCore {
    pub clock: Signal<In, Clock>,
    /// Drops every warp, and empties the caches. The constant bank is kept.
    pub reset: Signal<In, Bit>,
    /// Which core this is.
    pub number: Signal<In, CoreId>,
    pub code_address: Signal<In, Word>,
    pub windows: Signal<In, Windows>,
    pub constant_write: Signal<In, ConstantWrite>,

    /// From and to the [`BlockDispatcher`](crate::dispatch::BlockDispatcher).
    pub numbering: Signal<In, ThreadNumbering>,
    pub launch: Signal<In, WarpLaunch>,
    pub launch_ready: Signal<Out, Bit>,
    pub resident: Signal<Out, WarpSet>,

    /// To and from the [`MemoryArbiter`](crate::memory::MemoryArbiter), or with several cores the
    /// [`Interconnect`](crate::shared_cache::Interconnect), which also has the last two.
    pub fetch_request: Sender<Word>,
    pub fetch_response: Receiver<Line>,
    pub data_request: Sender<MemoryRequest>,
    pub data_response: Receiver<Line>,
    pub data_atomic: Signal<Out, RemoteAtomic>,
    pub notice: Signal<In, Notice>,

    pub fault: Signal<Out, Fault>,
    /// By partition. The first also has what they share.
    pub activity: Vec<Signal<Out, Activity>>,
    /// See [`Top`](crate::top::Top).
    pub trace: Signal<Out, Trace>,
    pub trace_partitions: Vec<Signal<Out, PartitionTrace>>,
    pub trace_write: Vec<Vec<Signal<Out, WriteTrace>>>,
    pub trace_write_data: Vec<Vec<Vec<Signal<Out, Word>>>>,
    pub trace_access_address: Vec<Signal<Out, Word>>,
    pub trace_access_data: Vec<Signal<Out, Word>>,

    // Boxed, because building a block copies it several times over on the stack.
    fetch: Box<FetchUnit>,
    partitions: Vec<Partition>,
    barriers: Box<BlockBarriers>,
    junction: Box<Junction>,
    load_store: Box<LoadStoreUnit>,
    data_cache: Box<DataCache>,

    launched: Signal<Local, WarpLaunch>,
    arrival: Signal<Local, BarrierArrival>,
    member: Signal<Local, Member>,
    raised: Signal<Local, Fault>,
    counted: Signal<Local, Activity>,
    /// These have a bit for each slot of the core, and `held` for each of one partition.
    running: Signal<Local, WarpSet>,
    accessing: Signal<Local, WarpSet>,
    held: Signal<Local, WarpSet>,
    /// By partition, and by a warp's number there: its slot.
    slots: Vec<Vec<Param<WarpId>>>,
    slot: Signal<Local, WarpId>,
    dealing: Param<Dealing>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
    _banks: usize,
    _partition_warps: usize,
}

impl SimtCore {
    pub fn new(config: &Config) -> Self {
        let (partitions, lanes) = (config.schedulers(), config.lanes());
        let slots = |partition| {
            each(config.scheduler_warps(), |warp| {
                Param::number(warp * partitions + partition)
            })
        };
        Self {
            activity: many(partitions),
            trace_partitions: many(partitions),
            trace_write: each(partitions, |_| many(BANKS)),
            trace_write_data: each(partitions, |_| each(BANKS, |_| many(lanes))),
            trace_access_address: many(lanes),
            trace_access_data: many(lanes),
            fetch: Box::new(FetchUnit::new(config)),
            partitions: each(partitions, |_| Partition::new(config)),
            barriers: Box::new(BlockBarriers::new(config)),
            junction: Box::new(Junction::new(config)),
            load_store: Box::new(LoadStoreUnit::new(config)),
            data_cache: Box::new(DataCache::new(config)),
            slots: each(partitions, slots),
            dealing: Dealing::param(config),
            all_warps: Param::new(low_bits(config.warps())),
            _banks: BANKS as usize,
            _partition_warps: config.scheduler_warps() as usize,
            ..Self::default()
        }
    }
}

impl Logic for SimtCore {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, fetch, barriers, junction, load_store, data_cache
        );
        self.fetch.reset.next = self.reset.val();
        self.fetch.code_address.next = self.code_address.val();
        Sender::<Word>::link(&mut self.fetch_request, &mut self.fetch.memory_request);
        Receiver::<Line>::link(&mut self.fetch_response, &mut self.fetch.memory_response);

        self.resident.next = 0.into();
        self.running.next = 0.into();
        self.accessing.next = 0.into();
        for index in 0..self.partitions.len() {
            self.partitions[index].clock.next = self.clock.val();
            self.partitions[index].reset.next = self.reset.val();
            self.partitions[index].numbering.next = self.numbering.val();
            self.partitions[index].constant_write.next = self.constant_write.val();
            self.fetch.redirect[index].next = self.partitions[index].redirect.val();
            self.fetch.refill[index].next = self.partitions[index].refill.val();
            self.partitions[index].fetched.next = self.fetch.fetched[index].val();
            self.partitions[index].pair[0].next = self.fetch.pair[0].val();
            self.partitions[index].pair[1].next = self.fetch.pair[1].val();

            Sender::<Beat>::join(
                &mut self.partitions[index].beat,
                &mut self.junction.beats[index],
            );
            self.partitions[index].writes.next = self.junction.partition_writes[index].val();
            self.partitions[index].write.next = self.junction.partition_write.val();
            self.partitions[index].completion.next = self.junction.completions[index].val();
            for lane in 0..self.trace_access_data.len() {
                for operand in 0..3 {
                    self.junction.rows[index][operand][lane].next =
                        self.partitions[index].operands[operand][lane].val();
                }
                self.partitions[index].write_data[lane].next =
                    self.load_store.write_data[lane].val();
            }

            // The rest names warps, which have other numbers in the core than in the partition.
            self.launched.next = self.launch.val();
            self.launched.next.valid = self.launch.val().valid
                & ((self.launch.val().warp & self.dealing.val().mask).index() == index);
            self.launched.next.warp = self.launch.val().warp >> self.dealing.val().bits;
            self.partitions[index].launch.next = self.launched.val();
            if (index == 0) | self.launched.val().valid {
                self.launch_ready.next = self.partitions[index].launch_ready.val();
            }
            self.slot.next = index.to_bits();
            self.arrival.next = self.partitions[index].arrival.val();
            self.member.next = self.arrival.val().member;
            self.member.next.warp =
                (self.member.val().warp << self.dealing.val().bits) | self.slot.val();
            self.arrival.next.member = self.member.val();
            self.barriers.arrivals[index].next = self.arrival.val();
            self.member.next = self.partitions[index].tally_reader.val();
            self.member.next.warp =
                (self.member.val().warp << self.dealing.val().bits) | self.slot.val();
            self.barriers.readers[index].next = self.member.val();
            self.partitions[index].tally.next = self.barriers.answers[index].val();
            self.raised.next = self.partitions[index].fault.val();
            self.raised.next.warp =
                (self.raised.val().warp << self.dealing.val().bits) | self.slot.val();
            if (index == 0) | (self.raised.val().cause != FaultCause::None) {
                self.fault.next = self.raised.val();
            }
            self.held.next = 0.into();
            for warp in 0..self._partition_warps {
                self.slot.next = self.slots[index][warp].val();
                self.resident.next = (self.resident.val()).replace_bit(
                    self.slot.val().index(),
                    self.partitions[index].resident.val().get_bit(warp),
                );
                self.running.next = (self.running.val()).replace_bit(
                    self.slot.val().index(),
                    self.partitions[index].running.val().get_bit(warp),
                );
                self.accessing.next = (self.accessing.val()).replace_bit(
                    self.slot.val().index(),
                    self.partitions[index].accessing.val().get_bit(warp),
                );
                self.held.next = (self.held.val()).replace_bit(
                    warp,
                    self.barriers.waiting.val().get_bit(self.slot.val().index()),
                );
            }
            self.partitions[index].at_barrier.next = self.held.val();

            self.counted.next = self.partitions[index].activity.val();
            if index == 0 {
                self.counted.next.icache_miss = self.fetch.miss.val();
                self.counted.next.dcache_hit = self.data_cache.hit.val();
                self.counted.next.dcache_miss = self.data_cache.miss.val();
                self.counted.next.ccache_hit = self.data_cache.constant_hit.val();
                self.counted.next.ccache_miss = self.data_cache.constant_miss.val();
                self.counted.next.access = self.load_store.trace.val();
            }
            self.activity[index].next = self.counted.val();
            self.trace_partitions[index].next = self.partitions[index].trace.val();
            for bank in 0..self._banks {
                self.trace_write[index][bank].next = self.partitions[index].trace_write[bank].val();
                for lane in 0..self.trace_access_data.len() {
                    self.trace_write_data[index][bank][lane].next =
                        self.partitions[index].trace_write_data[bank][lane].val();
                }
            }
        }
        self.barriers.reset.next = self.reset.val();
        self.barriers.launch.next = self.launch.val();
        self.barriers.running.next = self.running.val() & self.all_warps.val();
        self.barriers.accessing.next = self.accessing.val() & self.all_warps.val();

        self.junction.reset.next = self.reset.val();
        self.junction.writes.next = self.load_store.writes.val();
        self.junction.write.next = self.load_store.write.val();
        self.junction.completion.next = self.load_store.completion.val();
        Sender::<Beat>::join(&mut self.junction.beat, &mut self.load_store.beat);
        self.load_store.reset.next = self.reset.val();
        self.load_store.core.next = self.number.val();
        self.load_store.windows.next = self.windows.val();
        self.load_store.launch.next = self.launch.val();
        self.load_store.cache.next = self.data_cache.status.val();
        self.load_store.line.next = self.data_cache.line.val();
        if self.load_store.fault.val().cause != FaultCause::None {
            self.fault.next = self.load_store.fault.val();
        }

        self.data_cache.reset.next = self.reset.val();
        self.data_cache.request.next = self.load_store.request.val();
        self.data_cache.atomic.next = self.load_store.atomic.val();
        self.data_cache.hold.next = self.load_store.hold.val();
        self.data_cache.notice.next = self.notice.val();
        self.data_atomic.next = self.data_cache.memory_atomic.val();
        Sender::<MemoryRequest>::link(&mut self.data_request, &mut self.data_cache.memory_request);
        Receiver::<Line>::link(
            &mut self.data_response,
            &mut self.data_cache.memory_response,
        );

        self.launched.next = self.launch.val();
        self.launched.next.valid = self.launch.val().valid & self.launch_ready.val();
        self.trace.next.launch = self.launched.val();
        self.trace.next.access = self.load_store.trace.val();
        self.trace.next.cache = self.data_cache.trace.val();
        for lane in 0..self.trace_access_data.len() {
            for operand in 0..3 {
                self.load_store.operands[operand][lane].next =
                    self.junction.operands[operand][lane].val();
            }
            self.trace_access_address[lane].next = self.load_store.trace_address[lane].val();
            self.trace_access_data[lane].next = self.load_store.trace_data[lane].val();
        }
    }
}
