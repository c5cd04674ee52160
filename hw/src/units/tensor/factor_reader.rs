use crate::prelude::*;
use crate::units::ieee::{FloatFormat, FloatParts, FormatReader, biased};

/// A float factor has 12 bits below its point, so a product has the 24 that a sum keeps.
const PRECISION: u32 = 13;

/// Takes apart the elements in one word of a matrix. Combinational.
#[derive(LogicBlock, Default)]
pub struct FactorReader {
    pub word: Signal<In, Word>,
    pub types: Signal<In, FactorTypes>,
    /// Four bytes, two halves or one tf32. The rest are zero.
    pub elements: [Signal<Out, FloatParts>; 4],

    half_readers: Vec<FormatReader>,
    brain_readers: Vec<FormatReader>,
    tensor_reader: FormatReader,
    half: Signal<Local, Bits<16>>,
    byte: Signal<Local, Bits<8>>,
    element: Signal<Local, FloatParts>,
    /// The types in which only its own side has a sign.
    signed_alone: Param<FactorTypes>,
    zero: Param<FloatParts>,
    tag: Tag<Self>,
}

impl FactorReader {
    /// It reads words of `a`, or else of `b`.
    pub fn new(is_a: bool) -> Self {
        Self {
            half_readers: each(2, |_| FormatReader::new(FloatFormat::HALF, PRECISION)),
            brain_readers: each(2, |_| FormatReader::new(FloatFormat::BRAIN, PRECISION)),
            tensor_reader: FormatReader::new(FloatFormat::TENSOR_FLOAT, PRECISION),
            signed_alone: Param::new(match is_a {
                true => FactorTypes::SignedByUnsigned,
                false => FactorTypes::UnsignedBySigned,
            }),
            zero: Param::new(FloatParts {
                exponent: biased(0),
                ..FloatParts::default()
            }),
            ..Self::default()
        }
    }
}

impl Logic for FactorReader {
    #[hdl_gen]
    fn update(&mut self) {
        for index in 0..2 {
            self.half.next = self.word.val().get_bits::<16>(16 * index);
            self.half_readers[index].number.next = bit_cast::<64, 16>(self.half.val());
            self.brain_readers[index].number.next = bit_cast::<64, 16>(self.half.val());
        }
        self.tensor_reader.number.next = bit_cast::<64, 32>(self.word.val()) >> 13;

        for index in 0..4 {
            self.element.next = self.zero.val();
            self.byte.next = self.word.val().get_bits::<8>(8 * index);
            match self.types.val() {
                FactorTypes::Half => {
                    if index < 2 {
                        self.element.next = self.half_readers[index].parts.val();
                    }
                }
                FactorTypes::Brain => {
                    if index < 2 {
                        self.element.next = self.brain_readers[index].parts.val();
                    }
                }
                FactorTypes::TensorFloat => {
                    if index == 0 {
                        self.element.next = self.tensor_reader.parts.val();
                    }
                }
                _ => {
                    if self.byte.val().get_bit(7)
                        & ((self.types.val() == FactorTypes::Signed)
                            | (self.types.val() == self.signed_alone.val()))
                    {
                        self.element.next.negative = true;
                        self.byte.next = !self.byte.val() + 1;
                    }
                    self.element.next.significand = bit_cast::<53, 8>(self.byte.val());
                }
            }
            self.elements[index].next = self.element.val();
        }
    }
}
