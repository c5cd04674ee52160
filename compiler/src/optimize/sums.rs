//! Integer values as sums of multiples of other operands.
//!
//! Words wrap, so such sums obey the laws of a ring exactly, however they overflow.

use heddle_isa::Opcode;
use rustc_hash::FxHashMap;

use crate::ir::Operand::Immediate;
use crate::ir::{Instruction, Operand, Value};

/// A value with more terms than this is not looked into.
const MOST_TERMS: usize = 6;

/// Minus one, as a factor.
pub(super) const NEGATED: u32 = u32::MAX;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Sum {
    /// Values and words of the constant bank, sorted, each with a factor that is not zero.
    pub terms: Vec<(Operand, u32)>,
    pub constant: u32,
}

impl From<Operand> for Sum {
    fn from(operand: Operand) -> Self {
        let (terms, constant) = match operand {
            Immediate(constant) => (Vec::new(), constant),
            _ => (vec![(operand, 1)], 0),
        };
        Self { terms, constant }
    }
}

impl Sum {
    /// `self + factor * other`
    pub fn plus(mut self, factor: u32, other: &Self) -> Self {
        self.constant = (self.constant).wrapping_add(factor.wrapping_mul(other.constant));
        for &(operand, times) in &other.terms {
            let times = times.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&operand, |term| term.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(times),
                Err(at) => self.terms.insert(at, (operand, times)),
            }
        }
        self.terms.retain(|&(_, times)| times != 0);
        self
    }

    pub fn times(&self, factor: u32) -> Self {
        Self::default().plus(factor, self)
    }

    pub fn immediate(&self) -> Option<u32> {
        self.terms.is_empty().then_some(self.constant)
    }
}

/// The sums that the instructions seen so far compute.
#[derive(Default)]
pub(super) struct Sums(FxHashMap<Value, Sum>);

impl Sums {
    /// Returns whether the instruction's result is a sum.
    pub fn learn(&mut self, instruction: &Instruction) -> bool {
        let [a, b, _] = instruction.sources;
        let sum = match (instruction.opcode(), b) {
            _ if instruction.guard != Operand::TRUE => return false,
            (Opcode::Add, _) => self.of(a).plus(1, &self.of(b)),
            (Opcode::Subtract, _) => self.of(a).plus(NEGATED, &self.of(b)),
            (Opcode::Multiply, Immediate(factor)) => self.of(a).times(factor),
            (Opcode::ShiftLeft, Immediate(count @ ..32)) => self.of(a).times(1 << count),
            _ => return false,
        };
        let result = instruction.result.filter(|_| sum.terms.len() <= MOST_TERMS);
        self.0.extend(result.map(|result| (result, sum)));
        result.is_some()
    }

    pub fn of(&self, operand: Operand) -> Sum {
        let known = operand.value().and_then(|value| self.0.get(&value));
        known.cloned().unwrap_or_else(|| operand.into())
    }
}
