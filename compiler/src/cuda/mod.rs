//! Compiles CUDA source, through the PTX of an installed CUDA compiler.
//!
//! ```no_run
//! use heddle_compiler::{Options, cuda};
//!
//! let source = cuda::Source::new("sum.cu").define("UNROLL=4").include("common");
//! let kernel = source.compile(&Options::default().kernel("sum<int, 256>"))?;
//! println!("{kernel}");
//! # Ok::<(), cuda::Error>(())
//! ```
//!
//! | Part | Does |
//! |---|---|
//! | `program` | Reads the file and its headers, and copies them to a scratch folder under plain names |
//! | `hazards` | Refuses text that a compiler would misread in silence |
//! | `generated` | Checks the macros and the kernel's name, and writes them as C++ |
//! | `tools` | Finds and runs clang, or a user's own nvcc or NVRTC |
//! | `host` | Blanks the host code that a compiler objects to, so that it can try again |
//! | `lines` | Makes the PTX's line information refer to the user's files |
//! | `types` | Finds the types of variables, and of an `extern "C"` kernel's parameters |
//!
//! No text of the user's reaches a command line, except the folders to search for headers.

mod error;
mod generated;
mod hazards;
mod headers;
mod host;
mod lines;
mod program;
mod token;
mod tools;
mod types;

use std::path::PathBuf;

pub use error::Error;
use generated::Generated;
pub use headers::{device_headers, runtime_header_names};
use heddle_isa::{Kernel, Remark};
use lines::Ptx;
use program::Program;
pub use tools::{Compiler, Installation, cccl, offer_zig};
use tools::{Lines, Outcome};

use crate::{CompileError, Options};

/// What a kernel's locations call the PTX, which is in no file.
const PTX_NAME: &str = "PTX";

/// A CUDA file, and how to turn it into PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    path: PathBuf,
    choice: Choice,
    macros: Vec<String>,
    include_folders: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Choice {
    First,
    Compiler(Compiler),
    Installation(Installation),
}

impl Source {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            choice: Choice::First,
            macros: Vec::new(),
            include_folders: Vec::new(),
        }
    }

    /// Uses this compiler, and not the first of [`Compiler::ALL`] that can take the file.
    #[must_use]
    pub fn compiler(mut self, compiler: Compiler) -> Self {
        self.choice = Choice::Compiler(compiler);
        self
    }

    /// Uses this one of [`Compiler::find_all`].
    #[must_use]
    pub fn installation(mut self, installation: Installation) -> Self {
        self.choice = Choice::Installation(installation);
        self
    }

    /// Defines a macro as `-D` does: `NAME`, `NAME=VALUE` or `NAME(a,b)=VALUE`.
    #[must_use]
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.macros.push(definition.into());
        self
    }

    /// Adds a folder to search for headers, as `-I` does.
    #[must_use]
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_folders.push(folder.into());
        self
    }

    /// Compiles one kernel. A name with template arguments instantiates the template.
    pub fn compile(&self, options: &Options) -> Result<Kernel, Error> {
        let generated = Generated::new(&self.macros, options.kernel.as_deref())?;
        self.with_first_compiler(&generated, |tool, program| {
            let ptx = translate(tool, program, Lines::Innermost)?;
            let mut options = options.clone();
            if let Some(instance) = generated::instance(&ptx.text) {
                options = options.kernel(instance);
            }
            match crate::compile(PTX_NAME, &ptx.text, &options) {
                Ok(mut kernel) => {
                    types::add(tool, program, &mut kernel)?;
                    Ok(kernel.with_remarks(program.left_out.clone()))
                }
                Err(CompileError::File { message, .. }) => Err(program.no_kernel(message)),
                Err(CompileError::Source(refusal)) => {
                    let mut site = ptx.site(refusal.line());
                    if site.outermost.file != program::MAIN && tool.compiler() == Compiler::Clang {
                        site.outermost =
                            call_site(tool, program, &options).unwrap_or(site.outermost);
                    }
                    Err(program.unsupported(refusal.message(), site))
                }
            }
        })
    }

    /// The PTX of the whole file, whether or not Heddle supports what is in it.
    pub fn ptx(&self, options: &Options) -> Result<String, Error> {
        Ok(self.ptx_with_remarks(options)?.0)
    }

    /// The same, and what was left out of the file to get it.
    pub fn ptx_with_remarks(&self, options: &Options) -> Result<(String, Vec<Remark>), Error> {
        let generated = Generated::new(&self.macros, options.kernel.as_deref())?;
        self.with_first_compiler(&generated, |tool, program| {
            let ptx = translate(tool, program, Lines::Innermost)?;
            Ok((ptx.text, program.left_out.clone()))
        })
    }

    /// The file and the user's headers that it includes.
    pub fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let program = Program::read(&self.path, &self.include_folders, &Generated::default())?;
        Ok(program.files.into_iter().map(|file| file.path).collect())
    }

    /// Goes on to the next compiler while they reject the file or do not make the kernel.
    fn with_first_compiler<T>(
        &self,
        generated: &Generated,
        attempt: impl Fn(&Installation, &mut Program) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let program = Program::read(&self.path, &self.include_folders, generated)?;
        let candidates = match &self.choice {
            Choice::First => Compiler::ALL,
            Choice::Compiler(compiler) => std::slice::from_ref(compiler),
            Choice::Installation(tool) => return attempt(tool, &mut program.clone()),
        };
        let (mut missing, mut failures) = (Vec::new(), Vec::new());
        for &compiler in candidates {
            match compiler
                .find()
                .map(|tool| attempt(&tool, &mut program.clone()))
            {
                Err(reason) => missing.push((compiler, reason)),
                Ok(Err(error @ (Error::Rejected { .. } | Error::NoKernel(_)))) => {
                    failures.push(error)
                }
                Ok(result) => return result,
            }
        }
        // A compiler that took the file has more to say than one that did not.
        let best = (failures.into_iter()).min_by_key(|error| !matches!(error, Error::NoKernel(_)));
        Err(best.unwrap_or_else(|| Error::no_compiler(&missing)))
    }
}

/// Runs a compiler until it succeeds, or objects only to what device code may depend on.
fn translate(tool: &Installation, program: &mut Program, lines: Lines) -> Result<Ptx, Error> {
    let mut host = host::HostCode::find(program);
    loop {
        let stage = program.stage(tool.compiler())?;
        match tool.run(&stage, lines)? {
            Outcome::Ptx(text) => return Ok(Ptx::new(&text, program, stage.path())),
            Outcome::Log(log) if host.blank_errors(tool.compiler(), &log, program) => {}
            Outcome::Log(log) => {
                return Err(Error::Rejected {
                    file: program.name().to_owned(),
                    compiler: tool.compiler(),
                    log: program.restore_names(&log)
                        + &program.note_on_absent_headers(tool.compiler()),
                });
            }
        }
    }
}

/// Clang's PTX does not say where a function was inlined. If only kernels have lines, though, the
/// same refusal comes from the line of the call.
fn call_site(
    tool: &Installation,
    program: &mut Program,
    options: &Options,
) -> Option<program::Place> {
    let ptx = translate(tool, program, Lines::KernelsOnly).ok()?;
    match crate::compile(PTX_NAME, &ptx.text, options) {
        Err(CompileError::Source(refusal)) => Some(ptx.site(refusal.line()).innermost),
        _ => None,
    }
}
