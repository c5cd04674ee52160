//! The passes, and the order in which they run.
//!
//! Each takes time in proportion to the size of the function, and runs a fixed number of times.
//! `converge` and `headroom` are the exceptions, and have a budget.

mod addresses;
mod branches;
mod converge;
mod dead_code;
mod evaluate;
mod fuse;
mod headroom;
mod identities;
mod if_conversion;
mod latches;
mod legalize;
mod loops;
mod numbering;
mod peephole;
mod schedule;
mod shuffles;
mod simplify;
mod sums;
mod uniformity;
mod vectors;

use loops::{hoist, induction, unroll};
use peephole::Reach;

use crate::error::Result;
use crate::ir::{Access, Function};

/// Each round can flatten one more level of nested conditionals, or unroll one more of loops.
const ROUNDS: usize = 3;

/// Without `optimize`, nothing moves: the passes only tidy up after lowering, keep warps together
/// where they must be, and fuse operations that came from one PTX instruction.
pub(crate) fn run(function: &mut Function, optimize: bool) -> Result<()> {
    simplify::run(function);
    dead_code::run(function);
    if optimize {
        flatten(function);
        for _ in 0..ROUNDS {
            if !unroll::run(function) {
                break;
            }
            flatten(function);
        }
        induction::run(function)?;
        tidy(function);
        addresses::run(function)?;
        dead_code::run(function);
        vectors::run(function);
        branches::run(function);
    }

    converge::run(function)?;
    select(function, optimize);
    legalize::run(function)?;
    if optimize {
        hoist::run(function)?;
        uniformity::run(function)?;
        schedule::run(function)?;
    }
    converge::finish(function);
    Ok(())
}

fn tidy(function: &mut Function) {
    numbering::run(function);
    simplify::run(function);
    dead_code::run(function);
}

/// Removes as many branches as it can.
fn flatten(function: &mut Function) {
    for round in 0..ROUNDS {
        let blocks = function.blocks.len();
        branches::run(function);
        if_conversion::run(function);
        if round > 0 && function.blocks.len() == blocks {
            break;
        }
        tidy(function);
    }
    branches::run(function);
    dead_code::run(function);
}

/// Forms the machine's compound instructions.
fn select(function: &mut Function, optimize: bool) {
    let reach = if optimize {
        Reach::Anywhere
    } else {
        Reach::OneInstruction
    };
    fuse::carries(function);
    for rule in [
        shuffles::mode,
        fuse::chain,
        fuse::offset,
        fuse::pointer,
        fuse::load_last,
        fuse::next_index,
        fuse::arithmetic,
        fuse::negation,
        fuse::comparison,
        fuse::guard,
        fuse::inherit_guard,
    ] {
        if peephole::run(function, reach, rule) {
            dead_code::run(function);
        }
    }
}

/// Propagates constants, and removes the ways that they rule out. No instruction moves.
pub(crate) fn propagate(function: &mut Function) {
    simplify::run(function);
    function
        .blocks
        .iter_mut()
        .for_each(branches::decide_constant_branch);
    function.remove_unreachable_blocks();
    simplify::run(function);
    dead_code::run(function);
}

/// Whether a parameter is still read at a varying address once constants are propagated.
pub(crate) fn indexes_parameters(function: &mut Function) -> bool {
    simplify::run(function);
    dead_code::run(function);
    let mut instructions = function.instructions();
    instructions.any(|instruction| instruction.operation.access == Access::Parameter)
}
