//! Moves the registers behind multipliers and block RAMs into them.
//!
//! Both have an output register of their own, which yosys leaves unused. Using it saves the
//! flip-flops, and the wires that lead to them from a tile that is crowded with pins.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

/// yosys's netlist, without those flip-flops.
pub(super) fn registers(netlist: &[u8], top: &str) -> Result<String, String> {
    let mut netlist: Value = serde_json::from_slice(netlist).map_err(|error| error.to_string())?;
    let module = netlist.pointer_mut(&format!("/modules/{top}"));
    absorb(module.ok_or_else(|| format!("it has no module {top}"))?);
    Ok(netlist.to_string())
}

fn absorb(module: &mut Value) {
    let no_cells = Map::new();
    let cells = module["cells"].as_object().unwrap_or(&no_cells);
    let readers = readers(module, cells);
    let plan = |(name, cell): (&String, &Value)| Some((name.clone(), plan(cell, cells, &readers)?));
    let plans = Vec::from_iter(cells.iter().filter_map(plan));

    for (name, Plan { clock, registers }) in plans {
        for (port, register) in registers {
            let cells = module["cells"].as_object_mut();
            let register = cells
                .and_then(|it| it.remove(&register))
                .unwrap_or_default();
            module["cells"][&name]["connections"][port] = register["connections"]["Q"].clone();
        }
        use_own_register(&mut module["cells"][name], clock);
    }
}

struct Plan {
    clock: Value,
    /// Each output that is used, with the name of its flip-flop.
    registers: Vec<(String, String)>,
}

/// The cell and the port of each use of a net. A port of the module has no names.
type Readers<'a> = HashMap<u64, Vec<(&'a str, &'a str)>>;

fn readers<'a>(module: &'a Value, cells: &'a Map<String, Value>) -> Readers<'a> {
    let mut readers = Readers::new();
    let mut note = |bits: &Value, reader| {
        for net in bits
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_u64)
        {
            readers.entry(net).or_default().push(reader);
        }
    };
    for (name, cell) in cells {
        for (port, bits) in ports(cell).filter(|(port, _)| !is_output(cell, port)) {
            note(bits, (name.as_str(), port.as_str()));
        }
    }
    for (_, port) in module["ports"].as_object().into_iter().flatten() {
        note(&port["bits"], ("", ""));
    }
    readers
}

fn ports(cell: &Value) -> impl Iterator<Item = (&String, &Value)> {
    cell["connections"].as_object().into_iter().flatten()
}

fn is_output(cell: &Value, port: &str) -> bool {
    cell["port_directions"][port] == "output"
}

/// There is one if every output leads to a plain flip-flop and nowhere else.
fn plan(cell: &Value, cells: &Map<String, Value>, readers: &Readers) -> Option<Plan> {
    if cell["type"] != "MULT18X18D" && cell["type"] != "DP16KD" {
        return None;
    }
    let (mut registers, mut clock) = (Vec::new(), None);
    for (port, bits) in ports(cell).filter(|(port, _)| is_output(cell, port)) {
        match readers.get(&bits[0].as_u64()?).map(Vec::as_slice) {
            None => {}
            Some(&[(name, "DI")]) if is_plain_register(&cells[name]) => {
                let own = &cells[name]["connections"]["CLK"];
                (*clock.get_or_insert(own) == own).then_some(())?;
                registers.push((port.clone(), name.to_owned()));
            }
            Some(_) => return None,
        }
    }
    let clock = clock?.clone();
    (cell["type"] == "MULT18X18D" || can_register(cell, &clock))
        .then_some(Plan { clock, registers })
}

/// It starts as zero, and has neither an enable nor a reset.
fn is_plain_register(cell: &Value) -> bool {
    let is = |key: &str, value| cell["parameters"][key].as_str().map(str::trim) == Some(value);
    cell["type"] == "TRELLIS_FF"
        && is("CEMUX", "1")
        && is("CLKMUX", "CLK")
        && is("REGSET", "RESET")
        && cell["connections"]["LSR"] == json!(["0"])
}

/// A RAM's register shares the clock, the enable and the reset of its port. A word of 36 bits leaves through both ports.
fn can_register(ram: &Value, clock: &Value) -> bool {
    let width = ram["parameters"]["DATA_WIDTH_B"].as_str();
    let is_wide = width.and_then(|it| u32::from_str_radix(it, 2).ok()) == Some(36);
    ["A", "B"].into_iter().all(|side| {
        let [own, enable, reset] =
            ["CLK", "CE", "RST"].map(|port| &ram["connections"][format!("{port}{side}")]);
        (own == clock || (own[0].is_string() && !is_wide))
            && enable[0].is_string()
            && *reset == json!(["0"])
    })
}

fn use_own_register(cell: &mut Value, clock: Value) {
    let (settings, inputs) = match cell["type"] == "DP16KD" {
        true => (
            vec![("REGMODE_A", "OUTREG"), ("REGMODE_B", "OUTREG")],
            vec![("OCEA", json!(["1"])), ("OCEB", json!(["1"]))],
        ),
        false => (
            vec![("REG_OUTPUT_CLK", "CLK0")],
            vec![
                ("CLK0", clock),
                ("CE0", json!(["1"])),
                ("RST0", json!(["0"])),
            ],
        ),
    };
    for (key, value) in settings {
        cell["parameters"][key] = value.into();
    }
    for (port, bits) in inputs {
        cell["connections"][port] = bits;
        cell["port_directions"][port] = "input".into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A block whose two outputs lead to flip-flops, after `change`.
    fn absorbed(kind: &str, change: impl Fn(&mut Value)) -> Value {
        let register = |data, output| {
            json!({
                "type": "TRELLIS_FF",
                "parameters": { "CEMUX": "1 ", "CLKMUX": "CLK", "REGSET": "RESET" },
                "port_directions": { "Q": "output" },
                "connections": { "CLK": [2], "LSR": ["0"], "DI": [data], "Q": [output] },
            })
        };
        let block = json!({
            "type": kind,
            "port_directions": { "X": "output", "Y": "output" },
            "connections": {
                "X": [3], "Y": [4], "CLKA": [2], "CLKB": [2],
                "CEA": ["1"], "CEB": ["1"], "RSTA": ["0"], "RSTB": ["0"],
            },
        });
        let mut module =
            json!({ "cells": { "block": block, "x": register(3, 5), "y": register(4, 6) } });
        change(&mut module);
        absorb(&mut module);
        module["cells"].take()
    }

    #[test]
    fn plain_registers_move_into_the_block() {
        for (kind, key, value) in [
            ("DP16KD", "REGMODE_B", "OUTREG"),
            ("MULT18X18D", "REG_OUTPUT_CLK", "CLK0"),
        ] {
            let cells = absorbed(kind, |_| {});
            let block = &cells["block"];
            assert_eq!(cells.as_object().unwrap().len(), 1);
            assert_eq!(
                ["X", "Y"].map(|port| &block["connections"][port][0]),
                [5, 6]
            );
            assert_eq!(block["parameters"][key], value);
        }
    }

    #[test]
    fn one_register_that_differs_keeps_all_outside() {
        let changes = [
            ("/cells/y/parameters/CEMUX", json!("CE")),
            ("/cells/y/parameters/CLKMUX", json!("INV")),
            ("/cells/y/parameters/REGSET", json!("SET")),
            ("/cells/y/connections/LSR", json!([9])),
            ("/cells/y/connections/CLK", json!([9])),
            ("/cells/y/connections/DI", json!([3])),
            ("/cells/y/type", json!("LUT4")),
            ("/cells/block/connections/CEB", json!([9])),
            ("/cells/block/connections/RSTA", json!([9])),
            ("/cells/block/connections/CLKB", json!([9])),
        ];
        for (place, value) in changes {
            let cells = absorbed("DP16KD", |module| {
                *module.pointer_mut(place).unwrap() = value.clone()
            });
            assert_eq!(cells.as_object().unwrap().len(), 3, "{place}");
        }
        let cells = absorbed("MULT18X18D", |module| {
            module["ports"]["out"]["bits"] = json!([4])
        });
        assert_eq!(cells.as_object().unwrap().len(), 3);
    }
}
