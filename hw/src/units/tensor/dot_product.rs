use crate::common::Delay;
use crate::prelude::*;
use crate::units::ieee::*;

pub const DOT_PRODUCT_CYCLES: usize = 2 + ROUNDER_CYCLES;

/// One term of the sum.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Term {
    negative: Bit,
    /// That of its bit 0. It is 0 for a term that is zero.
    exponent: Exponent,
    magnitude: Word,
}

/// What the terms do not show.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Notes {
    valid: Bit,
    is_integer: Bit,
    /// A NaN counts as both infinities.
    has_plus_infinity: Bit,
    has_minus_infinity: Bit,
    /// `c`, and later the integer result.
    integer: Word,
}

/// One element of a matrix product: `c` plus the products of a row and a column.
///
/// | Cycle | Work |
/// |---|---|
/// | 1 | The products, which are exact |
/// | 2 | Each term is cut off 24 bits below the largest exponent. They are then added as integers, so their order does not matter |
/// | 3, 4 | The sum is rounded towards zero |
#[derive(LogicBlock, Default)]
pub struct DotProduct {
    pub clock: Signal<In, Clock>,
    pub valid: Signal<In, Bit>,
    pub is_integer: Signal<In, Bit>,
    /// The elements of four [`FactorReader`](super::FactorReader)s each.
    pub a: [Signal<In, FloatParts>; 16],
    pub b: [Signal<In, FloatParts>; 16],
    pub c: Signal<In, Word>,
    pub result: Signal<Out, Word>,

    addend_reader: FormatReader,
    /// The products, and then `c`.
    terms: [DFF<Term>; 17],
    first_notes: DFF<Notes>,
    second_notes: DFF<Notes>,
    last_notes: Delay<Notes, ROUNDER_CYCLES>,
    window: DFF<Exponent>,
    total: DFF<Word>,
    rounder: ResultRounder<32>,

    x: Signal<Local, FloatParts>,
    y: Signal<Local, FloatParts>,
    x_bits: Signal<Local, Bits<16>>,
    y_bits: Signal<Local, Bits<16>>,
    term: Signal<Local, Term>,
    is_infinite: Signal<Local, Bit>,
    is_nan: Signal<Local, Bit>,
    notes: Signal<Local, Notes>,
    largest: Signal<Local, Exponent>,
    distance: Signal<Local, Exponent>,
    sum: Signal<Local, Word>,
    /// By term. The others are only ever products of bytes, and need no aligning.
    may_be_float: Vec<Param<Bit>>,
    bias: Param<Exponent>,
    to_single: Param<ResultFormat>,
    tag: Tag<Self>,
}

impl DotProduct {
    pub fn new() -> Self {
        Self {
            addend_reader: FormatReader::new(FloatFormat::SINGLE, 25),
            rounder: ResultRounder::new(24),
            may_be_float: each(17, |term| Param::new(term % 4 < 2)),
            bias: Param::new(biased(0)),
            to_single: Param::new(FloatFormat::SINGLE.result()),
            ..Self::default()
        }
    }
}

impl Logic for DotProduct {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, last_notes, rounder);
        dff_setup!(self, clock, first_notes, second_notes, window, total);

        // Cycle 1.
        self.addend_reader.number.next = bit_cast::<64, 32>(self.c.val());
        if self.is_integer.val() {
            self.addend_reader.number.next = 0.into();
        }
        self.notes.next.valid = true;
        self.notes.next.is_integer = self.is_integer.val();
        self.notes.next.has_plus_infinity = false;
        self.notes.next.has_minus_infinity = false;
        self.notes.next.integer = self.c.val();
        for index in 0..17 {
            if index < 16 {
                self.x.next = self.a[index].val();
                self.y.next = self.b[index].val();
                self.x_bits.next = self.x.val().significand.get_bits::<16>(0);
                self.y_bits.next = self.y.val().significand.get_bits::<16>(0);
                self.term.next.negative = self.x.val().negative ^ self.y.val().negative;
                self.term.next.exponent =
                    self.x.val().exponent + self.y.val().exponent - self.bias.val();
                self.term.next.magnitude = self.x_bits.val() * self.y_bits.val();
                self.is_infinite.next = self.x.val().is_infinite | self.y.val().is_infinite;
                self.is_nan.next = self.x.val().is_nan | self.y.val().is_nan;
            } else {
                self.x.next = self.addend_reader.parts.val();
                self.y.next = self.x.val();
                self.term.next.negative = self.x.val().negative;
                self.term.next.exponent = self.x.val().exponent;
                self.term.next.magnitude = self.x.val().significand.get_bits::<32>(0);
                self.is_infinite.next = self.x.val().is_infinite;
                self.is_nan.next = self.x.val().is_nan;
            }
            if !self.x.val().significand.any() | !self.y.val().significand.any() {
                self.term.next.exponent = 0.into();
                self.is_nan.next = self.is_nan.val() | self.is_infinite.val();
            }
            self.notes.next.has_plus_infinity = self.notes.val().has_plus_infinity
                | self.is_nan.val()
                | (self.is_infinite.val() & !self.term.val().negative);
            self.notes.next.has_minus_infinity = self.notes.val().has_minus_infinity
                | self.is_nan.val()
                | (self.is_infinite.val() & self.term.val().negative);
            self.terms[index].clock.next = self.clock.val();
            self.terms[index].d.next = self.terms[index].q.val();
            if self.valid.val() {
                self.terms[index].d.next = self.term.val();
            }
        }
        self.first_notes.d.next.valid = false;
        if self.valid.val() {
            self.first_notes.d.next = self.notes.val();
        }

        // Cycle 2.
        self.largest.next = 0.into();
        for index in 0..17 {
            self.term.next = self.terms[index].q.val();
            if self.may_be_float[index].val() & (self.term.val().exponent > self.largest.val()) {
                self.largest.next = self.term.val().exponent;
            }
        }
        self.sum.next = 0.into();
        for index in 0..17 {
            self.term.next = self.terms[index].q.val();
            self.distance.next = self.largest.val() - self.term.val().exponent;
            if self.may_be_float[index].val() {
                self.term.next.magnitude = self.term.val().magnitude >> self.distance.val();
            }
            if self.term.val().negative {
                self.term.next.magnitude = !self.term.val().magnitude;
            }
            self.sum.next = self.sum.val() + self.term.val().magnitude + self.term.val().negative;
        }
        self.notes.next = self.first_notes.q.val();
        self.notes.next.integer = self.notes.val().integer + self.sum.val();
        self.second_notes.d.next.valid = false;
        if self.notes.val().valid {
            self.second_notes.d.next = self.notes.val();
            self.window.d.next = self.largest.val();
            self.total.d.next = self.sum.val();
        }

        // Cycles 3 and 4.
        self.last_notes.early.next = self.second_notes.q.val();
        self.rounder.number.next.valid = self.second_notes.q.val().valid;
        self.rounder.number.next.negative = self.total.q.val().get_bit(31);
        self.rounder.number.next.is_infinite = false;
        self.rounder.number.next.exponent = self.window.q.val();
        self.rounder.number.next.format = self.to_single.val();
        self.rounder.number.next.rounding = RoundingMode::Zero;
        self.rounder.magnitude.next = self.total.q.val();
        if self.total.q.val().get_bit(31) {
            self.rounder.magnitude.next = !self.total.q.val() + 1;
        }

        self.notes.next = self.last_notes.late.val();
        self.result.next = self.rounder.rounded.val().magnitude.get_bits::<32>(0);
        if self.rounder.rounded.val().overflows {
            self.result.next = 0x7f80_0000.into();
        }
        self.result.next = self
            .result
            .val()
            .replace_bit(31, self.rounder.rounded.val().negative);
        if self.notes.val().is_integer {
            self.result.next = self.notes.val().integer;
        } else if self.notes.val().has_plus_infinity & self.notes.val().has_minus_infinity {
            self.result.next = 0x7fff_ffff.into();
        } else if self.notes.val().has_plus_infinity | self.notes.val().has_minus_infinity {
            self.result.next =
                bits::<32>(0x7f80_0000).replace_bit(31, self.notes.val().has_minus_infinity);
        }
    }
}
