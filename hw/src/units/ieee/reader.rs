use super::{Exponent, FloatFormat, FloatParts, biased};
use crate::prelude::*;

/// Takes a number of one format apart. Combinational.
#[derive(LogicBlock, Default)]
pub struct FormatReader {
    /// Bits above the format's are ignored.
    pub number: Signal<In, Bits<64>>,
    pub parts: Signal<Out, FloatParts>,

    field: Signal<Local, Exponent>,
    fraction: Signal<Local, Bits<53>>,
    significand: Signal<Local, Bits<53>>,
    fraction_bits: Param<Bits<6>>,
    sign_bit: Param<Bits<6>>,
    field_mask: Param<Exponent>,
    leading_one: Param<Bits<53>>,
    /// How far the significand moves. At most one is not zero.
    widening: Param<Bits<6>>,
    narrowing: Param<Bits<6>>,
    lost_bits: Param<Bits<53>>,
    /// The exponent of a number whose field is 0, were it not subnormal.
    base: Param<Exponent>,
    tag: Tag<Self>,
}

impl FormatReader {
    /// The leading one of a normal number becomes bit `precision - 1`. If bits are lost below, bit 0 is set.
    pub fn new(format: FloatFormat, precision: u32) -> Self {
        let own = format.fraction_bits + 1;
        Self {
            fraction_bits: Param::number(format.fraction_bits),
            sign_bit: Param::number(format.fraction_bits + format.exponent_bits),
            field_mask: Param::new(low_bits(format.exponent_bits)),
            leading_one: Param::new(bits(1 << format.fraction_bits)),
            widening: Param::number(precision.saturating_sub(own)),
            narrowing: Param::number(own.saturating_sub(precision)),
            lost_bits: Param::new(low_bits(own.saturating_sub(precision))),
            base: Param::new(biased(format.least() - 1 + own as i32 - precision as i32)),
            ..Self::default()
        }
    }
}

impl Logic for FormatReader {
    #[hdl_gen]
    fn update(&mut self) {
        self.field.next = (self.number.val() >> self.fraction_bits.val()).get_bits::<14>(0)
            & self.field_mask.val();
        self.fraction.next = self.number.val().get_bits::<53>(0) & (self.leading_one.val() - 1);
        self.parts.next.negative = self.number.val().get_bit(self.sign_bit.val().index());
        self.parts.next.is_infinite =
            (self.field.val() == self.field_mask.val()) & !self.fraction.val().any();
        self.parts.next.is_nan =
            (self.field.val() == self.field_mask.val()) & self.fraction.val().any();
        self.significand.next = self.fraction.val() | self.leading_one.val();
        if !self.field.val().any() {
            self.significand.next = self.fraction.val();
            self.field.next = 1.into();
        }
        self.parts.next.exponent = self.base.val() + self.field.val();
        self.significand.next =
            (self.significand.val() << self.widening.val()) >> self.narrowing.val();
        if (self.fraction.val() & self.lost_bits.val()).any() {
            self.significand.next = self.significand.val() | 1;
        }
        self.parts.next.significand = self.significand.val();
    }
}
