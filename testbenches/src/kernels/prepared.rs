//! A problem on the device, and the results that it must give.

use std::fmt::Debug;

use anyhow::{Result, bail};
use heddle_isa::texture::{self as field, Addressing, Descriptor, TILE_BYTES, tiled_offset};
use heddle_isa::{Dim3, Launch};
use heddle_sim::{Argument, Device, Element};

use crate::numerics::formats::HALF;

/// Compares one buffer with what it should hold.
type Check = Box<dyn Fn(&Device) -> Result<()>>;

/// All that a launch of an example needs but the kernel.
pub struct Prepared {
    pub launch: Launch,
    pub arguments: Vec<Argument>,
    checks: Vec<Check>,
}

impl Prepared {
    /// Checks every buffer after the launch: the outputs, and that the inputs are as they were.
    pub fn verify(&self, device: &Device) -> Result<()> {
        self.checks.iter().try_for_each(|check| check(device))
    }
}

/// What a buffer of an example can hold.
pub(super) trait Datum: Element + Debug + PartialEq + From<u8> + 'static {}
impl<T: Element + Debug + PartialEq + From<u8> + 'static> Datum for T {}

/// Collects a kernel's arguments, in the order of its parameters.
pub(super) struct Setup<'d> {
    device: &'d mut Device,
    arguments: Vec<Argument>,
    checks: Vec<Check>,
}

impl<'d> Setup<'d> {
    pub fn new(device: &'d mut Device) -> Self {
        Self {
            device,
            arguments: Vec::new(),
            checks: Vec::new(),
        }
    }

    pub fn scalar(mut self, value: impl Into<Argument>) -> Self {
        self.arguments.push(value.into());
        self
    }

    pub fn input<T: Datum>(self, name: &'static str, data: Vec<T>) -> Result<Self> {
        self.updated(name, &data.clone(), data)
    }

    /// A tiled and filtered texture. Its `width` is a multiple of 4, and its height of 2.
    pub fn texture(self, picture: &[f32], width: usize) -> Result<Self> {
        let (mut tiles, pitch) = (picture.to_vec(), 4 * width as u32);
        for (index, &texel) in (0..).step_by(4).zip(picture) {
            tiles[tiled_offset(index % pitch, index / pitch, pitch) as usize / 4] = texel;
        }
        let fields = [
            (field::BASE, self.device.upload(&tiles)?.address()),
            (field::LAST[0], width as u32 - 1),
            (field::LAST[1], (picture.len() / width) as u32 - 1),
            (field::PITCH, pitch / TILE_BYTES),
            (field::ADDRESSING[0], Addressing::Clamp as u32),
            (field::ADDRESSING[1], Addressing::Clamp as u32),
            (field::CHANNEL_SIZE, 2),
            (field::FLOAT, 1),
            (field::LINEAR, 1),
            (field::TILED, 1),
        ];
        let descriptor = fields
            .into_iter()
            .fold(Descriptor::default(), |it, (field, value)| {
                it.with(field, value)
            });
        self.input("descriptor", [descriptor.0.to_le_bytes(), [0; 16]].concat())
    }

    /// The buffer starts with a pattern, so that a missing store of zero shows too.
    pub fn output<T: Datum>(self, name: &'static str, expected: Vec<T>) -> Result<Self> {
        self.updated(name, &vec![T::from(0xa5); expected.len()], expected)
    }

    pub fn updated<T: Datum>(
        self,
        name: &'static str,
        before: &[T],
        after: Vec<T>,
    ) -> Result<Self> {
        self.checked(name, before, after, |found, expected| found == expected)
    }

    /// An output that may err by `tolerance`: relatively above 1, and absolutely below.
    pub fn close_to(self, name: &'static str, expected: Vec<f64>, tolerance: f64) -> Result<Self> {
        self.close_from(name, f32::NAN, expected, tolerance)
    }

    /// The same, for a buffer that starts full of `start`.
    pub fn close_from(
        self,
        name: &'static str,
        start: f32,
        expected: Vec<f64>,
        tolerance: f64,
    ) -> Result<Self> {
        let is_close = move |&found: &f32, &expected: &f64| {
            (f64::from(found) - expected).abs() <= tolerance * expected.abs().max(1.0)
        };
        self.checked(name, &vec![start; expected.len()], expected, is_close)
    }

    /// An output of f16, in which each is within a last place of what is expected.
    pub fn close_halves(self, name: &'static str, expected: Vec<f64>) -> Result<Self> {
        let is_close =
            |&found: &u16, &expected: &f64| HALF.encode(expected).abs_diff(found.into()) <= 1;
        self.checked(name, &vec![u16::MAX; expected.len()], expected, is_close)
    }

    fn checked<T: Datum, E: Debug + 'static>(
        mut self,
        name: &'static str,
        before: &[T],
        after: Vec<E>,
        agree: impl Fn(&T, &E) -> bool + 'static,
    ) -> Result<Self> {
        let buffer = self.device.upload(before)?;
        self.arguments.push((&buffer).into());
        self.checks.push(Box::new(move |device| {
            let found = device.read(&buffer)?;
            let mut wrong = (0..after.len()).filter(|&index| !agree(&found[index], &after[index]));
            let Some(first) = wrong.next() else {
                return Ok(());
            };
            let (is, expected, count) = (found[first], &after[first], 1 + wrong.count());
            bail!(
                "{name}[{first}] is {is:?} and should be {expected:?} ({count} of {} differ)",
                after.len()
            )
        }));
        Ok(self)
    }

    /// Launches enough blocks to give each of `threads` positions a thread.
    pub fn covering(self, threads: impl Into<Dim3>, block: impl Into<Dim3>) -> Result<Prepared> {
        let (threads, block) = (threads.into(), block.into());
        let grid = (
            threads.x.div_ceil(block.x),
            threads.y.div_ceil(block.y),
            threads.z.div_ceil(block.z),
        );
        Ok(Prepared {
            launch: Launch::new(grid, block),
            arguments: self.arguments,
            checks: self.checks,
        })
    }
}
