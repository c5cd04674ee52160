//! Conversions between f32 and integers, and from f32 to f64.

use heddle_isa::{Compare, Opcode, Rounding, Unit};

use super::{Singles, power_of_two};
use crate::ir::Operand;
use crate::lower::float::Floats;
use crate::lower::float::format::{EXTRA_BITS, Format};
use crate::lower::number::{Number, Numbers};
use crate::lower::types::Type;

impl Singles<'_> {
    /// With only this rounding.
    pub fn rounded(self, rounding: Rounding) -> Self {
        Self {
            rounding,
            ..self.plain()
        }
    }

    /// `a` is extended to one word or two.
    pub fn integer_to_float(self, a: Number, signed: bool) -> Operand {
        let word = self.word;
        let opcode = match signed {
            true => Opcode::SignedToFloat,
            false => Opcode::UnsignedToFloat,
        };
        let convert = |integer| self.rounded(self.rounding).unary(opcode, integer);
        let Some(high) = a.high else {
            return convert(a.low);
        };
        // Shift down until one word holds it, and let bit 0 stand for all that was lost.
        let excess = match signed {
            true => word.xor(
                word.word(Opcode::FunnelLeft, [a.low, 1.into(), high]),
                word.sign(high),
            ),
            false => high,
        };
        let zeros = word.unary(Opcode::LeadingZeros, excess);
        let count = word.subtract(32, zeros);
        let kept = word.word(Opcode::FunnelRight, [a.low, count, high]);
        let sticky = word.binary(Opcode::Minimum, word.shift_left(a.low, zeros), 1);
        word.add(word.shift_left(count, 23), convert(word.or(kept, sticky)))
    }

    /// Clamps to the range of `to`. A NaN gives 0, or the top bit alone of 64.
    pub fn float_to_integer(self, a: Operand, to: Type) -> Number {
        let word = self.word;
        if to.bits == 64 {
            let whole = self.round_to_integral(a);
            let magnitude = self.wide_integer(self.absolute(whole));
            return Floats::new(word).clamp_integer(
                magnitude,
                word.is_negative(whole),
                self.is_nan(a),
                to,
            );
        }
        let opcode = match to.signed() {
            true => Opcode::FloatToSigned,
            false => Opcode::FloatToUnsigned,
        };
        let value = self.unary(opcode, a);
        let (least, greatest) = to.range();
        Number::from(match (to.bits, to.signed()) {
            (32, _) => value,
            (_, true) => word.maximum(word.minimum(value, greatest as u32), least as u32),
            (_, false) => word.binary(Opcode::Minimum, value, greatest as u32),
        })
    }

    /// A whole number that is not negative. Both words saturate together.
    fn wide_integer(self, a: Operand) -> Number {
        let truncating = self.rounded(Rounding::Zero);
        let convert = |x| truncating.unary(Opcode::FloatToUnsigned, x);
        let high = convert(truncating.multiply(a, power_of_two(-32)));
        let taken = truncating.unary(Opcode::UnsignedToFloat, high);
        Number::pair(convert(self.residual(taken, power_of_two(32), a)), high)
    }

    pub fn round_to_integral(self, a: Operand) -> Operand {
        self.unary(Opcode::FloatRound, a)
    }

    /// To f64, which is exact. A NaN keeps its payload and is made quiet.
    pub fn widen(self, a: Operand) -> Number {
        const HEADROOM: u32 = 24;
        const REBIAS: u32 = 1023 - 127;
        let floats = Floats::new(self.word);
        if floats.word.has(Unit::Double) {
            // A multiplication would not keep a NaN's payload.
            let a = self.word.select(
                if self.flush {
                    self.is_tiny(a)
                } else {
                    Operand::FALSE
                },
                floats.sign(a.into()),
                a,
            );
            let double =
                floats.convert_on_unit(Opcode::FloatToDouble, false, Rounding::Nearest, a.into());
            return double.expect("the core has the unit");
        }
        let (word, plain, double) = (self.word, self.plain(), Format::DOUBLE);
        let field = |value: u32| value << double.exponent_start();
        let is_tiny = self.is_tiny(a);
        let magnitude = self.absolute(self.scale_if(is_tiny, a, HEADROOM as i32));
        let moved =
            Numbers(word).shift_left(Number::pair(magnitude, Operand::ZERO), EXTRA_BITS.into());
        let top = word.add(moved.top(), field(REBIAS));
        let amend = |condition, opcode: Opcode, top, bits: u32| {
            word.select(condition, word.binary(opcode, top, bits), top)
        };
        let top = amend(is_tiny, Opcode::Subtract, top, field(HEADROOM));
        let infinity = Format::SINGLE.infinity().into();
        let is_finite = plain.holds(magnitude, Compare::Less, infinity);
        let top = amend(!is_finite, Opcode::Or, top, double.infinity());
        let top = amend(self.is_nan(a), Opcode::Or, top, double.quiet());
        let top = word.select(word.is_zero(magnitude), 0, top);
        floats.with_sign(moved.with_top(top), floats.sign(a.into()))
    }
}
