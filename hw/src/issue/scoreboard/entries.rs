//! The scoreboard with a few entries for each warp.

use super::{FootprintOf, Overlap, Reservation, ScoreboardPort};
use crate::common::PriorityEncoder;
use crate::prelude::*;

/// A bit for each of a warp's entries.
type EntrySet = Bits<8>;

/// What a pair of buffered instructions waits for.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Dependencies {
    /// The entries that name something that the first instruction touches.
    pub first: EntrySet,
    pub second: EntrySet,
    /// The second touches something that the first writes. The first has no entry until it issues.
    pub chained: Bit,
    /// The first needs an entry of its own.
    pub first_writes: Bit,
    pub second_writes: Bit,
}

/// Which of one warp's entries are taken, and the dependency vectors of its two instructions.
/// Every input shows in the outputs from the next cycle on.
#[derive(LogicBlock, Default)]
pub struct PendingEntries {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Takes `dependencies`. Those on entries that are free do not matter.
    pub fill: Signal<In, Bit>,
    pub dependencies: Signal<In, Dependencies>,
    pub at_second: Signal<In, Bit>,
    pub clear: Signal<Out, Bit>,
    /// Takes the entry in `next_free`.
    pub reserve: Signal<In, Bit>,
    /// The lowest free entry; empty if there is none.
    pub next_free: Signal<Out, EntrySet>,
    pub release: Signal<In, EntrySet>,
    /// The same three for a pair that issues together. Its second takes the next free entry, or
    /// the only one.
    pub both_clear: Signal<Out, Bit>,
    pub second_reserve: Signal<In, Bit>,
    pub second_free: Signal<Out, EntrySet>,

    spare: Signal<Local, EntrySet>,
    held: Signal<Local, EntrySet>,
    free: Signal<Local, EntrySet>,
    taken: DFF<EntrySet>,
    waits: DFF<Dependencies>,
    all_entries: Param<EntrySet>,
    tag: Tag<Self>,
}

impl PendingEntries {
    pub fn new(entries: u32) -> Self {
        Self {
            all_entries: Param::new(low_bits(entries)),
            ..Self::default()
        }
    }
}

impl Logic for PendingEntries {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, taken, waits);
        self.free.next = !self.taken.q.val() & self.all_entries.val();
        self.next_free.next = self.free.val() & (self.taken.q.val() + 1);

        self.clear.next = !(self.waits.q.val().first & self.taken.q.val()).any()
            & (self.free.val().any() | !self.waits.q.val().first_writes);
        if self.at_second.val() {
            self.clear.next = !(self.waits.q.val().second & self.taken.q.val()).any()
                & (self.free.val().any() | !self.waits.q.val().second_writes);
        }

        self.spare.next = self.free.val() & !self.next_free.val();
        self.second_free.next = self.next_free.val();
        if self.spare.val().any() {
            self.second_free.next = self.spare.val() & !(self.spare.val() - 1);
        }
        self.both_clear.next =
            !((self.waits.q.val().first | self.waits.q.val().second) & self.taken.q.val()).any()
                & (self.free.val().any()
                    | !(self.waits.q.val().first_writes | self.waits.q.val().second_writes))
                & (self.spare.val().any()
                    | !(self.waits.q.val().first_writes & self.waits.q.val().second_writes));

        self.held.next = self.taken.q.val() & !self.release.val();
        if self.second_reserve.val() {
            self.held.next = self.held.val() | self.second_free.val();
        }
        self.taken.d.next = self.held.val();
        if self.reserve.val() {
            self.taken.d.next = self.held.val() | self.next_free.val();
            self.waits.d.next.second = self.waits.q.val().second & !self.next_free.val();
            if self.waits.q.val().chained {
                self.waits.d.next.second = self.waits.q.val().second | self.next_free.val();
            }
        }
        if self.fill.val() {
            self.waits.d.next = self.dependencies.val();
        }
        if self.reset.val() {
            self.taken.d.next = 0.into();
        }
    }
}

/// A few entries a warp, each naming what one instruction in flight will write.
///
/// A pair is compared with its warp's entries just once, as it enters the buffer, by comparators
/// that all warps share. From then on it is enough to watch which entries are still taken. A warp
/// with no free entry stalls.
#[derive(LogicBlock, Default)]
pub struct EntryScoreboard {
    pub port: ScoreboardPort,
    pub completions: Vec<Signal<In, Completion>>,

    first: FootprintOf,
    second: FootprintOf,
    /// By entry, and addressed by warp.
    names: Vec<LutRam<Reservation, 6>>,
    name: Signal<Local, Reservation>,
    first_overlaps: Vec<Overlap>,
    second_overlaps: Vec<Overlap>,
    chained: Overlap,
    dependencies: Signal<Local, Dependencies>,

    warps: Vec<PendingEntries>,
    reserved: Signal<Local, EntrySet>,
    reserved_index: PriorityEncoder,
    second_reserves: Signal<Local, Bit>,
    second_reserved: Signal<Local, EntrySet>,
    second_index: PriorityEncoder,
    is_dual: Param<Bit>,
    completion: Signal<Local, Completion>,
    written: Signal<Local, Destination>,
    released: Signal<Local, EntrySet>,
    tag: Tag<Self>,
}

impl EntryScoreboard {
    pub fn new(config: &Config, units: u32) -> Self {
        let entries = config.scoreboard_entries();
        Self {
            completions: many(units),
            names: each(entries, |_| LutRam::new(config.warps() as usize)),
            first_overlaps: many(entries),
            second_overlaps: many(entries),
            warps: each(config.warps(), |_| PendingEntries::new(entries)),
            reserved_index: PriorityEncoder::new(entries),
            second_index: PriorityEncoder::new(entries),
            is_dual: Param::new(config.issue_width() > 1),
            ..Self::default()
        }
    }
}

impl Logic for EntryScoreboard {
    #[hdl_gen]
    fn update(&mut self) {
        self.reserved.next = 0.into();
        self.second_reserved.next = 0.into();
        self.second_reserves.next = self.is_dual.val() & self.port.second_reserve.val().valid;
        for warp in 0..self.warps.len() {
            if self.port.reserve.val().warp.index() == warp {
                self.reserved.next = self.reserved.val() | self.warps[warp].next_free.val();
                self.second_reserved.next =
                    self.second_reserved.val() | self.warps[warp].second_free.val();
            }
        }
        self.reserved_index.requests.next = bit_cast::<64, 8>(self.reserved.val());
        self.port.entry.next = self.reserved_index.lowest.val().get_bits::<3>(0);
        self.second_index.requests.next = bit_cast::<64, 8>(self.second_reserved.val());
        self.port.second_entry.next = self.second_index.lowest.val().get_bits::<3>(0);

        self.first.operands.next = self.port.first.val();
        self.second.operands.next = self.port.second.val();
        self.chained.footprint.next = self.second.footprint.val();
        self.chained.register.next = self.port.first.val().dest;
        self.chained.span.next = self.port.first.val().dest_span;
        self.chained.predicate.next = self.port.first.val().predicate_dest;
        self.dependencies.next.chained = self.chained.overlaps.val();
        self.dependencies.next.first_writes = self.first.footprint.val().writes;
        self.dependencies.next.second_writes = self.second.footprint.val().writes;
        self.dependencies.next.first = 0.into();
        self.dependencies.next.second = 0.into();
        for entry in 0..self.names.len() {
            self.names[entry].clock.next = self.port.clock.val();
            self.names[entry].write_enable.next =
                self.port.reserve.val().valid & self.reserved.val().get_bit(entry);
            self.names[entry].write_address.next = self.port.reserve.val().warp;
            self.names[entry].write_data.next = self.port.reserve.val();
            if self.second_reserves.val() & self.second_reserved.val().get_bit(entry) {
                self.names[entry].write_enable.next = true;
                self.names[entry].write_data.next = self.port.second_reserve.val();
            }
            self.names[entry].read_address.next = self.port.fill.val().warp;
            self.name.next = self.names[entry].read_data.val();

            self.first_overlaps[entry].footprint.next = self.first.footprint.val();
            self.first_overlaps[entry].register.next = self.name.val().register;
            self.first_overlaps[entry].span.next = self.name.val().span;
            self.first_overlaps[entry].predicate.next = self.name.val().predicate;
            self.dependencies.next.first = (self.dependencies.val().first)
                .replace_bit(entry, self.first_overlaps[entry].overlaps.val());
            self.second_overlaps[entry].footprint.next = self.second.footprint.val();
            self.second_overlaps[entry].register.next = self.name.val().register;
            self.second_overlaps[entry].span.next = self.name.val().span;
            self.second_overlaps[entry].predicate.next = self.name.val().predicate;
            self.dependencies.next.second = (self.dependencies.val().second)
                .replace_bit(entry, self.second_overlaps[entry].overlaps.val());
        }

        self.port.clear.next = 0.into();
        self.port.both_clear.next = 0.into();
        for warp in 0..self.warps.len() {
            self.released.next = 0.into();
            for unit in 0..self.completions.len() {
                self.completion.next = self.completions[unit].val();
                self.written.next = self.completion.val().destination;
                if self.completion.val().valid
                    & (self.written.val().warp.index() == warp)
                    & !(self.written.val().register.all() & self.written.val().predicate.all())
                {
                    self.released.next = self
                        .released
                        .val()
                        .replace_bit(self.written.val().entry.index(), true);
                }
            }
            self.warps[warp].clock.next = self.port.clock.val();
            self.warps[warp].reset.next = self.port.reset.val();
            self.warps[warp].fill.next =
                self.port.fill.val().valid & (self.port.fill.val().warp.index() == warp);
            self.warps[warp].dependencies.next = self.dependencies.val();
            self.warps[warp].at_second.next = self.port.at_second.val().get_bit(warp);
            self.warps[warp].reserve.next =
                self.port.reserve.val().valid & (self.port.reserve.val().warp.index() == warp);
            self.warps[warp].second_reserve.next =
                self.second_reserves.val() & (self.port.reserve.val().warp.index() == warp);
            self.warps[warp].release.next = self.released.val();
            self.port.both_clear.next =
                (self.port.both_clear.val()).replace_bit(warp, self.warps[warp].both_clear.val());
            self.port.clear.next = self
                .port
                .clear
                .val()
                .replace_bit(warp, self.warps[warp].clear.val());
        }
    }
}
