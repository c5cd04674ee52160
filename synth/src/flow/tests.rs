//! Giving a real netlist's cells back to their blocks.

use std::fs;
use std::process::Command;

use heddle_hw::primitives::{BlockRam, Tag};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use serde_json::{Value, json};

use super::cells::Cells;
use super::origins::Origins;
use super::timing::Timing;

/// Eight LUTs and eight flip-flops.
#[derive(LogicBlock, Default)]
struct Mixer {
    clock: Signal<In, Clock>,
    a: Signal<In, Bits<8>>,
    y: Signal<Out, Bits<8>>,
    mixed: DFF<Bits<8>>,
    tag: Tag<Self>,
}

impl Logic for Mixer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mixed);
        self.mixed.d.next = self.mixed.q.val() ^ self.a.val();
        self.y.next = self.mixed.q.val();
    }
}

/// Eight LUTs in a carry chain, between other blocks' registers.
#[derive(LogicBlock, Default)]
struct Adder {
    a: Signal<In, Bits<8>>,
    b: Signal<In, Bits<8>>,
    sum: Signal<Out, Bits<8>>,
    tag: Tag<Self>,
}

impl Logic for Adder {
    #[hdl_gen]
    fn update(&mut self) {
        self.sum.next = self.a.val() + self.b.val();
    }
}

#[derive(LogicBlock, Default)]
struct Chain {
    clock: Signal<In, Clock>,
    a: Signal<In, Bits<8>>,
    write: Signal<In, Bit>,
    y: Signal<Out, Bits<8>>,
    mixers: [Mixer; 2],
    adder: Adder,
    log: BlockRam<Bits<8>, 8>,
    tag: Tag<Self>,
}

impl Logic for Chain {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..2 {
            self.mixers[i].clock.next = self.clock.val();
        }
        self.mixers[0].a.next = self.a.val();
        self.mixers[1].a.next = self.mixers[0].y.val();
        self.adder.a.next = self.a.val();
        self.adder.b.next = self.mixers[1].y.val();
        self.log.clock.next = self.clock.val();
        self.log.write_enable.next = self.write.val();
        self.log.write_address.next = self.a.val();
        self.log.write_data.next = self.adder.sum.val();
        self.log.read_address.next = self.mixers[1].y.val();
        self.y.next = self.log.read_data.val();
    }
}

fn synthesised() -> (Value, Cells) {
    let chain = Chain {
        log: BlockRam::new(256),
        ..Chain::default()
    };
    let design = crate::lower(&chain).unwrap();
    let mut text: String = design.verilog().into_iter().map(|file| file.text).collect();
    text += "module top (input clock, write, input [7:0] a, output [7:0] y);
             heddle_chain u_root (.clock(clock), .write(write), .a(a), .y(y)); endmodule";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("top.v"), text).unwrap();
    let script = "read_verilog top.v; synth_ecp5 -top top -json top.json";
    let yosys = Command::new("yosys")
        .args(["-q", "-p", script])
        .current_dir(&folder)
        .status();
    assert!(yosys.expect("yosys is missing; run scripts/test").success());
    let json = fs::read(folder.path().join("top.json")).unwrap();
    let cells = Cells::read(&json, "top", &Origins::new(&design, "u_root")).unwrap();
    let mut netlist: Value = serde_json::from_slice(&json).unwrap();
    (netlist["modules"]["top"].take(), cells)
}

#[test]
fn areas_and_paths_are_in_the_designs_own_names() {
    let (module, cells) = synthesised();
    let areas = cells.areas();
    let areas: Vec<_> = (areas.iter())
        .map(|area| {
            (
                area.block.as_str(),
                area.used.luts,
                area.used.ffs,
                area.used.brams,
            )
        })
        .collect();
    assert_eq!(
        areas,
        [
            ("adder", 8, 0, 0),
            ("log", 0, 0, 1),
            ("mixers[*]", 16, 16, 0)
        ]
    );

    // The name that yosys gave the cell on a bit of a wire.
    let cell = |kind: &str, port: &str, wire: &str, bit: usize| {
        let net = &module["netnames"][format!("u_root.{wire}")]["bits"][bit];
        let mut cells = module["cells"].as_object().unwrap().iter();
        let found =
            cells.find(|(_, cell)| cell["type"] == kind && cell["connections"][port][0] == *net);
        found.unwrap().0.clone()
    };
    let register = cell("TRELLIS_FF", "Q", "u_mixers_1.y", 5);
    let low = cell("CCU2C", "S0", "u_adder.sum", 4) + "$CCU2_COMB1";
    let high = cell("CCU2C", "S0", "u_adder.sum", 6) + "$CCU2_COMB0";
    let segments = [
        ("clk-to-q", 0.5, register.as_str()),
        ("routing", 2.0, &low),
        ("logic", 0.25, &low),
        ("routing", 0.0, "$nextpnr_CCU2C_1$CCU2_COMB0"),
        ("logic", 0.125, "$nextpnr_CCU2C_1$CCU2_COMB0"),
        ("routing", 0.0, &high),
        ("logic", 0.5, &high),
        ("routing", 1.0, "u_root.u_log.words.0.0"),
        ("setup", 0.25, "u_root.u_log.words.0.0"),
    ];
    let path = segments
        .map(|(kind, delay, cell)| json!({ "type": kind, "delay": delay, "to": { "cell": cell } }));
    let report = json!({
        "fmax": { "clock": { "achieved": 216.216, "constraint": 75.01 } },
        "critical_paths": [
            { "from": "<async>", "to": "posedge clock", "path": [] },
            { "from": "posedge clock", "to": "posedge clock", "path": path },
        ],
    });
    let timing = Timing::read(report.to_string().as_bytes(), [75.0; 2], &cells).unwrap();
    let steps: Vec<_> = (timing.critical_path.iter())
        .map(|step| {
            (
                step.name.as_str(),
                step.through.as_str(),
                step.routing_ns,
                step.logic_ns,
            )
        })
        .collect();
    let expected = [
        ("mixers[1].mixed[5]", "register", 0.0, 0.5),
        ("adder.sum[6]", "carry chain", 2.0, 0.875),
        ("log", "block RAM", 1.0, 0.25),
    ];
    assert_eq!((timing.fmax_mhz, &steps[..]), ([216.21; 2], &expected[..]));

    // The same path takes 4.625 ns, which may be two cycles if it leads to another clock.
    for (achieved, expected) in [(500.0, 432.43), (400.0, 400.0)] {
        let report = json!({
            "fmax": {
                "clock": { "achieved": 900.0, "constraint": 75.01 },
                "other_clock": { "achieved": achieved, "constraint": 100.0 },
            },
            "critical_paths": [{ "from": "posedge clock", "to": "posedge other_clock", "path": path }],
        });
        let timing = Timing::read(report.to_string().as_bytes(), [75.0, 100.0], &cells).unwrap();
        assert_eq!(timing.fmax_mhz, [900.0, expected]);
        assert_eq!(timing.critical_path.is_empty(), achieved == expected);
    }
}
