//! Reads a [descriptor](heddle_isa::texture), and finds texels through it.

use heddle_isa::encoding::Field;
use heddle_isa::texture::{self as field, TILE_BYTES};
use heddle_isa::{Compare, Opcode};

use crate::ir::{Access, Memory, Operand, Operation};
use crate::lower::builder::Builder;
use crate::lower::float::half::Halves;
use crate::lower::float::single::{Singles, constant};
use crate::lower::memory::load_of;

#[derive(Clone, Copy)]
pub(super) struct Descriptor<'b> {
    pub word: &'b Builder,
    pub handle: Operand,
    words: [Operand; 4],
}

pub(super) fn global(operation: Operation) -> Operation {
    Operation {
        memory: Memory::Global,
        ..operation
    }
}

impl<'b> Descriptor<'b> {
    pub fn load(word: &'b Builder, handle: Operand) -> Self {
        let words = word.load(
            global(Opcode::Load128.into()),
            [handle, Operand::ZERO],
            Operand::TRUE,
        );
        Self {
            word,
            handle,
            words: std::array::from_fn(|index| words[index]),
        }
    }

    pub fn get(self, field: Field) -> Operand {
        self.word.field(
            self.words[field.offset as usize / 32],
            field.offset % 32,
            field.width,
            false,
        )
    }

    pub fn is(self, flag: Field) -> Operand {
        !self.word.is_zero(self.word.and(
            self.words[flag.offset as usize / 32],
            1 << (flag.offset % 32),
        ))
    }

    /// log2 of the bytes in a channel.
    fn channel_size(self) -> Operand {
        self.word.minimum(self.get(field::CHANNEL_SIZE), 2)
    }

    fn channels(self) -> Operand {
        self.word.minimum(self.get(field::CHANNELS), 2)
    }

    /// The bytes that this many texels take.
    pub fn bytes(self, texels: Operand) -> Operand {
        self.word
            .shift_left(texels, self.word.add(self.channel_size(), self.channels()))
    }

    /// `x` counts bytes.
    pub fn address(self, x: Operand, y: Operand, z: Operand) -> Operand {
        let word = self.word;
        let row = word.add(word.multiply(z, word.add(self.get(field::LAST[1]), 1)), y);
        let tiled = word.select(self.is(field::TILED), Operand::ONES, 0);
        // In a tiled texture, the other row of the pair lies between each tile and the next.
        let odd = word.and(word.and(row, 1), tiled);
        let gaps = word.and(word.and(x, TILE_BYTES.wrapping_neg()), tiled);
        let tiles = word.add(
            word.multiply(word.subtract(row, odd), self.get(field::PITCH)),
            odd,
        );
        word.add(
            word.multiply(tiles, TILE_BYTES.into()),
            word.add(word.add(x, gaps), self.get(field::BASE)),
        )
    }

    /// The address of a texel, or of the border if any coordinate is negative.
    pub fn texel(self, [x, y, z]: [Operand; 3]) -> Operand {
        let word = self.word;
        let is_border = word.is_negative(word.or(word.or(x, y), z));
        word.select(
            is_border,
            word.add(self.handle, field::BORDER_OFFSET),
            self.address(self.bytes(x), y, z),
        )
    }

    /// What a thread reads from one channel of the texel at `address`.
    pub fn channel(self, address: Operand, index: u32) -> Operand {
        let (word, singles, size) = (self.word, Singles::new(self.word), self.channel_size());
        let exists = word.compare(
            Compare::GreaterOrEqual,
            false,
            self.channels(),
            index.min(2),
        );
        let address = [
            word.add(word.shift_left(index, size), address),
            Operand::ZERO,
        ];
        let has_size = |log| word.compare(Compare::Equal, false, size, log);
        let bits = (0..3).fold(Operand::ZERO, |bits, log| {
            let applies = word.both(exists, has_size(log));
            word.select(
                applies,
                word.load(
                    global(load_of(1 << log, false, Access::Plain)),
                    address,
                    applies,
                )[0],
                bits,
            )
        });

        let (unused, is_signed) = (
            word.subtract(32, word.shift_left(8, size)),
            self.is(field::SIGNED),
        );
        let integer = word.select(
            is_signed,
            word.shift_right(word.shift_left(bits, unused), unused, true),
            bits,
        );
        let [most, reciprocal] = [1, -1].map(|power| {
            let [bytes, halves] = [8, 16].map(|bits| {
                let [unsigned, signed] =
                    [bits, bits - 1].map(|bits| constant((((1 << bits) - 1) as f32).powi(power)));
                word.select(is_signed, signed, unsigned)
            });
            word.select(has_size(0), bytes, halves)
        });
        // One correction makes the quotient exactly rounded.
        let x = singles.integer_to_float(integer.into(), true);
        let guess = singles.multiply(x, reciprocal);
        let quotient = singles.multiply_add(singles.residual(guess, most, x), reciprocal, guess);
        let scaled = word.binary(Opcode::FloatMaximum, quotient, constant(-1.0));

        let narrow = word.select(self.is(field::SCALED), scaled, integer);
        let is_half = word.both(self.is(field::FLOAT), has_size(1));
        let narrow = word.select(is_half, Halves::named(word, "f16").widen(bits, 0), narrow);
        word.select(has_size(2), bits, narrow)
    }
}
