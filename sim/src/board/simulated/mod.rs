//! A whole board in simulation, behind a pseudo-terminal.

mod chip;
mod circuit;
mod clocks;
mod terminal;
mod uart;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use heddle_hw::board::Options;
use heddle_isa::Config;

pub use self::chip::StuckLine;
use self::circuit::Circuit;
use self::terminal::Terminal;
pub use self::uart::Noise;
use super::Timing;
use super::link::ADAPTER_BYTES;
use crate::Error;

/// How many cycles pass between two looks at the terminal.
const SLICE_CYCLES: u32 = 256;

/// What to simulate: [`System`](heddle_hw::board::System), with an MT48LC16M16 on its SDRAM pins
/// and a UART on its serial pins.
#[derive(Clone, Debug)]
#[must_use]
pub struct SimulatedBoard {
    config: Config,
    options: Options,
    best_timing: Timing,
    stuck: Vec<StuckLine>,
    planted: Vec<(String, heddle_synth::Fault)>,
    netlist: Vec<PathBuf>,
    seed: u64,
}

impl SimulatedBoard {
    /// A board that works, with the [`quick_options`](Self::quick_options).
    pub fn new(config: &Config) -> Self {
        Self {
            config: config.clone(),
            options: Self::quick_options(),
            best_timing: Timing::new(0, 1),
            stuck: Vec::new(),
            planted: Vec::new(),
            netlist: Vec::new(),
            seed: 0,
        }
    }

    /// Those that take the fewest cycles: 12 MHz, 4 cycles a bit, and 16 phases.
    pub fn quick_options() -> Options {
        let mut options = Options::default();
        options.name = "simulated".to_owned();
        options.clock_hz = 4 * options.baud;
        options.phase_steps = 16;
        options
    }

    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Moves the window in which the SDRAM works, as longer wires would. By default its middle is
    /// at phase 0 and a read delay of 1, and the read delay cannot be less.
    pub fn best_timing(self, best_timing: Timing) -> Self {
        Self {
            best_timing,
            ..self
        }
    }

    pub fn stuck(mut self, line: StuckLine) -> Self {
        self.stuck.push(line);
        self
    }

    /// Breaks the design. `signal` is a path from the system, in which the core's top is `gpu`.
    pub fn plant_fault(mut self, signal: &str, fault: heddle_synth::Fault) -> Self {
        self.planted.push((signal.to_owned(), fault));
        self
    }

    /// Runs these Verilog files in Verilator, in place of the system. One of their modules must
    /// have its name and ports. Its two clocks tick together, whatever their speeds.
    pub fn netlist(self, netlist: Vec<PathBuf>) -> Self {
        Self { netlist, ..self }
    }

    /// For the noise.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Builds the board, and serves it from a thread of its own.
    pub fn start(self) -> Result<Server, Error> {
        let controls = Arc::new(Controls::default());
        let (sender, receiver) = mpsc::channel();
        let shared = controls.clone();
        let serve = move || {
            let mut circuit = Circuit::new(&self)?;
            let mut terminal = Terminal::open()?;
            _ = sender.send(terminal.name());
            let mut held = Vec::new();
            while !shared.stop.load(Ordering::Relaxed) {
                let arrived = terminal.receive(circuit.is_idle())?;
                // After the read, so that these apply to whatever was sent once they were set.
                if shared.reset.swap(false, Ordering::Relaxed) {
                    circuit.press_reset()?;
                }
                let noise = *shared.noise.lock().unwrap_or_else(PoisonError::into_inner);
                held.extend(circuit.run(SLICE_CYCLES, &arrived, noise)?);
                if shared.is_host_slow.load(Ordering::Relaxed) && !circuit.is_idle() {
                    held.truncate(ADAPTER_BYTES);
                } else {
                    terminal.send(&std::mem::take(&mut held))?;
                }
            }
            Ok(())
        };
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
        let mut server = Server {
            port: String::new(),
            controls,
            thread: Some(thread.map_err(|error| Error::Backend(error.to_string()))?),
        };
        match receiver.recv() {
            Ok(port) => server.port = port,
            Err(_) => server.join()?,
        }
        Ok(server)
    }
}

/// As much as a main thread has, since the design is built on the stack.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Controls {
    stop: AtomicBool,
    reset: AtomicBool,
    is_host_slow: AtomicBool,
    /// Towards the board, and towards the host.
    noise: Mutex<[Noise; 2]>,
}

/// A simulated board that is running. To drop it is to unplug it.
pub struct Server {
    port: String,
    controls: Arc<Controls>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl Server {
    /// The pseudo-terminal, for [`Connection::new`](super::Connection::new).
    pub fn port(&self) -> &str {
        &self.port
    }

    pub fn set_noise(&self, to_board: Noise, to_host: Noise) {
        let noise = self.controls.noise.lock();
        *noise.unwrap_or_else(PoisonError::into_inner) = [to_board, to_host];
    }

    /// A slow host empties the USB adapter only when the board has fallen silent. What does not fit there is lost.
    pub fn set_slow_host(&self, is_slow: bool) {
        self.controls.is_host_slow.store(is_slow, Ordering::Relaxed);
    }

    /// Presses the reset button, and lets it go.
    pub fn press_reset(&self) {
        self.controls.reset.store(true, Ordering::Relaxed);
    }

    /// Serves until something goes wrong, such as a command that breaks the SDRAM's timing.
    pub fn wait(mut self) -> Result<(), Error> {
        self.join()
    }

    /// Unplugs it, and says whether anything had gone wrong.
    pub fn stop(self) -> Result<(), Error> {
        self.controls.stop.store(true, Ordering::Relaxed);
        self.wait()
    }

    fn join(&mut self) -> Result<(), Error> {
        let panicked = |_| Err(Error::Backend("the simulated board has crashed".to_owned()));
        (self.thread.take()).map_or(Ok(()), |thread| thread.join().unwrap_or_else(panicked))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.controls.stop.store(true, Ordering::Relaxed);
        _ = self.join();
    }
}
