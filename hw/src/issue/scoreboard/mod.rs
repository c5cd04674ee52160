//! The scoreboard holds back an instruction that reads or writes a register or predicate that an
//! earlier one has yet to write. Each kind is a block of its own, behind [`ScoreboardPort`].
//! The [`ReadGuard`] covers the third hazard, write after read.

mod bits;
mod entries;
mod footprint;
mod read_guard;

pub use bits::{BitScoreboard, PendingBits};
pub use entries::{Dependencies, EntryScoreboard, PendingEntries};
pub use footprint::{Footprint, FootprintOf, Overlap};
use heddle_isa::ScoreboardKind;
pub use read_guard::ReadGuard;

use crate::prelude::*;

/// An instruction issues that will write a register, a predicate or both.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Reservation {
    pub valid: Bit,
    pub warp: WarpId,
    pub register: RegisterId,
    pub span: Span,
    pub predicate: PredicateId,
}

/// What either kind of scoreboard is told and what it answers. Every input shows in `clear` from
/// the next cycle on.
#[derive(LogicInterface, Default)]
pub struct ScoreboardPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A pair enters the instruction buffer of a warp that is not issuing.
    pub fill: Signal<In, WarpEvent>,
    pub first: Signal<In, Operands>,
    pub second: Signal<In, Operands>,
    /// The warps whose next instruction is the second of its pair.
    pub at_second: Signal<In, WarpSet>,
    /// The warps whose next instruction, if they have one, may issue.
    pub clear: Signal<Out, WarpSet>,

    /// For the next instruction of a warp that is `clear`.
    pub reserve: Signal<In, Reservation>,
    /// The entry that `reserve` takes, within the cycle.
    pub entry: Signal<Out, EntryId>,

    /// With `issue_width=2`: the warps whose pair may issue together, if it is independent.
    pub both_clear: Signal<Out, WarpSet>,
    /// For the second of such a pair. Its warp is that of `reserve`, even if that is not valid.
    pub second_reserve: Signal<In, Reservation>,
    pub second_entry: Signal<Out, EntryId>,
}

/// The kind of scoreboard that the configuration names. The other is not built.
#[derive(LogicBlock, Default)]
pub struct Scoreboard {
    pub port: ScoreboardPort,
    /// One for each unit. A completion that names no register and no predicate frees nothing.
    pub completions: Vec<Signal<In, Completion>>,

    bits: Vec<BitScoreboard>,
    entries: Vec<EntryScoreboard>,
    tag: Tag<Self>,
}

impl Scoreboard {
    pub fn new(config: &Config, units: u32) -> Self {
        let count = |kind| u32::from(config.scoreboard() == kind);
        Self {
            completions: many(units),
            bits: each(count(ScoreboardKind::Bits), |_| {
                BitScoreboard::new(config, units)
            }),
            entries: each(count(ScoreboardKind::Entries), |_| {
                EntryScoreboard::new(config, units)
            }),
            ..Self::default()
        }
    }
}

impl Logic for Scoreboard {
    #[hdl_gen]
    fn update(&mut self) {
        for only in 0..self.bits.len() {
            ScoreboardPort::link(&mut self.port, &mut self.bits[only].port);
            for unit in 0..self.completions.len() {
                self.bits[only].completions[unit].next = self.completions[unit].val();
            }
        }
        for only in 0..self.entries.len() {
            ScoreboardPort::link(&mut self.port, &mut self.entries[only].port);
            for unit in 0..self.completions.len() {
                self.entries[only].completions[unit].next = self.completions[unit].val();
            }
        }
    }
}
