//! How an error is shown, and which exit status it earns.

use std::path::PathBuf;

use crate::data::DataError;
use heddle_compiler::{CompileError, cuda};
use heddle_isa::{ConfigError, Diagnostic, LaunchError};
use heddle_sim::{Cause, Error, Mismatch, Site, Warning};
use serde_json::{Value, json};

use crate::console::{note, print};
use crate::messages::Messages;
use crate::{interrupt, process};

pub const OTHER: u8 = 1;
const BAD_INPUT: u8 = 2;
pub const FAULT: u8 = 3;
pub const MISMATCH: u8 = 4;
/// A shell adds the number of the signal that a process dies of to this.
pub const SIGNALLED: u8 = 128;

/// How many cycles the suggested waveform shows before and after a mismatch.
const CYCLES_BEFORE: u64 = 200;
const CYCLES_AFTER: u64 = 20;

/// A mistake in the command line, or in a file that it names.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// Makes a [`BadInput`] error, with the arguments of `format!`.
macro_rules! bad_input {
    ($($arguments:tt)+) => {
        anyhow::Error::from($crate::failure::BadInput(format!($($arguments)+)))
    };
}
pub(crate) use bad_input;

/// An error that came during or after a launch, whose messages `--json` must not lose.
#[derive(Debug, thiserror::Error)]
#[error("{error:#}")]
pub struct AfterLaunch {
    error: anyhow::Error,
    messages: Messages,
}

impl AfterLaunch {
    pub fn wrap(error: impl Into<anyhow::Error>, messages: &Messages) -> anyhow::Error {
        let (error, messages) = (error.into(), messages.clone());
        Self { error, messages }.into()
    }
}

/// What `--sanitize` has found. Each has been shown as a warning.
#[derive(Debug, thiserror::Error)]
#[error("the sanitizer found {0}")]
pub struct Bugs(String);

impl Bugs {
    pub fn among(warnings: &[Warning]) -> Option<Self> {
        let bugs = Vec::from_iter(warnings.iter().filter(|it| it.kind.is_bug()));
        let place = bugs
            .first()?
            .site
            .as_ref()
            .map(Site::line)
            .unwrap_or_default();
        Some(Self(match bugs.len() {
            1 => format!("a bug, at {place}"),
            count => format!("{count} bugs, the first at {place}"),
        }))
    }
}

/// A signal has stopped work other than one launch.
#[derive(Debug, thiserror::Error)]
#[error("interrupted: {0}")]
pub struct Interrupted(pub String);

/// The exit status of another program, which has said all that there is to say.
#[derive(Debug, thiserror::Error)]
#[error("exit status {0}")]
pub struct Passed(pub u8);

/// An error that has been written down, by this process or another.
#[derive(Clone, Debug, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{message}")]
pub struct Recorded {
    pub status: u8,
    pub message: String,
}

impl From<&anyhow::Error> for Recorded {
    fn from(error: &anyhow::Error) -> Self {
        Self {
            status: status(error),
            message: format!("{error:#}"),
        }
    }
}

/// An error that standard output has told of already, so that `--json` adds no second object.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Shown(pub anyhow::Error);

/// A failure that the fuzzer has found and saved.
#[derive(Debug, thiserror::Error)]
#[error("program {number}: {message}\nIt is saved in {}, with its waveform. To run it again:\n  {command}", .folder.display())]
pub struct Found {
    pub number: u64,
    pub message: String,
    pub is_mismatch: bool,
    pub folder: PathBuf,
    pub command: String,
}

pub fn status(error: &anyhow::Error) -> u8 {
    if let Some(recorded) = error.downcast_ref::<Recorded>() {
        return recorded.status;
    }
    let is_input = error.is::<BadInput>()
        || error.is::<ConfigError>()
        || error.is::<Diagnostic>()
        || error.is::<CompileError>()
        || error.downcast_ref().is_some_and(cuda::Error::is_bad_input)
        || error.is::<LaunchError>()
        || error.is::<DataError>();
    let signalled = SIGNALLED + interrupt::received().unwrap_or(0) as u8;
    match error.downcast_ref() {
        Some(Error::Fault(fault)) if fault.cause == Cause::Interrupted => signalled,
        None if error.is::<Interrupted>() => signalled,
        Some(Error::Fault(_)) => FAULT,
        Some(Error::Mismatch(_)) => MISMATCH,
        Some(Error::Backend(_) | Error::Board(_)) => OTHER,
        Some(_) => BAD_INPUT,
        None if error.is::<Bugs>() => FAULT,
        None if is_input => BAD_INPUT,
        None if error
            .downcast_ref()
            .is_some_and(|it: &Found| it.is_mismatch) =>
        {
            MISMATCH
        }
        None => OTHER,
    }
}

/// The status and the message, for JSON.
pub fn brief(error: &anyhow::Error) -> Value {
    json!({ "status": status(error), "message": format!("{error:#}") })
}

pub fn needs_larger_core(error: &LaunchError) -> bool {
    use LaunchError::{Registers, Shared, Warps};
    matches!(error, Warps { .. } | Registers { .. } | Shared { .. })
}

/// Shows an error, and gives the exit status.
pub fn report(error: &anyhow::Error, json: bool) -> u8 {
    if let Some(&Passed(status)) = error.downcast_ref() {
        return status;
    }
    if let Some(Shown(error)) = error.downcast_ref() {
        note(format_args!("error: {error:#}"));
        return status(error);
    }
    let mut object = json!({});
    let error = match error.downcast_ref() {
        Some(AfterLaunch { error, messages }) => {
            messages.add_to(&mut object);
            error
        }
        None => error,
    };
    note(format_args!("error: {error:#}"));
    if error.downcast_ref().is_some_and(needs_larger_core) {
        note("Change a key with --set KEY=VALUE. --config classroom is a core for large blocks.");
    }
    object["error"] = details(error);
    match error.downcast_ref() {
        Some(Error::Fault(fault)) if fault.cause == Cause::CycleLimit => {
            note("If the kernel needs longer, raise --max-cycles.");
        }
        Some(Error::Mismatch(mismatch)) if mismatch.on_board => note(
            "`heddle board test` checks the SDRAM. With `heddle board info`'s output as --config, \
             --backend rtl\nchecks the same core at every instruction.",
        ),
        Some(Error::Mismatch(mismatch)) => {
            let command = dump_command(mismatch);
            note(format_args!("To dump the cycles around it:\n  {command}"));
            object["error"]["command"] = command.into();
        }
        _ => {}
    }
    if json {
        _ = print(format_args!("{object}\n"));
    }
    status(error)
}

/// All that JSON says of an error.
pub fn details(error: &anyhow::Error) -> Value {
    let mut details = brief(error);
    let place = |site| {
        let mut place = json!({});
        add_site(&mut place, site);
        place
    };
    match error.downcast_ref() {
        Some(Error::Fault(fault)) => {
            details["cause"] = fault.cause.to_string().into();
            details["address"] = fault.address.into();
            add_place(&mut details, fault.cycle, fault.site.as_ref());
            if fault.cause == Cause::Interrupted {
                details["warps"] = fault.warps.iter().map(place).collect();
            }
            if !fault.waits.is_empty() {
                let waits = fault.waits.iter().map(|wait| {
                    let mut details = place(&wait.site);
                    details["waits_for"] = wait.awaited.to_string().into();
                    details
                });
                details["waits"] = waits.collect();
            }
        }
        Some(Error::Mismatch(mismatch)) => {
            add_place(&mut details, Some(mismatch.cycle), mismatch.site.as_ref())
        }
        _ => {}
    }
    if let Some(found) = error.downcast_ref::<Found>() {
        details["program"] = found.number.into();
        details["folder"] = found.folder.to_string_lossy().into();
        details["command"] = found.command.as_str().into();
    }
    details
}

fn add_place(details: &mut Value, cycle: Option<u64>, site: Option<&Site>) {
    details["cycle"] = cycle.into();
    if let Some(site) = site {
        add_site(details, site);
    }
}

fn add_site(details: &mut Value, site: &Site) {
    details["block"] = json!([site.block.x, site.block.y, site.block.z]);
    details["warp"] = site.warp.into();
    details["lanes"] = site.lanes.into();
    details["pc"] = site.pc.into();
    details["instruction"] = site.instruction.as_str().into();
    details["location"] = site.location.as_deref().into();
    let (file, line) = site.source.clone().unzip();
    (details["file"], details["line"]) = (file.into(), line.into());
}

/// This command line again, with a waveform of the mismatch in place of any that it asked for.
fn dump_command(mismatch: &Mismatch) -> String {
    let mut given = process::current()
        .arguments
        .iter()
        .map(|word| word.to_string_lossy().into_owned());
    let mut words = Vec::new();
    let mut rest = Vec::new();
    while let Some(word) = given.next() {
        match word.as_str() {
            "--" => rest.extend([word].into_iter().chain(given.by_ref())),
            "--vcd" | "--vcd-cycles" | "--vcd-scope" => _ = given.next(),
            option if option.starts_with("--vcd") => {}
            _ => words.push(word),
        }
    }
    let first = mismatch.cycle.saturating_sub(CYCLES_BEFORE);
    let cycles = format!("{first}..{}", mismatch.cycle + CYCLES_AFTER);
    words.extend(["--vcd", "mismatch.vcd", "--vcd-cycles", &cycles].map(String::from));
    // Only a word with a NUL in it cannot be quoted, and no argument has one.
    shlex::try_join(words.iter().chain(&rest).map(String::as_str)).unwrap_or_default()
}
