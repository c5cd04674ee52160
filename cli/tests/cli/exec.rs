//! `heddle exec` and `heddle cc` themselves: their options, and programs that go wrong.

use std::io::{BufRead, BufReader, read_to_string};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::board::simulate;
use crate::{Folder, assert_contains};

const EXEC: &str = "exec --config small --stats stats.json";

fn moods() -> Folder {
    let folder = Folder::new();
    folder.take("moods.cu");
    folder.run(0, "cc moods.cu -o moods");
    folder
}

fn column(folder: &Folder, name: &str) -> Vec<Value> {
    folder
        .launches()
        .iter()
        .map(|it| it[name].clone())
        .collect()
}

#[test]
fn the_example_program_gets_cycles_for_each_kernel() {
    let folder = Folder::new();
    folder.write("lab.cu", include_str!("../../../examples/lab.cu"));
    let outcome = folder.run(0, "exec --stats stats.json lab.cu 3000");
    assert_eq!(
        outcome.stdout,
        "no error: the dot product is 6000, and should be 6000\n"
    );
    assert_eq!(column(&folder, "backend"), ["rtl", "rtl", "model"]);
    let cycles = indicatif::HumanCount(column(&folder, "cycles")[0].as_u64().unwrap());
    assert_contains(
        &outcome.stderr,
        &["multiply", &cycles.to_string(), "1 on the model"],
    );
    let refusal = folder.run(2, "run lab.cu").stderr;
    assert_contains(&refusal, &["`heddle exec lab.cu` runs the whole program"]);
}

#[test]
fn chosen_and_sampled_launches_share_memory_with_the_model() {
    let folder = moods();
    let run = |options: &str| {
        assert_eq!(
            folder
                .run(0, &format!("{EXEC} {options} ./moods calm"))
                .stdout,
            "3\n"
        );
        (column(&folder, "backend"), column(&folder, "estimated"))
    };
    assert_eq!(run("--only step:1..2").0, ["model", "rtl", "model"]);
    assert_eq!(run("--backend rtl").1, [false; 3]);
    let exact = column(&folder, "cycles")[0].as_f64().unwrap();
    assert_eq!(run("--backend rtl --sample 24").1, [true; 3]);
    let estimate = column(&folder, "cycles")[0].as_f64().unwrap();
    assert!(
        (estimate / exact - 1.0).abs() < 0.15,
        "{estimate} for {exact}"
    );

    let outcome = folder.run(0, &format!("{EXEC} --only stpe ./moods calm"));
    assert_contains(
        &outcome.stderr,
        &["`stpe`, and no such kernel was launched"],
    );
    folder.refuses(
        "exec --backend model --sample 1 ./moods",
        "--sample needs a simulation of the RTL",
    );
}

#[test]
fn a_stray_load_warns_and_a_stray_store_is_an_error_with_its_line() {
    let folder = moods();
    let outcome = folder.run(0, &format!("{EXEC} ./moods peek"));
    assert_eq!(outcome.stdout, "3\nsaw 0\n");
    assert_contains(&outcome.stderr, &["a load is out of bounds", "moods.cu:6"]);
    assert_eq!(column(&folder, "warnings")[3][0]["kind"], "out-of-bounds");

    let outcome = folder.run(7, &format!("{EXEC} ./moods poke"));
    assert_contains(&outcome.stderr, &["error: in kernel `poke`", "moods.cu:7"]);
}

#[test]
fn a_crash_keeps_the_statistics() {
    let folder = moods();
    let outcome = folder.run(128 + libc::SIGSEGV, &format!("{EXEC} ./moods crash"));
    assert_contains(&outcome.stderr, &["died of signal 11", "step"]);
    assert_eq!(column(&folder, "name"), ["step"; 3]);
}

/// Standard error ends only when every process that has it has ended.
#[test]
fn an_interrupt_keeps_the_statistics_and_leaves_no_process() {
    let folder = moods();
    let mut alone = Command::new(folder.path("moods"));
    alone.arg("spin");
    let in_shell = folder.command(&format!("{EXEC} sh -c './moods spin; sleep 100000'"));
    for mut command in [alone, in_shell] {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "3");
        // SAFETY: the child has not been waited for, so the number is still its own.
        unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
        read_to_string(child.stderr.take().unwrap()).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    }
    assert_eq!(column(&folder, "name")[..3], ["step"; 3]);
}

#[test]
fn a_mismatch_gives_its_status_whatever_the_program_returns() {
    let fault = "--plant-fault memory_request.payload.data:0";
    let outcome = moods().run(4, &format!("{EXEC} {fault} ./moods calm"));
    assert_contains(&outcome.stderr, &["in kernel `step`"]);
}

#[test]
fn a_program_runs_on_a_simulated_board() {
    let folder = moods();
    let (_board, port) = simulate(&folder, "--config small");
    let line = format!("exec --backend board {port} --stats stats.json ./moods calm");
    assert_eq!(folder.run(0, &line).stdout, "3\n");
    assert_eq!(column(&folder, "backend"), ["board"; 3]);
}

#[test]
fn cc_reads_options_as_nvcc_does() {
    let folder = Folder::new();
    folder.write(
        "sum.cu",
        "int main(int count, char **) { return A + B(3, 4) + count; }",
    );
    let macros = "'-DA=1,B(x,y)=x*y'";
    folder.run(
        16,
        &format!("cc {macros} -link sum.cu --run --run-args one,two"),
    );
    std::fs::create_dir(folder.path("objects")).unwrap();
    folder.run(0, &format!("cc {macros} -c -objtemp -odir objects sum.cu"));
    assert_eq!(folder.list("objects"), ["sum.o"]);
    assert_contains(
        &folder
            .run(0, &format!("cc {macros} -ptx sum.cu -o -"))
            .stdout,
        &[".target"],
    );
    folder.run(0, &format!("cc {macros} -cuda sum.cu"));
    folder.run(0, "exec c++ sum.cu.cpp.ii -lcudart -o a.out");
    folder.run(14, "exec ./a.out");
    folder.refuses("cc -c sum.cu missing.cuu", "missing.cuu is not a .cu");
    assert_eq!(
        folder.list("."),
        ["a.out", "axpy.s", "objects", "sum.cu", "sum.cu.cpp.ii"]
    );
}

#[test]
fn bad_input_gets_a_message_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.write("bad.cu", "int main() {\n  return nothing;\n}\n");
    for line in ["cc bad.cu", "exec bad.cu"] {
        assert_contains(
            &folder.run(1, line).stderr,
            &["bad.cu:2:10: error: use of undeclared"],
        );
    }
    folder.refuses("cc bad.cu -o ./bad.cu", "both an input and the output");
    folder.refuses("exec --stats bad.cu bad.cu", "bad.cu");
    folder.refuses("cc -o", "`-o` needs a value");
    folder.refuses("exec ./nothing", "cannot run ./nothing");
    folder.write("loop.txt", "\u{feff}-optf loop.txt\r\n");
    folder.refuses("cc -optf loop.txt", "loop.txt is not a list of options");
    assert_eq!(folder.list("."), ["axpy.s", "bad.cu", "loop.txt"]);
    assert_contains(&folder.read("bad.cu"), &["return nothing"]);
}
