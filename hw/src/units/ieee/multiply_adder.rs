use super::{
    Exponent, FloatParts, ROUNDER_CYCLES, ResultFormat, ResultRounder, Rounded, Unrounded, biased,
};
use crate::prelude::*;

pub const MULTIPLY_ADD_CYCLES: usize = 3 + ROUNDER_CYCLES;

/// A fused multiply-add, `x * y + z`, for significands of `(W - 7) / 3` bits.
///
/// The sum is formed in a window of `W` bits. The product has a fixed place near the bottom. The addend
/// starts at the top, and moves down to meet it.
///
/// ```text
/// | carry | addend | 2 zeros | product | 4 bits for rounding |
/// ```
///
/// An addend that belongs still higher stays at the top, since the product then only affects rounding.
///
/// | Cycle | Work |
/// |---|---|
/// | 1 | Partial products, and aligning the addend |
/// | 2 | The product |
/// | 3 | The sum |
/// | 4, 5 | The [`ResultRounder`] |
#[derive(LogicBlock, Default)]
pub struct MultiplyAdder<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub valid: Signal<In, Bit>,
    pub x: Signal<In, FloatParts>,
    pub y: Signal<In, FloatParts>,
    pub z: Signal<In, FloatParts>,
    pub format: Signal<In, ResultFormat>,
    pub rounding: Signal<In, RoundingMode>,
    /// The result is a NaN, and `rounded` will mean nothing. This follows within the cycle.
    pub gives_nan: Signal<Out, Bit>,
    pub rounded: Signal<Out, Rounded>,

    number: Signal<Local, Unrounded>,
    is_opposed: Signal<Local, Bit>,
    has_infinite_product: Signal<Local, Bit>,
    /// The window's exponent if the addend is to stay at the top.
    addend_window: Signal<Local, Exponent>,
    distance: Signal<Local, Exponent>,
    at_top: Signal<Local, Bits<W>>,
    wide: Signal<Local, Bits<W>>,
    x_limb: Signal<Local, Bits<16>>,
    y_limb: Signal<Local, Bits<16>>,
    partial: Signal<Local, Bits<32>>,

    /// By limb of `x` and of `y`.
    partials: Vec<Vec<DFF<Bits<32>>>>,
    /// These three are by cycle. A number has the product's sign until the sum is known.
    numbers: [DFF<Unrounded>; 3],
    addends: [DFF<Bits<W>>; 2],
    opposed: [DFF<Bit>; 2],
    product: DFF<Bits<W>>,
    sum: DFF<Bits<W>>,
    rounder: ResultRounder<W>,
    /// The first bit of each limb.
    limbs: Vec<Param<Bits<8>>>,
    addend_start: Param<Exponent>,
    /// What the factors' exponents add up to when the window's is zero.
    product_start: Param<Exponent>,
    tag: Tag<Self>,
}

impl<const W: usize> MultiplyAdder<W> {
    pub const PRECISION: u32 = (W as u32 - 7) / 3;

    pub fn new() -> Self {
        let limbs = Self::PRECISION.div_ceil(16);
        Self {
            partials: each(limbs, |_| many(limbs)),
            rounder: ResultRounder::new(Self::PRECISION),
            limbs: each(limbs, |limb| Param::number(16 * limb)),
            addend_start: Param::number(2 * Self::PRECISION + 6),
            product_start: Param::new(biased(4)),
            ..Self::default()
        }
    }
}

impl<const W: usize> Logic for MultiplyAdder<W> {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, rounder);
        dff_setup!(self, clock, product, sum);
        for cycle in 0..2 {
            self.addends[cycle].clock.next = self.clock.val();
            self.addends[cycle].d.next = self.addends[cycle].q.val();
            self.opposed[cycle].clock.next = self.clock.val();
            self.opposed[cycle].d.next = self.opposed[cycle].q.val();
        }
        for cycle in 0..3 {
            self.number.next = self.numbers[cycle].q.val();
            self.number.next.valid = false;
            self.numbers[cycle].clock.next = self.clock.val();
            self.numbers[cycle].d.next = self.number.val();
        }

        // Cycle 1.
        self.number.next.valid = true;
        self.number.next.format = self.format.val();
        self.number.next.rounding = self.rounding.val();
        self.number.next.negative = self.x.val().negative ^ self.y.val().negative;
        self.is_opposed.next = self.number.val().negative ^ self.z.val().negative;
        self.has_infinite_product.next = self.x.val().is_infinite | self.y.val().is_infinite;
        self.number.next.is_infinite = self.has_infinite_product.val() | self.z.val().is_infinite;
        self.gives_nan.next = self.x.val().is_nan | self.y.val().is_nan | self.z.val().is_nan
            | (self.has_infinite_product.val()
                & (!self.x.val().significand.any() | !self.y.val().significand.any()
                    | (self.z.val().is_infinite & self.is_opposed.val())));
        if self.z.val().is_infinite {
            self.number.next.negative = self.z.val().negative;
        }
        self.number.next.exponent = self.x.val().exponent + self.y.val().exponent - self.product_start.val();
        self.addend_window.next = self.z.val().exponent - self.addend_start.val();
        if !self.x.val().significand.any() | !self.y.val().significand.any()
            | (self.z.val().significand.any() & (self.addend_window.val() > self.number.val().exponent))
        {
            self.number.next.exponent = self.addend_window.val();
        }
        self.distance.next = self.number.val().exponent - self.addend_window.val();
        self.at_top.next = bit_cast::<W, 53>(self.z.val().significand) << self.addend_start.val();
        self.wide.next = self.at_top.val() >> self.distance.val();
        if (self.wide.val() << self.distance.val()) != self.at_top.val() {
            self.wide.next = self.wide.val().replace_bit(0, true);
        }
        if self.valid.val() {
            self.numbers[0].d.next = self.number.val();
            self.addends[0].d.next = self.wide.val();
            self.opposed[0].d.next = self.is_opposed.val() & !self.number.val().is_infinite;
        }

        self.wide.next = 0.into();
        for row in 0..self.limbs.len() {
            for column in 0..self.limbs.len() {
                self.x_limb.next = (self.x.val().significand >> self.limbs[row].val()).get_bits::<16>(0);
                self.y_limb.next = (self.y.val().significand >> self.limbs[column].val()).get_bits::<16>(0);
                self.partial.next = self.partials[row][column].q.val();
                self.partials[row][column].clock.next = self.clock.val();
                self.partials[row][column].d.next = self.partial.val();
                if self.valid.val() {
                    self.partials[row][column].d.next = self.x_limb.val() * self.y_limb.val();
                }
                self.wide.next = self.wide.val()
                    + (bit_cast::<W, 32>(self.partial.val()) << (self.limbs[row].val() + self.limbs[column].val()));
            }
        }

        // Cycle 2.
        self.number.next = self.numbers[0].q.val();
        if self.number.val().valid {
            self.numbers[1].d.next = self.number.val();
            self.addends[1].d.next = self.addends[0].q.val();
            self.opposed[1].d.next = self.opposed[0].q.val();
            self.product.d.next = self.wide.val() << 4;
        }

        // Cycle 3. Terms that cancel give -0 only when rounding down.
        self.number.next = self.numbers[1].q.val();
        self.wide.next = self.product.q.val() + self.addends[1].q.val();
        if self.opposed[1].q.val() {
            self.wide.next = self.product.q.val() - self.addends[1].q.val();
            if self.product.q.val() < self.addends[1].q.val() {
                self.wide.next = self.addends[1].q.val() - self.product.q.val();
                self.number.next.negative = !self.number.val().negative;
            } else if !self.wide.val().any() {
                self.number.next.negative = self.number.val().rounding == RoundingMode::Down;
            }
        }
        if self.number.val().valid {
            self.numbers[2].d.next = self.number.val();
            self.sum.d.next = self.wide.val();
        }

        self.rounder.number.next = self.numbers[2].q.val();
        self.rounder.magnitude.next = self.sum.q.val();
        self.rounded.next = self.rounder.rounded.val();
    }
}
