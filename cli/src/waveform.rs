//! Keeping a waveform, with a GTKWave save file beside it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use heddle_sim::data::read_at_most;
use heddle_sim::rtl::{SAVE_FILE_MARK, save_file};

use crate::console::note;
use crate::files::Output;

/// A longer save file is not one of ours.
const MAX_SAVE_FILE_BYTES: u64 = 1 << 20;

pub fn keep(vcd: Output) -> Result<()> {
    let path = vcd.file_path().map(Path::to_owned);
    vcd.keep()?;
    path.map_or(Ok(()), |path| write_save_file(&path))
}

/// Leaves alone a file of that name that is somebody's own work.
pub fn write_save_file(vcd: &Path) -> Result<()> {
    let path = vcd.with_extension("gtkw");
    let is_free = match fs::symlink_metadata(&path) {
        Ok(existing) if existing.is_file() => (read_at_most(&path, MAX_SAVE_FILE_BYTES).ok())
            .flatten()
            .is_some_and(|bytes| bytes.starts_with(SAVE_FILE_MARK.as_bytes())),
        Ok(_) => false,
        Err(error) => error.kind() == ErrorKind::NotFound,
    };
    if !is_free {
        note(format_args!(
            "note: {} is not Heddle's, and is left as it is",
            path.display()
        ));
        return Ok(());
    }
    (save_file(vcd, &path).and_then(|text| fs::write(&path, text)))
        .with_context(|| format!("cannot write {}", path.display()))
}
