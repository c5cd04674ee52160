//! The system, and all that is wired to it.

use fastrand::Rng;
use heddle_hw::board::System;
use heddle_hw::board::protocol::BUSY;

use super::SimulatedBoard;
use super::chip::Chip;
use super::clocks::Clocks;
use super::uart::{Noise, Uart};
use crate::Error;
use crate::board::frame::Decoder;
use crate::board::sdram::Pins;
use heddle_engine::{Engine, Input, Port, Simulator, Verilator};

/// The board is taken for idle this many cycles after the last sign of work, and the SDRAM's
/// pause at power-up on top.
const QUIET_CYCLES: u64 = 2000;

/// The same, after a reply that said that a kernel is running. Its host will soon ask again.
const BUSY_CYCLES: u64 = 200_000;

/// The bytes that may wait for the UART. Only a program that is no host sends more.
const MAX_UNSENT_BYTES: usize = 1 << 16;

const SDRAM_OUTPUTS: [&str; 10] = [
    "cke",
    "cs_n",
    "ras_n",
    "cas_n",
    "we_n",
    "bank",
    "address",
    "dqm",
    "data_out",
    "data_enable_n",
];

pub(super) struct Circuit {
    system: Box<dyn Simulator>,
    /// None if the two tick together.
    clocks: Option<Clocks>,
    reset: Input,
    uart_rx: Input,
    uart_tx: Port,
    phase_step: Port,
    sdram_outputs: [Port; SDRAM_OUTPUTS.len()],
    sdram_data: Input,

    chip: Chip,
    uart: Uart,
    was_stepping: bool,
    /// Listens to the replies, for their status.
    decoder: Decoder,
    /// For each direction's noise.
    rngs: [Rng; 2],
    quiet_cycles: u64,
    /// How many more cycles pass before it is idle.
    awake: u64,
}

impl Circuit {
    pub fn new(board: &SimulatedBoard) -> Result<Self, Error> {
        let SimulatedBoard {
            config, options, ..
        } = board;
        let refused = |error: &dyn std::error::Error| Error::Option(error.to_string());
        options.check(config).map_err(|error| refused(&error))?;
        if !board.planted.is_empty() && !board.netlist.is_empty() {
            return Err(Error::Option(
                "a netlist cannot carry a planted fault".into(),
            ));
        }
        let chip = Chip::new(board)?;
        let design = heddle_synth::lower(&System::new(config, options));
        let mut design = design.map_err(|error| Error::Backend(error.to_string()))?;
        for (signal, fault) in &board.planted {
            let signal = crate::rtl::full_path(signal, &design);
            (design.plant_fault(&signal, *fault)).map_err(|error| refused(&error))?;
        }
        let speeds = [options.clock_hz, options.sdram_hz()];
        let has_two_speeds = speeds[0] != speeds[1] && board.netlist.is_empty();
        if has_two_speeds {
            design = design.with_clocks_as_inputs();
        }
        let system: Box<dyn Simulator> = match &board.netlist[..] {
            [] => Box::new(Engine::new(&design)?),
            files => Box::new(Verilator::of_netlist(&design, files)?),
        };

        let mut sdram_outputs = [system.port("uart_tx")?; SDRAM_OUTPUTS.len()];
        for (port, name) in sdram_outputs.iter_mut().zip(SDRAM_OUTPUTS) {
            *port = system.port(&format!("sdram.{name}"))?;
        }
        let power_up = u64::from(options.sdram.power_up_ns) * u64::from(options.sdram_hz());
        let mut rng = Rng::with_seed(board.seed);
        let mut circuit = Self {
            reset: system.input("reset")?,
            uart_rx: system.input("uart_rx")?,
            uart_tx: system.port("uart_tx")?,
            phase_step: system.port("phase_step")?,
            sdram_outputs,
            sdram_data: system.input("sdram.data_in")?,
            clocks: (has_two_speeds.then(|| Clocks::new(&*system, speeds))).transpose()?,
            system,
            chip,
            uart: Uart::new(options.clock_hz, options.baud),
            was_stepping: false,
            decoder: Decoder::default(),
            rngs: [rng.fork(), rng.fork()],
            quiet_cycles: QUIET_CYCLES + power_up / 1_000_000_000,
            awake: 0,
        };
        circuit.leave_reset()?;
        Ok(circuit)
    }

    /// Whether nothing seems to be going on, so that there is no hurry.
    pub fn is_idle(&self) -> bool {
        self.awake == 0
    }

    pub fn press_reset(&mut self) -> Result<(), Error> {
        self.system.set(self.reset, 1);
        self.run(8, &[], Default::default())?;
        self.system.set(self.reset, 0);
        self.leave_reset()
    }

    /// A real board is out of reset long before a host can speak.
    fn leave_reset(&mut self) -> Result<(), Error> {
        self.awake = self.quiet_cycles;
        self.run(256, &[], Default::default()).map(drop)
    }

    /// Takes bytes from the host, runs for `cycles`, and gives the bytes for the host.
    pub fn run(&mut self, cycles: u32, bytes: &[u8], noise: [Noise; 2]) -> Result<Vec<u8>, Error> {
        for &byte in bytes
            .iter()
            .take(MAX_UNSENT_BYTES.saturating_sub(self.uart.unsent.len()))
        {
            (self.uart.unsent).extend(noise[0].apply(byte, &mut self.rngs[0]));
        }
        let mut sent = Vec::new();
        for _ in 0..cycles {
            if let Some(byte) = self.cycle()? {
                sent.extend(noise[1].apply(byte, &mut self.rngs[1]));
                match self.decoder.push(byte) {
                    Some(reply) if reply.status & BUSY != 0 => self.awake = BUSY_CYCLES,
                    Some(_) => self.awake = self.quiet_cycles,
                    None => {}
                }
            }
        }
        Ok(sent)
    }

    /// One of the system's cycles. Gives the byte that the board has just finished sending, if there is one.
    fn cycle(&mut self) -> Result<Option<u8>, Error> {
        while let Some(clocks) = &mut self.clocks
            && !clocks.choose_edges(self.system.ports_mut())
        {
            self.serve_sdram()?;
            self.system.tick()?;
        }
        self.serve_sdram()?;
        let ports = self.system.ports_mut();
        let (is_stepping, level) = (
            ports.get(self.phase_step) == 0,
            ports.get(self.uart_tx) != 0,
        );
        if is_stepping && !self.was_stepping {
            self.chip.step_phase();
        }
        self.was_stepping = is_stepping;
        self.awake = self.awake.saturating_sub(1);
        if !self.uart.unsent.is_empty() || !level || is_stepping {
            self.awake = self.awake.max(self.quiet_cycles);
        }
        ports.set(self.uart_rx, self.uart.transmit().into());
        self.system.tick()?;
        Ok(self.uart.receive(level))
    }

    /// The chip's part in one of its own cycles.
    fn serve_sdram(&mut self) -> Result<(), Error> {
        // No output depends on an input within the cycle, so the inputs can follow the outputs.
        self.system.settle()?;
        let ports = self.system.ports_mut();
        let [
            cke,
            cs_n,
            ras_n,
            cas_n,
            we_n,
            bank,
            address,
            dqm,
            data,
            data_enable_n,
        ] = self.sdram_outputs.map(|port| ports.get(port) as u16);
        let pins = Pins {
            cke: cke != 0,
            cs_n: cs_n != 0,
            ras_n: ras_n != 0,
            cas_n: cas_n != 0,
            we_n: we_n != 0,
            bank: bank as u8,
            address,
            dqm: dqm as u8,
            data,
            data_enable_n,
        };
        let is_access = !pins.cs_n && pins.ras_n && !pins.cas_n;
        if is_access {
            self.awake = self.awake.max(self.quiet_cycles);
        }
        ports.set(self.sdram_data, self.chip.step(pins)?.into());
        Ok(())
    }
}
