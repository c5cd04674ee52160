//! The output folder, which may hold the user's own files too.
//!
//! Heddle writes only `heddle.bit`, `report.json` and `work/`, and only if they are absent or its
//! own. `heddle.bit` exists only beside the report of the run that made it and met its clock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::FlowError;
use super::error::cannot;
use super::report::{GENERATOR, Report};

const BITSTREAM: &str = "heddle.bit";
const REPORT: &str = "report.json";
const WORK: &str = "work";

/// Marks the work folder as Heddle's, and is locked during a run.
const MARK: &str = ".heddle";
pub(super) const RTL: &str = "rtl";
pub(super) const PINS: &str = "pins.json";
pub(super) const PINS_CONFIGURATION: &str = "pins.config";
pub(super) const PINS_LOG: &str = "pins.log";
pub(super) const SCRIPT: &str = "synth.ys";
pub(super) const TIMED_RAM: &str = "timed_ram.v";
pub(super) const YOSYS_LOG: &str = "yosys.log";
pub(super) const NETLIST: &str = "netlist.json";
/// Written once the netlist is whole: a digest of what it was made from, and what
/// `scripts/gate-level` must know to simulate it.
pub(super) const FACTS: &str = "netlist-facts.json";
/// nextpnr's cells, and the same with their sites.
pub(super) const UNPLACED: &str = "packed.json";
pub(super) const PLACED: &str = "placed.json";
/// The placed cells with only their urgent connections, before and after routing.
pub(super) const URGENT: &str = "urgent.json";
pub(super) const URGENT_ROUTED: &str = "urgent-routed.json";
pub(super) const URGENT_LOG: &str = "urgent.log";
pub(super) const PACKER_LOG: &str = "packer.log";
pub(super) const CLOCKS: &str = "clocks.lpf";
pub(super) const NEXTPNR_LOG: &str = "nextpnr.log";
pub(super) const TIMING: &str = "nextpnr.json";
pub(super) const DELAYS: &str = "routed.sdf";
pub(super) const CONFIGURATION: &str = "routed.config";
pub(super) const ECPPACK_LOG: &str = "ecppack.log";
pub(super) const PACKED: &str = "packed.partial";

/// Far more than a report or a bitstream takes.
const MAX_RESULT_BYTES: u64 = 16 << 20;

pub(super) struct Folder {
    root: PathBuf,
    pub work: PathBuf,
    /// Held until the run ends.
    _lock: File,
}

impl Folder {
    /// Takes the folder for this run, and changes nothing that it held.
    pub fn open(root: &Path) -> Result<Self, FlowError> {
        let report = read_result(&root.join(REPORT));
        let report: Value = serde_json::from_slice(&report).unwrap_or_default();
        let bitstream = heddle_isa::checksum(&read_result(&root.join(BITSTREAM)));
        let work = root.join(WORK);
        let is_empty = fs::read_dir(&work).is_ok_and(|mut entries| entries.next().is_none());
        let claims = [
            (REPORT, report["generator"] == GENERATOR),
            (BITSTREAM, report["bitstream_crc32"] == bitstream),
            (WORK, is_empty || work.join(MARK).is_file()),
        ];
        for (name, is_ours) in claims {
            let path = root.join(name);
            if !is_ours && path.symlink_metadata().is_ok() {
                return Err(FlowError::NotOurs(path));
            }
        }

        fs::create_dir_all(&work).map_err(cannot("make the folder", &work))?;
        let mark = work.join(MARK);
        let lock = File::create(&mark).map_err(cannot("write", &mark))?;
        // A file system without locks is no reason to stop.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(FlowError::Busy(root.to_owned()));
        }
        Ok(Self {
            root: root.to_owned(),
            work,
            _lock: lock,
        })
    }

    /// Clears what an earlier run left. Its bitstream took long to make, so that is set aside.
    pub fn retire(&self) -> Result<(), FlowError> {
        let (bitstream, report) = (self.bitstream(), self.root.join(REPORT));
        if bitstream.exists() {
            rename(&bitstream, &self.work.join("previous.bit"))?;
            rename(&report, &self.work.join("previous.json"))?;
        }
        remove(&report)?;
        let routed = [
            UNPLACED,
            PLACED,
            URGENT,
            URGENT_ROUTED,
            URGENT_LOG,
            PACKER_LOG,
            NEXTPNR_LOG,
            TIMING,
            DELAYS,
            CONFIGURATION,
            ECPPACK_LOG,
            PACKED,
        ];
        routed.iter().try_for_each(|name| self.remove(name))
    }

    pub fn bitstream(&self) -> PathBuf {
        self.root.join(BITSTREAM)
    }

    /// Leaves just these files in `rtl/`, of those that Heddle could have written.
    pub fn write_sources<'a>(
        &self,
        files: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<(), FlowError> {
        let rtl = self.work.join(RTL);
        fs::create_dir_all(&rtl).map_err(cannot("make the folder", &rtl))?;
        for entry in fs::read_dir(&rtl).map_err(cannot("list", &rtl))?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("heddle_") && name.ends_with(".v") {
                remove(&entry.path())?;
            }
        }
        (files.into_iter()).try_for_each(|(name, text)| self.write(&format!("{RTL}/{name}"), text))
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), FlowError> {
        let path = self.work.join(name);
        fs::write(&path, text).map_err(cannot("write", &path))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, FlowError> {
        let path = self.work.join(name);
        fs::read(&path).map_err(cannot("read", &path))
    }

    pub fn remove(&self, name: &str) -> Result<(), FlowError> {
        remove(&self.work.join(name))
    }

    /// Puts the report in its place, and then the bitstream if it has one.
    pub fn publish(&self, report: &Report) -> Result<(), FlowError> {
        let partial = "report.partial";
        let text = serde_json::to_string_pretty(report).expect("a report is plain data");
        self.write(partial, &(text + "\n"))?;
        rename(&self.work.join(partial), &self.root.join(REPORT))?;
        match report.bitstream_crc32 {
            Some(_) => rename(&self.work.join(PACKED), &self.bitstream()),
            None => Ok(()),
        }
    }
}

/// Nothing, if it is not a plain file that can be read.
fn read_result(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(MAX_RESULT_BYTES).read_to_end(&mut bytes));
    }
    bytes
}

fn rename(from: &Path, to: &Path) -> Result<(), FlowError> {
    fs::rename(from, to).map_err(cannot("write", to))
}

fn remove(path: &Path) -> Result<(), FlowError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(cannot("remove", path)),
    }
}
