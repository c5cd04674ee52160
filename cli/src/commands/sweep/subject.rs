//! What a sweep runs on each configuration.

use std::num::NonZero;
use std::path::{self, Path, PathBuf};
use std::{env, iter};

use anyhow::{Context, Result};
use heddle_compiler::cuda::Compiler;
use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::{Argument, Device, Error};
use heddle_testbenches::kernels::Example;
use serde_json::Value;

use super::record::{Figures, Record};
use super::{Args, suite};
use crate::backend::BackendName;
use crate::commands::example;
use crate::failure::{bad_input, needs_larger_core};
use crate::files::Files;
use crate::given::Given;
use crate::interrupt;
use crate::messages::Messages;
use crate::summary::Summary;

/// The options that only a kernel's file takes.
const KERNEL_OPTIONS: [&str; 13] = [
    "kernel",
    "compiler",
    "macros",
    "include_folders",
    "max_registers",
    "stack_bytes",
    "grid",
    "block",
    "shared",
    "arguments",
    "variables",
    "expect",
    "tolerance",
];

pub struct Subject {
    pub name: String,
    kind: Kind,
    /// All that decides its result, apart from the configuration and what is in its files.
    pub identity: String,
}

enum Kind {
    Example(&'static Example),
    /// The one launch of the command line, with the files that it reads.
    Kernel(Vec<PathBuf>),
    /// What follows `heddle exec`, and where that runs.
    Program(Vec<String>, PathBuf),
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

impl Subject {
    /// Those that the command line names, and the files that no output may replace.
    pub fn all(args: &Args, given: &Given) -> Result<(Vec<Self>, Vec<PathBuf>)> {
        let (source, kernel_option) = (
            &args.launch.source,
            given.find(|id| KERNEL_OPTIONS.contains(&id)),
        );
        let has_arguments = !source.file.exists() && source.file.to_string_lossy().contains(' ');
        let is_kernel = has_extension(&source.file, &["cu", "cuh", "ptx", "s"])
            && !has_arguments
            && (kernel_option.is_some() || !source.has_main());
        let (mut subjects, mut inputs) = (Vec::new(), Vec::new());
        if is_kernel {
            inputs = args.launch.files(None)?.inputs().to_vec();
            subjects.push(Self {
                name: source.file.to_string_lossy().into_owned(),
                kind: Kind::Kernel(inputs.clone()),
                identity: format!(
                    "{:?} {:?} {:?}",
                    args.launch,
                    env::current_dir()?,
                    source.compilers()
                ),
            });
        } else if let Some(flag) = kernel_option {
            return Err(bad_input!(
                "{flag} is for a file with a kernel, which {} is not",
                source.file.display()
            ));
        }
        for named in iter::once(&source.file)
            .chain(&args.more)
            .skip(is_kernel.into())
        {
            let text = named.to_string_lossy();
            if has_extension(named, &["txt"]) && (named.exists() || !text.contains(' ')) {
                let folder = path::absolute(named)?.with_file_name("");
                for entry in suite::read(named)? {
                    let subject = Self::new(args, entry.name, entry.words, &folder, &mut inputs);
                    subjects.push(subject.with_context(|| format!("{text}:{}", entry.line))?);
                }
                inputs.push(named.clone());
            } else {
                let words = if named.exists() {
                    Some(vec![text.to_string()])
                } else {
                    shlex::split(&text)
                };
                let words = words
                    .filter(|it| !it.is_empty())
                    .ok_or_else(|| bad_input!("`{text}` is no whole command"))?;
                subjects.push(Self::new(
                    args,
                    text.into_owned(),
                    words,
                    &env::current_dir()?,
                    &mut inputs,
                )?);
            }
        }
        check(&subjects, given)?;
        Ok((subjects, inputs))
    }

    fn new(
        args: &Args,
        name: String,
        words: Vec<String>,
        folder: &Path,
        inputs: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        if let [word] = &words[..]
            && let Some(example) = Example::find(word)
        {
            let identity = format!(
                "{word} {} {:?}",
                args.size.size, args.launch.source.optimize
            );
            return Ok(Self {
                name,
                kind: Kind::Example(example),
                identity,
            });
        }
        let program = &words[0];
        if has_extension(program.as_ref(), &["cuh", "ptx", "s"]) {
            return Err(bad_input!(
                "{program} is a kernel, so it must come first, with the options of its launch"
            ));
        } else if !folder.join(program).is_file() && which::which(program).is_err() {
            return Err(bad_input!(
                "there is no file, program or example `{program}`"
            ));
        }
        inputs.extend(
            words
                .iter()
                .map(|it| folder.join(it))
                .filter(|it| it.is_file()),
        );
        let identity = format!("{words:?} {folder:?} {:?}", args.sample);
        Ok(Self {
            name,
            kind: Kind::Program(words, folder.to_owned()),
            identity,
        })
    }

    pub fn is_program(&self) -> bool {
        matches!(self.kind, Kind::Program(..))
    }

    pub fn measure(&self, args: &Args, config: &Config) -> Record {
        let mut messages = Messages::default();
        let (outcome, files) = match &self.kind {
            #[cfg(unix)]
            Kind::Program(words, folder) => {
                return super::program::measure(args, config, words, folder);
            }
            #[cfg(not(unix))]
            Kind::Program(..) => (Err(bad_input!("whole programs need Linux")), Vec::new()),
            Kind::Example(example) => (
                measure_example(args, example, config, &mut messages),
                Vec::new(),
            ),
            Kind::Kernel(files) => (measure_kernel(args, config, &mut messages), files.clone()),
        };
        let is_hopeless = outcome
            .as_ref()
            .is_err_and(|error| !is_about_the_core(error));
        let figures = outcome.flatten().map(|launch| Figures::of(&[launch]));
        Record {
            is_hopeless,
            warnings: messages.warnings_json(),
            warning_texts: messages.warnings.iter().map(ToString::to_string).collect(),
            printf: messages.printed.text,
            printf_truncated: messages.printed.truncated,
            files,
            ..Record::new(figures.map_err(|error| (&error).into()))
        }
    }
}

/// Refuses a name that comes twice, and an option that applies to none of the `subjects`.
fn check(subjects: &[Subject], given: &Given) -> Result<()> {
    let mut names = std::collections::HashSet::new();
    if let Some(twice) = subjects.iter().find(|it| !names.insert(&it.name)) {
        return Err(bad_input!("`{}` is named twice", twice.name));
    }
    let has_example = subjects
        .iter()
        .any(|it| matches!(it.kind, Kind::Example(_)));
    let uses = [
        ("size", has_example, "an example"),
        (
            "sample",
            subjects.iter().any(Subject::is_program),
            "a whole program",
        ),
        (
            "level",
            !subjects.iter().all(Subject::is_program),
            "a kernel or an example",
        ),
    ];
    for (id, _, kind) in uses.into_iter().filter(|it| !it.1) {
        if let Some(flag) = given.find(|it| it == id) {
            return Err(bad_input!(
                "{flag} is for {kind}, which {} is not",
                subjects[0].name
            ));
        }
    }
    Ok(())
}

fn is_about_the_core(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(Error::Fault(_) | Error::Mismatch(_)) => true,
        Some(Error::Launch(launch)) => needs_larger_core(launch),
        _ => error.downcast_ref().is_some_and(needs_larger_core),
    }
}

/// The other processors have runs of their own.
fn device(args: &Args, config: &Config) -> Result<Device, Error> {
    Device::builder(config)
        .check(!args.no_check)
        .threads(NonZero::<usize>::MIN)
        .build()
}

/// The inner error is a wrong result.
fn measure_kernel(args: &Args, config: &Config, messages: &mut Messages) -> Result<Result<Value>> {
    let mut workload = args.launch.load(config, false, &mut Files::reading([]))?;
    let mut device = device(args, config)?;
    let arguments = workload.place(&mut device)?;
    let launch = launch(
        args,
        &mut device,
        (&workload.kernel, workload.launch, &arguments),
        messages,
    )?;
    Ok(workload.collect(&device).map(|_| launch))
}

fn measure_example(
    args: &Args,
    example: &Example,
    config: &Config,
    messages: &mut Messages,
) -> Result<Result<Value>> {
    let mut device = device(args, config)?;
    let prepared = example.prepare(&mut device, args.size.size)?;
    let optimize = &args.launch.source.optimize;
    let kernel = example::compile(example, Compiler::Clang, optimize, &device, &prepared)?;
    let launch = launch(
        args,
        &mut device,
        (&kernel, prepared.launch, &prepared.arguments),
        messages,
    )?;
    Ok(example::verify(&prepared, &device).map(|()| launch))
}

/// Gives the launch as `--json` does.
fn launch(
    args: &Args,
    device: &mut Device,
    (kernel, launch, arguments): (&Kernel, Launch, &[Argument]),
    messages: &mut Messages,
) -> Result<Value> {
    let pending = device
        .launch(kernel, launch, arguments)?
        .watch(|_| interrupt::flow());
    let stats = args
        .max_cycles
        .into_iter()
        .fold(pending, |it, cycles| it.max_cycles(cycles))
        .wait();
    *messages = Messages::of(device);
    let summary = Summary::new(
        kernel,
        launch,
        device.config(),
        BackendName::Rtl,
        stats?,
        messages.clone(),
    );
    messages.clone_from(&summary.messages);
    Ok(summary.json())
}
