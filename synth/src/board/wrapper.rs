//! The only Verilog with vendor cells: the PLL and the I/O cells around the system.

use super::description::Polarity;
use super::{Board, CLOCK_LEAD_NS};
use crate::design::Module;

pub(crate) const TOP_MODULE: &str = "heddle_board";
pub(crate) const SYSTEM_INSTANCE: &str = "u_system";
pub(crate) const CONSTRAINTS: &str = "heddle_board.lpf";

const TEMPLATE: &str = include_str!("wrapper.v");

/// A port of the top module, which the constraints must give a pin for each bit of.
pub(crate) struct Port {
    pub direction: &'static str,
    pub width: usize,
    pub name: &'static str,
}

pub(super) fn ports(board: &Board) -> Vec<Port> {
    let pins = &board.description.pins;
    let ports = [
        ("input", 1, "oscillator"),
        ("input", pins.reset.is_some().into(), "reset"),
        ("input", 1, "uart_rx"),
        ("output", 1, "uart_tx"),
        ("output", pins.leds, "leds"),
        ("output", pins.held_high, "held_high"),
        ("input", pins.pulled_up, "pulled_up"),
        ("output", 1, "sdram_clock"),
        ("output", 1, "sdram_cke"),
        ("output", 1, "sdram_cs_n"),
        ("output", 1, "sdram_ras_n"),
        ("output", 1, "sdram_cas_n"),
        ("output", 1, "sdram_we_n"),
        ("output", 2, "sdram_bank"),
        ("output", board.options.sdram.row_bits, "sdram_address"),
        ("output", 2, "sdram_dqm"),
        ("inout", 16, "sdram_data"),
    ];
    let present = ports.into_iter().filter(|&(_, width, _)| width > 0);
    let port = |(direction, width, name)| Port {
        direction,
        width: width as usize,
        name,
    };
    present.map(port).collect()
}

fn declarations(ports: &[Port]) -> String {
    let declare = |Port {
                       direction,
                       width,
                       name,
                   }: &Port| {
        let range = if *width > 1 {
            format!("[{}:0]", width - 1)
        } else {
            String::new()
        };
        format!("    {direction:6} wire {range:8}{name}")
    };
    ports.iter().map(declare).collect::<Vec<_>>().join(",\n")
}

/// The top module. Only numbers and Heddle's own words go into it.
pub(super) fn top(board: &Board, system: &str) -> String {
    let (pll, pins) = (&board.pll, &board.description.pins);
    let sign = |polarity| {
        if polarity == Polarity::ActiveLow {
            "~"
        } else {
            ""
        }
    };
    let reset = match pins.reset {
        Some(polarity) => format!("~locked | {}reset", sign(polarity)),
        None => "~locked".to_owned(),
    };
    let last_address = board.options.sdram.row_bits - 1;
    let mut outputs = vec![format!("assign sdram_address = address[{last_address}:0];")];
    if let Some(last) = pins.leds.checked_sub(1) {
        outputs.push(format!(
            "assign leds = {}lit[{last}:0];",
            sign(pins.led_polarity)
        ));
    }
    if pins.held_high > 0 {
        outputs.push(format!(
            "assign held_high = {{{}{{1'b1}}}};",
            pins.held_high
        ));
    }
    let lead = board
        .description
        .sdram
        .clock_lead_ns
        .unwrap_or(CLOCK_LEAD_NS);
    let (sdram_coarse, sdram_fine) = pll.phase(lead, board.description.sdram.phase);
    let megahertz = |megahertz: f64| ((megahertz * 1e6).round() / 1e6).to_string();
    let values = [
        ("PORTS", declarations(&ports(board))),
        ("OSCILLATOR_MHZ", megahertz(pll.oscillator_mhz)),
        ("DETECTOR_MHZ", megahertz(pll.detector_mhz())),
        ("VCO_MHZ", megahertz(pll.vco_mhz())),
        ("CLOCK_MHZ", megahertz(pll.clock_mhz())),
        ("INPUT_DIVIDER", pll.input_divider.to_string()),
        ("FEEDBACK_DIVIDER", pll.feedback_divider.to_string()),
        ("FEEDBACK_PHASE", (pll.feedback_divider - 1).to_string()),
        ("OUTPUT_DIVIDER", pll.output_divider.to_string()),
        ("SYSTEM_PHASE", (pll.output_divider - 1).to_string()),
        ("SDRAM_MHZ", megahertz(pll.sdram_mhz())),
        ("SDRAM_DIVIDER", pll.sdram_divider.to_string()),
        ("CONTROLLER_PHASE", (pll.sdram_divider - 1).to_string()),
        ("SDRAM_COARSE_PHASE", sdram_coarse.to_string()),
        ("SDRAM_FINE_PHASE", sdram_fine.to_string()),
        ("SYSTEM", system.to_owned()),
        ("RESET", reset),
        ("OUTPUTS", outputs.join("\n    ")),
    ];
    let fill =
        |text: String, (name, value): &(&str, String)| text.replace(&format!("@{name}@"), value);
    values.iter().fold(TEMPLATE.to_owned(), fill)
}

/// The system's pin registers, as the flip-flops of the I/O cells.
///
/// Left to inference they would be merged where they are equal, and placed anywhere. In the I/O
/// cells, the pins' timing is the same for every pin and every seed.
pub(super) fn pin_registers(module: &Module, name: &str) -> Option<String> {
    let side = match module.short_name() {
        "OutputRegister" => 'O',
        "InputRegister" => 'I',
        _ => return None,
    };
    let registers = module.registers.iter().map(|(register, _)| register);
    let initial: Vec<bool> = registers
        .flat_map(|register| (0..register.width as u64).map(|bit| register.initial.bit(bit)))
        .collect();
    let width = initial.len();
    let ports = [
        ("input", 1, "clock"),
        ("input", width, "d"),
        ("output", width, "q"),
    ];
    let ports = ports.map(|(direction, width, name)| Port {
        direction,
        width,
        name,
    });
    let mut text = format!(
        "// Generated by Heddle from the block {}, for an ECP5's I/O cells.\n\n\
         module {name} (\n{}\n);\n\n",
        module.short_name(),
        declarations(&ports)
    );
    for (bit, is_high) in initial.into_iter().enumerate() {
        // A flip-flop powers up with the value that its idle preset or clear would give it.
        let (kind, idle) = if is_high { ('B', "PD") } else { ('D', "CD") };
        let index = if width > 1 {
            format!("[{bit}]")
        } else {
            String::new()
        };
        text += &format!(
            "    {side}FS1P3{kind}X u_bit_{bit} \
             (.SCLK(clock), .SP(1'b1), .{idle}(1'b0), .D(d{index}), .Q(q{index}));\n"
        );
    }
    Some(text + "\nendmodule\n")
}

/// The board's constraints, and the oscillator's frequency, from which nextpnr derives the rest.
pub(super) fn constraints(board: &Board) -> String {
    let lines: Vec<&str> = board.constraints.lines().collect();
    format!(
        "{}\n\n# Generated by Heddle from the board's description and constraints.\n\
         FREQUENCY PORT \"oscillator\" {} MHZ;\n",
        lines.join("\n"),
        board.pll.oscillator_mhz
    )
}
