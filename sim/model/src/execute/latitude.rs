//! Works out which of a launch's results the instruction set leaves open.
//!
//! A board has no trace port, so the model cannot follow its order of accesses. Instead it runs the
//! launch twice in its own order. The first run finds the [`Races`]. In the second, whatever a race
//! decides is unknown, like a clock, and that spreads to all that is computed from it. If nothing
//! unknown steers a warp or an access, then every order makes the same accesses, the first run has
//! seen every race, and the bits that are still known are the same in every order.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::access::Kind;
use super::has_side_effects;
use super::races::{Races, Usage};
use super::registers::Cell;
use super::residents::Residents;
use super::run::{Referee, Turn, run_with};
use super::storage::{GlobalMemory, Storage};
use super::warp::{Effect, Step};
use crate::Notes;
use crate::job::{Job, WarpId};
use crate::memory::{Memory, Space};
use crate::sanitizer::Checks;
use crate::{Site, lanes};

/// What may differ between two correct runs of a launch.
#[derive(Default)]
pub struct Latitude {
    /// The first instruction that an unknown value steers. If there is one, anything may differ.
    pub steered: Option<Site>,
    /// The first access whose outcome depends on the order of warps.
    pub race: Option<Site>,
    /// The words that were asked about, by address.
    pub words: HashMap<u32, Word>,
}

#[derive(Clone, Copy, Default)]
pub struct Word {
    /// The bits that may differ.
    pub open: u32,
    /// The warp, PC and lane of the last store to it.
    pub store: Option<(WarpId, u32, usize)>,
}

impl Latitude {
    /// Runs the launch from `memory` twice, for at most `limit` warp instructions each time.
    pub fn of(job: &Job, memory: &Memory, limit: u64, words: impl Iterator<Item = u32>) -> Self {
        let run = |memory: &mut GlobalMemory, referee: &mut dyn Referee| {
            let notes = &mut Notes::new(job, Checks::None);
            let watcher = &mut |_| ControlFlow::Continue(());
            // The caller has run the launch before, and knows how it ends.
            _ = run_with(
                (job, Residents::new(job)),
                memory,
                limit,
                &mut |_, _: &_| {},
                watcher,
                notes,
                referee,
            );
        };
        let mut races = Races::new(job);
        run(&mut GlobalMemory::new(&mut memory.clone()), &mut races);

        let mut tainter = Tainter {
            races,
            spoilt: HashSet::new(),
            found: Self {
                words: words.map(|address| (address, Word::default())).collect(),
                ..Self::default()
            },
        };
        let mut memory = memory.clone();
        let mut memory = GlobalMemory::new(&mut memory);
        run(&mut memory, &mut tainter);
        for (&address, word) in &mut tainter.found.words {
            word.open = memory.unknown_bits(address);
        }
        tainter.found
    }
}

impl Referee for Races {
    fn sees_past_faults(&self) -> bool {
        true
    }

    fn served(&mut self, job: &Job, turn: Turn) {
        self.record(job, turn.place, turn.warp.id, turn.access, turn.part);
    }
}

/// Makes unknown what a race decides.
struct Tainter {
    races: Races,
    /// The words to which racing warps store one value that is only a guess, so that the values
    /// may really differ.
    spoilt: HashSet<u32>,
    found: Latitude,
}

impl Referee for Tainter {
    fn sees_past_faults(&self) -> bool {
        true
    }

    fn stepped(&mut self, job: &Job, id: WarpId, step: &Step) {
        let instruction = job.instruction(step.pc);
        let mut lanes = match instruction.is_some_and(|it| has_side_effects(it.opcode)) {
            true => step.undefined_guard,
            false => 0,
        };
        if let Effect::Access(access) = &step.effect {
            lanes |= access.undefined_addresses;
        }
        if lanes != 0 && self.found.steered.is_none() {
            self.found.steered = Some(job.site(id, step.pc, lanes));
        }
    }

    fn served(&mut self, job: &Job, turn: Turn) {
        let (id, access, part) = (turn.warp.id, turn.access, turn.part);
        for lane in lanes::each(access.mask) {
            let address = access.address(part, lane);
            if access.kind != Kind::Load
                && let Some(word) = self.found.words.get_mut(&(address & !3))
            {
                word.store = Some((id, access.pc, lane));
            }
            let Some(usage) = self.races.contention(id, access, address) else {
                continue;
            };
            let stores_a_guess = access.kind != Kind::Load
                && access.data[usize::from(part)].unknown_bits(lane) & access.value_bits() != 0;
            if stores_a_guess {
                self.spoilt.insert(address & !3);
            }
            let leaves_unknown = access.kind != Kind::Load
                && (usage == Usage::Mixed || self.spoilt.contains(&(address & !3)));
            if leaves_unknown {
                let bits = access.value_bits() << (address % 4 * 8);
                match Space::of(address) {
                    Space::Shared(offset) => {
                        forget(&mut turn.warp.block.borrow_mut().shared, offset / 4, bits)
                    }
                    _ => forget(turn.memory, address & !3, bits),
                }
            }
            let dest = turn.warp.registers.get_mut(access.dest(part));
            let reads_unknown = dest.is_some();
            if let Some(dest) = dest {
                dest.set(lane, unknown(dest.cell(lane), u32::MAX));
            }
            if (leaves_unknown || reads_unknown) && self.found.race.is_none() {
                self.found.race = Some(job.site(id, access.pc, 1 << lane));
            }
        }
    }
}

fn unknown(cell: Cell, bits: u32) -> Cell {
    Cell {
        value: cell.value,
        unknown: cell.unknown | bits,
        timed: true,
    }
}

fn forget(storage: &mut impl Storage, place: u32, bits: u32) {
    storage.set(place, unknown(storage.get(place), bits));
}

#[cfg(test)]
mod tests;
