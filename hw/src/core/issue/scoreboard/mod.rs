//! The scoreboard holds back an instruction that reads or writes a register or predicate that an
//! earlier one has yet to write. Each kind is a block of its own, behind [`ScoreboardPort`].
//! The [`ReadGuard`] covers the third hazard, write after read.

mod bits;
mod entries;
mod footprint;
mod paired_entries;
mod pending_entries;
mod port;
mod read_guard;

pub use bits::{BitScoreboard, PendingBits};
pub use entries::EntryScoreboard;
pub use footprint::{Footprint, FootprintOf, Overlap};
use heddle_isa::ScoreboardKind;
pub use paired_entries::PairedEntries;
pub use pending_entries::{Dependencies, EntrySet, EntryState, PendingEntries};
pub use port::{Release, Reservation, ReservePort, ScoreboardPort, ToReserve, ToScoreboard};
pub use read_guard::ReadGuard;

use crate::prelude::*;

/// The kind of scoreboard that the configuration names. The other is not built.
#[derive(LogicBlock, Default)]
pub struct Scoreboard {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: ScoreboardPort,

    bits: Vec<BitScoreboard>,
    entries: Vec<EntryScoreboard>,
    tag: Tag<Self>,
}

impl Scoreboard {
    pub fn new(config: &Config) -> Self {
        let is = |kind| config.scoreboard() == kind;
        Self {
            port: Interface::new(config),
            bits: only_if(is(ScoreboardKind::Bits), || BitScoreboard::new(config)),
            entries: only_if(is(ScoreboardKind::Entries), || EntryScoreboard::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for Scoreboard {
    #[hdl_gen]
    fn update(&mut self) {
        for built in 0..self.bits.len() {
            self.bits[built].clock.next = self.clock.val();
            self.bits[built].reset.next = self.reset.val();
            ScoreboardPort::link(&mut self.port, &mut self.bits[built].port);
        }
        for built in 0..self.entries.len() {
            self.entries[built].clock.next = self.clock.val();
            self.entries[built].reset.next = self.reset.val();
            ScoreboardPort::link(&mut self.port, &mut self.entries[built].port);
        }
    }
}
