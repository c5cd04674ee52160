//! The values of a loop that change by the same amount in every turn, and how many turns it takes.

use heddle_isa::{Compare, Opcode};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BlockId, Class, Function, Instruction, Operand, Terminator, Value, inverted};
use crate::optimize::identities::Facts;
use crate::optimize::loops::{Loop, defined_in};
use crate::optimize::sums::{NEGATED, Sum, Sums};

/// In turn `t`, from 0, it is `start + t * step`. Both can be computed before the loop.
#[derive(Clone, Default)]
pub(super) struct Recurrence {
    pub start: Sum,
    pub step: Sum,
}

/// A loop that goes round again `distance / stride` times, with no remainder.
pub(super) struct Count {
    pub distance: Distance,
    pub stride: u32,
    /// The comparison that ends the loop.
    pub test: Instruction,
}

pub(super) enum Distance {
    Exactly(Sum),
    /// From the first up to the second, or zero if the second is not above it.
    UpTo([Sum; 2]),
}

pub(super) struct Recurrences {
    pub sums: Sums,
    /// The instructions of the spine that compute sums, by their results.
    pub arithmetic: FxHashMap<Value, Instruction>,
    /// The header's parameters that are recurrences, each with its next value.
    pub variables: FxHashMap<Value, (Recurrence, Operand)>,
    inside: FxHashSet<Value>,
}

impl Recurrences {
    pub fn new(function: &Function, it: &Loop, members: &[BlockId]) -> Self {
        let inside = members
            .iter()
            .flat_map(|&id| defined_in(&function.blocks[id]));
        let mut found = Self {
            sums: Sums::default(),
            arithmetic: FxHashMap::default(),
            variables: FxHashMap::default(),
            inside: inside.collect(),
        };
        for instruction in (it.spine.iter()).flat_map(|&id| &function.blocks[id].instructions) {
            if found.sums.learn(instruction) {
                (found.arithmetic).extend(instruction.result.zip(Some(*instruction)));
            }
        }
        let [firsts, nexts] = [it.preheader, it.latch].map(|from| {
            let edges = function.blocks[from].terminator.edges().iter();
            (edges.filter(|edge| edge.target == it.header)).flat_map(|edge| &edge.arguments)
        });
        let parameters = &function.blocks[it.header].parameters;
        for (&parameter, (&first, &next)) in parameters.iter().zip(firsts.zip(nexts)) {
            let step = (found.sums.of(next)).plus(NEGATED, &Operand::Value(parameter).into());
            if function.values.class(parameter) == Class::Word && found.is_invariant(&step) {
                let start = first.into();
                (found.variables).insert(parameter, (Recurrence { start, step }, next));
            }
        }
        found
    }

    fn varies(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|it| self.inside.contains(&it))
    }

    pub fn is_invariant(&self, sum: &Sum) -> bool {
        !sum.terms.iter().any(|&(operand, _)| self.varies(operand))
    }

    pub fn of(&self, operand: Operand) -> Option<Recurrence> {
        let sum = self.sums.of(operand);
        let (mut start, mut step) = (Sum::from(Operand::from(sum.constant)), Sum::default());
        for (term, factor) in sum.terms {
            if self.varies(term) {
                let (variable, _) = self.variables.get(&term.value()?)?;
                start = start.plus(factor, &variable.start);
                step = step.plus(factor, &variable.step);
            } else {
                start = start.plus(factor, &term.into());
            }
        }
        Some(Recurrence { start, step })
    }

    /// When the latch leaves the loop. This is exact even if the counter wraps, so it is not known
    /// for a counter that might step over its limit.
    pub fn count(&self, function: &Function, it: &Loop, facts: &Facts) -> Option<Count> {
        let latch = &function.blocks[it.latch];
        let Terminator::Branch(condition, [taken, _]) = &latch.terminator else {
            return None;
        };
        let again = if taken.target == it.header {
            *condition
        } else {
            !*condition
        };
        let tested = again.value()?;
        let mut spine = (it.spine.iter()).flat_map(|&id| &function.blocks[id].instructions);
        let test = *spine.find(|instruction| instruction.result == Some(tested))?;
        let (Opcode::SetPredicate, [a, b, Operand::TRUE]) = (test.opcode(), test.sources) else {
            return None;
        };
        let compare = match again {
            Operand::Not(_) => inverted(test.operation.compare),
            _ => test.operation.compare,
        };
        let (a, b) = (self.of(a)?, self.of(b)?);
        let (distance, stride) = match compare {
            Compare::NotEqual => until_equal(a, b, facts)?,
            Compare::Less => while_below(a, b)?,
            Compare::Greater => while_below(b, a)?,
            _ => return None,
        };
        Some(Count {
            distance,
            stride,
            test,
        })
    }
}

fn until_equal(a: Recurrence, b: Recurrence, facts: &Facts) -> Option<(Distance, u32)> {
    let closing = a.step.plus(NEGATED, &b.step).immediate()? as i32;
    let gap = b.start.plus(NEGATED, &a.start);
    let (distance, stride) = (gap.times(closing.signum() as u32), closing.unsigned_abs());
    let is_multiple = |&(operand, factor): &(Operand, u32)| {
        let zeros = factor.trailing_zeros() + facts.ones(operand).trailing_zeros();
        stride.is_power_of_two() && zeros >= stride.trailing_zeros()
    };
    (stride != 0 && distance.constant % stride == 0 && distance.terms.iter().all(is_multiple))
        .then_some((Distance::Exactly(distance), stride))
}

fn while_below(low: Recurrence, high: Recurrence) -> Option<(Distance, u32)> {
    let steps = [low.step.immediate()?, high.step.immediate()?];
    matches!(steps, [1, 0] | [0, NEGATED]).then_some((Distance::UpTo([low.start, high.start]), 1))
}
