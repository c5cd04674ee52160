//! One run of a whole program, under `heddle exec`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::Result;
use heddle_isa::Config;
use serde_json::Value;

use super::Args;
use super::record::{Figures, Record};
use crate::commands::{cc, exec};
use crate::failure::{self, Recorded};
use crate::process;

/// How many lines of a failed program's standard error are shown.
const LAST_LINES: usize = 12;

/// The system's own files, which differ from one run to the next.
const UNSTEADY: [&str; 3] = ["/proc", "/sys", "/dev"];

pub fn measure(args: &Args, config: &Config, words: &[String], folder: &Path) -> Record {
    run(args, config, words, folder).unwrap_or_else(|error| Record {
        is_hopeless: true,
        ..Record::new(Err((&error).into()))
    })
}

fn run(args: &Args, config: &Config, words: &[String], folder: &Path) -> Result<Record> {
    let scratch = tempfile::tempdir()?;
    let [core, stats, errors, log, temporary] =
        ["core.toml", "stats.json", "errors", "inputs", "tmp"].map(|it| scratch.path().join(it));
    fs::write(&core, config.to_string())?;
    fs::write(&log, "")?;
    fs::create_dir(&temporary)?;

    let mut command = Command::new(&process::current().program);
    command
        .args(["exec", "--backend", "rtl", "--threads=1", "--config"])
        .arg(core)
        .arg("--stats")
        .arg(&stats);
    command.args(args.no_check.then_some("--no-check"));
    command.args(args.max_cycles.map(|it| format!("--max-cycles={it}")));
    command.args(args.sample.map(|it| format!("--sample={it}")));
    command
        .arg("--")
        .args(words)
        .current_dir(folder)
        .env("TMPDIR", temporary);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&errors)?);
    cc::toolkit()?.log_inputs(&mut command, &log);
    let status = exec::wait(command.spawn()?)?;

    let stats: Value =
        serde_json::from_slice(&fs::read(stats).unwrap_or_default()).unwrap_or_default();
    let launches = stats["launches"].as_array().map_or(&[][..], Vec::as_slice);
    let failure = failure_of(
        status,
        launches,
        &String::from_utf8_lossy(&fs::read(errors)?),
    );
    let mut record = Record::new(failure.map_or_else(|| Ok(Figures::of(launches)), Err));
    add_warnings(&mut record, launches);
    add_inputs(&mut record, &fs::read(log)?, scratch.path());
    Ok(record)
}

/// A launch that failed is a failure whatever the program made of it.
fn failure_of(status: ExitStatus, launches: &[Value], errors: &str) -> Option<Recorded> {
    if let Some(error) = launches
        .iter()
        .find_map(|it| serde_json::from_value(it["error"].clone()).ok())
    {
        return Some(error);
    }
    let headline = match (status.success(), launches.len()) {
        (true, 1..) => return None,
        (true, _) => "the program launched no kernel".to_owned(),
        (false, _) => format!("the program ended with {status}"),
    };
    let lines = Vec::from_iter(errors.lines());
    let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    Some(Recorded {
        status: failure::OTHER,
        message: format!("{headline}\n{last}").trim_end().to_owned(),
    })
}

/// Each kind of warning once for each line, whichever launches gave it.
fn add_warnings(record: &mut Record, launches: &[Value]) {
    let mut seen = BTreeSet::new();
    for warning in launches
        .iter()
        .filter_map(|it| it["warnings"].as_array())
        .flatten()
    {
        let text = |field: &str| warning[field].as_str().unwrap_or_default();
        if seen.insert((text("kind"), text("file"), warning["line"].as_u64())) {
            record.warnings.push(warning.clone());
            let place = warning["line"]
                .as_u64()
                .map(|line| format!("\n  from {}:{line}", text("file")));
            record
                .warning_texts
                .push(format!("{}{}", text("message"), place.unwrap_or_default()));
        }
    }
}

/// What the run wrote before it read it is no input, and nor is anything in its `scratch` folder.
fn add_inputs(record: &mut Record, log: &[u8], scratch: &Path) {
    let (mut read, mut written, mut variables) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (kind, name) in log.split(|&it| it == 0).filter_map(<[u8]>::split_first) {
        let path = PathBuf::from(OsStr::from_bytes(name));
        match kind {
            b'E' => variables.insert(String::from_utf8_lossy(name).into_owned()),
            _ if path.starts_with(scratch)
                || UNSTEADY.iter().any(|it| path.starts_with(it))
                    && !path.starts_with("/dev/shm") =>
            {
                false
            }
            b'R' if !written.contains(&path) => read.insert(path),
            _ => written.insert(path),
        };
    }
    (record.files, record.variables) =
        (read.into_iter().collect(), variables.into_iter().collect());
}
