//! A sweep's results: for people, as CSV, as JSON and as a plot.

use std::fmt;
use std::io::{self, Write};

use anyhow::Result;
use heddle_hw::control::counters;
use heddle_sim::{CycleUse, Stats};
use indicatif::HumanCount;
use serde_json::{Map, Value, json};

use super::grid::{Axis, Point};
use crate::console::plural;
use crate::failure;
use crate::messages::Messages;

const BAR_WIDTH: u64 = 20;

pub struct Table {
    keys: Vec<String>,
    rows: Vec<Row>,
}

pub struct Row {
    pub point: Point,
    pub outcome: Result<Stats>,
    pub messages: Messages,
}

impl Row {
    /// What casts doubt on its figures, such as `, not checked, 2 warnings`.
    fn caveats(&self) -> String {
        let count = self.messages.warnings.len() as u64;
        let caveats = [
            (self.outcome.as_ref().is_ok_and(|stats| !stats.checked))
                .then(|| "not checked".to_owned()),
            (count > 0).then(|| plural(count, "warning")),
        ];
        caveats
            .iter()
            .flatten()
            .map(|text| format!(", {text}"))
            .collect()
    }
}

fn cycles(stats: &Stats) -> u64 {
    stats.cycles.unwrap_or(0)
}

impl Table {
    pub fn new(axes: &[Axis], rows: Vec<Row>) -> Self {
        Self {
            keys: axes.iter().map(|axis| axis.key.clone()).collect(),
            rows,
        }
    }

    fn finished(&self) -> impl Iterator<Item = &Stats> {
        self.rows.iter().filter_map(|row| row.outcome.as_ref().ok())
    }

    pub fn has_results(&self) -> bool {
        self.finished().next().is_some()
    }

    /// Over the first configuration that finished.
    fn speedup(&self, stats: &Stats) -> f64 {
        self.finished().next().map_or(0, cycles) as f64 / cycles(stats) as f64
    }

    /// Each text that `texts` finds in any row, once, with the configurations that have it.
    pub fn distinct(&self, texts: impl Fn(&Messages) -> Vec<String>) -> Vec<(String, String)> {
        let mut found: Vec<(String, Vec<&str>)> = Vec::new();
        for Row {
            point, messages, ..
        } in &self.rows
        {
            for text in texts(messages) {
                match found.iter_mut().find(|(known, _)| *known == text) {
                    Some((_, labels)) => labels.push(&point.label),
                    None => found.push((text, vec![&point.label])),
                }
            }
        }
        let among = |labels: Vec<&str>| match labels.len() == self.rows.len() {
            true => "every configuration".to_owned(),
            false => labels.join("; "),
        };
        (found
            .into_iter()
            .map(|(text, labels)| (text, among(labels))))
        .collect()
    }

    /// The gravest error, by its exit status.
    pub fn into_failure(self) -> Option<anyhow::Error> {
        let failures = self
            .rows
            .into_iter()
            .rev()
            .filter_map(|Row { point, outcome, .. }| {
                Some(outcome.err()?.context(format!("with {}", point.label)))
            });
        failures.max_by_key(failure::status)
    }

    pub fn write_csv(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(output);
        let mut all = Vec::from_iter(self.rows.iter().flat_map(|row| counters(&row.point.config)));
        all.sort_by_key(|counter| (counter.address, counter.name));
        all.dedup_by_key(|counter| counter.name);
        let names = all.iter().map(|counter| counter.name);
        let figures = (names.clone()).chain(["ipc", "speedup", "resident_blocks"]);
        let width = self.keys.len() + figures.clone().count();
        writer.write_record(
            self.keys
                .iter()
                .map(String::as_str)
                .chain(figures)
                .chain(["checked", "warnings", "error"]),
        )?;
        for Row {
            point,
            outcome,
            messages,
        } in &self.rows
        {
            let mut cells = point.values.clone();
            if let Ok(stats) = outcome {
                let count = |name| stats.counter(name).map(|it| it.to_string());
                cells.extend(names.clone().map(|name| count(name).unwrap_or_default()));
                let ratios = [stats.ipc().unwrap_or(0.0), self.speedup(stats)];
                cells.extend(ratios.map(|ratio| format!("{ratio:.4}")));
                cells.push(stats.occupancy.blocks.to_string());
            }
            cells.resize(width, String::new());
            cells.push(outcome.as_ref().is_ok_and(|it| it.checked).to_string());
            cells.push(messages.warnings_json().to_string());
            cells.push(outcome.as_ref().err().map(headline).unwrap_or_default());
            writer.write_record(cells)?;
        }
        writer.flush()
    }

    pub fn json(&self) -> Value {
        let row = |Row {
                       point,
                       outcome,
                       messages,
                   }: &Row| {
            let value = |text: &String| text.parse().map_or(json!(text), |it: u64| json!(it));
            let settings = self
                .keys
                .iter()
                .cloned()
                .zip(point.values.iter().map(value));
            let mut row = match outcome {
                Ok(stats) => json!({
                    "cycles": stats.cycles,
                    "speedup": self.speedup(stats),
                    "ipc": stats.ipc(),
                    "checked": stats.checked,
                    "resident_blocks": stats.occupancy.blocks,
                    "counters": Value::from_iter(stats.counters.iter().copied()),
                }),
                Err(error) => json!({ "checked": false, "error": failure::brief(error) }),
            };
            messages.add_to(&mut row);
            row["settings"] = Map::from_iter(settings).into();
            row
        };
        json!({ "configurations": Vec::from_iter(self.rows.iter().map(row)) })
    }

    pub fn plot(&self, name: &str) -> String {
        let label = |row: &Row| row.point.label.clone() + &row.caveats();
        let bars = (self.rows.iter()).map(|row| (label(row), row.outcome.as_ref().ok()));
        heddle_report::plot(&format!("Cycles of {name}"), &Vec::from_iter(bars))
    }
}

fn headline(error: &anyhow::Error) -> String {
    format!("{error:#}")
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned()
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            let values = self.rows.iter().map(|row| row.point.values[column].len());
            values.chain([self.keys[column].len()]).max().unwrap_or(0)
        };
        let widths = Vec::from_iter((0..self.keys.len()).map(width));
        let settings = |cells: &[String]| -> String {
            let padded = cells.iter().zip(&widths);
            padded
                .map(|(cell, &width)| format!("  {cell:>width$}"))
                .collect()
        };
        let (most, bar_width) = (
            self.finished().map(cycles).max().unwrap_or(1),
            BAR_WIDTH as usize,
        );
        let heading = settings(&self.keys);
        writeln!(
            f,
            "{heading}      cycles {:bar_width$}  speed-up    IPC  blocks  longest stall",
            ""
        )?;
        for row in &self.rows {
            f.write_str(&settings(&row.point.values))?;
            let stats = match &row.outcome {
                Ok(stats) => stats,
                Err(error) => {
                    writeln!(f, "  {}", headline(error))?;
                    continue;
                }
            };
            let total = cycles(stats);
            let stalls = CycleUse::ALL[1..]
                .iter()
                .map(|&it| (stats.cycles_of(it), it.label()));
            let (stalled, cause) = stalls.max().unwrap_or_default();
            writeln!(
                f,
                " {:>11} {:bar_width$}  {:>8.2}  {:.3}  {:>6}  {:.0}% {cause}{}",
                HumanCount(total).to_string(),
                "█".repeat((BAR_WIDTH * total).div_ceil(most) as usize),
                self.speedup(stats),
                stats.ipc().unwrap_or(0.0),
                stats.occupancy.blocks,
                100.0 * stalled as f64 / total as f64,
                row.caveats(),
            )?;
        }
        if self.has_results() && self.finished().all(|stats| stats.checked) {
            writeln!(
                f,
                "\n  ✓ the RTL agrees with the model on every instruction of each finished launch"
            )?;
        }
        let printed = |it: &Messages| match it.printed.text.trim_end() {
            "" => Vec::new(),
            text => vec![text.to_owned()],
        };
        for (text, among) in self.distinct(printed) {
            writeln!(f, "\nPrinted with {among}:\n{text}")?;
        }
        Ok(())
    }
}
