use super::{CacheRequest, Lookup, SetNumber, Shape, Ways};
use crate::prelude::*;

/// Where dirty lines may be.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Dirt {
    ways: Ways,
    /// The bits that are one in the number of some dirty set, and those that are zero in some.
    ones: SetNumber,
    zeros: SetNumber,
}

/// Makes the lookups that write every dirty line back. It passes once over the sets for each way that
/// has had a dirty line since the last flush, and ends with a lookup of no way.
///
/// It leaves out the sets that cannot be dirty: if some bit was the same in the number of every dirty
/// set, it keeps that bit as it was.
#[derive(LogicBlock, Default)]
pub struct Flusher {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A line becomes dirty in these ways, if any, of this set.
    pub dirtied: Signal<In, Ways>,
    pub dirtied_set: Signal<In, SetNumber>,
    /// Some line has done so since the last flush started.
    pub is_dirty: Signal<Out, Bit>,
    /// Starts a flush, whose writes count for `stream`. Not while it is `flushing`.
    pub start: Signal<In, Bit>,
    pub stream: Signal<In, StreamId>,
    /// From the cycle after `start` until `ends`.
    pub flushing: Signal<Out, Bit>,
    /// Only the last does not lead.
    pub lookup: Signal<Out, Lookup>,
    pub taken: Signal<In, Bit>,
    /// The last lookup has been through the cache.
    pub ends: Signal<In, Bit>,

    dirty: DFF<Dirt>,
    /// What the flush has yet to finish.
    left: DFF<Dirt>,
    set: DFF<SetNumber>,
    owner: DFF<StreamId>,
    looking: DFF<Bit>,
    waiting: DFF<Bit>,
    later: Signal<Local, Ways>,
    dirt: Signal<Local, Dirt>,
    /// The bits that differ between the sets to flush, and those that are one in all of them.
    varying: Signal<Local, SetNumber>,
    fixed: Signal<Local, SetNumber>,
    clean: Param<Dirt>,
    request: Signal<Local, CacheRequest>,
    blank: Param<CacheRequest>,
    all_ways: Param<Ways>,
    last_set: Param<SetNumber>,
    tag: Tag<Self>,
}

impl Flusher {
    pub fn new(shape: &Shape) -> Self {
        Self {
            all_ways: Param::new(low_bits(shape.ways)),
            last_set: Param::number(shape.sets - 1),
            ..Self::default()
        }
    }
}

impl Logic for Flusher {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, dirty, left, set, owner, looking, waiting);
        self.is_dirty.next = self.dirty.q.val().ways.any();
        self.flushing.next = self.waiting.q.val();
        self.later.next = self.left.q.val().ways & (self.left.q.val().ways - 1);
        self.varying.next = self.left.q.val().ones & self.left.q.val().zeros;
        self.fixed.next = self.left.q.val().ones & !self.left.q.val().zeros;
        self.request.next = self.blank.val();
        self.request.next.kind = AccessKind::Fence;
        self.request.next.line = bit_cast::<26, 13>(self.set.q.val() | self.fixed.val());
        self.request.next.stream = self.owner.q.val();
        self.request.next.leads = self.left.q.val().ways.any();
        self.lookup.next.valid = self.looking.q.val();
        self.lookup.next.request = self.request.val();
        self.lookup.next.whole = false;
        self.lookup.next.flushes = true;
        self.lookup.next.way = self.left.q.val().ways & !self.later.val();

        if self.taken.val() {
            self.looking.d.next = self.left.q.val().ways.any();
            // The carry skips the bits that do not vary.
            self.set.d.next = (self.set.q.val() - self.varying.val()) & self.varying.val();
            if self.set.q.val() == self.varying.val() {
                self.left.d.next.ways = self.later.val();
            }
        }
        if self.ends.val() {
            self.waiting.d.next = false;
        }

        self.dirt.next = self.dirty.q.val();
        if self.start.val() {
            self.dirt.next = self.clean.val();
            self.left.d.next = self.dirty.q.val();
            self.set.d.next = 0.into();
            self.owner.d.next = self.stream.val();
            self.looking.d.next = true;
            self.waiting.d.next = true;
        }
        if self.dirtied.val().any() {
            self.dirt.next.ways = self.dirt.val().ways | self.dirtied.val();
            self.dirt.next.ones = self.dirt.val().ones | self.dirtied_set.val();
            self.dirt.next.zeros = self.dirt.val().zeros | !self.dirtied_set.val();
        }
        self.dirty.d.next.ways = self.dirt.val().ways & self.all_ways.val();
        self.dirty.d.next.ones = self.dirt.val().ones & self.last_set.val();
        self.dirty.d.next.zeros = self.dirt.val().zeros & self.last_set.val();
        if self.reset.val() {
            self.dirty.d.next = self.clean.val();
            self.looking.d.next = false;
            self.waiting.d.next = false;
        }
    }
}
