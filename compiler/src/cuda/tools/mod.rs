//! The CUDA compilers: finding them, and running them on a staged program.

mod addresses;
mod clang;
mod copies;
mod nvcc;
mod nvrtc;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fmt, fs};

pub use self::clang::offer_zig;
use super::Error;
use super::program::Stage;

/// The oldest architecture that every current compiler takes without a warning.
const ARCHITECTURE: u32 = 75;

/// Where nvcc and clang write, in the stage.
const OUTPUT: &str = "heddle.ptx";

/// A compiler from CUDA to PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compiler {
    Clang,
    Nvcc,
    Nvrtc,
}

impl Compiler {
    /// In the order in which they are tried. Heddle needs only clang: the others are NVIDIA's, for
    /// users who have their own.
    pub const ALL: &'static [Self] = &[Self::Clang, Self::Nvcc, Self::Nvrtc];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nvcc => "nvcc",
            Self::Nvrtc => "nvrtc",
            Self::Clang => "clang",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|compiler| compiler.name() == name)
    }

    /// How to install it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Clang => {
                "apt install clang, or brew install llvm; with Heddle's wheel, its extra `cuda`"
            }
            Self::Nvcc | Self::Nvrtc => "it is part of NVIDIA's CUDA toolkit, under NVIDIA's terms",
        }
    }

    /// Looks for it on this machine, or only where `HEDDLE_NVCC`, `HEDDLE_NVRTC` or `HEDDLE_CLANG`
    /// says. The error is the reason why there is none to use.
    pub fn find(self) -> Result<Installation, String> {
        let variable = format!("HEDDLE_{}", self.name().to_uppercase());
        let chosen = path_in(&variable);
        let found = match self {
            Self::Nvcc => nvcc::find(chosen.as_deref()),
            Self::Nvrtc => nvrtc::find(chosen.as_deref()),
            Self::Clang => clang::find(chosen.as_deref()),
        };
        found.map_err(|reason| match chosen {
            Some(path) => format!("{variable} is {}: {reason}", path.display()),
            None => reason,
        })
    }

    /// Every release of it on this machine. The first is the one that [`Self::find`] gives.
    pub fn find_all(self) -> Vec<Installation> {
        let mut all = Vec::from_iter(self.find());
        for other in (self == Self::Clang)
            .then(clang::on_path)
            .into_iter()
            .flatten()
        {
            if all.iter().all(|known| known.version != other.version) {
                all.push(other);
            }
        }
        all
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A compiler that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    compiler: Compiler,
    path: PathBuf,
    version: String,
}

/// Which functions have line information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lines {
    Innermost,
    /// Inlined code has the line of the kernel's call. Only clang heeds this.
    KernelsOnly,
}

pub(super) enum Outcome {
    Ptx(String),
    /// The messages of a compiler that failed, with no folder before the names of staged files.
    Log(String),
}

impl Installation {
    /// `clang-N` if it is on `PATH` and `HEDDLE_CLANG` names no other, or else any clang.
    pub fn clang_preferring(release: u32) -> Result<Self, String> {
        let wanted = PathBuf::from(format!("clang-{release}"));
        let preferred = path_in("HEDDLE_CLANG")
            .is_none()
            .then(|| clang::find(Some(&wanted)));
        preferred
            .and_then(Result::ok)
            .map_or_else(|| Compiler::Clang.find(), Ok)
    }

    /// Clang, set up for the device code of a CUDA file, which it turns into LLVM's text.
    pub fn device_pass(&self) -> Command {
        let mut command = self.host_pass();
        command.args(clang::TO_LLVM);
        command
    }

    /// Replaces the `file` that a [device pass](Self::device_pass) wrote with its PTX.
    pub fn finish_device_pass(&self, file: &Path) -> std::io::Result<Output> {
        let text = file.with_extension("ll");
        let module = copies::widen(&String::from_utf8_lossy(&fs::read(file)?));
        fs::write(&text, addresses::set_apart(&module))?;
        let mut command = clang::back_end(self);
        command
            .arg(text)
            .arg("-o")
            .arg(file)
            .stdin(Stdio::null())
            .output()
    }

    /// Clang, set up to read CUDA as the device pass does.
    pub fn host_pass(&self) -> Command {
        let mut command = self.driver();
        command.args(clang::language(self));
        command
    }

    /// Clang, for the host's code.
    pub fn driver(&self) -> Command {
        clang::driver(&self.path)
    }

    pub fn compiler(&self) -> Compiler {
        self.compiler
    }

    /// The program or library. A library that the system's loader found has a bare name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub(super) fn run(&self, stage: &Stage, lines: Lines) -> Result<Outcome, Error> {
        let outcome = match self.compiler {
            Compiler::Nvcc => self.run_program(nvcc::command(&self.path, stage), stage),
            Compiler::Nvrtc => nvrtc::run(&self.path, stage),
            Compiler::Clang => self.run_program(clang::command(self, stage, lines), stage),
        };
        let without =
            |log: String, folder: String| log.replace(&format!("{folder}heddle-"), "heddle-");
        match outcome.map_err(Error::system(format!("run {}", self.path.display())))? {
            Outcome::Log(log) => {
                let folders = [stage.path().display().to_string(), ".".to_owned()];
                let folders = folders
                    .iter()
                    .flat_map(|folder| ['/', '\\'].map(|separator| format!("{folder}{separator}")));
                Ok(Outcome::Log(folders.fold(log, without)))
            }
            ptx => Ok(ptx),
        }
    }

    fn run_program(&self, mut command: Command, stage: &Stage) -> std::io::Result<Outcome> {
        command
            .args([Stage::MAIN, "-o", OUTPUT])
            .current_dir(stage.path());
        let mut output = command.stdin(Stdio::null()).output()?;
        if output.status.success() && self.compiler == Compiler::Clang {
            output = self.finish_device_pass(&stage.path().join(OUTPUT))?;
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() {
            return Ok(Outcome::Ptx(text(&fs::read(stage.path().join(OUTPUT))?)));
        }
        let log = text(&output.stdout) + &text(&output.stderr);
        Ok(Outcome::Log(if log.trim().is_empty() {
            output.status.to_string()
        } else {
            log
        }))
    }
}

/// What a program prints for `arguments`, or why it does not.
fn ask(program: &Path, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .output();
    match output {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        Ok(output) => Err(format!(
            "{} failed with {}",
            program.display(),
            output.status
        )),
        Err(error) => Err(format!("cannot run {}: {error}", program.display())),
    }
}

/// The program that a name or path stands for. It must still be found from the stage.
fn locate(program: impl AsRef<Path>) -> Option<PathBuf> {
    std::path::absolute(which::which(program.as_ref()).ok()?).ok()
}

/// The first candidate that `probe` accepts. Otherwise what was wrong with the first, or `absent`.
fn first_usable(
    compiler: Compiler,
    candidates: impl IntoIterator<Item = PathBuf>,
    probe: impl Fn(&Path) -> Result<String, String>,
    absent: &str,
) -> Result<Installation, String> {
    let mut problem = None;
    for path in candidates {
        match probe(&path) {
            Ok(version) => {
                return Ok(Installation {
                    compiler,
                    path,
                    version,
                });
            }
            Err(reason) => _ = problem.get_or_insert(reason),
        }
    }
    Err(problem.unwrap_or_else(|| absent.to_owned()))
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// The folders in which a CUDA toolkit may be.
fn toolkits() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(path_in);
    named.chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from))
}

/// The word after `keyword` in what a program says of its version.
fn version_after(keyword: &str, text: &str) -> String {
    let mut words = text
        .split([' ', ',', '\n', '\r'])
        .skip_while(|word| *word != keyword);
    words.nth(1).unwrap_or("unknown").to_owned()
}

/// The folder of Thrust, CUB and libcu++: `include/cccl`, beside a folder that is on `PATH`.
pub fn cccl() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let mut folders =
        std::env::split_paths(&path).filter_map(|bin| Some(bin.parent()?.join("include/cccl")));
    folders.find(|folder| folder.join("thrust").is_dir())
}
