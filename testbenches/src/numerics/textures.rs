//! Random textures, and what sampling them gives by the formulas of the CUDA Programming Guide.

use fastrand::Rng;
use heddle_isa::Shape;
use heddle_isa::encoding::Field;
use heddle_isa::texture::{self as field, Addressing, Descriptor};

use super::cases;
use super::formats::HALF;
use crate::fuzz::pick;

#[derive(Clone, Debug)]
pub struct Texture {
    /// With 0 for its base.
    pub descriptor: Descriptor,
    pub border: [u8; 16],
    size: [usize; 3],
    /// Row after row, with no padding.
    texels: Vec<u8>,
}

impl Texture {
    /// With `is_tame`, its floats are finite and of like size, and it filters only what is read as floats.
    pub fn random(random: &mut Rng, is_tame: bool) -> Self {
        let size = [
            pick(random, &[1, 2, 5, 8, 13]),
            random.usize(1..=7),
            random.usize(1..=4),
        ];
        let (channel_size, channels) = (random.u32(..3), random.u32(..3));
        let is_float = channel_size > 0 && random.bool();
        let is_scaled = !is_float && channel_size < 2 && random.u8(..4) > 0;
        let pitch = (size[0] as u32) << channel_size << channels;
        let mut descriptor = (Descriptor::default().with(
            field::PITCH,
            pitch.div_ceil(field::TILE_BYTES) + random.u32(..2),
        ))
        .with(field::CHANNEL_SIZE, channel_size)
        .with(field::CHANNELS, channels)
        .with(field::FLOAT, is_float)
        .with(field::SCALED, is_scaled)
        .with(
            field::LINEAR,
            (is_float || is_scaled || !is_tame) && random.u8(..4) > 0,
        );
        for flag in [field::SIGNED, field::NORMALISED, field::TILED] {
            descriptor = descriptor.with(flag, random.bool());
        }
        for (axis, size) in size.into_iter().enumerate() {
            descriptor = (descriptor.with(field::LAST[axis], size as u32 - 1))
                .with(field::ADDRESSING[axis], random.u32(..4));
        }
        let is_wild = !is_tame && random.bool();
        let mut word = || match (is_float, channel_size) {
            (true, 2) if is_wild => cases::any_float(random),
            (true, 2) => (random.f32() * 8.0 - 4.0).to_bits(),
            (true, _) if !is_wild => random.u32(..) & 0xbfff_bfff,
            _ => random.u32(..) & pick(random, &[u32::MAX, u32::MAX, 0x8181_8181, 0xfc03_fc03]),
        };
        let count = size.iter().product::<usize>() << channel_size << channels;
        let mut bytes = std::iter::repeat_with(|| word().to_le_bytes()).flatten();
        Self {
            descriptor,
            border: std::array::from_fn(|_| bytes.next().unwrap_or_default()),
            size,
            texels: bytes.take(count).collect(),
        }
    }

    /// Its descriptor and its border, once its texels are at `base`.
    pub fn header(&self, base: u32) -> Vec<u8> {
        [
            self.descriptor.with(field::BASE, base).0.to_le_bytes(),
            self.border,
        ]
        .concat()
    }

    /// The same texture with rows that are any distance apart.
    pub fn with_any_pitch(mut self, random: &mut Rng) -> Self {
        let least = self.descriptor.get(field::PITCH);
        let pitch = random.u32(least..1 << field::PITCH.width);
        self.replace(field::PITCH, pitch);
        self
    }

    /// One of any width, of which only [`Self::neighbours`] can be asked.
    pub fn without_texels(mut self, width: usize) -> Self {
        self.replace(field::LAST[0], width as u32 - 1);
        (self.size[0], self.texels) = (width, Vec::new());
        self
    }

    fn replace(&mut self, field: Field, value: u32) {
        let old = Descriptor::default().with(field, self.descriptor.get(field));
        self.descriptor = Descriptor(self.descriptor.0 ^ old.0).with(field, value);
    }

    /// The pieces of its rows, each with its offset in memory.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let pitch = 16 * self.descriptor.get(field::PITCH) as usize;
        let offset = move |x, y| match self.descriptor.is(field::TILED) {
            true => y / 2 * 2 * pitch + x * 32 + y % 2 * 16,
            false => y * pitch + x * 16,
        };
        let rows = self.texels.chunks(self.size[0] * self.texel_bytes());
        rows.enumerate().flat_map(move |(y, row)| {
            (row.chunks(16).enumerate()).map(move |(x, piece)| (offset(x, y), piece))
        })
    }

    /// Its texels, as they lie in memory.
    pub fn image(&self) -> Vec<u8> {
        let pitch = 16 * self.descriptor.get(field::PITCH) as usize;
        let mut image = vec![0; (self.size[1] * self.size[2]).next_multiple_of(2) * pitch];
        for (offset, piece) in self.pieces() {
            image[offset..][..piece.len()].copy_from_slice(piece);
        }
        image
    }

    fn texel_bytes(&self) -> usize {
        1 << self.descriptor.get(field::CHANNEL_SIZE) << self.descriptor.get(field::CHANNELS)
    }

    /// Whether a thread reads its channels as floats.
    pub fn gives_floats(&self) -> bool {
        self.descriptor.is(field::FLOAT) || self.descriptor.is(field::SCALED)
    }

    /// Coordinates in and round it. With `is_tame` they are on a grid that the formulas need not round.
    pub fn place(
        &self,
        random: &mut Rng,
        shape: Shape,
        is_integer: bool,
        is_tame: bool,
    ) -> [u32; 3] {
        std::array::from_fn(|axis| {
            let size = self.size[axis] as i32;
            let extent = if self.descriptor.is(field::NORMALISED) {
                1
            } else {
                size
            };
            match random.u8(..8) {
                _ if axis == 1 && shape == Shape::Line => 0,
                0 if !is_tame => cases::any_float(random),
                _ if is_integer || axis > shape as usize => random.i32(-2..size + 2) as u32,
                1 | 2 if !is_tame => ((random.f32() * 5.0 - 2.0) * extent as f32).to_bits(),
                3 | 4 => (random.i32(-16 * extent..24 * extent) as f32 / 8.0).to_bits(),
                _ => (random.i32(-256 * extent..512 * extent) as f32 / 256.0).to_bits(),
            }
        })
    }

    /// One channel of the texel in `bytes`.
    pub fn channel(&self, bytes: &[u8], index: usize) -> f64 {
        let size = 1 << self.descriptor.get(field::CHANNEL_SIZE);
        let Some(bytes) = bytes[..self.texel_bytes()].chunks(size).nth(index) else {
            return 0.0;
        };
        let unsigned = bytes
            .iter()
            .rev()
            .fold(0, |sum, &byte| sum << 8 | u32::from(byte));
        let range = 256f64.powi(size as i32);
        let (integer, most) = match f64::from(unsigned) {
            value if !self.descriptor.is(field::SIGNED) => (value, range - 1.0),
            value => (
                if value < range / 2.0 {
                    value
                } else {
                    value - range
                },
                range / 2.0 - 1.0,
            ),
        };
        match (self.descriptor.is(field::FLOAT), size) {
            (true, 4) => f32::from_bits(unsigned).into(),
            (true, _) => HALF.decode(unsigned.into()),
            _ if self.descriptor.is(field::SCALED) => f64::from((integer / most).max(-1.0) as f32),
            _ => integer,
        }
    }

    /// The texels on either side of a coordinate, and their weights. `None` is the border.
    pub fn neighbours(
        &self,
        axis: usize,
        coordinate: u32,
        is_integer: bool,
    ) -> [(Option<usize>, f64); 2] {
        let (size, mode) = (
            self.size[axis] as f64,
            Addressing::ALL[self.descriptor.get(field::ADDRESSING[axis]) as usize],
        );
        let is_normalised = self.descriptor.is(field::NORMALISED) && !is_integer;
        let x = f64::from(f32::from_bits(coordinate));
        let x = match mode {
            _ if is_integer => f64::from(coordinate as i32),
            _ if !is_normalised => x,
            Addressing::Wrap => (x - x.floor()) * size,
            Addressing::Mirror if x.floor() % 2.0 == 0.0 => (x - x.floor()) * size,
            Addressing::Mirror => (1.0 - (x - x.floor())) * size,
            _ => x * size,
        };
        let x = if self.descriptor.is(field::LINEAR) && !is_integer {
            x - 0.5
        } else {
            x.floor()
        };
        let place = |index: f64| match mode {
            Addressing::Border => (0.0..size).contains(&index).then_some(index as usize),
            Addressing::Wrap if is_normalised => Some(index.rem_euclid(size) as usize),
            _ => Some(index.clamp(0.0, size - 1.0) as usize),
        };
        let alpha = x - x.floor();
        [
            (place(x.floor()), 1.0 - alpha),
            (place(x.floor() + 1.0), alpha),
        ]
    }

    /// The four results, with no rounding.
    pub fn sample(&self, shape: Shape, is_integer: bool, coordinates: [u32; 3]) -> [f64; 4] {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| match axis <= shape as usize {
            true => self
                .neighbours(axis, coordinates[axis], is_integer)
                .to_vec(),
            false => vec![(
                Some((coordinates[axis] as usize).min(self.size[axis] - 1)),
                1.0,
            )],
        });
        let mut sums = [0.0; 4];
        for (z, gamma) in zs {
            for &(y, beta) in &ys {
                for &(x, alpha) in &xs {
                    let index = x
                        .zip(y)
                        .zip(z)
                        .map(|((x, y), z)| (z * self.size[1] + y) * self.size[0] + x);
                    let bytes = index.map_or(&self.border[..], |index| {
                        &self.texels[index * self.texel_bytes()..]
                    });
                    for (index, sum) in sums.iter_mut().enumerate() {
                        *sum += alpha * beta * gamma * self.channel(bytes, index);
                    }
                }
            }
        }
        sums
    }

    /// Whether a word that a thread read is `expected`. A float is the nearest one.
    pub fn agrees(&self, word: u32, expected: f64) -> bool {
        match self.gives_floats() {
            true => {
                (f64::from(f32::from_bits(word)) - expected).abs()
                    <= expected.abs() * 2f64.powi(-24) + 1e-12
            }
            false => word == expected as i64 as u32,
        }
    }
}
