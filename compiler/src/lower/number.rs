//! Arithmetic on integers of one or two words.
//!
//! The halves of a 64-bit result are computed by separate instructions, and the low half never
//! depends on a high one unless the mathematics does. So when only the low half is wanted, as in
//! an address, removing dead code leaves plain 32-bit arithmetic.

use heddle_isa::{Compare, Opcode, Rounding};

use super::builder::Builder;
use crate::ir::{Operand, Operation};

#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub low: Operand,
    /// `None` for a number of 32 bits or fewer.
    pub high: Option<Operand>,
}

impl From<Operand> for Number {
    fn from(low: Operand) -> Self {
        Self { low, high: None }
    }
}

impl Number {
    pub fn pair(low: Operand, high: Operand) -> Self {
        Self {
            low,
            high: Some(high),
        }
    }

    pub fn constant(value: u64, bits: u32) -> Self {
        Self {
            low: (value as u32).into(),
            high: (bits > 32).then_some(((value >> 32) as u32).into()),
        }
    }

    /// One word or two, the low one first.
    pub fn from_words(words: &[Operand]) -> Self {
        Self {
            low: words[0],
            high: words.get(1).copied(),
        }
    }

    pub fn words(self) -> Vec<Operand> {
        [self.low].into_iter().chain(self.high).collect()
    }

    /// A constant of the same width.
    pub fn like(self, value: u64) -> Self {
        Self::constant(value, self.bits())
    }

    pub fn bits(self) -> u32 {
        if self.high.is_some() { 64 } else { 32 }
    }

    /// The word that holds the sign.
    pub fn top(self) -> Operand {
        self.high.unwrap_or(self.low)
    }

    /// The same number with another top word.
    pub fn with_top(self, top: Operand) -> Self {
        match self.high {
            Some(_) => Self::pair(self.low, top),
            None => top.into(),
        }
    }

    fn highs(self, other: Self) -> Option<(Operand, Operand)> {
        self.high.zip(other.high)
    }

    fn word_by_word(self, other: Self, operation: impl Fn(Operand, Operand) -> Operand) -> Self {
        Self {
            low: operation(self.low, other.low),
            high: self.highs(other).map(|(a, b)| operation(a, b)),
        }
    }
}

/// The builder, for operations on whole [`Number`]s. Both sources have the same width.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'b>(pub &'b Builder);

impl Numbers<'_> {
    /// Extends a word to 64 bits.
    pub fn widen(self, low: Operand, signed: bool) -> Number {
        Number::pair(
            low,
            if signed {
                self.0.sign(low)
            } else {
                Operand::ZERO
            },
        )
    }

    pub fn bitwise(self, opcode: Opcode, a: Number, b: Number) -> Number {
        a.word_by_word(b, |a, b| self.0.binary(opcode, a, b))
    }

    pub fn and(self, a: Number, b: Number) -> Number {
        self.bitwise(Opcode::And, a, b)
    }

    pub fn or(self, a: Number, b: Number) -> Number {
        self.bitwise(Opcode::Or, a, b)
    }

    pub fn is_zero(self, a: Number) -> Operand {
        self.0
            .is_zero(a.high.map_or(a.low, |high| self.0.or(a.low, high)))
    }

    /// Adds one where `condition` holds.
    pub fn increment(self, a: Number, condition: Operand) -> Number {
        self.chain(Opcode::AddCarry, a, a.like(0), condition).0
    }

    pub fn not(self, a: Number) -> Number {
        self.bitwise(Opcode::Xor, a, a.like(u64::MAX))
    }

    pub fn select(self, condition: Operand, a: Number, b: Number) -> Number {
        a.word_by_word(b, |a, b| self.0.select(condition, a, b))
    }

    /// `addc` or `subc` across the words: the result, and the carry or borrow out of it.
    pub fn chain(self, opcode: Opcode, a: Number, b: Number, carry: Operand) -> (Number, Operand) {
        let step = |sources| {
            (
                self.0.word(opcode, sources),
                self.0.predicate(opcode, sources),
            )
        };
        let (low, carry) = step([a.low, b.low, carry]);
        let Some((a_high, b_high)) = a.highs(b) else {
            return (low.into(), carry);
        };
        let (high, carry) = step([a_high, b_high, carry]);
        (Number::pair(low, high), carry)
    }

    pub fn add(self, a: Number, b: Number) -> Number {
        self.chain(Opcode::AddCarry, a, b, Operand::FALSE).0
    }

    pub fn subtract(self, a: Number, b: Number) -> Number {
        self.chain(Opcode::SubtractBorrow, a, b, Operand::FALSE).0
    }

    pub fn negate(self, a: Number) -> Number {
        self.subtract(a.like(0), a)
    }

    pub fn absolute(self, a: Number) -> Number {
        match a.high {
            None => self.extreme(Opcode::Maximum, true, a, self.negate(a)),
            Some(high) => self.select(self.0.is_negative(high), self.negate(a), a),
        }
    }

    /// All 64 bits of the product of two words.
    pub fn product(self, a: Operand, b: Operand, signed: bool) -> Number {
        let low = self.0.multiply(a, b);
        Number::pair(
            low,
            self.0
                .binary(Operation::with_sign(Opcode::MultiplyHigh, signed), a, b),
        )
    }

    /// The low half of the product.
    pub fn multiply(self, a: Number, b: Number) -> Number {
        let word = self.0;
        let Some((a_high, b_high)) = a.highs(b) else {
            return word.multiply(a.low, b.low).into();
        };
        let lows = self.product(a.low, b.low, false);
        let high = word.add(word.multiply(a.low, b_high), lows.top());
        Number::pair(lows.low, word.add(word.multiply(a_high, b.low), high))
    }

    /// The high half of the product.
    pub fn multiply_high(self, a: Number, b: Number, signed: bool) -> Number {
        let Some((a_high, b_high)) = a.highs(b) else {
            return self.product(a.low, b.low, signed).top().into();
        };
        // Long multiplication. A product of two words has room for two more words to be added.
        let plus = |number, word| self.add(number, self.widen(word, false));
        let first = plus(
            self.product(a_high, b.low, false),
            self.product(a.low, b.low, false).top(),
        );
        let second = plus(self.product(a.low, b_high, false), first.low);
        let high = plus(
            plus(self.product(a_high, b_high, false), first.top()),
            second.top(),
        );
        if !signed {
            return high;
        }
        // Read as unsigned, a negative factor is 2^64 too large.
        let excess = |factor: Operand, other| {
            let sign = self.0.sign(factor);
            self.and(other, Number::pair(sign, sign))
        };
        self.subtract(self.subtract(high, excess(a_high, b)), excess(b_high, a))
    }

    /// Counts past the width give zero.
    pub fn shift_left(self, a: Number, count: Operand) -> Number {
        let word = self.0;
        let high = a.high.map(|high| {
            let near = word.word(Opcode::FunnelLeft, [a.low, count, high]);
            let far = word.shift_left(a.low, word.subtract(count, 32));
            word.select(word.compare(Compare::Greater, false, count, 32), far, near)
        });
        Number {
            low: word.shift_left(a.low, count),
            high,
        }
    }

    /// Counts past the width give zero, or the sign.
    pub fn shift_right(self, a: Number, count: Operand, signed: bool) -> Number {
        let word = self.0;
        let Some(high) = a.high else {
            return word.shift_right(a.low, count, signed).into();
        };
        let near = word.word(Opcode::FunnelRight, [a.low, count, high]);
        let far = word.shift_right(high, word.subtract(count, 32), signed);
        let low = word.select(word.compare(Compare::Greater, false, count, 32), far, near);
        Number::pair(low, word.shift_right(high, count, signed))
    }

    pub fn compare(self, compare: Compare, signed: bool, a: Number, b: Number) -> Operand {
        let word = self.0;
        let Some((a_high, b_high)) = a.highs(b) else {
            return word.compare(compare, signed, a.low, b.low);
        };
        let lows = word.compare(compare, false, a.low, b.low);
        let highs = |compare| word.compare(compare, signed, a_high, b_high);
        let strictly = match compare {
            Compare::NotEqual => return word.either(highs(compare), lows),
            Compare::Less | Compare::LessOrEqual => Compare::Less,
            Compare::Greater | Compare::GreaterOrEqual => Compare::Greater,
            _ => return word.both(highs(compare), lows),
        };
        let tied = word.both(highs(Compare::Equal), lows);
        word.either(highs(strictly), tied)
    }

    /// `opcode` is `min` or `max`.
    pub fn extreme(self, opcode: Opcode, signed: bool, a: Number, b: Number) -> Number {
        if a.high.is_none() {
            return self
                .0
                .binary(Operation::with_sign(opcode, signed), a.low, b.low)
                .into();
        }
        let wins = if opcode == Opcode::Minimum {
            Compare::Less
        } else {
            Compare::Greater
        };
        self.select(self.compare(wins, signed, a, b), a, b)
    }

    pub fn leading_zeros(self, a: Number) -> Operand {
        let word = self.0;
        let low = word.unary(Opcode::LeadingZeros, a.low);
        a.high.map_or(low, |high| {
            word.select(
                word.is_zero(high),
                word.add(low, 32),
                word.unary(Opcode::LeadingZeros, high),
            )
        })
    }

    /// The quotient, rounded towards zero, and the remainder. PTX leaves two cases open: dividing
    /// by zero gives all ones with the dividend left over, and `MIN / -1` gives `MIN`.
    pub fn divide(self, a: Number, b: Number, signed: bool) -> (Number, Number) {
        let (quotient, remainder) = if signed {
            let (quotient, remainder) = self.divide_unsigned(self.absolute(a), self.absolute(b));
            let with_sign_of =
                |word, number| self.select(self.0.is_negative(word), self.negate(number), number);
            (
                with_sign_of(self.0.xor(a.top(), b.top()), quotient),
                with_sign_of(a.top(), remainder),
            )
        } else {
            self.divide_unsigned(a, b)
        };
        let by_zero = self.compare(Compare::Equal, false, b, b.like(0));
        (self.select(by_zero, a.like(u64::MAX), quotient), remainder)
    }

    /// Just under 2^32 / `b`, from the special-function pipe.
    fn estimate_reciprocal(self, b: Operand) -> Operand {
        /// Added to a float's bits, this multiplies it by 2^32 and takes off more than its error.
        const SCALE: u32 = (32 << 23) - 8;
        let rounded = |opcode: Opcode, rounding, a| {
            let operation = Operation {
                rounding,
                ..opcode.into()
            };
            self.0.binary(operation, a, Operand::ZERO)
        };
        let divisor = rounded(Opcode::UnsignedToFloat, Rounding::Up, b);
        let scaled = self.0.add(self.0.unary(Opcode::Reciprocal, divisor), SCALE);
        rounded(Opcode::FloatToUnsigned, Rounding::Zero, scaled)
    }

    /// Multiplies by a reciprocal from Newton's method, with no branch for a warp to diverge on.
    ///
    /// For n-bit numbers the reciprocal approaches 2^n / b from below, and each step squares its
    /// relative error. A float's 19 good bits need one step. A power of two, which the compiler can
    /// work out for a constant, is within a half and needs log2(n). Either way the reciprocal ends
    /// short by at most 2, and so does the quotient.
    fn divide_unsigned(self, a: Number, b: Number) -> (Number, Number) {
        let (mut reciprocal, steps) = match b.high {
            None if b.low.immediate().is_none() => (self.estimate_reciprocal(b.low).into(), 1),
            _ => (
                self.shift_left(b.like(1), self.leading_zeros(b)),
                b.bits().ilog2(),
            ),
        };
        let minus_b = self.negate(b);
        for _ in 0..steps {
            let error = self.multiply(minus_b, reciprocal);
            reciprocal = self.add(reciprocal, self.multiply_high(reciprocal, error, false));
        }
        let mut quotient = self.multiply_high(a, reciprocal, false);
        let mut remainder = self.add(a, self.multiply(minus_b, quotient));
        for _ in 0..2 {
            let short = self.compare(Compare::GreaterOrEqual, false, remainder, b);
            quotient = self.increment(quotient, short);
            remainder = self.select(short, self.subtract(remainder, b), remainder);
        }
        (quotient, remainder)
    }
}
