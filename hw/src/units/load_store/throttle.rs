use super::{Access, Permits};
use crate::common::Occupancy;
use crate::prelude::*;

/// Counts what is in flight, and lets a group go only if every queue on its way has a place for
/// it. So nothing after the [`Coalescer`](super::Coalescer) ever has to stall.
#[derive(LogicBlock, Default)]
pub struct Throttle {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub goes: Signal<In, Bit>,
    pub group: Signal<In, Access>,
    pub cache: Signal<In, CacheStatus>,
    /// The [`ResultQueue`](super::ResultQueue) has room.
    pub has_room: Signal<In, Bit>,
    /// They allow for the group that goes in this cycle.
    pub permits: Signal<Out, Permits>,

    /// Requests that the cache has not answered, and those whose operands it still holds.
    requests: Occupancy,
    writes: Occupancy,
    /// An earlier group of this instruction went to the cache.
    went_out: DFF<Bit>,
    /// After an atomic on shared memory: the cycles until anything may follow it. Another atomic may
    /// also follow two cycles sooner.
    pause: DFF<Bits<4>>,
    will_pause: Signal<Local, Bits<4>>,
    is_request: Signal<Local, Bit>,
    goes_out: Signal<Local, Bit>,
    goes_to_write: Signal<Local, Bit>,
    is_mixed: Signal<Local, Bit>,
    is_open: Signal<Local, Bit>,
    pauses: [Param<Bits<4>>; 3],
    tag: Tag<Self>,
}

impl Throttle {
    pub fn new(config: &Config) -> Self {
        Self {
            requests: Occupancy::new(max_in_flight(config)),
            writes: Occupancy::new(max_writes(config)),
            pauses: ATOMIC_CYCLES.map(|cycles| Param::number(cycles + 1)),
            ..Self::default()
        }
    }
}

impl Logic for Throttle {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, requests, writes, went_out, pause);
        self.is_request.next = self.goes.val() & !self.group.val().expects;
        self.goes_out.next = self.is_request.val() & (self.group.val().space != Space::Shared);
        self.goes_to_write.next = self.goes_out.val()
            & ((self.group.val().kind == AccessKind::Store)
                | (self.group.val().kind == AccessKind::Atomic));
        self.requests.reset.next = self.reset.val();
        self.requests.enters.next = self.goes_out.val();
        self.requests.leaves.next = self.cache.val().answered;
        self.writes.reset.next = self.reset.val();
        self.writes.enters.next = self.goes_to_write.val();
        self.writes.leaves.next = self.cache.val().wrote;
        self.permits.next.read = self.cache.val().ready
            & !self.cache.val().held_up
            & !self.requests.full.val()
            & !(self.goes_out.val() & self.requests.nearly_full.val());
        self.permits.next.write = self.permits.val().read
            & !self.writes.full.val()
            & !(self.goes_to_write.val() & self.writes.nearly_full.val());

        self.will_pause.next = 0.into();
        if self.is_request.val()
            & !self.goes_out.val()
            & (self.group.val().kind == AccessKind::Atomic)
        {
            match self.group.val().operation {
                AtomicOperation::Add => self.will_pause.next = self.pauses[0].val(),
                AtomicOperation::And => self.will_pause.next = self.pauses[0].val(),
                AtomicOperation::Or => self.will_pause.next = self.pauses[0].val(),
                AtomicOperation::Xor => self.will_pause.next = self.pauses[0].val(),
                AtomicOperation::Exchange => self.will_pause.next = self.pauses[0].val(),
                AtomicOperation::FloatAdd => self.will_pause.next = self.pauses[2].val(),
                AtomicOperation::Increment => self.will_pause.next = self.pauses[2].val(),
                AtomicOperation::Decrement => self.will_pause.next = self.pauses[2].val(),
                _ => self.will_pause.next = self.pauses[1].val(),
            }
        } else if self.is_request.val()
            & !self.goes_out.val()
            & (self.group.val().kind == AccessKind::Store)
            & (self.group.val().size != AccessSize::Word)
        {
            self.will_pause.next = self.pauses[0].val();
        } else if self.pause.q.val().any() {
            self.will_pause.next = self.pause.q.val() - 1;
        }
        self.pause.d.next = self.will_pause.val();

        // Shared memory answers sooner than the cache, and an instruction's last group must be the
        // last to be answered.
        self.is_mixed.next = (self.went_out.q.val() | self.goes_out.val())
            & !(self.goes.val() & self.group.val().last);
        self.went_out.d.next = self.is_mixed.val() & !self.reset.val();
        self.is_open.next = self.has_room.val()
            & !(self.cache.val().held_up | self.cache.val().modifying)
            & !(self.is_mixed.val() & (self.goes_out.val() | !self.requests.empty.val()));
        self.permits.next.shared = self.is_open.val() & !self.will_pause.val().any();
        self.permits.next.shared_modification =
            self.is_open.val() & !(self.will_pause.val() & 0b1101).any();
    }
}
