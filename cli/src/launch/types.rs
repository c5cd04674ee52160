//! Holds what the command line gives to the types that the kernel's source declares.

use crate::data::{Array, Format};
use anyhow::Result;
use heddle_isa::ScalarType;

use crate::failure::bad_input;
use crate::spec::Contents;

/// The type of a number that fills `bytes` of a type that is not known. It must mean the same
/// whether that is an integer or a float, or be written as only one of them is.
pub fn of_literal(text: &str, bytes: u32) -> Result<Option<ScalarType>> {
    let named = |kind: char| ScalarType::from_name(&format!("{kind}{}", 8 * u64::from(bytes)));
    let integer = named(if text.starts_with('-') { 'i' } else { 'u' });
    let (Some(signed), Some(float)) = (named('i'), named('f')) else {
        return Ok(integer);
    };
    let is_hexadecimal = text.to_ascii_lowercase().contains("0x");
    match text.parse::<f64>() {
        Ok(value) if value.to_bits() == 0 => Ok(integer),
        Ok(value) if value.fract() == 0.0 && !text.contains('.') => Err(bad_input!(
            "the file does not say whether it is an integer or a float; write {signed}:{text} or {float}:{text}"
        )),
        _ if is_hexadecimal => Ok(integer),
        _ => Ok(Some(float)),
    }
}

/// Gives a text file with no type the one that is `wanted`.
pub fn with_default(contents: &Contents, wanted: Option<ScalarType>) -> Contents {
    match contents {
        Contents::File(None, path)
            if matches!(Format::of(path), Ok(Format::Csv | Format::Text)) =>
        {
            Contents::File(wanted, path.clone())
        }
        _ => contents.clone(),
    }
}

/// Refuses `contents`, whose values turned out to be `given`, unless they are `wanted` or raw bytes.
pub fn check(contents: &Contents, given: ScalarType, wanted: ScalarType) -> Result<()> {
    // A NumPy array of bytes is more often an image than the bytes of something else.
    let is_array = matches!(contents, Contents::File(None, path) if matches!(Format::of(path), Ok(Format::Npy)));
    if given.is_like(wanted) || given.bytes() == 1 && !is_array {
        return Ok(());
    }
    let spelling = match contents {
        Contents::File(_, path) => format!("{wanted}:{} for the file", path.display()),
        Contents::Values(values) => format!("{wanted}:{}", first(values)),
        _ => format!("{wanted} for {given}"),
    };
    Err(bad_input!(
        "the kernel takes it as {wanted}, and it holds {given}; write {spelling}, or put `raw:` first to pass the bytes as they are"
    ))
}

fn first(values: &Array) -> String {
    let mut values = values.values();
    let first = values.next().map(|value| value.to_string());
    first.unwrap_or_default() + if values.len() > 0 { ",..." } else { "" }
}
