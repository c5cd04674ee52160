//! Keeps the manual's generated tables true. Run with `UPDATE_DOCS=1` to rewrite them.

use std::fs;
use std::path::Path;

use heddle_hw::control::{counters, map};
use heddle_isa::{Config, reference};

/// Checks the text between `<!-- begin NAME -->` and `<!-- end NAME -->` for each table of a page.
fn check(page: &str, tables: &[(&str, String)]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../docs")
        .join(page);
    let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut fresh = text.clone();
    for (name, table) in tables {
        let begin = format!("<!-- begin {name} -->\n");
        let start = fresh.find(&begin).unwrap() + begin.len();
        let end = fresh.find(&format!("<!-- end {name} -->")).unwrap();
        fresh.replace_range(start..end, table);
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &fresh).unwrap();
    } else {
        assert!(
            text == fresh,
            "{page} is out of date: run this test with UPDATE_DOCS=1"
        );
    }
}

#[test]
fn the_instruction_set_page_is_true() {
    let tables = [
        ("instructions", reference::instructions()),
        ("fields", reference::fields()),
        ("ranges", reference::opcode_ranges()),
    ];
    check("isa.md", &tables);
}

#[test]
fn the_configuration_page_is_true() {
    check(
        "configuration.md",
        &[("keys", reference::configuration_keys())],
    );
}

#[test]
fn the_page_of_registers_and_counters_is_true() {
    let mut registers = "| Address | Register | Holds |\n|---|---|---|\n".to_owned();
    for it in map::REGISTERS {
        registers += &format!("| {:#05x} | `{}` | {} |\n", it.address, it.name, it.meaning);
    }
    let mut counts = "| Address | Counter | Counts |\n|---|---|---|\n".to_owned();
    let options = "cores=2 dram=banked dcache_write=back fp64_lanes=1 half=true tensor_cores=1 texture_units=1";
    for it in counters(&Config::default().with(options.split(' ')).unwrap()) {
        counts += &format!("| {:#05x} | `{}` | {} |\n", it.address, it.name, it.meaning);
    }
    check(
        "registers.md",
        &[("registers", registers), ("counters", counts)],
    );
}
