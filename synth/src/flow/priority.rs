//! Gives the urgent connections first choice of the wires.
//!
//! nextpnr's router judges what is urgent before it starts, by a guess that overrates long wires. So it
//! sends a path of many short wires on detours. Here the urgent connections are routed alone, on an
//! otherwise empty chip, and then locked while the rest are routed round them.

use std::collections::HashSet;

use serde_json::{Value, json};

/// The kinds of cell that may do without an input. The pins and the clocks keep theirs.
const LOGIC: [&str; 5] = [
    "TRELLIS_COMB",
    "TRELLIS_FF",
    "TRELLIS_RAMW",
    "DP16KD",
    "MULT18X18D",
];

/// nextpnr's `STRENGTH_LOCKED`.
const LOCKED: &str = "5";

/// Disconnects all but the nets that have an `urgent` input, and gives those.
///
/// They stay whole, because each branch that a net gets later would slow it down.
pub(super) fn keep_only(module: &mut Value, urgent: &HashSet<(String, String)>) -> HashSet<u64> {
    let mut inputs = Vec::new();
    for (name, cell) in entries(&mut module["cells"]) {
        if !LOGIC.iter().any(|kind| cell["type"] == *kind) {
            continue;
        }
        let directions = cell["port_directions"].clone();
        for (port, bits) in entries(&mut cell["connections"]) {
            let is_clock = port.starts_with("CLK") || port == "WCK";
            // The cells of a tile must agree on these, so none keeps them.
            if matches!(port.as_str(), "CE" | "LSR" | "WRE") {
                *bits = json!(["x"]);
            } else if directions[port] != "output"
                && !is_clock
                && !heddle_placer::is_dedicated(port)
            {
                inputs.push((urgent.contains(&(name.clone(), port.clone())), bits));
            }
        }
    }
    let wanted = inputs.iter().filter(|(is_urgent, _)| *is_urgent);
    let nets = HashSet::from_iter(wanted.filter_map(|(_, bits)| bits[0].as_u64()));
    for (_, bits) in inputs {
        if !bits[0].as_u64().is_some_and(|net| nets.contains(&net)) {
            *bits = json!(["x"]);
        }
    }
    nets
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
        let connections =
            json!({ "CLK": [2], "DI": [3], "M": [4], "CE": [5], "A": [6], "B": [4], "Q": [7] });
        let cell = |kind| json!({ "type": kind, "port_directions": { "Q": "output" }, "connections": connections });
        let mut whole = json!({
            "cells": { "register": cell("TRELLIS_FF"), "pin": cell("IOLOGIC") },
            "netnames": { "m": { "bits": [4] }, "clock": { "bits": [2] } },
        });
        let mut part = whole.clone();
        let urgent = ["M", "CE"].map(|port| ("register".to_owned(), port.to_owned()));
        let nets = keep_only(&mut part, &urgent.into());
        let left =
            json!({ "CLK": [2], "DI": [3], "M": [4], "CE": ["x"], "A": ["x"], "B": [4], "Q": [7] });
        assert_eq!(part["cells"]["register"]["connections"], left);
        assert_eq!(part["cells"]["pin"], whole["cells"]["pin"]);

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
}
