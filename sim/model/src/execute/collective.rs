//! The instructions in which a thread sees the registers or predicates of others.

use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Opcode, ShuffleMode};

use super::registers::{Cell, Flags, Vector};
use crate::lanes::{self, LANES};

pub(super) fn shuffle(mode: ShuffleMode, a: &Vector, b: &Vector) -> Vector {
    let mut result = Vector::known([0; LANES]);
    result.set_each(u32::MAX, |lane| {
        let source = b.cell(lane).map(|word| word % WARP_SIZE);
        let distance = source.value as usize;
        let other = match mode {
            ShuffleMode::Index => Some(distance),
            ShuffleMode::Up => lane.checked_sub(distance),
            ShuffleMode::Down => Some(lane + distance).filter(|&it| it < LANES),
            ShuffleMode::Butterfly => Some(lane ^ distance),
        };
        let cell = a.cell(other.unwrap_or(lane));
        match source.unknown {
            0 => cell,
            _ => Cell::from_all_of(cell.value, &[source]),
        }
    });
    result
}

/// A bit for each thread that executes, and for which `predicate` holds.
pub(super) fn ballot(executes: Flags, predicate: Flags) -> Cell {
    let both = executes.and(predicate);
    Cell {
        value: both.values,
        unknown: both.unknown,
        timed: both.timed != 0,
    }
}

/// The result of `vote.any` or `vote.all`, in every lane.
pub(super) fn vote(opcode: Opcode, executes: Flags, predicate: Flags) -> Flags {
    let any = |predicate| {
        let votes = ballot(executes, predicate);
        let is_open = votes.unknown != 0 && votes.value & !votes.unknown == 0;
        Flags {
            values: lanes::all_if(votes.value != 0),
            unknown: lanes::all_if(is_open),
            timed: lanes::all_if(is_open && votes.timed),
        }
    };
    match opcode {
        Opcode::VoteAll => !any(!predicate),
        _ => any(predicate),
    }
}
