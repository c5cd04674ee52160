//! The module around a block and its properties.
//!
//! Each of the block's ports is a wire of the same name. The properties may drive an input, or some
//! of its bits, and the rest are free. They also find `WARPS`, `SINGLE_PORTED` and `started`,
//! which is low in the first cycle only.

use std::fmt::Write;

use heddle_isa::{BankPorts, Config};
use heddle_synth::{Design, Direction, Pin};

use super::Proof;

pub fn module(proof: &Proof, design: &Design, config: &Config) -> String {
    let pins = design.pins();
    let mut text = format!(
        "`default_nettype none
module proof (input wire clock);
localparam WARPS = {}, SINGLE_PORTED = {};
reg started = 0;
always @(posedge clock) started <= 1;
",
        config.warps(),
        u8::from(config.bank_ports() == BankPorts::Single),
    );
    let mut connections = Vec::from_iter(design.clock().map(|name| format!(".{name}(clock)")));
    for Pin {
        identifier, width, ..
    } in &pins
    {
        _ = writeln!(text, "wire [{}:0] {identifier};", width - 1);
        connections.push(format!(".{identifier}({identifier})"));
    }
    _ = writeln!(
        text,
        "{} block ({});",
        design.top_module(),
        connections.join(", ")
    );
    text += proof.properties;
    if proof.handshakes {
        text.extend(pins.iter().filter_map(|pin| handshake(pin, &pins)));
    }
    text + "endmodule\n`default_nettype wire\n"
}

/// If `valid` belongs to a handshake: once it is high, it and the payload stay until `ready`. The
/// block must keep to that as a sender, and may rely on it as a receiver. The properties set
/// `interrupted` in a cycle after which it need not hold.
fn handshake(valid: &Pin, pins: &[Pin]) -> Option<String> {
    let interface = valid.port.strip_suffix(".valid")?;
    let named = |name: &str| {
        let port = format!("{interface}.{name}");
        pins.iter().filter(move |pin| pin.port == port)
    };
    let ready = &named("ready").next()?.identifier;
    let width: usize = named("payload").map(|pin| pin.width).sum();
    let payload = Vec::from_iter(named("payload").map(|pin| &pin.identifier[..])).join(", ");
    let rule = match valid.direction {
        Direction::Output => "assert",
        Direction::Input => "assume",
    };
    let valid = &valid.identifier;
    Some(format!(
        "reg {valid}_waited = 0;
reg [{width} - 1:0] {valid}_offered = 0;
always @(posedge clock) begin
    {valid}_waited <= {valid} && !{ready} && !interrupted;
    {valid}_offered <= {{{payload}}};
end
always @* if ({valid}_waited) {rule} ({valid} && {valid}_offered == {{{payload}}});
"
    ))
}
