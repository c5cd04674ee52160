//! The kernel image: code, parameters, variables, and where each instruction came from.

use std::borrow::Cow;

use crate::symbols::Symbols;
use crate::{
    Array, BlockBounds, Config, Instruction, Intent, KernelError, Launch, Parameter, Remark,
    ScalarType, SourceType, Variable, convergence,
};

/// A line of the CUDA source behind a PTX or assembly file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// An index into [`Draft::files`](crate::Draft::files).
    pub file: usize,
    pub line: u32,
}

/// Where an instruction came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceLine {
    /// The line, from 1, of the PTX or assembly file.
    pub line: u32,
    pub origin: Option<Origin>,
    pub intent: Intent,
}

/// A kernel that is ready to launch. It displays as assembly that [`assemble`](crate::assemble)
/// turns back into the same code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub(crate) name: String,
    pub(crate) source_name: String,
    pub(crate) module: String,
    pub(crate) files: Vec<String>,
    pub(crate) symbols: Symbols,
    pub(crate) words: Vec<u64>,
    pub(crate) lines: Vec<SourceLine>,
    pub(crate) registers: u32,
    pub(crate) shared_bytes: u32,
    pub(crate) local_bytes: u32,
    pub(crate) block_bounds: BlockBounds,
    pub(crate) barrier_offset: Option<u32>,
    pub(crate) arrays: Vec<Array>,
    pub(crate) remarks: Vec<Remark>,
    /// Its form for independent threads, if that takes more than placing barriers in this one.
    pub(crate) independent: Option<Box<Kernel>>,
}

impl Kernel {
    /// The kernel as a core with this configuration runs it, which is what a launch's PCs refer to.
    ///
    /// With a SIMT stack that is the kernel itself. Independent threads need convergence barriers
    /// and yields, and these are placed here, unless the code has a `cb.add` or a `cb.wait` already.
    pub fn for_core(&self, config: &Config) -> Result<Cow<'_, Self>, KernelError> {
        if !config.has_independent_threads() {
            return Ok(Cow::Borrowed(self));
        }
        let kernel = self.independent.as_deref().unwrap_or(self);
        let mut form = convergence::place(kernel)?.map_or(Cow::Borrowed(kernel), Cow::Owned);
        if form.remarks != self.remarks {
            form.to_mut().remarks.clone_from(&self.remarks);
        }
        Ok(form)
    }

    /// The same kernel, with other code for [`Self::for_core`] to start from. The compiler gives it
    /// one in which shuffles, votes and `__syncwarp` wait for their members.
    #[doc(hidden)]
    #[must_use]
    pub fn with_independent_form(self, form: Self) -> Self {
        Self {
            independent: Some(Box::new(form)),
            ..self
        }
    }

    /// The same kernel, with more [`Self::remarks`].
    #[must_use]
    pub fn with_remarks(mut self, remarks: Vec<Remark>) -> Self {
        self.remarks.extend(remarks);
        self
    }

    /// What the compiler has to tell the user. A launch gives these among its warnings.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.symbols.parameters
    }

    /// Records a parameter's type in the source, unless that has another size than the parameter.
    pub fn set_source_type(&mut self, index: usize, ty: SourceType) {
        let parameter = self.symbols.parameters.get_mut(index);
        if let Some(parameter) = parameter.filter(|it| ty.has_size(it.ty.bytes())) {
            parameter.source_type = Some(ty);
        }
        (self.independent.iter_mut()).for_each(|form| form.set_source_type(index, ty));
    }

    /// Records what the source says that a variable is made of.
    pub fn set_element(&mut self, variable: &str, element: ScalarType) {
        if let Some(index) = self.symbols.variable(variable) {
            self.symbols.variables[index].element = Some(element);
        }
        (self.independent.iter_mut()).for_each(|form| form.set_element(variable, element));
    }

    /// Where shared memory has a word for each barrier that only some warps take part in.
    pub fn barrier_offset(&self) -> Option<u32> {
        self.barrier_offset
    }

    /// The variables in shared and local memory that its accesses are known to belong to.
    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    /// What the source meant by the instruction at `pc`.
    #[inline]
    pub fn intent(&self, pc: u32) -> Intent {
        self.lines
            .get(pc as usize)
            .map_or_else(Intent::default, |it| it.intent)
    }

    pub fn block_bounds(&self) -> BlockBounds {
        self.block_bounds
    }

    /// The variables that it uses, itself or through pointers in others.
    pub fn variables(&self) -> &[Variable] {
        &self.symbols.variables
    }

    /// On one device, kernels of the same module share their variables of the same name.
    pub fn module(&self) -> &str {
        &self.module
    }

    /// Each block's static shared memory. The dynamic part starts right after it.
    pub fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    /// Each thread's local memory, in whole words.
    pub fn local_bytes(&self) -> u32 {
        self.local_bytes
    }

    /// The code. A PC is an index into it.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// How many registers each thread needs.
    pub fn registers(&self) -> u32 {
        self.registers
    }

    /// The instruction at `pc`; `None` if its word is illegal or past the end.
    pub fn instruction(&self, pc: u32) -> Option<Instruction> {
        Instruction::decode(*self.words.get(pc as usize)?)
    }

    /// Where the instruction at `pc` came from, such as `k.cu:7 (k.ptx:41)`.
    pub fn location(&self, pc: u32) -> Option<String> {
        let SourceLine { line, origin, .. } = *self.lines.get(pc as usize)?;
        let here = format!("{}:{line}", self.source_name);
        Some(match origin {
            Some(origin) => format!("{}:{} ({here})", self.files[origin.file], origin.line),
            None => here,
        })
    }

    /// The same as files and lines: the CUDA source if it is known, and then the PTX or assembly.
    pub fn source_lines(&self, pc: u32) -> impl Iterator<Item = (&str, u32)> {
        let lines = self.lines.get(pc as usize).into_iter();
        lines.flat_map(|&SourceLine { line, origin, .. }| {
            let origin = origin.map(|it| (self.files[it.file].as_str(), it.line));
            origin
                .into_iter()
                .chain([(self.source_name.as_str(), line)])
        })
    }

    /// The constant bank for `launch`, a whole number of words, with every parameter and every
    /// variable's address still zero. Any [far](Parameter::is_far) parameters follow it.
    pub fn constant_bank(&self, launch: &Launch) -> Vec<u8> {
        let dimensions = [launch.block, launch.grid].map(|dim| [dim.x, dim.y, dim.z]);
        let words = dimensions
            .as_flattened()
            .iter()
            .chain([&launch.shared_bytes]);
        let mut bank: Vec<u8> = words.flat_map(|word| word.to_le_bytes()).collect();
        let last = self
            .parameters()
            .last()
            .map_or(0, |it| it.offset + it.ty.bytes());
        bank.resize(self.symbols.end().max(last).next_multiple_of(4) as usize, 0);
        bank
    }
}
