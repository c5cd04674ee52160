//! `heddle sweep`.

use serde_json::json;

use crate::{Folder, SMALL, assert_contains};

const LAUNCH: &str = "axpy.s --block 64 --arg 3 --arg iota:u32:64 --arg out:u32:64:y.txt";

#[test]
fn each_row_is_what_run_gives_and_one_that_does_not_fit_spares_the_rest() {
    let folder = Folder::new();
    let line = format!(
        "sweep {LAUNCH} {SMALL} --vary warps=1,2 --vary memory_latency=5,0x40 --csv s.csv --plot s.svg --json"
    );
    let outcome = folder.run(2, &line);
    assert_contains(
        &outcome.stderr,
        &["with warps=1 memory_latency=5", "raise `warps`"],
    );
    assert_eq!(folder.list("."), ["axpy.s", "s.csv", "s.svg"]);

    let rows = &outcome.json()["configurations"];
    assert_eq!(rows[1]["error"]["status"], 2);
    let mut csv = csv::Reader::from_path(folder.path("s.csv")).unwrap();
    assert_eq!(
        Vec::from_iter(csv.headers().unwrap())[..3],
        ["warps", "memory_latency", "cycles"]
    );
    let csv = Vec::from_iter(csv.records().map(Result::unwrap));
    assert_contains(csv[0].iter().next_back().unwrap(), &["raise `warps`"]);
    for (index, latency) in [(2, 5), (3, 64)] {
        let line =
            format!("run {LAUNCH} {SMALL} --set warps=2 --set memory_latency={latency} --json");
        let alone = folder.run(0, &line).json();
        assert_eq!(
            rows[index]["settings"],
            json!({ "warps": 2, "memory_latency": latency })
        );
        assert_eq!(rows[index]["counters"], alone["counters"]);
        assert_eq!(csv[index][2], alone["cycles"].to_string());
    }
    assert_contains(
        &folder.read("s.svg"),
        &["warps=2 memory_latency=64", "did not finish"],
    );
}

#[test]
fn an_example_is_verified_in_every_configuration() {
    let line = "sweep vecadd --size 64 --config small --vary scheduler=lrr,gto";
    let table = Folder::new().run(0, line).stdout;
    assert_contains(&table, &["scheduler", "speed-up", "lrr", "gto", "1.00"]);
}

#[test]
fn a_wrong_result_fails_and_markup_in_a_name_stays_text() {
    let folder = Folder::new();
    folder.write("zeros.bin", [0; 256]);
    let line = format!("sweep {LAUNCH} {SMALL} --vary warps=2 --expect 2=zeros.bin --csv s.csv");
    assert_contains(&folder.run(1, &line).stdout, &["differs from zeros.bin"]);
    assert!(!folder.path("s.csv").exists());

    folder.write("<a&b>.s", "exit");
    folder.run(
        0,
        &format!("sweep '<a&b>.s' {SMALL} --vary warps=1 --plot s.svg"),
    );
    assert_contains(&folder.read("s.svg"), &["&lt;a&amp;b&gt;.s"]);
}

#[test]
fn bad_input_is_refused_before_anything_runs() {
    let folder = Folder::new();
    let many = format!("memory_latency={}", ["1"; 65].join(","));
    for (options, part) in [
        ("--vary lanes", "KEY=A,B"),
        ("--vary lanes=4,3", "`lanes` cannot be `3`"),
        ("--vary lanez=4", "did you mean `lanes`"),
        ("--vary lanes=4 --vary lanes=8", "`lanes` twice"),
        (&format!("--vary {many} --vary {many}"), "limit of 4096"),
        ("--vary lanes=4 --size 5", "--size is for an example"),
        ("--vary lanes=4 --csv axpy.s", "is an input"),
        ("--vary lanes=4,8 --arg 1", "3 "),
    ] {
        folder.refuses(&format!("sweep {LAUNCH} {options}"), part);
    }
    folder.refuses(
        "sweep vecadd --vary lanes=4 --grid 2",
        "--grid is for a file",
    );
}

/// It launches as many threads as a file and a variable say together.
#[cfg(unix)]
const READER: &str = r#"#include <stdio.h>
#include <stdlib.h>
__global__ void nothing() {}
int main() {
    int n;
    if (fscanf(fopen("n.txt", "r"), "%d", &n) != 1) return 7;
    nothing<<<n + (getenv("MORE") != 0), 32>>>();
}"#;

#[test]
#[cfg(unix)]
fn a_program_is_run_again_only_when_it_or_what_it_reads_has_changed() {
    let folder = Folder::new();
    folder.write("reader.cu", READER);
    folder.run(0, "cc reader.cu -o reader");
    // As a spreadsheet would save it.
    folder.write("suite.txt", "\u{feff}# Ours\r\n\r\nmine: ./reader\r\n");
    let line = format!("sweep suite.txt {SMALL} --vary memory_latency=5 --json");
    let sweep = |variable| {
        let output = folder.command(&line).env(variable, "1").output().unwrap();
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let row = &json["configurations"][0];
        assert_eq!(row["program"], "mine");
        (row["warp_instructions"].as_u64(), row["kept"] == true)
    };
    folder.write("n.txt", "2");
    assert_eq!(
        [sweep("OTHER"), sweep("UNREAD")],
        [(Some(2), false), (Some(2), true)]
    );
    assert_eq!(sweep("MORE"), (Some(3), false));
    folder.write("n.txt", "4");
    assert_eq!(sweep("OTHER"), (Some(4), false));
    folder.write("n.txt", "2");
    assert_eq!(sweep("OTHER"), (Some(2), true));
    folder.write("reader.cu", READER.replace("n + (", "n + 5 + ("));
    folder.run(0, "cc reader.cu -o reader");
    assert_eq!(sweep("OTHER"), (Some(7), false));
    folder.write("n.txt", "none");
    assert_contains(&folder.run(1, &line).stderr, &["exit status: 7"]);
}
