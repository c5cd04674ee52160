//! What `run` and `example` share: the device's options, and one launch on it.

use std::io::Write;
use std::num::NonZero;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::board::{Board, Description};
use heddle_sim::rtl::WaveformOptions;
use heddle_sim::{Argument, Builder, Device, Error, Stats, Warning, WarningKind};
use heddle_synth::Fault;

use crate::backend::BackendName;
use crate::configuration::ConfigArgs;
use crate::console::{ignore_closed_pipe, note};
use crate::failure::{AfterLaunch, Bugs, bad_input};
use crate::files::{Files, Output};
use crate::inspection::InspectionArgs;
use crate::interrupt::{self, Deferral};
use crate::messages::{Messages, warn};
use crate::port::{PortArgs, first_given};
use crate::progress::LaunchBar;
use crate::recorders::Recorders;
use crate::spec;
use crate::stream::Stream;
use crate::summary::Summary;
use crate::text_trace::{ACCESS_COLUMNS, Traced};
use crate::waveform::Forecast;

#[derive(clap::Args)]
#[command(next_help_heading = "Simulation")]
pub struct SimulationArgs {
    /// What runs the kernel
    #[arg(long, value_enum, default_value = "rtl")]
    pub backend: BackendName,
    /// Does not check the RTL or the board against the model
    #[arg(long)]
    no_check: bool,
    /// Makes every check of the kernel, on the model too. If one finds a bug, the status is 3
    #[arg(long, conflicts_with = "no_check")]
    pub sanitize: bool,
    /// Stops with a fault after N cycles, or N warp instructions on the model
    /// [default: 10 million; 100 million on the model, 100000 on rust-hdl, 1 billion on a board]
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    /// How many threads may share a GPU's cores, or the model's blocks [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = spec::jobs)]
    threads: Option<NonZero<usize>>,
    /// Writes a waveform, and beside it a GTKWave save file that shows the key signals
    #[arg(long, value_name = "FILE")]
    pub vcd: Option<PathBuf>,
    /// Limits the waveform to the cycles from A up to, but not including, B
    #[arg(long, value_name = "A..B", requires = "vcd", value_parser = spec::cycles)]
    vcd_cycles: Option<Range<u64>>,
    /// Limits the waveform to one block and those inside it, such as core.issue
    #[arg(long, value_name = "PATH", requires = "vcd")]
    vcd_scope: Option<String>,
    /// Writes one line for each warp instruction
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Writes one row for each thread's load, store or atomic, with its address
    #[arg(long, value_name = "FILE.csv")]
    memory_trace: Option<PathBuf>,
    #[command(flatten)]
    pub inspection: InspectionArgs,
    /// Breaks the hardware, to see lockstep catch it: inverts a bit of a port or register, or holds it
    #[arg(long, value_name = "SIGNAL:BIT[=0|1]", value_parser = Fault::parse)]
    plant_fault: Vec<(String, Fault)>,
    /// Makes the simulated DRAM stall at random
    #[arg(long, value_name = "SEED")]
    memory_stalls: Option<u64>,
    /// Corrupts each block RAM read that collides with a write, as an FPGA may
    #[arg(long)]
    scramble_collisions: bool,
    /// Prints one JSON object, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    port: PortArgs,
}

/// The core to compile for, and the board that has it.
pub struct Core {
    pub config: Config,
    board: Option<Board>,
}

/// A device, and the files that will record its launch.
pub struct Simulation<'a> {
    pub device: Device,
    args: &'a SimulationArgs,
    pub recorders: Recorders,
    started: Instant,
    board: Option<Description>,
}

impl SimulationArgs {
    /// Finds out which core will run the kernel. A board is opened now, since it has the say.
    /// `usual` is for a simulation that names no core.
    pub fn core(&self, wanted: &ConfigArgs, usual: &Config) -> Result<Core> {
        let config = wanted.load_or(usual)?;
        if let Some(option) = self.inspection.given()
            && !matches!(self.backend, BackendName::Rtl)
        {
            return Err(bad_input!(
                "{option} needs --backend rtl, which shows the signals inside the core"
            ));
        }
        if !matches!(self.backend, BackendName::Board) {
            return match self.port.given() {
                Some(option) => Err(bad_input!("{option} needs --backend board")),
                None => Ok(Core {
                    config,
                    board: None,
                }),
            };
        }
        if let Some(option) = first_given([
            ("--vcd", self.vcd.is_some()),
            ("--trace", self.trace.is_some()),
            ("--memory-trace", self.memory_trace.is_some()),
            ("--sanitize", self.sanitize),
            ("--plant-fault", !self.plant_fault.is_empty()),
            ("--memory-stalls", self.memory_stalls.is_some()),
            ("--scramble-collisions", self.scramble_collisions),
        ]) {
            return Err(bad_input!(
                "{option} needs a simulation, and cannot work with --backend board"
            ));
        }
        let board = self.port.open()?;
        let config = wanted.load_or(&board.config()?)?;
        (board.expect_config(&config))
            .map_err(|error| bad_input!("{error}\nA board needs neither --config nor --set."))?;
        Ok(Core {
            config,
            board: Some(board),
        })
    }

    fn waveform_cycles(&self) -> Range<u64> {
        self.vcd_cycles.clone().unwrap_or(0..u64::MAX)
    }

    /// Warns of each window that starts after a launch of this many cycles has ended.
    fn missed_windows(&self, cycles: u64) -> impl Iterator<Item = Warning> {
        let windows = [
            ("--vcd-cycles", &self.vcd_cycles),
            ("--report-cycles", &self.inspection.report_cycles),
        ];
        windows.into_iter().filter_map(move |(option, window)| {
            let message = format!("the launch took only {cycles} cycles, so {option} misses it");
            (window.as_ref()?.start >= cycles).then(|| Warning::new(WarningKind::Output, message))
        })
    }

    /// Builds the device for a command that began at `started`.
    pub fn set_up(
        &self,
        core: Core,
        files: &mut Files,
        started: Instant,
    ) -> Result<Simulation<'_>> {
        self.set_up_with(core, files, started, |builder| builder)
    }

    /// The same, with further options for the device.
    pub fn set_up_with(
        &self,
        core: Core,
        files: &mut Files,
        started: Instant,
        adjust: fn(Builder) -> Builder,
    ) -> Result<Simulation<'_>> {
        let vcd = files.optional_output(self.vcd.as_deref())?;
        let trace = files.optional_output(self.trace.as_deref())?;
        let accesses = files.optional_output(self.memory_trace.as_deref())?;
        if let Some(output) = &accesses {
            // The stream keeps any error until the end.
            _ = writeln!(output.stream(), "{ACCESS_COLUMNS}");
        }
        let traces = [(Traced::Instructions, trace), (Traced::Accesses, accesses)];
        let traces = traces
            .into_iter()
            .filter_map(|(traced, output)| Some((traced, output?)))
            .collect();
        let inspection = self.inspection.begin(files)?;
        let mut builder = Device::builder(&core.config)
            .backend(self.backend.into())
            .check(!self.no_check)
            .sanitize(self.sanitize);
        builder = self.threads.into_iter().fold(builder, Builder::threads);
        if let Some(vcd) = &vcd {
            let options = WaveformOptions::default()
                .scope(self.vcd_scope.as_deref().unwrap_or_default())
                .cycles(self.waveform_cycles());
            builder = builder.vcd(vcd.stream(), options);
        }
        if let Some(inspection) = &inspection {
            builder = builder.probe(inspection.recording.probe());
        }
        if matches!(self.backend, BackendName::Verilator) {
            note("Verilator builds each new configuration once, which can take minutes.");
        }
        for (signal, fault) in &self.plant_fault {
            builder = builder.plant_fault(signal, *fault);
        }
        builder = self
            .memory_stalls
            .into_iter()
            .fold(builder, Builder::memory_stalls);
        if self.scramble_collisions {
            builder = builder.scramble_collisions();
        }
        let description = core.board.as_ref().map(|it| it.description().clone());
        builder = core.board.into_iter().fold(builder, Builder::board);
        Ok(Simulation {
            board: description,
            device: adjust(builder).build()?,
            args: self,
            recorders: Recorders {
                vcd,
                traces,
                inspection,
            },
            started,
        })
    }
}

impl Simulation<'_> {
    /// Runs the launch, and returns the device with its results. `source` gives a report the text of
    /// a file that the kernel names.
    pub fn run(
        mut self,
        kernel: &Kernel,
        launch: Launch,
        arguments: &[Argument],
        source: impl FnMut(&str) -> Option<String>,
    ) -> Result<(Device, Summary)> {
        let kernel = &*kernel.for_core(self.device.config())?;
        let mut tracers = self.recorders.tracers(kernel);
        let streams = self.recorders.streams();
        let mut bar = (!self.recorders.live().any(Output::is_terminal)).then(LaunchBar::new);
        let mut forecast = (self.recorders.vcd.as_ref())
            .map(|vcd| Forecast::new(vcd, self.args.waveform_cycles(), self.device.config()));

        let mut pending = self.device.launch(kernel, launch, arguments)?;
        if let Some(cycles) = self.args.max_cycles {
            pending = pending.max_cycles(cycles);
        }
        if self.recorders.traces_accesses() {
            pending = pending.with_accesses();
        }
        for trace in &mut tracers {
            pending = pending.observe(|cycle, event| trace.event(cycle, event));
        }
        // A board is left to run on, and the next command resets it.
        let deferral = self.board.is_none().then(Deferral::begin);
        if deferral.is_some() {
            pending = pending.watch(|progress| {
                forecast.iter_mut().for_each(|it| it.update(progress));
                bar.iter_mut().for_each(|bar| bar.show(progress));
                match streams.iter().try_for_each(Stream::check) {
                    Ok(()) => interrupt::flow(),
                    Err(_) => ControlFlow::Break(()),
                }
            });
        }
        let setup_time = self.started.elapsed();
        let outcome = pending.wait();
        let run_time = self.started.elapsed() - setup_time;
        drop(bar);

        // The record of a launch that went wrong is the one most wanted. It is kept before anything
        // is printed, since the terminal may have gone.
        let has_run = matches!(outcome, Ok(_) | Err(Error::Fault(_) | Error::Mismatch(_)));
        let keep = || -> Result<()> {
            if let Some(inspection) = &self.recorders.inspection {
                inspection.recording.annotate(self.device.warnings(), None);
            }
            for (trace, (_, output)) in tracers.into_iter().zip(&self.recorders.traces) {
                ignore_closed_pipe(trace.finish()).with_context(|| output.failure())?;
            }
            self.recorders.keep(source)
        };
        let written = streams.iter().try_for_each(Stream::check);
        let kept = written.and_then(|()| if has_run { keep() } else { Ok(()) });
        drop(deferral);

        let mut messages = Messages::of(&self.device);
        if let Ok(Stats {
            cycles: Some(cycles),
            ..
        }) = outcome
        {
            messages.warnings.extend(self.args.missed_windows(cycles));
        }
        if !self.args.json {
            messages.print_text()?;
        }
        messages.warnings.iter().for_each(warn);
        // This one was shown when it arose.
        messages.warnings.extend(forecast.and_then(|it| it.warning));
        let stats = kept.and_then(|()| Ok(outcome?));
        let bugs = Bugs::among(&messages.warnings).filter(|_| self.args.sanitize);
        let stats = stats.and_then(|stats| bugs.map_or(Ok(stats), |bugs| Err(bugs.into())));
        let stats = stats.map_err(|error| AfterLaunch::wrap(error, &messages))?;
        let summary = Summary {
            board: self.board,
            setup_time,
            run_time,
            ..Summary::new(
                kernel,
                launch,
                self.device.config(),
                self.args.backend,
                stats,
                messages,
            )
        };
        Ok((self.device, summary))
    }
}
