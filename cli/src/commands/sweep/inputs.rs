//! Tells whether what a run has read is still the same.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use sha2::{Digest, Sha256};

/// A larger file is known by its size and its time.
const MOST_HASHED_BYTES: u64 = 16 << 20;

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Text that changes with any of the `files` and `variables`. There is none if a file is a pipe or cannot be
/// read, or has changed `since` some time.
pub fn fingerprint(
    files: &[PathBuf],
    variables: &[String],
    since: Option<SystemTime>,
) -> Option<String> {
    let files =
        Option::<Vec<_>>::from_iter(files.iter().map(|it| Some((it, of_file(it, since)?))))?;
    let variables = Vec::from_iter(variables.iter().map(|it| (it, env::var_os(it))));
    Some(digest(format!("{files:?} {variables:?}")))
}

fn of_file(path: &Path, since: Option<SystemTime>) -> Option<String> {
    let file = match fs::metadata(path) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            return Some("missing".to_owned());
        }
        Ok(folder) if folder.is_dir() => return Some("a folder".to_owned()),
        other => other.ok()?,
    };
    let changed = file.modified().ok()?;
    match file.len() {
        _ if !file.is_file() || since.is_some_and(|it| changed > it) => None,
        ..=MOST_HASHED_BYTES => fs::read(path).ok().map(digest),
        bytes => Some(format!("{bytes} {changed:?}")),
    }
}
