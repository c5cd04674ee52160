//! What other tools make of the core's Verilog and waveforms.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use heddle_hw::axi;
use heddle_hw::top::Top;
use heddle_isa::Config;
use heddle_sim::Device;
use heddle_sim::rtl::WaveformOptions;
use heddle_synth::board::{Board, Project};
use heddle_testbenches::kernels::Example;
use rust_hdl_core::prelude::Block;
use tempfile::TempDir;

/// Between them these build every policy and option.
const CONFIGURATIONS: [&[&str]; 5] = [
    &[],
    &[
        "lanes=1",
        "warps=1",
        "collectors=1",
        "scheduler=lrr",
        "scoreboard=bits",
        "stack_depth=1",
    ],
    &[
        "lanes=32",
        "warps=7",
        "collectors=2",
        "scheduler=two-level",
        "bank_ports=single",
    ],
    &[
        "lanes=2",
        "warps=5",
        "divergence=its",
        "schedulers=4",
        "issue_width=2",
        "cores=3",
    ],
    &[
        "lanes=1",
        "warps=2",
        "schedulers=2",
        "issue_width=2",
        "scoreboard=bits",
        "cores=2",
        "l2_bytes=128",
    ],
];

/// Runs a tool that must succeed, and gives all that it printed.
fn tool(directory: &Path, name: &str, arguments: &[&str], files: &[String]) -> String {
    let output = Command::new(name)
        .current_dir(directory)
        .args(arguments)
        .args(files)
        .output();
    let output = output.unwrap_or_else(|error| panic!("{name}: {error}; run scripts/test"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{name}: {printed}");
    printed
}

fn export(settings: &[&str]) -> (TempDir, Vec<String>) {
    export_top(&Top::new(&Config::default().with(settings).unwrap()))
}

/// The bus does not depend on the configuration, so a small one will do.
fn export_axi() -> (TempDir, Vec<String>) {
    export_top(&axi::Top::new(
        &Config::default().with(CONFIGURATIONS[1]).unwrap(),
    ))
}

fn export_top(top: &impl Block) -> (TempDir, Vec<String>) {
    let directory = tempfile::tempdir().unwrap();
    let mut names = Vec::new();
    for file in heddle_synth::lower(top).unwrap().verilog() {
        assert!(
            !file.text.contains("verilator"),
            "{} has a waiver",
            file.name
        );
        fs::write(directory.path().join(&file.name), file.text).unwrap();
        names.push(file.name);
    }
    (directory, names)
}

#[test]
fn verilator_and_icarus_have_nothing_to_say() {
    for (directory, files) in CONFIGURATIONS.map(export).into_iter().chain([export_axi()]) {
        let lint = [
            "--lint-only",
            "-Wall",
            "-Wno-fatal",
            "--top-module",
            "heddle_top",
        ];
        let report = tool(directory.path(), "verilator", &lint, &files);
        let mut warnings = report.lines().filter(|line| line.starts_with('%'));
        assert_eq!(
            warnings.find(|line| !line.starts_with("%Warning-UNUSEDSIGNAL")),
            None
        );

        let compile = ["-g2005", "-Wall", "-s", "heddle_top", "-o", "core.vvp"];
        assert_eq!(tool(directory.path(), "iverilog", &compile, &files), "");
    }
}

/// The vendor's cells that only synthesis turns into others.
const VENDOR_CELLS: &str = "
    module BB (inout B, input I, T, output O); assign B = T ? 1'bz : I; assign O = B; endmodule
    module OFS1P3BX (input SCLK, SP, PD, D, output reg Q); always @(posedge SCLK) Q <= D; endmodule
    module IFS1P3DX (input SCLK, SP, CD, D, output reg Q); always @(posedge SCLK) Q <= D; endmodule";

#[test]
fn a_boards_wrapper_is_as_clean_as_the_core() {
    let built_in = include_str!("../../constraints/ulx3s-25f.toml");
    let (start, _) = built_in.split_once("[pins]").unwrap();
    let pins = "leds = 1\nled_polarity = 'active-low'\nheld_high = 2";
    let unusual = format!("{start}[sdram]\nrow_bits = 11\n[pins]\n{pins}");
    for text in [built_in, &unusual] {
        let board = Board::from_toml("board.toml", text, |_| Ok(String::new())).unwrap();
        let config = board.config().clone().with(CONFIGURATIONS[1]).unwrap();
        let directory = tempfile::tempdir().unwrap();
        let mut files = Vec::new();
        for (name, text) in Project::new(&board, &config).unwrap().files() {
            fs::write(directory.path().join(name), text).unwrap();
            files.extend(name.ends_with(".v").then(|| name.to_owned()));
        }
        let cells = include_str!("../../scripts/gate_level/edge_cells.v").to_owned() + VENDOR_CELLS;
        fs::write(directory.path().join("cells.v"), cells).unwrap();

        let lint = "--lint-only -Wall -Wno-fatal --top-module heddle_board -v cells.v";
        let lint: Vec<&str> = lint.split(' ').collect();
        let report = tool(directory.path(), "verilator", &lint, &files);
        let is_allowed = |line: &&str| line.contains("-UNUSEDSIGNAL") || line.contains(" cells.v:");
        let mut warnings = report.lines().filter(|line| line.starts_with('%'));
        assert_eq!(warnings.find(|line| !is_allowed(line)), None);
        let compile = [
            "-g2005",
            "-Wall",
            "-s",
            "heddle_board",
            "-o",
            "core.vvp",
            "cells.v",
        ];
        assert_eq!(tool(directory.path(), "iverilog", &compile, &files), "");

        // yosys has the real cells' ports and parameters. 37 pins are driven, and 16 can float.
        if text == built_in {
            let script = "read_verilog -lib +/ecp5/cells_sim.v +/ecp5/cells_bb.v; blackbox heddle_top; \
                          hierarchy -check -top heddle_board; proc; flatten; check -assert; \
                          select -assert-count 53 t:OFS1P3BX; select -assert-count 16 t:IFS1P3DX";
            tool(directory.path(), "yosys", &["-q", "-p", script], &files);
        }
    }
}

#[test]
fn yosys_finds_no_latch_and_puts_a_bank_in_block_ram() {
    let (directory, files) = export(&[]);
    // 256 groups of 4 beats are 1,024 rows: two block RAMs for each of the 8 lanes.
    let script = "hierarchy -check -top heddle_top; proc; check -assert; select -assert-none t:$*latch*; \
                  synth_ecp5 -top heddle_register_bank; \
                  select -assert-count 16 t:*DP*16KD; select -assert-none t:TRELLIS_FF t:TRELLIS_DPR*";
    assert_eq!(
        tool(directory.path(), "yosys", &["-q", "-p", script], &files),
        ""
    );
}

#[test]
fn yosys_finds_no_path_from_an_axi_input_to_an_output() {
    let (directory, files) = export_axi();
    // The last selection follows the inputs through everything but flip-flops and the plain top,
    // which makes the same promise and would take a minute to flatten.
    let script = "hierarchy -check -top heddle_top; blackbox heddle_top_1; hierarchy -top heddle_top; \
                  proc; flatten; check -assert; select -assert-none t:$*latch*; \
                  select -assert-none heddle_top/i:* %co*:-$dff:-heddle_top_1 heddle_top/o:* %i";
    assert_eq!(
        tool(directory.path(), "yosys", &["-q", "-p", script], &files),
        ""
    );
}

#[test]
fn the_ports_of_heddle_top_stay_as_they_are() {
    let (directory, _) = export(&[]);
    let text = fs::read_to_string(directory.path().join("heddle_top.v")).unwrap();
    let ports = text
        .lines()
        .skip_while(|line| !line.starts_with("module"))
        .skip(1);
    let ports: Vec<String> = (ports.take_while(|line| *line != ");"))
        .map(|line| line.replace(" wire ", " ").replace(',', ""))
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let promised = [
        "input clock",
        "input reset",
        "input control_write",
        "input [13:0] control_address",
        "input [31:0] control_write_data",
        "output [31:0] control_read_data",
        "output busy",
        "output memory_request_valid",
        "input memory_request_ready",
        "output memory_request_payload_write",
        "output [31:0] memory_request_payload_address",
        "output [31:0] memory_request_payload_byte_enable",
        "output [255:0] memory_request_payload_data",
        "input memory_response_valid",
        "output memory_response_ready",
        "input [255:0] memory_response_payload",
    ];
    assert_eq!(ports, promised);
}

#[test]
fn gtkwave_reads_a_waveform_of_the_core() {
    let directory = tempfile::tempdir().unwrap();
    let file = File::create(directory.path().join("core.vcd")).unwrap();
    let builder = Device::builder(&Config::default()).vcd(file, WaveformOptions::default());
    let example = Example::find("vecadd").unwrap();
    let kernel = example.compile(&Default::default()).unwrap();
    example
        .run(&mut builder.build().unwrap(), &kernel, 33)
        .unwrap();

    tool(directory.path(), "vcd2fst", &["core.vcd", "core.fst"], &[]);
    let back = tool(directory.path(), "fst2vcd", &["core.fst"], &[]);
    for name in [
        "$scope module register_file ",
        "$scope module scoreboard ",
        "active_mask",
    ] {
        assert!(back.contains(name), "the waveform has no {name}");
    }
    // The second warp has one thread below n: its predicate for leaving early is all the others.
    assert!(back.contains(&format!("b{:032b} ", !1u32)));
}
