//! Takes a [`Project`] through yosys, nextpnr and ecppack to a bitstream.

mod absorb;
mod cells;
mod error;
mod folder;
mod options;
mod origins;
mod placement;
mod priority;
mod process;
mod progress;
mod rehearsal;
mod report;
mod routing;
mod script;
#[cfg(test)]
mod tests;
mod timing;
mod tools;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};

use crate::board::{Project, SYSTEM_INSTANCE, TOP_MODULE};
use cells::Cells;
pub use error::FlowError;
use error::unusable;
use folder::Folder;
use origins::Origins;
pub use progress::{Progress, Stage};
pub use report::{BlockArea, PathStep, Report, Resources, Status};
use timing::Timing;
pub use tools::{Program, Tool};

/// How to run the flow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Without it the run stops after synthesis, and needs only yosys.
    pub route: bool,
    /// Decides the placement.
    pub seed: u32,
    /// More arguments for nextpnr.
    pub nextpnr_options: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            route: true,
            seed: 1,
            nextpnr_options: Vec::new(),
        }
    }
}

/// Runs the flow in `directory`, and writes `report.json` there whenever it returns a report.
///
/// `heddle.bit` is written only with [`Status::Passed`]. An earlier run's is moved away, unless
/// this one cannot start for want of a tool or of valid pins.
pub fn run(
    project: &Project,
    directory: &Path,
    settings: &Settings,
    tell: &mut dyn FnMut(Progress),
) -> Result<Report, FlowError> {
    let start = Instant::now();
    let folder = Folder::open(directory)?;
    let mut run = Run {
        project,
        settings,
        report: first_report(project, settings),
        folder,
        tell,
    };
    run.report.status = run.all()?;
    run.report.seconds = seconds_since(start);
    run.folder.publish(&run.report)?;
    Ok(run.report)
}

fn first_report(project: &Project, settings: &Settings) -> Report {
    let fpga = project.fpga();
    Report {
        generator: report::GENERATOR,
        status: Status::DoesNotFit,
        board: project.board().name().to_owned(),
        device: fpga.device.name.to_owned(),
        speed_grade: fpga.speed,
        clock_mhz: project.clock_mhz(),
        fmax_mhz: None,
        sdram_clock_mhz: project.sdram_mhz(),
        sdram_fmax_mhz: None,
        used: project.least_resources(),
        counted_by: "configuration",
        available: fpga.device.resources(),
        baud: project.baud(),
        seed: settings.seed,
        nextpnr_options: settings.nextpnr_options.clone(),
        tools: [("heddle", env!("CARGO_PKG_VERSION").to_owned())].into(),
        seconds: 0.0,
        tool_seconds: Default::default(),
        bitstream_crc32: None,
        config: (project.config().to_string().parse()).expect("a configuration prints as TOML"),
        critical_path: Vec::new(),
        blocks: Vec::new(),
    }
}

fn seconds_since(start: Instant) -> f64 {
    (start.elapsed().as_secs_f64() * 10.0).round() / 10.0
}

struct Run<'a> {
    project: &'a Project,
    settings: &'a Settings,
    folder: Folder,
    report: Report,
    tell: &'a mut dyn FnMut(Progress),
}

impl Run<'_> {
    /// Each check comes as early as it can, since the steps take ever longer.
    fn all(&mut self) -> Result<Status, FlowError> {
        if !self.fits() {
            self.folder.retire()?;
            return Ok(Status::DoesNotFit);
        }
        (self.tell)(Progress::Started(Stage::FindingTools));
        let yosys = self.find(Program::Yosys)?;
        let back_end = match self.settings.route {
            false => None,
            true => Some((self.find(Program::Nextpnr)?, self.find(Program::Ecppack)?)),
        };
        self.folder.write_sources(self.project.files())?;
        if let Some((nextpnr, _)) = &back_end {
            (self.tell)(Progress::Started(Stage::CheckingPins));
            rehearsal::check(nextpnr, self.project, self.settings, &self.folder)?;
        }

        self.folder.retire()?;
        let cells = self.synthesise(&yosys)?;
        if !self.fits() {
            return Ok(Status::DoesNotFit);
        }
        let Some((nextpnr, ecppack)) = &back_end else {
            return Ok(Status::Synthesised);
        };
        self.place_and_route(nextpnr)?;
        if !self.fits() {
            return Ok(Status::DoesNotFit);
        }

        let clocks = [self.report.clock_mhz, self.report.sdram_clock_mhz];
        let timing = Timing::read(&self.folder.read(folder::TIMING)?, clocks, &cells)
            .map_err(|reason| unusable(&self.folder.work.join(folder::TIMING), reason))?;
        [self.report.fmax_mhz, self.report.sdram_fmax_mhz] = timing.fmax_mhz.map(Some);
        self.report.critical_path = timing.critical_path;
        if timing.fmax_mhz[0] < clocks[0] || timing.fmax_mhz[1] < clocks[1] {
            return Ok(Status::MissedTiming);
        }
        self.pack(ecppack)?;
        Ok(Status::Passed)
    }

    fn fits(&self) -> bool {
        self.report.used.fits(&self.report.available)
    }

    fn find(&mut self, program: Program) -> Result<Tool, FlowError> {
        let tool = program.require()?;
        let (name, path) = (program.name(), tool.path.display());
        (self.tell)(Progress::Note(format!("{name} {}: {path}", tool.version)));
        self.report.tools.insert(name, tool.version.clone());
        Ok(tool)
    }

    fn execute(
        &mut self,
        tool: &Tool,
        arguments: &[String],
        log: &str,
        mut follow: impl FnMut(&str, &mut dyn FnMut(Progress)) -> ControlFlow<()>,
    ) -> Result<(), FlowError> {
        let start = Instant::now();
        let follow = |line: &str| follow(line, self.tell);
        process::run(tool, arguments, &self.folder.work, log, follow)?;
        let seconds = self
            .report
            .tool_seconds
            .entry(tool.program.name())
            .or_default();
        *seconds = ((*seconds + seconds_since(start)) * 10.0).round() / 10.0;
        Ok(())
    }

    fn synthesise(&mut self, yosys: &Tool) -> Result<Cells, FlowError> {
        (self.tell)(Progress::Started(Stage::Synthesising));
        let script = script::synthesis(self.project);
        let mut hasher = DefaultHasher::new();
        (self.project.verilog(), &script, &yosys.path, &yosys.version).hash(&mut hasher);
        let key = format!("{:016x}", hasher.finish());
        let facts = self.folder.read(folder::FACTS).unwrap_or_default();
        let facts: Value = serde_json::from_slice(&facts).unwrap_or_default();
        let path = self.folder.work.join(folder::NETLIST);
        let is_reused = facts["key"] == key && path.is_file();
        // The facts stay away until the netlist has been read, so that a damaged one is made again.
        self.folder.remove(folder::FACTS)?;
        if is_reused {
            let note = "The design is that of the last run, so its netlist serves again";
            (self.tell)(Progress::Note(note.to_owned()));
        } else {
            self.folder.remove(folder::NETLIST)?;
            self.folder.write(folder::SCRIPT, &script)?;
            self.folder.write(folder::TIMED_RAM, &script::timed_ram())?;
            self.execute(yosys, &options::yosys(), folder::YOSYS_LOG, |line, tell| {
                if let Some(pass) = progress::yosys_pass(line) {
                    tell(Progress::Doing(pass.to_lowercase()));
                }
                ControlFlow::Continue(())
            })?;
            let netlist = absorb::registers(&self.folder.read(folder::NETLIST)?, TOP_MODULE)
                .map_err(|reason| unusable(&path, reason))?;
            self.folder.write(folder::NETLIST, &netlist)?;
        }

        let origins = Origins::new(self.project.design(), SYSTEM_INSTANCE);
        let cells = Cells::read(&self.folder.read(folder::NETLIST)?, TOP_MODULE, &origins)
            .map_err(|reason| unusable(&path, reason))?;
        let facts = json!({
            "key": key,
            "clock_mhz": self.report.clock_mhz,
            "sdram_clock_mhz": self.report.sdram_clock_mhz,
            "phase_steps": self.project.phase_steps(),
            "baud": self.report.baud,
            "reset_level": self.project.reset_level(),
            "config": self.project.config().to_string(),
        });
        self.folder.write(folder::FACTS, &format!("{facts:#}\n"))?;
        (self.report.used, self.report.counted_by) = (cells.total(), "yosys");
        self.report.blocks = cells.areas();
        let Resources {
            luts,
            ffs,
            brams,
            dsps,
        } = self.report.used;
        (self.tell)(Progress::Note(format!(
            "Synthesised to {luts} LUTs, {ffs} flip-flops, {brams} block RAMs and {dsps} multipliers"
        )));
        Ok(cells)
    }

    fn pack(&mut self, ecppack: &Tool) -> Result<(), FlowError> {
        (self.tell)(Progress::Started(Stage::Packing));
        self.execute(ecppack, &options::ecppack(), folder::ECPPACK_LOG, |_, _| {
            ControlFlow::Continue(())
        })?;
        let bitstream = self.folder.read(folder::PACKED)?;
        if bitstream.is_empty() {
            return Err(unusable(
                &self.folder.work.join(folder::PACKED),
                "it is empty",
            ));
        }
        self.report.bitstream_crc32 = Some(heddle_isa::checksum(&bitstream));
        Ok(())
    }
}
