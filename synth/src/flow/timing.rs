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

/// What one clock's logic hands to the other's is steady for this many of the SDRAM's cycles before it is used.
const CROSSING_CYCLES: f64 = 2.0;

pub(super) struct Timing {
    /// For the system's clock, and for the SDRAM's.
    pub fmax_mhz: [f64; 2],
    /// The path with the least time to spare, as a share of its clock's period.
    pub critical_path: Vec<PathStep>,
}

/// The slowest path from one clock's registers to the same clock's, or to the other's.
struct Limit<'a> {
    /// The clock that it limits.
    clock_mhz: f64,
    fmax_mhz: f64,
    path: Option<&'a JsonPath>,
}

impl Timing {
    /// Refuses a report in which a clock was held to neither of `clocks_mhz`.
    pub fn read(json: &[u8], clocks_mhz: [f64; 2], cells: &Cells) -> Result<Self, String> {
        let report: JsonReport = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        let limits = report.limits(clocks_mhz)?;
        let fmax_mhz = |megahertz: f64| {
            let own = limits.iter().filter(|it| it.clock_mhz == megahertz);
            let least = own.map(|it| it.fmax_mhz).reduce(f64::min);
            // Rounded down, so that a clock that is missed never reads as met.
            (least.map(|it| (it * 100.0).floor() / 100.0))
                .ok_or_else(|| format!("it gives no timing for the clock of {megahertz:.2} MHz"))
        };
        let margin = |limit: &Limit| limit.fmax_mhz / limit.clock_mhz;
        let tightest = limits.iter().min_by(|a, b| margin(a).total_cmp(&margin(b)));
        let path = tightest.and_then(|it| it.path);
        Ok(Self {
            fmax_mhz: [fmax_mhz(clocks_mhz[0])?, fmax_mhz(clocks_mhz[1])?],
            critical_path: path.map_or(Vec::new(), |path| steps(&path.path, cells)),
        })
    }
}

impl JsonReport {
    fn limits(&self, clocks_mhz: [f64; 2]) -> Result<Vec<Limit<'_>>, String> {
        // An end of a path is an edge and a clock's name, or else a pin.
        let clock_of = |end: &str| Some(end.split_once(' ')?.1.to_owned());
        let mut limits = Vec::new();
        // nextpnr renames clocks, so they are known by their frequencies.
        for (name, clock) in &self.fmax {
            let is_it = |it: &f64| (clock.constraint / it - 1.0).abs() <= CONSTRAINT_TOLERANCE;
            let clock_mhz = clocks_mhz.into_iter().find(is_it).ok_or_else(|| {
                format!(
                    "nextpnr timed the clock against {:.2} MHz instead of {:.2}; \
                     remove any FREQUENCY line for it from the board's constraints",
                    clock.constraint, clocks_mhz[0]
                )
            })?;
            let is_own =
                |it: &&JsonPath| it.from == it.to && clock_of(&it.to).as_ref() == Some(name);
            limits.push(Limit {
                clock_mhz,
                fmax_mhz: clock.achieved,
                path: self.critical_paths.iter().find(is_own),
            });
        }
        for path in &self.critical_paths {
            if (clock_of(&path.from).zip(clock_of(&path.to))).is_some_and(|(from, to)| from != to) {
                let nanoseconds: f64 = path.path.iter().map(|it| it.delay).sum();
                limits.push(Limit {
                    clock_mhz: clocks_mhz[1],
                    fmax_mhz: 1000.0 * CROSSING_CYCLES / nanoseconds,
                    path: Some(path),
                });
            }
        }
        Ok(limits)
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
