//! Algebraic identities: cheaper ways to get the result of one instruction.

use std::cmp::Ordering;

use heddle_isa::{Combine, Compare, Opcode};

use super::evaluate::{evaluate, possible_ones};
use crate::ir::Operand::Immediate;
use crate::ir::{Access, Class, Instruction, Operand, Operation, Value, holds, mirrored};

const ZERO: Operand = Operand::ZERO;

pub(super) enum Simpler {
    /// The result is this operand, and the instruction is not needed.
    Same(Operand),
    Rewrite(Operation, [Operand; 3]),
}
use Simpler::{Rewrite, Same};

fn binary(operation: impl Into<Operation>, a: Operand, b: impl Into<Operand>) -> Simpler {
    Rewrite(operation.into(), [a, b.into(), ZERO])
}

/// What is known about the values that have been defined so far.
pub(super) struct Facts {
    definitions: Vec<Option<(Operation, [Operand; 3])>>,
    ones: Vec<u32>,
}

impl Facts {
    pub fn new(values: usize) -> Self {
        Self {
            definitions: vec![None; values],
            ones: vec![u32::MAX; values],
        }
    }

    /// Nothing is known of a guarded result, which may be anything where the guard fails.
    pub fn learn(&mut self, result: Value, instruction: &Instruction) {
        if instruction.guard == Operand::TRUE {
            self.definitions[result.index()] = Some((instruction.operation, instruction.sources));
            self.ones[result.index()] = self.result_ones(instruction);
        }
    }

    fn result_ones(&self, instruction: &Instruction) -> u32 {
        let [a, b, _] = instruction.sources;
        // `n - (n & 3)` is how a count is rounded down for an unrolled loop. It comes negated too.
        let cancelled = |whole, part| match self.made_by(Opcode::And, part) {
            Some([same, Immediate(mask), _]) if same == whole => mask.trailing_ones(),
            _ => 0,
        };
        let zeros = match instruction.opcode() {
            Opcode::Subtract => cancelled(a, b).max(cancelled(b, a)),
            _ => 0,
        };
        let ones = [self.ones(a), self.ones(b)];
        possible_ones(instruction.operation, ones, b.immediate()) & u32::MAX.unbounded_shl(zeros)
    }

    /// The bits that may be set, which is also the greatest that the word can be.
    pub fn ones(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Value(value) => self.ones[value.index()],
            Immediate(bits) => bits,
            _ => u32::MAX,
        }
    }

    fn definition(&self, operand: Operand) -> Option<(Operation, [Operand; 3])> {
        self.definitions[operand.value()?.index()]
    }

    /// The sources of `operand`, if it is the result of `opcode`.
    fn made_by(&self, opcode: Opcode, operand: Operand) -> Option<[Operand; 3]> {
        self.definition(operand)
            .filter(|(operation, _)| operation.opcode == opcode)
            .map(|(_, sources)| sources)
    }

    /// How many of the bits below the sign are certain to equal it.
    fn sign_copies(&self, operand: Operand) -> u32 {
        match self.definition(operand) {
            Some((
                Operation {
                    opcode: Opcode::LoadS8,
                    ..
                },
                _,
            )) => 24,
            Some((
                Operation {
                    opcode: Opcode::LoadS16,
                    ..
                },
                _,
            )) => 16,
            Some((
                Operation {
                    opcode: Opcode::ShiftRight,
                    signed: true,
                    ..
                },
                [_, Immediate(count), _],
            )) => count.min(31),
            _ => self.ones(operand).leading_zeros().saturating_sub(1),
        }
    }

    /// Whether a float is a normal positive constant plus some squares, as a softened distance is.
    fn is_above_subnormals(&self, operand: Operand) -> bool {
        const MOST_SQUARES: usize = 4;
        let without_square = |sum: &Operand| {
            let (operation, [a, b, c]) = self.definition(*sum)?;
            (operation == Opcode::FloatMultiplyAdd.into() && a == b).then_some(c)
        };
        let mut sums = std::iter::successors(Some(operand), without_square).take(MOST_SQUARES + 1);
        sums.any(|it| {
            it.immediate()
                .is_some_and(|bits| f32::from_bits(bits) >= f32::MIN_POSITIVE)
        })
    }

    /// One step towards the simplest form of an instruction whose result has this class.
    pub fn simpler(&self, instruction: &Instruction, class: Class) -> Option<Simpler> {
        let Instruction {
            operation,
            sources: [a, b, c],
            ..
        } = *instruction;
        if operation.access == Access::Parameter {
            return a
                .immediate()
                .filter(|offset| offset % 4 == 0)
                .map(|offset| Same(Operand::Constant(offset)));
        }
        if let [Immediate(a), Immediate(b), Immediate(c)] = [a, b, c] {
            return evaluate(operation, class, [a, b, c]).map(|result| Same(result.into()));
        }
        if operation.commutes() && a > b {
            return Some(Rewrite(operation, [b, a, c]));
        }
        match class {
            Class::Word if self.result_ones(instruction) == 0 => Some(Same(ZERO)),
            Class::Word => (self.arithmetic(operation, [a, b, c]))
                .or_else(|| self.shift(operation, [a, b, c]))
                .or_else(|| self.select(operation, [a, b, c])),
            Class::Predicate if operation.opcode == Opcode::SetPredicate => {
                self.comparison(operation, [a, b, c])
            }
            // This is how a special function tests for a subnormal operand.
            Class::Predicate if operation.opcode == Opcode::FloatSetPredicate => {
                let is_zero_test =
                    operation.compare == Compare::Equal && !operation.unordered && b == ZERO;
                (is_zero_test
                    && c == Operand::TRUE
                    && operation.combine == Combine::And
                    && self.is_above_subnormals(a))
                .then_some(Same(Operand::FALSE))
            }
            Class::Predicate => predicate_logic(operation, [a, b, c]),
        }
    }

    fn arithmetic(&self, operation: Operation, [a, b, c]: [Operand; 3]) -> Option<Simpler> {
        use Opcode::*;
        Some(match (operation.opcode, b) {
            (Add | Or | Xor, ZERO) => Same(a),
            (And | Or | Minimum | Maximum, _) if a == b => Same(a),
            (Subtract | Xor, _) if a == b => Same(ZERO),
            (Subtract, Immediate(bits)) => binary(Add, a, bits.wrapping_neg()),
            (AddCarry, _) if c == Operand::FALSE => binary(Add, a, b),
            (SubtractBorrow, _) if c == Operand::FALSE => binary(Subtract, a, b),
            (Multiply, Operand::ONES) => binary(Subtract, ZERO, a),
            (Multiply, Immediate(bits)) if bits.is_power_of_two() => {
                binary(ShiftLeft, a, bits.ilog2())
            }
            (MultiplyHigh, ZERO) => Same(ZERO),
            (MultiplyHigh, Immediate(bits @ ..0x8000_0000)) if bits.is_power_of_two() => binary(
                Operation::with_sign(ShiftRight, operation.signed),
                a,
                32 - bits.ilog2(),
            ),
            (Or, Operand::ONES) => Same(b),
            // A sum can become part of an address or of a `lea`.
            (Or, _) if self.ones(a) & self.ones(b) == 0 => binary(Add, a, b),
            (And, Immediate(mask)) if self.ones(a) & !mask == 0 => Same(a),
            (And, Immediate(mask)) => {
                let [inner, earlier, _] = self.made_by(And, a)?;
                binary(And, inner, mask & earlier.immediate()?)
            }
            _ => return None,
        })
    }

    fn shift(&self, operation: Operation, [a, b, c]: [Operand; 3]) -> Option<Simpler> {
        use Opcode::*;
        Some(match (operation.opcode, b) {
            (ShiftLeft | ShiftRight | FunnelRight, ZERO) | (FunnelLeft, Immediate(32..)) => Same(a),
            (FunnelLeft, ZERO) | (FunnelRight, Immediate(32..)) => Same(c),
            (ShiftLeft | ShiftRight, _) if a == ZERO => Same(ZERO),
            (FunnelLeft, _) if a == ZERO => binary(ShiftLeft, c, b),
            (FunnelRight, _) if c == ZERO => binary(ShiftRight, a, b),
            (FunnelLeft, Immediate(count)) if c == ZERO => binary(ShiftRight, a, 32 - count),
            (FunnelRight, Immediate(count)) if a == ZERO => binary(ShiftLeft, c, 32 - count),
            (ShiftRight, _) if operation.signed && self.ones(a) >> 31 == 0 => {
                binary(ShiftRight, a, b)
            }
            // Up and down again is how a narrow value is extended.
            (ShiftRight, Immediate(count)) => match self.made_by(ShiftLeft, a)? {
                [_, up, _] if up != b => return None,
                [inner, ..] if !operation.signed => {
                    binary(And, inner, u32::MAX.unbounded_shr(count))
                }
                [inner, ..] if self.sign_copies(inner) >= count => Same(inner),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn select(&self, operation: Operation, [a, b, condition]: [Operand; 3]) -> Option<Simpler> {
        let nested = |arm| {
            self.made_by(Opcode::Select, arm)
                .filter(|sources| sources[2] == condition)
        };
        Some(match condition {
            _ if operation.opcode != Opcode::Select => return None,
            Operand::TRUE => Same(a),
            Operand::FALSE => Same(b),
            _ if a == b => Same(a),
            Operand::Not(_) => Rewrite(operation, [b, a, !condition]),
            _ => match (nested(a), nested(b)) {
                (Some([a, ..]), _) => Rewrite(operation, [a, b, condition]),
                (_, Some([_, b, _])) => Rewrite(operation, [a, b, condition]),
                _ => return None,
            },
        })
    }

    fn comparison(&self, operation: Operation, [a, b, c]: [Operand; 3]) -> Option<Simpler> {
        let passes = |order| holds(operation.compare, order);
        let always = |order| Some(Same(u32::from(passes(order)).into()));
        if a == b {
            return always(Ordering::Equal);
        }
        if a.value().is_none() && a > b {
            return Some(Rewrite(
                Operation {
                    compare: mirrored(operation.compare),
                    ..operation
                },
                [b, a, c],
            ));
        }
        let limit = b.immediate()?;
        if !operation.signed && limit > self.ones(a) {
            return always(Ordering::Less);
        }
        let has_a_one = self
            .made_by(Opcode::Or, a)
            .is_some_and(|[_, bits, _]| bits.immediate() > Some(0));
        if has_a_one && limit == 0 && passes(Ordering::Less) == passes(Ordering::Greater) {
            return always(Ordering::Greater);
        }
        let never_negative = !operation.signed || self.ones(a) >> 31 == 0;
        if never_negative && limit == 0 && passes(Ordering::Equal) == passes(Ordering::Greater) {
            return always(Ordering::Equal);
        }
        // Against `rz`, a word of the constant bank can be `b`, and needs no register.
        let against_zero = match (operation.compare, limit) {
            (Compare::Less, 1) => Some(Compare::LessOrEqual),
            (Compare::GreaterOrEqual, 1) => Some(Compare::Greater),
            _ => None,
        };
        if let (Operand::Constant(_), Some(compare)) = (a, against_zero) {
            return Some(Rewrite(
                Operation {
                    compare,
                    ..operation
                },
                [a, ZERO, c],
            ));
        }
        // A predicate that was turned into a number and is now tested again.
        let [if_true, if_false, condition] = self.made_by(Opcode::Select, a)?;
        let outcome =
            |arm: Operand| evaluate(operation, Class::Predicate, [arm.immediate()?, limit, 1]);
        Some(Same(match (outcome(if_true)?, outcome(if_false)?) {
            (1, 0) => condition,
            (0, 1) => !condition,
            (both, _) => both.into(),
        }))
    }
}

fn predicate_logic(operation: Operation, [a, b, c]: [Operand; 3]) -> Option<Simpler> {
    use Opcode::*;
    Some(match (operation.opcode, c) {
        (AddCarry | SubtractBorrow, Operand::FALSE) if b == ZERO => Same(Operand::FALSE),
        (opcode, _) if !matches!(opcode, PredicateAnd | PredicateOr | PredicateXor) => return None,
        _ if a > c => Rewrite(operation, [c, b, a]),
        (PredicateAnd, Operand::TRUE) | (PredicateOr | PredicateXor, Operand::FALSE) => Same(a),
        (PredicateAnd, Operand::FALSE) | (PredicateOr, Operand::TRUE) => Same(c),
        (PredicateXor, Operand::TRUE) => Same(!a),
        (PredicateAnd | PredicateOr, _) if a == c => Same(a),
        (PredicateXor, _) if a == c => Same(Operand::FALSE),
        (PredicateAnd, _) if a == !c => Same(Operand::FALSE),
        (PredicateOr | PredicateXor, _) if a == !c => Same(Operand::TRUE),
        _ => return None,
    })
}
