use super::types::Share;
use crate::common::Delay;
use crate::prelude::*;
use crate::units::ieee::*;

pub const FILTER_CYCLES: usize = 2 + ROUNDER_CYCLES;

/// A texel's channel times its weight.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Weighted {
    valid: Bit,
    last: Bit,
    filters: Bit,
    word: Word,
    exponent: Exponent,
    /// In two's complement.
    product: Bits<50>,
    /// A NaN counts as both infinities.
    is_plus_infinity: Bit,
    is_minus_infinity: Bit,
}

/// A result that is not the rounded sum.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Shortcut {
    applies: Bit,
    word: Word,
}

/// Sums one channel of a sample's texels, at a texel in each cycle. The result comes [`FILTER_CYCLES`]
/// after the last.
///
/// The sum is an integer, at the scale of its largest term so far. So adding takes one cycle, and there is only one rounding.
#[derive(LogicBlock, Default)]
pub struct ChannelFilter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub valid: Signal<In, Bit>,
    pub word: Signal<In, Word>,
    pub share: Signal<In, Share>,
    pub result: Signal<Out, Word>,

    reader: FormatReader,
    term: DFF<Weighted>,
    /// The sum so far. It starts afresh after the `last`.
    sum: DFF<Weighted>,
    rounder: ResultRounder<50>,
    shortcuts: Delay<Shortcut, ROUNDER_CYCLES>,

    weighted: Signal<Local, Weighted>,
    earlier: Signal<Local, Weighted>,
    significand_limb: Signal<Local, Bits<16>>,
    weight_limb: Signal<Local, Bits<16>>,
    partial: Signal<Local, Word>,
    /// Of the term and the sum so far, the one at the larger scale and the other.
    large: Signal<Local, Bits<50>>,
    small: Signal<Local, Bits<50>>,
    distance: Signal<Local, Exponent>,
    nothing: Param<Weighted>,
    limbs: Vec<Param<Bits<6>>>,
    to_single: Param<ResultFormat>,
    tag: Tag<Self>,
}

impl ChannelFilter {
    pub fn new() -> Self {
        Self {
            reader: FormatReader::new(FloatFormat::SINGLE, 24),
            rounder: ResultRounder::new(24),
            limbs: each(2, |limb| Param::number(16 * limb)),
            to_single: Param::new(FloatFormat::SINGLE.result()),
            ..Self::default()
        }
    }
}

impl Logic for ChannelFilter {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, rounder, shortcuts);
        dff_setup!(self, clock, term, sum);

        // Cycle 1.
        self.reader.number.next = bit_cast::<64, 32>(self.word.val());
        self.weighted.next.valid = true;
        self.weighted.next.last = self.share.val().last;
        self.weighted.next.filters = self.share.val().filters;
        self.weighted.next.word = self.word.val();
        self.weighted.next.exponent = self.reader.parts.val().exponent - 24;
        self.weighted.next.is_plus_infinity = self.reader.parts.val().is_nan | (self.reader.parts.val().is_infinite & !self.reader.parts.val().negative);
        self.weighted.next.is_minus_infinity = self.reader.parts.val().is_nan | (self.reader.parts.val().is_infinite & self.reader.parts.val().negative);
        self.weighted.next.product = 0.into();
        for row in 0..2 {
            for column in 0..2 {
                self.significand_limb.next = self.reader.parts.val().significand.get_bits::<16>(16 * row);
                self.weight_limb.next = (self.share.val().weight >> self.limbs[column].val()).get_bits::<16>(0);
                self.partial.next = self.significand_limb.val() * self.weight_limb.val();
                self.weighted.next.product = self.weighted.val().product
                    + (bit_cast::<50, 32>(self.partial.val()) << (self.limbs[row].val() + self.limbs[column].val()));
            }
        }
        if self.reader.parts.val().negative {
            self.weighted.next.product = !self.weighted.val().product + 1;
        }
        self.term.d.next.valid = false;
        if self.valid.val() & !self.reset.val() {
            self.term.d.next = self.weighted.val();
        }

        // Cycle 2.
        self.weighted.next = self.term.q.val();
        self.earlier.next = self.sum.q.val();
        if self.earlier.val().last {
            self.earlier.next = self.nothing.val();
        }
        self.large.next = self.weighted.val().product;
        self.small.next = self.earlier.val().product;
        self.distance.next = self.weighted.val().exponent - self.earlier.val().exponent;
        if self.earlier.val().exponent > self.weighted.val().exponent {
            self.large.next = self.earlier.val().product;
            self.small.next = self.weighted.val().product;
            self.distance.next = self.earlier.val().exponent - self.weighted.val().exponent;
            self.weighted.next.exponent = self.earlier.val().exponent;
        }
        if self.small.val().get_bit(49) {
            self.small.next = !(!self.small.val() >> self.distance.val());
        } else {
            self.small.next = self.small.val() >> self.distance.val();
        }
        self.weighted.next.product = self.large.val() + self.small.val();
        self.weighted.next.is_plus_infinity = self.weighted.val().is_plus_infinity | self.earlier.val().is_plus_infinity;
        self.weighted.next.is_minus_infinity = self.weighted.val().is_minus_infinity | self.earlier.val().is_minus_infinity;
        self.sum.d.next.valid = false;
        if self.weighted.val().valid {
            self.sum.d.next = self.weighted.val();
        }
        if self.reset.val() {
            self.sum.d.next.last = true;
        }

        // Cycles 3 and 4.
        self.weighted.next = self.sum.q.val();
        self.rounder.number.next.valid = self.weighted.val().valid & self.weighted.val().last;
        self.rounder.number.next.negative = self.weighted.val().product.get_bit(49);
        self.rounder.number.next.is_infinite = false;
        self.rounder.number.next.exponent = self.weighted.val().exponent;
        self.rounder.number.next.format = self.to_single.val();
        self.rounder.number.next.rounding = RoundingMode::Nearest;
        self.rounder.magnitude.next = self.weighted.val().product;
        if self.weighted.val().product.get_bit(49) {
            self.rounder.magnitude.next = !self.weighted.val().product + 1;
        }
        self.shortcuts.early.next.applies = !self.weighted.val().filters | self.weighted.val().is_plus_infinity | self.weighted.val().is_minus_infinity;
        self.shortcuts.early.next.word = bits::<32>(0x7f80_0000).replace_bit(31, self.weighted.val().is_minus_infinity);
        if !self.weighted.val().filters {
            self.shortcuts.early.next.word = self.weighted.val().word;
        } else if self.weighted.val().is_plus_infinity & self.weighted.val().is_minus_infinity {
            self.shortcuts.early.next.word = 0x7fff_ffff.into();
        }

        self.result.next = self.rounder.rounded.val().magnitude.get_bits::<32>(0).replace_bit(31, self.rounder.rounded.val().negative);
        if self.shortcuts.late.val().applies {
            self.result.next = self.shortcuts.late.val().word;
        }
    }
}
