//! Launching kernels, and asking what fits.

use std::ops::Range;
use std::rc::Rc;

use heddle_compiler::source_name;
use heddle_isa::{Dim3, Kernel, Launch, LaunchError, Parameter, SourceType};
use heddle_sim::{Argument, Cause, Error};

use super::state::{Session, Work};
use crate::Activity;
use crate::Timed;
use crate::attributes::USUAL_SHARED_BYTES;
use crate::code::{Code, Status, require};

/// The keys of the `extra` list of a driver's launch.
const EXTRA_END: u64 = 0;
const EXTRA_BUFFER: u64 = 1;
const EXTRA_SIZE: u64 = 2;

/// `cudaFuncAttributeMaxDynamicSharedMemorySize`, and `...PreferredSharedMemoryCarveout`.
const DYNAMIC_SHARED_LIMIT: u32 = 8;
const CARVEOUT: u32 = 9;

/// Where Linux puts a program's heap and stack.
const HOST_ADDRESSES: Range<u64> = 0x5500_0000_0000..0x8000_0000_0000;

/// A launch as a program gives it.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub function: u64,
    pub grid: Dim3,
    pub block: Dim3,
    pub shared_bytes: u64,
    /// The address of a pointer to each argument.
    pub arguments: u64,
    /// Or else that of a list which leads to all of them, packed.
    pub extra: u64,
}

impl Session<'_> {
    /// The function's kernel, with few enough registers for a block of this size.
    fn kernel_for(&mut self, function: u64, block: Dim3) -> Status<Rc<Kernel>> {
        let kernel = self.kernel(function, None)?;
        match self.gpu.device().config().registers_that_fit(block) {
            Some(limit) if limit < kernel.registers() => self.kernel(function, Some(limit)),
            _ => Ok(kernel),
        }
    }

    fn dynamic_shared_limit(&mut self, function: u64, kernel: &Kernel) -> u32 {
        let usual = USUAL_SHARED_BYTES.saturating_sub(kernel.shared_bytes());
        self.state.functions[&function]
            .dynamic_shared_limit
            .unwrap_or(usual)
    }

    /// Many programs never ask whether a launch was refused, so the user is told too.
    fn refuse(&mut self, kernel: &Kernel, why: impl std::fmt::Display, code: Code) -> Code {
        let name = source_name(kernel.name());
        self.gpu
            .tell(format!("warning: a launch of `{name}` is refused: {why}"));
        code
    }

    pub fn launching(&mut self, request: Request) -> Status<Work> {
        let kernel = self.kernel_for(request.function, request.block)?;
        let limit = self.dynamic_shared_limit(request.function, &kernel);
        if request.shared_bytes > u64::from(limit) {
            let why = format!(
                "it asks for {} bytes of dynamic shared memory, and may have {limit} unless \
                 `cudaFuncSetAttribute` allows more",
                request.shared_bytes
            );
            return Err(self.refuse(&kernel, why, Code::InvalidValue));
        }
        let launch =
            Launch::new(request.grid, request.block).with_shared(request.shared_bytes as u32);
        if let Err(error) = launch.occupancy(&kernel, self.gpu.device().config()) {
            let code = match error {
                LaunchError::Registers { .. } | LaunchError::PastBounds { .. } => {
                    Code::LaunchOutOfResources
                }
                LaunchError::Shared { .. } | LaunchError::SharedTooLarge(_) => Code::InvalidValue,
                _ => Code::InvalidConfiguration,
            };
            return Err(self.refuse(&kernel, error, code));
        }
        let arguments = self.read_arguments(kernel.parameters(), request)?;
        Ok(Work::Launch {
            kernel,
            launch,
            arguments,
        })
    }

    fn read_arguments(
        &mut self,
        parameters: &[Parameter],
        request: Request,
    ) -> Status<Vec<Vec<u8>>> {
        let sizes = parameters.iter().map(|it| u64::from(it.ty.bytes()));
        let addresses = match (request.arguments, request.extra, parameters) {
            (_, _, []) => Vec::new(),
            (pointers, 0, _) => self.client.read_words(pointers, parameters.len() as u64)?,
            (0, extra, [first, ..]) => {
                let buffer = self.packed_arguments(extra)?;
                parameters
                    .iter()
                    .map(|it| {
                        buffer.saturating_add((it.packed_offset() - first.packed_offset()).into())
                    })
                    .collect()
            }
            _ => return Err(Code::InvalidValue),
        };
        self.client
            .read_each(&Vec::from_iter(addresses.into_iter().zip(sizes)))
    }

    fn packed_arguments(&mut self, extra: u64) -> Status<u64> {
        let mut buffer = None;
        for at in [0, 16, 32].map(|offset| extra.saturating_add(offset)) {
            match self.client.read_words(at, 1)?[0] {
                EXTRA_END => break,
                EXTRA_BUFFER => buffer = Some(self.client.read_words(at + 8, 1)?[0]),
                EXTRA_SIZE => {}
                _ => return Err(Code::InvalidValue),
            }
        }
        buffer.ok_or(Code::InvalidValue)
    }

    pub fn launch(&mut self, request: Request, stream: u64) -> Status {
        let work = self.launching(request)?;
        self.submit(stream, work)
    }

    /// A launch whose blocks are all resident together, so that they can wait for each other.
    pub fn launch_cooperatively(&mut self, request: Request, stream: u64) -> Status {
        let work = self.launching(request)?;
        let each = self.resident_blocks(request.function, request.block, request.shared_bytes)?;
        let most = each * self.gpu.device().config().cores();
        if request.grid.count() > u64::from(most) {
            let why = format!(
                "it has {} blocks, and the GPU holds {most} at once",
                request.grid.count()
            );
            let kernel = self.kernel(request.function, None)?;
            return Err(self.refuse(&kernel, why, Code::CooperativeLaunchTooLarge));
        }
        self.submit(stream, work)
    }

    /// The pointer that a parameter is given, if it is the program's own and so no use to a kernel.
    fn host_pointer(&self, parameter: &Parameter, bytes: &[u8]) -> Option<u64> {
        let pointer = u64::from_ne_bytes(bytes.try_into().ok()?);
        let is_pointer = matches!(parameter.source_type, Some(SourceType::Pointer(_)));
        (is_pointer && ![0, self.state.base >> 32].contains(&(pointer >> 32))).then_some(pointer)
    }

    /// A word of a struct that looks like such a pointer. It may not be one, so it must stay as it is.
    fn host_pointer_inside(&self, bytes: &[u8]) -> Option<u64> {
        let mut words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_ne_bytes(word));
        words.find(|word| HOST_ADDRESSES.contains(word) && word >> 32 != self.state.base >> 32)
    }

    /// The arguments as the kernel needs them, and what to add to the message if it then faults.
    fn arguments_for_device(
        &mut self,
        kernel: &Kernel,
        values: &[Vec<u8>],
    ) -> (Vec<Argument>, String) {
        let (mut arguments, mut hint) = (Vec::new(), String::new());
        for (index, (parameter, bytes)) in kernel.parameters().iter().zip(values).enumerate() {
            let mut bytes = bytes.clone();
            if let Some(pointer) = self.host_pointer(parameter, &bytes) {
                let alias = self.state.pointer(pointer as u32);
                let given = match self.allocation_at(pointer) {
                    Some((allocation, offset)) => self.kernel_pointer(allocation, offset),
                    None => {
                        hint = format!(
                            "\nArgument {index} points to the host's memory, which a kernel cannot reach."
                        );
                        // A kernel uses only the low word, which must not land in some buffer.
                        self.device_address(alias)
                            .map_or(pointer, |_| pointer >> 32 << 32)
                    }
                };
                bytes = given.to_ne_bytes().to_vec();
            }
            self.translate_for_device(&mut bytes);
            if let Some(pointer) = self.host_pointer_inside(&bytes).filter(|_| hint.is_empty()) {
                hint = format!(
                    "\nArgument {index} holds a pointer to the host's memory, which a kernel cannot reach."
                );
                if self
                    .device_address(self.state.pointer(pointer as u32))
                    .is_some()
                {
                    let name = source_name(kernel.name());
                    self.gpu.tell(format!("warning: in kernel `{name}`:{hint} If the kernel follows it, it reaches some other buffer."));
                }
            }
            self.expose_pointers(&bytes);
            arguments.push(Argument::bytes(bytes));
        }
        (arguments, hint)
    }

    /// A kernel's fault is the error of the calls that follow, as on a GPU.
    pub(super) fn do_launch(
        &mut self,
        kernel: &Kernel,
        launch: Launch,
        values: &[Vec<u8>],
    ) -> Status {
        self.adopt_variables(kernel);
        let (arguments, hint) = self.arguments_for_device(kernel, values);
        let copied = self.copy_in()?;
        let outcome = self
            .gpu
            .launch(kernel, launch, &arguments, &|| self.client.has_gone());
        self.copy_out(copied)?;
        let printed = &self.gpu.device().printed().text;
        if !printed.is_empty() {
            self.client.print(printed)?;
        }
        let error = match outcome {
            Ok(timed) => {
                let (Timed::Cycles(cycles) | Timed::Guess(cycles)) = timed;
                self.spend(Activity::Launch, cycles);
                self.state.guesses += u64::from(matches!(timed, Timed::Guess(_)));
                return Ok(());
            }
            Err(error) => error,
        };
        self.spend(Activity::Launch, 0);
        self.state.sticky = Some(match &error {
            Error::Fault(fault) => code_of(fault.cause),
            Error::OutOfMemory { .. } => {
                return Err(self.refuse(kernel, error, Code::MemoryAllocation));
            }
            _ => Code::LaunchFailure,
        });
        self.gpu.tell(format!(
            "error: in kernel `{}`: {error}{hint}",
            source_name(kernel.name())
        ));
        Ok(())
    }

    fn resident_blocks(&mut self, function: u64, block: Dim3, shared_bytes: u64) -> Status<u32> {
        let kernel = self.kernel_for(function, block)?;
        let launch = Launch::new(1, block).with_shared(shared_bytes.try_into().unwrap_or(u32::MAX));
        Ok(launch
            .occupancy(&kernel, self.gpu.device().config())
            .map_or(0, |it| it.blocks))
    }

    pub fn occupancy(
        &mut self,
        out: u64,
        function: u64,
        threads: u32,
        shared_bytes: u64,
    ) -> Status {
        require(threads as i32 > 0, Code::InvalidValue)?;
        let blocks = self.resident_blocks(function, threads.into(), shared_bytes)?;
        self.client.put_int(out, blocks)
    }

    /// `attribute` is a `CUfunction_attribute`.
    pub fn function_attribute(&mut self, out: u64, attribute: u32, function: u64) -> Status {
        let kernel = self.kernel(function, None)?;
        let value = match attribute {
            0 => {
                let bounds = kernel.block_bounds();
                let required = bounds.required.map(|block| block.count() as u32);
                let most = required.or(bounds.most_threads).unwrap_or(1024);
                most.min(1024).min(32 * self.gpu.device().config().warps())
            }
            1 => kernel.shared_bytes(),
            2 | 7 => 0,
            3 => kernel.local_bytes(),
            4 => kernel.registers(),
            5 | 6 => 75,
            DYNAMIC_SHARED_LIMIT => self.dynamic_shared_limit(function, &kernel),
            CARVEOUT => u32::MAX,
            _ => return Err(Code::InvalidValue),
        };
        self.client.put_int(out, value)
    }

    /// The carve-out is a hint, and shared memory here takes nothing from the cache.
    pub fn set_function_attribute(&mut self, function: u64, attribute: u32, value: u32) -> Status {
        let fixed = self.kernel(function, None)?.shared_bytes();
        let room = self
            .gpu
            .device()
            .config()
            .shared_bytes()
            .saturating_sub(fixed);
        match (attribute, self.state.functions.get_mut(&function)) {
            (DYNAMIC_SHARED_LIMIT, Some(function)) if value <= room => {
                function.dynamic_shared_limit = Some(value)
            }
            (CARVEOUT, _) if (-1..=100).contains(&(value as i32)) => {}
            _ => return Err(Code::InvalidValue),
        }
        Ok(())
    }

    /// For a hint about a function, which changes nothing.
    pub fn check_function(&mut self, function: u64) -> Status {
        require(
            self.state.functions.contains_key(&function),
            Code::InvalidDeviceFunction,
        )
    }
}

fn code_of(cause: Cause) -> Code {
    match cause {
        Cause::Unallocated | Cause::OutOfRange => Code::IllegalAddress,
        Cause::Misaligned => Code::MisalignedAddress,
        Cause::Assertion => Code::Assert,
        Cause::IllegalInstruction => Code::IllegalInstruction,
        Cause::StackOverflow => Code::HardwareStackError,
        Cause::CycleLimit | Cause::Deadlock => Code::LaunchTimeout,
        _ => Code::LaunchFailure,
    }
}
