//! How this command was started, and how to start it again.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs};

/// The command is a program of its own, or else a script that loads it into Python.
pub struct Process {
    /// The command line, with the command's name first.
    pub arguments: Vec<OsString>,
    /// What starts the command.
    pub program: PathBuf,
    /// The file that holds Heddle's code.
    pub code: PathBuf,
    /// The Python that has Dask.
    pub python: PathBuf,
}

static CURRENT: OnceLock<Process> = OnceLock::new();

impl Process {
    /// Says that the command runs so. This must come before it starts.
    pub fn declare(self) {
        CURRENT.get_or_init(|| self);
    }

    /// Text that changes whenever Heddle does.
    pub(crate) fn version(&self) -> Option<String> {
        let code = fs::metadata(&self.code).ok()?;
        Some(format!("{} {:?}", code.len(), code.modified().ok()?))
    }
}

pub fn current() -> &'static Process {
    CURRENT.get_or_init(|| {
        let program = env::current_exe().unwrap_or_else(|_| "heddle".into());
        Process {
            arguments: env::args_os().collect(),
            code: program.clone(),
            program,
            python: "python3".into(),
        }
    })
}
