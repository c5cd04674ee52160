//! Choosing what runs a device's kernels, and how.

use std::collections::HashMap;
use std::io::Write;
use std::num::NonZero;
use std::thread;

use heddle_isa::Config;

use super::Device;
use super::device::new_identity;
use crate::board::{Board, Remote};
use crate::driver::{Rtl, RtlOptions};
use crate::rtl::Probe;
use crate::target::{Model, Target};
use crate::{Backend, Error, Printed};
use heddle_engine::WaveformOptions;
use heddle_model::memory::{Allocator, Memory};

/// The options of a [`Device`].
#[must_use]
pub struct Builder {
    config: Config,
    backend: Backend,
    check: bool,
    sanitizes: bool,
    allows_stray_loads: bool,
    memory_stalls: Option<u64>,
    rtl: RtlOptions,
    probe: Option<Box<dyn Probe>>,
    board: Option<Board>,
}

impl Device {
    /// A device with the default options: any RTL is checked against the model.
    pub fn new(config: &Config, backend: Backend) -> Result<Self, Error> {
        Self::builder(config).backend(backend).build()
    }

    pub fn builder(config: &Config) -> Builder {
        Builder::new(config)
    }
}

impl Builder {
    fn new(config: &Config) -> Self {
        Self {
            config: config.clone(),
            backend: Backend::default(),
            check: true,
            sanitizes: false,
            allows_stray_loads: false,
            memory_stalls: None,
            rtl: RtlOptions::default(),
            probe: None,
            board: None,
        }
    }

    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Runs kernels on `board`, whose core must be the builder's: see [`Board::config`].
    pub fn board(mut self, board: Board) -> Self {
        self.board = Some(board);
        self.backend(Backend::Board)
    }

    /// Whether the RTL runs in lockstep with the model, or a board's final memory is compared with
    /// the model's. By default it does, or is.
    pub fn check(mut self, check: bool) -> Self {
        self.check = check;
        self
    }

    /// With `true`, the model makes every check of a kernel that it can, also when it runs alone. Otherwise
    /// it looks for races and overruns, and only in lockstep. What it finds are [`Device::warnings`].
    ///
    /// Two more checks need code from the compiler: see its `Options::sanitize`.
    pub fn sanitize(mut self, sanitizes: bool) -> Self {
        self.sanitizes = sanitizes;
        self
    }

    /// Uses at most this many threads, and not one for each processor. The engine gives them cores, and the model
    /// blocks. No result depends on it.
    pub fn threads(mut self, threads: NonZero<usize>) -> Self {
        self.rtl.threads = Some(threads);
        self
    }

    /// Lets a kernel load from just outside a buffer, as a GPU does, with a warning in place of a fault.
    pub fn allow_stray_loads(mut self) -> Self {
        self.allows_stray_loads = true;
        self
    }

    /// Streams a waveform of the device's launches, one after another. Cycle 0 of the first is
    /// cycle 0 of the waveform, and the output is flushed at the end of each.
    pub fn vcd(mut self, output: impl Write + Send + 'static, options: WaveformOptions) -> Self {
        self.rtl.vcd = Some((Box::new(output), options));
        self
    }

    /// Shows `probe` signals inside the core, in each cycle in which a launch keeps it busy. Only
    /// [`Backend::Rtl`] can.
    pub fn probe(mut self, probe: impl Probe + 'static) -> Self {
        self.probe = Some(Box::new(probe));
        self
    }

    /// Has [`Backend::Verilator`] count lines and toggles, and write them when the device is dropped.
    pub fn verilator_coverage(mut self, output: &std::path::Path) -> Self {
        self.rtl.coverage = Some(output.to_owned());
        self
    }

    /// Makes the simulated DRAM stall at random on both of its handshakes.
    pub fn memory_stalls(mut self, seed: u64) -> Self {
        self.memory_stalls = Some(seed);
        self
    }

    /// Corrupts each block RAM read that collides with a write, to show that none is used. Only
    /// [`Backend::Rtl`] can.
    pub fn scramble_collisions(mut self) -> Self {
        self.rtl.scramble_collisions = true;
        self
    }

    /// Breaks the design, to see whether a check notices. `signal` is a path from `heddle_top`, as
    /// for [`Design::plant_fault`](heddle_synth::Design::plant_fault).
    pub fn plant_fault(mut self, signal: &str, fault: heddle_synth::Fault) -> Self {
        self.rtl.planted.push((signal.to_owned(), fault));
        self
    }

    /// Makes the device, which for RTL means compiling the design.
    pub fn build(mut self) -> Result<Device, Error> {
        if self.probe.is_some() && self.backend != Backend::Rtl {
            let message = "only the `rtl` backend shows the signals inside the core";
            return Err(Error::Option(message.to_owned()));
        }
        if self.sanitizes
            && (self.backend == Backend::Board || !self.check && self.backend != Backend::Model)
        {
            let message =
                "the sanitizer is part of the model, so it needs the model alone or in lockstep";
            return Err(Error::Option(message.to_owned()));
        }
        let threads = self
            .rtl
            .threads
            .or_else(|| thread::available_parallelism().ok());
        let target: Box<dyn Target> = match (self.backend, self.board.take()) {
            (Backend::Board, Some(board)) => Box::new(self.connect(board)?),
            (Backend::Board, None) | (_, Some(_)) => {
                let message = "`Backend::Board` and `Builder::board` go together";
                return Err(Error::Option(message.to_owned()));
            }
            (Backend::Model, _) if self.rtl.vcd.is_some() || !self.rtl.planted.is_empty() => {
                let message = "the model has no signals; choose an RTL backend";
                return Err(Error::Option(message.to_owned()));
            }
            (Backend::Model, _) => Box::new(Model(Memory::new(self.config.memory_bytes()))),
            (backend, _) => {
                let (check, stalls) = (self.check, self.memory_stalls);
                Box::new(Rtl::new(
                    &self.config,
                    backend,
                    check,
                    stalls,
                    self.rtl,
                    self.probe,
                )?)
            }
        };
        Ok(Device {
            identity: new_identity(),
            backend: self.backend,
            target,
            threads: threads.map_or(1, usize::from),
            allocator: Allocator::new(self.config.memory_bytes())
                .allowing_stray_loads(self.allows_stray_loads)
                .quarantining(self.sanitizes),
            blanks: self.sanitizes.then(Default::default),
            config: self.config,
            variables: HashMap::new(),
            heap: Default::default(),
            forms: Default::default(),
            warnings: Vec::new(),
            printed: Printed::default(),
        })
    }

    fn connect(&self, board: Board) -> Result<Remote, Error> {
        let simulated_only = [
            ("vcd", self.rtl.vcd.is_some()),
            ("memory_stalls", self.memory_stalls.is_some()),
            ("scramble_collisions", self.rtl.scramble_collisions),
            ("plant_fault", !self.rtl.planted.is_empty()),
        ];
        if let Some((name, _)) = simulated_only.into_iter().find(|&(_, is_set)| is_set) {
            let message = format!("`{name}` needs a simulation, and cannot work on a board");
            return Err(Error::Option(message));
        }
        board.expect_config(&self.config)?;
        Ok(Remote::new(board, self.config.memory_bytes(), self.check))
    }
}
