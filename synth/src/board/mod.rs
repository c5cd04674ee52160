//! FPGA boards: their descriptions, and the Verilog and constraints that put the system on one.

mod adapter;
mod description;
mod device;
mod pll;
mod project;
mod wrapper;

use std::ops::RangeInclusive;
use std::path::Path;

use heddle_hw::board::Options;
use heddle_isa::{Config, Diagnostic};
use thiserror::Error;

use heddle_constraints::{BOARDS, ULX3S_PINS};

use crate::LowerError;
use description::{Clock, Description, Source};
use device::{DEVICES, Fpga};
use pll::{DETECTOR_MHZ, Pll};
pub use project::Project;
pub(crate) use wrapper::{CONSTRAINTS, SYSTEM_INSTANCE, TOP_MODULE};

/// For either clock.
const CLOCK_MHZ: RangeInclusive<f64> = 10.0..=133.0;

/// The system has this many LEDs.
const LEDS: u32 = 8;
const MAX_HELD_PINS: u32 = 32;

/// The rates that advice chooses from.
const USUAL_BAUDS: [u32; 6] = [3_000_000, 2_000_000, 1_500_000, 1_000_000, 500_000, 115_200];

/// The SDRAM's clock leads by this much unless the board says otherwise. See docs/fpga.md.
const CLOCK_LEAD_NS: f64 = 3.0;
const MAX_CLOCK_LEAD_NS: f64 = 100.0;

/// Why a board cannot be used, or not with some core.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum BoardError {
    #[error(
        "there is no board `{0}`; give {names} or a description file",
        names = BOARDS.map(|(name, _)| name).join(", ")
    )]
    Unknown(String),
    #[error(transparent)]
    File(#[from] Diagnostic),
    /// A clock, a baud rate or a core that the board cannot have.
    #[error("{0}")]
    Impossible(String),
    #[error(transparent)]
    Lower(#[from] LowerError),
}

/// An ECP5 board with an SDRAM and a serial port.
#[derive(Clone, Debug)]
pub struct Board {
    description: Description,
    fpga: Fpga,
    constraints: String,
    config: Config,
    pll: Pll,
    options: Options,
}

impl Board {
    /// One of the boards that Heddle knows, such as `ulx3s-85f`.
    pub fn built_in(name: &str) -> Result<Self, BoardError> {
        match BOARDS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
        {
            Some((name, text)) => Self::from_toml(name, text, |_| Ok(ULX3S_PINS.into())),
            None => Err(BoardError::Unknown(name.to_owned())),
        }
    }

    /// Reads `text`, the contents of the description `file`. `read` is given the path that it
    /// has under `constraints`, and returns that file's text or why it cannot.
    pub fn from_toml(
        file: &str,
        text: &str,
        read: impl FnOnce(&Path) -> Result<String, String>,
    ) -> Result<Self, BoardError> {
        let (file, text) = (file.to_owned(), text.to_owned());
        let source = Source { file, text };
        let description = source.parse()?;
        let fpga = fpga(&description, &source)?;
        check_ranges(&description, &source)?;
        let preset = Config::preset(&description.preset);
        let preset = preset.map_err(|error| source.at("preset", error.to_string()))?;
        let pll =
            pll(&description.clock).map_err(|reason| source.at("clock.system_mhz", reason))?;

        let mut options = Options::default();
        options.name = description.name.clone();
        options.baud = description.uart.baud;
        options.sdram = description.sdram.options();
        options.read_delay = description.sdram.read_delay.unwrap_or(options.read_delay);
        set_clock(&mut options, &pll);
        // A size that is no configuration's is refused below, by the key that causes it.
        let memory = format!("memory_bytes={}", options.sdram.bytes());
        let config = preset.clone().with([memory]).unwrap_or(preset);
        options.check(&config).map_err(|error| {
            let key = match error.key {
                "clock_hz" => "clock.system_mhz",
                "baud" => "uart.baud",
                "read_delay" => "sdram.read_delay",
                key => key,
            };
            source.at(key, error.to_string())
        })?;

        let constraints = read(Path::new(&description.constraints))
            .map_err(|reason| source.at("constraints", reason))?;
        Ok(Self {
            description,
            fpga,
            constraints,
            config,
            pll,
            options,
        })
    }

    /// This board with another system clock.
    pub fn with_clock(mut self, megahertz: f64) -> Result<Self, BoardError> {
        self.description.clock.system_mhz = megahertz;
        self.reclocked()
    }

    /// This board with another limit to its SDRAM's clock.
    pub fn with_sdram_clock(mut self, megahertz: f64) -> Result<Self, BoardError> {
        self.description.clock.sdram_mhz = Some(megahertz);
        self.reclocked()
    }

    fn reclocked(mut self) -> Result<Self, BoardError> {
        self.pll = pll(&self.description.clock).map_err(BoardError::Impossible)?;
        set_clock(&mut self.options, &self.pll);
        Ok(self)
    }

    /// This board with another rate for the host link.
    pub fn with_baud(mut self, baud: u32) -> Self {
        self.options.baud = baud;
        self
    }

    /// Checks that both the clock and the board's USB adapter can make the link's rate.
    pub fn check_baud(&self) -> Result<(), BoardError> {
        let Some(reason) = self.objection_to(self.options.baud) else {
            return Ok(());
        };
        let good = USUAL_BAUDS
            .iter()
            .filter(|&&it| self.objection_to(it).is_none());
        let good = Vec::from_iter(good.map(u32::to_string)).join(", ");
        Err(BoardError::Impossible(format!(
            "on {}, {reason}. These rates work: {good}",
            self.name()
        )))
    }

    fn objection_to(&self, baud: u32) -> Option<String> {
        let mut options = self.options.clone();
        options.baud = baud;
        let adapter = self.description.uart.adapter.filter(|it| !it.makes(baud));
        match (adapter, options.check(&self.config)) {
            (Some(it), _) => Some(format!(
                "`baud` cannot be `{baud}`, which the {} does not make",
                it.name()
            )),
            (_, Err(error)) if error.key == "baud" => Some(error.to_string()),
            _ => None,
        }
    }

    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// The board's own core: its preset, with all of the SDRAM as memory.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// What openFPGALoader calls it.
    pub fn loader(&self) -> Option<&str> {
        self.description.loader.as_deref()
    }

    /// The fastest clock up to a limit that [`Board::with_clock`] takes.
    pub fn fastest_clock(&self, limit_mhz: f64) -> Option<f64> {
        Pll::fastest(self.pll.oscillator_mhz, limit_mhz).filter(|it| CLOCK_MHZ.contains(it))
    }
}

fn pll(clock: &Clock) -> Result<Pll, String> {
    let sdram_mhz = clock.sdram_mhz.unwrap_or(clock.system_mhz);
    for (whose, megahertz) in [("the", clock.system_mhz), ("the SDRAM's", sdram_mhz)] {
        if !CLOCK_MHZ.contains(&megahertz) {
            return Err(format!(
                "{whose} clock cannot be {megahertz} MHz; it takes 10 to 133"
            ));
        }
    }
    Pll::new(clock.oscillator_mhz, clock.system_mhz, sdram_mhz)
}

fn set_clock(options: &mut Options, pll: &Pll) {
    options.clock_hz = (pll.clock_mhz() * 1e6).round() as u32;
    options.sdram_clock_hz = Some((pll.sdram_mhz() * 1e6).round() as u32);
    options.phase_steps = pll.phase_steps();
}

fn fpga(description: &Description, source: &Source) -> Result<Fpga, Diagnostic> {
    let chip = &description.fpga;
    let device = DEVICES
        .iter()
        .find(|device| device.name.eq_ignore_ascii_case(&chip.device));
    let device = device.ok_or_else(|| {
        let names: Vec<&str> = DEVICES.iter().map(|device| device.name).collect();
        source.at(
            "fpga.device",
            format!("the device must be one of {}", names.join(", ")),
        )
    })?;
    if chip.package.is_empty() || !chip.package.chars().all(|c| c.is_ascii_alphanumeric()) {
        let message = "a package has only letters and digits, as CABGA381 has";
        return Err(source.at("fpga.package", message));
    }
    if !device.speed_grades().contains(&chip.speed) {
        let message = format!(
            "the speed grades of the {} are {:?}",
            device.name,
            device.speed_grades()
        );
        return Err(source.at("fpga.speed", message));
    }
    Ok(Fpga {
        device,
        package: chip.package.to_ascii_uppercase(),
        speed: chip.speed,
    })
}

/// Checks the keys that the system's own options do not have.
fn check_ranges(description: &Description, source: &Source) -> Result<(), Diagnostic> {
    let (pins, lead) = (&description.pins, description.sdram.clock_lead_ns);
    let ranges = [
        (
            "clock.oscillator_mhz",
            description.clock.oscillator_mhz,
            DETECTOR_MHZ,
        ),
        (
            "clock.sdram_mhz",
            description.clock.sdram_mhz.unwrap_or(*CLOCK_MHZ.start()),
            CLOCK_MHZ,
        ),
        ("pins.leds", pins.leds.into(), 0.0..=LEDS.into()),
        (
            "pins.held_high",
            pins.held_high.into(),
            0.0..=MAX_HELD_PINS.into(),
        ),
        (
            "pins.pulled_up",
            pins.pulled_up.into(),
            0.0..=MAX_HELD_PINS.into(),
        ),
        (
            "sdram.clock_lead_ns",
            lead.unwrap_or_default(),
            -MAX_CLOCK_LEAD_NS..=MAX_CLOCK_LEAD_NS,
        ),
    ];
    for (key, value, range) in ranges {
        if !range.contains(&value) {
            let (least, most) = range.into_inner();
            return Err(source.at(
                key,
                format!("`{key}` cannot be `{value}`; it takes {least} to {most}"),
            ));
        }
    }
    if description.name.is_empty() {
        return Err(source.at("name", "a board needs a name"));
    }
    let is_word = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    match &description.loader {
        Some(name) if !is_word(name) => Err(source.at(
            "loader",
            "it must be a name from `openFPGALoader --list-boards`",
        )),
        _ => Ok(()),
    }
}
