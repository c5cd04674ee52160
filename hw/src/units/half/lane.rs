use crate::common::Delay;
use crate::prelude::*;
use crate::units::ieee::*;

/// What is left to do once a result is rounded.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct HalfEnding {
    /// The result is a float.
    widens: Bit,
    /// It needed no arithmetic, and is `value`.
    is_settled: Bit,
    value: Bits<16>,
}

/// Executes every instruction of the half-precision unit on one half of a thread's registers, in
/// [`MULTIPLY_ADD_CYCLES`].
///
/// f16 and bf16 share a multiply-adder. Its two spare bits let it round a float too.
#[derive(LogicBlock, Default)]
pub struct HalfLane {
    pub clock: Signal<In, Clock>,
    pub valid: Signal<In, Bit>,
    pub operation: Signal<In, Operation>,
    /// Its halves of `a`, `b` and `c`.
    pub sources: [Signal<In, Bits<16>>; 3],
    /// What `f2h` converts.
    pub single: Signal<In, Word>,
    pub result: Signal<Out, Bits<16>>,
    /// The result is `wide`, from `h2f`.
    pub widens: Signal<Out, Bit>,
    pub wide: Signal<Out, Word>,

    half_readers: Vec<FormatReader>,
    brain_readers: Vec<FormatReader>,
    single_reader: FormatReader,
    comparator: FloatComparator,
    core: MultiplyAdder<46>,
    endings: Delay<HalfEnding, MULTIPLY_ADD_CYCLES>,

    modifiers: Signal<Local, Modifiers>,
    source: Signal<Local, Bits<16>>,
    parts: [Signal<Local, FloatParts>; 3],
    x: Signal<Local, FloatParts>,
    y: Signal<Local, FloatParts>,
    z: Signal<Local, FloatParts>,
    ending: Signal<Local, HalfEnding>,
    idle: Param<HalfEnding>,
    zero: Param<FloatParts>,
    one: Param<FloatParts>,
    to_half: Param<ResultFormat>,
    to_brain: Param<ResultFormat>,
    /// The top bits of a float hold any f16.
    to_single: Param<ResultFormat>,
    tag: Tag<Self>,
}

impl HalfLane {
    pub fn new() -> Self {
        let precision = MultiplyAdder::<46>::PRECISION;
        let reader = |format| FormatReader::new(format, precision);
        Self {
            half_readers: each(3, |_| reader(FloatFormat::HALF)),
            brain_readers: each(3, |_| reader(FloatFormat::BRAIN)),
            single_reader: reader(FloatFormat::SINGLE),
            core: MultiplyAdder::new(),
            zero: Param::new(FloatParts {
                exponent: biased(0),
                ..FloatParts::default()
            }),
            one: Param::new(FloatParts::one(precision)),
            to_half: Param::new(FloatFormat::HALF.result()),
            to_brain: Param::new(FloatFormat::BRAIN.result()),
            to_single: Param::new(FloatFormat::TENSOR_FLOAT.result()),
            ..Self::default()
        }
    }
}

impl Logic for HalfLane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, core, endings);
        self.modifiers.next = self.operation.val().modifiers;
        self.core.format.next = self.to_half.val();
        for index in 0..3 {
            self.source.next = self.sources[index].val();
            self.half_readers[index].number.next = bit_cast::<64, 16>(self.source.val());
            self.brain_readers[index].number.next = bit_cast::<64, 16>(self.source.val());
            self.parts[index].next = self.half_readers[index].parts.val();
            if self.modifiers.val().brain {
                self.parts[index].next = self.brain_readers[index].parts.val();
                self.core.format.next = self.to_brain.val();
            }
        }
        self.single_reader.number.next = bit_cast::<64, 32>(self.single.val());
        self.x.next = self.parts[0].val();
        self.y.next = self.parts[1].val();
        self.z.next = self.parts[2].val();
        self.comparator.a.next = self.x.val();
        self.comparator.b.next = self.y.val();
        self.comparator.modifiers.next = self.modifiers.val();

        self.core.rounding.next = RoundingMode::Nearest;
        self.ending.next.widens = self.operation.val().action == Action::HalfToFloat;
        if (self.operation.val().action == Action::HalfAdd)
            | (self.operation.val().action == Action::HalfSubtract)
        {
            self.z.next = self.y.val();
            self.z.next.negative =
                self.y.val().negative ^ (self.operation.val().action == Action::HalfSubtract);
            self.y.next = self.one.val();
        } else if self.operation.val().action == Action::HalfMultiply {
            self.z.next = self.zero.val();
            self.z.next.negative = self.x.val().negative ^ self.y.val().negative;
        } else if self.ending.val().widens | (self.operation.val().action == Action::FloatToHalf) {
            self.z.next = self.single_reader.parts.val();
            self.core.rounding.next = self.modifiers.val().rounding;
            if self.ending.val().widens {
                self.z.next = self.x.val();
                self.core.format.next = self.to_single.val();
            }
            self.x.next = self.zero.val();
            self.x.next.negative = self.z.val().negative;
            self.y.next = self.one.val();
        }
        self.core.valid.next = self.valid.val();
        self.core.x.next = self.x.val();
        self.core.y.next = self.y.val();
        self.core.z.next = self.z.val();

        self.ending.next.is_settled = self.core.gives_nan.val();
        self.ending.next.value = 0x7fff.into();
        if self.operation.val().action == Action::HalfSet {
            self.ending.next.is_settled = true;
            self.ending.next.value = 0.into();
            if self.comparator.passes.val() {
                self.ending.next.value = 0xffff.into();
            }
        } else if (self.operation.val().action == Action::HalfMinimum)
            | (self.operation.val().action == Action::HalfMaximum)
        {
            self.ending.next.is_settled = true;
            if !self.y.val().is_nan {
                self.ending.next.value = self.sources[1].val();
            }
            if !self.x.val().is_nan
                & (self.y.val().is_nan
                    | (self.comparator.precedes.val()
                        == (self.operation.val().action == Action::HalfMinimum)))
            {
                self.ending.next.value = self.sources[0].val();
            }
        }
        self.endings.early.next = self.idle.val();
        if self.valid.val() {
            self.endings.early.next = self.ending.val();
        }

        // The last cycle.
        self.widens.next = self.endings.late.val().widens;
        self.result.next = (self.core.rounded.val().magnitude.get_bits::<16>(0))
            .replace_bit(15, self.core.rounded.val().negative);
        self.wide.next = (self.core.rounded.val().magnitude.get_bits::<32>(0) << 13)
            .replace_bit(31, self.core.rounded.val().negative);
        if self.endings.late.val().is_settled {
            self.result.next = self.endings.late.val().value;
            self.wide.next = 0x7fff_ffff.into();
        }
    }
}
