//! Takes the netlist that nextpnr has packed through Heddle's placer, and makes it fit to be read back.

use std::collections::HashSet;

use heddle_placer::{Phase, PlaceError, Placement};
use serde_json::{Value, json};

use super::folder::{CLOCKS, Folder, PLACED, UNPLACED, URGENT, URGENT_ROUTED};
use super::priority::{self, entries};
use super::{FlowError, Progress, unusable};
use crate::board::Project;

pub(super) struct Placed {
    module: Value,
    pub placement: Placement,
}

/// Writes the clocks too.
pub(super) fn place(
    project: &Project,
    seed: u64,
    folder: &Folder,
    tell: &mut dyn FnMut(Progress),
) -> Result<Placed, FlowError> {
    let mut module = read(folder, UNPLACED)?;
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
    let placement =
        heddle_placer::place(&mut module, chip, &clocks, seed, &mut follow).map_err(|error| {
            match error {
                PlaceError::NoRoom => FlowError::TooFull,
                error => unusable(&folder.work.join(UNPLACED), error),
            }
        })?;
    let (megahertz, count) = (placement.megahertz, placement.urgent.len());
    tell(Progress::Note(format!(
        "Placed for a clock of about {megahertz:.1} MHz, with {count} urgent connections"
    )));

    // nextpnr writes a port that is not connected as an empty list, and crashes on reading one.
    for (_, cell) in entries(&mut module["cells"]) {
        let unused = entries(&mut cell["connections"]).filter(|(_, bits)| **bits == json!([]));
        unused.for_each(|(_, bits)| *bits = json!(["x"]));
    }
    Ok(Placed { module, placement })
}

impl Placed {
    /// Writes the netlist with only its urgent connections, and gives their nets.
    pub fn write_urgent(&self, folder: &Folder) -> Result<HashSet<u64>, FlowError> {
        let mut part = self.module.clone();
        let nets = priority::keep_only(&mut part, &self.placement.urgent);
        write(folder, URGENT, part)?;
        Ok(nets)
    }

    /// Writes the whole netlist, in which those nets keep the wires that nextpnr has given them.
    pub fn write_whole(mut self, nets: &HashSet<u64>, folder: &Folder) -> Result<(), FlowError> {
        priority::lock(&mut self.module, nets, &read(folder, URGENT_ROUTED)?);
        write(folder, PLACED, self.module)
    }
}

fn read(folder: &Folder, name: &str) -> Result<Value, FlowError> {
    let path = folder.work.join(name);
    let mut netlist: Value =
        serde_json::from_slice(&folder.read(name)?).map_err(|error| unusable(&path, error))?;
    let module = netlist
        .pointer_mut("/modules/top")
        .filter(|it| it.is_object());
    module
        .map(Value::take)
        .ok_or_else(|| unusable(&path, PlaceError::NotPacked))
}

fn write(folder: &Folder, name: &str, module: Value) -> Result<(), FlowError> {
    let mut netlist = json!({});
    netlist["modules"]["top"] = module;
    folder.write(name, &netlist.to_string())
}
