//! Reads nvcc's command line.

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;

use super::error::CcError;

/// How far to go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Program,
    Object,
    Ptx,
    /// `-cuda`: a file that the host's C++ compiler can finish.
    HostSource,
    Preprocessed,
    Dependencies,
    Archive,
    /// `-dlink`. Device code is linked when the program runs, so this gives an empty object.
    DeviceLink,
    Version,
    Help,
}

/// What goes to the linker, in the order given.
#[derive(Debug)]
pub enum Input {
    File(PathBuf),
    Flag(String),
}

#[derive(Debug, Default)]
pub struct Options {
    pub goal: Goal,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    /// `-odir`: where the outputs go that take their names from the sources.
    pub folder: PathBuf,
    /// `-x`, for every source file.
    pub language: Option<String>,
    pub standard: Option<u32>,
    /// For both passes over a CUDA file, and for plain C and C++.
    pub preprocessor: Vec<String>,
    /// For the host's code alone.
    pub host: Vec<String>,
    /// Those that write a file of dependencies.
    pub dependencies: Vec<String>,
    pub is_relocatable: bool,
    pub is_verbose: bool,
    pub runs: bool,
    pub run_arguments: Vec<String>,
}

/// These choose an NVIDIA GPU, or tune NVIDIA's tools. Each takes a value.
const IGNORED_WITH_VALUE: &str = "arch gpu-architecture code gpu-code gencode generate-code ccbin compiler-bindir \
    Xptxas ptxas-options Xnvlink nvlink-options Xcudafe Xfatbin Xcicc maxrregcount cudart cudadevrt ftz prec-div \
    prec-sqrt fmad default-stream t threads Werror diag-suppress diag-warn keep-dir m machine split-compile \
    target-dir target-directory diag-error opt-info optimization-info";

const IGNORED: &str = "m64 G device-debug lineinfo generate-line-info use_fast_math keep save-temps res-usage \
    resource-usage expt-relaxed-constexpr expt-extended-lambda extended-lambda forward-unknown-to-host-compiler \
    forward-unknown-to-host-linker Wno-deprecated-gpu-targets Wno-deprecated-declarations Wreorder restrict \
    allow-unsupported-compiler extra-device-vectorization src-in-ptx source-in-ptx no-compress dlto \
    Wext-lambda-captures-this display-error-number keep-device-functions link lto objtemp";

/// The libraries that Heddle's one stands for.
const OWN_LIBRARIES: [&str; 5] = ["cudart", "cudart_static", "cuda", "cudadevrt", "nvToolsExt"];

/// A file of options may name another, but not for ever.
const MAX_OPTION_FILES: usize = 64;

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

/// nvcc takes several values in one option, with commas between them.
fn each_of(value: &str) -> impl Iterator<Item = String> {
    let values = value.replace("\\,", "\0");
    Vec::from_iter(
        values
            .split(',')
            .filter(|it| !it.is_empty())
            .map(|it| it.replace('\0', ",")),
    )
    .into_iter()
}

/// A comma parts two macros, unless it is within a value's brackets or quotes, or no name follows it.
fn macros(list: &str) -> Vec<String> {
    let is_open = |it: &str| {
        it.matches('(').count() > it.matches(')').count() || it.matches('"').count() % 2 == 1
    };
    let mut options: Vec<String> = Vec::new();
    for piece in each_of(list) {
        match options.last_mut() {
            Some(last)
                if is_open(last)
                    || !piece.starts_with(|it: char| it.is_alphabetic() || it == '_') =>
            {
                *last += &format!(",{piece}")
            }
            _ => options.push(format!("-D{piece}")),
        }
    }
    options
}

/// The options for another tool. In `-Wl,-rpath,DIR` the commas are that tool's own.
fn passed_on(value: &str) -> Vec<String> {
    let words = shlex::split(value).unwrap_or_else(|| vec![value.to_owned()]);
    let split = |word: String| match word.starts_with("-Wl,") {
        true => vec![word],
        false => each_of(&word).collect(),
    };
    words.into_iter().flat_map(split).collect()
}

impl Options {
    pub fn parse(arguments: &[String]) -> Result<Self, CcError> {
        let (mut options, mut rest) = (Self::default(), VecDeque::from(arguments.to_vec()));
        let mut files = 0;
        while let Some(word) = rest.pop_front() {
            let Some(option) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
                options.inputs.push(Input::File(word.into()));
                continue;
            };
            let (name, joined) = split(&word, option);
            let mut value = || {
                let value = joined.map(String::from).or_else(|| rest.pop_front());
                value.ok_or_else(|| CcError::Usage(format!("`{word}` needs a value")))
            };
            if matches!(name, "optf" | "options-file") {
                let path = value()?;
                files += 1;
                let text = fs::read_to_string(&path)
                    .map_err(|error| CcError::Usage(format!("{path}: {error}")))?;
                let words = shlex::split(&text.replace(['\r', '\u{feff}'], " "))
                    .filter(|_| files <= MAX_OPTION_FILES);
                let words = words
                    .ok_or_else(|| CcError::Usage(format!("{path} is not a list of options")))?;
                words
                    .into_iter()
                    .rev()
                    .for_each(|word| rest.push_front(word));
            } else {
                options.take(&word, name, &mut value)?;
            }
        }
        Ok(options)
    }

    fn take(
        &mut self,
        word: &str,
        name: &str,
        value: &mut dyn FnMut() -> Result<String, CcError>,
    ) -> Result<(), CcError> {
        let flagged = |flag: &'static str, value: String| {
            each_of(&value)
                .flat_map(move |it| [flag.to_owned(), it])
                .collect::<Vec<_>>()
        };
        match name {
            "c" | "compile" => self.goal = Goal::Object,
            "dc" | "device-c" => (self.goal, self.is_relocatable) = (Goal::Object, true),
            "dw" | "device-w" => self.goal = Goal::Object,
            "ptx" | "cubin" | "fatbin" => self.goal = Goal::Ptx,
            "cuda" => self.goal = Goal::HostSource,
            "E" | "preprocess" => self.goal = Goal::Preprocessed,
            "M" | "generate-dependencies" | "MM" | "generate-nonsystem-dependencies" => {
                self.goal = Goal::Dependencies;
                self.dependencies.push("-MM".to_owned());
            }
            "lib" => self.goal = Goal::Archive,
            "dlink" | "device-link" => self.goal = Goal::DeviceLink,
            "V" | "version" => self.goal = Goal::Version,
            "h" | "help" => self.goal = Goal::Help,
            "run" => self.runs = true,
            "v" | "verbose" => self.is_verbose = true,
            "rdc" | "relocatable-device-code" => self.is_relocatable = value()? == "true",
            "o" | "output-file" => self.output = Some(value()?.into()),
            "odir" | "output-directory" => self.folder = value()?.into(),
            "run-args" => self.run_arguments.extend(each_of(&value()?)),
            "x" => self.language = Some(value()?),
            "std" => self.standard = value()?.rsplit('+').next().and_then(|it| it.parse().ok()),
            "D" | "define-macro" => self.preprocessor.extend(macros(&value()?)),
            "U" | "undefine-macro" => self.preprocessor.extend(flagged("-U", value()?)),
            "I" | "include-path" => self.preprocessor.extend(flagged("-I", value()?)),
            "isystem" | "system-include" => self.preprocessor.extend(flagged("-isystem", value()?)),
            "include" | "pre-include" => self.preprocessor.extend(flagged("-include", value()?)),
            "MD" | "MMD" | "MP" => self.dependencies.push(format!("-{name}")),
            "generate-dependencies-with-compile"
            | "generate-nonsystem-dependencies-with-compile" => {
                self.dependencies.push("-MMD".to_owned())
            }
            "dependency-output" => self.dependencies.extend(["-MF".to_owned(), value()?]),
            "dependency-target-name" => self.dependencies.extend(["-MT".to_owned(), value()?]),
            "MF" | "MT" | "MQ" => self.dependencies.extend([format!("-{name}"), value()?]),
            "O" | "optimize" => self.host.push(format!("-O{}", value()?)),
            "g" | "debug" => self.host.push("-g".to_owned()),
            "w" | "disable-warnings" => self.host.push("-w".to_owned()),
            "Xcompiler" | "compiler-options" => passed_on(&value()?)
                .into_iter()
                .for_each(|it| self.pass_on(it)),
            "Xlinker" | "linker-options" => {
                let words = passed_on(&value()?).into_iter();
                self.inputs.extend(
                    words
                        .flat_map(|it| ["-Xlinker".to_owned(), it])
                        .map(Input::Flag),
                );
            }
            "L" | "library-path" => self
                .inputs
                .extend(flagged("-L", value()?).into_iter().map(Input::Flag)),
            "l" | "library" => {
                let libraries = each_of(&value()?)
                    .filter(|it| !OWN_LIBRARIES.contains(&it.as_str()))
                    .collect::<Vec<_>>();
                self.inputs.extend(
                    libraries
                        .into_iter()
                        .map(|it| Input::Flag(format!("-l{it}"))),
                );
            }
            "shared" => self.inputs.push(Input::Flag("-shared".to_owned())),
            _ if is_in(IGNORED, name) => {}
            _ if is_in(IGNORED_WITH_VALUE, name) => drop(value()?),
            // The host's compiler knows it, or says that it does not.
            _ => self.pass_on(word.to_owned()),
        }
        Ok(())
    }

    fn pass_on(&mut self, word: String) {
        match word.get(..2) {
            _ if word == "-shared" || word.starts_with("-Wl,") => {
                self.inputs.push(Input::Flag(word))
            }
            Some("-D" | "-U" | "-I") => self.preprocessor.push(word),
            _ if word.starts_with("-std=") => {
                self.standard = word.rsplit('+').next().and_then(|it| it.parse().ok())
            }
            _ => self.host.push(word),
        }
    }
}

/// An option's name, and its value if that is in the same word: `-arch=sm_20`, `-O3` or `-lm`.
fn split<'a>(word: &str, option: &'a str) -> (&'a str, Option<&'a str>) {
    let (name, value) = option
        .split_once('=')
        .map_or((option, None), |(name, value)| (name, Some(value)));
    let is_whole = word.starts_with("--")
        || matches!(name, "lib" | "optf" | "odir")
        || is_in(IGNORED, name)
        || is_in(IGNORED_WITH_VALUE, name);
    match option.split_at_checked(1) {
        Some((letter @ ("D" | "U" | "I" | "L" | "l" | "O" | "o"), rest))
            if !is_whole && !rest.is_empty() =>
        {
            (letter, Some(rest.strip_prefix('=').unwrap_or(rest)))
        }
        _ => (name, value),
    }
}
