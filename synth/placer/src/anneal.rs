//! Simulated annealing: tries small changes at random, and keeps those that cost little enough.
//!
//! The *temperature* is the cost that a change may typically add. It falls from round to round.

use arrayvec::ArrayVec;
use fastrand::Rng;

use crate::chip::{Grid, Point, Site};
use crate::cost::Cost;
use crate::design::UnitId;
use crate::layout::Layout;
use crate::tile::Shape;
use crate::timing::Timing;

/// A change seldom saves more inputs than this, so one whose links cost that much too much is dropped early.
const MOST_SAVED: f32 = 4.0;

/// How many changes a round tries for each unit.
const TRIES: usize = 8;

/// The most tiles in a row that move together.
const LONGEST_RUN: usize = 20;

/// Where the members of each tile go.
type Shuffle = ArrayVec<(Point, Point), { 2 * LONGEST_RUN }>;

pub(crate) struct Annealer<'a> {
    pub layout: Layout<'a>,
    cost: Cost,
    sites: Grid<Option<Site>>,
    /// [`Cost::inputs`] of each tile.
    inputs: Grid<f32>,
    temperature: f32,
    rng: Rng,
}

impl<'a> Annealer<'a> {
    pub fn new(layout: Layout<'a>, rng: Rng) -> Self {
        let mut cost = Cost::new(&layout);
        Self {
            sites: layout.chip.grid(|at| layout.chip.site(at)),
            inputs: layout
                .chip
                .grid(|at| cost.inputs(&layout, &layout.members[at])),
            layout,
            cost,
            temperature: 0.0,
            rng,
        }
    }

    /// Goes over the chip tile by tile, which keeps the data that it reads in the processor's cache.
    pub fn round(&mut self, temperature: f32, timing: &mut Timing) {
        timing.analyse(|unit| self.layout.at[unit as usize].coordinates(), 0.3);
        timing.reweigh(0.15);
        self.cost.reprice(&self.layout, timing);
        self.temperature = temperature;
        let mut tiles = Vec::from_iter(self.layout.chip.points());
        if self.rng.bool() {
            tiles.reverse();
        }
        for tile in tiles {
            for _ in 0..TRIES * self.layout.members[tile].len() {
                let Some(&unit) = self.rng.choice(&self.layout.members[tile]) else {
                    break;
                };
                match self.layout.design.needs[unit as usize].shape {
                    Shape::Rigid if self.rng.u8(..4) == 0 => self.try_tiles(unit),
                    Shape::Rigid => None,
                    _ => self.try_unit(unit),
                };
            }
        }
    }

    /// The most that the next change may cost.
    fn allowance(&mut self) -> f32 {
        -self.temperature * (1.0 - self.rng.f32()).ln()
    }

    /// Another tile of the same kind, near the unit or near one that it has a link to.
    fn target(&mut self, unit: UnitId) -> Option<Point> {
        let from = self.layout.at[unit as usize];
        let (centre, reach) = match (self.sites[from], self.rng.u8(..8)) {
            (Some(Site::Logic), choice @ 0..4) => {
                let link = self.rng.choice(&self.cost.links[unit as usize])?;
                (self.layout.at[link.other as usize], i16::from(choice / 3))
            }
            (Some(Site::Logic), choice) => (from, i16::from(choice / 6) + 1),
            _ => (
                from.moved(0, 12 * self.rng.i16(-2..=2) * self.rng.i16(0..2)),
                9,
            ),
        };
        let across = self.rng.i16(-reach..=reach);
        let down = if reach < 9 {
            self.rng.i16(-reach..=reach)
        } else {
            0
        };
        let to = self.layout.chip.clamped(centre.moved(across, down));
        (to != from && self.sites[to] == self.sites[from]).then_some(to)
    }

    /// Moves a unit to another tile, perhaps in exchange for one that is there.
    fn try_unit(&mut self, unit: UnitId) -> Option<()> {
        let (from, to) = (self.layout.at[unit as usize], self.target(unit)?);
        let needs = |unit: UnitId| &self.layout.design.needs[unit as usize];
        let is_rival = |other: &UnitId| {
            let (own, other) = (&needs(unit).taken, needs(*other));
            other.shape != Shape::Rigid
                && own.luts & other.taken.luts | own.registers & other.taken.registers != 0
        };
        let rivals: crate::layout::Members = self.layout.members[to]
            .iter()
            .copied()
            .filter(is_rival)
            .collect();
        let rival = rivals
            .get(self.rng.usize(..rivals.len().max(8) + 1))
            .copied();

        let after = |other: UnitId| match other {
            _ if other == unit => to,
            _ if Some(other) == rival => from,
            _ => self.layout.at[other as usize],
        };
        let moving = |unit| self.cost.of_moving(unit, &self.layout.at, after);
        let links = moving(unit) + rival.map_or(0.0, moving);
        let left = self.allowance() - links;
        if left < -MOST_SAVED {
            return None;
        }
        let at_to = self.layout.exchanged(to, rival, Some(unit))?;
        let at_from = self.layout.exchanged(from, Some(unit), rival)?;
        let changed = [(from, at_from), (to, at_to)];
        let inputs = changed
            .each_ref()
            .map(|(_, members)| self.cost.inputs(&self.layout, members));
        let rise = |tile: Point, inputs: f32| self.cost.price(tile) * (inputs - self.inputs[tile]);
        if rise(from, inputs[0]) + rise(to, inputs[1]) > left {
            return None;
        }
        for ((tile, members), inputs) in changed.into_iter().zip(inputs) {
            self.layout.fill(tile, members);
            self.inputs[tile] = inputs;
        }
        Some(())
    }

    /// Moves a carry chain, a RAM or a multiplier together with all that shares its tiles.
    fn try_tiles(&mut self, unit: UnitId) -> Option<()> {
        let to = self.target(unit)?;
        let shuffle = self.shuffle(unit, to)?;
        let allowance = self.allowance();
        let after = |other: UnitId| {
            let at = self.layout.at[other as usize];
            shuffle
                .iter()
                .find(|step| step.0 == at)
                .map_or(at, |step| step.1)
        };
        let rise = |&(from, to): &(Point, Point)| {
            let moving = |&unit: &UnitId| self.cost.of_moving(unit, &self.layout.at, after);
            let links: f32 = self.layout.members[from].iter().map(moving).sum();
            links + self.inputs[from] * (self.cost.price(to) - self.cost.price(from))
        };
        if shuffle.iter().map(rise).sum::<f32>() > allowance {
            return None;
        }
        let lift = |&(from, to): &(Point, Point)| {
            (to, self.layout.members[from].clone(), self.inputs[from])
        };
        for (tile, members, inputs) in Vec::from_iter(shuffle.iter().map(lift)) {
            self.layout.fill(tile, members);
            self.inputs[tile] = inputs;
        }
        Some(())
    }

    /// A way to bring a unit's tile to `to` that breaks no chain.
    fn shuffle(&self, unit: UnitId, to: Point) -> Option<Shuffle> {
        let from = self.layout.at[unit as usize];
        let is_tied_left = |tile: Point| {
            let first = self.layout.members[tile].first();
            first.is_some_and(|&unit| self.layout.design.unit(unit).chain.start != unit)
        };
        // The run grows until both rows can be cut at both of its ends.
        let is_cut = |offset: i16| {
            let tiles = [from, to].map(|tile| self.layout.chip.clamped(tile.moved(offset, 0)));
            !tiles.into_iter().any(is_tied_left)
        };
        let start = (-(LONGEST_RUN as i16)..=0)
            .rev()
            .find(|&offset| is_cut(offset))?;
        let end = (1..=start + LONGEST_RUN as i16).find(|&offset| is_cut(offset))?;
        let shift = to.x - from.x;
        let mut shuffle = Shuffle::new();
        if from.y == to.y && shift.abs() < end - start {
            // The runs overlap, so the tiles in the way go round to the other end.
            let (first, length) = (
                from.moved(start + shift.min(0), 0),
                end - start + shift.abs(),
            );
            let step = |index| {
                (
                    first.moved(index, 0),
                    first.moved((index + shift).rem_euclid(length), 0),
                )
            };
            shuffle.extend((0..length).map(step));
        } else {
            for offset in start..end {
                let (a, b) = (from.moved(offset, 0), to.moved(offset, 0));
                shuffle.extend([(a, b), (b, a)]);
            }
        }
        let is_alike = |&(tile, _): &(Point, Point)| {
            self.sites[self.layout.chip.clamped(tile)] == self.sites[from]
        };
        shuffle.iter().all(is_alike).then_some(shuffle)
    }
}
