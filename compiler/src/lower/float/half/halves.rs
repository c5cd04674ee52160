//! Operations on one or two halves in a word: on their unit, or else through f32.
//!
//! An f32 has more than twice the bits of either format, so a sum or a product can be rounded to it
//! first, and the result is the same. A multiply-add is first rounded *to odd*, which has that effect too.

use heddle_isa::abi::{CANONICAL_HALF_NAN, CANONICAL_NAN};
use heddle_isa::{Compare, Opcode, Rounding, Unit};

use crate::ir::{Operand, Operation};
use crate::lower::builder::Builder;
use crate::lower::float::format::SIGN;
use crate::lower::float::single::{Singles, constant, power_of_two};

/// The sign bits of both halves.
pub(super) const SIGNS: u32 = 0x8000_8000;

/// How many more bits of fraction an f32 has than an f16.
const EXTRA_BITS: u32 = 13;

#[derive(Clone, Copy)]
pub(in crate::lower) struct Halves<'b> {
    word: &'b Builder,
    pub brain: bool,
    /// 1 or 2.
    pub count: u32,
}

/// Of the results of rounding down and up, the one whose last bit is set. If they are equal, the second,
/// which has the right sign for a zero.
pub(super) fn to_odd(word: &Builder, round: impl Fn(Rounding) -> Operand) -> Operand {
    let down = round(Rounding::Down);
    word.select(word.is_zero(word.and(down, 1)), round(Rounding::Up), down)
}

impl<'b> Halves<'b> {
    /// `name` is one of [`TYPES`](super::TYPES).
    pub fn named(word: &'b Builder, name: &str) -> Self {
        Self {
            word,
            brain: name.starts_with('b'),
            count: 1 + u32::from(name.ends_with("x2")),
        }
    }

    fn singles(self) -> Singles<'b> {
        Singles::new(self.word)
    }

    fn operation(self, opcode: Opcode) -> Operation {
        Operation {
            brain: self.brain,
            ..opcode.into()
        }
    }

    /// 1 in both halves.
    pub fn ones(self) -> u32 {
        if self.brain { 0x3f80_3f80 } else { 0x3c00_3c00 }
    }

    fn infinity(self) -> u32 {
        if self.brain { 0x7f80 } else { 0x7c00 }
    }

    /// The greatest finite number, as an f32.
    pub(super) fn greatest(self) -> f32 {
        if self.brain {
            f32::from_bits(0x7f7f_0000)
        } else {
            65504.0
        }
    }

    /// Half `index` of `a`, as an f32.
    pub fn widen(self, a: Operand, index: u32) -> Operand {
        let word = self.word;
        if !self.brain && word.has(Unit::Half) {
            return word.unary(Opcode::HalfToFloat, word.shift_right(a, 16 * index, false));
        }
        let raised = word.and(word.shift_left(a, 16 - 16 * index), 0xffff_0000);
        if self.brain {
            return raised;
        }
        // The fields go where an f32 has them, and a multiplication corrects the bias, of subnormals too.
        let moved = word.and(word.shift_right(raised, 16 - EXTRA_BITS, true), 0x8fff_e000);
        let finite = self.singles().multiply(moved, power_of_two(127 - 15));
        let magnitude = word.and(raised, !SIGN);
        let against = |compare| word.compare(compare, false, magnitude, self.infinity() << 16);
        let number = word.select(
            against(Compare::Less),
            finite,
            word.or(moved, f32::INFINITY.to_bits()),
        );
        word.select(against(Compare::Greater), CANONICAL_NAN, number)
    }

    /// Joins an f32 for each half.
    pub fn narrow(self, singles: &[Operand], rounding: Rounding) -> Operand {
        let word = self.word;
        if word.has(Unit::Half) {
            let operation = Operation {
                rounding,
                ..self.operation(Opcode::FloatToHalf)
            };
            return word.binary(
                operation,
                singles[0],
                singles.get(1).copied().unwrap_or(Operand::ZERO),
            );
        }
        self.join(singles.iter().map(|&it| self.round(it, rounding)))
    }

    fn join(self, halves: impl Iterator<Item = Operand>) -> Operand {
        let word = self.word;
        (0..).zip(halves).fold(Operand::ZERO, |sum, (index, half)| {
            word.add(word.shift_left(half, 16 * index), sum)
        })
    }

    fn round(self, a: Operand, rounding: Rounding) -> Operand {
        let (word, singles) = (self.word, self.singles());
        let is_outward = match rounding {
            Rounding::Nearest => Operand::TRUE,
            Rounding::Zero => Operand::FALSE,
            Rounding::Down => word.is_negative(a),
            Rounding::Up => !word.is_negative(a),
        };
        let half = if self.brain {
            let increment = match rounding {
                Rounding::Nearest => word.add(word.field(a, 16, 1, false), 0x7fff),
                _ => word.select(is_outward, 0xffff, 0),
            };
            word.shift_right(word.add(a, increment), 16, false)
        } else {
            // Adding a power of two that is 13 bits larger rounds off the 13 lowest.
            let (least, most) = (2f32.powi(-14).to_bits(), 2f32.powi(16).to_bits());
            let sign = word.and(a, SIGN);
            let magnitude = word.minimum(word.and(a, !SIGN), most);
            let power = word.maximum(word.and(magnitude, f32::INFINITY.to_bits()), least);
            let lever = word.or(word.add(power, EXTRA_BITS << 23), sign);
            let sum = singles
                .rounded(rounding)
                .add(word.or(magnitude, sign), lever);
            let field = word.shift_right(word.subtract(power, least), EXTRA_BITS, false);
            let bits = word.add(word.subtract(sum, lever), field);
            let is_infinite =
                singles.holds(singles.absolute(a), Compare::Equal, constant(f32::INFINITY));
            let limit = word.select(
                word.either(is_outward, is_infinite),
                self.infinity(),
                self.infinity() - 1,
            );
            word.or(word.minimum(bits, limit), word.shift_right(sign, 16, false))
        };
        word.select(singles.is_nan(a), CANONICAL_HALF_NAN, half)
    }

    /// Applies a function of f32 to each half, and rounds to nearest.
    pub fn through_singles<const N: usize>(
        self,
        sources: [Operand; N],
        function: impl Fn([Operand; N]) -> Operand,
    ) -> Operand {
        let results =
            (0..self.count).map(|index| function(sources.map(|it| self.widen(it, index))));
        self.narrow(&Vec::from_iter(results), Rounding::Nearest)
    }

    /// What one of the unit's instructions from `hadd` to `hmax` does.
    pub fn arithmetic(self, opcode: Opcode, sources: [Operand; 3]) -> Operand {
        let (word, singles) = (self.word, self.singles());
        if word.has(Unit::Half) {
            return word.word(self.operation(opcode), sources);
        }
        self.through_singles(sources, |[a, b, c]| match opcode {
            Opcode::HalfAdd => singles.add(a, b),
            Opcode::HalfSubtract => singles.subtract(a, b),
            Opcode::HalfMultiply => singles.multiply(a, b),
            Opcode::HalfMinimum => word.binary(Opcode::FloatMinimum, a, b),
            Opcode::HalfMaximum => word.binary(Opcode::FloatMaximum, a, b),
            _ => to_odd(word, |mode| singles.rounded(mode).multiply_add(a, b, c)),
        })
    }

    /// Whether each half passes.
    pub fn tests(self, compare: Compare, unordered: bool, a: Operand, b: Operand) -> Vec<Operand> {
        let word = self.word;
        let mask = word
            .has(Unit::Half)
            .then(|| self.compare(compare, unordered, a, b));
        let test = |index| match mask {
            Some(mask) => !word.is_zero(word.and(mask, 0xffff_u32 << (16 * index))),
            None => self.singles().compare(
                compare,
                unordered,
                self.widen(a, index),
                self.widen(b, index),
            ),
        };
        (0..self.count).map(test).collect()
    }

    /// All ones in each half that passes.
    pub fn compare(self, compare: Compare, unordered: bool, a: Operand, b: Operand) -> Operand {
        let word = self.word;
        if word.has(Unit::Half) {
            return word.binary(
                Operation {
                    compare,
                    unordered,
                    ..self.operation(Opcode::HalfSet)
                },
                a,
                b,
            );
        }
        self.join(
            self.tests(compare, unordered, a, b)
                .into_iter()
                .map(|it| word.select(it, 0xffff, 0)),
        )
    }

    /// `a`, with a NaN in each half that `mask` has.
    pub fn with_nans(self, a: Operand, mask: Operand) -> Operand {
        let word = self.word;
        word.xor(word.or(a, mask), word.and(mask, SIGNS))
    }

    /// `.ftz`
    pub fn flush(self, a: Operand) -> Operand {
        let word = self.word;
        // An exponent that is not zero carries into the sign's place.
        let fields = word.and(a, self.infinity() * 0x1_0001);
        let is_normal = word.and(word.add(fields, !SIGNS), SIGNS);
        let kept = word.subtract(is_normal, word.shift_right(is_normal, 15, false));
        word.and(a, word.or(kept, SIGNS))
    }

    /// `.sat`: clamps to the range from +0 to 1. A NaN becomes +0.
    pub fn saturate(self, a: Operand) -> Operand {
        let positive = self.arithmetic(Opcode::HalfMaximum, [a, Operand::ZERO, Operand::ZERO]);
        self.arithmetic(
            Opcode::HalfMinimum,
            [positive, self.ones().into(), Operand::ZERO],
        )
    }

    /// `.relu`: a negative number becomes +0. A NaN must be the canonical one, which is positive.
    pub fn rectify(self, a: Operand) -> Operand {
        let word = self.word;
        let negatives = word.multiply(
            word.shift_right(word.and(a, SIGNS), 15, false),
            0xffff.into(),
        );
        word.and(a, word.xor(negatives, Operand::ONES))
    }
}
