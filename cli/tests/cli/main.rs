//! The `heddle` binary, as a user runs it.

mod arguments;
#[cfg(unix)]
mod board;
mod commands;
mod cuda;
mod diagnosis;
#[cfg(unix)]
mod exec;
mod failures;
mod fuzz;
mod inspect;
#[cfg(unix)]
mod interrupt;
#[cfg(unix)]
mod programs;
mod run;
mod storage;
mod sweep;
#[cfg(unix)]
mod synth;
mod targets;
#[cfg(unix)]
mod tools;
mod warnings;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// `y[i] += n * x[i]`, for each thread of one block.
const AXPY: &str = ".kernel axpy
    .param u32 n
    .param u64 x
    .param u64 y
    s2r r0, %tid.x
    shl r0, r0, 2
    ld.b32 r1, [r0 + c[x]]
    ld.b32 r2, [r0 + c[y]]
    mad r2, r1, c[n], r2
    st.b32 [r0 + c[y]], r2
    exit";

/// A core that is quick to build.
const SMALL: &str = "--set lanes=2 --set warps=1 --set icache_bytes=64";

/// An empty folder to work in, but for `axpy.s`.
struct Folder(TempDir);

struct Outcome {
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stdout))
    }
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("axpy.s", AXPY);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Copies a file or a folder of `tests/programs` to here.
    #[cfg(unix)]
    fn take(&self, name: &str) {
        let source = format!("{}/tests/programs/{name}", env!("CARGO_MANIFEST_DIR"));
        let copy = Command::new("cp")
            .arg("-R")
            .arg(source)
            .arg(self.0.path())
            .status();
        assert!(copy.unwrap().success());
    }

    /// The launches in `stats.json`.
    #[cfg(unix)]
    fn launches(&self) -> Vec<Value> {
        let mut stats: Value = serde_json::from_str(&self.read("stats.json")).unwrap();
        serde_json::from_value(stats["launches"].take()).unwrap()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `line` is split as a shell would split it.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_heddle"));
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn run(&self, status: i32, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(
            output.status.code(),
            Some(status),
            "heddle {line}\n{stdout}{stderr}"
        );
        Outcome { stdout, stderr }
    }

    /// Asserts that the command is refused as bad input, with a message that has `part`.
    #[track_caller]
    fn refuses(&self, line: &str, part: &str) {
        let outcome = self.run(2, line);
        assert_contains(&outcome.stderr, &[part]);
        assert_eq!(outcome.stdout, "");
    }
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
