//! A model of an SDR SDRAM that enforces its datasheet.
//!
//! The limits are those of Micron's MT48LC16M16A2 in its slowest grade, -75. They are in this
//! file's own table, and owe nothing to the controller's options. The model works edge by edge: it
//! knows nothing of setup and hold times, and refuses the modes that it lacks.

#[cfg(test)]
mod tests;

use thiserror::Error;

/// Times are in picoseconds.
type Time = i64;

const NS: Time = 1000;
const LONG_AGO: Time = Time::MIN / 2;

const POWER_UP: Time = 100_000 * NS;
/// The shortest clock period with a CAS latency of 2, and of 3.
const T_CK: [Time; 2] = [10 * NS, 7500];
const T_RCD: Time = 20 * NS;
const T_RP: Time = 20 * NS;
const T_RAS: Time = 44 * NS;
const T_RAS_MAX: Time = 120_000 * NS;
const T_RC: Time = 66 * NS;
const T_RRD: Time = 15 * NS;
const T_WR: Time = 15 * NS;
/// An automatic precharge starts a clock and this long after the last data.
const T_WR_AUTOMATIC: Time = 7500;
const T_RFC: Time = 66 * NS;
const T_MRD_CLOCKS: Time = 2;
/// Each row must be refreshed this often.
const T_REF: Time = 64_000_000 * NS;

/// What the controller drives in one cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pins {
    pub cke: bool,
    pub cs_n: bool,
    pub ras_n: bool,
    pub cas_n: bool,
    pub we_n: bool,
    pub bank: u8,
    pub address: u16,
    pub dqm: u8,
    pub data: u16,
    /// A 0 for each bit of `data` that is driven.
    pub data_enable_n: u16,
}

/// A breach of the datasheet. The model's later behaviour means nothing.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("in cycle {cycle}, the SDRAM's rule `{rule}` was broken: {detail}")]
#[non_exhaustive]
pub struct Violation {
    pub cycle: u64,
    /// The datasheet's symbol, such as `tRCD`, or else a word or two.
    pub rule: &'static str,
    pub detail: String,
}

#[derive(Clone, Copy)]
struct Bank {
    row: Option<usize>,
    opened: Time,
    /// When the last precharge started, which for an automatic one may be yet to come.
    closed: Time,
    written: Time,
}

#[derive(Clone, Copy)]
struct Burst {
    write: bool,
    closes_row: bool,
    bank: usize,
    row: usize,
    column: usize,
    done: usize,
}

#[derive(Clone, Copy)]
struct Mode {
    burst_length: usize,
    cas_latency: usize,
}

/// A 16-bit SDRAM with four banks, just powered up. Its cells hold noise until they are written.
pub struct Sdram {
    period: Time,
    rows: usize,
    columns: usize,
    /// By bank and row. A row is empty until it is first used.
    cells: Vec<Vec<u16>>,
    noise: fastrand::Rng,
    cycle: u64,
    banks: [Bank; 4],
    burst: Option<Burst>,
    mode: Option<Mode>,
    mode_loaded: Time,
    precharged_all: bool,
    refreshes: u64,
    last_refresh: Time,
    /// By row. Empty until the mode is first loaded, since no data is at risk before that.
    refreshed: Vec<Time>,
    /// What a read puts on the bus at the next three edges, and the DQM of the last two.
    outputs: [Option<u16>; 3],
    masks: [u8; 2],
    /// The data pins that the chip drove at the last edge.
    drove: u16,
}

/// The data pins that DQM does not mask.
fn unmasked(dqm: u8) -> u16 {
    [0xffff, 0xff00, 0x00ff, 0][usize::from(dqm & 3)]
}

impl Sdram {
    /// An MT48LC16M16, which has 32 MiB.
    pub fn new(clock_hz: u32) -> Self {
        Self::with_size(clock_hz, 13, 9)
    }

    /// A chip with the same timing, and up to 13 bits of row and 10 of column.
    pub fn with_size(clock_hz: u32, row_bits: u32, column_bits: u32) -> Self {
        let rows = 1 << row_bits.min(13);
        let bank = Bank {
            row: None,
            opened: LONG_AGO,
            closed: LONG_AGO,
            written: LONG_AGO,
        };
        Self {
            period: 1_000_000_000 * NS / Time::from(clock_hz.max(1)),
            rows,
            columns: 1 << column_bits.clamp(3, 10),
            cells: vec![Vec::new(); 4 * rows],
            noise: fastrand::Rng::with_seed(0x5d_2a11),
            cycle: 0,
            banks: [bank; 4],
            burst: None,
            mode: None,
            mode_loaded: LONG_AGO,
            precharged_all: false,
            refreshes: 0,
            last_refresh: LONG_AGO,
            refreshed: Vec::new(),
            outputs: [None; 3],
            masks: [3; 2],
            drove: 0,
        }
    }

    /// How many AUTO REFRESH commands it has had.
    pub fn refreshes(&self) -> u64 {
        self.refreshes
    }

    /// Gives the chip a rising edge. Returns what is on the data bus at that edge, with noise on
    /// the pins that nothing drives.
    pub fn step(&mut self, pins: &Pins) -> Result<u16, Violation> {
        let output = self.outputs[0];
        self.outputs = [self.outputs[1], self.outputs[2], None];
        let chip_drives = output.map_or(0, |_| unmasked(self.masks[0]));
        self.masks = [self.masks[1], pins.dqm];
        // The chip lets go of the bus only some time into the cycle after its data.
        let controller_drives = !pins.data_enable_n;
        let is_free = controller_drives & (chip_drives | self.drove) == 0;
        self.require(is_free, "bus contention", "both ends drive the data pins")?;
        self.drove = chip_drives;

        self.check_deadlines()?;
        let is_clocked = pins.cke || !self.precharged_all;
        self.require(
            is_clocked,
            "CKE",
            "the model has no power-down or self refresh",
        )?;
        if pins.cke && !pins.cs_n {
            self.command(pins)?;
        }
        self.move_data(pins)?;
        self.cycle += 1;

        let floating = self.noise.u16(..) & !(chip_drives | controller_drives);
        Ok(output.unwrap_or(0) & chip_drives | pins.data & controller_drives | floating)
    }

    fn now(&self) -> Time {
        self.cycle as Time * self.period
    }

    fn violation(&self, rule: &'static str, detail: String) -> Violation {
        Violation {
            cycle: self.cycle,
            rule,
            detail,
        }
    }

    fn require(&self, holds: bool, rule: &'static str, detail: &str) -> Result<(), Violation> {
        if holds {
            return Ok(());
        }
        Err(self.violation(rule, detail.to_owned()))
    }

    /// Checks that `least` has passed since `event`.
    fn wait(&self, rule: &'static str, event: Time, least: Time) -> Result<(), Violation> {
        let early = event + least - self.now();
        if early <= 0 {
            return Ok(());
        }
        let nanoseconds = early as f64 / NS as f64;
        Err(self.violation(rule, format!("a command is {nanoseconds} ns early")))
    }

    fn check_deadlines(&self) -> Result<(), Violation> {
        let now = self.now();
        let in_time = |bank: &Bank| bank.row.is_none() || now - bank.opened <= T_RAS_MAX;
        let rows_close = self.banks.iter().all(in_time);
        self.require(
            rows_close,
            "tRAS max",
            "a row has been open for over 120 us",
        )?;
        let oldest = self.refreshed.get(self.refreshes as usize % self.rows);
        let is_fresh = oldest.is_none_or(|&time| now - time <= T_REF);
        self.require(is_fresh, "tREF", "a row has gone 64 ms without a refresh")
    }

    fn command(&mut self, pins: &Pins) -> Result<(), Violation> {
        let code = [pins.ras_n, pins.cas_n, pins.we_n].map(u8::from);
        if code == [1, 1, 1] {
            return Ok(());
        }
        let (bank, address) = (usize::from(pins.bank & 3), usize::from(pins.address));
        let a10 = address >> 10 & 1 == 1;
        self.wait("power-up", 0, POWER_UP)?;
        self.wait("tRFC", self.last_refresh, T_RFC)?;
        self.wait("tMRD", self.mode_loaded, T_MRD_CLOCKS * self.period)?;
        self.precharged_all |= code == [0, 1, 0] && a10;
        self.require(
            self.precharged_all,
            "power-up",
            "PRECHARGE ALL must come first",
        )?;
        match code {
            [0, 1, 1] => self.activate(bank, address % self.rows),
            [1, 0, we_n] => self.start_burst(we_n == 0, bank, address % self.columns, a10),
            [0, 1, 0] if a10 => (0..4).try_for_each(|bank| self.precharge(bank)),
            [0, 1, 0] => self.precharge(bank),
            [0, 0, 1] => self.refresh(),
            [0, 0, 0] => self.load_mode(bank, address),
            _ => self.end_burst(),
        }
    }

    fn activate(&mut self, bank: usize, row: usize) -> Result<(), Violation> {
        let is_set_up = self.mode.is_some() && self.refreshes >= 2;
        self.require(
            is_set_up,
            "power-up",
            "ACTIVE needs two refreshes and a mode",
        )?;
        self.expect_closed(bank)?;
        for other in self.banks {
            self.wait("tRRD", other.opened, T_RRD)?;
        }
        self.banks[bank].row = Some(row);
        self.banks[bank].opened = self.now();
        Ok(())
    }

    fn expect_closed(&self, bank: usize) -> Result<(), Violation> {
        let bank = self.banks[bank];
        self.require(
            bank.row.is_none(),
            "open row",
            "the bank must be precharged",
        )?;
        self.wait("tRP", bank.closed, T_RP)?;
        self.wait("tRC", bank.opened, T_RC)
    }

    fn start_burst(
        &mut self,
        write: bool,
        bank: usize,
        column: usize,
        closes_row: bool,
    ) -> Result<(), Violation> {
        let (Some(row), Some(mode)) = (self.banks[bank].row, self.mode) else {
            return Err(self.violation("closed row", "READ and WRITE need an ACTIVE".into()));
        };
        let opened = self.banks[bank].opened;
        self.wait("tRCD", opened, T_RCD)?;
        self.end_burst()?;
        if closes_row {
            let until_precharge =
                mode.burst_length as Time * self.period + if write { T_WR_AUTOMATIC } else { 0 };
            self.wait("tRAS", opened, T_RAS - until_precharge)?;
            self.banks[bank].row = None;
            self.banks[bank].closed = self.now() + until_precharge;
        }
        if write {
            self.outputs = [None; 3];
        }
        self.burst = Some(Burst {
            write,
            closes_row,
            bank,
            row,
            column,
            done: 0,
        });
        Ok(())
    }

    fn end_burst(&mut self) -> Result<(), Violation> {
        // Micron's chips allow this in some cases, but other makers' do not.
        let may_end = self.burst.take().is_none_or(|burst| !burst.closes_row);
        self.require(may_end, "auto precharge", "its burst must not be cut short")
    }

    fn precharge(&mut self, bank: usize) -> Result<(), Violation> {
        if self.burst.is_some_and(|burst| burst.bank == bank) {
            self.end_burst()?;
        }
        let state = self.banks[bank];
        self.wait("auto precharge", state.closed, 0)?;
        self.wait("tRAS", state.opened, T_RAS)?;
        self.wait("tWR", state.written, T_WR)?;
        self.banks[bank].row = None;
        self.banks[bank].closed = self.now();
        Ok(())
    }

    fn refresh(&mut self) -> Result<(), Violation> {
        (0..4).try_for_each(|bank| self.expect_closed(bank))?;
        self.last_refresh = self.now();
        if let Some(time) = self.refreshed.get_mut(self.refreshes as usize % self.rows) {
            *time = self.last_refresh;
        }
        self.refreshes += 1;
        Ok(())
    }

    fn load_mode(&mut self, bank: usize, value: usize) -> Result<(), Violation> {
        (0..4).try_for_each(|bank| self.expect_closed(bank))?;
        let cas_latency = value >> 4 & 7;
        let is_known = bank == 0 && value & !0b111_0011 == 0 && matches!(cas_latency, 2 | 3);
        let known = "the model has sequential bursts of 1 to 8, and a CAS latency of 2 or 3";
        self.require(is_known, "mode register", known)?;
        let is_slow_enough = self.period >= T_CK[cas_latency - 2];
        self.require(
            is_slow_enough,
            "tCK",
            "the clock is too fast for the CAS latency",
        )?;
        self.mode = Some(Mode {
            burst_length: 1 << (value & 3),
            cas_latency,
        });
        self.mode_loaded = self.now();
        self.refreshed.resize(self.rows, self.mode_loaded);
        Ok(())
    }

    /// Reads or writes the next word of the burst, if there is one.
    fn move_data(&mut self, pins: &Pins) -> Result<(), Violation> {
        let (Some(burst), Some(mode)) = (self.burst, self.mode) else {
            return Ok(());
        };
        let stored = if burst.write { unmasked(pins.dqm) } else { 0 };
        let is_driven = stored & pins.data_enable_n == 0;
        self.require(
            is_driven,
            "floating data",
            "a write stores pins that are not driven",
        )?;
        if stored != 0 {
            self.banks[burst.bank].written = self.now();
        }

        let row = &mut self.cells[burst.bank * self.rows + burst.row];
        row.resize_with(self.columns, || self.noise.u16(..));
        // A burst wraps within its own aligned block.
        let wrap = mode.burst_length - 1;
        let cell = &mut row[burst.column & !wrap | (burst.column + burst.done) & wrap];
        *cell = *cell & !stored | pins.data & stored;
        if !burst.write {
            self.outputs[mode.cas_latency - 1] = Some(*cell);
        }
        let done = burst.done + 1;
        self.burst = (done < mode.burst_length).then_some(Burst { done, ..burst });
        Ok(())
    }
}
