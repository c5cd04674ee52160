//! Arrays, and the descriptors of textures and surfaces.
//!
//! An object's handle points to its descriptor. A reference is a variable that holds one.

use heddle_isa::texture::{
    self as field, Addressing, DESCRIPTOR_BYTES, Descriptor, MAX_SIZE, TILE_BYTES,
};

use super::state::{Kind, Session};
use crate::code::{Code, Status, require};

/// The words of a `Texture`, which `c/library.h` declares.
const TEXTURE_WORDS: u64 = 18;

/// Values of `cudaChannelFormatKind`.
const SIGNED: u64 = 0;
const FLOAT: u64 = 2;

type Image = [u8; DESCRIPTOR_BYTES as usize];

impl Session<'_> {
    /// Rows lie in pairs, so there is always an even number.
    pub fn allocate_array(&mut self, out: u64, pitch: u64, rows: u64) -> Status {
        require(pitch.is_multiple_of(TILE_BYTES.into()), Code::InvalidValue)?;
        let kind = Kind::Array {
            pitch: pitch as u32,
        };
        self.allocate(
            out,
            pitch.saturating_mul(rows.saturating_add(rows % 2)),
            kind,
        )
    }

    pub fn free_array(&mut self, pointer: u64) -> Status {
        let kind = self.allocation_at(pointer).map(|(it, _)| it.kind);
        let kind = kind.filter(|it| matches!(it, Kind::Array { .. }));
        self.free_one_of(pointer, kind.as_slice())
    }

    pub fn create_texture(&mut self, out: u64, texture: u64) -> Status {
        require(out != 0, Code::InvalidValue)?;
        let image = self.describe_texture(texture)?;
        let handle = self.add_allocation(DESCRIPTOR_BYTES.into(), Kind::Descriptor, None)?;
        self.gpu.device().write_bytes(handle as u32, &image)?;
        self.client.put_word(out, handle)
    }

    /// With no `texture`, it unbinds the reference.
    pub fn bind_texture(&mut self, stand_in: u64, texture: u64) -> Status {
        require(
            self.state.symbols.contains_key(&stand_in),
            Code::InvalidTexture,
        )?;
        let image = match texture {
            0 => Image::default(),
            _ => self.describe_texture(texture)?,
        };
        match self.symbol(stand_in) {
            Ok((pointer, _)) => Ok(self.gpu.device().write_bytes(pointer as u32, &image)?),
            // No kernel uses it, so clang has left it out.
            Err(Code::InvalidSymbol) => Ok(()),
            Err(other) => Err(other),
        }
    }

    fn describe_texture(&mut self, texture: u64) -> Status<Image> {
        let words = self.client.read_words(texture, TEXTURE_WORDS)?;
        let [
            memory,
            mut width,
            height,
            depth,
            pitch,
            bytes,
            channels,
            kind,
            x,
            y,
            z,
            filter,
            read_mode,
            is_normalised,
            ref border @ ..,
        ] = words[..]
        else {
            return Err(Code::InvalidValue);
        };
        let is_size = |count| matches!(count, 1 | 2 | 4);
        require(is_size(bytes) && is_size(channels), Code::InvalidValue)?;
        let (allocation, offset) = self.allocation_at(memory).ok_or(Code::InvalidValue)?;
        let (pointer, room) = (
            self.kernel_pointer(allocation, offset),
            allocation.buffer.len() as u64 - offset,
        );
        let (is_tiled, texel_bytes) = (
            matches!(allocation.kind, Kind::Array { .. }),
            bytes * channels,
        );
        if pitch == 0 {
            width = width.min(room / texel_bytes).min(1 << field::LAST[0].width);
        } else {
            // The pitch of a single row is never used.
            let fits =
                (height, depth) == (1, 1) || pitch < u64::from(TILE_BYTES) << field::PITCH.width;
            require(
                fits && pitch.is_multiple_of(TILE_BYTES.into()),
                Code::InvalidPitchValue,
            )?;
            require(
                [width, height, depth]
                    .iter()
                    .all(|it| (1..=MAX_SIZE.into()).contains(it)),
                Code::InvalidValue,
            )?;
            let extent =
                ((height * depth - 1).saturating_mul(pitch)).saturating_add(width * texel_bytes);
            require(
                width * texel_bytes <= pitch && extent <= room,
                Code::InvalidValue,
            )?;
        }
        require(
            width != 0 && pointer.is_multiple_of(texel_bytes),
            Code::InvalidValue,
        )?;
        require(
            [x, y, z]
                .iter()
                .all(|&it| it < Addressing::ALL.len() as u64)
                && filter < 2
                && read_mode < 2,
            Code::InvalidValue,
        )?;
        let is_scaled = read_mode == 1 && kind != FLOAT;
        require(!is_scaled || bytes < 4, Code::InvalidNormSetting)?;
        require(
            filter == 0 || is_scaled || kind == FLOAT,
            Code::InvalidFilterSetting,
        )?;
        self.expose_pointers(&pointer.to_ne_bytes());

        let mut descriptor = (Descriptor::default().with(field::BASE, pointer as u32))
            .with(field::PITCH, (pitch / u64::from(TILE_BYTES)) as u16)
            .with(field::CHANNEL_SIZE, bytes.ilog2())
            .with(field::CHANNELS, channels.ilog2())
            .with(field::FLOAT, kind == FLOAT)
            .with(field::SIGNED, kind == SIGNED)
            .with(field::SCALED, is_scaled)
            .with(field::LINEAR, filter != 0)
            .with(field::NORMALISED, is_normalised != 0)
            .with(field::TILED, is_tiled);
        for (axis, (size, mode)) in [(width, x), (height, y), (depth, z)]
            .into_iter()
            .enumerate()
        {
            descriptor = (descriptor.with(field::LAST[axis], size as u32 - 1))
                .with(field::ADDRESSING[axis], mode as u32);
        }
        let mut image = Image::default();
        let (fields, texel) = image.split_at_mut(field::BORDER_OFFSET as usize);
        fields.copy_from_slice(&descriptor.0.to_le_bytes());
        for (channel, &colour) in texel.chunks_mut(bytes as usize).zip(border) {
            let bits = border_channel(descriptor, 8 * bytes as u32, f64::from_bits(colour));
            channel.copy_from_slice(&bits.to_le_bytes()[..bytes as usize]);
        }
        Ok(image)
    }
}

/// The channel of `bits` bits that is read as the value nearest to `colour`.
fn border_channel(texture: Descriptor, bits: u32, colour: f64) -> u32 {
    if texture.is(field::FLOAT) && bits == 32 {
        return (colour as f32).to_bits();
    } else if texture.is(field::FLOAT) {
        // At this scale, an f32 has the fields of an f16.
        let scaled = (colour.abs() * 2f64.powi(15 - 127)) as f32;
        let magnitude = if colour.is_nan() {
            0x7fff
        } else {
            ((scaled.to_bits() + (1 << 12)) >> 13).min(0x7c00)
        };
        return magnitude | u32::from(colour.is_sign_negative()) << 15;
    }
    let is_signed = texture.is(field::SIGNED);
    let most = f64::from(u32::MAX >> (32 - bits + u32::from(is_signed)));
    let value = if texture.is(field::SCALED) {
        colour * most
    } else {
        colour
    };
    value
        .round()
        .clamp(if is_signed { -most - 1.0 } else { 0.0 }, most) as i64 as u32
}
