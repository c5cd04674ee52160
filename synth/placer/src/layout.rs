//! A placement that keeps the chip's rules.

use arrayvec::ArrayVec;

use crate::cell::{Cell, Kind};
use crate::chip::{Chip, Grid, Point};
use crate::design::{Design, Home, UnitId};
use crate::tile::{MOST_MEMBERS, Seating};

/// The units of one tile, in the order of their numbers and so of their shapes.
pub(crate) type Members = ArrayVec<UnitId, MOST_MEMBERS>;

#[derive(Clone)]
pub(crate) struct Layout<'a> {
    pub chip: &'a Chip,
    pub design: &'a Design,
    /// By unit.
    pub at: Vec<Point>,
    /// Fixed units are in none.
    pub members: Grid<Members>,
}

impl<'a> Layout<'a> {
    /// Only the fixed units have their places.
    pub fn new(chip: &'a Chip, design: &'a Design) -> Self {
        let at = design.units.iter().map(|unit| match unit.home {
            Home::Fixed(at) => chip.clamped(at),
            Home::Any(_) => Point::default(),
        });
        Self {
            chip,
            design,
            at: at.collect(),
            members: chip.grid(|_| Members::new()),
        }
    }

    /// A logic tile's members after one has left and one has come, if they can share it.
    pub fn exchanged(
        &self,
        tile: Point,
        leaving: Option<UnitId>,
        mut coming: Option<UnitId>,
    ) -> Option<Members> {
        let (mut members, mut seating) = (Members::new(), Seating::default());
        let mut seat = |unit: UnitId| {
            seating.seat(&self.design.needs[unit as usize])?;
            members.try_push(unit).ok()
        };
        for &unit in self.members[tile]
            .iter()
            .filter(|&&unit| Some(unit) != leaving)
        {
            if let Some(earlier) = coming.take_if(|coming| *coming < unit) {
                seat(earlier)?;
            }
            seat(unit)?;
        }
        coming.map_or(Some(()), seat)?;
        Some(members)
    }

    pub fn fill(&mut self, tile: Point, members: Members) {
        members
            .iter()
            .for_each(|&unit| self.at[unit as usize] = tile);
        self.members[tile] = members;
    }

    /// Each cell that was free to move, with nextpnr's name for its site.
    pub fn sites(&self, cells: &[Cell]) -> Vec<(String, String)> {
        let mut sites = Vec::new();
        for at in self.chip.points() {
            let mut seating = Seating::default();
            for &unit in &self.members[at] {
                let first = seating.seat(&self.design.needs[unit as usize]);
                let first = first.expect("a tile has only members that it can seat");
                for &(cell, slot) in &self.design.unit(unit).cells {
                    let site = self.site_name(cells[cell].kind, at, first + slot);
                    sites.push((
                        cells[cell].name.to_owned(),
                        format!("X{}/Y{}/{site}", at.x, at.y),
                    ));
                }
            }
        }
        sites
    }

    fn site_name(&self, kind: Kind, at: Point, slot: u8) -> String {
        let (slice, half) = (char::from(b'A' + slot / 2), slot % 2);
        let column = self.chip.in_group(at).unwrap_or(0);
        match kind {
            Kind::BlockRam { .. } => format!("EBR{}", column / 2),
            Kind::Multiplier { .. } => format!("MULT18_{column}"),
            Kind::RamWriter => format!("SLICE{slice}.RAMW"),
            Kind::Register { .. } => format!("SLICE{slice}.FF{half}"),
            _ => format!("SLICE{slice}.K{half}"),
        }
    }
}
