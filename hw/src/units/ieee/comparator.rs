use super::FloatParts;
use crate::prelude::*;

/// Compares two numbers of one format. Combinational.
#[derive(LogicBlock, Default)]
pub struct FloatComparator {
    pub a: Signal<In, FloatParts>,
    pub b: Signal<In, FloatParts>,
    pub modifiers: Signal<In, Modifiers>,
    /// They pass the modifiers' comparison, for which the two zeros are equal.
    pub passes: Signal<Out, Bit>,
    /// `a` is less than `b`, or is -0 where that is +0. Neither may be a NaN.
    pub precedes: Signal<Out, Bit>,

    is_smaller: Signal<Local, Bit>,
    is_as_large: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl Logic for FloatComparator {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_smaller.next = self.a.val().exponent < self.b.val().exponent;
        self.is_as_large.next = false;
        if self.a.val().exponent == self.b.val().exponent {
            self.is_smaller.next = self.a.val().significand < self.b.val().significand;
            self.is_as_large.next = self.a.val().significand == self.b.val().significand;
        }
        self.precedes.next = self.a.val().negative;
        if self.a.val().negative == self.b.val().negative {
            self.precedes.next =
                !self.is_as_large.val() & (self.is_smaller.val() ^ self.a.val().negative);
        }

        if self.a.val().is_nan | self.b.val().is_nan {
            self.passes.next = self.modifiers.val().unordered;
        } else if self.is_as_large.val()
            & ((self.a.val().negative == self.b.val().negative) | !self.a.val().significand.any())
        {
            self.passes.next = self.modifiers.val().compare.get_bit(1);
        } else if self.precedes.val() {
            self.passes.next = self.modifiers.val().compare.get_bit(0);
        } else {
            self.passes.next = self.modifiers.val().compare.get_bit(2);
        }
    }
}
