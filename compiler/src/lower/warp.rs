//! Shuffles, votes and the other operations across a warp.
//!
//! Each is lowered in two ways. In the plain one, the threads that take part are those that run the
//! instruction together, and a member mask only leaves threads out. It may differ from thread to
//! thread, as it does when the tiles of a warp all vote at once.
//!
//! In the other, threads wait for their members, which may be at another instruction. So each thread
//! puts its part where all of them do, waits, reads the others', and waits again. Independent
//! threads run that as it is, and `meeting` makes it fit a SIMT stack.

use heddle_isa::abi::{CANONICAL_NAN, WARP_SIZE};
use heddle_isa::{Compare, Opcode, Special};

use super::builder::Builder;
use super::compare::pair;
use super::context::Context;
use super::number::Number;
use super::types::{Kind, Type};
use crate::error::Result;
use crate::ir::{Access, Class, Meets, Operand, Operation};
use crate::ptx::ast;

impl Builder {
    pub fn ballot(&self, predicate: Operand) -> Operand {
        self.unary(Opcode::Ballot, predicate)
    }

    pub fn any(&self, predicate: Operand) -> Operand {
        self.predicate(Opcode::VoteAny, [predicate, Operand::ZERO, Operand::ZERO])
    }

    /// The threads of `mask` for which `guard` holds, at an instruction of the kind that `meets` names.
    pub fn members(&self, meets: Meets, mask: Operand, guard: Operand) -> Members<'_> {
        let meets = (meets != Meets::Nothing && self.makes_waits()).then_some(meets);
        Members {
            word: self,
            meets,
            mask,
            guard,
        }
    }

    /// The lowest lane in `mask`, or 32 if there is none.
    pub fn first_lane(&self, mask: Operand) -> Operand {
        self.unary(Opcode::LeadingZeros, self.unary(Opcode::BitReverse, mask))
    }

    pub fn is_lane(&self, lane: Operand) -> Operand {
        self.compare(Compare::Equal, false, self.special(Special::Lane), lane)
    }
}

/// The threads that work together in one instruction.
#[derive(Clone, Copy)]
pub(super) struct Members<'b> {
    word: &'b Builder,
    /// `None` if they do not wait for each other.
    meets: Option<Meets>,
    mask: Operand,
    guard: Operand,
}

impl Members<'_> {
    /// Makes them wait until all have come to such a wait.
    pub fn wait(self) {
        if let Some(meets) = self.meets {
            let operation = Operation {
                meets,
                ..Opcode::Synchronize.into()
            };
            (self.word).append(
                operation,
                None,
                [Operand::ZERO, self.mask, Operand::ZERO],
                self.guard,
            );
        }
    }

    /// A shuffle or a peek. `emit` adds the first wait.
    fn exchange(self, meets: Meets, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let operation = Operation {
            access: Access::Volatile,
            meets,
            ..opcode.into()
        };
        let result =
            (self.word).append(operation, Some(Class::Word), [a, b, self.mask], self.guard);
        Self {
            meets: Some(Meets::Nothing),
            ..self
        }
        .wait();
        result
    }

    /// Those for which `predicate` holds.
    pub fn ballot(self, predicate: Operand) -> Operand {
        let votes = match self.meets {
            Some(meets) => self.exchange(meets, Opcode::Peek, predicate, Operand::ZERO),
            None => self.word.ballot(self.word.both(predicate, self.guard)),
        };
        self.word.and(votes, self.mask)
    }

    /// `value` of thread `lane mod 32`.
    pub fn gather(self, value: Operand, lane: Operand) -> Operand {
        match self.meets {
            Some(meets) => self.exchange(meets, Opcode::Shuffle, value, lane),
            None => self.word.binary(Opcode::Shuffle, value, lane),
        }
    }

    /// The same threads, in code that only those whose guard holds will reach.
    fn unguarded(self) -> Self {
        Self {
            guard: Operand::TRUE,
            ..self
        }
    }
}

/// The members of a `shfl` or a `vote`. Without a mask, as before Volta, they do not wait.
fn members<'c>(
    context: &Context<'c, '_>,
    meets: Meets,
    mask: Option<&ast::Operand>,
) -> Result<Members<'c>> {
    Ok(match mask {
        Some(mask) => {
            let mask = context.read_word(mask)?;
            context.check_mask(mask);
            context.word.members(meets, mask, context.guard)
        }
        None => context
            .word
            .members(Meets::Nothing, Operand::ONES, context.guard),
    })
}

/// `shfl`
pub(super) fn shuffle(context: &mut Context) -> Result<()> {
    let (has_mask, mode) = (context.flag("sync"), context.required("up down bfly idx")?);
    let ty = context.ty("b32")?;
    let ([d, a, b, c], mask) = context.operands_and(has_mask)?;
    let members = members(context, Meets::Shuffle, mask)?;
    let (word, a, mask) = (context.word, context.read(a, ty)?.low, members.mask);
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
    let mut value = members.gather(a, source);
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
    let members = members(context, Meets::Vote, mask)?;
    let (word, a) = (context.word, context.condition(a)?);
    let any = |predicate| match (members.mask, members.meets) {
        (Operand::ONES, None) => word.any(word.both(predicate, context.guard)),
        _ => !word.is_zero(members.ballot(predicate)),
    };
    let result = match mode {
        "ballot" => members.ballot(a),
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
    context.write(
        d,
        ty,
        members(context, Meets::Nothing, None)?.ballot(Operand::TRUE),
    )
}

/// `elect` picks the lowest member.
pub(super) fn elect(context: &mut Context) -> Result<()> {
    context.required("sync")?;
    let [destination, mask] = context.operands()?;
    let (d, Some(p)) = pair(destination) else {
        return Err(context.error("needs two results, as in `d|p`"));
    };
    let word = context.word;
    let leader = word.first_lane(members(context, Meets::Elect, Some(mask))?.ballot(Operand::TRUE));
    context.write(d, Type::U32, leader)?;
    context.write(p, Type::PREDICATE, word.is_lane(leader))
}

/// `match`
pub(super) fn match_values(context: &mut Context) -> Result<()> {
    context.required("sync")?;
    let (mode, ty) = (context.required("any all")?, context.ty("b32 b64")?);
    let [d, a, mask] = context.operands()?;
    let (word, a) = (context.word, context.read(a, ty)?);
    let members = members(context, Meets::Match, Some(mask))?;
    let matches_first_of = |members: Members, threads| {
        let first = word.first_lane(threads);
        let theirs = Vec::from_iter(a.words().into_iter().map(|it| members.gather(it, first)));
        context
            .number
            .compare(Compare::Equal, false, a, Number::from_words(&theirs))
    };
    if mode == "all" {
        let threads = members.ballot(Operand::TRUE);
        let agree = word.is_zero(members.ballot(!matches_first_of(members, threads)));
        let (d, p) = pair(d);
        context.write(d, Type::U32, word.select(agree, threads, 0))?;
        return p.map_or(Ok(()), |p| context.write(p, Type::PREDICATE, agree));
    }
    // A round for each distinct value. Tiles that run together need not wait, and share the rounds.
    let sharing = match members.meets {
        Some(_) => members.unguarded(),
        None => Members {
            mask: Operand::ONES,
            ..members.unguarded()
        },
    };
    let again = Members {
        meets: sharing.meets.map(|_| Meets::Again),
        ..sharing
    };
    let peers = word.temporary(Class::Word, Operand::ZERO);
    word.when(context.guard, || {
        let left = word.temporary(Class::Word, sharing.ballot(Operand::TRUE));
        word.repeat(|| {
            let same = matches_first_of(again, left.get());
            let group = again.ballot(same);
            peers.set_if(same, group);
            left.set(word.xor(left.get(), group));
            !word.is_zero(left.get())
        });
    });
    context.write(d, Type::U32, word.and(peers.get(), members.mask))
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
    let (word, a) = (context.word, context.read(a, ty)?.low);
    let members = members(context, Meets::Reduce, Some(mask))?;
    let magnitude = word.and(a, i32::MAX as u32);
    let total = word.temporary(Class::Word, if absolute { magnitude } else { a });
    word.when(context.guard, || {
        total.set(fold(members.unguarded(), operation, total.get()));
    });
    let mut total = total.get();
    if is_float {
        // The NaN of a thread on its own has been through no operation yet.
        total = word.binary(operation, total, CANONICAL_NAN);
    }
    if keeps_nan {
        let is_nan = word.compare(Compare::Greater, false, magnitude, f32::INFINITY.to_bits());
        total = word.select(word.is_zero(members.ballot(is_nan)), total, CANONICAL_NAN);
    }
    context.write(d, ty, total)
}

/// Combines `value` across the members, whichever they are, by pointer jumping: each thread points to
/// the next one above, and in every round takes in that one's total and its pointer. The last
/// points to itself plus 32, which a shuffle takes for itself.
fn fold(members: Members, operation: Operation, mut value: Operand) -> Operand {
    let (word, threads) = (members.word, members.ballot(Operand::TRUE));
    let lane = word.special(Special::Lane);
    let above = word.and(threads, word.shift_left(!1, lane));
    let mut next = word.select(
        word.is_zero(above),
        word.add(lane, WARP_SIZE),
        word.first_lane(above),
    );
    for _ in 0..WARP_SIZE.ilog2() {
        let combined = word.binary(operation, value, members.gather(value, next));
        value = word.select(
            word.compare(Compare::Less, false, next, WARP_SIZE),
            combined,
            value,
        );
        next = members.gather(next, next);
    }
    members.gather(value, word.first_lane(threads))
}
