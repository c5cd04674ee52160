//! What a run found out. `report.json` is this, as JSON.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::Serialize;

/// Marks a report as Heddle's.
pub(super) const GENERATOR: &str = "heddle synth";

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// There is a bitstream, and it meets its clocks.
    Passed,
    /// The run was asked to stop after synthesis, and the design fits so far.
    Synthesised,
    DoesNotFit,
    MissedTiming,
}

/// Amounts of an FPGA's parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Resources {
    /// nextpnr's `TRELLIS_COMB`, which counts those in carry chains and LUT RAMs too.
    pub luts: u32,
    pub ffs: u32,
    /// 18-kbit block RAMs.
    pub brams: u32,
    /// 18 x 18 multipliers.
    pub dsps: u32,
}

impl Resources {
    pub(crate) fn fits(&self, available: &Self) -> bool {
        self.luts <= available.luts
            && self.ffs <= available.ffs
            && self.brams <= available.brams
            && self.dsps <= available.dsps
    }

    /// Takes the count of one of nextpnr's kinds of cell.
    pub(super) fn set(&mut self, cell: &str, count: u32) {
        match cell {
            "TRELLIS_COMB" => self.luts = count,
            "TRELLIS_FF" => self.ffs = count,
            "DP16KD" => self.brams = count,
            "MULT18X18D" => self.dsps = count,
            _ => {}
        }
    }
}

impl AddAssign for Resources {
    fn add_assign(&mut self, other: Self) {
        self.luts += other.luts;
        self.ffs += other.ffs;
        self.brams += other.brams;
        self.dsps += other.dsps;
    }
}

/// The area of a block, with all that is inside it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BlockArea {
    /// Its Rust path from the system. The instances of an array are summed, as `lanes[*]`.
    pub block: String,
    #[serde(flatten)]
    pub used: Resources,
}

/// A stretch of the critical path within one block.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PathStep {
    /// The signal that it ends at, or the block if synthesis kept no name there.
    pub name: String,
    /// What it passes through, such as `register` or `3 LUTs, carry chain`.
    pub through: String,
    /// The delay of the wires that lead to its cells.
    pub routing_ns: f64,
    pub logic_ns: f64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub(super) generator: &'static str,
    pub status: Status,
    pub board: String,
    pub device: String,
    pub speed_grade: u32,
    pub clock_mhz: f64,
    /// The highest clock that static timing allows, once the design is routed.
    pub fmax_mhz: Option<f64>,
    pub sdram_clock_mhz: f64,
    /// The same for the SDRAM's clock, with the paths between the two.
    pub sdram_fmax_mhz: Option<f64>,
    #[serde(flatten)]
    pub used: Resources,
    /// The last step that counted `used`: `configuration` and `yosys` give lower bounds, and
    /// `nextpnr` the real figures.
    pub counted_by: &'static str,
    pub available: Resources,
    pub baud: u32,
    pub seed: u32,
    pub nextpnr_options: Vec<String>,
    /// The version of Heddle and of each tool.
    pub tools: BTreeMap<&'static str, String>,
    pub seconds: f64,
    /// The time that each tool took. yosys is absent if an earlier run's netlist served.
    pub tool_seconds: BTreeMap<&'static str, f64>,
    pub(super) bitstream_crc32: Option<u32>,
    pub config: toml::Table,
    pub critical_path: Vec<PathStep>,
    /// Each block comes before those inside it.
    pub blocks: Vec<BlockArea>,
}
