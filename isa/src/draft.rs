//! A kernel in the making, and the checks that make it one.

use thiserror::Error;

use crate::abi::{
    BANK_PARAMETER_BYTES, CONSTANT_BANK_BYTES, MAX_INSTRUCTIONS, MAX_PARAMETER_BYTES,
    MAX_VARIABLE_BYTES, MAX_VARIABLES, MAX_WINDOW_USE, PARAMETER_OFFSET,
};
use crate::reconvergence::reconvergence_points;
use crate::symbols::Symbols;
use crate::{
    Array, BlockBounds, Instruction, Kernel, Opcode, Operand, Parameter, ParameterType, Pointer,
    Register, ScalarType, SourceLine, Variable,
};

/// One word of a [`Draft`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Instruction(Instruction),
    /// Bits that go into the image as they are, legal or not.
    Raw(u64),
}

/// Why a draft is not a kernel.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{message}")]
#[non_exhaustive]
pub struct KernelError {
    pub message: String,
    /// The instruction at fault, if one is.
    pub pc: Option<u32>,
}

impl KernelError {
    fn new(message: impl ToString, pc: Option<usize>) -> Self {
        Self {
            message: message.to_string(),
            pc: pc.map(|pc| pc as u32),
        }
    }
}

/// A kernel that the assembler or the compiler is still putting together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub name: String,
    /// The name of the PTX or assembly file, for messages.
    pub source_name: String,
    /// The CUDA files that [`Origin`](crate::Origin)s refer to.
    pub files: Vec<String>,
    pub code: Vec<(Word, SourceLine)>,
    /// See [`Kernel::module`].
    pub module: String,
    /// Each block's static shared memory.
    pub shared_bytes: u32,
    /// Each thread's local memory.
    pub local_bytes: u32,
    pub block_bounds: BlockBounds,
    /// See [`Kernel::barrier_offset`].
    pub barrier_offset: Option<u32>,
    /// Those that [`Intent`](crate::Intent)s refer to.
    pub arrays: Vec<Array>,
    pub(crate) symbols: Symbols,
}

impl Draft {
    pub fn new(name: &str, source_name: &str) -> Self {
        Self {
            name: name.to_owned(),
            source_name: source_name.to_owned(),
            files: Vec::new(),
            code: Vec::new(),
            module: String::new(),
            shared_bytes: 0,
            local_bytes: 0,
            block_bounds: BlockBounds::default(),
            barrier_offset: None,
            arrays: Vec::new(),
            symbols: Symbols::default(),
        }
    }

    /// Everything that `kernel` declares.
    pub(crate) fn without_code(kernel: &Kernel) -> Self {
        Self {
            name: kernel.name.clone(),
            source_name: kernel.source_name.clone(),
            files: kernel.files.clone(),
            code: Vec::new(),
            module: kernel.module.clone(),
            shared_bytes: kernel.shared_bytes,
            local_bytes: kernel.local_bytes,
            block_bounds: kernel.block_bounds,
            barrier_offset: kernel.barrier_offset,
            arrays: kernel.arrays.clone(),
            symbols: kernel.symbols.clone(),
        }
    }

    /// Appends a parameter, laid out as C would, and returns its [`offset`](Parameter::offset).
    pub fn add_parameter(&mut self, name: &str, ty: ParameterType) -> Result<u32, KernelError> {
        let fail = |message: String| Err(KernelError::new(message, None));
        if !self.symbols.variables.is_empty() {
            return fail(format!("parameter `{name}` must come before the variables"));
        }
        if self
            .symbols
            .parameters
            .iter()
            .any(|other| other.name == name)
        {
            return fail(format!("parameter `{name}` is declared twice"));
        }
        if ty.bytes() == 0 || !ty.align().is_power_of_two() {
            return fail(format!(
                "parameter `{name}` needs a size above 0 and a power of two as its alignment"
            ));
        }
        let last = self.symbols.parameters.last();
        let used = u64::from(last.map_or(0, |it| it.packed_offset() + it.ty.bytes()));
        let start = used.next_multiple_of(ty.align().into());
        if start + u64::from(ty.bytes()) > MAX_PARAMETER_BYTES.into() {
            return fail(format!(
                "parameter `{name}` takes the parameters past the limit of {MAX_PARAMETER_BYTES} bytes"
            ));
        }
        let is_far = start as u32 + ty.bytes() > BANK_PARAMETER_BYTES;
        let offset = start as u32
            + if is_far {
                CONSTANT_BANK_BYTES
            } else {
                PARAMETER_OFFSET
            };
        let name = name.to_owned();
        self.symbols.parameters.push(Parameter {
            name,
            ty,
            source_type: None,
            offset,
        });
        Ok(offset)
    }

    /// Appends a variable of zeros, after the last parameter, and returns its index.
    pub fn add_variable(
        &mut self,
        name: &str,
        bytes: u32,
        align: u32,
    ) -> Result<usize, KernelError> {
        let fail = |message: String| Err(KernelError::new(message, None));
        if self.symbols.variable(name).is_some() {
            return fail(format!("variable `{name}` is declared twice"));
        }
        if bytes == 0 || !align.is_power_of_two() {
            return fail(format!(
                "variable `{name}` needs a size above 0 and a power of two as its alignment"
            ));
        }
        let sizes = self.variables().iter().map(|other| u64::from(other.bytes));
        if sizes.len() == MAX_VARIABLES
            || sizes.sum::<u64>() + u64::from(bytes) > MAX_VARIABLE_BYTES
        {
            return fail(format!(
                "variable `{name}` is past the limit of {MAX_VARIABLES} variables, or of \
                 {MAX_VARIABLE_BYTES} bytes in all"
            ));
        }
        let offset = self.symbols.end().next_multiple_of(4);
        self.symbols.variables.push(Variable {
            name: name.to_owned(),
            bytes,
            align,
            element: None,
            offset,
            initial: Vec::new(),
            pointers: Vec::new(),
            is_extern: false,
        });
        Ok(self.variables().len() - 1)
    }

    pub fn variables(&self) -> &[Variable] {
        &self.symbols.variables
    }

    /// Says what the variable at `index` is made of.
    pub fn set_element(&mut self, index: usize, element: ScalarType) {
        self.symbols.variables[index].element = Some(element);
    }

    /// Says that another file defines the variable at `index`.
    pub fn set_extern(&mut self, index: usize) {
        self.symbols.variables[index].is_extern = true;
    }

    /// Appends to the initial contents of the variable at `index`.
    pub fn initialise(&mut self, index: usize, bytes: &[u8]) -> Result<(), KernelError> {
        let variable =
            self.variable_up_to(index, |variable| variable.initial.len() + bytes.len())?;
        variable.initial.extend(bytes);
        Ok(())
    }

    /// Makes a word of the variable at `index` a pointer.
    pub fn add_pointer(&mut self, index: usize, pointer: Pointer) -> Result<(), KernelError> {
        self.variable_up_to(pointer.target, |_| 0)?;
        let variable = self.variable_up_to(index, |_| (pointer.at as usize).saturating_add(4))?;
        variable.pointers.push(pointer);
        Ok(())
    }

    /// The variable at `index`, if it reaches as far as `end` says.
    fn variable_up_to(
        &mut self,
        index: usize,
        end: impl Fn(&Variable) -> usize,
    ) -> Result<&mut Variable, KernelError> {
        let message = match self.symbols.variables.get_mut(index) {
            Some(variable) if end(variable) <= variable.bytes as usize => return Ok(variable),
            Some(Variable { name, bytes, .. }) => {
                format!("variable `{name}` has only {bytes} bytes")
            }
            None => format!("there is no variable {index}"),
        };
        Err(KernelError::new(message, None))
    }

    /// Checks the code, gives each branch its reconvergence PC, and encodes it.
    pub fn link(self) -> Result<Kernel, KernelError> {
        let decoded: Vec<Option<Instruction>> = (self.code.iter())
            .map(|(word, _)| match *word {
                Word::Instruction(instruction) => Some(instruction),
                Word::Raw(bits) => Instruction::decode(bits),
            })
            .collect();
        self.check(&decoded)?;

        let points = reconvergence_points(&decoded);
        let encode = |(pc, (word, _)): (usize, &(Word, SourceLine))| match *word {
            Word::Raw(bits) => Ok(bits),
            Word::Instruction(mut instruction) => {
                instruction.reconvergence = points[pc];
                instruction
                    .encode()
                    .map_err(|error| KernelError::new(error, Some(pc)))
            }
        };
        let words: Vec<u64> = self
            .code
            .iter()
            .enumerate()
            .map(encode)
            .collect::<Result<_, _>>()?;
        let highest = (words.iter().filter_map(|&word| Instruction::decode(word)))
            .flat_map(|instruction| instruction.reads().chain(instruction.writes()))
            .filter_map(Register::index)
            .max();
        Ok(Kernel {
            registers: highest.map_or(0, |index| index as u32 + 1),
            lines: self.code.iter().map(|&(_, line)| line).collect(),
            words,
            name: self.name,
            source_name: self.source_name,
            files: self.files,
            module: self.module,
            symbols: self.symbols,
            shared_bytes: self.shared_bytes,
            local_bytes: self.local_bytes.next_multiple_of(4),
            block_bounds: self.block_bounds,
            barrier_offset: self.barrier_offset,
            arrays: self.arrays,
            remarks: Vec::new(),
            independent: None,
        })
    }

    /// Makes sure that no thread can leave the code, or read a constant that no launch sets.
    fn check(&self, code: &[Option<Instruction>]) -> Result<(), KernelError> {
        if code.len() > MAX_INSTRUCTIONS as usize {
            let message = format!("a kernel has at most {MAX_INSTRUCTIONS} instructions");
            return Err(KernelError::new(message, Some(MAX_INSTRUCTIONS as usize)));
        }
        for (space, bytes) in [("shared", self.shared_bytes), ("local", self.local_bytes)] {
            if bytes > MAX_WINDOW_USE {
                let message = format!(
                    "{bytes} bytes of {space} memory are past the limit of {MAX_WINDOW_USE}"
                );
                return Err(KernelError::new(message, None));
            }
        }
        match code.last() {
            None => return Err(KernelError::new("the kernel has no instructions", None)),
            Some(Some(last)) if last.falls_through() => {
                let message = "threads would run past the last instruction; end with `exit`";
                return Err(KernelError::new(message, Some(code.len() - 1)));
            }
            Some(_) => {}
        }
        for (pc, instruction) in code.iter().enumerate() {
            let fail = |message: String| Err(KernelError::new(message, Some(pc)));
            if self.code[pc]
                .1
                .origin
                .is_some_and(|origin| origin.file >= self.files.len())
            {
                return fail("the instruction's source file is not declared".to_owned());
            }
            let array = self.code[pc].1.intent.array;
            if array.is_some_and(|index| usize::from(index) >= self.arrays.len()) {
                return fail("the instruction's array is not declared".to_owned());
            }
            let Some(instruction) = instruction else {
                continue;
            };
            if instruction.opcode == Opcode::Branch && instruction.target as usize >= code.len() {
                return fail("the branch goes past the last instruction".to_owned());
            }
            if let Operand::Constant(offset) = instruction.b
                && offset >= self.symbols.end()
            {
                return fail(format!("constant {offset:#x} is past the last parameter"));
            }
        }
        Ok(())
    }
}
