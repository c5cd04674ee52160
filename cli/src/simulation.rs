//! What `run` and `example` share: the device's options, and one launch on it.

use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;
use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::board::{Board, Description};
use heddle_sim::rtl::WaveformOptions;
use heddle_sim::{Argument, Backend, Builder, Device, Error, TextTrace};
use heddle_synth::Fault;

use crate::configuration::ConfigArgs;
use crate::console::{ignore_closed_pipe, note, print};
use crate::failure::{AfterPrinting, bad_input};
use crate::files::{Files, Output};
use crate::inspection::{Inspection, InspectionArgs};
use crate::interrupt::{self, Deferral};
use crate::port::{PortArgs, first_given};
use crate::progress::LaunchBar;
use crate::summary::Summary;
use crate::{spec, waveform};

#[derive(Clone, Copy, ValueEnum)]
pub enum BackendName {
    /// The RTL, in the built-in engine
    Rtl,
    /// The golden model alone: the fastest, with no cycles
    Model,
    /// The exported Verilog, in Verilator
    Verilator,
    /// The RTL's own Rust, in rust-hdl's simulator: the slowest
    RustHdl,
    /// The core on the FPGA board at --port
    Board,
}

impl From<BackendName> for Backend {
    fn from(name: BackendName) -> Self {
        match name {
            BackendName::Rtl => Self::Rtl,
            BackendName::Model => Self::Model,
            BackendName::Verilator => Self::Verilator,
            BackendName::RustHdl => Self::RustHdl,
            BackendName::Board => Self::Board,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Simulation")]
pub struct SimulationArgs {
    /// What runs the kernel
    #[arg(long, value_enum, default_value = "rtl")]
    backend: BackendName,
    /// Does not check the RTL or the board against the model
    #[arg(long)]
    no_check: bool,
    /// Stops with a fault after N cycles, or N warp instructions on the model
    /// [default: 10 million; 100 million on the model, 100000 on rust-hdl, 1 billion on a board]
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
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
    #[command(flatten)]
    pub inspection: InspectionArgs,
    /// Breaks the hardware, to see lockstep catch it: inverts a bit of a port or register, or holds it
    #[arg(long, value_name = "SIGNAL:BIT[=0|1]", value_parser = spec::planted_fault)]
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
    vcd: Option<Output>,
    trace: Option<Output>,
    inspection: Option<Inspection>,
    started: Instant,
    board: Option<Description>,
}

impl SimulationArgs {
    /// Finds out which core will run the kernel. A board is opened now, since it has the say.
    pub fn core(&self, wanted: &ConfigArgs) -> Result<Core> {
        let config = wanted.load()?;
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

    /// Builds the device for a command that began at `started`.
    pub fn set_up(
        &self,
        core: Core,
        files: &mut Files,
        started: Instant,
    ) -> Result<Simulation<'_>> {
        let vcd = files.optional_output(self.vcd.as_deref())?;
        let trace = files.optional_output(self.trace.as_deref())?;
        let inspection = self.inspection.begin(files)?;
        let mut builder = Device::builder(&core.config)
            .backend(self.backend.into())
            .check(!self.no_check);
        if let Some(vcd) = &vcd {
            let options = WaveformOptions::default()
                .scope(self.vcd_scope.as_deref().unwrap_or_default())
                .cycles(self.vcd_cycles.clone().unwrap_or(0..u64::MAX));
            builder = builder.vcd(vcd.stream()?, options);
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
            device: builder.build()?,
            args: self,
            vcd,
            trace,
            inspection,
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
        let stream = self.trace.as_ref().map(Output::stream).transpose()?;
        let kernel = &*kernel.for_core(self.device.config())?;
        let mut trace = stream.map(|stream| TextTrace::new(kernel, stream));
        let mut pending = self.device.launch(kernel, launch, arguments)?;
        if let Some(cycles) = self.args.max_cycles {
            pending = pending.max_cycles(cycles);
        }
        if let Some(trace) = &mut trace {
            pending = pending.observe(|cycle, event| trace.event(cycle, event));
        }
        // A board is left to run on, and the next command resets it.
        let deferral = self.board.is_none().then(Deferral::begin);
        if deferral.is_some() {
            let shares_terminal = self.vcd.iter().chain(&self.trace).any(Output::is_terminal)
                || self
                    .inspection
                    .as_ref()
                    .is_some_and(Inspection::is_on_terminal);
            let mut bar = (!shares_terminal).then(LaunchBar::new);
            pending = pending.watch(move |progress| {
                bar.iter_mut().for_each(|bar| bar.show(progress));
                interrupt::received().map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
            });
        }
        let setup_time = self.started.elapsed();
        let outcome = pending.wait();
        let run_time = self.started.elapsed() - setup_time;
        let printed = self.device.printed();
        if !self.args.json && !printed.text.is_empty() {
            let end = if printed.text.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            print(format_args!("{}{end}", printed.text))?;
        }
        if printed.truncated {
            note(
                "warning: the kernel printed more than fits, and its later calls of printf are lost",
            );
        }
        for warning in self.device.warnings() {
            note(format_args!("warning: {warning}"));
        }

        // The record of a launch that went wrong is the one most wanted.
        if let Ok(_) | Err(Error::Fault(_) | Error::Mismatch(_)) = outcome {
            if let (Some(trace), Some(output)) = (trace, self.trace) {
                ignore_closed_pipe(trace.finish()).with_context(|| output.failure())?;
                output.keep()?;
            }
            self.vcd.map(waveform::keep).transpose()?;
            self.inspection.map(|it| it.keep(source)).transpose()?;
        }
        drop(deferral);
        let stats = outcome.map_err(|error| AfterPrinting::wrap(error, printed))?;
        if let Some(site) = &stats.checked_until {
            note(format_args!(
                "note: lockstep ended early, since a clock or a value that was never written sent the RTL \
                 and the model different ways\n{site}"
            ));
        }
        if let Some(why) = &stats.unchecked {
            note(format_args!(
                "note: the board's results are not checked: {why}"
            ));
        }
        for (option, window) in [
            ("--vcd-cycles", &self.args.vcd_cycles),
            ("--report-cycles", &self.args.inspection.report_cycles),
        ] {
            if let (Some(window), Some(cycles)) = (window, stats.cycles)
                && window.start >= cycles
            {
                note(format_args!(
                    "warning: the launch took only {cycles} cycles, so {option} misses it"
                ));
            }
        }
        let summary = Summary {
            kernel: kernel.name().to_owned(),
            registers: kernel.registers(),
            local_bytes: kernel.local_bytes(),
            printed: printed.clone(),
            launch,
            config: self.device.config().clone(),
            backend: self.args.backend,
            board: self.board,
            transfers: None,
            stats,
            setup_time,
            run_time,
            verdicts: Vec::new(),
        };
        Ok((self.device, summary))
    }
}
