use std::io;
use std::path::{Path, PathBuf};

use thiserror::Error;

/// Why a run gave no report. A design that is too big or too slow does get one.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum FlowError {
    #[error("{name} is missing: {reason}\nTo get it: {advice}")]
    MissingTool {
        name: &'static str,
        reason: String,
        advice: &'static str,
    },
    #[error("{} is not from an earlier `heddle synth`; move it, or choose another folder", .0.display())]
    NotOurs(PathBuf),
    #[error("another `heddle synth` is running in {}; choose another folder", .0.display())]
    Busy(PathBuf),
    #[error("nextpnr refuses the pins or the package of {board}:\n{output}")]
    Pins { board: String, output: String },
    #[error("nextpnr refuses the added options:\n{0}")]
    Options(String),
    #[error("{name} failed ({status}):\n{output}\nIts log is {}", log.display())]
    ToolFailed {
        name: &'static str,
        status: String,
        output: String,
        log: PathBuf,
    },
    #[error("the chip is too full to place the design; make the core smaller")]
    TooFull,
    #[error("the router cannot finish any placement; try another seed, or a smaller core")]
    Unroutable,
    #[error("cannot use {}: {reason}", path.display())]
    Unusable { path: PathBuf, reason: String },
    #[error("cannot {action} {}: {reason}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        reason: io::Error,
    },
}

impl FlowError {
    /// Whether the cause is in the board's files, the settings or the choice of folder.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::NotOurs(_) | Self::Busy(_) | Self::Pins { .. } | Self::Options(_)
        )
    }
}

pub(super) fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FlowError {
    move |reason| FlowError::File {
        action,
        path: path.to_owned(),
        reason,
    }
}

pub(super) fn unusable(path: &Path, reason: impl ToString) -> FlowError {
    FlowError::Unusable {
        path: path.to_owned(),
        reason: reason.to_string(),
    }
}
