//! `tex`. The manual's page on the units states its arithmetic.

use std::array;

use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::texture::{self as field, Addressing, Descriptor, WEIGHT_BITS};
use heddle_isa::{Instruction, Rounding, Shape};

use super::exact::{Exact, Format};
use super::{Runs, half};
use crate::Fault;
use crate::execute::registers::{Cell, Flags};
use crate::execute::storage::Storage;
use crate::execute::{GlobalMemory, Warp};
use crate::job::Job;
use crate::lanes::{self, LANES};

/// A weight of 1.
const WHOLE: u32 = 1 << WEIGHT_BITS;

/// A `tex` that has issued, for the caller to serve.
pub struct Fetch {
    pc: u32,
    instruction: Instruction,
    executes: Flags,
    sources: [Runs; LANES],
}

/// An access that faults: its address and its size.
type Refused = (u32, u32);

impl Fetch {
    pub(in crate::execute) fn new(
        warp: &Warp,
        instruction: &Instruction,
        executes: Flags,
    ) -> Box<Self> {
        Box::new(Self {
            pc: warp.paths.pc(),
            instruction: *instruction,
            executes,
            sources: array::from_fn(|lane| warp.runs(instruction, lane)),
        })
    }

    /// Reads the texels, and writes the results.
    pub fn serve(
        &self,
        job: &Job,
        warp: &mut Warp,
        memory: &GlobalMemory,
    ) -> Result<(), Box<Fault>> {
        let mut results = [[Cell::ZERO; 4]; LANES];
        for lane in lanes::each(self.executes.values) {
            let [[x, ..], [handle, ..], [y, z, ..]] = self.sources[lane];
            let y = if self.instruction.shape == Shape::Line {
                Cell::ZERO
            } else {
                y
            };
            let mut read = vec![x, y, z, handle];
            let mut load = |address: u32, bytes: u32| {
                if job.allocator.fault(address, bytes).is_some() {
                    return Err((address, bytes));
                }
                let mut bits = 0;
                for word in 0..bytes.div_ceil(4) {
                    let cell = memory.get((address & !3) + 4 * word);
                    bits |= u128::from(cell.value) << (32 * word);
                    read.push(cell);
                }
                Ok(bits >> (address % 4 * 8))
            };
            let coordinates = [x, y, z].map(|it| it.value);
            let channels = sample(&self.instruction, handle.value, coordinates, &mut load);
            let channels = channels.map_err(|(address, bytes)| {
                job.texture_fault(
                    job.site(warp.id, self.pc, 1 << lane),
                    handle.value,
                    address,
                    bytes,
                )
            })?;
            results[lane] = channels.map(|value| Cell::from_all_of(value, &read));
        }
        warp.write_run(&self.instruction, self.executes, &results);
        Ok(())
    }
}

/// One thread's four results. `load` may give more bits than it is asked for.
fn sample(
    instruction: &Instruction,
    handle: u32,
    coordinates: [u32; 3],
    load: &mut impl FnMut(u32, u32) -> Result<u128, Refused>,
) -> Result<[u32; 4], Refused> {
    if !handle.is_multiple_of(field::DESCRIPTOR_BYTES) {
        return Err((handle, field::DESCRIPTOR_BYTES));
    }
    let texture = Descriptor(load(handle, field::BORDER_OFFSET)?);
    let filters = texture.is(field::LINEAR) && !instruction.integral;
    let [xs, ys, zs] = [0, 1, 2].map(|axis| match axis {
        _ if axis <= instruction.shape as usize => {
            neighbours(texture, axis, coordinates[axis], instruction.integral)
        }
        _ => [
            (
                Some(coordinates[axis].min(texture.get(field::LAST[axis]))),
                WHOLE,
            ),
            (None, 0),
        ],
    });
    let [size, count] =
        [field::CHANNEL_SIZE, field::CHANNELS].map(|it| 1 << texture.get(it).min(2));
    let mut sums = [Sum::default(); 4];
    for corner in 0..8 {
        let ((x, wx), (y, wy), (z, wz)) = (xs[corner & 1], ys[corner >> 1 & 1], zs[corner >> 2]);
        let weight @ 1.. = wx * wy * wz else { continue };
        let address = match (x, y, z) {
            (Some(x), Some(y), Some(z)) => address(texture, x * size * count, y, z),
            _ => handle + field::BORDER_OFFSET,
        };
        let texel = load(address, size * count)?;
        let channels: [u32; 4] = array::from_fn(|index| match index as u32 {
            index if index < count => channel(texture, size, (texel >> (8 * size * index)) as u32),
            _ => 0,
        });
        if !filters {
            return Ok(channels);
        }
        for (sum, bits) in sums.iter_mut().zip(channels) {
            sum.add(bits, weight);
        }
    }
    Ok(sums.map(Sum::rounded))
}

/// The two texels on either side of a coordinate, and their weights. `None` is beyond the border.
fn neighbours(
    texture: Descriptor,
    axis: usize,
    coordinate: u32,
    is_integer: bool,
) -> [(Option<u32>, u32); 2] {
    const ONE: i64 = 1 << 30;
    let size = i64::from(texture.get(field::LAST[axis])) + 1;
    let scale = (size - 1) % i64::from(field::MAX_SIZE) + 1;
    let addressing = Addressing::ALL[texture.get(field::ADDRESSING[axis]) as usize];
    let is_normalised = texture.is(field::NORMALISED) && !is_integer;
    let x = f64::from(f32::from_bits(coordinate));
    // Rust's casts saturate, and give 0 for NaN.
    let fixed = |x: f64, one: i64| i64::from((x * one as f64).floor() as i32);
    let repeated = fixed(x % 2.0, ONE).rem_euclid(2 * ONE);
    let halves = i64::from(2 * WHOLE);
    // In halves of a step of the weight.
    let position = match addressing {
        _ if is_integer => i64::from(coordinate as i32) * halves,
        _ if !is_normalised => fixed(x, halves),
        Addressing::Wrap => repeated % ONE * scale / (ONE / halves),
        Addressing::Mirror => repeated.min(2 * ONE - repeated) * scale / (ONE / halves),
        _ => (fixed(x, ONE) * scale).div_euclid(ONE / halves),
    };
    let steps = match texture.is(field::LINEAR) && !is_integer {
        true => (position - i64::from(WHOLE) + 1) >> 1,
        false => position.div_euclid(halves) << WEIGHT_BITS,
    };
    let (first, weight) = (steps >> WEIGHT_BITS, steps as u32 % WHOLE);
    let place = |index: i64| match addressing {
        Addressing::Border => (0..size).contains(&index).then_some(index as u32),
        Addressing::Wrap if is_normalised => Some(index.rem_euclid(size) as u32),
        _ => Some(index.clamp(0, size - 1) as u32),
    };
    [(place(first), WHOLE - weight), (place(first + 1), weight)]
}

/// `x` counts bytes.
fn address(texture: Descriptor, x: u32, y: u32, z: u32) -> u32 {
    let row = z * (texture.get(field::LAST[1]) + 1) + y;
    let pitch = texture.get(field::PITCH) * field::TILE_BYTES;
    let offset = match texture.is(field::TILED) {
        true => field::tiled_offset(x, row, pitch),
        false => row.wrapping_mul(pitch).wrapping_add(x),
    };
    texture.get(field::BASE).wrapping_add(offset)
}

/// What a thread reads from the channel of `size` bytes at the bottom of `bits`.
fn channel(texture: Descriptor, size: u32, bits: u32) -> u32 {
    let unused = 32 - 8 * size;
    let (value, most) = match texture.is(field::SIGNED) {
        true => ((bits << unused) as i32 >> unused, u32::MAX >> (unused + 1)),
        false => ((bits << unused >> unused) as i32, u32::MAX >> unused),
    };
    match size {
        4 => bits,
        2 if texture.is(field::FLOAT) => half::widen(bits as u16),
        _ if texture.is(field::SCALED) => (value as f32 / most as f32).max(-1.0).to_bits(),
        _ => value as u32,
    }
}

/// A sum of weighted floats. It counts in units of the last place of its largest term so far, and
/// what falls below that is rounded down.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: i64,
    exponent: Option<i32>,
    /// The sum of the infinities and NaNs.
    special: f32,
}

impl Sum {
    fn add(&mut self, bits: u32, weight: u32) {
        if !f32::from_bits(bits).is_finite() {
            self.special += f32::from_bits(bits);
            return;
        }
        let texel = Format::SINGLE.exact(bits.into());
        let magnitude = texel.significand as i64 * i64::from(weight);
        let term = if texel.negative {
            -magnitude
        } else {
            magnitude
        };
        let before = self.exponent.unwrap_or(texel.exponent);
        let exponent = before.max(texel.exponent);
        let aligned = |value: i64, own: i32| value.unbounded_shr((exponent - own) as u32);
        self.total = aligned(self.total, before) + aligned(term, texel.exponent);
        self.exponent = Some(exponent);
    }

    fn rounded(self) -> u32 {
        let sum = Exact {
            negative: self.total < 0,
            significand: self.total.unsigned_abs().into(),
            exponent: self.exponent.unwrap_or(0) - 3 * WEIGHT_BITS as i32,
        };
        match self.special {
            0.0 => Format::SINGLE.round(sum, Rounding::Nearest) as u32,
            special if special.is_nan() => CANONICAL_NAN,
            infinity => infinity.to_bits(),
        }
    }
}
