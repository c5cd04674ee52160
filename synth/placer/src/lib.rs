//! Places a design on an ECP5, between nextpnr's packer and its router.
//!
//! nextpnr's own placers leave a chip that is as full as Heddle's with more wires than its router can
//! find room for. This one works in four steps, and minds both the wires and the timing:
//!
//! 1. `spread` finds roughly where each cell belongs.
//! 2. `copies` repeats the few cells that are wanted in several places.
//! 3. `legalise` gives each cell a tile that can hold it.
//! 4. `anneal` improves on that by small changes.
//!
//! nextpnr then checks the sites, routes the design and times it.

mod anneal;
mod cell;
mod chip;
mod copies;
mod cost;
mod delays;
mod design;
mod field;
mod layout;
mod legalise;
mod spread;
mod tile;
mod timing;
mod wiring;

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use serde_json::Value;
use thiserror::Error;

use anneal::Annealer;
use cell::Cell;
pub use chip::Chip;
use chip::Site;
use design::Design;
pub use design::is_dedicated;
use layout::Layout;
use spread::Spreader;
use timing::Timing;

/// Why a design has no placement.
#[derive(Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlaceError {
    #[error("it is not a netlist that nextpnr has packed")]
    NotPacked,
    #[error("{0} is part of a LUT with more than four inputs")]
    WideLut(String),
    #[error("the chip has no room for some of its cells")]
    NoRoom,
}

/// How far the placer has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// With the share that is done, from 0 to 1.
    Spreading(f32),
    Refining(f32),
}

/// What the router should know of a placement.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Placement {
    /// A guess at how fast the slowest clock may run.
    pub megahertz: f32,
    /// The inputs that may miss their clock unless they get direct wires: each a cell, and its port.
    pub urgent: HashSet<(String, String)>,
}

/// How many nanoseconds longer than the placer expects a wire may take, where wires are crowded.
const DETOUR: f32 = 0.25;
/// And how much longer a whole path may.
const MARGIN: f32 = 0.3;

/// A small design takes fewer of both.
const MOST_STEPS: usize = 1200;
const MOST_ROUNDS: usize = 300;
/// In wires, for the first round of annealing and the last.
const TEMPERATURES: [f32; 2] = [1.2, 0.15];

/// From the start to the end by equal ratios.
fn between([start, end]: [f32; 2], progress: f32) -> f32 {
    start * (end / start).powf(progress)
}

/// Gives each cell of `module` its site, as the attribute `BEL`.
///
/// `module` is the one that `nextpnr-ecp5 --pack-only --write` wrote, and `clocks` names its clocks'
/// nets, each with its frequency in MHz.
pub fn place(
    module: &mut Value,
    chip: &Chip,
    clocks: &[(&str, f64)],
    seed: u64,
    tell: &mut dyn FnMut(Phase),
) -> Result<Placement, PlaceError> {
    let period = |&(name, megahertz): &(&str, f64)| {
        let net = module["netnames"][name]["bits"][0].as_u64()?;
        Some((net, (1000.0 / megahertz) as f32))
    };
    let periods: HashMap<u64, f32> = clocks.iter().filter_map(period).collect();
    let mut rng = Rng::with_seed(seed);

    let cells = cell::read(module, &periods)?;
    let design = Design::new(&cells);
    let is_short = |site| design.wanting(site).count() > chip.sites(site).len();
    if is_short(Site::BlockRam) || is_short(Site::Multiplier) {
        return Err(PlaceError::NoRoom);
    }
    let mut timing = Timing::new(&cells, &design);
    let mut spreader = Spreader::new(chip, &design, &mut rng);
    let steps = MOST_STEPS.min(200 + cells.len());
    for step in 0..steps {
        let progress = step as f32 / steps as f32;
        tell(Phase::Spreading(progress));
        spreader.step(step, progress, &mut timing);
    }

    let positions = spreader.positions();
    let named = |(cell, &unit): (&Cell, _)| (cell.name.to_owned(), positions[unit as usize]);
    let mut by_name = HashMap::<_, _>::from_iter(cells.iter().zip(&design.unit_of).map(named));
    let copies = copies::plan(&cells, &design, &timing, &positions);
    by_name.extend(copies::make(module, copies));
    let cells = cell::read(module, &periods)?;
    let design = Design::new(&cells);
    let positions = Vec::from_iter(
        design
            .units
            .iter()
            .map(|it| by_name[cells[it.cells[0].0].name]),
    );

    let mut timing = Timing::new(&cells, &design);
    timing.analyse(|unit| positions[unit as usize], 1.0);
    timing.reweigh(1.0);
    let layout = legalise::all(chip, &design, &positions)?;
    let layout = refine(layout, timing.clone(), rng, tell);

    let longest = timing.analyse(|unit| layout.at[unit as usize].coordinates(), 1.0);
    // If the clock is out of reach, the paths still need be no faster than the slowest.
    let at_risk = timing.at_risk(
        DETOUR,
        periods.values().copied().fold(0.95 * longest, f32::max) - MARGIN,
    );
    let mut urgent = HashSet::new();
    for (cell, &unit) in cells.iter().zip(&design.unit_of) {
        let inputs = cell
            .inputs
            .iter()
            .filter(|pin| at_risk.contains(&(pin.1, unit)));
        urgent.extend(inputs.map(|pin| (cell.name.to_owned(), pin.0.to_owned())));
    }
    for (name, site) in layout.sites(&cells) {
        module["cells"][name]["attributes"]["BEL"] = site.into();
    }
    Ok(Placement {
        megahertz: 1000.0 / longest,
        urgent,
    })
}

/// Gives the fastest layout of the last rounds.
fn refine<'a>(
    layout: Layout<'a>,
    mut timing: Timing,
    rng: Rng,
    tell: &mut dyn FnMut(Phase),
) -> Layout<'a> {
    let rounds = MOST_ROUNDS.min(10 + layout.at.len() / 20);
    let (mut best, mut judge) = ((layout.clone(), f32::INFINITY), timing.clone());
    let mut annealer = Annealer::new(layout, rng);
    for round in 0..rounds {
        let progress = round as f32 / rounds as f32;
        tell(Phase::Refining(progress));
        annealer.round(between(TEMPERATURES, progress), &mut timing);
        let layout = &annealer.layout;
        let longest = judge.analyse(|unit| layout.at[unit as usize].coordinates(), 1.0);
        if progress > 0.7 && longest <= best.1 {
            best = (layout.clone(), longest);
        }
    }
    best.0
}
