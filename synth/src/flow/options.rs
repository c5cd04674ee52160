//! Everything that Heddle asks of yosys, nextpnr and ecppack.
//!
//! The tools run inside the work folder on files that Heddle names, so no text of the user's
//! reaches a script, and YoWASP's sandbox, which hides some absolute paths, is no obstacle.

use super::Settings;
use super::folder::{
    CLOCKS, CONFIGURATION, DELAYS, NETLIST, PACKED, PINS, PINS_CONFIGURATION, PLACED, RTL, SCRIPT,
    TIMING, UNPLACED, URGENT, URGENT_ROUTED,
};
use crate::board::{CONSTRAINTS, Project};

const RESULTS: &[&str] = &[
    "--textcfg",
    CONFIGURATION,
    "--report",
    TIMING,
    "--sdf",
    DELAYS,
];

pub(super) fn yosys() -> Vec<String> {
    words(&["-s", SCRIPT])
}

/// Builds the ports alone. It goes to the end, where I/O standards and voltages are checked.
pub(super) fn nextpnr_for_pins(project: &Project) -> Vec<String> {
    [
        chip(project),
        words(&["--json", PINS, "--textcfg", PINS_CONFIGURATION]),
    ]
    .concat()
}

/// Does no more than read the options.
pub(super) fn nextpnr_for_options(project: &Project, settings: &Settings) -> Vec<String> {
    [
        words(&["--json", PINS, "--pack-only"]),
        tuning(project, settings),
    ]
    .concat()
}

/// Whether the user has chosen one of nextpnr's placers.
pub(super) fn names_placer(settings: &Settings) -> bool {
    (settings.nextpnr_options.iter()).any(|option| option.split('=').next() == Some("--placer"))
}

/// Packs, places and routes.
pub(super) fn nextpnr(project: &Project, settings: &Settings) -> Vec<String> {
    [
        words(&["--json", NETLIST]),
        words(RESULTS),
        tuning(project, settings),
    ]
    .concat()
}

/// The file that it writes holds the options too, and they override those of the run that reads it.
pub(super) fn nextpnr_for_packing(project: &Project, settings: &Settings) -> Vec<String> {
    let files = ["--json", NETLIST, "--pack-only", "--write", UNPLACED];
    [words(&files), tuning(project, settings)].concat()
}

pub(super) fn nextpnr_for_urgent(project: &Project, settings: &Settings) -> Vec<String> {
    let files = [
        "--json",
        URGENT,
        "--no-pack",
        "--lpf",
        CLOCKS,
        "--write",
        URGENT_ROUTED,
    ];
    [words(&files), again(settings), tuning(project, settings)].concat()
}

/// nextpnr's placer still runs. It checks every site, and has only the clocks' buffers left to place.
pub(super) fn nextpnr_for_routing(
    project: &Project,
    settings: &Settings,
    tries_again: bool,
) -> Vec<String> {
    let mut files = words(&["--json", PLACED, "--no-pack", "--lpf", CLOCKS]);
    if tries_again {
        files.extend(again(settings));
    }
    [files, words(RESULTS), tuning(project, settings)].concat()
}

/// The router tries the connections that are too slow again, up to 50 times. That is quick on an empty
/// chip. On a full one it takes hours, unless they are few.
fn again(settings: &Settings) -> Vec<String> {
    let mut option = words(&["--tmg-ripup"]);
    // nextpnr refuses an option that is given twice.
    option.retain(|it| !settings.nextpnr_options.contains(it));
    option
}

/// Heddle judges the timing itself, so that a missed clock still gets its report.
fn tuning(project: &Project, settings: &Settings) -> Vec<String> {
    let (clock, seed) = (project.clock_mhz().to_string(), settings.seed.to_string());
    let run = words(&["--freq", &clock, "--seed", &seed, "--timing-allow-fail"]);
    [chip(project), run, settings.nextpnr_options.clone()].concat()
}

pub(super) fn ecppack() -> Vec<String> {
    words(&["--compress", CONFIGURATION, PACKED])
}

fn chip(project: &Project) -> Vec<String> {
    let fpga = project.fpga();
    let (speed, constraints) = (fpga.speed.to_string(), format!("{RTL}/{CONSTRAINTS}"));
    let part = [fpga.device.option, "--package", &fpga.package];
    words(&[&part[..], &["--speed", &speed, "--lpf", &constraints]].concat())
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
