//! Where an ECP5 has its logic, its block RAMs and its multipliers.

use std::ops::{Index, IndexMut};

/// A tile's column and row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point {
    pub x: i16,
    pub y: i16,
}

impl Point {
    pub fn moved(self, dx: i16, dy: i16) -> Self {
        let (x, y) = (self.x + dx, self.y + dy);
        Self { x, y }
    }

    pub fn distance(self, other: Self) -> u16 {
        self.x.abs_diff(other.x) + self.y.abs_diff(other.y)
    }

    pub fn nearest([x, y]: [f32; 2]) -> Self {
        let (x, y) = (x.round() as i16, y.round() as i16);
        Self { x, y }
    }

    pub fn coordinates(self) -> [f32; 2] {
        [self.x.into(), self.y.into()]
    }
}

/// What a tile can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Site {
    /// Four slices, each of two LUTs and two flip-flops.
    Logic,
    BlockRam,
    Multiplier,
}

/// One size of ECP5. Block RAMs and multipliers take whole rows, in groups of four.
#[derive(Debug, PartialEq, Eq)]
pub struct Chip {
    pub(crate) width: i16,
    pub(crate) height: i16,
    /// The first column of each group.
    groups: &'static [i16],
    ram_rows: &'static [i16],
    multiplier_rows: &'static [i16],
}

/// The pins and their registers take this many tiles along each edge.
const BORDER: i16 = 2;

impl Chip {
    /// The 25F, which is also sold as the 12F.
    pub const SIZE_25: Self = Self {
        width: 73,
        height: 51,
        groups: &[4, 13, 22, 33, 42, 51, 60],
        ram_rows: &[25, 37],
        multiplier_rows: &[13],
    };
    /// The 45F.
    pub const SIZE_45: Self = Self {
        width: 91,
        height: 72,
        groups: &[4, 13, 22, 31, 42, 51, 60, 69, 78],
        ram_rows: &[10, 34, 58],
        multiplier_rows: &[22, 46],
    };
    /// The 85F.
    pub const SIZE_85: Self = Self {
        width: 127,
        height: 96,
        groups: &[4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114],
        ram_rows: &[22, 46, 70, 82],
        multiplier_rows: &[10, 34, 58],
    };

    /// How many LUTs, block RAMs and multipliers it has.
    pub fn capacity(&self) -> [u32; 3] {
        let count = |site| self.sites(site).len() as u32;
        let tiles = count(Site::Logic);
        [8 * tiles, count(Site::BlockRam), count(Site::Multiplier)]
    }

    pub(crate) fn site(&self, at: Point) -> Option<Site> {
        let is_inside = |place, size| (BORDER..size - BORDER).contains(&place);
        if !is_inside(at.x, self.width) || !is_inside(at.y, self.height) {
            None
        } else if self.ram_rows.contains(&at.y) {
            matches!(self.in_group(at), Some(0 | 2 | 4 | 6)).then_some(Site::BlockRam)
        } else if self.multiplier_rows.contains(&at.y) {
            matches!(self.in_group(at), Some(0 | 1 | 4 | 5)).then_some(Site::Multiplier)
        } else {
            Some(Site::Logic)
        }
    }

    /// How far right of its group's first column a tile is.
    pub(crate) fn in_group(&self, at: Point) -> Option<i16> {
        let start = self.groups.iter().rfind(|&&start| start <= at.x)?;
        Some(at.x - start)
    }

    /// Row by row.
    pub(crate) fn points(&self) -> impl Iterator<Item = Point> + use<> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| Point { x, y }))
    }

    pub(crate) fn sites(&self, site: Site) -> Vec<Point> {
        Vec::from_iter(self.points().filter(|&at| self.site(at) == Some(site)))
    }

    pub(crate) fn grid<T>(&self, value: impl FnMut(Point) -> T) -> Grid<T> {
        Grid {
            width: self.width as usize,
            values: self.points().map(value).collect(),
        }
    }

    /// The nearest tile of the chip.
    pub(crate) fn clamped(&self, at: Point) -> Point {
        let x = at.x.clamp(0, self.width - 1);
        let y = at.y.clamp(0, self.height - 1);
        Point { x, y }
    }
}

/// A value for each tile.
#[derive(Clone)]
pub(crate) struct Grid<T> {
    width: usize,
    pub values: Vec<T>,
}

impl<T> Index<Point> for Grid<T> {
    type Output = T;

    fn index(&self, at: Point) -> &T {
        &self.values[at.y as usize * self.width + at.x as usize]
    }
}

impl<T> IndexMut<Point> for Grid<T> {
    fn index_mut(&mut self, at: Point) -> &mut T {
        &mut self.values[at.y as usize * self.width + at.x as usize]
    }
}
