//! Each exit status, and what a failure leaves behind.

use serde_json::json;

use crate::{Folder, SMALL, assert_contains};

#[test]
fn a_wrong_result_exits_1_and_saves_nothing() {
    let folder = Folder::new();
    folder.write("want.txt", "0 100 201 300");
    folder.write("y.txt", "earlier");
    let line = "run axpy.s --backend model --block 4 --arg 100 --arg iota:i32:4 --arg out:i32:4:y.txt --expect 2=want.txt";
    assert_contains(
        &folder.run(1, line).stderr,
        &["argument 2 (y)", "index 2: got 200, expected 201"],
    );
    assert_eq!(folder.read("y.txt"), "earlier");
    assert_contains(
        &folder.run(0, &format!("{line} --tolerance 0.01")).stdout,
        &["matches want.txt"],
    );
    assert_eq!(folder.read("y.txt"), "0\n100\n200\n300\n");
}

#[test]
fn bad_arguments_exit_2() {
    let folder = Folder::new();
    folder.write("x.csv", "1\n2\nthree");
    for (n, x, part) in [
        (
            "2.5",
            "iota:u32:32",
            "argument 0 (n): `2.5` is not a whole number",
        ),
        ("4294967296", "iota:u32:32", "does not fit u32"),
        ("u32:-1", "iota:u32:32", "does not fit u32"),
        ("f32:1", "iota:u32:32", "is of type f32"),
        ("bytes:01", "iota:u32:32", "parameter `n` takes u32"),
        ("bytes:012", "iota:u32:32", "two hexadecimal digits"),
        ("iota:u32:32", "1", "is a buffer"),
        ("1", "x.npy", "write `in:x.npy`"),
        ("1", "in:x.npy", "x.npy: "),
        ("1", "in:x.csv", "name it"),
        ("1", "in:i32:x.csv", "x.csv:3:1: `three` is not a number"),
        ("1", "in:", "a file name is missing"),
        ("1", "inn:x.csv", "`inn` is none of"),
        ("1", "out:int:4", "`int` is not a type"),
        ("1", "out:u32", "out:TYPE:COUNT"),
        ("1", "out:u32:-4", "is not a count"),
        ("1", "out:u32:32:x.dat", "must end in .npy"),
        (
            "1",
            "out:u32:32:nowhere/x.npy",
            "cannot write nowhere/x.npy",
        ),
        ("1", "rand:u64:4000000000", "raise `memory_bytes`"),
        ("1", "out:u8:33554000", "raise `memory_bytes`"),
        ("1", "iota:u8:99999999999999999999999", "too large"),
    ] {
        folder.refuses(
            &format!("run axpy.s --backend model --arg {n} --arg {x} --arg out:u32:32"),
            part,
        );
    }
    folder.refuses("run axpy.s --arg 1", "takes 3 arguments, and got 1");
}

#[test]
fn bad_options_exit_2() {
    let folder = Folder::new();
    folder.write("core.toml", "lanes = 8\nwarps = 99");
    for (options, part) in [
        ("--block 1024 --config small", "raise `warps` to 32"),
        ("--block 1024 --config small", "--config classroom"),
        ("--block 512 --set registers=128", "raise `registers`"),
        ("--grid 0", "x dimension is 0"),
        ("--grid 1,2,3,4", "one to three"),
        ("--kernel other", "its kernel is `axpy`"),
        ("--set lane=4", "did you mean `lanes`"),
        ("--config big", "there is no preset `big`"),
        ("--config absent.toml", "cannot read absent.toml"),
        ("--config core.toml", "core.toml:2:9"),
        ("--expect 0=x.npy", "not a buffer"),
        ("--expect 1=x.npy --tolerance nan", "a tolerance is"),
        ("--vcd-cycles 1..2", "--vcd <FILE>"),
        ("--vcd w.vcd --vcd-cycles 5..5", "A below B"),
        (
            "--vcd w.vcd --vcd-scope nowhere",
            "there is no scope `nowhere`",
        ),
        ("--vcd w.vcd --backend model", "the model has no signals"),
    ] {
        folder.refuses(
            &format!("run axpy.s --arg 1 --arg iota:u32:32 --arg iota:u32:32 {options}"),
            part,
        );
    }
    assert_eq!(folder.list("."), ["axpy.s", "core.toml"]);
}

#[test]
fn bad_kernels_exit_2() {
    let folder = Folder::new();
    folder.write("k.s", "exit\n  frob r0");
    folder.write(
        "k.ptx",
        ".version 6.4\n.target sm_75\n.entry k() {\n  frob.u32;\n}",
    );
    folder.refuses("run k.s", "k.s:2:3");
    folder.refuses("compile k.ptx", "k.ptx:4:3");
    folder.refuses("run absent.ptx", "cannot read absent.ptx");
    folder.refuses("run 'my k.cu'", "cannot read my k.cu");
    folder.refuses("run k.ptx -DN=1", "-D and -I need a .cu file");
    folder.refuses("compile k.ptx --ptx", "--ptx needs a .cu file");
    folder.refuses("run k.exe", ".ptx or .s");
}

#[test]
fn inputs_are_never_overwritten() {
    let folder = Folder::new();
    folder.write("x.txt", "1");
    let run = "run axpy.s --backend model --block 1 --arg 1";
    for rest in [
        "--arg iota:u32:1 --arg inout:u32:x.txt:./x.txt",
        "--arg out:u32:1:x.txt --arg in:u32:x.txt",
        "--arg iota:u32:1 --arg out:u32:1:x.txt --expect 2=x.txt",
        "--arg iota:u32:1 --arg iota:u32:1 --trace axpy.s",
    ] {
        folder.refuses(&format!("{run} {rest}"), "is an input");
    }
    folder.refuses("compile axpy.s -o axpy.s", "is an input");
    folder.refuses(
        &format!("{run} --arg out:u32:1:y.txt --arg out:u32:1:y.txt"),
        "two outputs",
    );
    assert_eq!(
        (folder.read("x.txt").as_str(), folder.list(".").len()),
        ("1", 2)
    );
}

#[test]
fn a_fault_exits_3_and_keeps_only_its_records() {
    let folder = Folder::new();
    folder.write("y.txt", "earlier");
    let line =
        format!("run axpy.s --block 6 --arg 1 --arg iota:u32:4 --arg out:u32:6:y.txt {SMALL}");
    let outcome = folder.run(3, &format!("{line} --trace t.txt --vcd w.vcd --json"));
    let parts = [
        "unallocated address",
        "block (0, 0, 0), warp 0, lanes 4-5",
        "PC 2: ld.b32",
        "axpy.s:7",
    ];
    assert_contains(&outcome.stderr, &parts);
    let error = &outcome.json()["error"];
    assert_eq!(
        (&error["status"], &error["pc"], &error["lanes"]),
        (&json!(3), &json!(2), &json!(0x30))
    );
    assert_eq!(folder.read("y.txt"), "earlier");
    assert_contains(&folder.read("t.txt"), &["pc=2"]);
    assert_contains(
        &folder.read("w.vcd"),
        &[&format!("\n#{}0\n", error["cycle"])],
    );
    assert_eq!(
        folder.list("."),
        ["axpy.s", "t.txt", "w.gtkw", "w.vcd", "y.txt"]
    );
}

#[test]
fn the_cycle_limit_exits_3() {
    let folder = Folder::new();
    folder.write("k.s", "spin: bra spin");
    let outcome = folder.run(
        3,
        &format!("run k.s --grid 2147483647,65535,65535 --max-cycles 500 {SMALL}"),
    );
    assert_contains(
        &outcome.stderr,
        &["after 500 cycles", "k.s:1", "--max-cycles"],
    );
}

#[test]
fn a_mismatch_exits_4_with_a_command_that_dumps_it() {
    let folder = Folder::new();
    let line = format!(
        "run axpy.s --block 2 --arg 1 --arg iota:u32:2 --arg \"out:u32:2:it's $y.txt\" {SMALL} \
         --plant-fault core.arithmetic.lanes[1].integer.result.value:4 --vcd=old.vcd --vcd-cycles 0..1"
    );
    let first = folder.run(4, &line).stderr;
    assert_contains(
        &first,
        &["r0 in lane 1", "(17)", "(1)", "PC 0: s2r", "axpy.s:5"],
    );

    let mut words = shlex::split(first.lines().last().unwrap()).unwrap();
    assert!(words.contains(&"out:u32:2:it's $y.txt".to_owned()));
    words.remove(0);
    let again = shlex::try_join(words.iter().map(String::as_str)).unwrap();
    assert_eq!(folder.run(4, &again).stderr, first);
    let cycle = first
        .lines()
        .find_map(|line| line.strip_prefix("  in cycle "))
        .unwrap();
    assert_contains(&folder.read("mismatch.vcd"), &[&format!("\n#{cycle}0\n")]);
}
