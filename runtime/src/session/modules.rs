//! Modules of PTX, and the kernels in them. Each is compiled when it is first used.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use heddle_compiler::{Options, compile, module_name, source_name};
use heddle_isa::Kernel;

use super::state::{Function, Module, Session};
use crate::code::{Code, Status, require};
use crate::ptx_linker;

/// What messages call a module's text.
pub(super) const FILE: &str = "PTX";

const NO_PTX: &str = "error: the program's kernels are machine code for NVIDIA's GPUs, or are packed in a \
    way that Heddle cannot read; build it again with `heddle cc`, or give the driver PTX as text";

impl Module {
    fn new(text: &str) -> Self {
        // Two programs that load the same text must not share its variables.
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let is_ptx = text
            .lines()
            .any(|line| line.trim_start().starts_with(".version"));
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        Self {
            ptx: is_ptx.then(|| format!("{text}\n// Module {number}\n").into()),
            is_unlinked: text.contains(ptx_linker::MARK),
            linked: None,
        }
    }
}

impl Function {
    fn new(module: u64, name: String) -> Self {
        Self {
            module,
            name,
            kernels: HashMap::new(),
            dynamic_shared_limit: None,
        }
    }
}

impl Session<'_> {
    /// `wrapper` has a version, and then the address of what the compiler embedded.
    pub fn register_module(&mut self, wrapper: u64) -> Status {
        let image = self.client.read_words(wrapper, 2)?[1];
        let module = Module::new(&self.client.read_string(image)?);
        self.state.modules.insert(wrapper, module);
        Ok(())
    }

    pub fn register_function(&mut self, module: u64, stub: u64, name: u64) -> Status {
        let name = self.client.read_string(name)?;
        self.state
            .functions
            .insert(stub, Function::new(module, name));
        Ok(())
    }

    pub(super) fn compiler_options(&mut self) -> Options {
        // Frames here may be larger than NVIDIA's, so a program gets more stack than it asks for.
        let stack_bytes = (4 * self.state.stack_bytes as u32).clamp(4 << 10, 96 << 10);
        (Options::default().for_core(self.gpu.device().config()))
            .high_word((self.state.base >> 32) as u32)
            .stack_bytes(stack_bytes)
            .sanitize(self.gpu.device().sanitizes())
    }

    /// The text that has `name` of `module` once the modules are linked, and the name there.
    pub(super) fn resolve(&mut self, module: u64, name: &str) -> Status<(Rc<str>, String)> {
        let modules = &self.state.modules;
        if modules
            .get(&module)
            .ok_or(Code::InvalidResourceHandle)?
            .is_unlinked
        {
            self.link();
        }
        let (module, name) = match &self.state.modules[&module].linked {
            Some((whole, renamed)) => (*whole, renamed.get(name).map_or(name, String::as_str)),
            None => (module, name),
        };
        let Some(ptx) = self.state.modules[&module].ptx.clone() else {
            self.gpu.tell(NO_PTX.to_owned());
            return Err(Code::NoKernelImageForDevice);
        };
        Ok((ptx, name.to_owned()))
    }

    fn link(&mut self) {
        let whole = self.state.new_handle();
        let mut parts = Vec::from_iter(self.state.modules.values_mut().filter(|it| it.is_unlinked));
        let texts = parts.iter().map(|it| it.ptx.as_deref().unwrap_or_default());
        let (text, renamed) = ptx_linker::link(&Vec::from_iter(texts));
        for (part, renamed) in parts.iter_mut().zip(renamed) {
            (part.is_unlinked, part.linked) = (false, Some((whole, renamed)));
        }
        self.state.modules.insert(whole, Module::new(&text));
    }

    /// The function's kernel, in no more registers than `limit`.
    pub(super) fn kernel(&mut self, handle: u64, limit: Option<u32>) -> Status<Rc<Kernel>> {
        let function = self
            .state
            .functions
            .get(&handle)
            .ok_or(Code::InvalidDeviceFunction)?;
        if let Some(known) = function.kernels.get(&limit) {
            return known.clone();
        }
        let (ptx, name) = self.resolve(function.module, &function.name.clone())?;
        let options = limit.into_iter().fold(
            self.compiler_options().kernel(&name),
            Options::max_registers,
        );
        let kernel = compile(FILE, &*ptx, &options)
            .map(Rc::new)
            .map_err(|error| {
                let name = source_name(&name);
                self.gpu.tell(format!(
                    "error: Heddle cannot run the kernel `{name}`: {error}"
                ));
                Code::NotSupported
            });
        let function = self
            .state
            .functions
            .get_mut(&handle)
            .ok_or(Code::InvalidDeviceFunction)?;
        function.kernels.entry(limit).or_insert(kernel).clone()
    }

    pub fn load_module(&mut self, out: u64, image: u64) -> Status {
        let module = Module::new(&self.client.read_string(image)?);
        if module.ptx.is_none() {
            self.gpu.tell(NO_PTX.to_owned());
            return Err(Code::NoKernelImageForDevice);
        }
        let handle = self.state.new_handle();
        self.client.put_word(out, handle)?;
        self.state.modules.insert(handle, module);
        Ok(())
    }

    pub fn unload_module(&mut self, handle: u64) -> Status {
        let module = self
            .state
            .modules
            .remove(&handle)
            .ok_or(Code::InvalidResourceHandle)?;
        self.state
            .functions
            .retain(|_, function| function.module != handle);
        if let Some(name) = module.ptx.as_deref().map(module_name) {
            self.state.allocations.retain(|_, it| it.module != name);
            self.gpu.device().unload(&name);
        }
        Ok(())
    }

    pub fn find_function(&mut self, out: u64, module: u64, name: u64) -> Status {
        let name = self.client.read_string(name)?;
        let (ptx, _) = self.resolve(module, &name)?;
        let mut entries = ptx.split(".entry").skip(1);
        let is_end = |it: char| it == '(' || it == '{' || it.is_whitespace();
        let is_defined = entries.any(|rest| rest.trim_start().split(is_end).next() == Some(&name));
        require(is_defined, Code::SymbolNotFound)?;
        let known =
            (self.state.functions.iter()).find(|(_, it)| it.module == module && it.name == name);
        let handle = known
            .map(|(&handle, _)| handle)
            .unwrap_or_else(|| self.state.new_handle());
        self.state
            .functions
            .entry(handle)
            .or_insert_with(|| Function::new(module, name));
        self.client.put_word(out, handle)
    }
}
