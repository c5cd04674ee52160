//! Compiles PTX to Heddle's instruction set.
//!
//! ```
//! use heddle_compiler::{Options, compile};
//!
//! let ptx = ".version 6.4  .target sm_75  .address_size 64
//!     .entry answer(.param .u64 out) {
//!         .reg .b64 %rd;
//!         ld.param.u64 %rd, [out];
//!         st.global.u32 [%rd], 42;
//!     }";
//! let kernel = compile("answer.ptx", ptx, &Options::default())?;
//! assert_eq!(kernel.registers(), 1);
//! println!("{kernel}");
//! # Ok::<(), heddle_compiler::CompileError>(())
//! ```
//!
//! | Stage | Does |
//! |---|---|
//! | [`cuda`] | For a `.cu` file, first gets its PTX from clang, nvcc or NVRTC |
//! | `ptx` | Parses the whole file, knowing nothing of what instructions mean |
//! | `choose` | Finds the kernel |
//! | `lower` | Turns it, and the functions that it calls, into 32-bit machine operations in SSA form (`ir`) |
//! | `meeting` | Lets threads that wait for each other at different instructions meet on a SIMT stack |
//! | `optimize` | Runs the passes, and makes every operand one that the encoding can hold |
//! | `allocate` | Gives each value a register or a predicate |
//! | `emit` | Lays out the blocks and links the kernel |
//! | `signature`, `usage` | Give the parameters their types, from the mangled name or else from their uses |
//!
//! Every stage reasons about one thread. Registers are private to a thread and a branch moves only
//! the threads whose guard holds, so what is right for one thread is right however a warp diverges.

mod allocate;
mod choose;
pub mod cuda;
mod emit;
mod error;
mod ir;
mod limits;
mod lower;
mod meeting;
mod optimize;
mod ptx;
mod signature;
mod usage;

pub use choose::{has_source_name, source_name};
pub use error::CompileError;
use heddle_isa::{Config, Draft, Kernel, Register, Unit};

/// What to compile, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    kernel: Option<String>,
    optimize: bool,
    max_registers: Option<u32>,
    high_word: u32,
    /// The optional units that the code may use.
    units: Vec<Unit>,
    stack_bytes: u32,
    sanitizes: bool,
}

impl Default for Options {
    /// The file's only kernel, optimised, for a core with no optional unit.
    fn default() -> Self {
        Self {
            kernel: None,
            optimize: true,
            max_registers: None,
            high_word: 0,
            units: Vec::new(),
            stack_bytes: limits::STACK_BYTES,
            sanitizes: false,
        }
    }
}

impl Options {
    /// Chooses a kernel by its name in the CUDA source, or by its mangled name in the PTX.
    #[must_use]
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernel = Some(name.into());
        self
    }

    /// With `false` (`-O0`), the code keeps the PTX's branches and order.
    #[must_use]
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.optimize = optimize;
        self
    }

    /// The most registers for each thread. Values that do not fit are kept in local memory.
    /// Like `.maxnreg`, a limit below 8 counts as 8, and one above 127 as 127.
    #[must_use]
    pub fn max_registers(mut self, limit: u32) -> Self {
        self.max_registers = Some(limit);
        self
    }

    /// Uses the FP64, half-precision, tensor and texture units that this core has. Without this, their
    /// work becomes instruction sequences, which give the same results on any core.
    #[must_use]
    pub fn for_core(mut self, config: &Config) -> Self {
        self.units = Unit::OPTIONAL
            .into_iter()
            .filter(|&it| config.has_unit(it))
            .collect();
        self
    }

    /// The size of each thread's stack, in a kernel that recurses or has `alloca`. It is otherwise 4,096.
    #[must_use]
    pub fn stack_bytes(mut self, bytes: u32) -> Self {
        self.stack_bytes = bytes
            .min(heddle_isa::abi::MAX_WINDOW_USE)
            .next_multiple_of(16);
        self
    }

    /// With `true`, the code stops a launch in which an address needs more than 32 bits, or a thread
    /// is missing from its own mask. These checks take instructions, and so cycles.
    #[must_use]
    pub fn sanitize(mut self, sanitizes: bool) -> Self {
        self.sanitizes = sanitizes;
        self
    }

    /// The high word of a pointer to a `__device__` or `__constant__` variable, which is otherwise 0.
    /// The core ignores it. A host may use it to tell the device's pointers from its own.
    #[must_use]
    pub fn high_word(mut self, word: u32) -> Self {
        self.high_word = word;
        self
    }
}

/// Compiles one kernel of `ptx`, the contents of a file. `file` names it in messages.
///
/// The kernel runs on any core that has the units of [`Options::for_core`], with either kind of divergence.
pub fn compile(
    file: &str,
    ptx: impl AsRef<[u8]>,
    options: &Options,
) -> Result<Kernel, CompileError> {
    let text = ptx::decode(ptx.as_ref()).map_err(|error| error.report(file, ""))?;
    compile_text(file, &text, &text, options).map_err(|error| error.report(file, &text))
}

/// The name of the module that `ptx` holds, which its kernels give as [`Kernel::module`].
pub fn module_name(ptx: &str) -> String {
    ptx::fingerprint(ptx)
}

/// A kernel of this module that only names one of its variables. Through it a host can reach a
/// variable whichever kernels use it, or if none does.
pub fn compile_variable(
    file: &str,
    ptx: &str,
    variable: &str,
    options: Options,
) -> Result<Kernel, CompileError> {
    const ENTRY: &str = "heddle$variable";
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_$".contains(&byte);
    let name = if variable.bytes().all(is_name) {
        variable
    } else {
        "?"
    };
    let text = format!(
        "{ptx}\n.entry {ENTRY}() {{ .reg .b64 %p; mov.u64 %p, {name}; st.volatile.u64 [%p], %p; ret; }}\n"
    );
    let options = options.kernel(ENTRY);
    compile_text(file, &text, ptx, &options).map_err(|error| error.report(file, &text))
}

/// `original` is the text that names the module.
fn compile_text(
    file: &str,
    text: &str,
    original: &str,
    options: &Options,
) -> error::Result<Kernel> {
    let module = ptx::parse(text)?;
    let entry = choose::kernel(&module, options.kernel.as_deref())?;
    let lines = ptx::Lines::new(text);
    let lower = |is_independent| {
        lower::lower(
            &module,
            entry,
            Draft::new(entry.name.text, file),
            is_independent,
            options,
        )
    };
    let finish = |(mut function, mut draft): (ir::Function, Draft)| {
        if !draft.variables().is_empty() {
            draft.module = module_name(original);
        }
        if let Some(limit) = options.max_registers {
            function.limit_registers(limit);
        }
        let subroutines = std::mem::take(&mut function.subroutines)
            .into_iter()
            .map(|mut it| {
                it.function.is_independent = function.is_independent;
                // The last register is left for the kernel's shuffles.
                it.function.limit_registers(
                    function
                        .register_limit
                        .unwrap_or(u32::MAX)
                        .min(Register::COUNT as u32 - 1),
                );
                (it.function, Some(it.cycle))
            });
        let subroutines = Vec::from_iter(subroutines);
        let part = |(mut function, cycle)| {
            optimize::run(&mut function, options.optimize)?;
            let assignment = allocate::run(&mut function)?;
            Ok(emit::Part {
                function,
                assignment,
                cycle,
            })
        };
        let parts = [(function, None)].into_iter().chain(subroutines).map(part);
        emit::emit(&parts.collect::<error::Result<Vec<_>>>()?, &lines, draft)
    };
    let plain = lower(false)?;
    let waiting = plain.0.has_waits.then(|| lower(true)).transpose()?;
    let (function, draft) = waiting.as_ref().unwrap_or(&plain);
    let routed = meeting::route(function)?.map(|function| (function, draft.clone()));
    let (stack, independent) = match routed {
        Some(routed) => (routed, waiting.or(Some(plain))),
        None => (plain, waiting),
    };
    let mut kernel = finish(stack)?;
    if let Some(independent) = independent {
        kernel = kernel.with_independent_form(finish(independent)?);
    }
    signature::apply_mangled_name(&mut kernel);
    usage::apply(&mut kernel, entry);
    Ok(kernel)
}
