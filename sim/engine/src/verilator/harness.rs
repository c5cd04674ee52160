//! Writes the part of the C++ harness that depends on the design.

use heddle_synth::{Design, Direction};

use crate::Ports;
use crate::ports::WORD_BITS;

/// Verilator keeps a port wider than a word as an array of these many bits.
const ELEMENT_BITS: usize = 32;

/// The `ports.h` that `harness.cpp` includes.
pub(super) fn source(design: &Design, ports: &Ports) -> String {
    let (mut inputs, mut outputs) = (String::new(), String::new());
    for (pin, port) in &ports.pins {
        let is_array = port.width > WORD_BITS;
        for (index, piece) in port
            .pieces(if is_array { ELEMENT_BITS } else { WORD_BITS })
            .enumerate()
        {
            let element = if is_array {
                format!("[{index}]")
            } else {
                String::new()
            };
            let signal = format!("top.{}{element}", pin.identifier);
            let field = format!("words, {}, {}", piece.low, piece.width);
            match pin.direction {
                Direction::Input => inputs += &format!("    {signal} = get({field});\n"),
                Direction::Output => outputs += &format!("    put({field}, {signal});\n"),
            }
        }
    }
    let clock = String::from_iter(design.clocks().map(|it| format!("top.{it} = level;")));
    format!(
        "inline void set_clock(Vmodel& top, int level) {{ {clock} }}\n\
         inline void set_inputs(Vmodel& top, const uint64_t* words) {{\n{inputs}}}\n\
         inline void get_outputs(Vmodel& top, uint64_t* words) {{\n{outputs}}}\n"
    )
}
