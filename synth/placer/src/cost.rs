//! What a placement costs, in wires. The prices hold for one round of annealing.

use crate::chip::{Grid, Point};
use crate::delays::wire_span;
use crate::design::UnitId;
use crate::layout::Layout;
use crate::timing::Timing;
use crate::wiring::{self, Sums, WIRES_PER_TILE};

/// Wires get dearer where more than this share of them is wanted, by `SURCHARGE` times the excess.
const CROWDED: f32 = 0.55;
const SURCHARGE: f32 = 6.0;

/// The router has no trouble in leading this many signals into one tile.
const EASY_INPUTS: u32 = 18;

/// A reason for one unit to be near another.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub other: UnitId,
    per_tile: f32,
    per_nanosecond: f32,
}

pub(crate) struct Cost {
    /// By unit.
    pub links: Vec<Vec<Link>>,
    /// What a wire costs at each tile. It rises for as long as the wires there are crowded.
    prices: Grid<f32>,
    /// By net: the last count of a tile's inputs that met it.
    seen: Vec<u32>,
    counts: u32,
}

impl Cost {
    pub fn new(layout: &Layout) -> Self {
        Self {
            links: vec![Vec::new(); layout.at.len()],
            prices: layout.chip.grid(|_| 1.0),
            seen: vec![0; layout.design.nets.len()],
            counts: 0,
        }
    }

    pub fn reprice(&mut self, layout: &Layout, timing: &Timing) {
        let Layout {
            chip, design, at, ..
        } = layout;
        let branches = wiring::branches(design, at);
        let crowding = wiring::crowding(chip, &branches, at);
        for (price, share) in self.prices.values.iter_mut().zip(&crowding.values) {
            let wanted = 1.0 + SURCHARGE * (share - CROWDED).max(0.0);
            *price += 0.1 * (wanted - *price);
        }
        let prices = Sums::new(chip, chip.grid(|tile| self.prices[tile].into()));

        self.links.iter_mut().for_each(Vec::clear);
        let mut join = |[a, b]: [UnitId; 2], per_tile: f32, per_nanosecond: f32| {
            for (unit, other) in [(a, b), (b, a)] {
                self.links[unit as usize].push(Link {
                    other,
                    per_tile,
                    per_nanosecond,
                });
            }
        };
        for ends in branches {
            let [from, to] = ends.map(|unit| at[unit as usize]);
            join(ends, WIRES_PER_TILE * prices.mean(from, to), 0.0);
        }
        for arc in timing
            .arcs
            .iter()
            .filter(|arc| arc.urgency > 0.1 && arc.ends[0] != arc.ends[1])
        {
            join(arc.ends, 0.0, arc.urgency);
        }
        self.seen.fill(0);
        self.counts = 0;
    }

    /// How much dearer a unit's links get when it moves. `after` says where each unit is then.
    pub fn of_moving(&self, unit: UnitId, at: &[Point], after: impl Fn(UnitId) -> Point) -> f32 {
        let (from, to) = (at[unit as usize], after(unit));
        let change = |link: &Link| {
            let (other_from, other_to) = (at[link.other as usize], after(link.other));
            let cost = |a: Point, b: Point| {
                let (across, down) = (f32::from(a.x.abs_diff(b.x)), f32::from(a.y.abs_diff(b.y)));
                link.per_tile * (across + down) + link.per_nanosecond * wire_span(across, down)
            };
            // If both ends move, each counts half.
            let share = if other_from == other_to { 1.0 } else { 0.5 };
            share * (cost(to, other_to) - cost(from, other_from))
        };
        self.links[unit as usize].iter().map(change).sum()
    }

    /// How many wires must lead into a tile with these members. The last few are the hardest to find.
    pub fn inputs(&mut self, layout: &Layout, members: &[UnitId]) -> f32 {
        self.counts += 1;
        let units = members.iter().map(|&unit| layout.design.unit(unit));
        for &net in units.clone().flat_map(|unit| &unit.drives) {
            self.seen[net as usize] = self.counts;
        }
        let mut inputs = 0;
        for unit in units {
            for &net in &unit.reads {
                inputs += u32::from(self.seen[net as usize] != self.counts);
                self.seen[net as usize] = self.counts;
            }
        }
        inputs as f32 + 0.04 * inputs.min(40).saturating_sub(EASY_INPUTS).pow(2) as f32
    }

    pub fn price(&self, tile: Point) -> f32 {
        self.prices[tile]
    }
}
