//! What a board's design depends on, beside the core's configuration.

use std::fmt;
use std::ops::RangeInclusive;

use heddle_isa::Config;

/// The board around the core. The default is a ULX3S with both clocks at 75 MHz.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What the board calls itself: up to 64 printable ASCII characters.
    pub name: String,
    pub clock_hz: u32,
    /// The SDRAM's clock, if it is faster than the system's.
    pub sdram_clock_hz: Option<u32>,
    /// A bit must last exactly 4, 5, 6 or 7 cycles, or else at least 8.
    pub baud: u32,
    /// A frame is dropped if it pauses for this long.
    pub receive_timeout_ms: u32,
    /// How many pulses on `phase_step` delay the SDRAM's clock by a whole period.
    pub phase_steps: u32,
    /// When read data is sampled after power-up, from 0 to 3. With 1, it is CAS latency + 1 edges
    /// after the one at which the command leaves. Each more is a cycle later.
    pub read_delay: u32,
    pub sdram: SdramOptions,
}

/// A 16-bit SDR SDRAM with four banks. The default suits an MT48LC16M16 of grade -75 or
/// faster, and an AS4C16M16SA.
///
/// tRAS, tRC and tRRD are not here, since rows are opened at least 16 cycles apart and stay open
/// for longer than that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SdramOptions {
    pub row_bits: u32,
    pub column_bits: u32,
    /// In cycles: 2 or 3.
    pub cas_latency: u32,
    /// tRCD, from opening a row to reading or writing it.
    pub rcd_ns: u32,
    /// tRP, from closing a row to opening another.
    pub rp_ns: u32,
    /// tWR, from the last data written to closing the row.
    pub wr_ns: u32,
    /// tRFC, how long a refresh takes.
    pub rfc_ns: u32,
    /// The time between refreshes, on average.
    pub refresh_interval_ns: u32,
    /// The pause before the first command.
    pub power_up_ns: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            name: "board".to_owned(),
            clock_hz: 75_000_000,
            sdram_clock_hz: None,
            baud: 3_000_000,
            receive_timeout_ms: 200,
            phase_steps: 64,
            read_delay: 1,
            sdram: SdramOptions::default(),
        }
    }
}

impl Default for SdramOptions {
    fn default() -> Self {
        Self {
            row_bits: 13,
            column_bits: 9,
            cas_latency: 2,
            rcd_ns: 21,
            rp_ns: 21,
            wr_ns: 15,
            rfc_ns: 70,
            refresh_interval_ns: 7_700,
            power_up_ns: 200_000,
        }
    }
}

impl SdramOptions {
    /// The chip's size.
    pub fn bytes(&self) -> u64 {
        let address_bits = self.row_bits.saturating_add(self.column_bits);
        8 << address_bits.min(60)
    }
}

/// Why a board cannot be built with some [`Options`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OptionsError {
    /// The field at fault, such as `baud`, `sdram.rcd_ns` or the core's `memory_bytes`.
    pub key: &'static str,
    pub value: String,
    /// What it could be.
    pub allowed: String,
}

impl fmt::Display for OptionsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, value, allowed) = (self.key, &self.value, &self.allowed);
        write!(f, "`{key}` cannot be `{value}`; it takes {allowed}")
    }
}

impl std::error::Error for OptionsError {}

fn refuse(key: &'static str, value: impl ToString, allowed: String) -> Result<(), OptionsError> {
    Err(OptionsError {
        key,
        value: value.to_string(),
        allowed,
    })
}

fn within(key: &'static str, value: u32, range: RangeInclusive<u32>) -> Result<(), OptionsError> {
    if range.contains(&value) {
        return Ok(());
    }
    refuse(key, value, format!("{} to {}", range.start(), range.end()))
}

impl Options {
    /// Whether a [`System`](super::System) can be built with these options around this core.
    pub fn check(&self, config: &Config) -> Result<(), OptionsError> {
        let printable = |c: char| c == ' ' || c.is_ascii_graphic();
        if self.name.len() > 64 || !self.name.chars().all(printable) {
            let shown: String = self.name.escape_debug().take(80).collect();
            return refuse("name", shown, "up to 64 printable ASCII characters".into());
        }
        if config.memory_partitions() > 1 {
            let allowed = "1, since a board has one SDRAM".into();
            return refuse("memory_partitions", config.memory_partitions(), allowed);
        }
        within("clock_hz", self.clock_hz, 10_000_000..=133_000_000)?;
        within(
            "sdram_clock_hz",
            self.sdram_hz(),
            self.clock_hz..=133_000_000,
        )?;
        within("baud", self.baud, 9_600..=self.clock_hz / 4)?;
        if self.baud > self.clock_hz / 8 && !self.clock_hz.is_multiple_of(self.baud) {
            let allowed = format!("at most {}, or a divisor of the clock", self.clock_hz / 8);
            return refuse("baud", self.baud, allowed);
        }
        // Three bytes' time, or else the timeout could strike between any two.
        let shortest = 30_000_u32.div_ceil(self.baud);
        within(
            "receive_timeout_ms",
            self.receive_timeout_ms,
            shortest..=500,
        )?;
        within("phase_steps", self.phase_steps, 1..=1024)?;
        within("read_delay", self.read_delay, 0..=3)?;

        let sdram = &self.sdram;
        within("sdram.row_bits", sdram.row_bits, 11..=13)?;
        within("sdram.column_bits", sdram.column_bits, 8..=10)?;
        within("sdram.cas_latency", sdram.cas_latency, 2..=3)?;
        if sdram.cas_latency == 2 && self.sdram_hz() > 100_000_000 {
            return refuse("sdram.cas_latency", 2, "3 above 100 MHz".into());
        }
        within("sdram.rcd_ns", sdram.rcd_ns, 1..=30)?;
        within("sdram.rp_ns", sdram.rp_ns, 1..=30)?;
        within("sdram.wr_ns", sdram.wr_ns, 1..=30)?;
        within("sdram.rfc_ns", sdram.rfc_ns, 1..=200)?;
        let (interval, shortest) = (
            sdram.refresh_interval_ns,
            64_000_000 / (self.sdram_hz() / 1000),
        );
        within("sdram.refresh_interval_ns", interval, shortest..=64_000)?;
        within("sdram.power_up_ns", sdram.power_up_ns, 100_000..=1_000_000)?;
        if u64::from(config.memory_bytes()) > sdram.bytes() {
            let allowed = format!("at most the SDRAM's {} bytes", sdram.bytes());
            return refuse("memory_bytes", config.memory_bytes(), allowed);
        }
        Ok(())
    }

    pub fn sdram_hz(&self) -> u32 {
        self.sdram_clock_hz.unwrap_or(self.clock_hz)
    }

    /// The fewest of the SDRAM's cycles that last at least this long.
    pub(super) fn cycles(&self, nanoseconds: u32) -> u32 {
        (u64::from(nanoseconds) * u64::from(self.sdram_hz())).div_ceil(1_000_000_000) as u32
    }
}
