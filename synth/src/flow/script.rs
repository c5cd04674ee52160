//! What yosys is to do.

use super::folder::{NETLIST, RTL, TIMED_RAM};
use crate::board::{Project, TOP_MODULE};

/// Wide LUTs cost area and gain no speed here. ABC9 is the default only in newer releases.
const SYNTHESIS: &str = "-nowidelut -abc9";

/// What ABC is to expect of a wire, in picoseconds. On a full chip it takes far longer than a LUT.
const WIRE: u32 = 1000;
/// From a block RAM's clock to its outputs, and from its inputs to the clock, with the wire.
const RAM_OUTPUT: u32 = 6200;
const RAM_SETUP: u32 = 1300;

pub(super) fn synthesis(project: &Project) -> String {
    let read = |name: &String| format!("read_verilog {RTL}/{name}\n");
    let names = project.verilog().iter().map(|file| &file.name);
    let reading: String = names.map(read).collect();
    let synthesis = format!("synth_ecp5 {SYNTHESIS} -top {TOP_MODULE}");
    // Each mapping starts from the last one's structure, and finds a shallower one.
    let mapping = format!("&dch,-f;&if,-W,{WIRE},-C,16");
    let again = format!("{mapping};&st;").repeat(3);
    format!(
        "{reading}{synthesis} -run :map_luts
read_verilog -lib -specify {TIMED_RAM}
chtype -map DP16KD heddle_timed_ram
abc9 -W {WIRE} -maxlut 4 -script +&sweep;{again}{mapping};&mfs
chtype -map heddle_timed_ram DP16KD
delete =heddle_timed_ram
clean
{synthesis} -run map_cells: -json {NETLIST}
"
    )
}

/// Stands for the block RAM while ABC works. yosys's own has no timing, so ABC would put as much
/// logic behind a RAM as behind a flip-flop.
pub(super) fn timed_ram() -> String {
    let (mut ports, mut timing) = (Vec::new(), String::new());
    let mut parameters = Vec::from_iter((0..64).map(|row| format!("INITVAL_{row:02X}")));
    parameters.extend(["RESETMODE", "ASYNC_RESET_RELEASE", "GSR"].map(String::from));
    for side in ["A", "B"] {
        let modes = ["DATA_WIDTH", "REGMODE", "WRITEMODE", "CSDECODE"];
        parameters.extend(modes.map(|mode| format!("{mode}_{side}")));
        parameters.push(format!("CLK{side}MUX"));
        let bus =
            |name: &'static str, width| (0..width).map(move |bit| format!("{name}{side}{bit}"));
        let controls = ["CE", "OCE", "WE", "RST"].map(|name| format!("{name}{side}"));
        ports.push(format!("input CLK{side}"));
        for pin in (bus("AD", 14).chain(bus("DI", 18)).chain(bus("CS", 3))).chain(controls) {
            ports.push(format!("input {pin}"));
            timing += &format!("$setup({pin}, posedge CLK{side}, {RAM_SETUP});\n");
        }
        for pin in bus("DO", 18) {
            ports.push(format!("output {pin}"));
            timing += &format!("(posedge CLK{side} => ({pin} : 1'bx)) = {RAM_OUTPUT};\n");
        }
    }
    let (ports, parameters) = (ports.join(", "), parameters.join(" = 0, "));
    format!(
        "module heddle_timed_ram ({ports});\nparameter {parameters} = 0;\n\
         specify\n{timing}endspecify\nendmodule\n"
    )
}
