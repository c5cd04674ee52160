//! The GPU that `heddle exec` gives a program: it runs each launch as planned, and keeps the record.

use std::collections::HashSet;
use std::io::{BufWriter, Write};
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use heddle_compiler::source_name;
use heddle_isa::{Kernel, Launch};
use heddle_report::Analysis;
use heddle_runtime::{Activity, Gpu, Timed};
use heddle_sim::{Argument, Device, Error, Stats};
use serde_json::json;

use super::policy::{Plan, Policy};
use super::table::Table;
use crate::backend::BackendName;
use crate::console::note;
use crate::files::Output;
use crate::messages::Messages;
use crate::progress::LaunchBar;
use crate::recorders::Recorders;
use crate::source::cuda_text;
use crate::stream::Stream;
use crate::summary::Summary;
use crate::{failure, interrupt};

/// No more different messages than this are shown, so that a loop cannot bury the program's output.
const MOST_MESSAGES: usize = 100;

/// `--stats`, which is written as the launches end.
pub struct StatsFile {
    output: Output,
    writer: BufWriter<Stream>,
    separator: &'static str,
}

impl StatsFile {
    pub fn new(output: Output) -> Self {
        let mut writer = BufWriter::new(output.stream());
        // The stream keeps any error until the end.
        _ = write!(writer, "{{\"launches\": [");
        Self {
            output,
            writer,
            separator: "",
        }
    }

    pub fn keep(mut self) -> Result<()> {
        let ended = writeln!(self.writer, "\n]}}").and_then(|()| self.writer.flush());
        self.writer.get_ref().check()?;
        ended.with_context(|| self.output.failure())?;
        self.output.keep()
    }
}

pub struct Launcher {
    pub device: Device,
    pub backend: BackendName,
    pub policy: Policy,
    pub max_cycles: Option<u64>,
    pub recorders: Recorders,
    pub stats: Option<StatsFile>,
    pub table: Table,
    pub has_mismatch: bool,
    /// Whether a kernel has faulted, or has had a warning that shows a bug.
    pub has_bug: bool,
    told: HashSet<String>,
}

impl Launcher {
    pub fn new(device: Device, backend: BackendName) -> Self {
        Self {
            device,
            backend,
            policy: Policy::default(),
            max_cycles: None,
            recorders: Recorders::default(),
            stats: None,
            table: Table::default(),
            has_mismatch: false,
            has_bug: false,
            told: HashSet::new(),
        }
    }

    fn run(
        &mut self,
        kernel: &Kernel,
        launch: Launch,
        arguments: &[Argument],
        plan: Plan,
        has_gone: &dyn Fn() -> bool,
    ) -> Result<Stats, Error> {
        let streams = self.recorders.streams();
        let (mut tracers, mut bar) = (Vec::new(), LaunchBar::new());
        let pending = self.device.launch(kernel, launch, arguments)?;
        let mut pending = pending.max_cycles(self.max_cycles.unwrap_or(u64::MAX));
        if plan != Plan::Model && !self.recorders.traces.is_empty() {
            tracers = self.recorders.tracers(pending.kernel());
            pending = pending
                .observe(|cycle, event| tracers.iter_mut().for_each(|it| it.event(cycle, event)));
        }
        if self.recorders.traces_accesses() {
            pending = pending.with_accesses();
        }
        if !matches!(self.backend, BackendName::Board) {
            pending = pending.watch(|progress| {
                bar.show(progress);
                match has_gone() || streams.iter().any(|it| it.check().is_err()) {
                    true => ControlFlow::Break(()),
                    false => interrupt::flow(),
                }
            });
        }
        let outcome = match plan {
            Plan::Model => pending.on_model().wait(),
            Plan::Whole => pending.wait(),
            Plan::Sampled(sample) => pending.sample(sample).wait(),
        };
        // The stream keeps any error until the end.
        tracers.into_iter().for_each(|it| _ = it.finish());
        outcome
    }

    /// Adds a launch to the report, if there is one.
    fn report(&mut self, kernel: &Kernel, plan: Plan, outcome: &Result<Stats, Error>) {
        let Some(inspection) = &mut self.recorders.inspection else {
            return;
        };
        let sampled = outcome.as_ref().ok().filter(|it| it.estimated);
        let how = match outcome {
            Err(_) => "failed",
            _ if plan == Plan::Model => "on the model, so its cycles are a guess",
            _ if sampled.is_some() => "sampled, so its cycles are an estimate",
            _ => "on the RTL",
        };
        let (recording, warnings) = (&inspection.recording, self.device.warnings());
        let has_run = plan != Plan::Model
            && matches!(outcome, Ok(_) | Err(Error::Fault(_) | Error::Mismatch(_)));
        let page = || {
            has_run.then(|| recording.annotate(warnings, sampled))?;
            recording.launch(cuda_text)
        };
        if let Some(program) = &mut inspection.program {
            program.launch(&source_name(kernel.name()), how, page);
        }
    }

    fn record(
        &mut self,
        kernel: &Kernel,
        launch: Launch,
        backend: BackendName,
        outcome: &Result<Stats, Error>,
        run_time: Duration,
    ) {
        let Some(file) = &mut self.stats else {
            return;
        };
        let messages = Messages::of(&self.device);
        let mut object = match outcome {
            Ok(stats) => Summary {
                run_time,
                ..Summary::new(
                    kernel,
                    launch,
                    self.device.config(),
                    backend,
                    stats.clone(),
                    messages,
                )
            }
            .json(),
            Err(error) => {
                let status = if let Error::Mismatch(_) = error {
                    failure::MISMATCH
                } else {
                    failure::FAULT
                };
                let mut object = json!({ "kernel": kernel.name(), "error": { "status": status, "message": error.to_string() } });
                messages.add_to(&mut object);
                object
            }
        };
        object["name"] = source_name(kernel.name()).into();
        object["backend"] = backend.name().into();
        object["estimated"] = outcome.as_ref().is_ok_and(|it| it.estimated).into();
        object["grid"] = json!([launch.grid.x, launch.grid.y, launch.grid.z]);
        object["block"] = json!([launch.block.x, launch.block.y, launch.block.z]);
        _ = write!(file.writer, "{}\n{object}", file.separator);
        file.separator = ",";
    }
}

impl Gpu for Launcher {
    fn device(&mut self) -> &mut Device {
        &mut self.device
    }

    fn launch(
        &mut self,
        kernel: &Kernel,
        launch: Launch,
        arguments: &[Argument],
        has_gone: &dyn Fn() -> bool,
    ) -> Result<Timed, Error> {
        let plan = self
            .policy
            .plan(kernel.name(), self.table.row(kernel.name()).launches);
        let started = Instant::now();
        let outcome = self.run(kernel, launch, arguments, plan, has_gone);
        let backend = if plan == Plan::Model {
            BackendName::Model
        } else {
            self.backend
        };
        self.record(kernel, launch, backend, &outcome, started.elapsed());
        self.has_mismatch |= matches!(outcome, Err(Error::Mismatch(_)));
        self.has_bug |= matches!(outcome, Err(Error::Fault(_)))
            || self.device.warnings().iter().any(|it| it.kind.is_bug());
        self.report(kernel, plan, &outcome);
        for warning in self.device.warnings().to_vec() {
            // Each launch would name other threads and addresses, so the place alone counts.
            let place = format!(
                "{} {} {:?}",
                kernel.name(),
                warning.kind.name(),
                warning.source
            );
            if self.told.insert(place) {
                self.tell(format!(
                    "warning: in kernel `{}`: {warning}",
                    source_name(kernel.name())
                ));
            }
        }
        let row = self.table.row(kernel.name());
        row.has_reached_the_backend |= plan != Plan::Model;
        if let Ok(stats) = &outcome
            && row.launches == 0
        {
            let analysis = Analysis::new(kernel, self.device.config(), launch, stats);
            row.advice = analysis.warnings().next();
        }
        row.add(outcome.as_ref().ok());
        let stats = outcome?;
        let guess = row
            .cycles_for(stats.warp_instructions)
            .unwrap_or(stats.warp_instructions);
        Ok(stats.cycles.map_or(Timed::Guess(guess), Timed::Cycles))
    }

    fn spent(&mut self, activity: Activity, stream: u64, cycles: Range<u64>) {
        let inspection = self.recorders.inspection.as_mut();
        match (inspection.and_then(|it| it.program.as_mut()), activity) {
            (Some(program), Activity::Launch) => program.place_launch(stream, cycles),
            (Some(program), Activity::Copy(name, bytes)) => {
                program.copy(name, bytes, stream, cycles)
            }
            (None, _) => {}
        }
    }

    fn tell(&mut self, message: String) {
        let has_room = self.told.len() < MOST_MESSAGES || message.starts_with("error");
        if has_room && self.told.insert(message.clone()) {
            note(format_args!("heddle: {message}"));
        }
    }
}
