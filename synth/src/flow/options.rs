//! Everything that Heddle asks of yosys, nextpnr and ecppack.
//!
//! The tools run inside the work folder on files that Heddle names, so no text of the user's
//! reaches a script, and YoWASP's sandbox, which hides some absolute paths, is no obstacle.

use super::Settings;
use super::folder::{
    CONFIGURATION, DELAYS, NETLIST, PACKED, PINS, PINS_CONFIGURATION, RTL, SCRIPT, TIMING,
};
use crate::board::{CONSTRAINTS, Project, TOP_MODULE};

/// Wide LUTs cost area and gain no speed here. ABC9 is the default only in newer releases.
const SYNTHESIS: &str = "-nowidelut -abc9";

/// Takes the place of `synth_ecp5`'s own mapping. Telling ABC that a wire takes 1000 ps, as it
/// does on a full chip, cuts the deepest logic from 12 LUTs to 9 at no cost in area.
const MAPPING: &str = "abc9 -W 1000 -maxlut 4";

/// Heddle judges the timing itself, so that a missed clock still gets its report.
const PLACE_AND_ROUTE: &[&str] = &["--timing-allow-fail"];

/// On the `default` core its wires are a fifth shorter than the usual placer's, which leaves the
/// router far less congestion.
const PLACER: &[&str] = &["--placer", "static"];

pub(super) fn yosys_script(project: &Project) -> String {
    let read = |name: &String| format!("read_verilog {RTL}/{name}\n");
    let names = project.verilog().iter().map(|file| &file.name);
    let reading: String = names.map(read).collect();
    let synthesis = format!("synth_ecp5 {SYNTHESIS} -top {TOP_MODULE}");
    format!(
        "{reading}{synthesis} -run :map_luts\n{MAPPING}\nclean\n\
         {synthesis} -run map_cells: -json {NETLIST}\n"
    )
}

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

pub(super) fn nextpnr(netlist: &str, project: &Project, settings: &Settings) -> Vec<String> {
    let files = ["--json", netlist, "--textcfg", CONFIGURATION];
    let reports = ["--report", TIMING, "--sdf", DELAYS];
    [words(&files), words(&reports), tuning(project, settings)].concat()
}

fn tuning(project: &Project, settings: &Settings) -> Vec<String> {
    let (clock, seed) = (project.clock_mhz().to_string(), settings.seed.to_string());
    let run = words(&["--freq", &clock, "--seed", &seed]);
    let added = settings.nextpnr_options.clone();
    // nextpnr refuses an option that is given twice.
    let names_placer = |option: &String| option.split('=').next() == Some(PLACER[0]);
    let placer = if added.iter().any(names_placer) {
        &[]
    } else {
        PLACER
    };
    [
        chip(project),
        run,
        words(PLACE_AND_ROUTE),
        words(placer),
        added,
    ]
    .concat()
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
