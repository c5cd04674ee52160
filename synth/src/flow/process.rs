//! Runs a tool, keeps its log, and follows it line by line.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};

use super::error::cannot;
use super::{FlowError, Tool};

/// How much of a failed tool's output to show.
const SHOWN_LINES: usize = 12;

/// Runs `tool` in `folder`. If `follow` breaks, the tool is stopped, and that is no failure.
pub(super) fn run(
    tool: &Tool,
    arguments: &[String],
    folder: &Path,
    log: &str,
    mut follow: impl FnMut(&str) -> ControlFlow<()>,
) -> Result<(), FlowError> {
    let log_path = folder.join(log);
    let mut log = File::create(&log_path).map_err(cannot("write", &log_path))?;
    let heading = format!("# {} {}\n", tool.path.display(), arguments.join(" "));
    (log.write_all(heading.as_bytes())).map_err(cannot("write", &log_path))?;

    let start = || {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(&tool.path);
        command
            .args(arguments)
            .current_dir(folder)
            .stdin(Stdio::null());
        let child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        Ok((child, BufReader::new(reader)))
    };
    let (mut child, output) = start().map_err(cannot("run", &tool.path))?;

    let mut last_lines = VecDeque::new();
    let copy = || {
        for bytes in output.split(b'\n') {
            let bytes = bytes?;
            log.write_all(&[&bytes[..], b"\n"].concat())?;
            let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
            if follow(&line).is_break() {
                return Ok(false);
            }
            if !line.is_empty() {
                last_lines.push_back(line);
            }
            if last_lines.len() > SHOWN_LINES {
                last_lines.pop_front();
            }
        }
        Ok(true)
    };
    let ended = copy().map_err(cannot("write", &log_path));
    if !matches!(ended, Ok(true)) {
        // This fails only if it has ended by itself.
        _ = child.kill();
    }
    let status = child.wait().map_err(cannot("wait for", &tool.path))?;
    if !ended? || status.success() {
        return Ok(());
    }

    let is_error = |line: &&String| line.contains("ERROR");
    let errors: Vec<&String> = last_lines.iter().filter(is_error).collect();
    let shown = match errors.is_empty() {
        true => last_lines.iter().collect(),
        false => errors,
    };
    let shown: Vec<String> = shown.iter().map(|line| format!("  {line}")).collect();
    let hint = match status.code() {
        Some(_) => "",
        None => "; it may have run out of memory",
    };
    Err(FlowError::ToolFailed {
        name: tool.program.name(),
        status: format!("{status}{hint}"),
        output: shown.join("\n"),
        log: log_path,
    })
}
