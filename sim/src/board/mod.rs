//! A core on an FPGA board, reached over a serial port or a LiteX bridge, and a simulation of such a board.
//!
//! ```no_run
//! use heddle_sim::Device;
//! use heddle_sim::board::Connection;
//!
//! let board = Connection::new("/dev/ttyUSB0").open()?;
//! let mut device = Device::builder(&board.config()?).board(board).build()?;
//! let data = device.upload(&[1, 2, 3])?;
//! # Ok::<(), heddle_sim::Error>(())
//! ```

mod commands;
mod connection;
mod frame;
mod judge;
mod link;
mod mirror;
mod remote;
pub mod sdram;
mod self_test;
#[cfg(unix)]
mod simulated;

use std::fmt;

pub use heddle_hw::board::Description;
use heddle_hw::board::{fingerprint, protocol};
use heddle_isa::Config;

pub use self::connection::Connection;
pub use self::frame::replies;
use self::link::Link;
pub(crate) use self::remote::Remote;
pub use self::self_test::{LinkTest, MemoryTest, Sweep};
#[cfg(unix)]
pub use self::simulated::{Noise, Server, SimulatedBoard, StuckLine};
use crate::Error;
pub use crate::stats::Unchecked;

/// A board that has answered. [`Builder::board`](crate::Builder::board) makes it a device.
///
/// Once the link has failed, every use gives the same error, and the board must be opened again.
pub struct Board {
    link: Link,
    description: Description,
    /// The value of the board's `LAUNCH` register.
    launches: u8,
    progress: Box<dyn FnMut(Progress) + Send>,
}

/// When the SDRAM is clocked and when its data is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The delay of the SDRAM's clock, of which [`Description::phase_steps`] make a period.
    pub phase: u32,
    /// In cycles, from 0 to 3.
    pub read_delay: u32,
}

impl Timing {
    const READ_DELAYS: u32 = 4;

    pub const fn new(phase: u32, read_delay: u32) -> Self {
        Self { phase, read_delay }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "phase {}, read delay {}", self.phase, self.read_delay)
    }
}

/// What has crossed the link since the board was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// In bytes on the wire.
    pub sent: u64,
    pub received: u64,
    /// The requests that were sent again, because they or their replies were damaged.
    pub retries: u64,
    /// Those of them that need not be the wire's fault, since the USB adapter may have run full.
    pub overruns: u64,
}

/// What the host is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// This and the next two count bytes of memory.
    Upload,
    Download,
    Compare,
    /// Counts cycles, up to the launch's limit.
    Run,
    /// Counts the model's warp instructions, up to as many as the board ran.
    Model,
    /// Counts the settings of [`Board::sweep`].
    Sweep,
}

/// How far a stage has come. The last report of one that ends well has `done` equal to `total`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}

impl Board {
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The core that is on the board. It is an error if the bitstream is from a version of Heddle
    /// whose kernels differ from this one's.
    pub fn config(&self) -> Result<Config, Error> {
        let incompatible = |why: String| {
            Error::Board(format!(
                "{}: the bitstream is from another version of Heddle ({why}); build it again \
                 with this version's `heddle synth`",
                self.link.connection.port
            ))
        };
        let (theirs, ours) = (self.description.fingerprint, fingerprint());
        if theirs != ours {
            return Err(incompatible(format!(
                "its instruction set and registers have the fingerprint {theirs:08x}, not \
                 {ours:08x}"
            )));
        }
        let config = Config::default().with(&self.description.settings);
        config.map_err(|error| incompatible(error.to_string()))
    }

    /// Checks that `wanted` is the core on the board. The error names each key that differs.
    pub fn expect_config(&self, wanted: &Config) -> Result<(), Error> {
        let [present, wanted] = [&self.config()?, wanted].map(Config::to_string);
        let differences: Vec<String> = (present.lines().zip(wanted.lines()))
            .filter(|(present, wanted)| present != wanted)
            .filter_map(|(present, wanted)| Some((present, wanted.split_once(" = ")?.1)))
            .map(|(present, wanted)| format!("\n  {present}, not {wanted}"))
            .collect();
        if differences.is_empty() {
            return Ok(());
        }
        Err(Error::Option(format!(
            "the core on {} is not the one asked for. It has:{}",
            self.link.connection.port,
            differences.concat()
        )))
    }

    /// Whether the link and the SDRAM's controller are Heddle's own. In a LiteX system they are not, so it has no
    /// [timing](Self::timing), and of the self-test only the patterns apply.
    pub fn is_native(&self) -> bool {
        self.link.connection.litex().is_none()
    }

    fn expect_native(&self) -> Result<(), Error> {
        let reason = "LiteX sets up and tests its own link and DRAM, so Heddle cannot";
        (self.is_native().then_some(())).ok_or_else(|| Error::Option(reason.to_owned()))
    }

    pub fn timing(&mut self) -> Result<Timing, Error> {
        self.expect_native()?;
        let word = self.read_registers(protocol::SDRAM_TIMING, 1)?[0];
        let shift = protocol::READ_DELAY_SHIFT;
        Ok(Timing::new(word % (1 << shift), word >> shift))
    }

    /// It lasts until the FPGA is programmed again.
    pub fn set_timing(&mut self, timing: Timing) -> Result<(), Error> {
        self.expect_native()?;
        let steps = self.description.phase_steps;
        if timing.phase >= steps || timing.read_delay >= Timing::READ_DELAYS {
            return Err(Error::Option(format!(
                "the SDRAM cannot have {timing}: this board's phases are 0 to {}, and its read \
                 delays 0 to {}",
                steps - 1,
                Timing::READ_DELAYS - 1
            )));
        }
        let word = timing.phase | timing.read_delay << protocol::READ_DELAY_SHIFT;
        self.restart(protocol::SDRAM_TIMING, word)
    }

    /// Shows `observer` how each long piece of work is going.
    pub fn on_progress(&mut self, observer: impl FnMut(Progress) + Send + 'static) {
        self.progress = Box::new(observer);
    }

    pub fn transfers(&self) -> Transfers {
        self.link.transfers()
    }
}
