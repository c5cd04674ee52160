//! Renames registers, so that an instruction's sources are in different banks as often as they can be.
//!
//! A collector reads all three at once, but a bank gives one row in a cycle. Register n is in bank
//! n mod 4, counted from one that depends on the warp. Renaming costs no register and no copy.
//! It also moves addresses and counters to the registers that can take the scalar path.

use heddle_isa::Unit;

use super::Home;
use crate::ir::{Flow, Function, Liveness, Loops, Operand};

const BANKS: usize = 4;

/// Only this many registers can take the scalar path.
const TRACKED: usize = 32;

/// Times through all the pairs of registers.
const SWEEPS: usize = 4;

/// Changes the `colours` of the values that are in registers. Those of a wide access stay in their banks.
pub(super) fn spread(
    function: &Function,
    flow: &Flow,
    liveness: &Liveness,
    homes: &[Home],
    colours: &mut [u32],
) {
    let in_register = |value: usize| matches!(homes[value], Home::Register | Home::Run);
    let values = || {
        liveness
            .values
            .iter()
            .map(|it| it.index())
            .filter(|&it| in_register(it))
    };
    let count = values()
        .map(|it| colours[it] as usize + 1)
        .max()
        .unwrap_or(0);
    let mut is_free = vec![true; count];
    values()
        .filter(|&it| homes[it] == Home::Run)
        .for_each(|it| is_free[colours[it] as usize] = false);

    // How often each two registers are read together, and each as an integer or an address.
    let (loops, mut together) = (Loops::new(flow), vec![vec![0_i64; count]; count]);
    let mut as_integer = vec![0_i64; count];
    for (id, block) in function.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            let read = instruction.sources.into_iter().filter_map(Operand::value);
            let read = read
                .filter(|it| in_register(it.index()))
                .map(|it| colours[it.index()] as usize);
            let integers = match instruction.opcode().unit() {
                Unit::Integer => &instruction.sources[..],
                Unit::Memory => &instruction.sources[..2],
                _ => &[],
            };
            for value in integers.iter().filter_map(|it| it.value()) {
                if in_register(value.index()) {
                    as_integer[colours[value.index()] as usize] += loops.weight(id) as i64;
                }
            }
            for first in read.clone() {
                for second in read.clone().filter(|&it| it != first) {
                    together[first][second] += loops.weight(id) as i64;
                }
            }
        }
    }

    let mut names = Vec::from_iter(0..count);
    let movable = Vec::from_iter((0..count).filter(|&it| is_free[it]));
    // Whole groups change places, which keeps each register in its bank and each run aligned.
    let mut groups = Vec::from_iter((0..count / BANKS).map(|it| it * BANKS));
    let uses = |group: usize| as_integer[group..group + BANKS].iter().sum::<i64>();
    groups.sort_by_key(|&it| uses(it));
    let (low, high): (Vec<_>, Vec<_>) = groups.into_iter().partition(|&it| it < TRACKED);
    for (low, high) in low.into_iter().zip(high.into_iter().rev()) {
        if uses(high) > uses(low) {
            (0..BANKS).for_each(|bank| names.swap(low + bank, high + bank));
        }
    }
    let is_tracked = Vec::from_iter(names.iter().map(|&it| it < TRACKED));
    let clashes = |names: &[usize], register: usize| -> i64 {
        let neighbours = (0..count).filter(|&it| names[it] % BANKS == names[register] % BANKS);
        neighbours.map(|it| together[register][it]).sum()
    };
    for _ in 0..SWEEPS {
        let mut has_improved = false;
        for &first in &movable {
            for &second in movable
                .iter()
                .filter(|&&it| is_tracked[it] == is_tracked[first])
            {
                let cost = |names: &[usize]| clashes(names, first) + clashes(names, second);
                let before = cost(&names);
                names.swap(first, second);
                match cost(&names) < before {
                    true => has_improved = true,
                    false => names.swap(first, second),
                }
            }
        }
        if !has_improved {
            break;
        }
    }
    for value in values() {
        colours[value] = names[colours[value] as usize] as u32;
    }
}
