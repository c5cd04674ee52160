//! State spaces and addresses.
//!
//! The hardware's addresses are generic and have 32 bits, so only the low word of a pointer is
//! used. A `.shared` address counts from the start of its window, as on NVIDIA's GPUs. The window's
//! own address goes into the offset of each access, where it costs nothing.
//!
//! Loops often step a pointer to just below its array, and it must then compare as lower. So a
//! `.local` address is the generic one, and a 64-bit `.shared` one has [`SHARED_HIGH_WORD`].

use heddle_isa::Compare;
use heddle_isa::abi::{LOCAL_WINDOW, SHARED_WINDOW, WINDOW_BYTES};

use super::context::Context;
use super::number::Number;
use super::scope::Symbol;
use super::storage::Stored;
use super::types::Type;
use crate::error::{Error, Result};
use crate::ir::{Memory, Operand};
use crate::ptx::ast::{self, OperandKind};

pub(super) const SHARED_HIGH_WORD: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Generic,
    Global,
    /// Lies in global memory.
    Constant,
    Shared,
    Local,
    /// A parameter that needs an address is copied to local memory.
    Parameter,
}

impl Space {
    const NAMED: [Self; 5] = [
        Self::Global,
        Self::Constant,
        Self::Shared,
        Self::Local,
        Self::Parameter,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Generic => "generic",
            Self::Global => "global",
            Self::Constant => "const",
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Parameter => "param",
        }
    }

    /// A cluster is one block, so `shared::cluster` is `shared`.
    fn parse(text: &str) -> Option<Self> {
        let name = text.split("::").next()?;
        Self::NAMED.into_iter().find(|space| space.name() == name)
    }

    pub fn of(variable: &ast::Variable) -> Self {
        Self::parse(variable.space.text).unwrap_or(Self::Global)
    }

    /// Takes the instruction's space, unless it is one of `barred`.
    pub fn take(context: &mut Context, barred: &[Self]) -> Self {
        let space = context.take(|text| Self::parse(text).filter(|space| !barred.contains(space)));
        space.unwrap_or(Self::Generic)
    }

    fn required(context: &mut Context) -> Result<Self> {
        match Self::take(context, &[]) {
            Self::Generic => Err(context.error("needs a state space such as `.global`")),
            space => Ok(space),
        }
    }

    pub fn memory(self) -> Memory {
        match self {
            Self::Global | Self::Constant => Memory::Global,
            Self::Shared => Memory::Shared,
            Self::Local => Memory::Local,
            Self::Generic | Self::Parameter => Memory::Any,
        }
    }

    /// The generic address of its address 0.
    pub fn window(self) -> u32 {
        match self {
            Self::Shared => SHARED_WINDOW,
            _ => 0,
        }
    }
}

/// `name + 4` gives `name` and 4.
pub(super) fn split_offset<'o, 'a>(operand: &'o ast::Operand<'a>) -> (&'o ast::Operand<'a>, i64) {
    match &operand.kind {
        OperandKind::Offset(base, offset) => (base, *offset),
        _ => (operand, 0),
    }
}

/// `[base + offset]` or `base[index]`, as it is written.
pub(super) struct Location<'o, 'a> {
    pub base: &'o ast::Operand<'a>,
    /// The bytes that a register adds as an index.
    pub index: Option<Operand>,
    pub offset: i64,
}

/// A generic address.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Operand,
    pub offset: u32,
}

impl Address {
    /// The sources of an access `bytes` further on.
    pub fn plus(self, bytes: u32) -> [Operand; 2] {
        [self.base, self.offset.wrapping_add(bytes).into()]
    }
}

impl Context<'_, '_> {
    pub fn location<'o, 'a>(&self, operand: &'o ast::Operand<'a>) -> Result<Location<'o, 'a>> {
        let (base, index, offset) = match &operand.kind {
            OperandKind::Address(inner) => {
                let (base, offset) = split_offset(inner);
                (base, None, offset)
            }
            OperandKind::Element(parts) => {
                let (index, offset) = self.index(parts)?;
                (&parts[0], (index != Operand::ZERO).then_some(index), offset)
            }
            _ => return Err(Error::at(operand.span, "expected an address in brackets")),
        };
        Ok(Location {
            base,
            index,
            offset,
        })
    }

    /// How far into its array `array[index]` lies: the bytes that vary, and those that do not.
    pub fn index(&self, [array, index]: &[ast::Operand; 2]) -> Result<(Operand, i64)> {
        let variable = match array.name().and_then(|name| self.scopes.find(name)) {
            Some(Symbol::Memory(Stored { variable, .. }))
            | Some(Symbol::Parameter { variable, .. } | Symbol::Argument { variable, .. }) => {
                variable
            }
            _ => {
                self.term(array)?;
                return Err(Error::at(
                    array.span,
                    "only a variable in memory can be indexed",
                ));
            }
        };
        let element = Stored {
            variable,
            number: 0,
        }
        .element(array.span)?;
        let size = element.bytes() * variable.vector;
        let (register, offset) = split_offset(index);
        if let OperandKind::Integer { bits, .. } = register.kind {
            return Ok((Operand::ZERO, bits.wrapping_mul(size.into()) as i64));
        }
        let index = self.read_truncated(self.term(register)?, Type::U32)?.low;
        Ok((
            self.word.multiply(index, size.into()),
            offset.wrapping_mul(size.into()),
        ))
    }

    /// The generic address of `operand`, for an instruction that names `space`.
    pub fn address(&self, operand: &ast::Operand, space: Space) -> Result<Address> {
        self.resolve(&self.location(operand)?, space)
    }

    pub fn resolve(&self, location: &Location, mut space: Space) -> Result<Address> {
        let Location {
            base,
            index,
            offset,
        } = *location;
        if let Some(name) = base.name() {
            let own = match self.scopes.find(name) {
                Some(Symbol::Memory(stored)) => Space::of(stored.variable),
                Some(Symbol::Parameter { .. } | Symbol::Argument { .. }) => Space::Parameter,
                _ => space,
            };
            if own != space && (space != Space::Generic || own == Space::Parameter) {
                let problem = format!(
                    "cannot reach `{name}`, which is a `.{}` variable",
                    own.name()
                );
                return Err(Error::at(base.span, self.error(problem).message));
            }
            space = own;
        }
        let term = self.term(base)?;
        if matches!(space, Space::Generic | Space::Global) {
            self.check_address(term, offset)?;
        }
        // PTX 1.x keeps shared addresses in 16-bit registers.
        let ty = Type::U32.with_bits(if term.register_bits() == Some(16) {
            16
        } else {
            32
        });
        let base = self.extend(self.read_truncated(term, ty)?, ty).low;
        Ok(Address {
            base: index.map_or(base, |index| self.word.add(base, index)),
            offset: space.window().wrapping_add(offset as u32),
        })
    }
}

/// `cvta`
pub(super) fn convert(context: &mut Context) -> Result<()> {
    let (space, to_space) = (Space::required(context)?, context.flag("to"));
    let ty = context.ty("u32 u64")?;
    let [d, a] = context.operands()?;
    context.storage.found.borrow_mut().generic |= space == Space::Parameter;
    let (word, a) = (context.word, context.read(a, ty)?);
    let converted = match space.window() {
        0 => a,
        window if to_space => {
            let offset = word.subtract(a.low, window);
            Number::pair(offset, word.add(word.sign(offset), SHARED_HIGH_WORD))
        }
        window => context.number.widen(word.add(a.low, window), false),
    };
    context.write(d, ty, converted)
}

/// `isspacep`. The kernel's parameters count as global too.
pub(super) fn is_in_space(context: &mut Context) -> Result<()> {
    let space = Space::required(context)?;
    let [p, a] = context.operands()?;
    let (word, storage) = (context.word, context.storage);
    let address = context.read_truncated(context.term(a)?, Type::U32)?.low;
    let within = |start: Operand, bytes: u32| {
        word.compare(Compare::Less, false, word.subtract(address, start), bytes)
    };
    let constant = || {
        let mut constants = context.scopes.constants().iter();
        constants.try_fold(Operand::FALSE, |found, &stored| {
            let start = storage.address(context, stored, a.span)?;
            Ok(word.either(found, within(start, stored.bytes(a.span)?)))
        })
    };
    let copied = storage.copied_bytes;
    let holds = match space {
        Space::Shared => within(SHARED_WINDOW.into(), WINDOW_BYTES),
        Space::Local => within((LOCAL_WINDOW + copied).into(), WINDOW_BYTES - copied),
        Space::Parameter => within(LOCAL_WINDOW.into(), copied),
        Space::Constant => constant()?,
        _ => word.both(within(Operand::ZERO, LOCAL_WINDOW + copied), !constant()?),
    };
    context.write(p, Type::PREDICATE, holds)
}
