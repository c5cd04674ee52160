//! The *descriptor*: 32 bytes of device memory that tell `tex` where a texture is, and how to read it.
//!
//! The first four words hold the fields below. The other four are the texel that lies beyond a border.

use crate::encoding::Field;

/// A descriptor's size and alignment.
pub const DESCRIPTOR_BYTES: u32 = 32;

/// Where the border's texel is within the descriptor.
pub const BORDER_OFFSET: u32 = 16;

/// A tiled texture keeps this many bytes of each of two rows together, so that a line of memory is
/// a patch of the picture. Pitches are multiples of it, and so is the address of a texture.
pub const TILE_BYTES: u32 = 16;

/// The most texels along an axis. Only a row that is read without normalised coordinates can be longer.
pub const MAX_SIZE: u32 = 1 << 16;

/// The bits of a filter's weight.
pub const WEIGHT_BITS: u32 = 8;

// Each field's offset counts from the first bit of the descriptor.

/// The address of the first texel.
pub const BASE: Field = Field::new(0, 32);
/// The last x, y and z or layer: the size, less one.
pub const LAST: [Field; 3] = [Field::new(32, 28), Field::new(64, 16), Field::new(80, 16)];
/// From one row to the next, in units of [`TILE_BYTES`].
pub const PITCH: Field = Field::new(96, 16);
/// The [`Addressing`] of x, y and z.
pub const ADDRESSING: [Field; 3] = [Field::new(112, 2), Field::new(114, 2), Field::new(116, 2)];
/// log2 of the bytes in a channel, and of the channels in a texel. Each is at most 2.
pub const CHANNEL_SIZE: Field = Field::new(118, 2);
pub const CHANNELS: Field = Field::new(120, 2);
/// Channels of two or four bytes are floats.
pub const FLOAT: Field = Field::new(122, 1);
pub const SIGNED: Field = Field::new(123, 1);
/// Integers of one or two bytes are read as floats from 0 or -1 to 1.
pub const SCALED: Field = Field::new(124, 1);
/// Floats are filtered.
pub const LINEAR: Field = Field::new(125, 1);
/// Coordinates run from 0 to 1, and not to the size.
pub const NORMALISED: Field = Field::new(126, 1);
pub const TILED: Field = Field::new(127, 1);

/// What lies beyond a texture's edge, in CUDA's order. The first and third need normalised
/// coordinates, and otherwise clamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    Wrap,
    Clamp,
    Mirror,
    Border,
}

impl Addressing {
    pub const ALL: [Self; 4] = [Self::Wrap, Self::Clamp, Self::Mirror, Self::Border];
}

/// The fields of a descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Descriptor(pub u128);

impl Descriptor {
    pub fn get(self, field: Field) -> u32 {
        (self.0 >> field.offset) as u32 & u32::MAX >> (32 - field.width)
    }

    pub fn is(self, flag: Field) -> bool {
        self.get(flag) != 0
    }

    /// The field must have been zero, and must have room for the value.
    #[must_use]
    pub fn with(self, field: Field, value: impl Into<u32>) -> Self {
        Self(self.0 | u128::from(value.into()) << field.offset)
    }
}

/// Where byte `x` of `row` is in a tiled texture whose pitch is `pitch` bytes.
pub fn tiled_offset(x: u32, row: u32, pitch: u32) -> u32 {
    let within_pair = x / TILE_BYTES * 2 + row % 2;
    let pair = (row - row % 2).wrapping_mul(pitch);
    pair.wrapping_add(within_pair.wrapping_mul(TILE_BYTES) + x % TILE_BYTES)
}
