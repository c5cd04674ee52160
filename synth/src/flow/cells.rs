//! Reads yosys's netlist, and gives each cell back to a block of the design.
//!
//! Synthesis flattens the design and rebuilds its logic, and the names that yosys then makes up
//! for LUTs often belong to another block. But RAMs keep their names, and so do the wires at
//! registers, RAMs, multipliers and adders. A cell that drives such a wire belongs to the block that
//! the wire starts in. Any other cell goes with the nearest of those that it feeds.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::origins::Origins;
use super::{BlockArea, Resources};

#[derive(Deserialize)]
struct JsonNetlist {
    modules: HashMap<String, JsonModule>,
}

/// Sorted maps make the result the same on every run.
#[derive(Deserialize)]
struct JsonModule {
    cells: BTreeMap<String, JsonCell>,
    netnames: BTreeMap<String, JsonWire>,
}

#[derive(Deserialize)]
struct JsonCell {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    port_directions: BTreeMap<String, Direction>,
    connections: BTreeMap<String, Vec<Bit>>,
}

#[derive(Deserialize)]
struct JsonWire {
    bits: Vec<Bit>,
    #[serde(default)]
    offset: isize,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Input,
    Output,
    Inout,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Bit {
    Net(u32),
    Constant(IgnoredAny),
}

impl JsonCell {
    fn nets(&self, direction: Direction) -> impl Iterator<Item = u32> {
        let ports = self.connections.iter();
        let ports =
            ports.filter(move |(port, _)| self.port_directions.get(*port) == Some(&direction));
        ports
            .flat_map(|(_, bits)| bits)
            .filter_map(|bit| match bit {
                Bit::Net(net) => Some(*net),
                Bit::Constant(_) => None,
            })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Lut,
    Carry,
    Register,
    LutRam,
    BlockRam,
    Multiplier,
    Other,
}

impl Kind {
    fn of(cell: &str) -> Self {
        match cell {
            "LUT4" => Self::Lut,
            "CCU2C" => Self::Carry,
            "TRELLIS_FF" => Self::Register,
            "TRELLIS_DPR16X4" => Self::LutRam,
            "DP16KD" | "PDPW16KD" => Self::BlockRam,
            "MULT18X18D" => Self::Multiplier,
            _ => Self::Other,
        }
    }

    fn cost(self) -> Resources {
        let mut cost = Resources::default();
        match self {
            Self::Lut => cost.luts = 1,
            Self::Carry => cost.luts = 2,
            // Four hold the bits, and the write port takes the place of two more.
            Self::LutRam => cost.luts = 6,
            Self::Register => cost.ffs = 1,
            Self::BlockRam => cost.brams = 1,
            Self::Multiplier => cost.dsps = 1,
            Self::Other => {}
        }
        cost
    }
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub kind: Kind,
    /// Its block's Rust path.
    pub block: String,
    /// The signal of that block that it drives, if the name has survived.
    pub signal: Option<String>,
}

/// The cells of a netlist, by name.
pub(super) struct Cells(HashMap<String, Cell>);

impl Cells {
    pub fn read(json: &[u8], top: &str, origins: &Origins) -> Result<Self, String> {
        let mut netlist: JsonNetlist =
            serde_json::from_slice(json).map_err(|error| error.to_string())?;
        let module = netlist.modules.remove(top);
        let module = module.ok_or_else(|| format!("it has no module {top}"))?;

        let mut signals = HashMap::new();
        for (name, wire) in &module.netnames {
            for (index, bit) in wire.bits.iter().enumerate() {
                if let Bit::Net(net) = bit
                    && let Some(place) = index.checked_add_signed(wire.offset)
                    && let Some(signal) = origins.signal(name, place)
                {
                    signals.entry(*net).or_insert(signal);
                }
            }
        }

        let cells: Vec<(&String, &JsonCell)> = module.cells.iter().collect();
        let mut drivers = HashMap::new();
        let mut owners = Vec::new();
        for (index, (name, cell)) in cells.iter().enumerate() {
            drivers.extend(cell.nets(Direction::Output).map(|net| (net, index)));
            let named = cell
                .nets(Direction::Output)
                .find_map(|net| signals.get(&net));
            owners.push(match (Kind::of(&cell.kind), named) {
                (Kind::LutRam | Kind::BlockRam, _) | (Kind::Register | Kind::Other, None) => {
                    Some((origins.block(name), None))
                }
                (_, named) => named.map(|(block, signal)| (*block, Some(signal.clone()))),
            });
        }

        // A breadth-first walk against the flow of data reaches each cell from its nearest owner.
        let mut waiting: VecDeque<(usize, &str)> = (owners.iter().enumerate())
            .filter_map(|(index, owner)| Some((index, owner.as_ref()?.0)))
            .collect();
        while let Some((index, block)) = waiting.pop_front() {
            let inputs = cells[index].1.nets(Direction::Input);
            for &driver in inputs.filter_map(|net| drivers.get(&net)) {
                if owners[driver].is_none() {
                    owners[driver] = Some((block, None));
                    waiting.push_back((driver, block));
                }
            }
        }

        let cell = |((name, cell), owner): ((&String, &JsonCell), Option<(&str, _)>)| {
            let (block, signal) = owner.unwrap_or_default();
            let (kind, block) = (Kind::of(&cell.kind), block.to_owned());
            (
                name.clone(),
                Cell {
                    kind,
                    block,
                    signal,
                },
            )
        };
        Ok(Self(cells.into_iter().zip(owners).map(cell).collect()))
    }

    /// The cell that one of nextpnr's came from, whose name it extends with `$` and a suffix.
    pub fn find(&self, name: &str) -> Option<&Cell> {
        let stems = name.rmatch_indices('$').map(|(dollar, _)| &name[..dollar]);
        [name]
            .into_iter()
            .chain(stems)
            .find_map(|name| self.0.get(name))
    }

    pub fn total(&self) -> Resources {
        let mut total = Resources::default();
        self.0.values().for_each(|cell| total += cell.kind.cost());
        total
    }

    pub fn areas(&self) -> Vec<BlockArea> {
        let mut areas: BTreeMap<Vec<String>, Resources> = BTreeMap::new();
        for cell in self.0.values().filter(|cell| !cell.block.is_empty()) {
            let path: Vec<String> = cell.block.split('.').map(without_indices).collect();
            for depth in 1..=path.len() {
                *areas.entry(path[..depth].to_vec()).or_default() += cell.kind.cost();
            }
        }
        let area = |(path, used): (Vec<String>, _)| BlockArea {
            block: path.join("."),
            used,
        };
        areas.into_iter().map(area).collect()
    }
}

/// `lanes[*]` for `lanes[3]`.
fn without_indices(name: &str) -> String {
    match name.split_once('[') {
        Some((array, _)) => format!("{array}[*]"),
        None => name.to_owned(),
    }
}
