//! Board descriptions, through `heddle verilog --board`.

use std::fs;

use crate::{Folder, SMALL, assert_contains};

const DESCRIPTION: &str = include_str!("../../../constraints/ulx3s-25f.toml");
const PINS: &str = include_str!("../../../constraints/ulx3s.lpf");

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("ulx3s.lpf", PINS);
    folder
}

#[test]
fn every_port_of_a_built_in_board_has_a_pin_of_its_own() {
    let folder = folder();
    folder.run(
        0,
        &format!("verilog --board ulx3s-85f --clock 75 -o rtl {SMALL}"),
    );
    let (top, pins) = (
        folder.read("rtl/heddle_board.v"),
        folder.read("rtl/heddle_board.lpf"),
    );
    assert_contains(
        &top,
        &[
            ".CLKOP_DIV(24)",
            ".CLKOS2_DIV(8)",
            ".CLKOS3_DIV(6)",
            ".CLKOS_DIV(6), .CLKOS_CPHASE(9), .CLKOS_FPHASE(2)",
        ],
    );
    assert!(pins.ends_with("FREQUENCY PORT \"oscillator\" 25 MHZ;\n"));

    assert_contains(&top, &["input  wire [1:0]   pulled_up"]);
    for site in ["L2", "F1"] {
        let line = pins
            .lines()
            .find(|it| it.contains(&format!("SITE \"{site}\"")));
        assert_contains(line.unwrap(), &["pulled_up", "PULLMODE=UP"]);
    }

    let mut bits = Vec::new();
    for line in top
        .lines()
        .filter(|line| line.starts_with("    in") || line.starts_with("    output"))
    {
        let name = line.trim_end_matches(',').rsplit(' ').next().unwrap();
        match line.split(['[', ':']).nth(1) {
            Some(last) => {
                bits.extend((0..=last.parse().unwrap()).map(|bit: u32| format!("{name}[{bit}]")))
            }
            None => bits.push(name.to_owned()),
        }
    }
    let placed = pins.lines().filter(|line| line.starts_with("LOCATE"));
    let placed = placed.map(|line| line.split('"').collect::<Vec<_>>());
    let (mut ports, mut sites): (Vec<_>, Vec<_>) = placed.map(|parts| (parts[1], parts[3])).unzip();
    bits.sort();
    ports.sort();
    sites.sort();
    sites.dedup();
    assert_eq!(
        (ports, sites.len()),
        (bits.iter().map(String::as_str).collect(), 53)
    );

    // An export without a board leaves nothing of this one.
    folder.run(0, &format!("verilog -o rtl {SMALL}"));
    assert!(
        !folder
            .list("rtl")
            .iter()
            .any(|name| name.starts_with("heddle_board"))
    );
}

#[test]
fn a_users_board_is_read_as_windows_saves_it_and_its_text_stays_out_of_the_verilog() {
    let folder = folder();
    fs::create_dir(folder.path("my board")).unwrap();
    let description = DESCRIPTION
        .replace("\"ulx3s-25f\"", "'x\"; endmodule */'")
        .replace("ulx3s.lpf", "a; b.lpf")
        .replace("active-high", "active-low")
        .replace("sdram_mhz = 100\n", "")
        .replace("row_bits = 13", "row_bits = 12\nphase = 14");
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    folder.write("my board/b.toml", windows(&description));
    folder.write("my board/a; b.lpf", windows(PINS));
    folder.run(
        0,
        &format!("verilog --board 'my board/b.toml' --clock 60 -o rtl {SMALL}"),
    );

    let parts = [
        "~locked | ~reset",
        "[11:0]  sdram_address",
        ".CLKOS_DIV(10), .CLKOS_CPHASE(9), .CLKOS_FPHASE(0)",
    ];
    assert_contains(&folder.read("rtl/heddle_board.v"), &parts);
    assert!(folder.read("rtl/heddle_board.lpf").starts_with(PINS));
    for name in folder.list("rtl") {
        assert!(
            !folder.read(&format!("rtl/{name}")).contains("endmodule */"),
            "{name}"
        );
    }
    let big = "verilog --board 'my board/b.toml' --config small -o rtl";
    folder.refuses(big, "at most the SDRAM's 16777216 bytes");
}

#[test]
fn a_mistake_in_a_description_is_shown_on_its_line() {
    let folder = folder();
    let cases = [
        (
            "format = 1",
            "format = 2\nnew = 1",
            "2:10: this Heddle reads board files of format 1",
        ),
        ("format = 1", "", "starts with `format = 1`"),
        ("speed = 6", "sped = 6", "11:1: unknown key `sped`"),
        (
            "speed = 6",
            "speed = 5",
            "11:9: the speed grades of the LFE5U-25F are [6, 7, 8]",
        ),
        ("baud = 3_000_000", "", "missing key `baud`"),
        (
            "3_000_000",
            "-1",
            "19:8: invalid value: integer `-1`, expected a whole number",
        ),
        ("3_000_000", "0", "19:8: `baud` cannot be `0`"),
        (
            "\"LFE5U-25F\"",
            "\"XC7A35T\"",
            "9:10: the device must be one of LFE5U-12F",
        ),
        ("CABGA381", "--run=x", "10:11: a package has only"),
        ("\"ulx3s\"", "\"a; b\"", "6:10: it must be a name"),
        ("\"ulx3s-25f\"", "\"a\\nb\"", "3:8: `name` cannot be"),
        ("\"ulx3s-25f\"", "''", "3:8: a board needs a name"),
        ("\"small\"", "\"tiny\"", "5:10: there is no preset `tiny`"),
        ("ulx3s.lpf", "absent.lpf", "4:15: cannot read absent.lpf"),
        (
            "oscillator_mhz = 25",
            "oscillator_mhz = nan",
            "14:18: `clock.oscillator_mhz` cannot be",
        ),
        (
            "system_mhz = ",
            "system_mhz = 74 # ",
            "15:14: the PLL cannot make 74 MHz",
        ),
        (
            "sdram_mhz = 100",
            "sdram_mhz = 200",
            "16:13: `clock.sdram_mhz` cannot be `200`",
        ),
        (
            "leds = 8",
            "leds = 9",
            "24:8: `pins.leds` cannot be `9`; it takes 0 to 8",
        ),
        (
            "row_bits = 13",
            "row_bits = 99",
            "29:12: `sdram.row_bits` cannot be `99`",
        ),
    ];
    for (right, wrong, message) in cases {
        folder.write("b.toml", DESCRIPTION.replace(right, wrong));
        folder.refuses("verilog --board b.toml -o rtl", message);
    }
    assert!(!folder.path("rtl").exists());
}

#[test]
fn impossible_options_are_refused() {
    let folder = folder();
    let cases = [
        ("synth -o out", "--board"),
        (
            "synth -o out --board arty",
            "give ulx3s-85f, ulx3s-45f, ulx3s-25f, ulx3s-12f or a description file",
        ),
        ("synth -o out --board arty.toml", "cannot read arty.toml"),
        (
            "synth -o out --board ulx3s-85f --clock 74",
            "the nearest that it can: 73.75 and 75",
        ),
        (
            "synth -o out --board ulx3s-85f --clock 75e6",
            "it takes 10 to 133",
        ),
        (
            "synth -o out --board ulx3s-85f --baud 20000000",
            "`baud` cannot be",
        ),
        (
            "synth -o out --board ulx3s-45f --baud 4000000",
            "the FT231X does not make",
        ),
        (
            "verilog -o out --board ulx3s-12f --baud 2500000",
            "work: 3000000, 2000000, 1500000, 1000000,",
        ),
        (
            "synth -o out --board ulx3s-25f --baud 1750000",
            "the FT231X does not make",
        ),
        (
            "synth -o out --board ulx3s-25f --clock 10",
            "These rates work: 2000000, 1000000,",
        ),
        (
            "synth -o out --board ulx3s-85f --config classroom",
            "`memory_bytes` cannot be",
        ),
        ("verilog -o out --clock 50", "--board"),
        (
            "verilog -o out --board ulx3s-85f --bus axi4",
            "cannot be used with",
        ),
    ];
    for (line, message) in cases {
        folder.refuses(line, message);
    }
    assert!(!folder.path("out").exists());
}
