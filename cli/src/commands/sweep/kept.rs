//! The runs that earlier sweeps have finished.
//!
//! Each run has a folder, named after Heddle, the program and the configuration. What it reads is known only
//! once it has run, so the folder has a record for each state of those inputs, named after that.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::inputs::{digest, fingerprint};
use super::record::Record;
use crate::process;

pub struct Kept(PathBuf);

impl Kept {
    /// `run` must say all that decides the result, apart from files and variables. Without a folder for
    /// Heddle's cache, nothing is kept.
    pub fn of(run: &str) -> Option<Self> {
        let name = digest(format!("{} {run}", process::current().version()?));
        Some(Self(heddle_engine::cache_folder()?.join("runs").join(name)))
    }

    /// The record whose inputs are as they are now.
    pub fn find(&self) -> Option<Record> {
        fs::read_dir(&self.0).ok()?.flatten().find_map(|entry| {
            let record: Record = serde_json::from_slice(&fs::read(entry.path()).ok()?).ok()?;
            (entry.file_name() == *fingerprint(&record.files, &record.variables, None)?)
                .then_some(record)
        })
    }

    /// Keeps a run that began after `start`, unless it failed or its inputs have changed since.
    pub fn add(&self, record: &Record, start: SystemTime) -> Result<()> {
        let name = fingerprint(&record.files, &record.variables, Some(start));
        let Some(name) = name.filter(|_| record.outcome.is_ok()) else {
            return Ok(());
        };
        let write = || {
            fs::create_dir_all(&self.0)?;
            let staged = tempfile::NamedTempFile::new_in(&self.0)?;
            fs::write(&staged, serde_json::to_vec(record)?)?;
            staged.persist(self.0.join(name))?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot keep a run in {}", self.0.display()))
    }
}
