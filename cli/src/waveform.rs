//! Watching a waveform grow, and keeping it with a GTKWave save file beside it.

use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use crate::data::read_at_most;
use anyhow::{Context, Result};
use heddle_isa::Config;
use heddle_sim::rtl::{SAVE_FILE_MARK, save_file};
use heddle_sim::{Progress, Warning, WarningKind};
use indicatif::HumanBytes;

use crate::console::note;
use crate::files::Output;
use crate::messages::warn;
use crate::stream::Stream;

/// A longer save file is not one of ours.
const MAX_SAVE_FILE_BYTES: u64 = 1 << 20;

/// A waveform that will be this large earns a warning.
const LARGE_BYTES: f64 = 1e9;
/// With this much written, the header and the start of the launch no longer distort its rate.
const SAMPLE_BYTES: u64 = 16 << 20;
/// A waveform of this size earns one too, since a few warps may run for any time.
const GROWN_BYTES: u64 = 128 << 20;

/// Warns once, as early as it can tell, that a waveform will be very large.
pub struct Forecast {
    stream: Stream,
    window: Range<u64>,
    warp_slots: u32,
    pub warning: Option<Warning>,
}

impl Forecast {
    pub fn new(vcd: &Output, window: Range<u64>, config: &Config) -> Self {
        Self {
            stream: vcd.stream(),
            window,
            warp_slots: config.warps() * config.cores(),
            warning: None,
        }
    }

    pub fn update(&mut self, progress: Progress) {
        let (bytes, cycles) = (self.stream.bytes(), progress.cycles.unwrap_or(0));
        if self.warning.is_some() || bytes < SAMPLE_BYTES || cycles <= self.window.start {
            return;
        }
        let rate = bytes as f64 / (cycles - self.window.start) as f64;
        let size_at =
            |end: f64| rate * (end.min(self.window.end as f64) - self.window.start as f64);
        // Taking every resident warp as finished makes this the least that can be expected.
        let begun = (progress.finished_warps + u64::from(self.warp_slots)).min(progress.warps);
        let least = size_at(cycles as f64 * progress.warps as f64 / begun as f64);
        let outlook = if least >= LARGE_BYTES {
            format!("is on course for at least {}", HumanBytes(least as u64))
        } else if bytes >= GROWN_BYTES && size_at(f64::MAX) >= LARGE_BYTES {
            let cycles = (LARGE_BYTES / rate) as u64;
            format!(
                "has {} already, and grows by a gigabyte every {cycles} cycles",
                HumanBytes(bytes)
            )
        } else {
            return;
        };
        let message = format!("the waveform {outlook}; --vcd-cycles and --vcd-scope narrow it");
        warn(
            self.warning
                .insert(Warning::new(WarningKind::Output, message)),
        );
    }
}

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
