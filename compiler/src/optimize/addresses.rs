//! Accesses whose addresses are a constant apart share one base register.
//!
//! A CUDA compiler often cannot see that `a[i + 1]` is next to `a[i]`, since `i + 1` may wrap
//! before it is widened to 64 bits. Addresses here have 32 bits, and wrap with it.

use super::headroom;
use super::sums::{Sum, Sums};
use crate::error::Result;
use crate::ir::{Flow, Function, Operand};

/// The most bases that are kept alive for later accesses.
const MOST_BASES: i32 = 8;

pub(super) fn run(function: &mut Function) -> Result<()> {
    let flow = Flow::new(function);
    let rooms = headroom::measure(function, &flow)?;
    let is_argument = function.arguments();
    let mut sums = Sums::default();
    for &id in &flow.order {
        let room = rooms[id].words.clamp(0, MOST_BASES) as usize;
        // The most recently used comes first.
        let mut bases: Vec<(Operand, Sum)> = Vec::new();
        for access in &mut function.blocks[id].instructions {
            sums.learn(access);
            let Some((Operand::Value(own), offset)) = access.address() else {
                continue;
            };
            let mut base = (Operand::Value(own), sums.of(Operand::Value(own)));
            let near = bases.iter().position(|(_, it)| it.terms == base.1.terms);
            if let Some(earlier) = near.map(|index| bases.remove(index)) {
                let offset = offset.wrapping_add(base.1.constant.wrapping_sub(earlier.1.constant));
                // A loop's stepped pointer is needed anyway, and the old one should die there.
                if access.opcode().takes_immediate(offset) && !is_argument[own.index()] {
                    (access.sources[0], access.sources[1]) = (earlier.0, offset.into());
                    base = earlier;
                }
            }
            bases.insert(0, base);
            bases.truncate(room);
        }
    }
    Ok(())
}
