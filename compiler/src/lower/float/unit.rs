//! f64 on the FP64 unit. A function here gives `None` if the core has none.

use heddle_isa::{Compare, Opcode, Rounding, Unit};

use super::Floats;
use crate::ir::{Operand, Operation};
use crate::lower::number::Number;

pub(super) fn rounded(opcode: Opcode, rounding: Rounding) -> Operation {
    Operation {
        rounding,
        ..opcode.into()
    }
}

impl Floats<'_> {
    /// The sources are `a`, `b` and `c`.
    pub(super) fn on_unit(
        self,
        operation: Operation,
        sources: [Option<Number>; 3],
    ) -> Option<Number> {
        self.word.has(Unit::Double).then(|| {
            let [a, b, c] = sources.map(|it| it.map(Number::words).unwrap_or_default());
            Number::from_words(&self.word.runs(operation, [&a, &b, &c], Operand::TRUE))
        })
    }

    pub(super) fn convert_on_unit(
        self,
        opcode: Opcode,
        signed: bool,
        rounding: Rounding,
        a: Number,
    ) -> Option<Number> {
        self.on_unit(
            Operation {
                signed,
                ..rounded(opcode, rounding)
            },
            [Some(a), None, None],
        )
    }

    pub(super) fn compare_on_unit(
        self,
        compare: Compare,
        unordered: bool,
        a: Number,
        b: Number,
    ) -> Option<Operand> {
        let operation = Operation {
            compare,
            unordered,
            ..Opcode::DoubleSet.into()
        };
        Some(
            !self
                .word
                .is_zero(self.on_unit(operation, [Some(a), Some(b), None])?.low),
        )
    }

    /// Each word converts exactly, so an integer of two is rounded only by their sum.
    pub(super) fn integer_on_unit(
        self,
        a: Number,
        signed: bool,
        rounding: Rounding,
    ) -> Option<Number> {
        let convert = |word: Operand, signed| {
            self.convert_on_unit(
                Opcode::IntegerToDouble,
                signed,
                Rounding::Nearest,
                word.into(),
            )
        };
        let top = convert(a.top(), signed)?;
        let scale = top.like(2f64.powi(32).to_bits());
        Some(match a.high {
            Some(_) => self.multiply_add(top, scale, convert(a.low, false)?, rounding),
            None => top,
        })
    }
}
