//! `heddle board`, and `--backend board` against `heddle board simulate`.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use serialport::{SerialPort, TTYPort};

use crate::{Folder, assert_contains};

/// A process that does not outlive its test.
pub struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A simulated board, and the options that reach it on however slow a machine.
pub fn simulate(folder: &Folder, options: &str) -> (Running, String) {
    let mut command = folder.command(&format!("board simulate {options}"));
    let command = command.stdout(Stdio::piped()).stderr(Stdio::null());
    let mut board = Running(command.spawn().unwrap());
    let lines = BufReader::new(board.0.stdout.take().unwrap())
        .lines()
        .next();
    let port = lines.expect("the board has not started").unwrap();
    (board, format!("--port {port} --timeout 60"))
}

fn verify(folder: &Folder, port: &str, example: &str) -> serde_json::Value {
    let line = format!("example {example} --backend board {port} --json");
    let json = folder.run(0, &line).json();
    assert_eq!(json["verified"], true, "{example}");
    json
}

#[test]
fn examples_run_on_the_small_core_that_the_board_reports() {
    let folder = Folder::new();
    let (_board, port) = simulate(&folder, "--config small");
    for (example, counter) in [
        ("vecadd_float --size 40", "float_beats"),
        ("sgemm_tiled --size 50", "shared_loads"),
        ("histogram --size 150", "thread_atomics"),
    ] {
        let json = verify(&folder, &port, example);
        assert_eq!(json["checked"], true, "{example}");
        assert!(json["counters"][counter].as_u64().unwrap() > 0, "{example}");
    }

    folder.write(
        "core.toml",
        folder.run(0, &format!("board info {port}")).stdout,
    );
    let [reported, small] = ["core.toml", "small"].map(|it| format!("config --config {it}"));
    assert_eq!(
        folder.run(0, &reported).stdout,
        folder.run(0, &small).stdout
    );

    let axpy = "run axpy.s --block 3 --arg 2 --arg iota:i32:3 --arg out:i32:3 --backend board";
    let outcome = folder.run(0, &format!("{axpy} {port} --set lanes=1 --no-check"));
    assert_contains(
        &outcome.stdout,
        &["0 2 4", "1 lane and 8 warps", "not compared"],
    );
    assert_eq!(outcome.stderr, "");
    folder.refuses(
        &format!("{axpy} {port} --config default"),
        "lanes = 1, not 8",
    );
    folder.refuses(&format!("{axpy} {port} --set warps=4"), "warps = 8, not 4");
}

#[test]
fn the_default_core_runs_floats_and_atomics_through_a_noisy_link() {
    let folder = Folder::new();
    let (_board, port) = simulate(&folder, "--corrupt 0.0005 --drop 0.0005");
    let json = verify(&folder, &port, "dot --size 40");
    assert!(json["counters"]["float_beats"].as_u64().unwrap() > 0);
    assert_eq!(verify(&folder, &port, "reduce --size 40")["checked"], true);
}

#[test]
fn a_board_works_after_its_host_was_killed_in_a_hung_kernel() {
    let folder = Folder::new();
    let (_board, port) = simulate(&folder, "--config small --set lanes=1 --set warps=2");
    folder.write("spin.s", "L: bra L");
    let spin = format!("run spin.s --backend board {port}");

    // On a terminal, the host shows when the kernel is running.
    let (mut screen, terminal) = TTYPort::pair().unwrap();
    let terminal_file = std::fs::File::options()
        .write(true)
        .open(terminal.name().unwrap());
    let mut command = folder.command(&spin);
    let command = command.env("TERM", "xterm").stderr(terminal_file.unwrap());
    let mut host = Running(command.spawn().unwrap());
    let (mut shown, mut bytes) = (String::new(), [0; 256]);
    while !shown.contains("cycles, of at most") {
        assert!(host.0.try_wait().unwrap().is_none(), "{shown}");
        let count = screen.read(&mut bytes).unwrap_or(0);
        shown += &String::from_utf8_lossy(&bytes[..count]);
    }
    assert_contains(&shown, &["uploading"]);
    drop(host);

    let outcome = folder.run(3, &format!("{spin} --max-cycles 3000"));
    assert_contains(&outcome.stderr, &["after 3000 cycles", "spin.s:1"]);
    let axpy = "run axpy.s --block 3 --arg 2 --arg iota:i32:3 --arg out:i32:3 --backend board";
    let outcome = folder.run(0, &format!("{axpy} {port}"));
    assert_contains(
        &outcome.stdout,
        &["0 2 4", "final memory matches the model's"],
    );
}

#[test]
fn the_self_test_names_the_timing_to_use() {
    let folder = Folder::new();
    let options = "--config small --set lanes=1 --set warps=1 --phase-steps 2 --best-timing 1,1";
    let (_board, port) = simulate(&folder, options);
    let test = format!("board test --bytes 64 {port}");
    let outcome = folder.run(1, &format!("{test} --sdram-timing 0,1"));
    assert_contains(&outcome.stdout, &["✓ link", "✗ data lines"]);
    let outcome = folder.run(0, &test);
    assert_contains(
        &outcome.stdout,
        &[
            "read delay 1  .#",
            "✓ address lines",
            "✓ patterns",
            "--sdram-timing 1,1",
        ],
    );
}

#[test]
fn options_that_do_not_go_together_are_refused_by_name() {
    let folder = Folder::new();
    let on_board = "example vecadd --backend board --port absent";
    for (line, part) in [
        ("example vecadd --backend board", "--port"),
        ("board test", "--port"),
        (
            "example vecadd --port absent",
            "--port needs --backend board",
        ),
        ("run axpy.s --backend model --timeout 1", "--timeout needs"),
        ("example scoreboard --backend board", "not --backend"),
        (
            &format!("{on_board} --vcd a.vcd"),
            "--vcd needs a simulation",
        ),
        (&format!("{on_board} --trace a.txt"), "--trace needs"),
        (
            &format!("{on_board} --plant-fault busy:0"),
            "--plant-fault needs",
        ),
        (&format!("{on_board} --timeout 0"), "from 0.1 s"),
        (&format!("{on_board} --sdram-timing 3"), "such as 12,1"),
        ("board simulate --stuck dq16=0", "dq0 to dq15"),
        ("board simulate --drop 2", "from 0 to 1"),
        ("board simulate --best-timing 16,1", "phases are 0 to 15"),
        ("board simulate --config classroom", "`memory_bytes`"),
    ] {
        folder.refuses(line, part);
    }
    assert_contains(&folder.run(1, on_board).stderr, &["cannot open absent"]);
    assert_eq!(folder.list("."), ["axpy.s"]);
}
