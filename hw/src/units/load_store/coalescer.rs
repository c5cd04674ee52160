use super::{Access, GroupPicker, LaneAccess, Permits, Relations};
use crate::common::{Multiplexer, PriorityEncoder};
use crate::prelude::*;

/// Splits a beat into groups of lanes that can be served together, and sends one each cycle.
///
/// This is the last place where an access can wait. It decides a cycle ahead whether a group goes,
/// so that `advance`, which enables every register before it, is itself a register.
///
/// Two kinds of group make several *passes*. A compare-and-swap first brings the words that it expects.
/// A wide access to local memory has a pass for each word, since those are in different lines.
#[derive(LogicBlock, Default)]
pub struct Coalescer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The beat is taken, if there is one. There must be none in the first cycle after power-up.
    pub advance: Signal<Out, Bit>,
    pub has_beat: Signal<In, Bit>,
    /// It must have an active lane.
    pub beat: Signal<In, Access>,
    pub beat_lanes: Vec<Signal<In, LaneAccess>>,
    pub relations: Vec<Signal<In, Relations>>,

    pub permits: Signal<In, Permits>,
    /// `group` goes in this cycle. Of a beat marked `last`, only the final pass is.
    pub goes: Signal<Out, Bit>,
    pub group: Signal<Out, Access>,
    /// The whole beat's row.
    pub lanes: Vec<Signal<Out, LaneAccess>>,
    /// The address of the group's lowest lane.
    pub leader_address: Signal<Out, Word>,
    /// No lane goes from a beat with a bad address, and all stands still until reset. A beat with
    /// both kinds is reported as misaligned.
    pub fault: Signal<Out, Fault>,

    /// The group, and the lanes of the groups after it.
    held: DFF<Access>,
    later: DFF<LaneMask>,
    held_lanes: Vec<DFF<LaneAccess>>,
    held_relations: Vec<DFF<Relations>>,
    valid: DFF<Bit>,
    going: DFF<Bit>,
    /// `advance`, which is slow because it goes so far, and its opposite for the logic here.
    advancing: DFF<Bit>,
    staying: DFF<Bit>,
    /// What the registers above hold in the next cycle.
    coming: Signal<Local, Access>,
    coming_later: Signal<Local, LaneMask>,
    coming_valid: Signal<Local, Bit>,
    coming_faulted: Signal<Local, Bit>,
    permitted: Signal<Local, Bit>,
    advances: Signal<Local, Bit>,
    first_group: GroupPicker,
    next_group: GroupPicker,
    leader: Multiplexer<32>,
    /// The group has another pass after this one.
    repeats: DFF<Bit>,
    will_repeat: Signal<Local, Bit>,
    /// The bits in which the numbers of lanes differ if they can never go together.
    far_bits: Signal<Local, ThreadId>,
    /// A half and a quarter of the columns.
    half: Param<ThreadId>,
    quarter: Param<ThreadId>,
    own: Signal<Local, LaneAccess>,

    faulted: DFF<Bit>,
    /// A cycle later `bad_lanes` is right, and a cycle after that the lowest of them is the leader.
    locating: DFF<Bit>,
    located: DFF<Bit>,
    bad_lanes: DFF<LaneMask>,
    first_bad: PriorityEncoder,
    destination: Signal<Local, Destination>,
    report: DFF<Fault>,
    tag: Tag<Self>,
}

impl Coalescer {
    /// `config` is [`widened`](super::widened).
    pub fn new(config: &Config) -> Self {
        let lanes = config.lanes();
        Self {
            beat_lanes: many(lanes),
            relations: many(lanes),
            lanes: many(lanes),
            held_lanes: many(lanes),
            held_relations: many(lanes),
            first_group: GroupPicker::new(lanes),
            next_group: GroupPicker::new(lanes),
            leader: Multiplexer::new(lanes),
            half: Param::number(by::Column::count(config) / 2),
            quarter: Param::number(by::Column::count(config) / 4),
            first_bad: PriorityEncoder::new(lanes),
            ..Self::default()
        }
    }
}

impl Logic for Coalescer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, leader, repeats);
        dff_setup!(self, clock, held, later, valid, going, advancing, staying);
        dff_setup!(self, clock, faulted, bad_lanes, locating, located, report);
        self.advance.next = self.advancing.q.val();
        self.goes.next = self.going.q.val();
        self.group.next = self.held.q.val();
        self.group.next.ends_beat = !self.staying.q.val();
        self.group.next.last = self.held.q.val().last & !self.staying.q.val();
        self.leader_address.next = self.leader.picked.val();

        for lane in 0..self.lanes.len() {
            self.own.next = self.beat_lanes[lane].val();
            self.first_group.relations[lane].next = self.relations[lane].val();
            self.first_group.spaces[lane].next = self.own.val().space;
            self.held_relations[lane].clock.next = self.clock.val();
            self.held_relations[lane].d.next = self.held_relations[lane].q.val();
            self.held_lanes[lane].clock.next = self.clock.val();
            self.held_lanes[lane].d.next = self.held_lanes[lane].q.val();
            if self.advance.val() {
                self.held_relations[lane].d.next = self.relations[lane].val();
                self.held_lanes[lane].d.next = self.own.val();
            }

            self.own.next = self.held_lanes[lane].q.val();
            self.lanes[lane].next = self.own.val();
            self.next_group.relations[lane].next = self.held_relations[lane].q.val();
            self.next_group.spaces[lane].next = self.own.val().space;
            self.leader.inputs[lane].next = self.own.val().address;
        }

        // The fault.
        self.report.d.next.cause = FaultCause::OutOfRange;
        self.bad_lanes.d.next = self.held.q.val().out_of_range;
        if self.held.q.val().misaligned.any() {
            self.report.d.next.cause = FaultCause::Misaligned;
            self.bad_lanes.d.next = self.held.q.val().misaligned;
        }
        if !self.located.q.val() | self.reset.val() {
            self.report.d.next.cause = FaultCause::None;
        }
        self.first_bad.requests.next = bit_cast::<64, 32>(self.bad_lanes.q.val());
        self.locating.d.next = self.faulted.q.val() & !self.reset.val();
        self.located.d.next = self.locating.q.val() & !self.reset.val();
        self.destination.next = self.held.q.val().destination;
        self.report.d.next.warp = self.destination.val().warp;
        self.report.d.next.pc = self.held.q.val().pc;
        self.report.d.next.threads = self.bad_lanes.q.val() << self.held.q.val().first_thread;
        self.report.d.next.address = self.leader_address.val();
        self.fault.next = self.report.q.val();

        // The next cycle's group.
        self.first_group.waiting.next = self.beat.val().lanes;
        self.next_group.waiting.next = self.later.q.val();
        self.coming.next = self.held.q.val();
        self.coming_later.next = self.later.q.val();
        self.coming_valid.next = self.valid.q.val();
        self.coming_faulted.next = self.faulted.q.val();
        self.far_bits.next = 0.into();
        if self.held.q.val().span.get_bit(1) {
            self.far_bits.next = self.half.val() | self.quarter.val();
        } else if self.held.q.val().span.any() {
            self.far_bits.next = self.half.val();
        }
        if !self.staying.q.val() {
            self.coming.next = self.beat.val();
            self.coming.next.leader = self.first_group.leader.val();
            self.coming.next.space = self.first_group.space.val();
            self.coming.next.lanes = self.first_group.group.val();
            self.coming.next.expects = self.beat.val().operation == AtomicOperation::CompareAndSwap;
            self.coming_later.next = self.first_group.rest.val();
            self.coming_faulted.next = self.has_beat.val()
                & (self.beat.val().misaligned | self.beat.val().out_of_range).any();
            self.coming_valid.next = self.has_beat.val() & !self.coming_faulted.val();
        } else if self.faulted.q.val() {
            self.coming.next.leader = self.first_bad.lowest.val().get_bits::<5>(0);
        } else if self.goes.val() & self.held.q.val().expects {
            self.coming.next.expects = false;
        } else if self.goes.val() & self.repeats.q.val() {
            self.coming.next.part = self.held.q.val().part + 1;
        } else if self.goes.val() {
            self.coming.next.leader = self.next_group.leader.val();
            self.coming.next.space = self.next_group.space.val();
            self.coming.next.lanes = self.next_group.group.val();
            self.coming.next.expects =
                self.held.q.val().operation == AtomicOperation::CompareAndSwap;
            self.coming.next.part = 0.into();
            self.coming.next.replay = !((self.held.q.val().leader ^ self.next_group.leader.val())
                & self.far_bits.val())
            .any();
            self.coming_later.next = self.next_group.rest.val();
        }
        if self.reset.val() {
            self.coming_valid.next = false;
            self.coming_faulted.next = false;
        }
        self.held.d.next = self.coming.val();
        self.later.d.next = self.coming_later.val();
        self.valid.d.next = self.coming_valid.val();
        self.faulted.d.next = self.coming_faulted.val();
        self.leader.choice.next = self.coming.val().leader;

        // Whether it goes, and whether it is its beat's last.
        self.permitted.next = self.permits.val().write;
        if self.coming.val().expects {
            self.permitted.next = true;
        } else if self.coming.val().space == Space::Shared {
            self.permitted.next = self.permits.val().shared;
            if (self.coming.val().kind == AccessKind::Atomic)
                | ((self.coming.val().kind == AccessKind::Store)
                    & (self.coming.val().size != AccessSize::Word))
            {
                self.permitted.next = self.permits.val().shared_modification;
            }
        } else if (self.coming.val().kind == AccessKind::Load)
            | (self.coming.val().kind == AccessKind::Fence)
        {
            self.permitted.next = self.permits.val().read;
        }
        self.permitted.next = self.permitted.val() & self.coming_valid.val();
        self.going.d.next = self.permitted.val();
        self.will_repeat.next = self.coming.val().expects
            | ((self.coming.val().space == Space::Local)
                & (self.coming.val().part != self.coming.val().span));
        self.repeats.d.next = self.will_repeat.val();
        self.advances.next = !(self.coming_valid.val() | self.coming_faulted.val())
            | (self.permitted.val() & !self.coming_later.val().any() & !self.will_repeat.val());
        self.advancing.d.next = self.advances.val();
        self.staying.d.next = !self.advances.val();
    }
}
