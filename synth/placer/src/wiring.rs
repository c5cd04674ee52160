//! Guesses the routes, and from them how crowded the wires will be at each tile.

use crate::chip::{Chip, Grid, Point};
use crate::design::{Design, UnitId};

/// How many more wires a route takes for each tile that it crosses. It takes one to arrive.
pub(crate) const WIRES_PER_TILE: f32 = 0.25;

/// How many wires start in each tile.
const WIRES: f32 = 56.0;

/// The branches of every net's shortest spanning tree.
pub(crate) fn branches(design: &Design, at: &[Point]) -> Vec<[UnitId; 2]> {
    let mut branches = Vec::new();
    // Prim's algorithm. Each unit outside the tree knows its nearest one inside.
    let mut outside = Vec::new();
    for net in &design.nets {
        let Some((&(mut newest), readers)) = net.split_first() else {
            continue;
        };
        outside.extend(
            readers
                .iter()
                .map(|&unit| (unit, at[unit as usize], u16::MAX, newest)),
        );
        while !outside.is_empty() {
            let (from, mut next) = (at[newest as usize], (u16::MAX, 0));
            for (index, (_, to, least, nearest)) in outside.iter_mut().enumerate() {
                if from.distance(*to) <= *least {
                    (*least, *nearest) = (from.distance(*to), newest);
                }
                if *least < next.0 {
                    next = (*least, index);
                }
            }
            let (unit, _, _, nearest) = outside.swap_remove(next.1);
            branches.push([nearest, unit]);
            newest = unit;
        }
    }
    branches
}

/// The share of each tile's wires that the branches take, if each is as likely to run anywhere between its ends.
pub(crate) fn crowding(chip: &Chip, branches: &[[UnitId; 2]], at: &[Point]) -> Grid<f32> {
    // Only the corners of each rectangle are marked, and summing fills it in.
    let mut corners = chip.grid(|_| 0.0_f64);
    for ends in branches {
        let [from, to] = ends.map(|unit| at[unit as usize]);
        let mut fill = |wires: f32, [a, b]: [Point; 2]| {
            let low = chip.clamped(Point {
                x: a.x.min(b.x) - 1,
                y: a.y.min(b.y) - 1,
            });
            let high = chip.clamped(Point {
                x: a.x.max(b.x) + 2,
                y: a.y.max(b.y) + 2,
            });
            let each = f64::from(wires / WIRES) / f64::from((high.x - low.x) * (high.y - low.y));
            corners[low] += each;
            corners[Point { x: high.x, ..low }] -= each;
            corners[Point { x: low.x, ..high }] -= each;
            corners[high] += each;
        };
        if from != to {
            fill(WIRES_PER_TILE * f32::from(from.distance(to)), [from, to]);
            fill(0.3, [from, from]);
            fill(0.7, [to, to]);
        }
    }
    let sums = Sums::new(chip, corners);
    chip.grid(|at| sums.up_to(at) as f32)
}

/// For each tile, the sum of the values that are neither right of it nor below it.
pub(crate) struct Sums(Grid<f64>);

impl Sums {
    pub fn new(chip: &Chip, values: Grid<f64>) -> Self {
        let mut sums = Self(values);
        for at in chip.points() {
            let [left, above, both] =
                [(-1, 0), (0, -1), (-1, -1)].map(|(x, y)| sums.up_to(at.moved(x, y)));
            sums.0[at] += left + above - both;
        }
        sums
    }

    fn up_to(&self, at: Point) -> f64 {
        if at.x < 0 || at.y < 0 {
            0.0
        } else {
            self.0[at]
        }
    }

    /// The mean of the values in the rectangle that has these corners.
    pub fn mean(&self, a: Point, b: Point) -> f32 {
        let low = Point {
            x: a.x.min(b.x) - 1,
            y: a.y.min(b.y) - 1,
        };
        let high = Point {
            x: a.x.max(b.x),
            y: a.y.max(b.y),
        };
        let sides = self.up_to(Point { x: high.x, ..low }) + self.up_to(Point { x: low.x, ..high });
        let area = f64::from((high.x - low.x) * (high.y - low.y));
        ((self.up_to(high) + self.up_to(low) - sides) / area) as f32
    }
}
