//! `__device__` and `__constant__` variables, which last as long as the device.

use std::marker::PhantomData;

use heddle_isa::abi::FAR_PARAMETERS;
use heddle_isa::{Kernel, Variable, heap, log};

use super::device::{Placed, new_identity};
use super::{Buffer, Device, Element};
use crate::Error;
use heddle_model::memory::Owner;

impl Device {
    /// A variable that `kernel` uses, to [`read`](Self::read), to [`write`](Self::write) or to pass
    /// as an argument. `name` is its name in the source, or the mangled one. `T` is its type, or
    /// `u8` for its bytes.
    ///
    /// It starts with its initialiser, and keeps its contents from one launch to the next. All the
    /// kernels of its module see the same.
    pub fn variable<T: Element>(
        &mut self,
        kernel: &Kernel,
        name: &str,
    ) -> Result<Buffer<T>, Error> {
        let variable = find_variable(kernel, name)?;
        if !variable.bytes.is_multiple_of(T::TYPE.bytes()) {
            return Err(Error::Buffer(format!(
                "variable `{name}` has {} bytes, which is no whole number of {}",
                variable.bytes,
                T::TYPE
            )));
        }
        if let Some(element) = variable
            .element
            .filter(|it| size_of::<T>() > 1 && !it.is_like(T::TYPE))
        {
            let message = format!("variable `{name}` holds {element}, not {}", T::TYPE);
            return Err(Error::Buffer(message));
        }
        self.place_variables(kernel)?;
        let placed = self.variables.get_mut(&key(kernel, variable));
        let placed = placed.expect("it was just placed");
        placed.is_known = true;
        Ok(Buffer {
            identity: placed.identity,
            address: placed.address,
            len: placed.bytes as usize / size_of::<T>(),
            element: PhantomData,
        })
    }

    /// Frees the variables of a [module](Kernel::module). Its next launch starts them afresh.
    pub fn unload(&mut self, module: &str) {
        for (_, placed) in self.variables.extract_if(|(owner, _), _| owner == module) {
            self.allocator.free(Owner::Buffer(placed.identity));
            self.target.clear(placed.address, placed.bytes);
        }
    }

    /// Refuses a kernel that would read an `extern` variable which nothing has given its contents.
    pub(super) fn check_externs(&self, kernel: &Kernel) -> Result<(), Error> {
        let is_known = |variable| {
            self.variables
                .get(&key(kernel, variable))
                .is_some_and(|it| it.is_known)
        };
        let mut variables = kernel.variables().iter();
        match variables.find(|variable| variable.is_extern && !is_known(variable)) {
            None => Ok(()),
            Some(Variable { name, .. }) => Err(Error::Argument(format!(
                "variable `{name}` is `extern`, and Heddle links no other file; give it its \
                 contents with `--variable`, or through `Device::variable`"
            ))),
        }
    }

    /// Allocates and initialises those of the kernel's variables that are new to the device, and
    /// gives the address of each. A reserved one's is 0.
    pub(super) fn place_variables(&mut self, kernel: &Kernel) -> Result<Vec<u32>, Error> {
        let mut new = Vec::new();
        let addresses = (kernel.variables().iter())
            .map(|variable| self.place(kernel, variable, &mut new))
            .collect::<Result<Vec<u32>, Error>>();
        for (variable, placed) in new {
            let Ok(addresses) = &addresses else {
                self.allocator.free(Owner::Buffer(placed.identity));
                continue;
            };
            self.target.clear(placed.address, placed.bytes);
            let mut image = variable.initial.clone();
            for pointer in &variable.pointers {
                let at = pointer.at as usize;
                image.resize(image.len().max(at + 4), 0);
                let word = image[at..]
                    .first_chunk_mut()
                    .expect("it was just made long enough");
                *word = (u32::from_le_bytes(*word).wrapping_add(addresses[pointer.target]))
                    .to_le_bytes();
            }
            self.target.write(placed.address, &image);
            self.variables.insert(key(kernel, variable), placed);
        }
        addresses
    }

    fn place<'a>(
        &mut self,
        kernel: &Kernel,
        variable: &'a Variable,
        new: &mut Vec<(&'a Variable, Placed)>,
    ) -> Result<u32, Error> {
        let Variable { name, bytes, .. } = variable;
        match self.variables.get(&key(kernel, variable)) {
            _ if name == heap::NAME => self.heap(),
            _ if is_reserved(variable) => Ok(0),
            Some(placed) if placed.bytes == *bytes => Ok(placed.address),
            Some(placed) => Err(Error::Buffer(format!(
                "variable `{name}` has {bytes} bytes in kernel `{}`, and {} in another kernel of \
                 the same module",
                kernel.name(),
                placed.bytes
            ))),
            None => {
                let identity = new_identity();
                let owner = Owner::Buffer(identity);
                let purpose = format!("variable `{name}`");
                let address = (self.allocator).allocate_aligned(
                    (*bytes).into(),
                    variable.align,
                    owner,
                    &purpose,
                )?;
                let placed = Placed {
                    identity,
                    address,
                    bytes: *bytes,
                    is_known: false,
                };
                new.push((variable, placed));
                Ok(address)
            }
        }
    }
}

/// Whether it is the compiler's own. Each launch gets a fresh one, unless it is the heap.
fn is_reserved(variable: &Variable) -> bool {
    [log::NAME, FAR_PARAMETERS, heap::NAME].contains(&variable.name.as_str())
}

fn key(kernel: &Kernel, variable: &Variable) -> (String, String) {
    (kernel.module().to_owned(), variable.name.clone())
}

/// The variable of `kernel` that has this name in the source, or this mangled name.
pub fn find_variable<'a>(kernel: &'a Kernel, name: &str) -> Result<&'a Variable, Error> {
    let those = |test: &dyn Fn(&str) -> bool| -> Vec<&Variable> {
        (kernel.variables().iter())
            .filter(|variable| !is_reserved(variable) && test(&variable.name))
            .collect()
    };
    let mut found = those(&|other| other == name);
    if found.is_empty() {
        found = those(&|mangled| heddle_compiler::has_source_name(mangled, name));
    }
    let kernel = kernel.name();
    let (mut message, choices) = match found[..] {
        [variable] => return Ok(variable),
        [] => (
            format!("kernel `{kernel}` uses no variable named `{name}`"),
            those(&|_| true),
        ),
        _ => (format!("several variables are named `{name}`"), found),
    };
    if !choices.is_empty() {
        message += "; choose one of:";
    }
    for Variable { name, bytes, .. } in choices {
        message += &format!("\n  {name} ({bytes} bytes)");
    }
    Err(Error::Argument(message))
}
