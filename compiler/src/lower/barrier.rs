//! Barriers and fences.
//!
//! The core has one barrier for each block, which waits for all of its warps. That serves for any
//! name, since the whole block is at one barrier at a time. A barrier for some of the warps, or
//! one at which a warp arrives without waiting, is a word of shared memory:
//!
//! | Bits | Hold |
//! |---|---|
//! | 0 to 4 | How many warps have arrived |
//! | 5 to 15 | How many of their threads `bar.red` has counted |
//! | 16 to 26 | That count when the barrier last opened |
//! | 27 to 31 | How often it has opened |

use heddle_isa::abi::{BLOCK_DIM_OFFSET, SHARED_WINDOW, WARP_SIZE};
use heddle_isa::{Compare, Opcode, Special};

use super::builder::Builder;
use super::context::Context;
use super::memory::load_of;
use crate::error::{Error, Result};
use crate::ir::{Access, Class, Meets, Operand};
use crate::ptx::ast;

/// How many barriers a block can name.
pub(super) const COUNT: u32 = heddle_isa::abi::NAMED_BARRIERS;

const TALLY: u32 = 5;
const LAST_TALLY: u32 = 16;
const TALLY_BITS: u32 = 11;
const GENERATION: u32 = 27;

/// `bar` and `barrier`.
pub(super) fn barrier(context: &mut Context) -> Result<()> {
    if context.has("cluster") {
        return Err(context.unsupported("clusters"));
    }
    if context.flag("warp") {
        // A warp's accesses keep their order, so with a stack this only marks where it must have reconverged.
        context.required("sync")?;
        let [mask] = context.operands()?;
        let mask = context.read_word(mask)?;
        context.check_mask(mask);
        context.word.effect(Opcode::Nop, context.guard);
        context
            .word
            .members(Meets::Warp, mask, context.guard)
            .wait();
        return Ok(());
    }
    context.flag("cta");
    context.flag("aligned");
    let kind = context.required("sync arrive red")?;
    if kind != "red" {
        let counted = kind == "arrive" || context.instruction.operands.len() > 1;
        let ([name], threads) = context.operands_and(counted)?;
        return meet(context, name, threads, None, kind == "sync").map(drop);
    }
    let reduction = context.required("popc and or")?;
    let ty = context.ty(if reduction == "popc" { "u32" } else { "pred" })?;
    let (d, name, threads, c) =
        match context.operands_and(context.instruction.operands.len() > 3)? {
            ([d, name, threads], Some(c)) => (d, name, Some(threads), c),
            ([d, name, c], None) => (d, name, None, c),
        };
    // Threads may have exited, so `and` counts the ones that disagree.
    let c = context.condition(c)?;
    let counted = if reduction == "and" { !c } else { c };
    let tally = meet(context, name, threads, Some(counted), true)?;
    let result = match reduction {
        "popc" => tally,
        "and" => context.word.is_zero(tally),
        _ => !context.word.is_zero(tally),
    };
    context.write(d, ty, result)
}

/// Arrives at a barrier, and gives the number of threads for which `counted` holds.
fn meet(
    context: &Context,
    name: &ast::Operand,
    threads: Option<&ast::Operand>,
    counted: Option<Operand>,
    waits: bool,
) -> Result<Operand> {
    let (word, storage) = (context.word, context.storage);
    let number = context.read_word(name)?;
    let names = match number.immediate() {
        Some(16..) => return Err(Error::at(name.span, "a barrier's number is from 0 to 15")),
        Some(number) => 1 << number,
        None => !0,
    };
    if !waits {
        storage.found.borrow_mut().arrivals |= names;
    }
    let arrivals = storage.plan.as_ref().map_or(0, |plan| plan.arrivals);
    if threads.is_none() && arrivals & names == 0 {
        return Ok(whole_block(word, counted, context.guard));
    }

    let wanted = threads.map_or(Ok(Operand::ZERO), |threads| context.read_word(threads))?;
    if let (Some(threads), Some(count)) = (threads, wanted.immediate())
        && !count.is_multiple_of(WARP_SIZE)
    {
        return Err(Error::at(
            threads.span,
            "a barrier's thread count must be a multiple of 32",
        ));
    }
    let [x, y, z] = [0, 4, 8].map(|axis| Operand::Constant(BLOCK_DIM_OFFSET + axis));
    let all = word.multiply(word.multiply(x, y), z);
    let wanted = word.select(word.is_zero(wanted), all, wanted);
    let number = word.and(number, COUNT - 1);
    let in_memory = word.either(
        word.compare(Compare::Less, false, wanted, all),
        !word.is_zero(word.and(word.shift_right(arrivals, number, false), 1)),
    );
    let address = word.add(
        word.shift_left(number, 2),
        SHARED_WINDOW + storage.barriers(name.span)?,
    );
    let warps = word.shift_right(word.add(wanted, WARP_SIZE - 1), WARP_SIZE.ilog2(), false);

    let tally = word.temporary(Class::Word, Operand::ZERO);
    word.when(word.both(context.guard, !in_memory), || {
        tally.set(whole_block(word, counted, Operand::TRUE));
    });
    word.when(word.both(context.guard, in_memory), || {
        tally.set(some_warps(word, address, warps, counted, waits));
    });
    Ok(tally.get())
}

fn whole_block(word: &Builder, counted: Option<Operand>, guard: Operand) -> Operand {
    let Some(counted) = counted else {
        word.effect(Opcode::Barrier, guard);
        return Operand::ZERO;
    };
    word.append(
        Opcode::BarrierCount.into(),
        None,
        [counted, Operand::ZERO, Operand::ZERO],
        guard,
    );
    word.word(Opcode::Tally, [Operand::ZERO; 3])
}

/// One thread speaks for its warp, while the others wait for it to rejoin them.
fn some_warps(
    word: &Builder,
    address: Operand,
    warps: Operand,
    counted: Option<Operand>,
    waits: bool,
) -> Operand {
    let warp = word.members(Meets::SomeWarps, Operand::ONES, Operand::TRUE);
    let count = counted.map_or(Operand::ZERO, |counted| {
        word.unary(Opcode::PopulationCount, warp.ballot(counted))
    });
    let read = || {
        word.load(
            load_of(4, false, Access::Volatile),
            [address, Operand::ZERO],
            Operand::TRUE,
        )[0]
    };
    let leader = word.first_lane(warp.ballot(Operand::TRUE));
    let state = word.temporary(Class::Word, Operand::ZERO);
    word.effect(Opcode::Fence, Operand::TRUE);
    word.when(word.is_lane(leader), || {
        state.set(read());
        word.repeat(|| {
            let old = state.get();
            let arrived = word.add(word.field(old, 0, TALLY, false), 1);
            let tally = word.add(word.field(old, TALLY, TALLY_BITS, false), count);
            let next_generation = word.add(word.and(old, !0 << GENERATION), 1 << GENERATION);
            let new = word.select(
                word.compare(Compare::Less, false, arrived, warps),
                word.add(word.add(old, 1), word.shift_left(count, TALLY)),
                word.add(next_generation, word.shift_left(tally, LAST_TALLY)),
            );
            state.set(word.word(Opcode::CompareAndSwap, [address, old, new]));
            word.compare(Compare::NotEqual, false, state.get(), old)
        });
        if waits {
            let before = state.get();
            word.repeat(|| {
                state.set(read());
                word.is_zero(word.shift_right(word.xor(state.get(), before), GENERATION, false))
            });
        }
    });
    // This also keeps the sides of the branch from each running on to an exit of their own.
    word.effect(Opcode::Fence, Operand::TRUE);
    word.field(
        warp.gather(state.get(), leader),
        LAST_TALLY,
        TALLY_BITS,
        false,
    )
}

/// Clears the barriers' words, which lie at `offset` in shared memory, when a block starts.
pub(super) fn reset(word: &Builder, offset: u32) {
    // The block may have fewer threads than there are barriers.
    let is_first_warp = word.is_zero(word.special(Special::Warp));
    let guard = word.both(is_first_warp, word.is_lane(Operand::ZERO));
    for start in (0..4 * COUNT).step_by(16) {
        let address = [Operand::ZERO, (SHARED_WINDOW + offset + start).into()];
        word.store(Opcode::Store128.into(), address, &[Operand::ZERO; 4], guard);
    }
    word.effect(Opcode::Barrier, Operand::TRUE);
}

/// `membar` and `fence`. All cores share one order of memory, so every kind is the same.
pub(super) fn fence(context: &mut Context) -> Result<()> {
    if context.has("proxy") {
        context.skip_modifiers();
    } else {
        context.optional("sc acq_rel acquire release");
        context.take(|text| {
            (text == "mbarrier_init" || text.starts_with("sync_restrict::")).then_some(())
        });
        context.required("cta cluster gpu gl sys")?;
        let [] = context.operands()?;
    }
    context.word.effect(Opcode::Fence, context.guard);
    Ok(())
}
