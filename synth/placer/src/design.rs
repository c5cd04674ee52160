//! Groups the cells into the units that the placer moves.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::cell::{Cell, Kind, NetId};
use crate::chip::{Point, Site};
use crate::tile::{Needs, Seating, Shape};

pub(crate) type UnitId = u32;

/// Cells that are always in one tile.
pub(crate) struct Unit {
    /// Each with its slot, counted from the unit's first.
    pub cells: Vec<(usize, u8)>,
    pub home: Home,
    /// The units of its carry chain, which lie from left to right in a row. Any other unit is alone in this.
    pub chain: Range<UnitId>,
    /// The nets that join it to other units.
    pub reads: Vec<NetId>,
    pub drives: Vec<NetId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Any(Site),
    Fixed(Point),
}

pub(crate) struct Design {
    /// In the order of their shapes.
    pub units: Vec<Unit>,
    /// By unit. They are apart from the rest because annealing reads them so often.
    pub needs: Vec<Needs>,
    /// The units of each net, with its driver first. Empty if it needs none of the router's wires.
    pub nets: Vec<Vec<UnitId>>,
    /// By cell.
    pub unit_of: Vec<UnitId>,
}

/// The ports whose wires lead only to a neighbour.
pub fn is_dedicated(port: &str) -> bool {
    matches!(port, "FCI" | "DI" | "WD") || port.starts_with("WAD")
}

impl Design {
    pub fn new(cells: &[Cell]) -> Self {
        let mut chains = Vec::from_iter(chains(cells).into_iter().map(|chain| {
            let units = chain
                .into_iter()
                .map(|members| (needs(cells, &members), members));
            Vec::from_iter(units)
        }));
        chains.sort_by_key(|chain| chain[0].0.shape);
        let mut design = Self {
            units: Vec::new(),
            needs: Vec::new(),
            nets: Vec::new(),
            unit_of: vec![0; cells.len()],
        };
        for chain in chains {
            let first = design.units.len() as UnitId;
            let range = first..first + chain.len() as UnitId;
            for (id, (needs, members)) in range.clone().zip(chain) {
                members
                    .iter()
                    .for_each(|&(cell, _)| design.unit_of[cell] = id);
                design.needs.push(needs);
                design.units.push(Unit {
                    home: match cells[members[0].0].kind {
                        Kind::Fixed(at) => Home::Fixed(at),
                        Kind::BlockRam { .. } => Home::Any(Site::BlockRam),
                        Kind::Multiplier { .. } => Home::Any(Site::Multiplier),
                        _ => Home::Any(Site::Logic),
                    },
                    cells: members,
                    chain: range.clone(),
                    reads: Vec::new(),
                    drives: Vec::new(),
                });
            }
        }
        design.connect(cells);
        design
    }

    fn connect(&mut self, cells: &[Cell]) {
        let pins = cells
            .iter()
            .flat_map(|cell| cell.inputs.iter().chain(&cell.outputs));
        self.nets = vec![Vec::new(); pins.map(|pin| pin.1 as usize + 1).max().unwrap_or(0)];
        for (cell, &unit) in cells.iter().zip(&self.unit_of) {
            (cell.outputs.iter()).for_each(|&(_, net)| self.nets[net as usize] = vec![unit]);
        }
        for (id, unit) in (0..).zip(&mut self.units) {
            for &(port, net) in unit.cells.iter().flat_map(|&(cell, _)| &cells[cell].inputs) {
                let users = &mut self.nets[net as usize];
                let is_new = users.first().is_some_and(|&driver| driver != id);
                if is_new && users.last() != Some(&id) && !is_dedicated(port) {
                    users.push(id);
                    unit.reads.push(net);
                }
            }
        }
        for (net, users) in (0..).zip(&mut self.nets) {
            match users[..] {
                [driver, _, ..] => self.units[driver as usize].drives.push(net),
                _ => users.clear(),
            }
        }
    }

    pub fn ids(&self) -> Range<UnitId> {
        0..self.units.len() as UnitId
    }

    pub fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id as usize]
    }

    /// The units that need a site of this kind.
    pub fn wanting(&self, site: Site) -> impl Iterator<Item = UnitId> {
        self.ids()
            .filter(move |&id| self.unit(id).home == Home::Any(site))
    }
}

/// The cells of one unit, with their slots.
type Members = Vec<(usize, u8)>;

/// Undoes no more than nextpnr's file forgets: which cells its packer tied together.
fn chains(cells: &[Cell]) -> Vec<Vec<Members>> {
    let reader_of = |port| -> HashMap<NetId, usize> {
        let read = |(index, cell): (usize, &Cell)| Some((cell.net(port)?, index));
        cells.iter().enumerate().filter_map(read).collect()
    };
    let (next_bit, register) = (reader_of("FCI"), reader_of("DI"));
    let mut chains = Vec::new();
    let mut rams: BTreeMap<&str, Members> = BTreeMap::new();
    for (index, cell) in cells.iter().enumerate() {
        match cell.kind {
            Kind::Carry if cell.net("FCI").is_none() => {
                let next = |&bit: &usize| next_bit.get(&cells[bit].net("FCO")?).copied();
                let bits = Vec::from_iter(std::iter::successors(Some(index), next));
                let slots = |tile: &[usize]| tile.iter().copied().zip(0..).collect();
                chains.push(bits.chunks(8).map(slots).collect());
            }
            Kind::Carry => {}
            Kind::Register { .. } if cell.net("DI").is_some() => {}
            // Their names end in `$DPRAM_COMB0` to `3`, `$RAMW_BLOCK0` and `1`, and `$RAMW_SLICE`.
            Kind::RamBit | Kind::RamFiller | Kind::RamWriter => {
                let (ram, part) = cell.name.rsplit_once('$').unwrap_or_default();
                let number = part.chars().last().and_then(|it| it.to_digit(4));
                let first = if cell.kind == Kind::RamBit { 0 } else { 4 };
                let slot = first + number.unwrap_or(0) as u8;
                rams.entry(ram).or_default().push((index, slot));
            }
            _ => chains.push(vec![vec![(index, 0)]]),
        }
    }
    chains.extend(rams.into_values().map(|ram| vec![ram]));
    for members in chains.iter_mut().flatten() {
        let behind =
            |&(lut, slot): &(usize, u8)| Some((*register.get(&cells[lut].net("F")?)?, slot));
        members.extend(Vec::from_iter(members.iter().filter_map(behind)));
    }
    chains
}

fn needs(cells: &[Cell], members: &Members) -> Needs {
    let mut taken = Seating::default();
    for &(cell, slot) in members {
        match cells[cell].kind {
            Kind::Register { control, enable } => {
                taken.registers |= 1 << slot;
                taken.control = control;
                taken.enables[usize::from(slot / 2)] = enable;
            }
            Kind::Lut | Kind::Carry | Kind::RamBit | Kind::RamFiller => taken.luts |= 1 << slot,
            _ => {}
        }
    }
    let shape = match (cells[members[0].0].kind, taken.registers) {
        (Kind::Lut, 0) => Shape::Lut,
        (Kind::Lut, _) => Shape::Pair,
        (Kind::Register { .. }, _) => Shape::Register,
        _ => Shape::Rigid,
    };
    Needs { shape, taken }
}
