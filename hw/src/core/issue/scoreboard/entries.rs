//! The scoreboard with a few entries for each warp.

use super::{
    Dependencies, EntrySet, EntryState, FootprintOf, Overlap, PairedEntries, PendingEntries,
    Reservation, ScoreboardPort,
};
use crate::common::PriorityEncoder;
use crate::prelude::*;

/// A few entries a warp, each naming what one instruction in flight will write.
///
/// A pair is compared with its warp's entries just once, as it enters the buffer, by comparators
/// that all warps share. From then on it is enough to watch which entries are still taken. A warp
/// with no free entry stalls.
#[derive(LogicBlock, Default)]
pub struct EntryScoreboard {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: ScoreboardPort,

    /// By half of the pair that arrives.
    footprints: [FootprintOf; 2],
    instruction: Signal<Local, Decoded>,
    first: Signal<Local, Operands>,
    /// By entry, and addressed by warp.
    names: Vec<LutRam<Reservation, 6>>,
    name: Signal<Local, Reservation>,
    /// By half and entry.
    overlaps: [Vec<Overlap>; 2],
    chained: Overlap,
    dependencies: Signal<Local, Dependencies>,

    warps: Vec<PendingEntries>,
    paired: Vec<PairedEntries>,
    state: Signal<Local, EntryState>,
    issuing_warp: Signal<Local, WarpId>,
    /// By way: the entry that its instruction would take, as a set and as a number.
    offered: Vec<Signal<Local, EntrySet>>,
    numbers: Vec<PriorityEncoder>,
    offer: Signal<Local, EntrySet>,
    reservation: Signal<Local, Reservation>,
    also_taken: Signal<Local, EntrySet>,
    completion: Signal<Local, Completion>,
    written: Signal<Local, Destination>,
    released: Signal<Local, EntrySet>,
    tag: Tag<Self>,
}

impl EntryScoreboard {
    pub fn new(config: &Config) -> Self {
        let (entries, ways) = (config.scoreboard_entries(), config.issue_width());
        Self {
            port: Interface::new(config),
            names: each(entries, |_| LutRam::new(config.warps() as usize)),
            overlaps: std::array::from_fn(|_| many(entries)),
            warps: each(config.warps(), |_| PendingEntries::new(entries)),
            paired: only_if(ways > 1 || config.issues_ahead(), || {
                PairedEntries::new(config)
            }),
            offered: many(ways),
            numbers: each(ways, |_| PriorityEncoder::new(entries)),
            ..Self::default()
        }
    }
}

impl Logic for EntryScoreboard {
    #[hdl_gen]
    fn update(&mut self) {
        // An instruction that issues is offered its warp's next free entry.
        self.issuing_warp.next = self.port.reserve.reservations[0].val().warp;
        self.offered[0].next = 0.into();
        for warp in 0..self.warps.len() {
            self.state.next = self.warps[warp].state.val();
            if self.issuing_warp.val().index() == warp {
                self.offered[0].next = self.offered[0].val() | self.state.val().next_free;
            }
        }
        self.also_taken.next = 0.into();
        self.port.reserve.both_clear.next = 0.into();
        for built in 0..self.paired.len() {
            for warp in 0..self.warps.len() {
                self.paired[built].states[warp].next = self.warps[warp].state.val();
            }
            self.paired[built].warp.next = self.issuing_warp.val();
            self.port.reserve.both_clear.next = self.paired[built].both_clear.val();
            for way in 1..self.offered.len() {
                self.offered[way].next = self.paired[built].entry.val();
                self.reservation.next = self.port.reserve.reservations[way].val();
                if self.reservation.val().valid {
                    self.also_taken.next = self.offered[way].val();
                }
            }
        }

        // That entry keeps the name of what the instruction writes.
        for entry in 0..self.names.len() {
            self.names[entry].clock.next = self.clock.val();
            self.names[entry].write_address.next = self.issuing_warp.val();
            self.names[entry].write_enable.next = false;
            self.names[entry].write_data.next = self.port.reserve.reservations[0].val();
            for way in 0..self.offered.len() {
                self.reservation.next = self.port.reserve.reservations[way].val();
                if self.reservation.val().valid & self.offered[way].val().get_bit(entry) {
                    self.names[entry].write_enable.next = true;
                    self.names[entry].write_data.next = self.reservation.val();
                }
            }
        }
        for way in 0..self.offered.len() {
            self.offer.next = self.offered[way].val();
            self.numbers[way].requests.next = bit_cast::<64, 8>(self.offer.val());
            self.port.reserve.entries[way].next = self.numbers[way].lowest.val().get_bits::<3>(0);
        }

        // A pair that arrives is compared with its warp's names, and its second half with its first.
        for half in 0..2 {
            self.instruction.next = self.port.instructions.pair[half].val();
            self.footprints[half].operands.next = self.instruction.val().operands;
        }
        self.first.next = self.port.instructions.pair[0].val().operands;
        self.chained.footprint.next = self.footprints[1].footprint.val();
        self.chained.register.next = self.first.val().dest;
        self.chained.span.next = self.first.val().dest_span;
        self.chained.predicate.next = self.first.val().predicate_dest;
        self.dependencies.next.chained = self.chained.overlaps.val();
        self.dependencies.next.first_writes = self.footprints[0].footprint.val().writes;
        self.dependencies.next.second_writes = self.footprints[1].footprint.val().writes;
        self.dependencies.next.first = 0.into();
        self.dependencies.next.second = 0.into();
        for entry in 0..self.names.len() {
            self.names[entry].read_address.next = self.port.instructions.fetched.val().warp;
            self.name.next = self.names[entry].read_data.val();
            for half in 0..2 {
                self.overlaps[half][entry].footprint.next = self.footprints[half].footprint.val();
                self.overlaps[half][entry].register.next = self.name.val().register;
                self.overlaps[half][entry].span.next = self.name.val().span;
                self.overlaps[half][entry].predicate.next = self.name.val().predicate;
            }
            self.dependencies.next.first = (self.dependencies.val().first)
                .replace_bit(entry, self.overlaps[0][entry].overlaps.val());
            self.dependencies.next.second = (self.dependencies.val().second)
                .replace_bit(entry, self.overlaps[1][entry].overlaps.val());
        }

        // Each warp watches its own entries. A completion frees one.
        self.port.clear.next = 0.into();
        for warp in 0..self.warps.len() {
            self.released.next = 0.into();
            for unit in 0..self.port.completions.len() {
                self.completion.next = self.port.completions[unit].val();
                self.written.next = self.completion.val().destination;
                if self.completion.val().valid
                    & (self.written.val().warp.index() == warp)
                    & !(self.written.val().register.all() & self.written.val().predicate.all())
                {
                    self.released.next =
                        (self.released.val()).replace_bit(self.written.val().entry.index(), true);
                }
            }
            self.warps[warp].clock.next = self.clock.val();
            self.warps[warp].reset.next = self.reset.val();
            self.warps[warp].fill.next = self.port.instructions.fetched.val().valid
                & (self.port.instructions.fetched.val().warp.index() == warp);
            self.warps[warp].dependencies.next = self.dependencies.val();
            self.warps[warp].at_second.next = self.port.at_second.val().get_bit(warp);
            self.warps[warp].reserve.next = false;
            self.warps[warp].also_taken.next = 0.into();
            if self.issuing_warp.val().index() == warp {
                self.warps[warp].reserve.next = self.port.reserve.reservations[0].val().valid;
                self.warps[warp].also_taken.next = self.also_taken.val();
            }
            self.warps[warp].release.next = self.released.val();
            self.port.clear.next =
                (self.port.clear.val()).replace_bit(warp, self.warps[warp].clear.val());
        }
    }
}
