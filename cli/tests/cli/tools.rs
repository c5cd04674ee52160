//! Finding tools, on a `PATH` that holds only what each test puts there.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use heddle_compiler::cuda::Compiler;
use heddle_testbenches::kernels::Example;

use crate::{Folder, assert_contains};

const KERNEL: &str = "template <int N> __global__ void k(int *p) { *p = N + M; }";

/// Keeps its arguments and its input, and writes the PTX of a kernel that stores 42.
const FAKE_NVCC: &str = r#"
[ "$1" = --version ] && { echo 'Cuda compilation tools, release 12.4, V12.4.131'; exit; }
echo "$@" > "${0%/*}/arguments"
/bin/cat heddle-prelude.h heddle-source-0.cu > "${0%/*}/input"
[ -z "$REFUSE" ] || { echo 'heddle-source-0.cu(1): error: refused' >&2; exit 1; }
for output; do :; done
echo '.version 8.4 .target sm_75 .address_size 64
.global .u64 heddle_instance = _Z1kILi2EEvPi;
.entry other() { ret; }
.entry _Z1kILi2EEvPi(.param .u64 p) { .reg .b64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], 42; }' > "$output"
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("k.cu", KERNEL);
    fs::create_dir(folder.path("bin")).unwrap();
    folder
}

/// Another process writes the script. A file that this one held open for writing could be inherited
/// by another test's child, and could not be run meanwhile.
pub fn script(folder: &Folder, name: &str, body: &str) {
    let path = folder.path("bin").join(name);
    folder.write("script", format!("#!/bin/sh\n{body}"));
    assert!(
        Command::new("cp")
            .arg(folder.path("script"))
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

/// A toolkit in a standard place is found whatever `PATH` is, unless a variable points elsewhere.
const NO_TOOLKIT: [(&str, &str); 2] = [("HEDDLE_NVCC", "nvcc"), ("HEDDLE_NVRTC", "absent")];

/// Both output streams of a command whose environment is `PATH=bin` and `variables`.
#[track_caller]
pub fn run(folder: &Folder, status: i32, variables: &[(&str, &str)], line: &str) -> String {
    let mut command = folder.command(line);
    command
        .env_clear()
        .env("PATH", folder.path("bin"))
        .env("HEDDLE_TOOLS", folder.path("tools"))
        .envs(variables.iter().copied());
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[test]
fn with_no_tools_it_says_how_to_get_them() {
    let folder = folder();
    let advice = ["clang: not on PATH", "apt install clang"];
    assert_contains(&run(&folder, 1, &NO_TOOLKIT, "run k.cu"), &advice);
    assert_contains(
        &run(&folder, 1, &NO_TOOLKIT, "run k.cu --compiler nvrtc"),
        &["HEDDLE_NVRTC is absent", "NVIDIA's terms"],
    );

    let report = run(
        &folder,
        0,
        &[NO_TOOLKIT[0], NO_TOOLKIT[1], ("PATH", "")],
        "doctor",
    );
    assert!(!report.contains("nv"), "{report}");
    assert_contains(
        &report,
        &[
            "apt install clang",
            "apt install verilator",
            "scripts/setup --fpga",
        ],
    );
    assert_eq!(report.matches(" missing ").count(), 9, "{report}");
    assert_eq!(report.matches(": not ready").count(), 5, "{report}");
}

#[test]
fn doctor_gives_versions_and_paths() {
    let report = Folder::new().run(0, "doctor").stdout;
    assert_contains(
        &report,
        &[
            "a CUDA compiler: ready",
            "--verilator` need all of these: ready",
        ],
    );

    let folder = folder();
    script(&folder, "nvcc", FAKE_NVCC);
    script(&folder, "clang", "echo 'x86-64 - 64-bit X86'");
    script(&folder, "verilator", "echo 'Verilator 4.038 2020-07-11'");
    script(&folder, "make", "exit 3");
    script(&folder, "g++", "echo 'g++ (Debian 12.2.0-14) 12.2.0'");
    let report = run(&folder, 0, &[("CXX", "g++ -pipe")], "doctor");
    let report = report.replace(folder.path("bin").to_str().unwrap(), "bin");
    assert_contains(
        &report,
        &[
            "12.4     bin/nvcc",
            "bin/clang cannot generate PTX",
            "is 4.038; 5 or later",
            "bin/make failed",
            "12.2.0   bin/g++",
        ],
    );
}

#[test]
fn nvcc_gets_no_text_of_the_users() {
    let folder = folder();
    script(&folder, "nvcc", FAKE_NVCC);
    let line =
        "run k.cu --kernel 'k<2>' -D 'M=f(1,$x)' -I 'a,$b' --arg out:i32:1 --backend model --json";
    assert_contains(&run(&folder, 0, &[], line), &["[42]"]);
    let arguments = folder.read("bin/arguments");
    assert!(
        arguments.starts_with("-ptx -lineinfo") && !arguments.contains('$'),
        "{arguments}"
    );
    assert_contains(
        &folder.read("bin/input"),
        &["#define M f(1,$x)\n", KERNEL, "&k<2>"],
    );

    let error = run(&folder, 2, &[("REFUSE", "1")], line);
    assert_contains(
        &error,
        &["nvcc cannot compile k.cu:\nk.cu(1): error: refused"],
    );
}

#[test]
fn clang_comes_first_and_the_next_compiler_takes_what_it_cannot() {
    let folder = folder();
    let clang = Compiler::Clang.find().unwrap();
    let clang = shlex::try_quote(clang.path().to_str().unwrap()).unwrap();
    let body = format!("PATH=/usr/bin:/bin exec {clang} \"$@\"");
    script(&folder, "clang-19", &body);
    script(&folder, "nvcc", FAKE_NVCC);
    let line = "run k.cu --kernel 'k<2>' --arg out:i32:1 --backend model --json";
    assert_contains(&run(&folder, 0, &[], &format!("{line} -DM=5")), &["[7]"]);
    assert_contains(&run(&folder, 0, &[], line), &["[42]"]);
    let error = run(&folder, 2, &[("REFUSE", "1"), NO_TOOLKIT[1]], line);
    assert_contains(&error, &["clang cannot compile k.cu", "'M'"]);
}

#[test]
fn nvrtc_is_found_by_its_path_or_among_pythons_packages() {
    let folder = folder();
    folder.write("k.cu", "int main() {}\n__global__ void k(int *p) {}");
    folder.write("nvrtc.cpp", include_str!("nvrtc_stand_in.cpp"));
    let library = folder.path("site/nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
    fs::create_dir_all(library.parent().unwrap()).unwrap();
    let mut build = Command::new("c++");
    build.args(["-shared", "-fPIC", "-o"]).arg(&library);
    assert!(
        build
            .arg(folder.path("nvrtc.cpp"))
            .status()
            .unwrap()
            .success()
    );

    let line = "run k.cu --compiler nvrtc --arg out:i32:1 --backend model --json";
    let by_path = [("HEDDLE_NVRTC", library.to_str().unwrap())];
    let output = run(&folder, 0, &by_path, line);
    assert_contains(&output, &["[7]", "`main` is left out, since nvrtc"]);
    assert_contains(&run(&folder, 0, &by_path, "doctor"), &["12.9"]);

    // A virtual environment that is active, and not on PATH.
    script(&folder, "python", "echo \"$VIRTUAL_ENV/site\"");
    let root = folder.path("");
    let variables = [("VIRTUAL_ENV", root.to_str().unwrap()), ("PATH", "")];
    assert_contains(&run(&folder, 0, &variables, line), &["[7]"]);
}

#[test]
fn an_example_needs_no_compiler_unless_one_of_nvidias_is_asked_for() {
    let folder = folder();
    let line = "example vecadd --backend model --size 64 --compiler";
    let output = run(&folder, 0, &[], &format!("{line} clang"));
    assert_contains(&output, &["compiled by clang"]);
    run(&folder, 1, &NO_TOOLKIT, &format!("{line} nvcc"));

    folder.write("bin/ptx", Example::find("vecadd").unwrap().ptx);
    let copier =
        r#"[ "$1" = --version ] && exit; for output; do :; done; /bin/cp "${0%/*}/ptx" "$output""#;
    script(&folder, "nvcc", copier);
    let output = run(&folder, 0, &[], &format!("{line} nvcc"));
    assert_contains(&output, &["compiled by nvcc", "verified"]);
}
