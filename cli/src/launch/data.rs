//! The data of an `--arg` or a `--variable`, on its way to the device and back.

use std::path::PathBuf;

use crate::data::{Array, Format};
use anyhow::{Context, Result};
use heddle_isa::{Config, Kernel, ScalarType};
use heddle_sim::{Argument, Buffer, Device, find_variable};

use super::printed::Printed;
use super::types;
use crate::failure::bad_input;
use crate::files::{Files, Output};
use crate::spec::{Contents, Expectation, Holder, Sink, Spec};

pub struct Data {
    pub holder: Holder,
    name: String,
    ty: ScalarType,
    shape: Vec<u64>,
    /// `None` if there is nothing to copy in, and once it is on the device.
    contents: Option<Array>,
    placed: Option<Buffer<u8>>,
    printed: bool,
    saved: Option<(Format, Output)>,
    expected: Vec<(PathBuf, Array)>,
}

/// What became of the data.
#[derive(Default)]
pub struct Outcome {
    pub printed: Vec<Printed>,
    /// Written, but not yet kept.
    pub saved: Vec<Output>,
    pub verdicts: Vec<String>,
}

impl Data {
    /// Reads or makes the data, which may take up to `room` bytes and must suit a known `element`.
    pub fn new(
        holder: Holder,
        name: &str,
        (contents, sink): (&Contents, &Sink),
        element: Option<ScalarType>,
        room: u64,
        files: &mut Files,
    ) -> Result<Self> {
        let seed = match &holder {
            Holder::Argument(index) => *index as u64,
            Holder::Variable(name) => {
                (name.bytes()).fold(0, |seed: u64, byte| seed.rotate_left(7) ^ u64::from(byte))
            }
        };
        let (ty, shape, array) = load(&types::with_default(contents, element), seed, room)?;
        if let Some(wanted) = element {
            types::check(contents, ty, wanted)?;
        }
        let saved = match sink {
            Sink::Saved(path) => Some((Format::of(path)?, files.output(path)?)),
            Sink::Dropped | Sink::Printed => None,
        };
        Ok(Self {
            holder,
            name: name.to_owned(),
            ty,
            shape,
            contents: array,
            placed: None,
            printed: *sink == Sink::Printed,
            saved,
            expected: Vec::new(),
        })
    }

    /// Reads or makes the data for the start of a variable.
    pub fn variable(
        name: &str,
        spec: &Spec,
        kernel: &Kernel,
        config: &Config,
        files: &mut Files,
    ) -> Result<Self> {
        let variable = find_variable(kernel, name)?;
        let (holder, size) = (Holder::Variable(name.to_owned()), variable.bytes as usize);
        let (spec, element) = match spec {
            Spec::Raw(spec) => (&**spec, None),
            _ => (spec, variable.element),
        };
        let values = |array| (Contents::Values(array), Sink::Dropped);
        let (contents, sink) = match spec {
            Spec::Buffer(contents, sink) => (contents.clone(), sink.clone()),
            Spec::Bytes(bytes) => values(Array::from_bytes(ScalarType::U8, bytes.clone())),
            Spec::Scalar(Some(ty), text) => values(Array::parse(*ty, text)?),
            Spec::Scalar(None, text) => {
                let ty = match element {
                    // PTX declares an `int` as `.u32`.
                    Some(ty) if text.contains('-') && !ty.is_float() => {
                        ScalarType::from_name(&format!("i{}", 8 * ty.bytes()))
                    }
                    Some(ty) => Some(ty),
                    None if text.contains(',') => None,
                    None => types::of_literal(text, variable.bytes)?,
                };
                let untyped = || bad_input!("give its {size} bytes a type, as in f32:1,2,3");
                values(Array::parse(ty.ok_or_else(untyped)?, text)?)
            }
            Spec::Raw(_) => unreachable!("`raw:` does not nest"),
        };
        let room = config.memory_bytes().into();
        let data = Self::new(holder, name, (&contents, &sink), element, room, files)?;
        if data.bytes() > size {
            let (count, ty) = (data.shape.iter().product::<u64>(), data.ty);
            return Err(bad_input!(
                "{count} values of {ty} do not fit its {size} bytes"
            ));
        }
        Ok(data)
    }

    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<u64>() as usize * self.ty.bytes() as usize
    }

    pub fn expect(&mut self, expectation: &Expectation, config: &Config) -> Result<()> {
        let path = &expectation.path;
        let own_type = (Format::of(path)? != Format::Npy).then_some(self.ty);
        // The expected values may be of a wider type than the buffer's.
        let most = 8 * u64::from(config.memory_bytes());
        let array = Array::read(path, expectation.ty.or(own_type), most)?;
        self.expected.push((path.clone(), array));
        Ok(())
    }

    /// Puts it in a new buffer or in its variable, and gives what to pass to the kernel.
    pub fn place(&mut self, device: &mut Device, kernel: &Kernel) -> Result<Argument> {
        let placed = match (&self.holder, self.contents.take()) {
            (Holder::Argument(_), Some(array)) => device.upload(array.bytes()),
            (Holder::Argument(_), None) => device.alloc(self.bytes()),
            (Holder::Variable(name), None) => device.variable(kernel, name),
            (Holder::Variable(name), Some(array)) => {
                let variable = device.variable(kernel, name)?;
                let mut bytes = device.read(&variable)?;
                bytes[..self.bytes()].copy_from_slice(array.bytes());
                device.write(&variable, &bytes).map(|()| variable)
            }
        };
        let placed = placed.with_context(|| self.holder.label(&self.name))?;
        Ok((&*self.placed.insert(placed)).into())
    }

    /// Copies it back, and compares and writes it.
    pub fn collect(self, device: &Device, tolerance: f64, outcome: &mut Outcome) -> Result<()> {
        let is_wanted = self.printed || self.saved.is_some() || !self.expected.is_empty();
        let Some(placed) = self.placed.as_ref().filter(|_| is_wanted) else {
            return Ok(());
        };
        let mut bytes = device.read(placed)?;
        bytes.truncate(self.bytes());
        let array = Array::from_bytes(self.ty, bytes).reshaped(&self.shape);
        let (holder, name) = (self.holder, self.name);
        for (path, expected) in &self.expected {
            let path = path.display();
            (array.compare(expected, tolerance))
                .with_context(|| format!("{} differs from {path}", holder.label(&name)))?;
            outcome.verdicts.push(format!("{holder} matches {path}"));
        }
        if let Some((format, output)) = self.saved {
            output.write(|writer| array.write(format, writer))?;
            outcome.saved.push(output);
        }
        if self.printed {
            outcome.printed.push(Printed {
                holder,
                name,
                array,
            });
        }
        Ok(())
    }
}

/// A buffer's type, shape and first values, which are `None` if they are zeros.
fn load(
    contents: &Contents,
    seed: u64,
    room: u64,
) -> Result<(ScalarType, Vec<u64>, Option<Array>)> {
    let array = match *contents {
        Contents::Values(ref array) => array.clone(),
        Contents::File(ty, ref path) => Array::read(path, ty, room)?,
        Contents::Zeros(ty, count) | Contents::Iota(ty, count) | Contents::Random(ty, count)
            if count as u64 > room / u64::from(ty.bytes()) =>
        {
            return Err(bad_input!(
                "{count} values of {ty} do not fit the {room} bytes of device memory that are left; \
                 raise `memory_bytes`"
            ));
        }
        Contents::Zeros(ty, count) => return Ok((ty, vec![count as u64], None)),
        Contents::Iota(ty, count) => Array::iota(ty, count),
        Contents::Random(ty, count) => Array::random(ty, count, seed),
    };
    Ok((array.ty(), array.shape().to_vec(), Some(array)))
}
