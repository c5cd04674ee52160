//! The small languages of the command line: `--arg`, `--variable`, `--expect`, sizes and ranges.

use std::fmt;
use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::data::Array;
use heddle_isa::{Dim3, ScalarType};

/// Where a buffer's first contents come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    File(Option<ScalarType>, PathBuf),
    Values(Array),
    /// For a variable, whatever it holds already.
    Zeros(ScalarType, usize),
    Iota(ScalarType, usize),
    Random(ScalarType, usize),
}

/// What becomes of a buffer after the launch.
#[derive(Clone, Debug, PartialEq)]
pub enum Sink {
    Dropped,
    Printed,
    Saved(PathBuf),
}

/// One `--arg`.
#[derive(Clone, Debug, PartialEq)]
pub enum Spec {
    /// Without a type it has its parameter's.
    Scalar(Option<ScalarType>, String),
    Bytes(Vec<u8>),
    Buffer(Contents, Sink),
    /// Passed as it is, whatever type the source declares.
    Raw(Box<Spec>),
}

impl Spec {
    pub fn input(&self) -> Option<&Path> {
        match self {
            Self::Buffer(Contents::File(_, path), _) => Some(path),
            Self::Raw(spec) => spec.input(),
            _ => None,
        }
    }

    pub fn sink(&mut self) -> Option<&mut Sink> {
        match self {
            Self::Buffer(_, sink) => Some(sink),
            Self::Raw(spec) => spec.sink(),
            _ => None,
        }
    }
}

pub fn argument(text: &str) -> Result<Spec, String> {
    let Some((kind, rest)) = text.split_once(':') else {
        return Ok(Spec::Scalar(None, text.to_owned()));
    };
    let sink =
        |path: Option<&str>| path.map_or(Ok(Sink::Printed), |path| file(path).map(Sink::Saved));
    match kind {
        "raw" if !rest.starts_with("raw:") => Ok(Spec::Raw(argument(rest)?.into())),
        "bytes" => hexadecimal(rest).map(Spec::Bytes),
        "in" => {
            let (ty, path) = optional_type(rest);
            Ok(Spec::Buffer(Contents::File(ty, file(path)?), Sink::Dropped))
        }
        "inout" => {
            let (ty, paths) = optional_type(rest);
            let (input, output) = split_paths(paths);
            Ok(Spec::Buffer(
                Contents::File(ty, file(input)?),
                sink(output)?,
            ))
        }
        "out" | "iota" | "rand" => {
            let mut parts = rest.splitn(3, ':');
            let (Some(ty), Some(count)) = (parts.next(), parts.next()) else {
                return Err(format!(
                    "write it as {kind}:TYPE:COUNT, such as {kind}:i32:1000"
                ));
            };
            let ty = ScalarType::from_name(ty)
                .ok_or_else(|| format!("`{ty}` is not a type; the types are {}", type_names()))?;
            let count =
                (count.parse()).map_err(|error| format!("`{count}` is not a count: {error}"))?;
            match (kind, parts.next()) {
                ("out", output) => Ok(Spec::Buffer(Contents::Zeros(ty, count), sink(output)?)),
                (_, Some(_)) => Err(format!("nothing follows the count of `{kind}`")),
                ("iota", None) => Ok(Spec::Buffer(Contents::Iota(ty, count), Sink::Dropped)),
                (_, None) => Ok(Spec::Buffer(Contents::Random(ty, count), Sink::Dropped)),
            }
        }
        _ => match ScalarType::from_name(kind) {
            Some(ty) => Ok(Spec::Scalar(Some(ty), rest.to_owned())),
            None => Err(format!(
                "`{kind}` is none of in, inout, out, iota, rand, bytes and raw, nor a type ({})",
                type_names()
            )),
        },
    }
}

/// One `--variable NAME=SPEC`.
pub fn variable(text: &str) -> Result<(String, Spec), String> {
    match text.split_once('=') {
        Some((name, spec)) if !name.is_empty() => Ok((name.to_owned(), argument(spec)?)),
        _ => Err("write it as NAME=SPEC, such as weights=in:w.npy".to_owned()),
    }
}

fn type_names() -> String {
    let names: Vec<String> = ScalarType::ALL.iter().map(ToString::to_string).collect();
    names.join(" ")
}

fn file(path: &str) -> Result<PathBuf, String> {
    match path {
        "" => Err("a file name is missing".to_owned()),
        _ => Ok(path.into()),
    }
}

fn optional_type(text: &str) -> (Option<ScalarType>, &str) {
    let typed = text.split_once(':');
    let typed = typed.and_then(|(name, rest)| Some((Some(ScalarType::from_name(name)?), rest)));
    typed.unwrap_or((None, text))
}

/// Splits `PATH[:OUT]` at the colon after an extension, so that `C:\x.npy` stays whole.
fn split_paths(text: &str) -> (&str, Option<&str>) {
    let ends_a_name = |&at: &usize| crate::data::Format::of(Path::new(&text[..at])).is_ok();
    match text.match_indices(':').map(|(at, _)| at).find(ends_a_name) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

fn hexadecimal(text: &str) -> Result<Vec<u8>, String> {
    let digits: Option<Vec<u32>> = text.chars().map(|digit| digit.to_digit(16)).collect();
    match digits.as_ref().map(|digits| digits.as_chunks()) {
        Some((pairs, [])) => Ok(pairs
            .iter()
            .map(|[high, low]| (high << 4 | low) as u8)
            .collect()),
        _ => Err("write two hexadecimal digits for each byte".to_owned()),
    }
}

/// What holds some data on the device.
#[derive(Clone, Debug, PartialEq)]
pub enum Holder {
    Argument(usize),
    Variable(String),
}

impl Holder {
    /// With the `name` of an argument's parameter.
    pub fn label(&self, name: &str) -> String {
        match self {
            Self::Argument(_) => format!("{self} ({name})"),
            Self::Variable(_) => self.to_string(),
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(index) => write!(f, "argument {index}"),
            Self::Variable(name) => write!(f, "variable {name}"),
        }
    }
}

/// One `--expect N=PATH` or `--expect NAME=PATH`.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub holder: Holder,
    /// Without one, a text or raw file has the argument's.
    pub ty: Option<ScalarType>,
    pub path: PathBuf,
}

pub fn expectation(text: &str) -> Result<Expectation, String> {
    let (name, rest) = (text.split_once('=').filter(|(name, _)| !name.is_empty()))
        .ok_or("write it as N=PATH, where N counts the arguments from 0 or names a --variable")?;
    let holder =
        (name.parse()).map_or_else(|_| Holder::Variable(name.to_owned()), Holder::Argument);
    let (ty, path) = optional_type(rest);
    Ok(Expectation {
        holder,
        ty,
        path: file(path)?,
    })
}

/// How many things to do at once.
pub fn jobs(text: &str) -> Result<NonZero<usize>, &'static str> {
    let jobs = text
        .parse()
        .ok()
        .filter(|jobs: &NonZero<usize>| jobs.get() <= 256);
    jobs.ok_or("it takes 1 to 256")
}

pub fn tolerance(text: &str) -> Result<f64, &'static str> {
    let tolerance = text
        .parse()
        .ok()
        .filter(|value| (0.0..f64::INFINITY).contains(value));
    tolerance.ok_or("a tolerance is a number of 0 or more, such as 1e-5")
}

pub fn dimensions(text: &str) -> Result<Dim3, &'static str> {
    let sizes: Result<Vec<u32>, _> = text.split(',').map(|size| size.trim().parse()).collect();
    match sizes.as_deref() {
        Ok(&[x]) => Ok(x.into()),
        Ok(&[x, y]) => Ok((x, y).into()),
        Ok(&[x, y, z]) => Ok((x, y, z).into()),
        _ => Err("write one to three 32-bit whole numbers, such as 256 or 16,16"),
    }
}

pub fn cycles(text: &str) -> Result<Range<u64>, &'static str> {
    let bound = |text: &str, open| {
        if text.is_empty() {
            Some(open)
        } else {
            text.parse().ok()
        }
    };
    let range = (text.split_once("..")).and_then(|(a, b)| Some(bound(a, 0)?..bound(b, u64::MAX)?));
    (range.filter(|range| !range.is_empty()))
        .ok_or("write it as A..B, with A below B, such as 100..200")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_may_be_part_of_a_path() {
        let file = |ty, path: &str| Contents::File(ty, path.into());
        let saved = |path: &str| Sink::Saved(path.into());
        for (text, contents, sink) in [
            (r"in:C:\x.npy", file(None, r"C:\x.npy"), Sink::Dropped),
            (r"inout:C:\x.npy", file(None, r"C:\x.npy"), Sink::Printed),
            (
                r"inout:i8:C:\x.csv:D:\y.npy",
                file(Some(ScalarType::I8), r"C:\x.csv"),
                saved(r"D:\y.npy"),
            ),
            (
                "out:u8:4:at 12:30.bin",
                Contents::Zeros(ScalarType::U8, 4),
                saved("at 12:30.bin"),
            ),
        ] {
            assert_eq!(argument(text), Ok(Spec::Buffer(contents, sink)));
        }
    }
}
