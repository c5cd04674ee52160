use super::types::{AxisSetup, Neighbours};
use crate::prelude::*;
use crate::primitives::Multiplier;

/// Finds the texels on either side of one coordinate, and their weights. Combinational.
///
/// The coordinate is rounded down to a fixed point: 30 bits below it if it is normalised, and otherwise 9.
/// Times the size, that gives a *position* in 512ths of a texel.
#[derive(LogicBlock, Default)]
pub struct Axis {
    pub setup: Signal<In, AxisSetup>,
    pub neighbours: Signal<Out, Neighbours>,

    field: Signal<Local, Bits<8>>,
    distance: Signal<Local, Bits<8>>,
    /// The significand, and what is left of it at the fixed point.
    raised: Signal<Local, Bits<64>>,
    magnitude: Signal<Local, Bits<64>>,
    is_negative: Signal<Local, Bit>,
    wraps: Signal<Local, Bit>,
    mirrors: Signal<Local, Bit>,
    /// These four are in two's complement.
    fixed: Signal<Local, Word>,
    extended: Signal<Local, Bits<64>>,
    upper: Signal<Local, Bits<64>>,
    position: Signal<Local, Bits<64>>,
    multipliers: [Multiplier; 2],
    partial: Signal<Local, Bits<36>>,
    index: Signal<Local, Bits<33>>,
    is_below: Signal<Local, Bit>,
    is_above: Signal<Local, Bit>,
    /// These two are for the first texel and the second.
    places: [Signal<Local, Bits<28>>; 2],
    borders: [Signal<Local, Bit>; 2],
    tag: Tag<Self>,
}

impl Logic for Axis {
    #[hdl_gen]
    fn update(&mut self) {
        // To a fixed point. A NaN gives 0.
        self.field.next = self.setup.val().coordinate.get_bits::<8>(23);
        self.raised.next = bit_cast::<64, 32>(self.setup.val().coordinate & 0x7f_ffff) << 32;
        if self.field.val().all() & self.raised.val().any() {
            self.raised.next = 0.into();
        } else {
            self.raised.next = self.raised.val().replace_bit(55, self.field.val().any());
        }
        self.distance.next = 173.into();
        if self.setup.val().is_normalised {
            self.distance.next = 152.into();
        }
        if self.field.val() > self.distance.val() {
            self.distance.next = 0.into();
        } else {
            self.distance.next = self.distance.val() - self.field.val();
        }
        self.is_negative.next = self.setup.val().coordinate.get_bit(31);
        self.magnitude.next = self.raised.val() >> self.distance.val();
        self.fixed.next = self.magnitude.val().get_bits::<32>(0);
        if self.is_negative.val() {
            self.fixed.next = !self.fixed.val()
                + ((self.magnitude.val() << self.distance.val()) == self.raised.val());
        }

        self.wraps.next = self.setup.val().is_normalised & (self.setup.val().addressing == 0);
        self.mirrors.next = self.setup.val().is_normalised & (self.setup.val().addressing == 2);
        if self.setup.val().is_integer {
            self.fixed.next = self.setup.val().coordinate;
        } else if self.wraps.val() | (self.mirrors.val() & !self.fixed.val().get_bit(30)) {
            self.fixed.next = self.fixed.val() & 0x3fff_ffff;
        } else if self.mirrors.val() {
            self.fixed.next = (!self.fixed.val() & 0x3fff_ffff) + 1;
        } else if (self.magnitude.val() >> 31).any() {
            self.fixed.next = bits::<32>(0x7fff_ffff) + self.is_negative.val();
        }

        // To a position. The size is one more than `last`.
        self.extended.next =
            (bit_cast::<64, 32>(self.fixed.val()) ^ 0x8000_0000_u64) - 0x8000_0000_u64;
        self.multipliers[0].a.next = self.extended.val().get_bits::<18>(0) & 0xffff;
        self.multipliers[1].a.next = self.extended.val().get_bits::<18>(16);
        for limb in 0..2 {
            self.multipliers[limb].b.next = self.setup.val().last.get_bits::<18>(0) & 0xffff;
        }
        self.partial.next = self.multipliers[1].product.val();
        self.upper.next =
            (bit_cast::<64, 36>(self.partial.val()) ^ 0x8_0000_0000_u64) - 0x8_0000_0000_u64;
        self.partial.next = self.multipliers[0].product.val();
        self.position.next = self.extended.val();
        if self.setup.val().is_integer {
            self.position.next = self.extended.val() << 9;
        } else if self.setup.val().is_normalised {
            self.position.next = (self.upper.val() << 16)
                + bit_cast::<64, 36>(self.partial.val())
                + self.extended.val();
            self.position.next = self.position.val() >> 21;
        }

        // A texel's centre is half way along it. From here on, bits 9 to 41 number the second texel, and bit 42 is the sign.
        if self.setup.val().is_linear {
            self.position.next = self.position.val() + 257;
        } else {
            self.position.next = (self.position.val() | 511) + 1;
        }
        for side in 0..2 {
            self.index.next = self.position.val().get_bits::<33>(9);
            self.is_below.next = self.position.val().get_bit(42);
            if side == 0 {
                self.is_below.next = self.is_below.val() | !self.index.val().any();
                self.index.next = self.index.val() - 1;
            }
            self.is_above.next = !self.is_below.val()
                & (self.index.val() > bit_cast::<33, 28>(self.setup.val().last));
            self.borders[side].next =
                self.setup.val().addressing.all() & (self.is_below.val() | self.is_above.val());
            self.places[side].next = self.index.val().get_bits::<28>(0);
            if self.is_below.val() | self.is_above.val() {
                self.places[side].next = 0.into();
                if self.is_above.val() != self.wraps.val() {
                    self.places[side].next = self.setup.val().last;
                }
            }
        }
        self.neighbours.next.first = self.places[0].val();
        self.neighbours.next.second = self.places[1].val();
        self.neighbours.next.first_is_border = self.borders[0].val();
        self.neighbours.next.second_is_border = self.borders[1].val();
        self.neighbours.next.weight = self.position.val().get_bits::<8>(1);

        if self.setup.val().is_layer {
            self.neighbours.next.first = self.setup.val().coordinate.get_bits::<28>(0);
            if self.setup.val().coordinate > bit_cast::<32, 28>(self.setup.val().last) {
                self.neighbours.next.first = self.setup.val().last;
            }
            self.neighbours.next.first_is_border = false;
            self.neighbours.next.weight = 0.into();
        }
    }
}
