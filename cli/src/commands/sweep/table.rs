//! A sweep's results: for people, as CSV, as JSON and as a plot.

use std::fmt;
use std::io::{self, Write};

use heddle_hw::control::counters;
use heddle_report::{Bar, Speedups};
use indicatif::HumanCount;
use serde_json::{Map, Value, json};

use super::grid::{Axis, Point};
use super::record::{Figures, Record};
use super::runs::Row;
use super::subject::Subject;
use crate::console::plural;

const BAR_WIDTH: usize = 20;

pub struct Table<'a> {
    keys: Vec<String>,
    subjects: &'a [Subject],
    points: &'a [Point],
    /// By subject, and then by point.
    rows: Vec<Row>,
}

impl Row {
    fn figures(&self) -> Option<&Figures> {
        self.record.outcome.as_ref().ok()
    }

    /// What casts doubt on its figures, such as `, not checked, 2 warnings`.
    fn caveats(&self) -> String {
        let count = self.record.warning_texts.len() as u64;
        let caveats = [
            self.figures()
                .is_some_and(|it| it.estimated)
                .then(|| "estimated".to_owned()),
            self.figures()
                .is_some_and(|it| !it.checked && !it.estimated)
                .then(|| "not checked".to_owned()),
            (count > 0).then(|| plural(count, "warning")),
        ];
        caveats
            .iter()
            .flatten()
            .map(|text| format!(", {text}"))
            .collect()
    }

    /// The first line of its error.
    fn headline(&self) -> &str {
        let error = self.record.outcome.as_ref().err();
        error
            .and_then(|it| it.message.lines().next())
            .unwrap_or_default()
    }
}

impl<'a> Table<'a> {
    pub fn new(
        axes: &[Axis],
        subjects: &'a [Subject],
        points: &'a [Point],
        rows: Vec<Row>,
    ) -> Self {
        Self {
            keys: axes.iter().map(|axis| axis.key.clone()).collect(),
            subjects,
            points,
            rows,
        }
    }

    fn rows_of(&self, subject: usize) -> &[Row] {
        let [start, end] =
            [subject, subject + 1].map(|it| self.rows.partition_point(|row| row.subject < it));
        &self.rows[start..end]
    }

    pub fn has_results(&self) -> bool {
        self.rows.iter().any(|it| it.figures().is_some())
    }

    /// Over the first configuration. A sweep of one subject takes the first that finished.
    fn speedup(&self, row: &Row) -> Option<f64> {
        let candidates = self
            .rows_of(row.subject)
            .iter()
            .take_while(|it| it.point == 0 || self.subjects.len() == 1);
        Some(
            candidates.filter_map(Row::figures).next()?.cycles as f64
                / row.figures()?.cycles as f64,
        )
    }

    fn speedups(&self) -> Speedups {
        let of_subject = |(index, subject): (usize, &Subject)| {
            let mut speedups = vec![None; self.points.len()];
            self.rows_of(index)
                .iter()
                .for_each(|row| speedups[row.point] = self.speedup(row));
            let is_estimated = self
                .rows_of(index)
                .iter()
                .filter_map(Row::figures)
                .any(|it| it.estimated);
            (
                subject.name.clone() + if is_estimated { " (estimated)" } else { "" },
                speedups,
            )
        };
        Speedups {
            configurations: self.points.iter().map(|it| it.label.clone()).collect(),
            programs: self.subjects.iter().enumerate().map(of_subject).collect(),
        }
    }

    fn label(&self, row: &Row) -> String {
        match self.subjects.len() {
            1 => self.points[row.point].label.clone(),
            _ => format!(
                "{} and {}",
                self.subjects[row.subject].name, self.points[row.point].label
            ),
        }
    }

    /// Each text that `texts` finds in any row, once, with the runs that have it.
    pub fn distinct(&self, texts: impl Fn(&Record) -> Vec<String>) -> Vec<(String, String)> {
        let mut found: Vec<(String, Vec<&Row>)> = Vec::new();
        for row in &self.rows {
            for text in texts(&row.record) {
                match found
                    .iter_mut()
                    .find(|(known, rows)| *known == text && rows[0].subject == row.subject)
                {
                    Some((_, rows)) => rows.push(row),
                    None => found.push((text, vec![row])),
                }
            }
        }
        let among = |rows: Vec<&Row>| match self.subjects.len() {
            _ if rows.len() < self.rows_of(rows[0].subject).len() => {
                Vec::from_iter(rows.iter().map(|it| self.label(it))).join("; ")
            }
            1 => "every configuration".to_owned(),
            _ => format!(
                "{} and every configuration",
                self.subjects[rows[0].subject].name
            ),
        };
        found
            .into_iter()
            .map(|(text, rows)| (text, among(rows)))
            .collect()
    }

    /// The gravest error, by its exit status.
    pub fn failure(&self) -> Option<anyhow::Error> {
        let failures = self
            .rows
            .iter()
            .rev()
            .filter_map(|row| Some((row.record.outcome.as_ref().err()?, row)));
        let (error, row) = failures.max_by_key(|(error, _)| error.status)?;
        Some(anyhow::Error::from(error.clone()).context(format!("with {}", self.label(row))))
    }

    pub fn write_csv(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(output);
        let mut all = Vec::from_iter(self.points.iter().flat_map(|it| counters(&it.config)));
        all.sort_by_key(|counter| (counter.address, counter.name));
        all.dedup_by_key(|counter| counter.name);
        let names = all.iter().map(|counter| counter.name);
        let rest = [
            "ipc",
            "speedup",
            "resident_blocks",
            "program",
            "estimated",
            "checked",
            "warnings",
            "error",
        ];
        writer.write_record(
            self.keys
                .iter()
                .map(String::as_str)
                .chain(names.clone())
                .chain(rest),
        )?;
        for row in &self.rows {
            let (figures, mut cells) = (row.figures(), self.points[row.point].values.clone());
            let count = |name| match (name, figures?) {
                ("cycles", it) => Some(it.cycles),
                ("warp_instructions", it) => Some(it.warp_instructions),
                (_, it) => it.counters.get(name).copied().filter(|_| !it.estimated),
            };
            let whole = |count: Option<u64>| count.map(|it| it.to_string()).unwrap_or_default();
            cells.extend(names.clone().map(count).map(whole));
            let ratios = [figures.map(Figures::ipc), self.speedup(row)];
            cells
                .extend(ratios.map(|ratio| ratio.map(|it| format!("{it:.4}")).unwrap_or_default()));
            cells.extend([
                whole(figures.and_then(|it| it.resident_blocks)),
                self.subjects[row.subject].name.clone(),
                figures.is_some_and(|it| it.estimated).to_string(),
                figures.is_some_and(|it| it.checked).to_string(),
                json!(row.record.warnings).to_string(),
                row.headline().to_owned(),
            ]);
            writer.write_record(cells)?;
        }
        writer.flush()
    }

    fn settings(&self, point: &Point) -> Value {
        let value = |text: &String| text.parse().map_or(json!(text), |it: u64| json!(it));
        Map::from_iter(
            self.keys
                .iter()
                .cloned()
                .zip(point.values.iter().map(value)),
        )
        .into()
    }

    pub fn json(&self) -> Value {
        let object = |row: &Row| {
            let mut object = match &row.record.outcome {
                Ok(it) => json!({
                    "cycles": it.cycles,
                    "warp_instructions": it.warp_instructions,
                    "speedup": self.speedup(row),
                    "ipc": it.ipc(),
                    "checked": it.checked,
                    "estimated": it.estimated,
                    "resident_blocks": it.resident_blocks,
                    "counters": if it.estimated { json!({}) } else { json!(it.counters) },
                }),
                Err(error) => json!({ "checked": false, "error": error }),
            };
            object["program"] = self.subjects[row.subject].name.as_str().into();
            object["settings"] = self.settings(&self.points[row.point]);
            object["printf"] = row.record.printf.as_str().into();
            object["printf_truncated"] = row.record.printf_truncated.into();
            object["warnings"] = json!(row.record.warnings);
            object["kept"] = row.is_kept.into();
            object
        };
        let means = self.points.iter().zip(self.speedups().means());
        let means =
            means.map(|(point, mean)| json!({ "settings": self.settings(point), "speedup": mean }));
        json!({ "configurations": Vec::from_iter(self.rows.iter().map(object)), "geometric_means": Vec::from_iter(means) })
    }

    pub fn plot(&self) -> String {
        let [subject] = self.subjects else {
            return self.speedups().svg();
        };
        let bar = |row: &Row| Bar {
            label: self.label(row) + &row.caveats(),
            cycles: row.figures().map(|it| (it.cycles, it.uses())),
        };
        heddle_report::plot(
            &format!("Cycles of {}", subject.name),
            &Vec::from_iter(self.rows.iter().map(bar)),
        )
    }

    /// A value or a key in each key's column.
    fn columns(&self, cells: &[String]) -> String {
        let width = |column: usize| {
            self.points
                .iter()
                .map(|it| &it.values)
                .chain([&self.keys])
                .map(|it| it[column].len())
                .max()
        };
        (cells.iter().enumerate())
            .map(|(column, cell)| format!("  {cell:>0$}", width(column).unwrap_or(0)))
            .collect()
    }

    fn write_rows(&self, f: &mut fmt::Formatter<'_>, rows: &[Row]) -> fmt::Result {
        let most = rows
            .iter()
            .filter_map(Row::figures)
            .map(|it| it.cycles)
            .max()
            .unwrap_or(1);
        writeln!(
            f,
            "{}      cycles {:BAR_WIDTH$}  speed-up    IPC  blocks  longest stall",
            self.columns(&self.keys),
            ""
        )?;
        for row in rows {
            f.write_str(&self.columns(&self.points[row.point].values))?;
            let Some(figures) = row.figures() else {
                writeln!(f, "  {}", row.headline())?;
                continue;
            };
            let uses = figures.uses();
            let stall = uses
                .iter()
                .skip(1)
                .filter(|it| it.1 > 0)
                .max_by_key(|it| it.1);
            let stall = stall.map(|(kind, cycles)| {
                format!(
                    "{:.0}% {}",
                    100.0 * cycles as f64 / uses.total() as f64,
                    kind.label()
                )
            });
            writeln!(
                f,
                " {:>11} {:BAR_WIDTH$}  {:>8}  {:.3}  {:>6}  {}{}",
                HumanCount(figures.cycles).to_string(),
                "█".repeat((BAR_WIDTH as u64 * figures.cycles).div_ceil(most) as usize),
                ratio(self.speedup(row)),
                figures.ipc(),
                figures
                    .resident_blocks
                    .map_or("-".to_owned(), |it| it.to_string()),
                stall.as_deref().unwrap_or("-"),
                row.caveats(),
            )?;
        }
        Ok(())
    }
}

fn ratio(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |it| format!("{it:.2}"))
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, subject) in self.subjects.iter().enumerate() {
            writeln!(
                f,
                "{}{}\n",
                if index == 0 { "" } else { "\n" },
                subject.name
            )?;
            self.write_rows(f, self.rows_of(index))?;
        }
        if self.subjects.len() > 1 {
            writeln!(
                f,
                "\nThe geometric mean of the {} programs\n\n{}  speed-up",
                self.subjects.len(),
                self.columns(&self.keys)
            )?;
            for (point, mean) in self.points.iter().zip(self.speedups().means()) {
                writeln!(f, "{}  {:>8}", self.columns(&point.values), ratio(mean))?;
            }
        }
        if self.has_results()
            && self
                .rows
                .iter()
                .filter_map(Row::figures)
                .all(|it| it.checked)
        {
            writeln!(
                f,
                "\n  ✓ the RTL agrees with the model on every instruction of each finished launch"
            )?;
        }
        if let kept @ 1.. = self.rows.iter().filter(|it| it.is_kept).count() {
            writeln!(
                f,
                "  {} came from an earlier sweep; --fresh does every run anew",
                plural(kept as u64, "run")
            )?;
        }
        let printed = |it: &Record| {
            Vec::from_iter(Some(it.printf.trim_end().to_owned()).filter(|it| !it.is_empty()))
        };
        for (text, among) in self.distinct(printed) {
            writeln!(f, "\nPrinted with {among}:\n{text}")?;
        }
        Ok(())
    }
}
