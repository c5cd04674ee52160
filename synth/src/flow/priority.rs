//! Gives the urgent connections first choice of the wires.
//!
//! nextpnr's router judges what is urgent before it starts, by a guess that overrates long wires. So it
//! sends a path of many short wires on detours. Here the urgent connections are routed first, on a
//! nearly empty chip, and then locked while the rest are routed round them.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

/// nextpnr's `STRENGTH_LOCKED`.
const LOCKED: &str = "5";

/// A tile that drives this many urgent nets may have few wires left for its other ones.
const CROWDED: usize = 4;

/// Gives the nets that have an `urgent` input, and disconnects most LUTs from all others.
///
/// Those nets stay whole, because each branch that a net gets later would slow it down. A pin that they
/// might wall in stays connected too, so that they leave it a way: the router could never finish otherwise.
/// That is any pin of a crowded tile, and any input but a LUT's, since few wires lead to those.
pub(super) fn keep_only(module: &mut Value, urgent: &HashSet<(String, String)>) -> HashSet<u64> {
    let mut nets = HashSet::new();
    let mut outputs: HashMap<String, Vec<u64>> = HashMap::new();
    for (name, cell) in entries(&mut module["cells"]) {
        let tile = tile_of(cell);
        for (port, bits) in entries(&mut cell["connections"]) {
            // An enable or a reset has too many readers to be worth locking.
            let is_control = matches!(port.as_str(), "CE" | "LSR" | "WRE");
            let is_wire = !heddle_placer::is_dedicated(port);
            if matches!(port.as_str(), "F" | "Q") {
                let driven = outputs.entry(tile.clone()).or_default();
                driven.extend(bits[0].as_u64());
            } else if is_wire && !is_control && urgent.contains(&(name.clone(), port.clone())) {
                nets.extend(bits[0].as_u64());
            }
        }
    }
    outputs.retain(|_, driven| driven.iter().filter(|it| nets.contains(*it)).count() >= CROWDED);
    let whole = HashSet::<&u64>::from_iter(outputs.values().flatten().chain(&nets));
    for (_, cell) in entries(&mut module["cells"]) {
        if cell["type"] != "TRELLIS_COMB" || outputs.contains_key(&tile_of(cell)) {
            continue;
        }
        for (port, bits) in entries(&mut cell["connections"]) {
            let is_input = matches!(port.as_str(), "A" | "B" | "C" | "D");
            if is_input && !bits[0].as_u64().is_some_and(|net| whole.contains(&net)) {
                *bits = json!(["x"]);
            }
        }
    }
    nets
}

/// A site is such as `X62/Y83/SLICEA.FF0`.
fn tile_of(cell: &Value) -> String {
    let site = cell["attributes"]["BEL"].as_str().unwrap_or_default();
    site.rsplit_once('/').unwrap_or_default().0.to_owned()
}

/// Gives `nets` the wires that they have in `routed`, for good.
pub(super) fn lock(module: &mut Value, nets: &HashSet<u64>, routed: &Value) {
    for (name, net) in entries(&mut module["netnames"]) {
        let is_urgent = net["bits"][0].as_u64().is_some_and(|it| nets.contains(&it));
        let route = routed["netnames"][name]["attributes"]["ROUTING"].as_str();
        if let Some(route) = route.filter(|_| is_urgent) {
            // Each step is a wire, the switch that leads to it, and a strength.
            let words = Vec::from_iter(route.split(';'));
            let steps = words
                .as_chunks()
                .0
                .iter()
                .flat_map(|&[wire, switch, _]| [wire, switch, LOCKED]);
            net["attributes"]["ROUTING"] = Vec::from_iter(steps).join(";").into();
        }
    }
}

pub(super) fn entries(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_urgent_nets_are_routed_first_and_then_locked() {
        let register = json!({ "CLK": [2], "M": [4], "CE": [5], "Q": [7] });
        let lut = json!({ "A": [5], "B": [4], "C": [7], "FCI": [8], "F": [9] });
        let mut whole = json!({
            "cells": {
                "register": { "type": "TRELLIS_FF", "connections": register },
                "lut": { "type": "TRELLIS_COMB", "connections": lut },
            },
            "netnames": { "m": { "bits": [4] }, "clock": { "bits": [2] } },
        });
        let mut part = whole.clone();
        let urgent = ["M", "CE"].map(|port| ("register".to_owned(), port.to_owned()));
        let nets = keep_only(&mut part, &urgent.into());
        let left = json!({ "A": ["x"], "B": [4], "C": ["x"], "FCI": [8], "F": [9] });
        assert_eq!(part["cells"]["lut"]["connections"], left);
        assert_eq!(part["cells"]["register"], whole["cells"]["register"]);

        let route = json!({ "attributes": { "ROUTING": "Q0;;1;M1;Q0->M1;1" } });
        lock(
            &mut whole,
            &nets,
            &json!({ "netnames": { "m": route, "clock": route } }),
        );
        assert_eq!(
            whole["netnames"]["m"]["attributes"]["ROUTING"],
            "Q0;;5;M1;Q0->M1;5"
        );
        assert_eq!(whole["netnames"]["clock"], json!({ "bits": [2] }));
    }

    #[test]
    fn a_crowded_tile_keeps_all_of_its_connections() {
        let lut = |tile: u64, index: u64, input: u64| {
            json!({
                "type": "TRELLIS_COMB",
                "attributes": { "BEL": format!("X{tile}/Y2/SLICE{index}") },
                "connections": { "A": [input], "F": [10 * tile + index] },
            })
        };
        // The second tile reads what the first drives.
        let mut whole = json!({ "cells": {} });
        for index in 0..5 {
            whole["cells"][format!("near{index}")] = lut(1, index, 99);
            whole["cells"][format!("far{index}")] = lut(2, index, 10 + index);
        }
        for (count, stays) in [(3, false), (4, true)] {
            let urgent = (0..count).map(|index| (format!("far{index}"), "A".to_owned()));
            let mut part = whole.clone();
            assert_eq!(keep_only(&mut part, &urgent.collect()).len(), count);
            for name in ["near4", "far4"] {
                assert_eq!(part["cells"][name] == whole["cells"][name], stays);
            }
        }
    }
}
