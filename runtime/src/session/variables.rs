//! `__device__`, `__constant__` and `__managed__` variables.
//!
//! The program knows each by a *stand-in*: a variable of its own with the same name.

use heddle_compiler::compile_variable;
use heddle_isa::Kernel;

use super::modules::FILE;
use super::state::{Allocation, Direction, Kind, Session, Symbol};
use crate::code::{Code, Status, require};

impl Session<'_> {
    pub fn register_variable(&mut self, module: u64, stand_in: u64, name: u64) -> Status {
        let name = self.client.read_string(name)?;
        self.state.symbols.insert(
            stand_in,
            Symbol {
                module,
                name,
                place: None,
            },
        );
        Ok(())
    }

    /// The stand-ins in this range are those of `__managed__` variables.
    pub fn register_managed_section(&mut self, start: u64, end: u64) -> Status {
        self.state.managed_sections.push((start, end));
        self.place_managed_variables()
    }

    /// Gives the program each `__managed__` variable's first value, before it can look.
    pub(super) fn place_managed_variables(&mut self) -> Status {
        let sections = &self.state.managed_sections;
        let is_managed = |stand_in| {
            sections
                .iter()
                .any(|&(start, end)| (start..end).contains(stand_in))
        };
        let unplaced = self
            .state
            .symbols
            .iter()
            .filter(|(_, it)| it.place.is_none());
        let mut placed = Vec::new();
        for stand_in in Vec::from_iter(
            unplaced
                .map(|(it, _)| it)
                .filter(|it| is_managed(*it))
                .copied(),
        ) {
            let Ok((pointer, bytes)) = self.symbol(stand_in) else {
                let name = &self.state.symbols[&stand_in].name;
                self.gpu.tell(format!(
                    "error: the `__managed__` variable `{name}` cannot be placed"
                ));
                self.state.sticky = Some(Code::InvalidSymbol);
                continue;
            };
            (self.state.allocations.entry(pointer as u32))
                .and_modify(|it| it.host = Some(stand_in));
            placed.push((stand_in, pointer as u32, bytes));
        }
        // One may point to another, so all are placed before any is read.
        for (stand_in, address, bytes) in placed {
            let mut value = vec![0; bytes as usize];
            self.gpu.device().read_bytes(address, &mut value)?;
            self.translate_for_host(&mut value);
            self.client.write(stand_in, &value)?;
        }
        Ok(())
    }

    /// Notes a kernel's variables, since the program may get a pointer to any of them.
    pub(super) fn adopt_variables(&mut self, kernel: &Kernel) {
        for variable in kernel.variables().iter().filter(|it| !it.is_extern) {
            // It fails for the compiler's own, and for one that the launch will find no room for.
            if let Ok(buffer) = self.gpu.device().variable(kernel, &variable.name) {
                let entry = self.state.allocations.entry(buffer.address());
                entry.or_insert_with(|| Allocation {
                    buffer,
                    kind: Kind::Variable,
                    module: kernel.module().to_owned(),
                    host: None,
                    is_exposed: true,
                });
            }
        }
    }

    /// Gives a variable its memory, unless it has some. Gives its address and its size.
    fn place_variable(&mut self, module: u64, name: &str) -> Status<(u32, u64)> {
        let (ptx, name) = self.resolve(module, name)?;
        let kernel = compile_variable(FILE, &ptx, &name, self.compiler_options());
        let kernel = kernel.map_err(|_| Code::InvalidSymbol)?;
        let buffer = self.gpu.device().variable::<u8>(&kernel, &name);
        let buffer = buffer.map_err(|error| match error {
            heddle_sim::Error::Argument(_) => Code::InvalidSymbol,
            other => other.into(),
        })?;
        self.adopt_variables(&kernel);
        Ok((buffer.address(), buffer.len() as u64))
    }

    /// The pointer to the variable that the program knows by `stand_in`, and its size.
    pub fn symbol(&mut self, stand_in: u64) -> Status<(u64, u64)> {
        let symbol = self.state.symbols.get(&stand_in);
        let mut symbol = symbol.ok_or(Code::InvalidSymbol)?.clone();
        let (address, bytes) = match symbol.place {
            Some(place) => place,
            None => self.place_variable(symbol.module, &symbol.name)?,
        };
        symbol.place = Some((address, bytes));
        self.state.symbols.insert(stand_in, symbol);
        Ok((self.state.pointer(address), bytes))
    }

    /// Copies to a variable, or if `is_source` from it. `other` is the other end.
    pub fn copy_symbol(
        &mut self,
        (stand_in, offset, is_source): (u64, u64, bool),
        other: u64,
        bytes: u64,
        kind: u32,
        stream: u64,
    ) -> Status {
        let (start, size) = self.symbol(stand_in)?;
        require(offset <= size && bytes <= size - offset, Code::InvalidValue)?;
        let host_kind = if is_source { 2 } else { 1 };
        require(
            [host_kind, 3, 4].contains(&kind),
            Code::InvalidMemcpyDirection,
        )?;
        let (to, from) = if is_source {
            (other, start + offset)
        } else {
            (start + offset, other)
        };
        self.copy(to, from, bytes, Direction::of(kind)?, stream)
    }

    /// Either place for an answer may be null.
    pub fn find_global(
        &mut self,
        pointer_out: u64,
        size_out: u64,
        module: u64,
        name: u64,
    ) -> Status {
        let name = self.client.read_string(name)?;
        let (address, bytes) = self
            .place_variable(module, &name)
            .map_err(|code| match code {
                Code::InvalidSymbol => Code::SymbolNotFound,
                other => other,
            })?;
        let answers = [
            (pointer_out, self.state.pointer(address)),
            (size_out, bytes),
        ]
        .into_iter();
        (answers.filter(|&(out, _)| out != 0))
            .try_for_each(|(out, value)| self.client.put_word(out, value))
    }
}
