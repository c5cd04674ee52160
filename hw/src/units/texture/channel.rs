use super::types::TexelFormat;
use crate::prelude::*;

/// Gives one channel of a texel as a thread reads it: a float, or an integer. Combinational.
///
/// Scaling needs no divider. `x / (2^n - 1)` is the binary fraction in which the `n` bits of `x` repeat for ever.
#[derive(LogicBlock, Default)]
pub struct ChannelDecoder {
    pub texel: Signal<In, Bits<128>>,
    pub format: Signal<In, TexelFormat>,
    /// Zero for a channel that the texel lacks.
    pub word: Signal<Out, Word>,

    raw: Signal<Local, Word>,
    /// The channel's top bit, in place.
    top: Signal<Local, Word>,
    is_negative: Signal<Local, Bit>,
    magnitude: Signal<Local, Word>,
    period: Signal<Local, Bits<7>>,
    /// A float's significand from its top bit, and that bit's exponent field, less one.
    fraction: Signal<Local, Bits<48>>,
    field: Signal<Local, Word>,
    is_half: Signal<Local, Bit>,
    /// Its place among the channels, in bits if each were a byte.
    start: Param<Bits<7>>,
    /// The least value of `channels` that includes it.
    needs: Param<Bits<2>>,
    steps: Vec<Param<Word>>,
    tag: Tag<Self>,
}

impl ChannelDecoder {
    pub fn new(index: u32) -> Self {
        Self {
            start: Param::number(8 * index),
            needs: Param::number(index.min(2)),
            steps: each(4, |step| Param::number(8 >> step)),
            ..Self::default()
        }
    }
}

impl Logic for ChannelDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        self.raw.next = (self.texel.val() >> (self.start.val() << self.format.val().channel_size))
            .get_bits::<32>(0);
        self.top.next = 0x80.into();
        self.period.next = 8.into();
        if self.format.val().channel_size.any() {
            self.top.next = 0x8000.into();
            self.period.next = 16.into();
        }
        self.is_half.next = self.format.val().is_float & self.format.val().channel_size.any();
        self.is_negative.next = (self.format.val().is_signed | self.is_half.val())
            & (self.raw.val() & self.top.val()).any();
        self.word.next = self.raw.val() & ((self.top.val() << 1) - 1);
        self.magnitude.next = self.word.val();
        if self.is_negative.val() {
            self.word.next = self.word.val() - (self.top.val() << 1);
            // The least integer scales to -1, as the one above it does.
            self.magnitude.next = !self.word.val() + (self.magnitude.val() != self.top.val());
        }

        if self.format.val().is_signed {
            self.period.next = self.period.val() - 1;
        }
        self.fraction.next =
            bit_cast::<48, 32>(self.magnitude.val()) << (bits::<7>(48) - self.period.val());
        for _doubling in 0..3 {
            self.fraction.next = self.fraction.val() | (self.fraction.val() >> self.period.val());
            self.period.next = self.period.val() << 1;
        }
        self.field.next = 125.into();
        if self.is_half.val() {
            self.field.next = (self.raw.val() >> 10) & 31;
            self.fraction.next =
                (bit_cast::<48, 32>(self.raw.val()) << 37).replace_bit(47, self.field.val().any());
            self.field.next = self.field.val() + 111 + !self.field.val().any();
        }
        for step in 0..self.steps.len() {
            if !(self.fraction.val() >> (bits::<32>(48) - self.steps[step].val())).any() {
                self.fraction.next = self.fraction.val() << self.steps[step].val();
                self.field.next = self.field.val() - self.steps[step].val();
            }
        }

        if self.format.val().channel_size.get_bit(1) {
            self.word.next = self.raw.val();
        } else if self.is_half.val()
            & self.raw.val().get_bits::<5>(10).all()
            & self.raw.val().get_bits::<10>(0).any()
        {
            self.word.next = 0x7fff_ffff.into();
        } else if self.is_half.val() | self.format.val().is_scaled {
            // A fraction that repeats is never half way, so one more bit rounds it.
            self.word.next = (self.field.val() << 23)
                + (self.fraction.val() >> 24).get_bits::<32>(0)
                + self.fraction.val().get_bit(23);
            if !self.fraction.val().any() {
                self.word.next = 0.into();
            }
            if self.is_half.val() & self.raw.val().get_bits::<5>(10).all() {
                self.word.next = 0x7f80_0000.into();
            }
            self.word.next = self.word.val().replace_bit(31, self.is_negative.val());
        }
        if self.format.val().channels < self.needs.val() {
            self.word.next = 0.into();
        }
    }
}
