use super::COUNTER_NAMES;
use crate::common::PopulationCount;
use crate::prelude::*;
use crate::trace::{AccessKind, AccessTrace, Space};

/// What became of a cycle's chance to issue. The first that applies to any warp is the one.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum IssueSlot {
    /// No warp is running: the launch is starting or draining.
    Idle,
    /// A warp was picked.
    Issued,
    /// A warp is ready, but its unit's queue is full and the unit has a beat to work on.
    UnitBusy,
    /// As `Collector`, while a read waits for a bank.
    BankConflict,
    /// A warp is ready but its unit's queue is full, or its previous instruction has yet to read its
    /// operands.
    Collector,
    /// A warp waits for a result or a scoreboard entry, with arithmetic in flight.
    Scoreboard,
    /// The same, with nothing but loads and stores in flight.
    Memory,
    /// A warp waits at a barrier or a fence.
    Barrier,
    /// A warp waits for a branch or for instruction fetch.
    EmptyBuffer,
}

/// What a partition did in one cycle.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    pub slot: IssueSlot,
    /// The active mask of the instruction that issued, if one did.
    pub issued_threads: ThreadMask,
    /// A second instruction issued with it, for the same threads.
    pub issued_pair: Bit,
    pub integer_beat: Bit,
    pub float_beat: Bit,
    pub special_beat: Bit,
    pub memory_beat: Bit,
    pub bank_conflict: Bit,
    pub divergent_branch: Bit,
    pub icache_miss: Bit,
    pub dcache_hit: Bit,
    pub dcache_miss: Bit,
    pub ccache_hit: Bit,
    pub ccache_miss: Bit,
    pub access: AccessTrace,
}

/// Works out what one partition's [`Activity`] adds to each counter but `cycles`, a cycle later.
#[derive(LogicBlock, Default)]
pub struct ActivityDecoder {
    pub clock: Signal<In, Clock>,
    /// This cycle is not counted.
    pub stopped: Signal<In, Bit>,
    pub activity: Signal<In, Activity>,
    /// The previous cycle was counted.
    pub counting: Signal<In, Bit>,
    /// By counter.
    pub events: Vec<Signal<Out, Bits<7>>>,

    seen: DFF<Activity>,
    threads: PopulationCount,
    lanes: PopulationCount,
    access: Signal<Local, AccessTrace>,
    shared: Signal<Local, Bit>,
    loads: Signal<Local, Bits<7>>,
    stores: Signal<Local, Bits<7>>,
    reads: Signal<Local, Bit>,
    nothing: Param<Activity>,
    zero: Param<Bits<7>>,
    tag: Tag<Self>,
}

impl ActivityDecoder {
    pub fn new() -> Self {
        Self {
            events: many(COUNTER_NAMES.len() as u32),
            ..Self::default()
        }
    }
}

impl Logic for ActivityDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, seen);
        self.seen.d.next = self.activity.val();
        if self.stopped.val() {
            self.seen.d.next = self.nothing.val();
        }
        self.threads.word.next = self.seen.q.val().issued_threads;
        self.access.next = self.seen.q.val().access;
        self.lanes.word.next = self.access.val().lanes;
        self.shared.next = self.access.val().space == Space::Shared;
        self.reads.next = (self.access.val().kind == AccessKind::Load)
            | (self.access.val().kind == AccessKind::AtomicRead);
        self.loads.next = 0.into();
        self.stores.next = 0.into();
        if self.access.val().valid & (self.access.val().kind == AccessKind::Load) {
            self.loads.next = bit_cast::<7, 6>(self.lanes.ones.val());
        } else if self.access.val().valid & (self.access.val().kind == AccessKind::Store) {
            self.stores.next = bit_cast::<7, 6>(self.lanes.ones.val());
        }

        // In the order of `COUNTER_NAMES`. Adding a bit to zero widens it.
        self.events[0].next = 0.into();
        self.events[1].next = self.zero.val()
            + self.seen.q.val().issued_threads.any()
            + self.seen.q.val().issued_pair;
        self.events[2].next = bit_cast::<7, 6>(self.threads.ones.val());
        if self.seen.q.val().issued_pair {
            self.events[2].next = self.events[2].val() << 1;
        }
        self.events[3].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Issued);
        self.events[4].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::UnitBusy);
        self.events[5].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Collector);
        self.events[6].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Scoreboard);
        self.events[7].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::EmptyBuffer);
        self.events[8].next =
            self.zero.val() + (self.counting.val() & (self.seen.q.val().slot == IssueSlot::Idle));
        self.events[9].next = self.zero.val() + self.seen.q.val().integer_beat;
        self.events[10].next = self.zero.val() + self.seen.q.val().memory_beat;
        self.events[11].next = self.zero.val()
            + ((self.seen.q.val().integer_beat
                | self.seen.q.val().float_beat
                | self.seen.q.val().special_beat)
                & self.seen.q.val().memory_beat);
        self.events[12].next = self.zero.val() + self.seen.q.val().bank_conflict;
        self.events[13].next = self.zero.val() + self.seen.q.val().divergent_branch;
        self.events[14].next = self.zero.val() + self.seen.q.val().icache_miss;
        self.events[15].next = self.loads.val();
        self.events[16].next = self.stores.val();
        self.events[17].next =
            self.zero.val() + (self.access.val().valid & !self.shared.val() & self.reads.val());
        self.events[18].next =
            self.zero.val() + (self.access.val().valid & !self.shared.val() & !self.reads.val());
        self.events[19].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Barrier);
        self.events[20].next = self.zero.val() + self.seen.q.val().float_beat;
        self.events[21].next = self.zero.val() + self.seen.q.val().special_beat;
        self.events[22].next = 0.into();
        self.events[23].next = 0.into();
        if self.shared.val() {
            self.events[15].next = 0.into();
            self.events[16].next = 0.into();
            self.events[22].next = self.loads.val();
            self.events[23].next = self.stores.val();
        }
        self.events[24].next = self.zero.val()
            + (self.shared.val()
                & self.access.val().replay
                & (self.loads.val() | self.stores.val()).any());
        self.events[25].next = self.zero.val()
            + (self.access.val().valid & (self.access.val().kind == AccessKind::AtomicRead));

        self.events[26].next = self.zero.val() + self.seen.q.val().dcache_hit;
        self.events[27].next = self.zero.val() + self.seen.q.val().dcache_miss;
        self.events[28].next = self.zero.val() + self.seen.q.val().ccache_hit;
        self.events[29].next = self.zero.val() + self.seen.q.val().ccache_miss;
        self.events[30].next =
            self.zero.val() + (self.seen.q.val().slot == IssueSlot::BankConflict);
        self.events[31].next = self.zero.val() + (self.seen.q.val().slot == IssueSlot::Memory);
    }
}
