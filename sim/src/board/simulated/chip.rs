//! The SDRAM as the FPGA sees it: the model, behind wires that take time and may be broken.

use std::collections::VecDeque;
use std::str::FromStr;

use fastrand::Rng;

use super::SimulatedBoard;
use crate::Error;
use crate::board::Timing;
use crate::board::sdram::{Pins, Sdram};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bus {
    Data,
    Mask,
    Address,
    Bank,
}

/// The name of each bus's pins, and how many it has.
const BUSES: [(Bus, &str, u32); 4] = [
    (Bus::Data, "dq", 16),
    (Bus::Mask, "dqm", 2),
    (Bus::Address, "a", 13),
    (Bus::Bank, "ba", 2),
];

/// A pin of the SDRAM that is held at one level, written as `dq3=0`, `dqm1=0`, `a12=1` or `ba0=1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StuckLine {
    bus: Bus,
    pin: u32,
    level: bool,
}

impl FromStr for StuckLine {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.to_ascii_lowercase();
        let parse = |(bus, name, pins): (Bus, &str, u32)| {
            let (pin, level) = text.strip_prefix(name)?.split_once('=')?;
            Some(Self {
                bus,
                pin: pin.parse().ok().filter(|&pin| pin < pins)?,
                level: ["0", "1"].contains(&level).then_some(level == "1")?,
            })
        };
        BUSES.into_iter().find_map(parse).ok_or_else(|| {
            let message = "a stuck line is one of dq0 to dq15, dqm0, dqm1, a0 to a12, ba0 and \
                           ba1, and then =0 or =1";
            Error::Option(message.to_owned())
        })
    }
}

pub(super) struct Chip {
    sdram: Sdram,
    stuck: Vec<StuckLine>,
    /// Read data on its way back.
    wires: VecDeque<u16>,
    phase_steps: u32,
    /// How many steps the clock is behind its best phase.
    lag: u32,
    rng: Rng,
}

impl Chip {
    pub fn new(board: &SimulatedBoard) -> Result<Self, Error> {
        let (best, phase_steps) = (board.best_timing, board.options.phase_steps);
        if best.phase >= phase_steps || !(1..Timing::READ_DELAYS).contains(&best.read_delay) {
            return Err(Error::Option(format!(
                "the best timing cannot be {best}: the phases are 0 to {}, and the read delays 1 \
                 to {}",
                phase_steps - 1,
                Timing::READ_DELAYS - 1
            )));
        }
        let size = board.options.sdram;
        Ok(Self {
            sdram: Sdram::with_size(board.options.sdram_hz(), size.row_bits, size.column_bits),
            stuck: board.stuck.clone(),
            wires: vec![0; best.read_delay as usize - 1].into(),
            phase_steps,
            lag: (phase_steps - best.phase) % phase_steps,
            rng: Rng::with_seed(board.seed),
        })
    }

    /// Delays the clock by one step.
    pub fn step_phase(&mut self) {
        self.lag = (self.lag + 1) % self.phase_steps;
    }

    /// One cycle. Gives what the FPGA finds on the data lines.
    pub fn step(&mut self, mut pins: Pins) -> Result<u16, Error> {
        pins.data = self.through(Bus::Data, pins.data);
        pins.dqm = self.through(Bus::Mask, pins.dqm.into()) as u8;
        pins.address = self.through(Bus::Address, pins.address);
        pins.bank = self.through(Bus::Bank, pins.bank.into()) as u8;
        let mut data = match self.sdram.step(&pins) {
            Ok(data) => data,
            // The controller is not to blame for what a broken wire makes of its commands.
            Err(_) if !self.stuck.is_empty() => self.rng.u16(..),
            Err(violation) => return Err(Error::Board(format!("the SDRAM: {violation}"))),
        };
        // Data is steady for three sixteenths of a period on each side of the best phase.
        if 16 * self.lag.min(self.phase_steps - self.lag) > 3 * self.phase_steps {
            data ^= self.rng.u16(..);
        }
        self.wires.push_back(self.through(Bus::Data, data));
        Ok(self.wires.pop_front().unwrap_or_default())
    }

    fn through(&self, bus: Bus, value: u16) -> u16 {
        let lines = self.stuck.iter().filter(|line| line.bus == bus);
        lines.fold(value, |value, line| {
            value & !(1 << line.pin) | u16::from(line.level) << line.pin
        })
    }
}
