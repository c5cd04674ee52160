//! Global placement: finds roughly where each unit belongs, with no regard yet for whole tiles.
//!
//! All units start in the middle. Nets pull them together, and a [`Field`] for each kind of site pushes them
//! apart. The push starts faint and grows, so the largest parts of the design find their places first.

use fastrand::Rng;

use crate::chip::{Chip, Point, Site};
use crate::delays::PER_TILE;
use crate::design::{Design, Home, UnitId};
use crate::field::Field;
use crate::timing::Timing;
use crate::wiring::{self, WIRES_PER_TILE};
use crate::{between, legalise};

/// A net with more units than this reaches everywhere, wherever they are.
const LARGEST_NET: usize = 1000;

/// At the start and at the end: how hard the fields push, and how many tiles deep the edge of a net's box is.
const PRESSURE: [f32; 2] = [6e-5, 1.5];
const BLUR: [f32; 2] = [8.0, 0.7];

/// The share of its speed that a body keeps from step to step.
const MOMENTUM: f32 = 0.96;

/// A tile has eight of each, but its rules seldom let all be used.
const LUTS_PER_TILE: f32 = 7.6;
const REGISTERS_PER_TILE: f32 = 6.0;

/// Units get more room where more than this share of the wires is wanted.
const CROWDED: f32 = 0.65;

/// The share of a site that a unit takes.
type Area<'a> = &'a dyn Fn(UnitId) -> f32;

/// One kind of site, and what competes for it.
struct Resource {
    site: Site,
    field: Field,
    sites: f32,
    /// The units, each with the share of a site that it takes.
    users: Vec<(UnitId, f32)>,
    /// Idle charges, which take the room that the units leave so that those need not spread into it.
    fillers: Vec<Body>,
}

#[derive(Clone, Copy, Default)]
struct Body {
    position: [f32; 2],
    velocity: [f32; 2],
}

/// The sum of the forces on a body, and of how fast each changes as the body moves.
#[derive(Clone, Copy, Default)]
struct Force {
    pull: [f32; 2],
    stiffness: [f32; 2],
}

impl Force {
    fn add(&mut self, axis: usize, pull: f32, stiffness: f32) {
        self.pull[axis] += pull;
        self.stiffness[axis] += stiffness;
    }
}

impl Body {
    /// A step of Nesterov's method. The position is always the one that looks ahead.
    fn step(&mut self, force: &Force, chip: &Chip) {
        for (axis, size) in [chip.width, chip.height].into_iter().enumerate() {
            let step = (0.5 * force.pull[axis] / (force.stiffness[axis] + 1e-9)).clamp(-1.0, 1.0);
            self.velocity[axis] = MOMENTUM * self.velocity[axis] + step;
            let moved = self.position[axis] + MOMENTUM * self.velocity[axis] + step;
            self.position[axis] = moved.clamp(1.5, f32::from(size) - 2.5);
            if self.position[axis] != moved {
                self.velocity[axis] = 0.0;
            }
        }
    }
}

pub(crate) struct Spreader<'a> {
    chip: &'a Chip,
    design: &'a Design,
    /// The first is the LUTs.
    resources: Vec<Resource>,
    bodies: Vec<Body>,
    forces: Vec<Force>,
    /// By unit: the room that it takes beyond its LUTs, because the wires around it are crowded.
    padding: Vec<f32>,
    has_settled_blocks: bool,
}

impl<'a> Spreader<'a> {
    pub fn new(chip: &'a Chip, design: &'a Design, rng: &mut Rng) -> Self {
        let count = |slots: u8| slots.count_ones() as f32;
        let taken = |unit: UnitId| design.needs[unit as usize].taken;
        let kinds: [(Site, i16, Area); 4] = [
            (Site::Logic, 2, &|unit| {
                count(taken(unit).luts) / LUTS_PER_TILE
            }),
            (Site::Logic, 2, &|unit| {
                count(taken(unit).registers) / REGISTERS_PER_TILE
            }),
            (Site::BlockRam, 4, &|_| 1.0),
            (Site::Multiplier, 4, &|_| 1.0),
        ];
        let mut jitter = |at: [f32; 2]| Body {
            position: at.map(|place| place + rng.f32() - 0.5),
            velocity: [0.0; 2],
        };
        let resource = |(site, pitch, area): (Site, i16, Area)| {
            let sites = chip.sites(site);
            Resource {
                site,
                field: Field::new(chip, &sites, pitch),
                sites: sites.len() as f32,
                users: design
                    .wanting(site)
                    .map(|unit| (unit, area(unit)))
                    .collect(),
                fillers: sites
                    .iter()
                    .map(|site| jitter(site.coordinates()))
                    .collect(),
            }
        };
        let resources = kinds.map(resource).into();
        let middle = [chip.width, chip.height].map(|size| f32::from(size) / 2.0);
        let body = |unit: UnitId| match design.unit(unit).home {
            Home::Fixed(at) => Body {
                position: at.coordinates(),
                ..Body::default()
            },
            Home::Any(_) => jitter(middle),
        };
        Self {
            chip,
            design,
            resources,
            bodies: design.ids().map(body).collect(),
            forces: vec![Force::default(); design.units.len()],
            padding: vec![0.0; design.units.len()],
            has_settled_blocks: false,
        }
    }

    /// Takes step `number`, at which `progress` of the whole has been made.
    pub fn step(&mut self, number: usize, progress: f32, timing: &mut Timing) {
        if progress > 0.2 && number.is_multiple_of(8) {
            timing.analyse(|unit| self.bodies[unit as usize].position, 0.5);
            timing.reweigh(0.1);
        }
        if progress > 0.5 && number.is_multiple_of(25) {
            self.pad();
        }
        if progress > 0.65 && !self.has_settled_blocks {
            self.settle_blocks();
        }
        self.forces.fill(Force::default());
        self.pull_nets(between(BLUR, progress));
        self.pull_urgent(timing);
        self.push_apart(between(PRESSURE, progress));
        self.move_units();
    }

    pub fn positions(&self) -> Vec<[f32; 2]> {
        self.bodies.iter().map(|body| body.position).collect()
    }

    fn tiles(&self) -> Vec<Point> {
        let tile = |body: &Body| self.chip.clamped(Point::nearest(body.position));
        self.bodies.iter().map(tile).collect()
    }

    /// Each net pulls at the edges of the box around it. `blur` is how many tiles deep an edge is.
    fn pull_nets(&mut self, blur: f32) {
        let mut shares = Vec::new();
        for net in self
            .design
            .nets
            .iter()
            .filter(|net| (2..LARGEST_NET).contains(&net.len()))
        {
            // A tree that joins many units is longer than half the way round their box.
            let weight = WIRES_PER_TILE * (0.45 * (net.len() as f32).sqrt()).max(1.0);
            for axis in 0..2 {
                let place = |&unit: &UnitId| self.bodies[unit as usize].position[axis];
                let first = place(&net[0]);
                let (mut high, mut low) = (0.0, 0.0);
                shares.clear();
                for unit in net {
                    let up = ((place(unit) - first) / blur).clamp(-80.0, 80.0).exp();
                    (high, low) = (high + up, low + 1.0 / up);
                    shares.push(up);
                }
                let inner = 2.0 / net.len() as f32;
                for (&unit, up) in net.iter().zip(&shares) {
                    let (of_high, of_low) = (up / high, 1.0 / (up * low));
                    let stiffness = (of_high + of_low + inner).min(1.0) / blur;
                    self.forces[unit as usize].add(
                        axis,
                        weight * (of_low - of_high),
                        weight * stiffness,
                    );
                }
            }
        }
    }

    fn pull_urgent(&mut self, timing: &Timing) {
        for arc in timing
            .arcs
            .iter()
            .filter(|arc| arc.urgency > 0.05 && arc.ends[0] != arc.ends[1])
        {
            let [from, to] = arc.ends.map(|unit| unit as usize);
            for axis in 0..2 {
                let gap = self.bodies[to].position[axis] - self.bodies[from].position[axis];
                let stiffness = 1.2 * PER_TILE * arc.urgency / (gap * gap + 2.0).sqrt();
                self.forces[from].add(axis, stiffness * gap, stiffness);
                self.forces[to].add(axis, -stiffness * gap, stiffness);
            }
        }
    }

    fn push_apart(&mut self, pressure: f32) {
        for (index, resource) in self.resources.iter_mut().enumerate() {
            let Resource {
                site,
                field,
                sites,
                users,
                fillers,
            } = resource;
            if *site != Site::Logic && self.has_settled_blocks {
                continue;
            }
            let padding = |unit: UnitId| {
                if index == 0 {
                    self.padding[unit as usize]
                } else {
                    0.0
                }
            };
            let areas = users
                .iter()
                .map(|&(unit, area)| (unit as usize, area + padding(unit)));
            let areas = areas.filter(|&(_, area)| area > 0.0);
            let wanted: f32 = areas.clone().map(|(_, area)| area).sum();
            let squeeze = (*sites / wanted).min(1.0);
            for (unit, area) in areas.clone() {
                field.add(self.bodies[unit].position, squeeze * area);
            }
            let filling = (1.0 - wanted / *sites).max(0.0);
            fillers
                .iter()
                .for_each(|filler| field.add(filler.position, filling));
            field.solve();

            // Far more nets pull at a block RAM or a multiplier than at a tile of logic.
            let strength = pressure * if *site == Site::Logic { 8.0 } else { 60.0 };
            let push = |force: &mut Force, position, charge: f32| {
                let push = field.push(position);
                (0..2).for_each(|axis| {
                    force.add(axis, charge * push.tiles[axis], charge * push.stiffness)
                });
            };
            for (unit, area) in areas {
                push(
                    &mut self.forces[unit],
                    self.bodies[unit].position,
                    strength * area,
                );
            }
            for filler in fillers {
                let mut force = Force::default();
                push(&mut force, filler.position, 1.0);
                filler.step(&force, self.chip);
            }
        }
    }

    /// The units of a carry chain move as one.
    fn move_units(&mut self) {
        for (id, unit) in self.design.units.iter().enumerate() {
            let is_free = match unit.home {
                Home::Any(site) => site == Site::Logic || !self.has_settled_blocks,
                Home::Fixed(_) => false,
            };
            if id != unit.chain.start as usize {
                let [x, y] = self.bodies[id - 1].position;
                self.bodies[id].position = [x + 1.0, y];
            } else if is_free {
                let mut sum = Force::default();
                for force in &self.forces[id..unit.chain.end as usize] {
                    (0..2).for_each(|axis| sum.add(axis, force.pull[axis], force.stiffness[axis]));
                }
                self.bodies[id].step(&sum, self.chip);
            }
        }
    }

    /// Block RAMs and multipliers take their sites early, so that the logic can gather round them.
    fn settle_blocks(&mut self) {
        for site in [Site::BlockRam, Site::Multiplier] {
            for (unit, at) in legalise::blocks(self.chip, self.design, site, &self.positions()) {
                self.bodies[unit as usize].position = at.coordinates();
            }
        }
        self.has_settled_blocks = true;
    }

    /// Gives more room to the units where the wires are crowded, as far as the chip has any.
    fn pad(&mut self) {
        let at = self.tiles();
        let crowding = wiring::crowding(self.chip, &wiring::branches(self.design, &at), &at);
        let luts = &self.resources[0];
        for &(id, _) in &luts.users {
            let (unit, padding) = (self.design.unit(id), &mut self.padding[id as usize]);
            let pins = (unit.reads.len() + unit.drives.len()) as f32;
            let excess = (crowding[at[id as usize]] - CROWDED).min(0.3);
            *padding = (*padding + 0.01 * pins * excess).max(0.0);
        }
        let spare = (luts.sites - luts.users.iter().map(|user| user.1).sum::<f32>()).max(0.0);
        let wanted: f32 = self.padding.iter().sum();
        if wanted > spare {
            self.padding
                .iter_mut()
                .for_each(|padding| *padding *= spare / wanted);
        }
    }
}
