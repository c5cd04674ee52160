//! From a file to a kernel.

use std::path::{Path, PathBuf};

use crate::data::decode_text;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use heddle_compiler::Options;
use heddle_compiler::cuda::{self, Compiler};
use heddle_isa::{Config, Dim3, Kernel, assemble};

use crate::failure::bad_input;
use crate::files;
use crate::messages::show_remarks;

/// No less than the assembler and the compiler take, so that they can state their own limits.
const MAX_FILE_BYTES: u64 = 128 << 20;

#[derive(clap::Args, Clone, Debug)]
pub struct OptimizeArgs {
    /// -O0 keeps the PTX's branches and order; any other level optimises
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,
}

impl OptimizeArgs {
    pub fn options(&self) -> Options {
        Options::default().optimize(self.level != Some(0))
    }
}

#[derive(clap::Args, Clone, Debug)]
pub struct SourceArgs {
    /// CUDA (.cu), PTX (.ptx) or Heddle assembly (.s)
    pub file: PathBuf,
    /// The kernel's name in the source, such as `sum` or 'sum<int, 256>', or its mangled name;
    /// optional when the file has one kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The CUDA compiler; by default clang, or else the first of the others that takes the file
    #[arg(long, value_parser = compiler_parser())]
    compiler: Option<Compiler>,
    /// Defines a macro for a .cu file
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,
    /// Adds a folder to search for a .cu file's headers
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// The most registers for each thread; what does not fit goes to local memory
    /// [default: as many as let one block fit the core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(8..=127))]
    max_registers: Option<u32>,
    /// Each thread's stack, in a kernel that recurses or has alloca [default: 4096]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(16..=65536))]
    stack_bytes: Option<u32>,
    #[command(flatten)]
    pub optimize: OptimizeArgs,
}

pub fn compiler_parser() -> impl TypedValueParser<Value = Compiler> {
    let names = PossibleValuesParser::new(Compiler::ALL.iter().map(|compiler| compiler.name()));
    names.try_map(|name| Compiler::from_name(&name).ok_or("no such compiler"))
}

impl SourceArgs {
    fn extension(&self) -> String {
        let extension = self.file.extension().unwrap_or_default();
        extension.to_string_lossy().to_lowercase()
    }

    fn options(&self) -> Options {
        self.kernel
            .iter()
            .fold(self.optimize.options(), Options::kernel)
    }

    /// `None` unless the file is CUDA.
    fn cuda(&self) -> Option<cuda::Source> {
        let source = cuda::Source::new(&self.file);
        let source = self
            .compiler
            .into_iter()
            .fold(source, cuda::Source::compiler);
        let source = self.macros.iter().fold(source, cuda::Source::define);
        let source = self
            .include_folders
            .iter()
            .fold(source, cuda::Source::include);
        matches!(&*self.extension(), "cu" | "cuh").then_some(source)
    }

    /// The file, and the headers that it includes or the sources that it was compiled from.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(match self.cuda() {
            Some(source) => source.files()?,
            None => [vec![self.file.clone()], self.named_sources()].concat(),
        })
    }

    /// The releases of the CUDA compilers that may compile it.
    pub fn compilers(&self) -> Vec<String> {
        let all = self.cuda().map_or(&[][..], |_| Compiler::ALL);
        all.iter()
            .filter_map(|it| Some(format!("{it} {}", it.find().ok()?.version())))
            .collect()
    }

    /// Whether the file is a whole CUDA program.
    pub fn has_main(&self) -> bool {
        let text = self.cuda().and_then(|_| self.text()).unwrap_or_default();
        let words = Vec::from_iter(
            text.split(|it: char| it.is_whitespace() || it == '(')
                .filter(|it| !it.is_empty()),
        );
        words.windows(2).any(|pair| pair == ["int", "main"])
    }

    /// `None` for a pipe, which can be read only once.
    fn text(&self) -> Option<String> {
        self.file.is_file().then(|| read_text(&self.file))?
    }

    /// Wherever the `.file` directives of PTX or assembly may lead.
    fn named_sources(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for rest in self.text().unwrap_or_default().split(".file").skip(1) {
            let line = rest.split(['\n', '\r']).next().unwrap_or_default();
            let named: PathBuf = line.split('"').skip(1).step_by(2).collect();
            paths.extend(named.file_name().map(|name| self.file.with_file_name(name)));
            paths.extend([self.file.with_file_name("").join(&named), named]);
        }
        paths
    }

    /// The text of a file that the kernel's lines refer to. PTX and assembly can name any file, so
    /// beyond those that were compiled only CUDA source is read.
    pub fn text_of(&self, name: &str) -> Option<String> {
        let named = Path::new(name);
        let headers = self.cuda().and_then(|source| source.files().ok());
        let is_compiled = named == self.file || headers.iter().flatten().any(|it| it == named);
        let beside = self.file.with_file_name(named.file_name()?);
        let path = [named, &beside].into_iter().find(|path| path.is_file())?;
        (is_compiled || is_cuda(named)).then(|| read_text(path))?
    }

    pub fn ptx(&self) -> Result<String> {
        let not_cuda = || bad_input!("--ptx needs a .cu file, not {}", self.file.display());
        let (ptx, remarks) =
            (self.cuda().ok_or_else(not_cuda)?).ptx_with_remarks(&self.options())?;
        show_remarks(&remarks);
        Ok(ptx)
    }

    /// With a `block`, the compiler keeps to the registers that the core has for one of that size.
    pub fn load(&self, config: &Config, block: Option<Dim3>, sanitizes: bool) -> Result<Kernel> {
        let limit = (self.max_registers).or_else(|| config.registers_that_fit(block?));
        let options = limit.into_iter().fold(
            self.options().for_core(config).sanitize(sanitizes),
            Options::max_registers,
        );
        let options = self
            .stack_bytes
            .into_iter()
            .fold(options, Options::stack_bytes);
        if let Some(source) = self.cuda() {
            return Ok(source.compile(&options)?);
        }
        let name = self.file.to_string_lossy();
        if self.compiler.is_some() || !self.macros.is_empty() || !self.include_folders.is_empty() {
            return Err(bad_input!(
                "--compiler, -D and -I need a .cu file, not {name}"
            ));
        }
        let contents = || files::read(&self.file, MAX_FILE_BYTES);
        match &*self.extension() {
            "ptx" => Ok(heddle_compiler::compile(&name, contents()?, &options)?),
            "s" if self.max_registers.is_some() => Err(bad_input!(
                "--max-registers needs a .cu or .ptx file, not {name}"
            )),
            "s" => {
                let kernel = assemble(&name, &decode_text(&contents()?))?;
                match &self.kernel {
                    Some(wanted) if wanted != kernel.name() => Err(bad_input!(
                        "{name} has no kernel `{wanted}`; its kernel is `{}`",
                        kernel.name()
                    )),
                    _ => Ok(kernel),
                }
            }
            _ => Err(bad_input!(
                "{name}: a kernel's file name must end in .cu, .ptx or .s"
            )),
        }
    }
}

/// The text of a CUDA file that a program's PTX names.
pub fn cuda_text(name: &str) -> Option<String> {
    let path = Path::new(name);
    is_cuda(path).then(|| read_text(path))?
}

fn is_cuda(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "cu" || it == "cuh")
}

fn read_text(path: &Path) -> Option<String> {
    Some(decode_text(&files::read(path, MAX_FILE_BYTES).ok()?))
}
