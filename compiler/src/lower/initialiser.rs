//! The initial contents of a `.global` or `.const` variable.

use super::address::{Space, split_offset};
use super::scope::{Scopes, Symbol};
use super::storage::{self, Stored};
use super::types::{Kind, Type};
use crate::error::{Error, Result, Span};
use crate::limits;
use crate::ptx::ast::{self, OperandKind};

#[derive(Default)]
pub(super) struct Contents<'a> {
    /// Up to the last byte that is given.
    pub bytes: Vec<u8>,
    /// The words to which a variable's address is added, and where each names it.
    pub pointers: Vec<(u32, Stored<'a>, Span)>,
}

struct Reader<'s, 'a> {
    scopes: &'s Scopes<'a>,
    ty: Type,
    room: u64,
    high_word: u32,
    contents: Contents<'a>,
}

impl<'a> Contents<'a> {
    /// `stored` is no larger than a draft allows. Its contents may take `room` bytes.
    pub fn of(scopes: &Scopes<'a>, stored: Stored<'a>, room: u64, high_word: u32) -> Result<Self> {
        let variable = stored.variable;
        let Some(initialiser) = &variable.initialiser else {
            return Ok(Self::default());
        };
        let mut reader = Reader {
            scopes,
            ty: stored.element(variable.name.span)?,
            room,
            high_word,
            contents: Self::default(),
        };
        let mut shape = variable.dimensions.clone();
        shape.extend((variable.vector > 1).then_some(u64::from(variable.vector)));
        match &initialiser.kind {
            OperandKind::Vector(items) => reader.list(items, &shape, 0)?,
            _ => reader.list(std::slice::from_ref(initialiser), &shape, 0)?,
        }
        Ok(reader.contents)
    }
}

impl<'a> Reader<'_, 'a> {
    /// Fills an array of this shape from its element `start`. As in C, a list may be short, and
    /// inner braces may be left out.
    fn list(&mut self, mut items: &[ast::Operand], shape: &[u64], start: u64) -> Result<()> {
        let inner = shape.get(1..).unwrap_or_default();
        let (length, row): (u64, u64) = (shape.iter().product(), inner.iter().product());
        let mut next: u64 = 0;
        while let [item, ..] = items {
            if let OperandKind::Vector(_) = item.kind {
                next = next.next_multiple_of(row);
            }
            let (taken, filled) = match item.kind {
                OperandKind::Vector(_) => (1, row),
                OperandKind::Byte(0, _) if self.ty.bits == 8 => (4, 4),
                _ => (1, 1),
            };
            if next + filled > length {
                let message = "the initialiser has more elements than the variable";
                return Err(Error::at(item.span, message));
            }
            let at = (start + next) * u64::from(self.ty.bytes());
            match &item.kind {
                OperandKind::Vector(items) => self.list(items, inner, start + next)?,
                OperandKind::Byte(0, address) if is_low_word(items) && self.ty.bits == 8 => {
                    self.address(address, at, 4)?
                }
                OperandKind::Byte(byte @ 4..8, address) if self.high_word_of(address) != 0 => self
                    .put(
                        at,
                        &[self.high_word.to_le_bytes()[*byte as usize - 4]],
                        item.span,
                    )?,
                OperandKind::Byte(4.., _) => {}
                OperandKind::Byte(..) => {
                    let message = "the four low bytes of an address must be bytes in a row";
                    return Err(Error::at(item.span, message));
                }
                _ => self.scalar(item, at)?,
            }
            (items, next) = (&items[taken..], next + filled);
        }
        Ok(())
    }

    fn scalar(&mut self, item: &ast::Operand, at: u64) -> Result<()> {
        let Type { kind, bits } = self.ty;
        let is_float = matches!(kind, Kind::Float | Kind::Bits);
        let float = |value: f64| match bits {
            32 => i128::from((value as f32).to_bits()),
            _ => value.to_bits().into(),
        };
        let value = match (&item.kind, bits) {
            (&OperandKind::Integer { bits, unsigned }, width) => {
                let value = if unsigned {
                    i128::from(bits)
                } else {
                    (bits as i64).into()
                };
                match (kind, width) {
                    (Kind::Float, 32 | 64) => float(value as f64),
                    _ => value,
                }
            }
            (&OperandKind::Single(bits), 32) if is_float => bits.into(),
            (&OperandKind::Single(bits), 64) if is_float => float(f32::from_bits(bits).into()),
            (&OperandKind::Double(value), 32 | 64) if is_float => float(value),
            (OperandKind::Name { .. } | OperandKind::Offset(..), 32 | 64)
                if kind != Kind::Float =>
            {
                return self.address(item, at, bits as usize / 8);
            }
            _ => {
                let message = "the variable's type cannot take this value";
                return Err(Error::at(item.span, message));
            }
        };
        self.put(at, &value.to_le_bytes()[..bits as usize / 8], item.span)
    }

    /// `name` or `name + offset`, as a number of `bytes` bytes.
    fn address(&mut self, item: &ast::Operand, at: u64, bytes: usize) -> Result<()> {
        let (base, offset) = split_offset(item);
        let symbol = base.name().and_then(|name| self.scopes.find_static(name));
        let word = match symbol {
            Some(Symbol::Function(function)) => storage::token(function),
            Some(Symbol::Memory(target))
                if matches!(Space::of(target.variable), Space::Global | Space::Constant) =>
            {
                self.contents.pointers.push((at as u32, target, base.span));
                offset as u32
            }
            _ => {
                let message =
                    "expected the name of a function, or of a `.global` or `.const` variable";
                return Err(Error::at(base.span, message));
            }
        };
        let value = u64::from(self.high_word_of(item)) << 32 | u64::from(word);
        self.put(at, &value.to_le_bytes()[..bytes], item.span)
    }

    /// A function's is 0.
    fn high_word_of(&self, address: &ast::Operand) -> u32 {
        match split_offset(address)
            .0
            .name()
            .and_then(|name| self.scopes.find_static(name))
        {
            Some(Symbol::Memory(_)) => self.high_word,
            _ => 0,
        }
    }

    /// Appends `bytes` at `at`, which is never before the end.
    fn put(&mut self, at: u64, bytes: &[u8], span: Span) -> Result<()> {
        if at + bytes.len() as u64 > self.room {
            let limit = limits::INITIAL_BYTES >> 20;
            let message =
                format!("the variables' initial contents are past the limit of {limit} MiB");
            return Err(Error::at(span, message));
        }
        self.contents.bytes.resize(at as usize, 0);
        self.contents.bytes.extend(bytes);
        Ok(())
    }
}

/// Whether `items` start with bytes 0 to 3 of one address.
fn is_low_word(items: &[ast::Operand]) -> bool {
    let address = |byte: u32| match &items.get(byte as usize)?.kind {
        OperandKind::Byte(number, address) if *number == byte => {
            let (base, offset) = split_offset(address);
            Some((base.name(), offset))
        }
        _ => None,
    };
    (1..4).all(|byte| address(byte) == address(0))
}
