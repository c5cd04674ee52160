//! From an `--arg` to the value of a parameter.

use anyhow::Result;
use heddle_isa::{Kernel, Operand, Parameter, ParameterType, ScalarType, Unit};
use heddle_sim::data::{Format, parse_scalar};
use heddle_sim::{Argument, Device};

use super::data::Data;
use crate::failure::bad_input;
use crate::files::Files;
use crate::spec::{self, Holder, Spec};

pub enum Given {
    Value(Argument),
    Buffer(Box<Data>),
}

impl Given {
    /// Reads or makes argument `index`. A buffer takes its bytes out of `room`.
    pub fn new(
        kernel: &Kernel,
        index: usize,
        spec: &Spec,
        room: &mut u64,
        files: &mut Files,
    ) -> Result<Self> {
        let parameter = &kernel.parameters()[index];
        Ok(Self::Value(match spec {
            Spec::Bytes(bytes) => Argument::bytes(bytes.clone()),
            Spec::Scalar(Some(ty), text) => parse_scalar(text, *ty, false)?,
            Spec::Scalar(None, text) if Format::of(text.as_ref()).is_ok() => {
                return Err(bad_input!("to pass a file, write `in:{text}`"));
            }
            Spec::Scalar(None, text) => {
                parse_scalar(text, scalar_type(kernel, parameter, text)?, true)?
            }
            Spec::Buffer(contents, sink) => {
                let holder = Holder::Argument(index);
                let data = Data::new(holder, &parameter.name, (contents, sink), *room, files)?;
                *room -= data.bytes() as u64;
                return Ok(Self::Buffer(Box::new(data)));
            }
        }))
    }

    /// Puts a buffer on the device, and gives what to pass to the kernel.
    pub fn place(&mut self, device: &mut Device, kernel: &Kernel) -> Result<Argument> {
        match self {
            Self::Value(argument) => Ok(argument.clone()),
            Self::Buffer(data) => data.place(device, kernel),
        }
    }

    pub fn data(&mut self) -> Option<&mut Data> {
        match self {
            Self::Value(_) => None,
            Self::Buffer(data) => Some(data),
        }
    }

    pub fn into_data(self) -> Option<Data> {
        match self {
            Self::Value(_) => None,
            Self::Buffer(data) => Some(*data),
        }
    }
}

/// The type of the number `text`. Newer compilers declare both `int` and `float` as `.b32`, and
/// then the way in which it is written decides.
fn scalar_type(kernel: &Kernel, parameter: &Parameter, text: &str) -> Result<ScalarType> {
    let size = parameter.ty.bytes();
    let ty = match parameter.ty {
        ParameterType::Scalar(ty) => return Ok(ty),
        ParameterType::Bytes { align, .. } if align == size => spec::literal_type(text, size),
        _ => None,
    };
    let ty =
        ty.ok_or_else(|| bad_input!("it is a struct of {size} bytes; write it as bytes:0a0b..."))?;
    let is_float_operand = (0..kernel.words().len() as u32)
        .filter_map(|pc| kernel.instruction(pc))
        .any(|it| it.opcode.unit() == Unit::Float && it.b == Operand::Constant(parameter.offset));
    if size == 4 && is_float_operand && text.parse::<i64>().is_ok_and(|value| value != 0) {
        return Err(bad_input!(
            "it has no type, and the kernel uses it as a float; write {text}.0, or {ty}:{text} for those bits"
        ));
    }
    Ok(ty)
}
