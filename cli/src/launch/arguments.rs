//! From an `--arg` to the value of a parameter.

use crate::data::{Array, Format, parse_scalar};
use anyhow::Result;
use heddle_isa::{Kernel, Parameter, ParameterType, ScalarType, SourceType};
use heddle_sim::{Argument, Device};

use super::data::Data;
use super::types;
use crate::failure::bad_input;
use crate::files::Files;
use crate::spec::{Holder, Spec};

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
        let (spec, declared, is_raw) = match spec {
            Spec::Raw(spec) => (&**spec, None, true),
            _ => (spec, parameter.source_type, false),
        };
        let (contents, sink) = match spec {
            Spec::Buffer(contents, sink) => (contents, sink),
            Spec::Bytes(bytes) => return Ok(Self::Value(Argument::bytes(bytes.clone()))),
            Spec::Scalar(Some(ty), text) if is_raw => {
                return Ok(Self::Value(Argument::bytes(
                    Array::parse(*ty, text)?.bytes(),
                )));
            }
            Spec::Scalar(Some(ty), text) => {
                return Ok(Self::Value(parse_scalar(text, *ty, false)?));
            }
            Spec::Scalar(None, text) => return scalar(parameter, text).map(Self::Value),
            Spec::Raw(_) => unreachable!("`raw:` does not nest"),
        };
        let element = match declared {
            Some(SourceType::Pointer(element)) => element,
            None | Some(SourceType::UsedAs(_)) => None,
            Some(other) => {
                return Err(bad_input!(
                    "it is a buffer, and the kernel takes one {other}"
                ));
            }
        };
        let holder = Holder::Argument(index);
        let data = Data::new(
            holder,
            &parameter.name,
            (contents, sink),
            element,
            *room,
            files,
        )?;
        *room -= data.bytes() as u64;
        Ok(Self::Buffer(Box::new(data)))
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

/// A number that is given with no type.
pub fn scalar(parameter: &Parameter, text: &str) -> Result<Argument> {
    if Format::of(text.as_ref()).is_ok() {
        return Err(bad_input!("to pass a file, write `in:{text}`"));
    }
    let size = parameter.ty.bytes();
    let (ty, either_sign) = match (parameter.source_type, parameter.ty) {
        // As in C, -1 is the greatest unsigned number.
        (Some(SourceType::Number(ty)), _) => (Some(ty), text.starts_with('-')),
        (Some(SourceType::Bool), _) => {
            return match text {
                "0" | "false" => Ok(0u8.into()),
                "1" | "true" => Ok(1u8.into()),
                _ => Err(bad_input!("`{text}` is no bool; write 0, 1, false or true")),
            };
        }
        (Some(SourceType::Pointer(_)), _) => {
            (ScalarType::from_name(&format!("u{}", 8 * size)), false)
        }
        (Some(SourceType::UsedAs(ty)), _) if text.parse::<i128>().is_ok() => (Some(ty), true),
        (_, ParameterType::Scalar(ty)) => (Some(ty), true),
        (_, ParameterType::Bytes { align, .. }) if align == size => {
            (types::of_literal(text, size)?, true)
        }
        _ => (None, true),
    };
    let ty =
        ty.ok_or_else(|| bad_input!("it is a struct of {size} bytes; write it as bytes:0a0b..."))?;
    Ok(parse_scalar(text, ty, either_sign)?)
}
