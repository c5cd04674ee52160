//! Builds models with Verilator, make and a C++ compiler.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use heddle_synth::Design;

use super::Optimization;
use super::cache::Cache;
use crate::RtlError;
use crate::error::at;

const MAKEFILE: &str = include_str!("build.mk");
const HARNESS: &str = include_str!("harness.cpp");
const ADVICE: &str = "install Verilator 5, make and a C++ compiler, for example with scripts/setup";
/// How much of a failed tool's output to show.
const OUTPUT_LINES: usize = 40;

/// Which of `build.mk`'s targets to build, and how.
#[derive(Hash)]
pub(super) struct Recipe {
    pub target: &'static str,
    pub verilator_flags: &'static [&'static str],
    pub make_flags: &'static [&'static str],
}

/// The shared library for a design, built unless the cache has it.
pub(super) fn library(
    design: &Design,
    ports_header: &str,
    optimization: Optimization,
) -> Result<PathBuf, RtlError> {
    let recipe = match optimization {
        Optimization::QuickBuild => Recipe {
            target: "quick.so",
            verilator_flags: &[],
            make_flags: &["VM_PARALLEL_BUILDS=0"],
        },
        // Without the split, the C++ compiler takes many minutes over one huge function.
        Optimization::FastRun => Recipe {
            target: "fast.so",
            verilator_flags: &["-O3", "--output-split-cfuncs", "500"],
            make_flags: &["OPT_FAST=-O2"],
        },
    };
    library_by(design, ports_header, &recipe)
}

/// Counts lines and toggles. That multiplies the code, so it is compiled with little effort, but
/// with enough to inline the counting.
pub(super) const COVERAGE: Recipe = Recipe {
    target: "coverage.so",
    verilator_flags: &[
        "--coverage-line",
        "--coverage-toggle",
        "--output-split-cfuncs",
        "500",
    ],
    make_flags: &["OPT_FAST=-O1"],
};

pub(super) fn library_by(
    design: &Design,
    ports_header: &str,
    recipe: &Recipe,
) -> Result<PathBuf, RtlError> {
    let files = design.verilog().into_iter();
    let verilog: Vec<_> = files.map(|file| (file.name, file.text)).collect();
    library_of(&verilog, &design.top_module(), ports_header, recipe)
}

/// As [`library`], for any Verilog: the name and the text of each file.
pub(super) fn library_of(
    verilog: &[(String, String)],
    top: &str,
    ports_header: &str,
    recipe: &Recipe,
) -> Result<PathBuf, RtlError> {
    let tools = Tools::find()?;
    let key = (
        &tools.versions,
        MAKEFILE,
        HARNESS,
        ports_header,
        verilog,
        recipe,
    );
    Cache::open()?.file(recipe.target, &key, |directory| {
        let mut sources = vec![("harness.cpp", HARNESS), ("ports.h", ports_header)];
        sources.extend(verilog.iter().map(|(name, text)| (&name[..], &text[..])));
        tools.verilate(directory, &sources, top, recipe.verilator_flags)?;
        let runtime = tools.common("runtime.a")?;
        fs::copy(&runtime, directory.join("cached_runtime.a")).map_err(at(&runtime))?;
        if recipe.target == "quick.so" && tools.has_gcc() {
            let headers = tools.common("headers.h.gch")?;
            fs::copy(&headers, directory.join("headers.h.gch")).map_err(at(&headers))?;
        }
        tools.make(directory, recipe.target, recipe.make_flags)
    })
}

/// The command of the C++ compiler. As for make, `CXX` may hold several words, such as `ccache g++`.
pub fn cxx() -> String {
    let named = env::var("CXX").ok().filter(|it| !it.trim().is_empty());
    named.unwrap_or_else(|| "c++".to_owned())
}

struct Tools {
    compiler: String,
    /// What they print for `--version`. A build is reused only with the same tools.
    versions: Vec<String>,
}

impl Tools {
    fn find() -> Result<Self, RtlError> {
        let compiler = cxx();
        let version = |command: &str| {
            let mut words = command.split_whitespace();
            run(Command::new(words.next().unwrap_or(command))
                .args(words)
                .arg("--version"))
        };
        let versions = vec![version("verilator")?, version("make")?, version(&compiler)?];
        Ok(Self { compiler, versions })
    }

    /// Clang refuses a precompiled header that has been moved.
    fn has_gcc(&self) -> bool {
        (self.versions.last()).is_some_and(|it| it.contains("Free Software Foundation"))
    }

    /// One of `build.mk`'s targets that is the same for every model.
    fn common(&self, target: &str) -> Result<PathBuf, RtlError> {
        Cache::open()?.file(target, &(&self.versions, MAKEFILE), |directory| {
            self.verilate(
                directory,
                &[("empty.v", "module empty;\nendmodule\n")],
                "empty",
                &[],
            )?;
            self.make(directory, target, &["OPT_GLOBAL=-O1"])
        })
    }

    fn verilate(
        &self,
        directory: &Path,
        sources: &[(&str, &str)],
        top: &str,
        flags: &[&str],
    ) -> Result<(), RtlError> {
        for (name, text) in sources.iter().chain(&[("build.mk", MAKEFILE)]) {
            let path = directory.join(name);
            fs::write(&path, text).map_err(at(&path))?;
        }
        let mut command = Command::new("verilator");
        command.current_dir(directory).args([
            "--cc",
            "--Mdir",
            ".",
            "--prefix",
            "Vmodel",
            "-Wno-fatal",
        ]);
        command.args(flags).args(["--top-module", top]);
        run(command.args(
            sources
                .iter()
                .map(|(name, _)| name)
                .filter(|name| name.ends_with(".v")),
        ))
        .map(drop)
    }

    fn make(&self, directory: &Path, target: &str, flags: &[&str]) -> Result<(), RtlError> {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        let mut command = Command::new("make");
        command
            .current_dir(directory)
            .env_remove("MAKEFLAGS")
            .args(["-s", "-f", "build.mk", target]);
        // Verilator's makefiles may name a compiler cache that is not installed.
        command.args([
            format!("-j{jobs}"),
            format!("CXX={}", self.compiler),
            "OBJCACHE=".to_owned(),
        ]);
        run(command.args(flags)).map(drop)
    }
}

fn run(command: &mut Command) -> Result<String, RtlError> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output = match command.output() {
        Ok(output) => output,
        Err(reason) => {
            return Err(RtlError::MissingTool {
                tool,
                reason,
                advice: ADVICE,
            });
        }
    };
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let output = errors
            .lines()
            .take(OUTPUT_LINES)
            .collect::<Vec<_>>()
            .join("\n");
        return Err(RtlError::ToolFailed { tool, output });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
