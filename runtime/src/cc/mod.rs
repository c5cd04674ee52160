//! `heddle cc`: nvcc's command line, over clang.
//!
//! A CUDA file is compiled twice. The first pass gives the PTX of its device code, and the second the
//! host's code with that PTX inside it. Heddle compiles each kernel from there when it is first launched.

mod error;
mod options;
mod spellings;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

pub use error::CcError;
pub use options::Options;
use options::{Goal, Input};

use crate::ptx_linker;
use crate::toolkit::{LIBRARY, Toolkit};

/// Build systems look for the words in quotes, and for the release.
const VERSION: &str =
    "Heddle's compiler driver, in place of \"nvcc: NVIDIA (R) Cuda compiler driver\"
Cuda compilation tools, release 12.9, V12.9.0";

const HELP: &str = "Usage: heddle cc [OPTIONS] FILES...

Compiles and links .cu, .cpp and .c files as nvcc does, with clang and Heddle's CUDA runtime.
It takes nvcc's options, and ignores those that choose or tune an NVIDIA GPU.

  heddle cc -O2 lab.cu -o lab && heddle exec ./lab
  make NVCC=\"heddle cc\"";

/// Programs were tried with GCC, under which these faults of theirs usually do no harm.
const LENIENT: [&str; 4] = [
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-strict-return",
    "-fcommon",
];

const OPENMP: &str = "-fopenmp";

struct Build<'a> {
    toolkit: &'a Toolkit,
    options: Options,
    scratch: tempfile::TempDir,
}

/// Does what nvcc would with these arguments. The tools' messages go to standard error.
pub fn run(toolkit: &Toolkit, arguments: &[String]) -> Result<(), CcError> {
    let mut options = Options::parse(arguments)?;
    if options.host.iter().any(|it| it == OPENMP) && !has_openmp(toolkit)? {
        options.host.retain(|it| it != OPENMP);
    }
    let build = Build {
        toolkit,
        options,
        scratch: tempfile::tempdir()?,
    };
    match build.options.goal {
        Goal::Version => Ok(writeln!(io::stdout(), "{VERSION}")?),
        Goal::Help => Ok(writeln!(io::stdout(), "{HELP}")?),
        _ => build.run(),
    }
}

/// Without its library for OpenMP, clang passes over the pragmas. `omp.h` keeps that safe.
fn has_openmp(toolkit: &Toolkit) -> io::Result<bool> {
    let answer = toolkit.clang.driver().arg("-print-resource-dir").output()?;
    let folder = String::from_utf8_lossy(&answer.stdout);
    Ok(Path::new(folder.trim_end()).join("include/omp.h").exists())
}

/// `-` is standard output.
fn write_output(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match path == "-" {
        true => io::stdout().write_all(bytes),
        false => fs::write(path, bytes),
    }
}

fn check(status: ExitStatus) -> Result<(), CcError> {
    status
        .success()
        .then_some(())
        .ok_or(CcError::Failed(status.code().unwrap_or(1) as u8))
}

impl Build<'_> {
    fn run(&self) -> Result<(), CcError> {
        let Options {
            goal,
            inputs,
            output,
            ..
        } = &self.options;
        if self.options.is_verbose {
            self.describe_toolkit();
        }
        let files = Vec::from_iter(inputs.iter().filter_map(|input| match input {
            Input::File(path) => Some(path),
            Input::Flag(_) => None,
        }));
        let is_output = |path: &&PathBuf| {
            output.as_ref().is_some_and(|it| {
                fs::canonicalize(it)
                    .is_ok_and(|it| fs::canonicalize(path).is_ok_and(|path| it == path))
            })
        };
        if let Some(path) = files.iter().copied().find(is_output) {
            return Err(CcError::Usage(format!(
                "{} is both an input and the output",
                path.display()
            )));
        }
        let is_unknown = |path: &&PathBuf| self.language(path).is_none();
        if let Some(path) = files.iter().copied().find(is_unknown)
            && matches!(goal, Goal::Object | Goal::Ptx)
            && !(path.exists() && files.len() > 1)
        {
            let path = path.display();
            return Err(CcError::Usage(format!(
                "{path} is not a .cu, .cpp or .c file; `-x cu` compiles any file as CUDA"
            )));
        }
        let sources = Vec::from_iter(files.iter().filter(|path| self.language(path).is_some()));
        let extension = match goal {
            _ if files.is_empty() => {
                return Err(CcError::Usage(
                    "there are no input files; try `heddle cc --help`".to_owned(),
                ));
            }
            Goal::Program | Goal::Archive => return self.link(),
            Goal::DeviceLink => {
                let mut command = self.clang();
                command.args(["-c", "-x", "c", "/dev/null", "-o"]);
                return self
                    .execute(command.arg(output.as_deref().unwrap_or("a_dlink.o".as_ref())));
            }
            _ if sources.len() > 1 && output.is_some() => {
                return Err(CcError::Usage(
                    "`-o` cannot name the output of several files".to_owned(),
                ));
            }
            Goal::Object => Some("o"),
            Goal::Ptx => Some("ptx"),
            Goal::HostSource => Some("cu.cpp.ii"),
            _ => None,
        };
        sources.into_iter().try_for_each(|source| {
            let named = extension.and_then(|it| {
                Some(
                    self.options
                        .folder
                        .join(source.file_name()?)
                        .with_extension(it),
                )
            });
            self.compile(
                source,
                *goal,
                &output.clone().or(named).unwrap_or_else(|| "-".into()),
            )
        })
    }

    /// What CMake reads from `nvcc -v` to find the headers and the libraries.
    fn describe_toolkit(&self) {
        let (root, headers, libraries) = (
            self.toolkit.root().display(),
            self.toolkit.headers(),
            self.toolkit.libraries(),
        );
        let (headers, libraries) = (headers.display(), libraries.display());
        let path = std::env::var("PATH").unwrap_or_default();
        eprintln!(
            "#$ _HERE_={root}/bin\n#$ TOP={root}\n#$ PATH={path}\n#$ INCLUDES=\"-I{headers}\"\n#$ LIBRARIES= \"-L{libraries}\""
        );
        eprintln!(
            "c++ -arch compute_75 \"-L{libraries}\" -lcudadevrt -lcudart_static -lrt -lpthread -ldl"
        );
    }

    /// Clang's name for a source file's language. Any other file is the linker's.
    fn language(&self, path: &Path) -> Option<&'static str> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        match self.options.language.as_deref().unwrap_or(&extension) {
            _ if matches!(&*extension, "o" | "a" | "so") => None,
            "cu" | "CU" => Some("cuda"),
            "c" => Some("c"),
            "cpp" | "cc" | "cxx" | "c++" | "C" => Some("c++"),
            _ => None,
        }
    }

    fn clang(&self) -> Command {
        self.toolkit.clang.driver()
    }

    fn execute(&self, command: &mut Command) -> Result<(), CcError> {
        check(command.status()?)
    }

    /// Heddle's headers come before the user's folders, which may hold another toolkit's.
    fn add_preprocessing(&self, command: &mut Command, language: &str) {
        command.arg("-I").arg(self.toolkit.headers());
        let standard = self
            .options
            .standard
            .filter(|year| language != "cuda" || (20..90).contains(year))
            .unwrap_or(17);
        match language {
            "c" => command.args(["-x", "c", "-std=gnu17"]),
            _ => command.arg(format!("-std=gnu++{standard:02}")),
        };
        if language == "cuda" {
            command.args([
                "-Xclang",
                "-fcuda-allow-variadic-functions",
                "-D__CUDA_ARCH_LIST__=750",
                "-include",
                "heddle-prelude.h",
            ]);
        }
        command.args(&self.options.preprocessor);
        if let Some(folder) = heddle_compiler::cuda::cccl() {
            // It would take the version from `cuda.h`, which nvcc too leaves to the program to include.
            command
                .arg("-isystem")
                .arg(folder)
                .arg("-DCUDA_VERSION=12090");
        }
    }

    fn compile(&self, source: &Path, goal: Goal, output: &Path) -> Result<(), CcError> {
        let language = self.language(source).unwrap_or("c++");
        let mut command = match language {
            "cuda" => self.toolkit.clang.host_pass(),
            _ => self.clang(),
        };
        if language == "cuda" {
            let has_device_pass = matches!(goal, Goal::Object | Goal::Ptx | Goal::HostSource);
            let (ptx, extra) = (self.scratch.path().join("device.ptx"), &mut Vec::new());
            if has_device_pass {
                self.compile_device_code(source, &ptx, extra)?;
                if goal == Goal::Ptx {
                    return Ok(write_output(output, &fs::read(&ptx)?)?);
                }
                if self.options.is_relocatable {
                    self.export_variables(&ptx, &mut command)?;
                }
                let mark = if self.options.is_relocatable {
                    ptx_linker::MARK
                } else {
                    ""
                };
                write!(fs::File::options().append(true).open(&ptx)?, "\n{mark}\n\0")?;
                command
                    .args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang"])
                    .arg(ptx);
            }
            // The version chooses the calls that clang writes for a launch.
            command
                .args(["--cuda-host-only", "-Xclang", "-target-sdk-version=11.0"])
                .args(extra);
        } else if goal == Goal::Ptx {
            return Err(CcError::Usage(format!(
                "{} is not CUDA, so it has no PTX",
                source.display()
            )));
        } else {
            command.args(["-x", language]);
        }
        self.add_preprocessing(&mut command, language);
        command
            .args(LENIENT)
            .arg("-fPIC")
            .args(&self.options.host)
            .args(&self.options.dependencies);
        // A program that asks for warnings, or for errors in their place, was tuned to another compiler's.
        command.arg("-Wno-everything").arg(source).arg("-o");
        if goal != Goal::HostSource {
            return self.execute(command.arg(output).arg(if goal == Goal::Object {
                "-c"
            } else {
                "-E"
            }));
        }
        // Clang writes no C++, but any C++ compiler takes assembly.
        let assembly = self.scratch.path().join("host.s");
        self.execute(command.arg(&assembly).args(["-S", "-g0", "-fno-addrsig"]))?;
        let assembly = fs::read_to_string(assembly)?;
        Ok(fs::write(
            output,
            format!("asm(R\"heddle(\n{assembly})heddle\");\n"),
        )?)
    }

    /// Clang keeps the host's stand-in for a device variable to its own file. Other files may name it.
    fn export_variables(&self, ptx: &Path, host_pass: &mut Command) -> io::Result<()> {
        let (ptx, header) = (
            fs::read_to_string(ptx)?,
            self.scratch.path().join("exports.h"),
        );
        let export = |name| format!("asm(\".weak {name}; .hidden {name}\");\n");
        fs::write(
            &header,
            String::from_iter(ptx_linker::shared_variables(&ptx).map(export)),
        )?;
        host_pass
            .args(["-fno-zero-initialized-in-bss", "-include"])
            .arg(header);
        Ok(())
    }

    /// `extra` gets the options that the host's pass needs in order to read the same text.
    fn compile_device_code(
        &self,
        source: &Path,
        ptx: &Path,
        extra: &mut Vec<OsString>,
    ) -> Result<(), CcError> {
        if source.ends_with("CMakeCUDACompilerId.cu") {
            // CMake learns from this macro whose options the compiler takes.
            extra.extend(["-D__NVCC__", "-D__CUDACC_VER_BUILD__=0"].map(OsString::from));
        }
        if fs::read(source).is_ok_and(|text| String::from_utf8_lossy(&text).contains("int128")) {
            extra.push("-DHEDDLE_INT128".into());
        }
        let pass = |extra: &[OsString]| {
            let mut command = self.toolkit.clang.device_pass();
            self.add_preprocessing(&mut command, "cuda");
            command.args(extra).arg(source);
            command
        };
        let mut output = pass(extra).arg("-o").arg(ptx).output()?;
        if !output.status.success() {
            // The list of the user's files, as a rule for make.
            let rule = pass(extra).args(["-MM", "-MG", "-o", "-"]).output()?.stdout;
            let files = shlex::split(&String::from_utf8_lossy(&rule)).unwrap_or_default();
            let before = extra.len();
            for (index, file) in files.iter().enumerate().skip(1) {
                let text = fs::read(file).unwrap_or_default();
                if let Some(text) =
                    spellings::for_clang(file, &text, &String::from_utf8_lossy(&output.stderr))
                {
                    let copy = self.scratch.path().join(format!("rewritten{index}"));
                    fs::write(&copy, text)?;
                    extra.extend(
                        [
                            "-Xclang",
                            "-remap-file",
                            "-Xclang",
                            &format!("{file};{}", copy.display()),
                        ]
                        .map(OsString::from),
                    );
                }
            }
            if extra.len() > before {
                output = pass(extra).arg("-o").arg(ptx).output()?;
            }
        }
        if output.status.success() {
            output = self.toolkit.clang.finish_device_pass(ptx)?;
        }
        io::stderr().write_all(&output.stderr)?;
        check(output.status)
    }

    fn link(&self) -> Result<(), CcError> {
        let is_archive = self.options.goal == Goal::Archive;
        let mut words: Vec<OsString> = Vec::new();
        for (index, input) in self.options.inputs.iter().enumerate() {
            match input {
                Input::File(path) if self.language(path).is_some() => {
                    let object = self.scratch.path().join(format!("{index}.o"));
                    self.compile(path, Goal::Object, &object)?;
                    words.push(object.into());
                }
                Input::File(path) => words.push(path.into()),
                Input::Flag(flag) => words.extend((!is_archive).then(|| flag.into())),
            }
        }
        let output = self.options.output.as_deref();
        if is_archive {
            // `ar` would add to an archive that is there.
            let archive = self.scratch.path().join("new.a");
            self.execute(Command::new("ar").arg("qcs").arg(&archive).args(words))?;
            return Ok(fs::copy(archive, output.unwrap_or("a.a".as_ref())).map(drop)?);
        }
        let (output, libraries) = (output.unwrap_or("a.out".as_ref()), self.toolkit.libraries());
        let mut command = self.clang();
        command
            .args(["--driver-mode=g++", "-w", "-Qunused-arguments", "-L"])
            .arg(&libraries);
        command
            .args(&self.options.host)
            .args(words)
            .arg(libraries.join(LIBRARY));
        command
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(&libraries);
        self.execute(command.args(["-lpthread", "-ldl", "-o"]).arg(output))?;
        match self.options.runs {
            true => self.execute(
                Command::new(Path::new(".").join(output)).args(&self.options.run_arguments),
            ),
            false => Ok(()),
        }
    }
}
