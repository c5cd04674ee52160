//! Shuffles, votes and the other operations across a warp.
//!
//! With a SIMT stack the threads that take part are those that run the instruction together. A
//! member mask never makes one wait. It only leaves out threads, and may differ from thread to
//! thread, as it does when the tiles of a warp all vote at once.
//!
//! Independent threads wait for their members. Those of a shuffle or a vote may be at another one,
//! so each thread puts its part where all of them do, waits, reads the others', and waits again.

use heddle_isa::abi::{CANONICAL_NAN, WARP_SIZE};
use heddle_isa::{Compare, Opcode, Special};

use super::builder::Builder;
use super::compare::pair;
use super::context::Context;
use super::number::Number;
use super::types::{Kind, Type};
use crate::error::Result;
use crate::ir::{Access, Class, Operand, Operation};

impl Builder {
    pub fn ballot(&self, predicate: Operand) -> Operand {
        self.unary(Opcode::Ballot, predicate)
    }

    pub fn any(&self, predicate: Operand) -> Operand {
        self.predicate(Opcode::VoteAny, [predicate, Operand::ZERO, Operand::ZERO])
    }

    /// `value` of thread `lane mod 32`.
    pub fn gather(&self, value: Operand, lane: Operand) -> Operand {
        self.binary(Opcode::Shuffle, value, lane)
    }

    /// Makes independent threads wait until the members in `mask` have all come to such a wait.
    pub fn wait_for(&self, mask: Operand, guard: Operand) {
        if self.makes_waits() {
            let sources = [Operand::ZERO, mask, Operand::ZERO];
            self.append(Opcode::Synchronize.into(), None, sources, guard);
        }
    }

    /// A shuffle or a peek among the members in the third source. `emit` adds the first wait.
    fn exchange(&self, opcode: Opcode, sources: [Operand; 3], guard: Operand) -> Operand {
        let operation = Operation {
            access: Access::Volatile,
            ..opcode.into()
        };
        let result = self.append(operation, Some(Class::Word), sources, guard);
        self.wait_for(sources[2], guard);
        result
    }

    /// The lowest lane in `mask`, or 32 if there is none.
    pub fn first_lane(&self, mask: Operand) -> Operand {
        self.unary(Opcode::LeadingZeros, self.unary(Opcode::BitReverse, mask))
    }

    pub fn is_lane(&self, lane: Operand) -> Operand {
        self.compare(Compare::Equal, false, self.special(Special::Lane), lane)
    }
}

/// The threads of `mask` that run the instruction, and for which `predicate` holds.
fn members(context: &Context, predicate: Operand, mask: Operand) -> Operand {
    let word = context.word;
    let predicate = word.both(predicate, context.guard);
    word.and(word.ballot(predicate), mask)
}

/// `value` of thread `lane`, word by word.
fn gather(context: &Context, value: Number, lane: Operand) -> Number {
    let gather = |value| context.word.gather(value, lane);
    Number {
        low: gather(value.low),
        high: value.high.map(gather),
    }
}

/// `shfl`
pub(super) fn shuffle(context: &mut Context) -> Result<()> {
    let (has_mask, mode) = (context.flag("sync"), context.required("up down bfly idx")?);
    let ty = context.ty("b32")?;
    let ([d, a, b, c], mask) = context.operands_and(has_mask)?;
    let mask = mask.map_or(Ok(Operand::ONES), |mask| context.read_word(mask))?;
    let (word, a) = (context.word, context.read(a, ty)?.low);
    let (b, c) = (word.and(context.read_word(b)?, 31), context.read_word(c)?);

    let lane = word.special(Special::Lane);
    let segment = word.field(c, 8, 5, false);
    let (first, within) = (word.and(lane, segment), word.xor(segment, 31));
    let clamp = word.and(c, within);
    let count = word.add(clamp, 1);
    let source = match mode {
        "up" => word.subtract(lane, b),
        "down" => word.add(lane, b),
        "bfly" => word.xor(lane, b),
        _ => word.or(first, word.and(b, within)),
    };
    let in_range = match mode {
        "up" => word.compare(
            Compare::GreaterOrEqual,
            true,
            source,
            word.add(first, clamp),
        ),
        // Without the segment's bits, which both sides share, the usual clamp decides it at once.
        "idx" => word.compare(Compare::Less, false, word.and(b, within), count),
        _ => word.compare(Compare::Less, false, source, word.add(first, count)),
    };
    let (d, p) = pair(d);
    let source = word.select(in_range, source, lane);
    let mut value = match has_mask && word.makes_waits() {
        true => word.exchange(Opcode::Shuffle, [a, source, mask], context.guard),
        false => word.gather(a, source),
    };
    if mask != Operand::ONES {
        // PTX leaves this open, but the reductions among NVIDIA's samples count on the zero.
        let present = word.or(mask, word.ballot(context.guard));
        let absent = word.and(word.xor(present, Operand::ONES), word.shift_left(1, source));
        value = word.select(word.is_zero(absent), value, Operand::ZERO);
    }
    context.write(d, ty, value)?;
    p.map_or(Ok(()), |p| context.write(p, Type::PREDICATE, in_range))
}

/// `vote`
pub(super) fn vote(context: &mut Context) -> Result<()> {
    let (has_mask, mode) = (
        context.flag("sync"),
        context.required("all any uni ballot")?,
    );
    let ty = context.ty(if mode == "ballot" { "b32" } else { "pred" })?;
    let ([d, a], mask) = context.operands_and(has_mask)?;
    let mask = mask.map_or(Ok(Operand::ONES), |mask| context.read_word(mask))?;
    let (word, a) = (context.word, context.condition(a)?);
    let waits = has_mask && word.makes_waits();
    let members = |predicate| match waits {
        true => {
            let sources = [predicate, Operand::ZERO, mask];
            word.and(word.exchange(Opcode::Peek, sources, context.guard), mask)
        }
        false => members(context, predicate, mask),
    };
    let any = |predicate| match mask {
        Operand::ONES if !waits => word.any(word.both(predicate, context.guard)),
        _ => !word.is_zero(members(predicate)),
    };
    let result = match mode {
        "ballot" => members(a),
        "any" => any(a),
        "all" => !any(!a),
        _ => !word.both(any(a), any(!a)),
    };
    context.write(d, ty, result)
}

/// `activemask`
pub(super) fn active_mask(context: &mut Context) -> Result<()> {
    let ty = context.ty("b32")?;
    let [d] = context.operands()?;
    context.write(d, ty, members(context, Operand::TRUE, Operand::ONES))
}

/// `elect` picks the lowest member.
pub(super) fn elect(context: &mut Context) -> Result<()> {
    context.required("sync")?;
    let [destination, mask] = context.operands()?;
    let (d, Some(p)) = pair(destination) else {
        return Err(context.error("needs two results, as in `d|p`"));
    };
    let (word, mask) = (context.word, context.read_word(mask)?);
    word.wait_for(mask, context.guard);
    let leader = word.first_lane(members(context, Operand::TRUE, mask));
    context.write(d, Type::U32, leader)?;
    context.write(p, Type::PREDICATE, word.is_lane(leader))
}

/// `match`
pub(super) fn match_values(context: &mut Context) -> Result<()> {
    context.required("sync")?;
    let (mode, ty) = (context.required("any all")?, context.ty("b32 b64")?);
    let [d, a, mask] = context.operands()?;
    let (word, a, mask) = (context.word, context.read(a, ty)?, context.read_word(mask)?);
    word.wait_for(mask, context.guard);
    let matches_first_of = |threads| {
        let theirs = gather(context, a, word.first_lane(threads));
        context.number.compare(Compare::Equal, false, a, theirs)
    };
    if mode == "all" {
        let threads = members(context, Operand::TRUE, mask);
        let agree = word.is_zero(members(context, !matches_first_of(threads), mask));
        let (d, p) = pair(d);
        context.write(d, Type::U32, word.select(agree, threads, 0))?;
        return p.map_or(Ok(()), |p| context.write(p, Type::PREDICATE, agree));
    }
    // A round for each distinct value.
    let peers = word.temporary(Class::Word, Operand::ZERO);
    word.when(context.guard, || {
        let left = word.temporary(Class::Word, word.ballot(Operand::TRUE));
        word.repeat(|| {
            let same = matches_first_of(left.get());
            let mut group = word.ballot(same);
            if word.makes_waits() {
                // Threads that began the loop apart may have met in it.
                group = word.and(group, left.get());
            }
            peers.set_if(same, group);
            left.set(word.xor(left.get(), group));
            !word.is_zero(left.get())
        });
    });
    context.write(d, Type::U32, word.and(peers.get(), mask))
}

/// `redux`
pub(super) fn reduce(context: &mut Context) -> Result<()> {
    context.required("sync")?;
    let name = context.required("add min max and or xor")?;
    let ty = context.ty(match name {
        "add" => "u32 s32",
        "min" | "max" => "u32 s32 f32",
        _ => "b32",
    })?;
    let is_float = ty.kind == Kind::Float;
    let (absolute, keeps_nan) = (
        is_float && context.flag("abs"),
        is_float && context.flag("NaN"),
    );
    let operation = match (name, is_float) {
        ("add", _) => Opcode::Add.into(),
        ("and", _) => Opcode::And.into(),
        ("or", _) => Opcode::Or.into(),
        ("xor", _) => Opcode::Xor.into(),
        ("min", true) => Opcode::FloatMinimum.into(),
        (_, true) => Opcode::FloatMaximum.into(),
        ("min", false) => Operation::with_sign(Opcode::Minimum, ty.signed()),
        (_, false) => Operation::with_sign(Opcode::Maximum, ty.signed()),
    };
    let [d, a, mask] = context.operands()?;
    let (word, a, mask) = (
        context.word,
        context.read(a, ty)?.low,
        context.read_word(mask)?,
    );
    word.wait_for(mask, context.guard);
    let magnitude = word.and(a, i32::MAX as u32);
    let total = word.temporary(Class::Word, if absolute { magnitude } else { a });
    word.when(context.guard, || {
        let threads = word.and(word.ballot(Operand::TRUE), mask);
        total.set(fold(word, operation, total.get(), threads));
    });
    let mut total = total.get();
    if is_float {
        // The NaN of a thread on its own has been through no operation yet.
        total = word.binary(operation, total, CANONICAL_NAN);
    }
    if keeps_nan {
        let is_nan = word.compare(Compare::Greater, false, magnitude, f32::INFINITY.to_bits());
        total = word.select(
            word.is_zero(members(context, is_nan, mask)),
            total,
            CANONICAL_NAN,
        );
    }
    context.write(d, ty, total)
}

/// Combines `value` across `threads`, whichever they are, by pointer jumping: each thread points to
/// the next one above, and in every round takes in that one's total and its pointer. The last
/// points to itself plus 32, which a shuffle takes for itself.
fn fold(word: &Builder, operation: Operation, mut value: Operand, threads: Operand) -> Operand {
    let lane = word.special(Special::Lane);
    let above = word.and(threads, word.shift_left(!1, lane));
    let mut next = word.select(
        word.is_zero(above),
        word.add(lane, WARP_SIZE),
        word.first_lane(above),
    );
    for _ in 0..WARP_SIZE.ilog2() {
        let combined = word.binary(operation, value, word.gather(value, next));
        value = word.select(
            word.compare(Compare::Less, false, next, WARP_SIZE),
            combined,
            value,
        );
        next = word.gather(next, next);
    }
    word.gather(value, word.first_lane(threads))
}
