//! Places made-up netlists, and checks them against the ECP5's rules as its datasheet gives them.

use std::collections::{HashMap, HashSet};

use heddle_placer::{Chip, PlaceError, place};
use serde_json::{Value, json};

const CLOCK: u64 = 2;

struct Netlist {
    module: Value,
    last_net: u64,
}

/// A column, a row, and the site's name in that tile.
type Site = (i32, i32, String);

impl Netlist {
    fn new() -> Self {
        let module = json!({ "cells": {}, "netnames": { "clock": { "bits": [CLOCK] } } });
        Self {
            module,
            last_net: CLOCK,
        }
    }

    /// Gives the nets of its outputs.
    fn add<const N: usize>(
        &mut self,
        name: &str,
        kind: &str,
        parameters: Value,
        inputs: &[(&str, u64)],
        outputs: [&str; N],
    ) -> [u64; N] {
        let mut cell = json!({ "type": kind, "parameters": parameters, "attributes": {} });
        for &(port, net) in inputs {
            cell["connections"][port] = json!([net]);
            cell["port_directions"][port] = "input".into();
        }
        let nets = outputs.map(|port| {
            self.last_net += 1;
            cell["connections"][port] = json!([self.last_net]);
            cell["port_directions"][port] = "output".into();
            self.module["netnames"][format!("{name}.{port}")] = json!({ "bits": [self.last_net] });
            self.last_net
        });
        self.module["cells"][name] = cell;
        nets
    }

    fn lut(&mut self, name: &str, inputs: &[u64]) -> u64 {
        let inputs = Vec::from_iter(["A", "B", "C", "D"].into_iter().zip(inputs.iter().copied()));
        self.add(
            name,
            "TRELLIS_COMB",
            json!({ "MODE": "LOGIC" }),
            &inputs,
            ["F"],
        )[0]
    }

    fn register(&mut self, name: &str, inputs: &[(&str, u64)]) -> u64 {
        let inputs = [inputs, &[("CLK", CLOCK)]].concat();
        let data = if inputs[0].0 == "DI" { "1 " } else { "0 " };
        self.add(name, "TRELLIS_FF", json!({ "SD": data }), &inputs, ["Q"])[0]
    }

    /// A pin's register, which nextpnr has placed.
    fn pin(&mut self, name: &str, [x, y]: [i32; 2], inputs: &[(&str, u64)]) -> u64 {
        let [net] = self.add(
            name,
            "IOLOGIC",
            json!({}),
            &[inputs, &[("CLK", CLOCK)]].concat(),
            ["INFF"],
        );
        self.module["cells"][name]["attributes"]["BEL"] = format!("X{x}/Y{y}/IOLOGICA").into();
        net
    }

    fn placed(&self, seed: u64) -> Result<Value, PlaceError> {
        let mut module = self.module.clone();
        place(
            &mut module,
            &Chip::SIZE_25,
            &[("clock", 100.0)],
            seed,
            &mut |_| {},
        )?;
        Ok(module["cells"].take())
    }
}

fn site(cell: &Value) -> Site {
    let parts = Vec::from_iter(cell["attributes"]["BEL"].as_str().unwrap().split('/'));
    (
        parts[0][1..].parse().unwrap(),
        parts[1][1..].parse().unwrap(),
        parts[2].to_owned(),
    )
}

/// Counts the LUTs of a row from the left. A flip-flop has its LUT's number.
fn slot(cell: &Value) -> (i32, i32) {
    let (x, y, name) = site(cell);
    let [slice, half] = [
        name.as_bytes()[5] - b'A',
        name.as_bytes()[name.len() - 1] - b'0',
    ];
    (8 * x + i32::from(2 * slice + half), y)
}

fn net(cell: &Value, port: &str) -> Option<u64> {
    cell["connections"][port][0].as_u64()
}

/// Every kind of cell, wired at random, with several resets and enables.
fn mixture() -> Netlist {
    let (mut netlist, mut rng) = (Netlist::new(), fastrand::Rng::with_seed(1));
    let mut nets = Vec::from_iter((0..6).map(|y| netlist.pin(&format!("pin{y}"), [0, 8 + y], &[])));
    for index in 0..300 {
        let [a, b, c] = [(); 3].map(|()| nets[rng.usize(..nets.len())]);
        let controls = [("LSR", nets[rng.usize(..3)]), ("CE", nets[rng.usize(3..6)])];
        let name = format!("cell{index}");
        let data = match index % 20 {
            0 => {
                let (mut carry, mut sum) = (None, 0);
                for bit in 0..2 * rng.usize(1..14) {
                    let inputs =
                        Vec::from_iter([("A", a)].into_iter().chain(carry.map(|it| ("FCI", it))));
                    let mode = json!({ "MODE": "CCU2" });
                    let outputs = netlist.add(
                        &format!("{name}_{bit}"),
                        "TRELLIS_COMB",
                        mode,
                        &inputs,
                        ["F", "FCO"],
                    );
                    (sum, carry) = (outputs[0], Some(outputs[1]));
                }
                ("DI", sum)
            }
            1 => (
                "M",
                netlist.add(
                    &name,
                    "DP16KD",
                    json!({}),
                    &[("ADA0", a), ("CLKA", CLOCK)],
                    ["DOA0"],
                )[0],
            ),
            2 => (
                "M",
                netlist.add(&name, "MULT18X18D", json!({}), &[("A0", a)], ["P0"])[0],
            ),
            3 => {
                let [word] = netlist.add(
                    &format!("{name}$RAMW_SLICE"),
                    "TRELLIS_RAMW",
                    json!({}),
                    &[("A0", a)],
                    ["WDO0"],
                );
                for index in 0..2 {
                    let mode = json!({ "MODE": "RAMW_BLOCK" });
                    netlist.add(
                        &format!("{name}$RAMW_BLOCK{index}"),
                        "TRELLIS_COMB",
                        mode,
                        &[],
                        [],
                    );
                }
                let bits = [0, 1, 2, 3].map(|bit| {
                    let (name, mode) = (
                        format!("{name}$DPRAM_COMB{bit}"),
                        json!({ "MODE": "DPRAM" }),
                    );
                    netlist.add(
                        &name,
                        "TRELLIS_COMB",
                        mode,
                        &[("A", b), ("WD", word)],
                        ["F"],
                    )[0]
                });
                ("M", bits[0])
            }
            4..10 => ("M", netlist.lut(&name, &[a, b])),
            _ => ("DI", netlist.lut(&name, &[a, b, c])),
        };
        nets.push(netlist.register(
            &format!("register{index}"),
            &[data, controls[0], controls[1]],
        ));
    }
    netlist
}

#[test]
fn each_size_has_what_the_datasheet_gives() {
    let sizes = [Chip::SIZE_25, Chip::SIZE_45, Chip::SIZE_85].map(|chip| chip.capacity());
    assert_eq!(
        sizes,
        [[24_288, 56, 28], [43_848, 108, 72], [83_640, 208, 156]]
    );
}

#[test]
fn a_placement_keeps_the_chips_rules() {
    let cells = mixture().placed(1).unwrap();
    let cells = cells.as_object().unwrap();
    assert_eq!(
        HashSet::<Site>::from_iter(cells.values().map(site)).len(),
        cells.len()
    );
    let driver = |port: &str, wanted| {
        cells
            .values()
            .find(|it| net(it, port) == Some(wanted))
            .unwrap()
    };
    let (mut resets, mut enables) = (HashMap::new(), HashMap::new());
    for (name, cell) in cells {
        let (x, y, place) = site(cell);
        match (
            cell["type"].as_str().unwrap(),
            cell["parameters"]["MODE"].as_str(),
        ) {
            ("DP16KD", _) => assert!(matches!(y, 25 | 37) && place.starts_with("EBR")),
            ("MULT18X18D", _) => assert!(y == 13 && place.starts_with("MULT18")),
            ("TRELLIS_FF", _) => {
                let (reset, enable) = (net(cell, "LSR"), net(cell, "CE"));
                assert_eq!(*resets.entry((x, y)).or_insert(reset), reset);
                assert_eq!(
                    *enables.entry((slot(cell).0 / 2, y)).or_insert(enable),
                    enable
                );
                if let Some(data) = net(cell, "DI") {
                    assert_eq!(slot(driver("F", data)), slot(cell));
                }
            }
            (_, Some("CCU2")) => match net(cell, "FCI") {
                Some(carry) => assert_eq!(slot(driver("FCO", carry)), (slot(cell).0 - 1, y)),
                None => assert_eq!(place, "SLICEA.K0"),
            },
            (_, Some("DPRAM")) => {
                assert_eq!(
                    site(driver("WDO0", net(cell, "WD").unwrap())),
                    (x, y, "SLICEC.RAMW".into())
                );
                assert!(name.ends_with(&(slot(cell).0 % 8).to_string()));
            }
            _ => {}
        }
        assert!(
            !place.starts_with("SLICE") || !matches!(y, 13 | 25 | 37),
            "{name}"
        );
    }
}

#[test]
fn the_seed_decides_the_placement() {
    let [first, again, other] = [1, 1, 2].map(|seed| mixture().placed(seed).unwrap());
    assert!(first == again && first != other);
}

/// Eight cells of the mesh share a tile, so at best about 3 in 8 of its links leave theirs, each for the next tile.
#[test]
fn a_mesh_is_laid_out_flat() {
    const SIDE: usize = 32;
    let (mut netlist, mut outputs, mut links) = (Netlist::new(), Vec::new(), Vec::new());
    // The names are in no useful order.
    let name = |index: usize| format!("cell{}", index * 389 % (SIDE * SIDE));
    for index in 0..SIDE * SIDE {
        let before = [
            (index % SIDE > 0).then(|| index - 1),
            index.checked_sub(SIDE),
        ];
        let before = Vec::from_iter(before.into_iter().flatten());
        let data = netlist.lut(
            &name(index),
            &Vec::from_iter(before.iter().map(|&it| outputs[it])),
        );
        outputs.push(netlist.register(&format!("register{index}"), &[("DI", data)]));
        links.extend(before.into_iter().map(|other| [other, index]));
    }
    let cells = netlist.placed(1).unwrap();
    let length = |ends: &[usize; 2]| {
        let [a, b] = ends.map(|index| site(&cells[name(index)]));
        (a.0 - b.0).abs() + (a.1 - b.1).abs()
    };
    let mean = f64::from(links.iter().map(length).sum::<i32>()) / links.len() as f64;
    assert!(mean < 0.75, "{mean}");
}

#[test]
fn a_register_that_both_sides_need_is_copied_and_each_reader_gets_the_same_value() {
    let mut netlist = Netlist::new();
    let input = netlist.pin("input", [36, 0], &[]);
    let data = netlist.lut("data", &[input]);
    let shared = netlist.register("shared", &[("DI", data), ("CE", input)]);
    for (side, x) in [("left", 0), ("right", 72)] {
        let pins =
            Vec::from_iter((0..40).map(|y| netlist.pin(&format!("{side}_in{y}"), [x, 25], &[])));
        let mut last = shared;
        for (index, pins) in pins.chunks(3).enumerate() {
            last = netlist.lut(&format!("{side}{index}"), &[&[last], pins].concat());
        }
        netlist.pin(side, [x, 25], &[("TXDATA0", last)]);
    }
    let cells = netlist.placed(1).unwrap();
    let source = |reader: &str| {
        let mut all = cells.as_object().unwrap().values();
        all.find(|it| net(it, "Q") == net(&cells[reader], "A"))
            .unwrap()
    };
    let [left, right] = ["left0", "right0"].map(source);
    assert_ne!(left, right);
    for cell in [left, right] {
        let pin = if cell["parameters"]["SD"] == "1 " {
            "DI"
        } else {
            "M"
        };
        assert_eq!(
            [pin, "CE", "CLK"].map(|port| net(cell, port)),
            [data, input, CLOCK].map(Some)
        );
    }
}

#[test]
fn only_the_inputs_of_a_slow_path_are_urgent() {
    let mut netlist = Netlist::new();
    let start = netlist.pin("start", [0, 20], &[]);
    for (name, length) in [("long", 14), ("short", 2)] {
        let end = (0..length).fold(start, |net, index| {
            netlist.lut(&format!("{name}{index}"), &[net])
        });
        netlist.register(name, &[("DI", end)]);
    }
    let clocks = [("clock", 100.0)];
    let placement = place(&mut netlist.module, &Chip::SIZE_25, &clocks, 1, &mut |_| {}).unwrap();
    let expected = (0..14).map(|index| (format!("long{index}"), "A".to_owned()));
    assert_eq!(placement.urgent, expected.collect());
}

#[test]
fn a_block_rams_path_is_urgent_as_a_whole_though_it_has_time_to_spare() {
    let mut netlist = Netlist::new();
    let clock = [("CLKA", CLOCK), ("CLKB", CLOCK)];
    let [word] = netlist.add("ram", "DP16KD", json!({}), &clock, ["DOB0"]);
    let near = netlist.lut("near", &[word]);
    let far = netlist.lut("far", &[near]);
    netlist.register("end", &[("DI", far)]);
    let clocks = [("clock", 100.0)];
    let placement = place(&mut netlist.module, &Chip::SIZE_25, &clocks, 1, &mut |_| {}).unwrap();
    assert!(placement.megahertz > 115.0);
    let expected = ["near", "far"].map(|name| (name.into(), "A".into()));
    assert_eq!(placement.urgent, expected.into());
}

#[test]
fn what_cannot_be_placed_is_refused() {
    let refusal = |kind, count, outputs: [&str; 1]| {
        let mut netlist = Netlist::new();
        for index in 0..count {
            netlist.add(&format!("cell{index}"), kind, json!({}), &[], outputs);
        }
        netlist.placed(1).unwrap_err()
    };
    assert_eq!(refusal("DP16KD", 57, ["DOA0"]), PlaceError::NoRoom);
    assert_eq!(refusal("LUT4", 1, ["Z"]), PlaceError::NotPacked);
    assert_eq!(
        refusal("TRELLIS_COMB", 1, ["OFX"]),
        PlaceError::WideLut("cell0".into())
    );
}
