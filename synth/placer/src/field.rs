//! Pushes units apart as if they were electric charges, and the sites were opposite ones.
//!
//! The method is that of ePlace (Lu and others, 2015). The field leads from where too many units want
//! one kind of site to where some are free, however far that is.

use std::f32::consts::PI;

use crate::chip::{Chip, Point};

/// One direction of the field's grid, with the cosine transform along it.
struct Axis {
    bins: usize,
    /// Row `k` is the cosine with `k` half waves across the chip, scaled to length 1.
    waves: Vec<f32>,
    transposed: Vec<f32>,
}

impl Axis {
    fn new(bins: usize) -> Self {
        let wave = |k: usize, bin: usize| {
            let scale = (if k == 0 { 1.0 } else { 2.0 } / bins as f32).sqrt();
            scale * (PI * k as f32 * (bin as f32 + 0.5) / bins as f32).cos()
        };
        let all = 0..bins * bins;
        Self {
            bins,
            waves: all.clone().map(|i| wave(i / bins, i % bins)).collect(),
            transposed: all.map(|i| wave(i % bins, i / bins)).collect(),
        }
    }
}

pub(crate) struct Field {
    /// How many tiles wide and high a bin is.
    pitch: f32,
    axes: [Axis; 2],
    capacity: Vec<f32>,
    mean_capacity: f32,
    load: Vec<f32>,
    /// For each bin: the field across and down, and its stiffness.
    solved: Vec<[f32; 3]>,
}

/// The field at one place.
pub(crate) struct Push {
    /// About how many tiles the units there must move to spread evenly.
    pub tiles: [f32; 2],
    /// How much of that goes when they all move one tile.
    pub stiffness: f32,
}

impl Field {
    /// Each of `sites` has room for one unit of area.
    pub fn new(chip: &Chip, sites: &[Point], pitch: i16) -> Self {
        let axes = [chip.width, chip.height].map(|tiles| Axis::new((tiles / pitch + 1) as usize));
        let bins = axes[0].bins * axes[1].bins;
        let mut field = Self {
            pitch: pitch.into(),
            axes,
            capacity: vec![0.0; bins],
            mean_capacity: sites.len() as f32 / bins as f32,
            load: vec![0.0; bins],
            solved: vec![[0.0; 3]; bins],
        };
        sites
            .iter()
            .for_each(|site| field.add(site.coordinates(), 1.0));
        std::mem::swap(&mut field.capacity, &mut field.load);
        field
    }

    /// The four bins around a place, and the share of each.
    fn around(&self, position: [f32; 2]) -> [(usize, f32); 4] {
        let [(x, right), (y, lower)] = [0, 1].map(|axis| {
            let last = (self.axes[axis].bins - 1) as f32;
            let place = ((position[axis] + 0.5) / self.pitch - 0.5).clamp(0.0, last - 0.001);
            (place as usize, place - (place as usize) as f32)
        });
        let (bin, row) = (y * self.axes[0].bins + x, self.axes[0].bins);
        [
            (bin, (1.0 - right) * (1.0 - lower)),
            (bin + 1, right * (1.0 - lower)),
            (bin + row, (1.0 - right) * lower),
            (bin + row + 1, right * lower),
        ]
    }

    pub fn add(&mut self, position: [f32; 2], area: f32) {
        for (bin, share) in self.around(position) {
            self.load[bin] += area * share;
        }
    }

    /// Solves Poisson's equation for what has been added since the last time.
    pub fn solve(&mut self) {
        let [across, down] = &self.axes;
        let (width, height) = (across.bins, down.bins);
        let excess = self.load.iter().zip(&self.capacity);
        let charge = Vec::from_iter(excess.map(|(load, room)| (load - room) / self.mean_capacity));
        let mut waves = product(
            &product(&down.waves, &charge, width),
            &across.transposed,
            width,
        );
        for (index, wave) in waves.iter_mut().enumerate() {
            let frequency = |k: usize, bins: usize| PI * k as f32 / (bins as f32 * self.pitch);
            let square =
                frequency(index % width, width).powi(2) + frequency(index / width, height).powi(2);
            *wave = if index == 0 { 0.0 } else { *wave / square };
        }
        let potential = product(
            &product(&down.transposed, &waves, width),
            &across.waves,
            width,
        );
        for (bin, solved) in self.solved.iter_mut().enumerate() {
            let slope = |place: usize, bins: usize, stride: usize| {
                let before = bin - if place > 0 { stride } else { 0 };
                let after = bin + if place + 1 < bins { stride } else { 0 };
                (potential[before] - potential[after]) / (2.0 * self.pitch)
            };
            let stiffness = (self.load[bin].max(self.capacity[bin]) / self.mean_capacity).max(1.0);
            *solved = [
                slope(bin % width, width, 1),
                slope(bin / width, height, width),
                stiffness,
            ];
        }
        self.load.fill(0.0);
    }

    pub fn push(&self, position: [f32; 2]) -> Push {
        let mut sum = [0.0; 3];
        for (bin, share) in self.around(position) {
            (sum.iter_mut().zip(self.solved[bin])).for_each(|(sum, value)| *sum += share * value);
        }
        Push {
            tiles: [sum[0], sum[1]],
            stiffness: sum[2],
        }
    }
}

/// The product of two matrices, of which the second has `width` columns.
fn product(left: &[f32], right: &[f32], width: usize) -> Vec<f32> {
    let inner = right.len() / width;
    let mut result = vec![0.0; left.len() / inner * width];
    for (sums, factors) in result.chunks_mut(width).zip(left.chunks(inner)) {
        for (factor, row) in factors.iter().zip(right.chunks(width)) {
            (sums.iter_mut().zip(row)).for_each(|(sum, value)| *sum += factor * value);
        }
    }
    result
}
