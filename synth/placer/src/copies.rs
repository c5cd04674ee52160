//! Gives a flip-flop or a LUT a copy, where its readers are far apart and short of time.
//!
//! Synthesis merges cells that are alike, such as a control bit that every lane keeps. One cell
//! cannot be near all of the lanes, and a copy for each can.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::cell::{Cell, Kind};
use crate::design::{Design, UnitId, is_dedicated};
use crate::timing::Timing;

/// A reader gets a copy if its connection is so urgent, and crosses so many tiles.
const URGENT: f32 = 1.5;
const FAR: f32 = 16.0;
const MOST_COPIES: usize = 8;

pub(crate) struct Copy {
    original: String,
    /// `Q` or `F`.
    output: String,
    /// The cells that it serves, each with its port.
    readers: Vec<(String, String)>,
    position: [f32; 2],
}

pub(crate) fn plan(
    cells: &[Cell],
    design: &Design,
    timing: &Timing,
    positions: &[[f32; 2]],
) -> Vec<Copy> {
    let distance = |a: UnitId, b: UnitId| {
        let [a, b] = [a, b].map(|unit| positions[unit as usize]);
        (a[0] - b[0]).abs() + (a[1] - b[1]).abs()
    };
    let mut needy: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for arc in &timing.arcs {
        if arc.urgency > URGENT && distance(arc.ends[0], arc.ends[1]) > FAR {
            needy
                .entry(arc.from)
                .or_default()
                .push((arc.urgency, arc.ends[1]));
        }
    }
    let mut copies = Vec::new();
    for (cell, &driver) in cells.iter().zip(&design.unit_of) {
        let (Kind::Lut | Kind::Register { .. }, &[(output, net)]) = (cell.kind, &cell.outputs[..])
        else {
            continue;
        };
        let Some(needy) = needy.get_mut(&(net as usize)) else {
            continue;
        };
        // Each copy starts at an urgent reader. Every reader then takes the nearest driver.
        needy.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut drivers = vec![driver];
        for &(_, reader) in needy.iter() {
            if drivers.len() <= MOST_COPIES && drivers.iter().all(|&it| distance(it, reader) > FAR)
            {
                drivers.push(reader);
            }
        }
        let mut groups = vec![Vec::new(); drivers.len()];
        for &unit in &design.nets[net as usize][1..] {
            let from = |index: &usize| distance(drivers[*index], unit);
            let nearest = (0..drivers.len()).min_by(|a, b| from(a).total_cmp(&from(b)));
            for reader in design
                .unit(unit)
                .cells
                .iter()
                .map(|&(cell, _)| &cells[cell])
            {
                let pins = reader
                    .inputs
                    .iter()
                    .filter(|pin| pin.1 == net && !is_dedicated(pin.0));
                groups[nearest.unwrap_or(0)]
                    .extend(pins.map(|pin| (reader.name.to_owned(), pin.0.to_owned())));
            }
        }
        // The original keeps the first group that has any readers.
        let groups = drivers
            .into_iter()
            .zip(groups)
            .filter(|(_, readers)| !readers.is_empty());
        copies.extend(groups.skip(1).map(|(unit, readers)| Copy {
            original: cell.name.to_owned(),
            output: output.to_owned(),
            readers,
            position: positions[unit as usize],
        }));
    }
    copies
}

/// Adds the copies to the netlist, and gives the name and the position of each.
pub(crate) fn make(module: &mut Value, copies: Vec<Copy>) -> Vec<(String, [f32; 2])> {
    let wires = module["netnames"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.values());
    let nets = wires.flat_map(|wire| wire["bits"].as_array()).flatten();
    let last = nets.filter_map(Value::as_u64).max().unwrap_or(1);
    let make = |(net, copy): (u64, Copy)| {
        let name = format!("{}$copy{net}", copy.original);
        let mut cell = module["cells"][&copy.original].clone();
        cell["connections"][&copy.output] = json!([net]);
        // A flip-flop that is not behind its own LUT takes its data at another pin.
        if cell["connections"]["DI"][0].is_u64() {
            cell["connections"]["M"] = cell["connections"]["DI"].take();
            cell["connections"]["DI"] = json!([]);
            cell["port_directions"]["M"] = "input".into();
            cell["parameters"]["SD"] = "0 ".into();
        }
        module["cells"][&name] = cell;
        module["netnames"][format!("{name}$output")] = json!({ "bits": [net], "attributes": {} });
        for (reader, port) in copy.readers {
            module["cells"][reader]["connections"][port] = json!([net]);
        }
        (name, copy.position)
    };
    (last + 1..).zip(copies).map(make).collect()
}
