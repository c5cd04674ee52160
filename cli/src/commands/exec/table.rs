//! The totals of each kernel's launches. They take the same memory however many launches there are.

use std::collections::HashMap;
use std::fmt;

use heddle_compiler::source_name;
use heddle_sim::{Stats, Warning};
use indicatif::HumanCount;

/// A template's name is cut short after this many characters.
const NAME_WIDTH: usize = 44;

#[derive(Default)]
pub struct Row {
    mangled: String,
    pub launches: u64,
    warp_instructions: u64,
    /// The launches that have cycles of their own, and their warp instructions.
    timed: u64,
    timed_instructions: u64,
    cycles: u64,
    sampled: u64,
    failed: u64,
    pub has_reached_the_backend: bool,
    /// The costliest warning about the speed of its first launch.
    pub advice: Option<Warning>,
}

impl Row {
    /// `None` for a launch that failed.
    pub fn add(&mut self, stats: Option<&Stats>) {
        self.launches += 1;
        let Some(stats) = stats else {
            return self.failed += 1;
        };
        self.warp_instructions += stats.warp_instructions;
        if let Some(cycles) = stats.cycles {
            self.timed += 1;
            self.timed_instructions += stats.warp_instructions;
            self.cycles += cycles;
            self.sampled += u64::from(stats.estimated);
        }
    }

    /// What so many warp instructions take, if they cost what the timed ones did.
    pub fn cycles_for(&self, instructions: u64) -> Option<u64> {
        let each = self.cycles as f64 / self.timed_instructions as f64;
        each.is_finite()
            .then_some((each * instructions as f64) as u64)
    }

    fn cells(&self) -> [String; 6] {
        let modelled = self.launches - self.timed - self.failed;
        let cycles = match self.cycles_for(self.warp_instructions) {
            None => "-".to_owned(),
            Some(_) if modelled + self.sampled == 0 => HumanCount(self.cycles).to_string(),
            Some(cycles) => format!("~{}", HumanCount(cycles)),
        };
        let ipc = self.timed_instructions as f64 / self.cycles as f64;
        let counts = [
            (self.timed - self.sampled, "whole"),
            (self.sampled, "sampled"),
            (modelled, "on the model"),
            (self.failed, "failed"),
        ];
        let how = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, how)| format!("{} {how}", HumanCount(*count)));
        [
            short_name(&self.mangled),
            HumanCount(self.launches).to_string(),
            HumanCount(self.warp_instructions).to_string(),
            cycles,
            if ipc.is_finite() {
                format!("{ipc:.2}")
            } else {
                "-".to_owned()
            },
            Vec::from_iter(how).join(", "),
        ]
    }
}

/// A name that is too long loses its namespaces, and then the end of its template's arguments.
fn short_name(mangled: &str) -> String {
    let mut name = source_name(mangled);
    if name.len() > NAME_WIDTH {
        let before_arguments = name.split('<').next().unwrap_or_default();
        name.drain(..before_arguments.rfind("::").map_or(0, |at| at + 2));
    }
    if let Some((cut, _)) = name.char_indices().nth(NAME_WIDTH) {
        name.replace_range(cut.., "…");
    }
    name
}

/// The rows are in the order of the kernels' first launches.
#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
    places: HashMap<String, usize>,
}

impl Table {
    pub fn row(&mut self, mangled: &str) -> &mut Row {
        let place = *self
            .places
            .entry(mangled.to_owned())
            .or_insert(self.rows.len());
        if place == self.rows.len() {
            self.rows.push(Row {
                mangled: mangled.to_owned(),
                ..Row::default()
            });
        }
        &mut self.rows[place]
    }

    /// Whether the backend ran some launch, so that there is something in a waveform or a report.
    pub fn has_reached_the_backend(&self) -> bool {
        self.rows.iter().any(|row| row.has_reached_the_backend)
    }

    pub fn kernels(&self) -> Vec<&str> {
        self.rows.iter().map(|row| row.mangled.as_str()).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = [
            "kernel",
            "launches",
            "warp instructions",
            "cycles",
            "IPC",
            "run",
        ]
        .map(String::from);
        let lines = Vec::from_iter(
            [headings]
                .into_iter()
                .chain(self.rows.iter().map(Row::cells)),
        );
        let width = |column: usize| {
            lines
                .iter()
                .map(|line| line[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let widths = [0, 1, 2, 3, 4].map(width);
        for line in &lines {
            write!(f, "\n  {:<width$}", line[0], width = widths[0])?;
            (1..5).try_for_each(|column| {
                write!(f, "  {:>width$}", line[column], width = widths[column])
            })?;
            write!(f, "  {}", line[5])?;
        }
        let mut gap = "\n";
        for row in &self.rows {
            if let Some(Warning {
                message,
                source: Some((file, line)),
                ..
            }) = &row.advice
            {
                write!(
                    f,
                    "{}\n  {}, at {file}:{line}: {message}.",
                    std::mem::take(&mut gap),
                    short_name(&row.mangled)
                )?;
            }
        }
        if lines.iter().any(|line| line[3].starts_with('~')) {
            write!(
                f,
                "\n\n  ~ is an estimate from the part that ran on the RTL. --backend rtl runs all of it there."
            )?;
        }
        Ok(())
    }
}
