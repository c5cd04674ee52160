use crate::common::Delay;
use crate::prelude::*;
use crate::units::ieee::*;

/// What is left to do once a result is rounded.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum DoubleEnding {
    Double,
    Single,
    Unsigned,
    Signed,
    /// It needed no arithmetic.
    Settled,
}

/// Executes every instruction of the FP64 unit for one thread, in [`MULTIPLY_ADD_CYCLES`].
///
/// Each is a multiply-add. A sum has a factor of 1, and a conversion adds its source to a product of zero.
#[derive(LogicBlock, Default)]
pub struct DoubleLane {
    pub clock: Signal<In, Clock>,
    pub valid: Signal<In, Bit>,
    pub operation: Signal<In, Operation>,
    /// `a`, `b` and `c`. A single word is the low one, here and in the result.
    pub sources: [Signal<In, Bits<64>>; 3],
    pub result: Signal<Out, Bits<64>>,

    readers: Vec<FormatReader>,
    single_reader: FormatReader,
    comparator: FloatComparator,
    core: MultiplyAdder<166>,
    endings: Delay<DoubleEnding, MULTIPLY_ADD_CYCLES>,
    /// A NaN, or the outcome of a comparison.
    settled: Delay<Bits<64>, MULTIPLY_ADD_CYCLES>,

    modifiers: Signal<Local, Modifiers>,
    x: Signal<Local, FloatParts>,
    y: Signal<Local, FloatParts>,
    z: Signal<Local, FloatParts>,
    converts: Signal<Local, Bit>,
    word: Signal<Local, Word>,
    /// The NaN that it gives, if it gives one.
    nan: Signal<Local, Bits<64>>,
    limit: Signal<Local, Bits<64>>,
    zero: Param<FloatParts>,
    one: Param<FloatParts>,
    to_double: Param<ResultFormat>,
    to_single: Param<ResultFormat>,
    /// Its subnormals are the integers below 2^52.
    to_integer: Param<ResultFormat>,
    tag: Tag<Self>,
}

impl DoubleLane {
    pub fn new() -> Self {
        let (precision, double) = (MultiplyAdder::<166>::PRECISION, FloatFormat::DOUBLE);
        Self {
            readers: each(3, |_| FormatReader::new(double, precision)),
            single_reader: FormatReader::new(FloatFormat::SINGLE, precision),
            core: MultiplyAdder::new(),
            zero: Param::new(FloatParts {
                exponent: biased(0),
                ..FloatParts::default()
            }),
            one: Param::new(FloatParts::one(precision)),
            to_double: Param::new(double.result()),
            to_single: Param::new(FloatFormat::SINGLE.result()),
            to_integer: Param::new(ResultFormat {
                least: biased(0),
                ..double.result()
            }),
            ..Self::default()
        }
    }
}

impl Logic for DoubleLane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, core, endings, settled);
        self.modifiers.next = self.operation.val().modifiers;
        for source in 0..3 {
            self.readers[source].number.next = self.sources[source].val();
        }
        self.single_reader.number.next = self.sources[0].val();
        self.x.next = self.readers[0].parts.val();
        self.y.next = self.readers[1].parts.val();
        self.z.next = self.readers[2].parts.val();
        self.z.next.negative = self.z.val().negative ^ self.modifiers.val().negate_c;
        self.comparator.a.next = self.x.val();
        self.comparator.b.next = self.y.val();
        self.comparator.modifiers.next = self.modifiers.val();
        self.word.next = self.sources[0].val().get_bits::<32>(0);

        self.converts.next = true;
        self.core.format.next = self.to_double.val();
        self.endings.early.next = DoubleEnding::Double;
        self.nan.next = 0xfff8_0000_0000_0000_u64.into();
        match self.operation.val().action {
            Action::DoubleToFloat => {
                self.z.next = self.x.val();
                self.core.format.next = self.to_single.val();
                self.endings.early.next = DoubleEnding::Single;
                self.nan.next = ((self.sources[0].val() >> 29) & 0x7f_ffff) | 0x7fc0_0000;
                self.nan.next = self.nan.val().replace_bit(31, self.z.val().negative);
            }
            Action::FloatToDouble => {
                self.z.next = self.single_reader.parts.val();
                self.nan.next = self.nan.val() | (bit_cast::<64, 32>(self.word.val()) << 29);
                self.nan.next = self.nan.val().replace_bit(63, self.z.val().negative);
            }
            Action::DoubleToInteger => {
                self.z.next = self.x.val();
                self.core.format.next = self.to_integer.val();
                self.endings.early.next = DoubleEnding::Unsigned;
                if self.modifiers.val().signed {
                    self.endings.early.next = DoubleEnding::Signed;
                }
                self.nan.next = 0x8000_0000_u64.into();
            }
            Action::IntegerToDouble => {
                self.z.next = self.zero.val();
                if self.modifiers.val().signed & self.word.val().get_bit(31) {
                    self.z.next.negative = true;
                    self.word.next = !self.word.val() + 1;
                }
                self.z.next.significand = bit_cast::<53, 32>(self.word.val());
            }
            _ => self.converts.next = false,
        }
        if self.converts.val() | (self.operation.val().action == Action::DoubleAdd) {
            self.y.next = self.one.val();
        }
        if self.operation.val().action == Action::DoubleMultiply {
            self.z.next = self.zero.val();
            self.z.next.negative = self.x.val().negative ^ self.y.val().negative;
        }
        if self.converts.val() {
            self.x.next = self.zero.val();
            self.x.next.negative = self.z.val().negative;
        } else if self.x.val().is_nan {
            self.nan.next = self.sources[0].val().replace_bit(51, true);
        } else if self.y.val().is_nan {
            self.nan.next = self.sources[1].val().replace_bit(51, true);
        } else if self.z.val().is_nan {
            self.nan.next = self.sources[2].val().replace_bit(51, true);
        }
        self.core.valid.next = self.valid.val();
        self.core.x.next = self.x.val();
        self.core.y.next = self.y.val();
        self.core.z.next = self.z.val();
        self.core.rounding.next = self.modifiers.val().rounding;

        self.settled.early.next = 0.into();
        if !self.valid.val() {
            self.endings.early.next = DoubleEnding::Settled;
        } else if self.operation.val().action == Action::DoubleSet {
            self.endings.early.next = DoubleEnding::Settled;
            if self.comparator.passes.val() {
                self.settled.early.next = 0xffff_ffff_u64.into();
            }
        } else if self.core.gives_nan.val() {
            self.endings.early.next = DoubleEnding::Settled;
            self.settled.early.next = self.nan.val();
        }

        // The last cycle. An integer's magnitude has a limit that depends on its sign.
        self.result.next = self.core.rounded.val().magnitude;
        self.limit.next = bits::<64>(0x7fff_ffff) + self.core.rounded.val().negative;
        if self.endings.late.val() == DoubleEnding::Unsigned {
            self.limit.next = 0xffff_ffff_u64.into();
            if self.core.rounded.val().negative {
                self.limit.next = 0.into();
            }
        }
        match self.endings.late.val() {
            DoubleEnding::Double => {
                self.result.next = self
                    .result
                    .val()
                    .replace_bit(63, self.core.rounded.val().negative)
            }
            DoubleEnding::Single => {
                self.result.next = self
                    .result
                    .val()
                    .replace_bit(31, self.core.rounded.val().negative)
            }
            DoubleEnding::Settled => self.result.next = self.settled.late.val(),
            _ => {
                if self.result.val() > self.limit.val() {
                    self.result.next = self.limit.val();
                }
                if self.core.rounded.val().negative {
                    self.result.next = (!self.result.val() + 1) & 0xffff_ffff_u64;
                }
            }
        }
    }
}
