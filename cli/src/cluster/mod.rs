//! `--cluster`: has the workers of a Dask cluster run parts of this command.
//!
//! A worker runs the same command line with `--part N`, in the same folder. So the workers must see the
//! same files as this machine, and then they have the same Heddle too.

use std::io::{BufRead, BufReader, Write};
use std::ops::{ControlFlow, Range};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::{interrupt, process};

const CLIENT: &str = include_str!("client.py");
const POLL_PERIOD: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// Runs on the Dask cluster whose scheduler is at this address, such as tcp://10.0.0.1:8786. Its workers
    /// must see this machine's files
    #[arg(long, visible_alias = "scheduler", value_name = "ADDRESS")]
    cluster: Option<String>,
    /// What a worker is to do
    #[arg(long, hide = true)]
    pub part: Option<u64>,
}

/// How a part has ended.
#[derive(Deserialize)]
pub struct Reply {
    pub part: u64,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl ClusterArgs {
    /// The address, unless this is a worker.
    pub fn address(&self) -> Option<&str> {
        self.cluster.as_deref().filter(|_| self.part.is_none())
    }
}

/// Gives `take` the reply of each of the `parts` as it comes, until that breaks or a signal comes.
pub fn run(
    address: &str,
    parts: &[Range<u64>],
    mut take: impl FnMut(Reply) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let process = process::current();
    let words = process.arguments.iter().skip(1).map(|it| it.to_str());
    let words = Option::<Vec<_>>::from_iter([process.program.to_str()].into_iter().chain(words));
    let request = json!({
        "address": address,
        "command": words.context("--cluster needs a command line that is UTF-8")?,
        "folder": env::current_dir()?.to_str().context("--cluster needs a folder whose name is UTF-8")?,
        "parts": Vec::from_iter(parts.iter().map(|it| [it.start, it.end])),
    });
    let mut command = Command::new(&process.python);
    command
        .args(["-c", CLIENT])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut client = command
        .spawn()
        .with_context(|| format!("--cluster needs {}", process.python.display()))?;
    let (mut input, output) = client
        .stdin
        .take()
        .zip(client.stdout.take())
        .context("it has no pipes")?;
    // If the client cannot read this, its status says so.
    _ = writeln!(input, "{request}");

    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(output)
            .lines()
            .try_for_each(|line| sender.send(line))
    });
    let mut is_whole = || loop {
        let flow = match lines.recv_timeout(POLL_PERIOD) {
            Ok(line) => take(serde_json::from_str(&line?)?)?,
            Err(RecvTimeoutError::Timeout) => ControlFlow::Continue(()),
            Err(RecvTimeoutError::Disconnected) => return anyhow::Ok(true),
        };
        if flow.is_break() || interrupt::received().is_some() {
            return Ok(false);
        }
    };
    let is_whole = is_whole();
    // The client takes the end of its input as the sign to cancel what is left.
    drop(input);
    let status = client.wait()?;
    ensure!(
        !is_whole? || status.success(),
        "the cluster at {address} did not finish the work"
    );
    Ok(())
}
