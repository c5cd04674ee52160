//! Addition, multiplication, fused multiply-add, division and square root of f64.
//!
//! Each settles its exceptional cases first, so that its operands' registers come free early.

use heddle_isa::{Compare, Opcode, Rounding};

use super::Floats;
use super::format::{Classified, Format, SIGN, Unpacked};
use super::unit::rounded;
use crate::ir::{Operand, Operation};
use crate::lower::number::Number;

const DOUBLE: Format = Format::DOUBLE;

/// The top word of the NaN that an invalid operation gives.
const INVALID: u32 = 0xfff8_0000;

/// An integer of 128 bits.
#[derive(Clone, Copy)]
struct Wide {
    high: Number,
    low: Number,
}

/// A result that needs no arithmetic, and where it applies.
struct Exception {
    applies: Operand,
    result: Number,
}

impl Floats<'_> {
    /// `a + b`, or `a - b`.
    pub fn add(self, a: Number, b: Number, subtracts: bool, rounding: Rounding) -> Number {
        let operation = Operation {
            negate_c: subtracts,
            ..rounded(Opcode::DoubleAdd, rounding)
        };
        if let Some(sum) = self.on_unit(operation, [Some(a), None, Some(b)]) {
            return sum;
        }
        let (word, number) = (self.word, self.number);
        let operands = [a, b].map(|operand| self.classify(operand));
        let b = if subtracts { self.negate(b) } else { b };
        let opposed = word.is_negative(word.xor(a.top(), b.top()));
        let swaps = number.compare(Compare::Less, false, self.absolute(a), self.absolute(b));
        let (large, small) = (number.select(swaps, b, a), number.select(swaps, a, b));

        let [a_infinite, b_infinite] = operands.map(|operand| self.is_infinite(operand));
        let invalid = word.both(word.both(a_infinite, b_infinite), opposed);
        let exception = self.exception(&operands, Operand::FALSE, invalid, large.top());

        // One place to the right makes room for a carry.
        let (large, small) = (self.unpack(large), self.unpack(small));
        let exponent = word.add(large.exponent, 1);
        let x = number.shift_right(large.significand, 1.into(), false);
        let y = self.shift_right_sticky(small.significand, word.subtract(exponent, small.exponent));
        let significand = number.add(x, number.select(opposed, number.negate(y), y));
        let sum = Unpacked {
            exponent,
            significand,
            ..large
        };
        self.finish(self.sign_zero(sum, opposed, rounding), exception, rounding)
    }

    pub(super) fn multiply(self, a: Number, b: Number, rounding: Rounding) -> Number {
        if let Some(product) = self.on_unit(
            rounded(Opcode::DoubleMultiply, rounding),
            [Some(a), Some(b), None],
        ) {
            return product;
        }
        let word = self.word;
        let sign = word.xor(self.sign(a), self.sign(b));
        let operands = [a, b].map(|operand| self.classify(operand));
        let invalid = self.zero_times_infinity(operands[0], operands[1]);
        let exception = self.exception(
            &operands,
            Operand::FALSE,
            invalid,
            word.or(sign, DOUBLE.infinity()),
        );

        let (a, b) = (self.unpack_normalized(a), self.unpack_normalized(b));
        let exponent = word.add(word.add(a.exponent, b.exponent), 1);
        let product = self.wide_product(a.significand, b.significand);
        let significand = self.sticky(product.high, !self.number.is_zero(product.low));
        self.finish(
            Unpacked {
                sign,
                exponent,
                significand,
            },
            exception,
            rounding,
        )
    }

    /// `a * b + c`, from the whole product.
    pub fn multiply_add(self, a: Number, b: Number, c: Number, rounding: Rounding) -> Number {
        if let Some(sum) = self.on_unit(
            rounded(Opcode::DoubleMultiplyAdd, rounding),
            [a, b, c].map(Some),
        ) {
            return sum;
        }
        let (word, number) = (self.word, self.number);
        let product_sign = word.xor(self.sign(a), self.sign(b));
        let opposed = word.is_negative(word.xor(product_sign, c.top()));
        let exception = {
            let operands @ [a, b, c] = [a, b, c].map(|operand| self.classify(operand));
            let infinite = word.either(self.is_infinite(a), self.is_infinite(b));
            let cancels = word.both(word.both(infinite, self.is_infinite(c)), opposed);
            let invalid = word.either(self.zero_times_infinity(a, b), cancels);
            let infinity = word.select(
                infinite,
                word.or(product_sign, DOUBLE.infinity()),
                c.value.top(),
            );
            self.exception(&operands, Operand::FALSE, invalid, infinity)
        };

        // Each term is halved to make room for a carry, and its exponent is that of bit 127.
        let halve = |factor: Unpacked| number.shift_right(factor.significand, 1.into(), false);
        let (a, b) = (self.unpack_normalized(a), self.unpack_normalized(b));
        let product_exponent = word.add(word.add(a.exponent, b.exponent), 2);
        let product = self.wide_product(a.significand, halve(b));
        let c = self.unpack_normalized(c);
        let addend_exponent = word.add(c.exponent, 1);
        let addend = Wide {
            high: halve(c),
            low: Number::constant(0, 64),
        };

        let exponent = word.maximum(product_exponent, addend_exponent);
        let distance = word.subtract(exponent, word.minimum(product_exponent, addend_exponent));
        let swaps = word.compare(Compare::Less, true, product_exponent, addend_exponent);
        let sign = word.select(swaps, c.sign, product_sign);
        let large = self.wide_select(swaps, addend, product);
        let small =
            self.wide_shift_right_sticky(self.wide_select(swaps, product, addend), distance);

        // Where the exponents are close, the term called small may be the greater.
        let sum = self.wide_add(large, self.wide_negate_if(opposed, small));
        let negative = word.both(opposed, word.is_negative(sum.high.top()));
        let sign = word.select(negative, word.xor(sign, SIGN), sign);
        let sum = self.wide_negate_if(negative, sum);

        // Cancellation may have emptied the high half, so the low half moves up before it is cut.
        let zeros = number.leading_zeros(sum.high);
        let raised = number.shift_right(sum.low, word.subtract(64, zeros), false);
        let high = number.or(number.shift_left(sum.high, zeros), raised);
        let sum = Unpacked {
            sign,
            exponent: word.subtract(exponent, zeros),
            significand: self.sticky(high, !number.is_zero(number.shift_left(sum.low, zeros))),
        };
        self.finish(self.sign_zero(sum, opposed, rounding), exception, rounding)
    }

    pub(super) fn divide(self, a: Number, b: Number, rounding: Rounding) -> Number {
        let word = self.word;
        let sign = word.xor(self.sign(a), self.sign(b));
        let exception = {
            let operands @ [a, b] = [a, b].map(|operand| self.classify(operand));
            let (by_zero, by_infinity) = (self.is_zero(b), self.is_infinite(b));
            let invalid = word.either(
                word.both(self.is_zero(a), by_zero),
                word.both(self.is_infinite(a), by_infinity),
            );
            let top = word.select(by_infinity, sign, word.or(sign, DOUBLE.infinity()));
            self.exception(&operands, by_zero, invalid, top)
        };
        let (a, b) = (self.unpack_normalized(a), self.unpack_normalized(b));
        let exponent = word.subtract(a.exponent, b.exponent);
        let significand = self.divide_significands(a.significand, b.significand);
        self.finish(
            Unpacked {
                sign,
                exponent,
                significand,
            },
            exception,
            rounding,
        )
    }

    pub(super) fn square_root(self, a: Number, rounding: Rounding) -> Number {
        let (word, number) = (self.word, self.number);
        let operand = self.classify(a);
        // Zeros of either sign and infinity are their own roots.
        let (is_zero, is_negative) = (self.is_zero(operand), word.is_negative(a.top()));
        let invalid = word.both(is_negative, !is_zero);
        let exception = self.exception(
            &[operand],
            word.either(is_zero, is_negative),
            invalid,
            a.top(),
        );

        // The root of a power of four is exact, and leaves a fraction from 1/4 to 1.
        let a = self.unpack_normalized(a);
        let is_even = word.and(word.add(a.exponent, 1), 1);
        let fraction = number.shift_right(a.significand, is_even, false);
        let root = Unpacked {
            sign: Operand::ZERO,
            exponent: word.shift_right(a.exponent, 1, true),
            significand: self.root_of_significand(fraction),
        };
        number.select(
            exception.applies,
            exception.result,
            self.round(root, DOUBLE, rounding),
        )
    }

    /// Applies where an operand is not finite, and where `also` holds. The result is an operand's
    /// NaN; or else a new NaN where `invalid` holds; or else the infinity or zero whose top word is `top`.
    fn exception(
        self,
        operands: &[Classified],
        also: Operand,
        invalid: Operand,
        top: Operand,
    ) -> Exception {
        let word = self.word;
        let top = word.select(invalid, INVALID, top);
        Exception {
            applies: operands.iter().fold(also, |applies, &operand| {
                word.either(applies, !self.is_finite(operand))
            }),
            result: self.propagate_nan(operands, DOUBLE.value(top)),
        }
    }

    fn zero_times_infinity(self, a: Classified, b: Classified) -> Operand {
        let pair = |zero, infinity| {
            self.word
                .both(self.is_zero(zero), self.is_infinite(infinity))
        };
        self.word.either(pair(a, b), pair(b, a))
    }

    /// Gives a sum its sign, if terms of opposite signs have left nothing.
    fn sign_zero(self, sum: Unpacked, opposed: Operand, rounding: Rounding) -> Unpacked {
        let zero_sign = if rounding == Rounding::Down { SIGN } else { 0 };
        let cancelled = self
            .word
            .both(opposed, self.number.is_zero(sum.significand));
        Unpacked {
            sign: self.word.select(cancelled, zero_sign, sum.sign),
            ..sum
        }
    }

    fn finish(self, result: Unpacked, exception: Exception, rounding: Rounding) -> Number {
        let rounded = self.round(self.normalize(result), DOUBLE, rounding);
        self.number
            .select(exception.applies, exception.result, rounded)
    }

    fn wide_product(self, a: Number, b: Number) -> Wide {
        Wide {
            high: self.number.multiply_high(a, b, false),
            low: self.number.multiply(a, b),
        }
    }

    fn wide_select(self, condition: Operand, a: Wide, b: Wide) -> Wide {
        Wide {
            high: self.number.select(condition, a.high, b.high),
            low: self.number.select(condition, a.low, b.low),
        }
    }

    fn wide_add(self, a: Wide, b: Wide) -> Wide {
        let (low, carry) = self
            .number
            .chain(Opcode::AddCarry, a.low, b.low, Operand::FALSE);
        let (high, _) = self.number.chain(Opcode::AddCarry, a.high, b.high, carry);
        Wide { high, low }
    }

    fn wide_negate_if(self, condition: Operand, a: Wide) -> Wide {
        let zero = a.low.like(0);
        let (low, borrow) = self
            .number
            .chain(Opcode::SubtractBorrow, zero, a.low, Operand::FALSE);
        let (high, _) = self
            .number
            .chain(Opcode::SubtractBorrow, zero, a.high, borrow);
        self.wide_select(condition, Wide { high, low }, a)
    }

    /// Moves by a whole half first if `count` is that large, and then by the rest.
    fn wide_shift_right_sticky(self, a: Wide, count: Operand) -> Wide {
        let (word, number) = (self.word, self.number);
        let is_far = word.compare(Compare::GreaterOrEqual, false, count, 64);
        let far = Wide {
            high: a.high.like(0),
            low: self.sticky(a.high, !number.is_zero(a.low)),
        };
        let a = self.wide_select(is_far, far, a);
        let count = word.select(is_far, word.subtract(count, 64), count);
        let lowered = number.shift_left(a.high, word.subtract(64, count));
        Wide {
            low: number.or(lowered, self.shift_right_sticky(a.low, count)),
            high: number.shift_right(a.high, count, false),
        }
    }
}
