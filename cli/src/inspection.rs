//! `--report` and `--konata`, which look at the signals inside the core.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use heddle_report::{Program, Recording};

use crate::console::ignore_closed_pipe;
use crate::files::{Files, Output};
use crate::port::first_given;
use crate::spec;

#[derive(clap::Args)]
pub struct InspectionArgs {
    /// Writes a page with a summary, the source with its counts, a timeline and a cycle stepper
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The cycles that the report's timeline and stepper show [default: 0..20000]
    #[arg(long, value_name = "A..B", requires = "report", value_parser = window)]
    pub report_cycles: Option<Range<u64>>,
    /// Writes a pipeline log for the Konata viewer
    #[arg(long, value_name = "FILE")]
    konata: Option<PathBuf>,
}

fn window(text: &str) -> Result<Range<u64>, String> {
    let Range { start, end } = spec::cycles(text)?;
    match end {
        u64::MAX => Ok(start..start.saturating_add(Recording::USUAL_WINDOW)),
        _ if end - start <= Recording::LONGEST_WINDOW => Ok(start..end),
        _ => Err(format!(
            "a report shows at most {} cycles one by one",
            Recording::LONGEST_WINDOW
        )),
    }
}

/// A recording, and the files that it goes to.
pub struct Inspection {
    pub recording: Recording,
    /// With this, the report is of a whole program, and not of the latest launch.
    pub program: Option<Program>,
    report: Option<Output>,
    konata: Option<Output>,
}

impl InspectionArgs {
    /// The first of the options that is given.
    pub fn given(&self) -> Option<&'static str> {
        first_given([
            ("--report", self.report.is_some()),
            ("--konata", self.konata.is_some()),
        ])
    }

    /// `None` if neither is wanted.
    pub fn begin(&self, files: &mut Files) -> Result<Option<Inspection>> {
        let report = files.optional_output(self.report.as_deref())?;
        let konata = files.optional_output(self.konata.as_deref())?;
        let window = self.report_cycles.clone().into_iter();
        let mut recording = window.fold(Recording::default(), Recording::window);
        if let Some(konata) = &konata {
            recording = recording.konata(konata.stream());
        }
        Ok(self.given().map(|_| Inspection {
            recording,
            program: None,
            report,
            konata,
        }))
    }
}

impl Inspection {
    /// Has any report show all of the program with this `name`.
    pub fn follow_program(&mut self, name: &str) {
        self.program = self.report.as_ref().map(|_| Program::new(name));
    }

    /// The file that is written while the launch runs.
    pub fn log(&self) -> Option<&Output> {
        self.konata.as_ref()
    }

    /// Keeps the files. `source` gives the text of a file that the kernel names.
    pub fn keep(self, source: impl FnMut(&str) -> Option<String>) -> Result<()> {
        if let Some(konata) = self.konata {
            ignore_closed_pipe(self.recording.finish_konata()).with_context(|| konata.failure())?;
            konata.keep()?;
        }
        if let Some(report) = self.report {
            let page = match self.program {
                Some(program) => program.page(),
                None => self.recording.page(source),
            };
            let page = page.context("nothing was launched")?;
            report.write(|writer| writer.write_all(page.as_bytes()))?;
            report.keep()?;
        }
        Ok(())
    }
}
