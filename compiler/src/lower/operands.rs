//! Reads and writes the operands of a PTX instruction.
//!
//! A value of 8 or 16 bits lives in the low part of a word, and the bits above it may be anything.
//! An instruction that would notice them asks for the operand *extended*.

use super::address::{SHARED_HIGH_WORD, Space};
use super::argument::Argument;
use super::builder::Variable;
use super::context::Context;
use super::number::Number;
use super::scope::Symbol;
use super::special;
use super::storage;
use super::types::{Kind, Type};
use crate::error::{Error, Result, Span};
use crate::ir::{Class, Operand};
use crate::ptx::ast::{self, OperandKind};

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];
const COLOURS: [&str; 4] = ["r", "g", "b", "a"];

/// A scalar operand whose name has been looked up.
#[derive(Clone, Copy)]
pub(super) struct Term {
    meaning: Meaning,
    span: Span,
}

#[derive(Clone, Copy)]
enum Meaning {
    Register(Register),
    /// `register + 4`, which wraps at the register's width.
    Sum(Register, i64),
    /// A special register or an address, which can be read at any width.
    Unsized(Number),
    Integer(u64),
    Single(u32),
    Double(f64),
    Sink,
}

#[derive(Clone, Copy)]
struct Register {
    declaration: usize,
    number: u32,
    component: u8,
    ty: Type,
}

impl Register {
    fn word(self, word: u8) -> Variable {
        let Self {
            declaration,
            number,
            component,
            ..
        } = self;
        Variable::Register {
            declaration,
            number,
            component,
            word,
        }
    }

    fn class(self) -> Class {
        if self.ty == Type::PREDICATE {
            Class::Predicate
        } else {
            Class::Word
        }
    }
}

impl Term {
    pub fn is_sink(self) -> bool {
        matches!(self.meaning, Meaning::Sink)
    }

    /// The width of the register that it names, if it names one.
    pub fn register_bits(self) -> Option<u32> {
        match self.meaning {
            Meaning::Register(register) | Meaning::Sum(register, _) => Some(register.ty.bits),
            _ => None,
        }
    }

    /// `ld`, `st` and `cvt` may use a register that is wider than their type. This is `ty` at the
    /// width of such a register.
    pub fn widened(self, ty: Type) -> Type {
        ty.with_bits(self.register_bits().unwrap_or(0).min(64).max(ty.bits))
    }
}

impl<'a> Context<'_, 'a> {
    pub fn term(&self, operand: &ast::Operand) -> Result<Term> {
        let span = operand.span;
        let meaning = match operand.kind {
            OperandKind::Name { name, component } => return self.named(name, component, span),
            OperandKind::Integer { bits, .. } => Meaning::Integer(bits),
            OperandKind::Single(bits) => Meaning::Single(bits),
            OperandKind::Double(value) => Meaning::Double(value),
            OperandKind::Sink => Meaning::Sink,
            OperandKind::Offset(ref base, offset) => match self.term(base)?.meaning {
                Meaning::Unsized(address) => {
                    let address = Number::pair(address.low, address.high.unwrap_or(Operand::ZERO));
                    Meaning::Unsized(self.number.add(address, address.like(offset as u64)))
                }
                Meaning::Register(register) if register.ty != Type::PREDICATE => {
                    Meaning::Sum(register, offset)
                }
                _ => {
                    return Err(Error::at(
                        span,
                        "only an integer register or an address can have an offset",
                    ));
                }
            },
            OperandKind::Element(ref parts) => {
                let (index, offset) = self.index(parts)?;
                let array = self.read(&parts[0], Type::U32.with_bits(64))?;
                let low = self
                    .word
                    .add(self.word.add(array.low, offset as u32), index);
                Meaning::Unsized(Number { low, ..array })
            }
            _ => return Err(Error::at(span, "expected a register or a constant")),
        };
        Ok(Term { meaning, span })
    }

    fn named(&self, name: &str, component: Option<&str>, span: Span) -> Result<Term> {
        let refuse = |problem: &str| Err(Error::at(span, format!("`{name}` {problem}")));
        let address = |word: Operand| Meaning::Unsized(word.into());
        let meaning = match self.scopes.find(name) {
            Some(Symbol::Register {
                declaration,
                number,
                variable,
            }) => {
                let Some(ty) =
                    Type::parse(variable.element.text).filter(|_| variable.dimensions.is_empty())
                else {
                    return refuse("is a register of a type that is not supported");
                };
                let position =
                    |names: [&str; 4]| names.iter().position(|&name| Some(name) == component);
                let component = match (
                    variable.vector,
                    component,
                    position(COMPONENTS).or(position(COLOURS)),
                ) {
                    (1, None, _) => 0,
                    (length @ 2.., _, Some(index)) if index < length as usize => index as u8,
                    (_, None, _) => return refuse("is a vector, and a scalar is needed here"),
                    (_, Some(component), _) => {
                        return refuse(&format!("has no component `.{component}`"));
                    }
                };
                Meaning::Register(Register {
                    declaration,
                    number,
                    component,
                    ty,
                })
            }
            Some(_) if component.is_some() => return refuse("has no components"),
            Some(Symbol::Parameter { offset, bytes, .. }) => {
                let far = self.storage.far_parameter(self.word, offset, span)?;
                self.storage.found.borrow_mut().generic |= far.is_some();
                address(far.unwrap_or_else(|| self.storage.parameter_address(offset, bytes).into()))
            }
            Some(Symbol::Memory(stored)) => Meaning::Unsized(Number {
                low: self.storage.address(self, stored, span)?,
                high: match Space::of(stored.variable) {
                    Space::Shared => Some(SHARED_HIGH_WORD.into()),
                    Space::Global | Space::Constant if self.storage.high_word != 0 => {
                        Some(self.storage.high_word.into())
                    }
                    _ => None,
                },
            }),
            Some(Symbol::Argument {
                variable, number, ..
            }) => address(Argument::address(self, variable, number, span)?),
            Some(Symbol::Function(function)) => address(storage::token(function).into()),
            Some(Symbol::Ambiguous) => return refuse("is defined twice"),
            Some(_) => return refuse("is not a register"),
            None if name == "%is_explicit_cluster" => Meaning::Integer(0),
            None => match special::read(self.word, name, component) {
                Ok(value) => Meaning::Unsized(value),
                Err(problem) => return refuse(problem),
            },
        };
        Ok(Term { meaning, span })
    }

    /// The `count` elements of `{a, b}` or of a vector register; for a count of 1, a scalar.
    pub fn elements(&self, operand: &ast::Operand, count: usize) -> Result<Vec<Term>> {
        match operand.kind {
            OperandKind::Vector(ref elements) if elements.len() == count => {
                elements.iter().map(|element| self.term(element)).collect()
            }
            _ if count == 1 => Ok(vec![self.term(operand)?]),
            OperandKind::Name {
                name,
                component: None,
            } if self.vector_length(name) == count => COMPONENTS[..count]
                .iter()
                .map(|component| self.named(name, Some(component), operand.span))
                .collect(),
            _ => Err(Error::at(
                operand.span,
                format!("expected a vector of {count} elements"),
            )),
        }
    }

    /// How many components the register `name` has.
    pub fn vector_length(&self, name: &str) -> usize {
        match self.scopes.find(name) {
            Some(Symbol::Register { variable, .. }) => {
                COMPONENTS.len().min(variable.vector as usize)
            }
            None if special::is_vector(name) => COMPONENTS.len(),
            _ => 1,
        }
    }

    fn check_width(&self, register: Register, ty: Type, span: Span) -> Result<()> {
        if register.ty.bits == ty.bits {
            return Ok(());
        }
        let describe = |ty: Type| match ty.bits {
            1 => "a predicate".to_owned(),
            8 => "an 8-bit register".to_owned(),
            bits => format!("a {bits}-bit register"),
        };
        let error = self.error(format!(
            "needs {} here, and this is {}",
            describe(ty),
            describe(register.ty)
        ));
        Err(Error::at(span, error.message))
    }

    pub fn read_term(&self, term: Term, ty: Type) -> Result<Number> {
        let float = |bits| ty.bits == bits && matches!(ty.kind, Kind::Float | Kind::Bits);
        let constant = match term.meaning {
            Meaning::Register(register) => {
                self.check_width(register, ty, term.span)?;
                let word = |index| self.word.read(register.word(index), register.class());
                return Ok(Number {
                    low: word(0),
                    high: (ty.bits == 64).then(|| word(1)),
                });
            }
            Meaning::Sum(register, offset) if ty.kind != Kind::Float => {
                let meaning = Meaning::Register(register);
                let base = self.read_term(Term { meaning, ..term }, ty)?;
                return Ok(self.number.add(base, base.like(offset as u64)));
            }
            Meaning::Unsized(Number { low, high }) if ty != Type::PREDICATE => {
                let high = (ty.bits == 64).then_some(high.unwrap_or(Operand::ZERO));
                return Ok(Number { low, high });
            }
            Meaning::Integer(bits) if ty == Type::PREDICATE => (bits != 0).into(),
            Meaning::Integer(bits) if ty.kind != Kind::Float || bits == 0 => bits,
            Meaning::Single(bits) if float(32) => bits.into(),
            Meaning::Single(bits) if float(64) => f64::from(f32::from_bits(bits)).to_bits(),
            Meaning::Double(value) if float(32) => (value as f32).to_bits().into(),
            Meaning::Double(value) if float(64) => value.to_bits(),
            Meaning::Sink => return Err(Error::at(term.span, "`_` cannot be read")),
            _ => {
                return Err(Error::at(
                    term.span,
                    self.error("cannot take a value of this type").message,
                ));
            }
        };
        Ok(Number::constant(constant, ty.bits))
    }

    /// Reads any type, `.b128` included, lowest word first.
    pub fn read_words(&self, term: Term, ty: Type) -> Result<Vec<Operand>> {
        match term.meaning {
            _ if ty != Type::B128 => Ok(self.read_term(term, ty)?.words()),
            Meaning::Register(register) => {
                self.check_width(register, ty, term.span)?;
                let word = |index| self.word.read(register.word(index), Class::Word);
                Ok((0..4).map(word).collect())
            }
            _ => Err(Error::at(term.span, "expected a `.b128` register")),
        }
    }

    pub fn write_term(&self, term: Term, ty: Type, value: Number) -> Result<()> {
        let words = [value.low, value.top()];
        self.write_words(term, ty, &words[..1 + usize::from(value.high.is_some())])
    }

    /// Writes as many of `words` as `ty` has.
    pub fn write_words(&self, term: Term, ty: Type, words: &[Operand]) -> Result<()> {
        let register = match term.meaning {
            Meaning::Register(register) => register,
            Meaning::Sink => return Ok(()),
            _ => return Err(Error::at(term.span, "a result must go to a register")),
        };
        self.check_width(register, ty, term.span)?;
        for (index, &new) in (0..ty.bits.div_ceil(32) as u8).zip(words) {
            (self.word).write(register.word(index), register.class(), self.guard, new);
        }
        Ok(())
    }

    /// Reads `ty` from the low part of a register that may be wider.
    pub fn read_truncated(&self, term: Term, ty: Type) -> Result<Number> {
        let value = self.read_term(term, term.widened(ty))?;
        Ok(if ty.bits == 64 {
            value
        } else {
            value.low.into()
        })
    }

    /// Writes `ty` to a register that may be wider, and extends it to fill that register.
    pub fn write_extended(&self, term: Term, ty: Type, mut value: Number) -> Result<()> {
        let wider = term.widened(ty);
        if wider != ty {
            value = self.number.widen(self.extend(value, ty).low, ty.signed());
        }
        self.write_term(term, wider, value)
    }

    /// Makes the bits above an 8- or 16-bit value its sign or zeros.
    pub fn extend(&self, value: Number, ty: Type) -> Number {
        match ty.bits {
            8 | 16 => self.word.field(value.low, 0, ty.bits, ty.signed()).into(),
            _ => value,
        }
    }

    pub fn read(&self, operand: &ast::Operand, ty: Type) -> Result<Number> {
        self.read_term(self.term(operand)?, ty)
    }

    pub fn extended(&self, operand: &ast::Operand, ty: Type) -> Result<Number> {
        Ok(self.extend(self.read(operand, ty)?, ty))
    }

    /// Reads a 32-bit operand.
    pub fn read_word(&self, operand: &ast::Operand) -> Result<Operand> {
        Ok(self.read(operand, Type::U32)?.low)
    }

    /// Reads `p` or `!p`.
    pub fn condition(&self, operand: &ast::Operand) -> Result<Operand> {
        match &operand.kind {
            OperandKind::Not(inner) => Ok(!self.condition(inner)?),
            _ => Ok(self.read(operand, Type::PREDICATE)?.low),
        }
    }

    pub fn write(&self, operand: &ast::Operand, ty: Type, value: impl Into<Number>) -> Result<()> {
        self.write_term(self.term(operand)?, ty, value.into())
    }
}
