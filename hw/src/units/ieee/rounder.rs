use super::{Exponent, ResultFormat};
use crate::prelude::*;

pub const ROUNDER_CYCLES: usize = 2;

/// All of a result but its magnitude.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Unrounded {
    pub valid: Bit,
    pub negative: Bit,
    pub is_infinite: Bit,
    /// That of the magnitude's bit 0.
    pub exponent: Exponent,
    pub format: ResultFormat,
    pub rounding: RoundingMode,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Rounded {
    pub negative: Bit,
    /// The exponent's field and the fraction.
    pub magnitude: Bits<64>,
    /// It was infinite, or too large for the format.
    pub overflows: Bit,
}

/// Rounds a magnitude of `W` bits, and packs it. Its first cycle normalises, and its second rounds.
///
/// Like the blocks that use it, it holds still unless it has work.
#[derive(LogicBlock, Default)]
pub struct ResultRounder<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub number: Signal<In, Unrounded>,
    pub magnitude: Signal<In, Bits<W>>,
    pub rounded: Signal<Out, Rounded>,

    normal: Signal<Local, Bits<W>>,
    normalised: Signal<Local, Unrounded>,
    /// The top bits of the normalised magnitude. Bit 0 stands for all the rest.
    kept: DFF<Bits<64>>,
    /// Its exponent is that of the leading one.
    held: DFF<Unrounded>,

    format: Signal<Local, ResultFormat>,
    /// The exponent of the result's last place.
    unit: Signal<Local, Exponent>,
    distance: Signal<Local, Exponent>,
    /// The magnitude in quarters of the last place.
    quarters: Signal<Local, Bits<64>>,
    is_outward: Signal<Local, Bit>,
    packed: Signal<Local, Bits<64>>,
    outcome: Signal<Local, Rounded>,
    result: DFF<Rounded>,
    /// The shifts that normalise, from the largest, and how far down the bits are that each would lose.
    steps: Vec<Param<Exponent>>,
    tops: Vec<Param<Exponent>>,
    top_bit: Param<Exponent>,
    dropped: Param<Exponent>,
    kept_bits: Param<Exponent>,
    most_fraction_bits: Param<Exponent>,
    tag: Tag<Self>,
}

impl<const W: usize> ResultRounder<W> {
    /// No format has more than `precision` bits in its significand.
    pub fn new(precision: u32) -> Self {
        let width = W as u32;
        let (count, kept) = ((width - 1).ilog2() + 1, precision + 2);
        let step = |index| 1_u32 << (count - 1 - index);
        Self {
            steps: each(count, |index| Param::number(step(index))),
            tops: each(count, |index| Param::number(width - step(index))),
            top_bit: Param::number(width - 1),
            dropped: Param::number(width - kept),
            kept_bits: Param::number(kept),
            most_fraction_bits: Param::number(precision - 1),
            ..Self::default()
        }
    }
}

impl<const W: usize> Logic for ResultRounder<W> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, kept, held, result);

        self.normal.next = self.magnitude.val();
        self.normalised.next = self.number.val();
        self.normalised.next.exponent = self.number.val().exponent + self.top_bit.val();
        for step in 0..self.steps.len() {
            if !(self.normal.val() >> self.tops[step].val()).any() {
                self.normal.next = self.normal.val() << self.steps[step].val();
                self.normalised.next.exponent =
                    self.normalised.val().exponent - self.steps[step].val();
            }
        }
        self.quarters.next = bit_cast::<64, W>(self.normal.val() >> self.dropped.val());
        self.held.d.next.valid = false;
        if self.number.val().valid {
            self.held.d.next = self.normalised.val();
            self.kept.d.next = self.quarters.val().replace_bit(
                0,
                self.quarters.val().get_bit(0) | (self.normal.val() << self.kept_bits.val()).any(),
            );
        }

        self.format.next = self.held.q.val().format;
        self.unit.next =
            self.held.q.val().exponent - bit_cast::<14, 6>(self.format.val().fraction_bits);
        if (self.unit.val() < self.format.val().least) | !self.kept.q.val().any() {
            self.unit.next = self.format.val().least;
        }
        self.distance.next =
            self.unit.val() + self.most_fraction_bits.val() - self.held.q.val().exponent;
        if self.distance.val() > self.kept_bits.val() {
            self.distance.next = self.kept_bits.val();
        }
        self.quarters.next = self.kept.q.val() >> self.distance.val().get_bits::<6>(0);
        if (self.quarters.val() << self.distance.val().get_bits::<6>(0)) != self.kept.q.val() {
            self.quarters.next = self.quarters.val() | 1;
        }
        self.is_outward.next = false;
        match self.held.q.val().rounding {
            RoundingMode::Down => self.is_outward.next = self.held.q.val().negative,
            RoundingMode::Up => self.is_outward.next = !self.held.q.val().negative,
            _ => {}
        }
        // The leading one adds 1 to the exponent's field, and so does a carry out of the fraction.
        self.unit.next = self.unit.val() - self.format.val().least;
        self.packed.next = (bit_cast::<64, 14>(self.unit.val()) << self.format.val().fraction_bits)
            + (self.quarters.val() >> 2)
            + ((self.is_outward.val() & self.quarters.val().get_bits::<2>(0).any())
                | ((self.held.q.val().rounding == RoundingMode::Nearest)
                    & self.quarters.val().get_bit(1)
                    & (self.quarters.val().get_bit(0) | self.quarters.val().get_bit(2))));

        self.outcome.next.negative = self.held.q.val().negative;
        self.outcome.next.magnitude = self.packed.val();
        self.outcome.next.overflows =
            self.held.q.val().is_infinite | (self.packed.val() >= self.format.val().infinity);
        if self.outcome.val().overflows {
            self.outcome.next.magnitude = self.format.val().infinity - 1;
            if self.held.q.val().is_infinite
                | self.is_outward.val()
                | (self.held.q.val().rounding == RoundingMode::Nearest)
            {
                self.outcome.next.magnitude = self.format.val().infinity;
            }
        }
        if self.held.q.val().valid {
            self.result.d.next = self.outcome.val();
        }
        self.rounded.next = self.result.q.val();
    }
}
