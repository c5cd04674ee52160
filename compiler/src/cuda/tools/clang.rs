//! Clang, with our headers in place of a CUDA toolkit.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::{
    ARCHITECTURE, Compiler, Installation, Lines, ask, first_usable, locate, version_after,
};
use crate::cuda::program::Stage;

/// The N of the `clang-N` that Debian and others install.
const VERSIONS: RangeInclusive<u32> = 14..=40;

static ZIG: OnceLock<PathBuf> = OnceLock::new();

/// Names a `zig` program, whose built-in clang is used if there is no other. Only the first call counts.
pub fn offer_zig(program: PathBuf) {
    ZIG.get_or_init(|| program);
}

/// The words that make `program` act as clang.
fn subcommand(program: &Path) -> &'static [&'static str] {
    match program.file_stem().is_some_and(|it| it == "zig") {
        true => &["clang"],
        false => &[],
    }
}

/// Clang's driver, for programs that run on this machine.
pub(super) fn driver(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(subcommand(program));
    if !subcommand(program).is_empty() {
        // Zig keeps clang's headers elsewhere, and is itself built for another C library.
        command
            .arg("-resource-dir")
            .arg(program.with_file_name("lib"));
        command.arg(format!("--target={}-linux-gnu", std::env::consts::ARCH));
    }
    command
}

pub(super) fn find(chosen: Option<&Path>) -> Result<Installation, String> {
    if let Some(program) = chosen {
        return first_usable(Compiler::Clang, locate(program), probe, "no such program");
    }
    first_usable(Compiler::Clang, candidates(), probe, "not on PATH")
}

pub(super) fn on_path() -> impl Iterator<Item = Installation> {
    candidates().filter_map(|program| find(Some(&program)).ok())
}

fn candidates() -> impl Iterator<Item = PathBuf> {
    let versioned = VERSIONS.rev().map(|version| format!("clang-{version}"));
    ["clang".to_owned()]
        .into_iter()
        .chain(versioned)
        .filter_map(locate)
        .chain(ZIG.get().cloned())
}

fn probe(program: &Path) -> Result<String, String> {
    let ask = |option| ask(program, &[subcommand(program), &[option]].concat());
    // Apple's clang, for one, lacks the target.
    if !ask("-print-targets")?.contains("nvptx64") {
        return Err(format!("{} cannot generate PTX", program.display()));
    }
    Ok(version_after("version", &ask("--version")?))
}

fn major(version: &str) -> u32 {
    let major = version.split('.').next().and_then(|it| it.parse().ok());
    major.unwrap_or(u32::MAX)
}

/// For `__int128`, which has no library to call.
fn expansions(major: u32) -> &'static [&'static str] {
    match major {
        19.. => &[
            "-mllvm",
            "-expand-div-rem-bits=64",
            "-mllvm",
            "-expand-fp-convert-bits=64",
        ],
        _ => &[],
    }
}

/// The options that releases spell differently, or that only some have.
fn options_of_release(version: &str) -> Vec<&'static str> {
    let major = major(version);
    // A variable that only one lane has set is often passed to a shuffle. Clang would conclude that
    // every lane takes the branch that sets it.
    let mut options = vec![
        "-Xclang",
        if major < 15 {
            "-disable-noundef-analysis"
        } else {
            "-no-enable-noundef-analysis"
        },
    ];
    if major >= 17 {
        // The host may write a `static` variable that device code only reads.
        options.push("-fkeep-persistent-storage-variables");
    }
    options
}

/// The options for every pass over a CUDA file.
pub(super) fn language(clang: &Installation) -> Vec<String> {
    let architecture = format!("--cuda-gpu-arch=sm_{ARCHITECTURE}");
    let options = [
        "-x",
        "cuda",
        "-nocudainc",
        "-nocudalib",
        &architecture,
        // Kernels often read one type through a pointer to another, and NVIDIA's compilers let them.
        "-fno-strict-aliasing",
        // Likewise a function may end without the result that nobody uses.
        "-fno-strict-return",
        // Unlike `-w`, this also allows what nvcc only warns of, such as `register` and narrowing.
        "-Wno-everything",
        "-fno-crash-diagnostics",
    ];
    let options = options
        .into_iter()
        .chain(options_of_release(&clang.version));
    options.map(String::from).collect()
}

/// The further options that make LLVM's text of its device code.
pub(super) const TO_LLVM: &[&str] = &[
    "--cuda-device-only",
    // With no toolkit, clang assumes a version of PTX that has no `shfl.sync`.
    "-Xclang",
    "-target-feature",
    "-Xclang",
    "+ptx64",
    "-O2",
    // Clang's usual threshold leaves calls where NVIDIA's compilers inline.
    "-fgpu-inline-threshold=100000",
    "-S",
    "-emit-llvm",
    "-gline-directives-only",
];

/// Turns the text that [`TO_LLVM`] gave into PTX, with no more optimisation than one run would do.
pub(super) fn back_end(clang: &Installation) -> Command {
    let mut command = Command::new(&clang.path);
    command.args(subcommand(&clang.path));
    command.args(["-cc1", "-triple", "nvptx64-nvidia-cuda", "-target-cpu"]);
    command.arg(format!("sm_{ARCHITECTURE}"));
    command.args([
        "-target-feature",
        "+ptx64",
        "-O2",
        "-disable-llvm-passes",
        "-w",
    ]);
    // These are what the driver would pass for CUDA.
    command.args([
        "-mllvm",
        "-nvptx-fma-level=2",
        "-fno-dwarf-directory-asm",
        "-fno-verbose-asm",
        "-no-integrated-as",
    ]);
    command.args(expansions(major(&clang.version)));
    command.args(["-S", "-x", "ir"]);
    command
}

pub(super) fn command(clang: &Installation, stage: &Stage, lines: Lines) -> Command {
    let mut command = driver(&clang.path);
    command.args(language(clang)).args(TO_LLVM);
    command.args([
        "-std=c++17",
        "-ferror-limit=100",
        "-include",
        Stage::PRELUDE,
    ]);
    if lines == Lines::KernelsOnly {
        command.arg("-DHEDDLE_KERNEL_LINES_ONLY");
    }
    for folder in &stage.include_folders {
        // After the system's folders, so that a file named `version` cannot stand in for a header.
        command.arg("-idirafter").arg(folder);
    }
    command
}
