//! Takes the netlist that nextpnr has packed through Heddle's placer, and makes it fit to be read back.

use heddle_placer::{Phase, PlaceError};
use serde_json::{Value, json};

use super::folder::{CLOCKS, Folder, PLACED, UNPLACED};
use super::{FlowError, Progress, unusable};
use crate::board::Project;

/// nextpnr's name for the module that it writes.
const MODULE: &str = "top";

pub(super) fn place(
    project: &Project,
    seed: u32,
    folder: &Folder,
    tell: &mut dyn FnMut(Progress),
) -> Result<(), FlowError> {
    let path = folder.work.join(UNPLACED);
    let mut netlist: Value = serde_json::from_slice(&folder.read(UNPLACED)?)
        .map_err(|error| unusable(&path, error.to_string()))?;
    let module = (netlist.pointer_mut(&format!("/modules/{MODULE}")))
        .ok_or_else(|| unusable(&path, PlaceError::NotPacked.to_string()))?;

    // The file does not hold what nextpnr derived from the PLL. These are the wrapper's clocks.
    let mut clocks = vec![
        ("$glbnet$clock", project.clock_mhz()),
        ("$glbnet$controller_clock", project.sdram_mhz()),
        ("$glbnet$early_clock", project.sdram_mhz()),
    ];
    clocks.retain(|(net, _)| module["netnames"].get(net).is_some());
    let constraint =
        |(net, megahertz): &(&str, f64)| format!("FREQUENCY NET \"{net}\" {megahertz} MHZ;\n");
    folder.write(CLOCKS, &String::from_iter(clocks.iter().map(constraint)))?;

    let mut follow = |phase| {
        let (name, share) = match phase {
            Phase::Spreading(share) => ("spreading", share),
            Phase::Refining(share) => ("refining", share),
        };
        tell(Progress::Doing(format!("{name}, {:.0}%", 100.0 * share)));
    };
    let chip = project.fpga().device.chip;
    let megahertz =
        heddle_placer::place(module, chip, &clocks, seed.into(), &mut follow).map_err(|error| {
            match error {
                PlaceError::NoRoom => FlowError::TooFull,
                error => unusable(&path, error.to_string()),
            }
        })?;
    tell(Progress::Note(format!(
        "Placed for a clock of about {megahertz:.0} MHz"
    )));

    // nextpnr writes a port that is not connected as an empty list, and crashes on reading one.
    for cell in values(&mut module["cells"]) {
        let unused = values(&mut cell["connections"]).filter(|bits| **bits == json!([]));
        unused.for_each(|bits| *bits = json!(["x"]));
    }
    folder.write(PLACED, &netlist.to_string())
}

fn values(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object
        .as_object_mut()
        .into_iter()
        .flat_map(|it| it.values_mut())
}
