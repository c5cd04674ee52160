//! Instruction selection: joins simple operations into the machine's compound ones.

use heddle_isa::{Combine, Opcode, Slot};
use rustc_hash::FxHashMap;

use super::peephole::{Producer, Window};
use crate::ir::Operand::{Constant, Immediate};
use crate::ir::{Class, Function, Instruction, Operand, Operation, inverted};

const ZERO: Operand = Operand::ZERO;

/// Joins a sum and its carry, which lowering keeps apart so that either can die alone.
pub(super) fn carries(function: &mut Function) {
    for block in &mut function.blocks {
        let mut sums: FxHashMap<(Opcode, [Operand; 3]), usize> = FxHashMap::default();
        let mut kept: Vec<Instruction> = Vec::with_capacity(block.instructions.len());
        for instruction in block.instructions.drain(..) {
            let opcode = match instruction.opcode() {
                Opcode::Add | Opcode::AddCarry => Some(Opcode::AddCarry),
                Opcode::Subtract | Opcode::SubtractBorrow => Some(Opcode::SubtractBorrow),
                _ => None,
            };
            if let Some((opcode, result)) = opcode.zip(instruction.result) {
                let key = (opcode, instruction.sources);
                if function.values.class(result) == Class::Word {
                    sums.insert(key, kept.len());
                } else if let Some(sum) = sums.remove(&key) {
                    (kept[sum].operation, kept[sum].carry) = (opcode.into(), Some(result));
                    continue;
                }
            }
            kept.push(instruction);
        }
        block.instructions = kept;
    }
}

/// Two additions of immediates become one, and so do two shifts to the left.
pub(super) fn chain(window: &mut Window, second: Instruction) -> Option<Instruction> {
    let (opcode @ (Opcode::Add | Opcode::ShiftLeft), [middle, Immediate(later), _]) =
        (second.opcode(), second.sources)
    else {
        return None;
    };
    let first = window.producer(middle)?;
    let [start, Immediate(earlier), _] = first.instruction.sources else {
        return None;
    };
    let both = match opcode {
        Opcode::Add => earlier.wrapping_add(later),
        _ => earlier.saturating_add(later),
    };
    (first.instruction.opcode() == opcode && first.is_local && !first.is_argument)
        .then(|| second.rewritten(opcode, [start, both.into(), ZERO]))
}

/// The addition that gives an access its base. Looking through a loop's step would keep the old
/// pointer alive beside the new one.
fn base_sum(window: &Window, base: Operand) -> Option<Producer> {
    let sum = window.producer(base);
    sum.filter(|sum| sum.instruction.opcode() == Opcode::Add && !sum.is_argument)
}

/// Moves additions of immediates into an address: `[a + immediate]`.
pub(super) fn offset(window: &mut Window, access: Instruction) -> Option<Instruction> {
    /// How many additions to look through.
    const DEPTH: usize = 8;
    let (mut base, mut offset) = access.address()?;
    for _ in 0..DEPTH {
        match base_sum(window, base).map(|sum| sum.instruction.sources) {
            Some([inner @ Operand::Value(_), Immediate(step), _])
                if access.opcode().takes_immediate(offset.wrapping_add(step)) =>
            {
                (base, offset) = (inner, offset.wrapping_add(step));
            }
            _ => break,
        }
    }
    let [old, _, data] = access.sources;
    (base != old).then(|| access.rewritten(access.operation, [base, offset.into(), data]))
}

/// Forms `[a + constant]` for an index into a pointer parameter, unless their sum is needed anyway.
pub(super) fn pointer(window: &mut Window, access: Instruction) -> Option<Instruction> {
    let (base, 0) = access.address()? else {
        return None;
    };
    let sum = base_sum(window, base).filter(|sum| sum.uses == sum.bare_addresses)?;
    let [index @ Operand::Value(_), pointer @ Constant(_), _] = sum.instruction.sources else {
        return None;
    };
    Some(access.rewritten(access.operation, [index, pointer, access.sources[2]]))
}

fn is_loaded(window: &Window, operand: Operand) -> bool {
    let producer = window.producer(operand).filter(|it| it.is_local);
    producer.is_some_and(|it| it.instruction.opcode().has(Slot::Address))
}

/// `(loaded + x) + y` becomes `loaded + (x + y)`, so that only one addition waits for the load.
pub(super) fn load_last(window: &mut Window, outer: Instruction) -> Option<Instruction> {
    let is_loaded = |it| is_loaded(window, it);
    let [partial, y, _] = outer.sources;
    let inner = window
        .producer(partial)
        .filter(|it| it.is_local && it.uses == 1)?;
    let (loaded, x) = match inner.instruction.sources {
        [a, b, _] if is_loaded(a) => (a, b),
        [a, b, _] => (b, a),
    };
    let are_sums = [outer, inner.instruction]
        .iter()
        .all(|it| it.opcode() == Opcode::Add);
    if !are_sums
        || [loaded, x, y].map(is_loaded) != [true, false, false]
        || !window.is_ready_at(&inner, y)
    {
        return None;
    }
    window.replace(
        &inner,
        inner.instruction.rewritten(Opcode::Add, [x, y, ZERO]),
    );
    Some(outer.rewritten(Opcode::Add, [loaded, partial, ZERO]))
}

/// `((loaded + x) & mask) << s`, the next index into a table, becomes `lea(loaded, x << s) & (mask << s)`.
/// That is as many instructions, but only two of them wait for the load.
pub(super) fn next_index(window: &mut Window, shift: Instruction) -> Option<Instruction> {
    let sole = |operand, opcode| {
        let producer = window
            .producer(operand)
            .filter(|it| it.is_local && it.uses == 1);
        producer
            .filter(|it| it.instruction.opcode() == opcode && it.instruction.guard == Operand::TRUE)
    };
    let (Opcode::ShiftLeft, [index, Immediate(count @ ..32), _]) = (shift.opcode(), shift.sources)
    else {
        return None;
    };
    let masking = sole(index, Opcode::And)?;
    let [total, mask, _] = masking.instruction.sources;
    let (sum, mask) = (sole(total, Opcode::Add)?, mask.immediate()?);
    let [a, b, _] = sum.instruction.sources;
    let (loaded, x) = match [a, b].map(|it| is_loaded(window, it)) {
        [true, false] if b.value().is_some() => (a, b),
        [false, true] if a.value().is_some() => (b, a),
        _ => return None,
    };
    let scaling = Operation {
        shift: count as u8,
        ..Opcode::ShiftAdd.into()
    };
    window.replace(
        &sum,
        sum.instruction
            .rewritten(Opcode::ShiftLeft, [x, count.into(), ZERO]),
    );
    window.replace(
        &masking,
        masking
            .instruction
            .rewritten(scaling, [loaded, total, ZERO]),
    );
    Some(shift.rewritten(Opcode::And, [index, (mask << count).into(), ZERO]))
}

/// An addition takes in the shift, multiplication or selection of 1 and 0 that feeds it.
pub(super) fn arithmetic(window: &mut Window, sum: Instruction) -> Option<Instruction> {
    let [a, b, _] = sum.sources;
    let absorb = |(term, addend): (Operand, Operand)| {
        // With two uses, two fused instructions still replace three.
        let term = window.producer(term);
        let term = term.filter(|term| term.is_local && term.uses <= 2)?;
        let (operation, sources) = (term.instruction.operation, term.instruction.sources);
        let [x, y, z] = sources;
        match (operation.opcode, sources) {
            (Opcode::ShiftLeft, [Operand::Value(_), Immediate(count @ ..32), _]) => {
                Some(sum.rewritten(
                    Operation {
                        shift: count as u8,
                        ..Opcode::ShiftAdd.into()
                    },
                    [x, addend, ZERO],
                ))
            }
            _ if !addend.is_register() => None,
            (Opcode::Multiply, _) => Some(sum.rewritten(Opcode::MultiplyAdd, [x, y, addend])),
            (Opcode::MultiplyHigh, _) => Some(sum.rewritten(
                Operation::with_sign(Opcode::MultiplyHighAdd, operation.signed),
                [x, y, addend],
            )),
            (Opcode::Select, [Immediate(1), ZERO, _]) => {
                Some(sum.rewritten(Opcode::AddCarry, [addend, ZERO, z]))
            }
            (Opcode::Select, [ZERO, Immediate(1), _]) => {
                Some(sum.rewritten(Opcode::AddCarry, [addend, ZERO, !z]))
            }
            _ => None,
        }
    };
    (sum.opcode() == Opcode::Add).then(|| [(b, a), (a, b)].into_iter().find_map(absorb))?
}

/// A float operation takes in the flipping of a source's sign bit.
pub(super) fn negation(window: &mut Window, float: Instruction) -> Option<Instruction> {
    const SIGN: u32 = 1 << 31;
    let mut operation = float.operation;
    if !operation.opcode.has(Slot::NegateA) {
        return None;
    }
    let mut sources = float.sources;
    let [a, b, c] = sources.each_mut().map(|source| {
        let flip = window.producer(*source).map(|flip| flip.instruction);
        match flip.map(|flip| (flip.opcode(), flip.sources)) {
            Some((Opcode::Xor, [inner, Immediate(SIGN), _])) => *source = inner,
            _ => return false,
        }
        true
    });
    operation.negate_a ^= a;
    operation.negate_c ^= c;
    match operation.opcode {
        Opcode::FloatAdd if b => operation.opcode = Opcode::FloatSubtract,
        Opcode::FloatSubtract if b => operation.opcode = Opcode::FloatAdd,
        _ => operation.negate_a ^= b,
    }
    (a || b || c).then(|| float.rewritten(operation, sources))
}

/// `and.pred` or `or.pred` of a comparison becomes a `setp` that combines.
pub(super) fn comparison(window: &mut Window, logic: Instruction) -> Option<Instruction> {
    let combine = match logic.opcode() {
        Opcode::PredicateAnd => Combine::And,
        Opcode::PredicateOr => Combine::Or,
        _ => return None,
    };
    let [a, _, b] = logic.sources;
    [(b, a), (a, b)].into_iter().find_map(|(compared, other)| {
        let Instruction {
            mut operation,
            sources: [x, y, z],
            ..
        } = window
            .producer(compared)
            .filter(|test| test.is_local && test.uses == 1)?
            .instruction;
        let is_float = operation.opcode == Opcode::FloatSetPredicate;
        let compares = is_float || operation.opcode == Opcode::SetPredicate;
        if !compares || operation.combine != Combine::And || z != Operand::TRUE {
            return None;
        }
        if let Operand::Not(_) = compared {
            operation.compare = inverted(operation.compare);
            operation.unordered ^= is_float;
        }
        Some(logic.rewritten(
            Operation {
                combine,
                ..operation
            },
            [x, y, other],
        ))
    })
}

/// `sel` between a new result and an old value becomes a guarded instruction. If the result can
/// have the old value's register, the selection then costs nothing.
pub(super) fn guard(window: &mut Window, select: Instruction) -> Option<Instruction> {
    if select.opcode() != Opcode::Select {
        return None;
    }
    let [a, b, condition] = select.sources;
    [(a, b, condition), (b, a, !condition)]
        .into_iter()
        .find_map(|(new, old, guard)| {
            let producer = window
                .producer(new)
                .filter(|new| new.is_local && new.uses == 1)?;
            let source = producer.instruction;
            let guarded = Instruction {
                guard,
                otherwise: Some(old),
                ..source
            };
            if source.otherwise.is_some() {
                None
            } else if source.operation.is_pure() {
                Some(Instruction {
                    result: select.result,
                    ..guarded
                })
            } else if source
                .opcode()
                .access_bytes()
                .is_some_and(|bytes| bytes <= 4)
                && source.guard == guard
                && window.is_ready_at(&producer, old)
            {
                // A load must stay where it is. It takes over the result, and leaves the `sel` dead.
                window.replace(
                    &producer,
                    Instruction {
                        result: select.result,
                        ..guarded
                    },
                );
                Some(Instruction {
                    result: source.result,
                    ..select.rewritten(Opcode::Move, [ZERO; 3])
                })
            } else {
                None
            }
        })
}

/// Arithmetic on the result of a guarded load takes the load's guard. In the other threads its result
/// would be as arbitrary as its source, and the core skips the beats in which no thread executes.
pub(super) fn inherit_guard(window: &mut Window, user: Instruction) -> Option<Instruction> {
    use Opcode::*;
    let passes_on = matches!(
        user.opcode(),
        Add | Subtract | Xor | FloatAdd | FloatSubtract | FloatMultiply | FloatMultiplyAdd
    );
    if !passes_on || user.guard != Operand::TRUE {
        return None;
    }
    let producers = user
        .sources
        .into_iter()
        .filter_map(|it| window.producer(it));
    let mut sources = producers.filter(|it| it.is_local).map(|it| it.instruction);
    let guard = sources
        .find(|it| it.guard != Operand::TRUE && it.otherwise.is_none())?
        .guard;
    Some(Instruction { guard, ..user })
}
