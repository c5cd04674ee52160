//! Conversions between f64 and integers, and from f64 to f32 and to integral values.

use heddle_isa::{Compare, Opcode, Rounding};

use super::Floats;
use super::format::{EXTRA_BITS, Format, Unpacked};
use crate::ir::Operand;
use crate::lower::number::Number;
use crate::lower::types::Type;

impl Floats<'_> {
    /// `a` is extended to one word or two.
    pub(super) fn integer_to_float(self, a: Number, signed: bool, rounding: Rounding) -> Number {
        if let Some(double) = self.integer_on_unit(a, signed, rounding) {
            return double;
        }
        let (sign, magnitude) = match signed {
            true => (self.sign(a), self.number.absolute(a)),
            false => (Operand::ZERO, a),
        };
        match magnitude.high {
            Some(_) => self.round(self.whole_number(sign, magnitude), Format::DOUBLE, rounding),
            None => {
                self.pack_exact(self.whole_number(sign, self.number.widen(magnitude.low, false)))
            }
        }
    }

    pub(super) fn float_to_integer(self, a: Number, to: Type, rounding: Rounding) -> Number {
        if to.bits == 32
            && let Some(integer) =
                self.convert_on_unit(Opcode::DoubleToInteger, to.signed(), rounding, a)
        {
            return integer;
        }
        let (word, number) = (self.word, self.number);
        let (is_nan, is_negative) = (self.is_nan(self.classify(a)), word.is_negative(a.top()));
        let parts = self.unpack(a);
        let is_huge = word.compare(Compare::Greater, true, parts.exponent, 63);
        let magnitude = number.select(
            is_huge,
            a.like(u64::MAX),
            self.integer_part(parts, rounding),
        );
        self.clamp_integer(magnitude, is_negative, is_nan, to)
    }

    /// Clamps to the range of `to`. A NaN gives the top bit alone, even for an unsigned type.
    pub(super) fn clamp_integer(
        self,
        magnitude: Number,
        is_negative: Operand,
        is_nan: Operand,
        to: Type,
    ) -> Number {
        let (number, (least, greatest)) = (self.number, to.range());
        let limit = number.select(
            is_negative,
            magnitude.like(-least as u64),
            magnitude.like(greatest as u64),
        );
        let magnitude = number.extreme(Opcode::Minimum, false, magnitude, limit);
        let value = number.select(is_negative, number.negate(magnitude), magnitude);
        number.select(is_nan, value.like(1 << (to.bits - 1)), value)
    }

    pub(super) fn round_to_integral(self, a: Number, rounding: Rounding) -> Number {
        let parts = self.unpack(a);
        let has_fraction = self.word.compare(Compare::Less, true, parts.exponent, 52);
        let unchanged = self.propagate_nan(&[self.classify(a)], a);
        let whole = self.whole_number(parts.sign, self.integer_part(parts, rounding));
        self.number
            .select(has_fraction, self.pack_exact(whole), unchanged)
    }

    /// From f64 to f32.
    pub(super) fn narrow(self, a: Number, rounding: Rounding) -> Number {
        if let Some(single) = self.convert_on_unit(Opcode::DoubleToFloat, false, rounding, a) {
            return single;
        }
        let (number, operand) = (self.number, self.classify(a));
        let payload = self.absolute(number.shift_right(a, EXTRA_BITS.into(), false).low.into());
        let special = self.not_finite(payload, self.sign(a), self.is_nan(operand));
        // A subnormal f64 is so far below every f32 that it need not be normalised.
        let rounded = self.round(self.unpack(a), Format::SINGLE, rounding);
        number.select(self.is_finite(operand), rounded, special)
    }

    /// `.ftz`: a subnormal becomes a zero of its sign.
    pub(super) fn flush(self, a: Number) -> Number {
        let zero = Format::of(a).value(self.sign(a));
        self.number
            .select(self.is_subnormal(self.classify(a)), zero, a)
    }

    /// `.sat`: clamps to the range from +0 to 1. A NaN becomes +0.
    pub(super) fn saturate(self, a: Number) -> Number {
        let (number, format) = (self.number, Format::of(a));
        let one = format.value(format.bias() << format.exponent_start());
        // As unsigned integers, all NaNs and negative numbers lie above infinity.
        let vanishes = number.compare(Compare::Greater, false, a, format.value(format.infinity()));
        number.select(
            vanishes,
            a.like(0),
            number.extreme(Opcode::Minimum, false, a, one),
        )
    }

    /// The f32 that is nearest to `a * 2^exponent`, for a signed integer of two words.
    pub fn scaled_integer(self, a: Number, exponent: Operand) -> Operand {
        let parts = self.normalize(Unpacked {
            sign: self.sign(a),
            exponent: self.word.add(exponent, 63),
            significand: self.number.absolute(a),
        });
        self.round(parts, Format::SINGLE, Rounding::Nearest).low
    }

    fn whole_number(self, sign: Operand, magnitude: Number) -> Unpacked {
        self.normalize(Unpacked {
            sign,
            exponent: 63.into(),
            significand: magnitude,
        })
    }

    /// The magnitude of `a` as an integer, if it is below 2^64.
    fn integer_part(self, a: Unpacked, rounding: Rounding) -> Number {
        self.round_off(a, self.word.subtract(63, a.exponent), rounding)
    }

    /// An infinity, or a quiet NaN with the fraction of `payload`.
    fn not_finite(self, payload: Number, sign: Operand, is_nan: Operand) -> Number {
        let (word, format) = (self.word, Format::of(payload));
        let marks = word.select(
            is_nan,
            format.infinity() | format.quiet(),
            format.infinity(),
        );
        self.with_sign(payload.with_top(word.or(payload.top(), marks)), sign)
    }
}
