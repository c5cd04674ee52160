//! Comparison, minimum and maximum.

use heddle_isa::{Compare, Opcode};

use super::Floats;
use crate::ir::Operand;
use crate::lower::number::Number;

impl Floats<'_> {
    /// Whether either is a NaN.
    fn unordered(self, a: Number, b: Number) -> Operand {
        self.word
            .either(self.is_nan(self.classify(a)), self.is_nan(self.classify(b)))
    }

    /// The outcome is `of_nan` if either is a NaN. The two zeros are equal.
    pub(super) fn compare(self, compare: Compare, of_nan: bool, a: Number, b: Number) -> Operand {
        if let Some(outcome) = self.compare_on_unit(compare, of_nan, a, b) {
            return outcome;
        }
        let (word, number) = (self.word, self.number);
        let unordered = self.unordered(a, b);
        let rank = |x: Number| number.increment(self.total_rank(x), word.is_negative(x.top()));
        let outcome = match compare {
            Compare::Never => Operand::FALSE,
            Compare::Always => Operand::TRUE,
            _ => number.compare(compare, true, rank(a), rank(b)),
        };
        if of_nan {
            word.either(outcome, unordered)
        } else {
            word.both(outcome, !unordered)
        }
    }

    /// `a` if it stands to `b` as `wins` says, and otherwise `b`. A number beats a NaN, and -0 is
    /// less than +0.
    pub(super) fn extreme(self, wins: Compare, a: Number, b: Number) -> Number {
        let (word, number) = (self.word, self.number);
        let (first, second) = (self.classify(a), self.classify(b));
        let beats = number.compare(wins, true, self.total_rank(a), self.total_rank(b));
        let takes_first = word.either(word.both(beats, !self.is_nan(first)), self.is_nan(second));
        let result = number.select(takes_first, a, b);
        self.propagate_nan(&[self.classify(result)], result)
    }

    /// A signed integer that rises with `a`. It is -1 for -0, and 0 for +0.
    fn total_rank(self, a: Number) -> Number {
        let sign = self.word.sign(a.top());
        self.number
            .bitwise(Opcode::Xor, self.absolute(a), Number::pair(sign, sign))
    }
}
