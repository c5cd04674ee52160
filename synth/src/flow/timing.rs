//! Reads nextpnr's timing report.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::PathStep;
use super::cells::{Cell, Cells, Kind};
use crate::names::join;

/// nextpnr derives the PLL's periods in whole picoseconds, so its constraint is not exact.
const CONSTRAINT_TOLERANCE: f64 = 0.005;

#[derive(Deserialize)]
struct JsonReport {
    fmax: BTreeMap<String, JsonClock>,
    critical_paths: Vec<JsonPath>,
}

#[derive(Deserialize)]
struct JsonClock {
    achieved: f64,
    constraint: f64,
}

#[derive(Deserialize)]
struct JsonPath {
    from: String,
    to: String,
    path: Vec<JsonSegment>,
}

#[derive(Deserialize)]
struct JsonSegment {
    #[serde(rename = "type")]
    kind: String,
    delay: f64,
    to: JsonPort,
}

#[derive(Deserialize)]
struct JsonPort {
    cell: String,
}

pub(super) struct Timing {
    pub fmax_mhz: f64,
    pub critical_path: Vec<PathStep>,
}

impl Timing {
    /// Refuses a report in which the system's clock was not held to `clock_mhz`.
    pub fn read(json: &[u8], clock_mhz: f64, cells: &Cells) -> Result<Self, String> {
        let report: JsonReport = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        // nextpnr renames clocks, but only the system's has paths from register to register.
        let slowest = (report.fmax.iter()).min_by(|a, b| a.1.achieved.total_cmp(&b.1.achieved));
        let (name, clock) = slowest.ok_or("it gives no clock's timing")?;
        if (clock.constraint / clock_mhz - 1.0).abs() > CONSTRAINT_TOLERANCE {
            return Err(format!(
                "nextpnr timed the clock against {:.2} MHz instead of {clock_mhz:.2}; \
                 remove any FREQUENCY line for it from the board's constraints",
                clock.constraint
            ));
        }
        let is_critical = |path: &&JsonPath| path.from.ends_with(name) && path.to.ends_with(name);
        let path = report.critical_paths.iter().find(is_critical);
        Ok(Self {
            // Rounded down, so that a clock that is missed never reads as met.
            fmax_mhz: (clock.achieved * 100.0).floor() / 100.0,
            critical_path: path.map_or(Vec::new(), |path| steps(&path.path, cells)),
        })
    }
}

/// Cells that follow one another in a block, up to one whose signal has a name.
#[derive(Default)]
struct Stretch<'a> {
    cells: Vec<&'a Cell>,
    routing_ns: f64,
    logic_ns: f64,
}

fn steps(segments: &[JsonSegment], cells: &Cells) -> Vec<PathStep> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut previous = "";
    for segment in segments {
        // A cell that nextpnr added has no block, and its delay goes with the cell before it.
        let is_new = std::mem::replace(&mut previous, &segment.to.cell) != segment.to.cell;
        if let Some(cell) = cells.find(&segment.to.cell).filter(|_| is_new) {
            let last = stretches.last().and_then(|stretch| stretch.cells.last());
            if !last.is_some_and(|last| goes_on(last, cell)) {
                stretches.push(Stretch::default());
            }
            let current = stretches.len() - 1;
            stretches[current].cells.push(cell);
        }
        match (stretches.last_mut(), segment.kind.as_str()) {
            (Some(stretch), "routing") => stretch.routing_ns += segment.delay,
            (Some(stretch), _) => stretch.logic_ns += segment.delay,
            (None, _) => {}
        }
    }
    stretches.iter().map(Stretch::step).collect()
}

fn goes_on(last: &Cell, next: &Cell) -> bool {
    let is_logic = |cell: &Cell| matches!(cell.kind, Kind::Lut | Kind::Carry);
    let is_chain = last.kind == Kind::Carry && next.kind == Kind::Carry;
    let is_unnamed_logic = is_logic(last) && is_logic(next) && last.signal.is_none();
    std::ptr::eq(last, next) || (last.block == next.block && (is_chain || is_unnamed_logic))
}

impl Stretch<'_> {
    fn step(&self) -> PathStep {
        let last = self.cells[self.cells.len() - 1];
        let count = |kind| self.cells.iter().filter(|cell| cell.kind == kind).count();
        let mut parts = match count(Kind::Lut) {
            0 => Vec::new(),
            1 => vec!["1 LUT".to_owned()],
            luts => vec![format!("{luts} LUTs")],
        };
        let others = [
            (Kind::Carry, "carry chain"),
            (Kind::Register, "register"),
            (Kind::LutRam, "LUT RAM"),
            (Kind::BlockRam, "block RAM"),
            (Kind::Multiplier, "multiplier"),
        ];
        let present = others.into_iter().filter(|&(kind, _)| count(kind) > 0);
        parts.extend(present.map(|(_, name)| name.to_owned()));
        let round = |nanoseconds: f64| (nanoseconds * 1000.0).round() / 1000.0;
        PathStep {
            name: match &last.signal {
                Some(signal) => join(&last.block, signal),
                None if last.block.is_empty() => "(the system)".to_owned(),
                None => last.block.clone(),
            },
            through: parts.join(", "),
            routing_ns: round(self.routing_ns),
            logic_ns: round(self.logic_ns),
        }
    }
}
