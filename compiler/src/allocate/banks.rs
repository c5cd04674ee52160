//! Renames registers, so that an instruction's sources are in different banks as often as they can be.
//!
//! A collector reads all three at once, but a bank gives one row in a cycle. Register n is in bank
//! n mod 4, counted from one that depends on the warp. Renaming costs no register and no copy.

use super::Home;
use crate::ir::{Flow, Function, Liveness, Loops, Operand};

const BANKS: usize = 4;

/// Only this many registers can take the scalar path, so none crosses that line.
const TRACKED: usize = 32;

/// Times through all the pairs of registers.
const SWEEPS: usize = 4;

/// Changes the `colours` of the values that are in registers. Those of a wide access stay as they are.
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

    // How often each two registers are read together.
    let (loops, mut together) = (Loops::new(flow), vec![vec![0_i64; count]; count]);
    for (id, block) in function.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            let read = instruction.sources.into_iter().filter_map(Operand::value);
            let read = read
                .filter(|it| in_register(it.index()))
                .map(|it| colours[it.index()] as usize);
            for first in read.clone() {
                for second in read.clone().filter(|&it| it != first) {
                    together[first][second] += loops.weight(id) as i64;
                }
            }
        }
    }

    let mut names = Vec::from_iter(0..count);
    let movable = Vec::from_iter((0..count).filter(|&it| is_free[it]));
    let clashes = |names: &[usize], register: usize| -> i64 {
        let neighbours = (0..count).filter(|&it| names[it] % BANKS == names[register] % BANKS);
        neighbours.map(|it| together[register][it]).sum()
    };
    for _ in 0..SWEEPS {
        let mut has_improved = false;
        for &first in &movable {
            for &second in movable
                .iter()
                .filter(|&&it| (it < TRACKED) == (first < TRACKED))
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
