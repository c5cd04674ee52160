//! The GPU that `heddle exec` gives a program: it runs each launch as planned, and keeps the record.

use std::collections::HashSet;
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use heddle_compiler::source_name;
use heddle_isa::{Kernel, Launch};
use heddle_runtime::{Gpu, Timed};
use heddle_sim::{Argument, Device, Error, Stats};
use serde_json::json;

use super::policy::{Plan, Policy};
use super::table::Table;
use crate::backend::BackendName;
use crate::console::note;
use crate::files::Output;
use crate::messages::Messages;
use crate::progress::LaunchBar;
use crate::simulation::Recorders;
use crate::stream::Stream;
use crate::summary::Summary;
use crate::text_trace::TextTrace;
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
        let (mut trace, mut bar) = (None, LaunchBar::new());
        let pending = self.device.launch(kernel, launch, arguments)?;
        let mut pending = pending.max_cycles(self.max_cycles.unwrap_or(u64::MAX));
        if let Some(output) = self
            .recorders
            .trace
            .as_ref()
            .filter(|_| plan != Plan::Model)
        {
            let trace = trace.insert(TextTrace::new(pending.kernel(), output.stream()));
            pending = pending.observe(|cycle, event| trace.event(cycle, event));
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
        trace.map(TextTrace::finish);
        outcome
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
                    &self.device,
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
        row.add(outcome.as_ref().ok());
        let stats = outcome?;
        let guess = row
            .cycles_for(stats.warp_instructions)
            .unwrap_or(stats.warp_instructions);
        Ok(stats.cycles.map_or(Timed::Guess(guess), Timed::Cycles))
    }

    fn tell(&mut self, message: String) {
        let has_room = self.told.len() < MOST_MESSAGES || message.starts_with("error");
        if has_room && self.told.insert(message.clone()) {
            note(format_args!("heddle: {message}"));
        }
    }
}
