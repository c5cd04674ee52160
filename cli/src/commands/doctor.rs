use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use heddle_compiler::cuda::Compiler;
use heddle_synth::flow::Program;

use crate::console::print;

const VERILATOR_MAJOR_VERSION: u32 = 5;

struct Tool {
    name: &'static str,
    /// Its version and path, or why it cannot be used.
    found: Result<(String, PathBuf), String>,
    advice: &'static str,
}

pub fn run() -> Result<()> {
    // NVIDIA's compilers are shown only to those who have them.
    let mut compilers: Vec<Tool> = Compiler::ALL.iter().copied().map(cuda_compiler).collect();
    compilers.retain(|tool| tool.name == Compiler::Clang.name() || tool.found.is_ok());
    let builders = [
        verilator(),
        program("make", "make", "apt install make"),
        program("c++", &heddle_engine::cxx(), "apt install g++, or set CXX"),
    ];
    let is_found = |tool: &Tool| tool.found.is_ok();
    let cuda = section(
        "Running and compiling .cu files needs a CUDA compiler",
        compilers.iter().any(is_found),
        &compilers,
    );
    let libraries = [cccl()];
    let thrust = section(
        "Programs that use Thrust or CUB need this, and clang 19",
        libraries.iter().all(is_found),
        &libraries,
    );
    let verilator = section(
        "`--backend verilator` and `testbench --verilator` need all of these",
        builders.iter().all(is_found),
        &builders,
    );
    let fpga_tools: Vec<Tool> = Program::ALL.iter().copied().map(fpga_tool).collect();
    let synth = section(
        "`heddle synth` needs all of these",
        fpga_tools.iter().all(is_found),
        &fpga_tools,
    );
    let loader = [loader()];
    let loading = section(
        "Loading a bitstream into a board needs this",
        loader.iter().all(is_found),
        &loader,
    );
    print(format_args!(
        "{cuda}\n{thrust}\n{verilator}\n{synth}\n{loading}\nEverything else needs no other tool.\n"
    ))
}

fn section(purpose: &str, is_ready: bool, tools: &[Tool]) -> String {
    let mut text = format!(
        "{purpose}: {}\n",
        if is_ready { "ready" } else { "not ready" }
    );
    for Tool {
        name,
        found,
        advice,
    } in tools
    {
        text += &match found {
            Ok((version, path)) => format!("  {name:<14} {version:<8} {}\n", path.display()),
            Err(reason) => format!(
                "  {name:<14} missing  {reason}\n{:26}to get it: {advice}\n",
                ""
            ),
        };
    }
    text
}

fn cuda_compiler(compiler: Compiler) -> Tool {
    Tool {
        name: compiler.name(),
        found: compiler
            .find()
            .map(|found| (found.version().to_owned(), found.path().to_owned())),
        advice: compiler.advice(),
    }
}

fn cccl() -> Tool {
    let folder = heddle_compiler::cuda::cccl().map(|folder| ("found".to_owned(), folder));
    Tool {
        name: "cccl",
        found: folder.ok_or_else(|| "no folder on PATH has ../include/cccl".to_owned()),
        advice: "scripts/setup, or conda install -c conda-forge cccl=3.2",
    }
}

fn fpga_tool(program: Program) -> Tool {
    Tool {
        name: program.name(),
        found: program.find().map(|tool| (tool.version, tool.path)),
        advice: program.advice(),
    }
}

/// Its releases disagree on the option that gives the version, and any of them will do.
fn loader() -> Tool {
    let name = "openFPGALoader";
    let path = which::which(name).map_err(|_| format!("`{name}` is not on PATH"));
    Tool {
        name,
        found: path.map(|path| ("found".to_owned(), path)),
        advice: "apt install openfpgaloader, or brew install openfpgaloader",
    }
}

fn verilator() -> Tool {
    let mut tool = program(
        "verilator",
        "verilator",
        "apt install verilator, or brew install verilator",
    );
    if let Ok((version, path)) = &tool.found
        && let Some(Ok(..VERILATOR_MAJOR_VERSION)) = version.split('.').next().map(str::parse)
    {
        let path = path.display();
        tool.found = Err(format!(
            "{path} is {version}; {VERILATOR_MAJOR_VERSION} or later is needed"
        ));
    }
    tool
}

/// As for make, `command` may hold several words, such as `ccache g++`.
fn program(name: &'static str, command: &str, advice: &'static str) -> Tool {
    let mut words = command.split_whitespace();
    let program = words.next().unwrap_or(name);
    let path = which::which(program).map_err(|_| format!("`{program}` is not on PATH"));
    let found = path.and_then(|path| Ok((version(&path, words)?, path)));
    Tool {
        name,
        found,
        advice,
    }
}

/// The first word that looks like a version, in the program's answer to `--version`.
fn version<'a>(program: &Path, arguments: impl Iterator<Item = &'a str>) -> Result<String, String> {
    let output = Command::new(program)
        .args(arguments)
        .arg("--version")
        .stdin(Stdio::null())
        .output();
    let output = output.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!(
            "{} failed with {}",
            program.display(),
            output.status
        ));
    }
    let is_version =
        |word: &&str| word.contains('.') && word.chars().all(|c| c.is_ascii_digit() || c == '.');
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text
        .split_whitespace()
        .find(is_version)
        .unwrap_or("unknown")
        .to_owned())
}
