//! The report, the pipeline log, GTKWave's save file, deadlocks and completions.

use std::path::Path;
use std::process::Command;

use vcd::{Command as Change, Parser, Value};

use crate::{Folder, SMALL, assert_contains};

const AXPY_RUN: &str = "run axpy.s --block 2 --arg 1 --arg iota:u32:2 --arg out:u32:2";

/// Markup in a kernel's name, in the name of its file, and in its source.
const MARKUP_FILE: &str = "<img src=x onerror=alert(1)>.cu";
const MARKUP: &str = r#"// </script><script>alert(2)</script><!-- <b id="planted">
template <class T> __global__ void mark(T *out) { out[threadIdx.x] = 1 < threadIdx.x; }
struct script { int value; __device__ void operator=(int other) { value = other; } };
"#;

const PROGRAM: &str = "__global__ void clear(int *x) { x[threadIdx.x] = 0; }
__global__ void racy(int *x) { *x = threadIdx.x; }
int main() {
    int *x, host[32];
    cudaStream_t stream;
    cudaMalloc(&x, sizeof host), cudaStreamCreate(&stream);
    clear<<<1, 32>>>(x), clear<<<1, 32>>>(x), racy<<<1, 32, 0, stream>>>(x);
    cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
}";

#[cfg(unix)]
#[test]
fn the_report_works_in_a_browser() {
    let folder = Folder::new();
    folder.write(MARKUP_FILE, MARKUP);
    let markup = format!("run '{MARKUP_FILE}' --kernel 'mark<script>' --arg out:i32:32 {SMALL}");
    for (status, name, line) in [
        (0, "reduce", "example reduce --size 600"),
        (
            0,
            "window",
            "example reduce --size 600 --report-cycles 1000..1200",
        ),
        (
            0,
            "missed",
            &format!("{AXPY_RUN} {SMALL} --report-cycles 90000.."),
        ),
        (0, "stack", "example nested-branch"),
        (3, "deadlock", &format!("example spinlock {SMALL}")),
        (
            0,
            "options",
            "example branches --size 400 --set lanes=2 --set warps=4 --set divergence=its --set schedulers=2 --set issue_width=2 --set cores=2",
        ),
        (0, "paths", "example interleave"),
        (0, "markup", &markup),
        (0, "tiled", "example sgemm_tiled --size 2304"),
        (0, "columns", "example transpose_tile --size 1024"),
        (
            0,
            "units",
            "example hgemm --size 256 --set lanes=2 --set half=true --set tensor_cores=1 --set fp64_lanes=1",
        ),
    ] {
        let outcome = folder.run(status, &format!("{line} --report {name}.html --json"));
        folder.write(&format!("{name}.json"), outcome.stdout);
    }
    folder.run(0, "compare columns.html reduce.html --report both.html");
    folder.write("p.cu", PROGRAM);
    folder.run(
        0,
        &format!("exec --config default {SMALL} --report program.html --stats program.json p.cu"),
    );
    let output = Command::new("python3")
        .args(["-m", "unittest", "discover", "--start-directory"])
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser"))
        .current_dir(folder.path("."))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .output()
        .unwrap_or_else(|error| panic!("python3: {error}; run scripts/test"));
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && printed.contains("Ran 22 tests"),
        "{printed}\nIf a tool is missing, run scripts/test."
    );
}

#[test]
fn a_report_needs_the_engine_and_a_window_that_keeps_it_small() {
    let folder = Folder::new();
    for (options, part) in [
        (
            "--report r.html --backend model",
            "--report needs --backend rtl",
        ),
        (
            "--konata k.log --backend verilator",
            "--konata needs --backend rtl",
        ),
        (
            "--report r.html --report-cycles 0..40001",
            "at most 40000 cycles",
        ),
        ("--report axpy.s", "is an input"),
        ("--report same --konata same", "two outputs"),
    ] {
        folder.refuses(&format!("{AXPY_RUN} {options}"), part);
    }
    folder.refuses(
        "example bank-conflict --report r.html",
        "needs a whole core",
    );
    assert_eq!(folder.list("."), ["axpy.s"]);
}

#[test]
fn a_report_shows_cuda_that_assembly_names_but_no_other_file() {
    let folder = Folder::new();
    folder.write("k.cu", "the source");
    folder.write("private.txt", "a secret");
    folder.write(
        "k.s",
        ".file 1 \"elsewhere/k.cu\"\n.file 2 \"private.txt\"\n.loc 1 1\nnop\n.loc 2 1\nexit",
    );
    folder.run(
        0,
        &format!("run k.s {SMALL} --report r.html --konata k.log"),
    );
    let page = folder.read("r.html");
    assert!(page.contains("the source") && !page.contains("a secret"));
    assert_contains(&folder.read("k.log"), &["Kanata\t0004\n", "\tw0 1: exit\n"]);
}

/// Each text that a variable of the waveform takes.
fn texts(vcd: &str, path: &str) -> Vec<String> {
    let mut parser = Parser::new(vcd.as_bytes());
    let path = Vec::from_iter(path.split('.'));
    let code = parser.parse_header().unwrap().find_var(&path).unwrap().code;
    let text = |change| match change {
        Ok(Change::ChangeVector(id, bits)) if id == code => {
            let bits = Vec::from_iter(bits.iter().map(|bit| u8::from(bit == Value::V1)));
            let byte = |bits: &[u8]| char::from(bits.iter().fold(0, |byte, bit| byte << 1 | bit));
            Some(
                String::from_iter(bits.rchunks(8).rev().map(byte))
                    .trim()
                    .to_owned(),
            )
        }
        _ => None,
    };
    parser
        .filter_map(text)
        .filter(|it| !it.is_empty())
        .collect()
}

#[test]
fn a_waveform_spells_out_instructions_and_states_and_has_a_save_file() {
    let folder = Folder::new();
    folder.run(0, &format!("{AXPY_RUN} {SMALL} --vcd run.vcd"));
    let (vcd, save) = (folder.read("run.vcd"), folder.read("run.gtkw"));
    let issued = texts(&vcd, "overview.issue.instruction");
    assert_eq!(issued.len(), 7);
    assert_eq!([&issued[0], &issued[6]], ["0: s2r r0, %tid.x", "6: exit"]);
    assert!(texts(&vcd, "overview.warps.issue_slot").contains(&"Memory".to_owned()));

    let header = Parser::new(vcd.as_bytes()).parse_header().unwrap();
    let traces = Vec::from_iter(save.lines().filter(|line| line.starts_with("overview")));
    assert_eq!(traces.len(), 42, "a key signal has been renamed");
    for trace in traces {
        let path = Vec::from_iter(trace.split('[').next().unwrap().split('.'));
        assert!(header.find_var(&path).is_some(), "{trace}");
    }
    assert_contains(
        &save,
        &["run.vcd\"\n", "@800\noverview.issue.instruction[319:0]\n"],
    );

    // It follows its waveform, until the user has saved over it.
    let scoped =
        format!("{AXPY_RUN} {SMALL} --vcd run.vcd --vcd-scope core.issue.divergence.stack[0]");
    folder.run(0, &scoped);
    assert_contains(
        &folder.read("run.gtkw"),
        &["@800\noverview.stack_0.event_change["],
    );
    folder.write("run.gtkw", "[*] mine");
    assert_contains(
        &folder.run(0, &scoped).stderr,
        &["run.gtkw is not Heddle's"],
    );
    assert_eq!(folder.read("run.gtkw"), "[*] mine");
}

#[test]
fn a_deadlock_exits_3_and_says_what_each_thread_waits_for() {
    let outcome = Folder::new().run(3, &format!("example spinlock {SMALL} --json"));
    assert_contains(
        &outcome.stderr,
        &["deadlock", "lanes 1-31: spinning", "spinlock.cu:4"],
    );
    let error = &outcome.json()["error"];
    assert_eq!(error["cause"], "deadlock");
    assert_eq!(error["waits"][1]["lanes"], 1);
    assert_contains(
        error["waits"][1]["waits_for"].as_str().unwrap(),
        &["SIMT stack"],
    );
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_options() {
    let folder = Folder::new();
    folder.write("heddle.bash", folder.run(0, "completions bash").stdout);
    let script = "source heddle.bash
        for line in 'sw' 'run --report-'; do
            COMP_WORDS=(heddle $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _heddle heddle \"${COMP_WORDS[COMP_CWORD]}\" \"${COMP_WORDS[COMP_CWORD - 1]}\"
            echo \"${COMPREPLY[@]}\"
        done";
    let mut bash = Command::new("bash");
    let output = bash
        .args(["-c", script])
        .current_dir(folder.path("."))
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "sweep\n--report-cycles\n"
    );
}

#[test]
fn no_output_replaces_source_code() {
    let folder = Folder::new();
    folder.write("k.ptx", ".version 8.0 .target sm_75\n.entry k() { .loc 1 1 1\n ret; }\n.file 1 \"/elsewhere\" \"k.py\"");
    for (name, part) in [("k.py", "is an input"), ("other.cu", "is source code")] {
        folder.write(name, "mine");
        for command in [
            "run k.ptx --report",
            "run k.ptx --trace",
            "compile k.ptx -o",
            "sweep k.ptx --vary lanes=2 --csv",
        ] {
            folder.refuses(&format!("{command} {name}"), part);
        }
        assert_eq!(folder.read(name), "mine");
    }
}
