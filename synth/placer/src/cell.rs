//! Reads the cells of the netlist that `nextpnr-ecp5 --pack-only --write` makes.

use std::collections::HashMap;

use serde_json::Value;

use crate::PlaceError;
use crate::chip::Point;

/// Nets are numbered from 0, in the order in which the cells name them.
pub(crate) type NetId = u32;

/// The wires and settings that several flip-flops must have in common, as a number from 1.
pub(crate) type ControlSet = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Lut,
    /// One bit of a carry chain.
    Carry,
    /// One of the four bits of a LUT RAM.
    RamBit,
    RamWriter,
    /// Stands for a LUT that a [`Kind::RamWriter`] takes.
    RamFiller,
    Register {
        /// The clock and the reset, which a whole tile shares.
        control: ControlSet,
        /// Each slice has its own.
        enable: ControlSet,
    },
    /// Either may use an output register of its own.
    BlockRam {
        is_registered: bool,
    },
    Multiplier {
        is_registered: bool,
    },
    /// A pin, its register or the PLL, which nextpnr has placed.
    Fixed(Point),
}

pub(crate) struct Cell<'a> {
    pub name: &'a str,
    pub kind: Kind,
    /// By port. Clocks are not among them, since they have wires of their own.
    pub inputs: Vec<(&'a str, NetId)>,
    pub outputs: Vec<(&'a str, NetId)>,
    /// The period of its clock, in nanoseconds.
    pub period: Option<f32>,
}

impl Cell<'_> {
    pub fn net(&self, port: &str) -> Option<NetId> {
        let mut pins = self.inputs.iter().chain(&self.outputs);
        pins.find(|pin| pin.0 == port).map(|pin| pin.1)
    }
}

/// Leaves out the cells that are neither logic nor fixed, which nextpnr can place by itself.
///
/// `periods` has each clock's, by its number in the file.
pub(crate) fn read<'a>(
    module: &'a Value,
    periods: &HashMap<u64, f32>,
) -> Result<Vec<Cell<'a>>, PlaceError> {
    let listed = module["cells"].as_object().ok_or(PlaceError::NotPacked)?;
    let (mut nets, mut control_sets, mut cells) = (HashMap::new(), HashMap::new(), Vec::new());
    for (name, json) in listed {
        let Some(kind) = kind(name, json, &mut control_sets)? else {
            continue;
        };
        let mut cell = Cell {
            name,
            kind,
            inputs: Vec::new(),
            outputs: Vec::new(),
            period: None,
        };
        for (port, bits) in json["connections"].as_object().into_iter().flatten() {
            let Some(bit) = bits[0].as_u64() else {
                continue;
            };
            if let Some(&period) = periods.get(&bit) {
                cell.period = Some(period);
                continue;
            }
            let next = nets.len() as NetId;
            let pin = (port.as_str(), *nets.entry(bit).or_insert(next));
            match json["port_directions"][port] == "output" {
                true => cell.outputs.push(pin),
                false => cell.inputs.push(pin),
            }
        }
        cells.push(cell);
    }
    Ok(cells)
}

fn kind(
    name: &str,
    json: &Value,
    control_sets: &mut HashMap<String, ControlSet>,
) -> Result<Option<Kind>, PlaceError> {
    let text = |key: &str| json["parameters"][key].as_str().map_or("", str::trim);
    let net = |port: &str| json["connections"][port][0].as_u64();
    let mut number = |description: String| {
        let next = control_sets.len() as ControlSet + 1;
        *control_sets.entry(description).or_insert(next)
    };
    if let Some(at) = fixed_site(&json["attributes"]) {
        return Ok(Some(Kind::Fixed(at)));
    }
    Ok(Some(match (json["type"].as_str(), text("MODE")) {
        (Some("TRELLIS_COMB"), _) if net("OFX").is_some() => {
            return Err(PlaceError::WideLut(name.to_owned()));
        }
        (Some("TRELLIS_COMB"), "CCU2") => Kind::Carry,
        (Some("TRELLIS_COMB"), "DPRAM") => Kind::RamBit,
        (Some("TRELLIS_COMB"), "RAMW_BLOCK") => Kind::RamFiller,
        (Some("TRELLIS_COMB"), _) => Kind::Lut,
        (Some("TRELLIS_RAMW"), _) => Kind::RamWriter,
        (Some("TRELLIS_FF"), _) => {
            let modes = (
                ["CLKMUX", "LSRMUX", "GSR"].map(text),
                text("SRMODE") == "ASYNC",
            );
            Kind::Register {
                control: number(format!("{:?}", (["CLK", "LSR"].map(net), modes))),
                enable: number(format!("{:?}", (net("CE"), text("CEMUX")))),
            }
        }
        (Some("DP16KD"), _) => Kind::BlockRam {
            is_registered: text("REGMODE_B") == "OUTREG",
        },
        (Some("MULT18X18D"), _) => Kind::Multiplier {
            is_registered: text("REG_OUTPUT_CLK").starts_with("CLK"),
        },
        (Some("LUT4" | "CCU2C" | "TRELLIS_DPR16X4"), _) => return Err(PlaceError::NotPacked),
        _ => return Ok(None),
    }))
}

/// Reads a site such as `X72/Y20/IOLOGICC`.
fn fixed_site(attributes: &Value) -> Option<Point> {
    let site = (attributes["BEL"].as_str()).or(attributes["NEXTPNR_BEL"].as_str())?;
    let (x, rest) = site.strip_prefix('X')?.split_once("/Y")?;
    let (x, y) = (x.parse().ok()?, rest.split_once('/')?.0.parse().ok()?);
    Some(Point { x, y })
}
