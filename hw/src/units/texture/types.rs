//! What passes down a sampler.

use crate::prelude::*;

/// One thread's `tex`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub x: Word,
    pub y: Word,
    pub z: Word,
    /// Where the descriptor is.
    pub handle: LineNumber,
    /// These two are as in [`Modifiers`].
    pub shape: Bits<2>,
    pub integral: Bit,
}

/// The fields of a [descriptor](heddle_isa::texture) that say what a texel holds.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct TexelFormat {
    /// These two are logarithms.
    pub channel_size: Bits<2>,
    pub channels: Bits<2>,
    pub is_float: Bit,
    pub is_signed: Bit,
    pub is_scaled: Bit,
}

/// The fields that say where a texel is.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct TexelLayout {
    pub base: Word,
    pub last_y: Bits<16>,
    pub pitch: Bits<16>,
    pub is_tiled: Bit,
}

/// What one coordinate means.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct AxisSetup {
    pub coordinate: Word,
    /// The size, less one.
    pub last: Bits<28>,
    /// As [`Addressing`](heddle_isa::texture::Addressing) numbers them.
    pub addressing: Bits<2>,
    pub is_normalised: Bit,
    pub is_linear: Bit,
    pub is_integer: Bit,
    /// It is the number of a layer, which is unsigned and always clamped.
    pub is_layer: Bit,
}

/// The two texels on either side of a coordinate.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Neighbours {
    pub first: Bits<28>,
    pub second: Bits<28>,
    pub first_is_border: Bit,
    pub second_is_border: Bit,
    /// That of the second, in 256ths.
    pub weight: Bits<8>,
}

/// What a sample needs besides its coordinates.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Surface {
    pub handle: LineNumber,
    pub layout: TexelLayout,
    pub format: TexelFormat,
    pub filters: Bit,
}

/// A sample, with what its descriptor says.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Described {
    pub x: AxisSetup,
    pub y: AxisSetup,
    pub z: AxisSetup,
    pub surface: Surface,
}

/// The texels round a sample.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Patch {
    pub x: Neighbours,
    pub y: Neighbours,
    pub z: Neighbours,
    pub surface: Surface,
}

/// What a texel adds to its sample.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    /// The shares of a sample add up to 2^24.
    pub weight: Bits<25>,
    pub last: Bit,
    /// Otherwise it is the only one, and is passed on as it is.
    pub filters: Bit,
    pub format: TexelFormat,
}

/// A texel that is to be read.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct TexelRead {
    pub address: Word,
    /// Its place in the cache. Bits beyond the cache's size are ignored.
    pub set: Bits<8>,
    pub share: Share,
}

/// A texel that has been read.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Texel {
    pub valid: Bit,
    /// It starts at bit 0.
    pub bytes: Bits<128>,
    pub share: Share,
}

/// A sample's four results.
pub type Colour = Bits<128>;
