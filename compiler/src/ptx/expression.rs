//! Operands and constant expressions.
//!
//! Constants follow C's precedence and are evaluated in 64 bits, signed unless an operand
//! is unsigned.

use super::ast::{Operand, OperandKind};
use super::cursor::Cursor;
use super::lexer::Kind;
use crate::error::{Error, Result};

/// Binary operators, loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl<'a> Cursor<'a> {
    pub fn operand(&mut self) -> Result<Operand<'a>> {
        let condition = self.binary(0)?;
        if !self.eat("?")? {
            return Ok(condition);
        }
        let OperandKind::Integer { bits, .. } = condition.kind else {
            return Err(Error::at(
                condition.span,
                "the condition of `?` must be an integer constant",
            ));
        };
        let if_true = self.nested(Self::operand)?;
        self.expect(":")?;
        let if_false = self.nested(Self::operand)?;
        let kind = if bits != 0 {
            if_true.kind
        } else {
            if_false.kind
        };
        Ok(Operand {
            kind,
            span: condition.span.to(self.previous),
        })
    }

    /// In a call, `(a)` is a list of one and not a grouped expression.
    pub fn call_operand(&mut self) -> Result<Operand<'a>> {
        let start = self.token.span;
        if !self.eat("(")? {
            return self.operand();
        }
        Ok(Operand {
            kind: OperandKind::List(self.operands(")")?),
            span: start.to(self.previous),
        })
    }

    fn binary(&mut self, loosest: usize) -> Result<Operand<'a>> {
        let mut left = self.unary()?;
        while let Kind::Symbol(operator) = self.token.kind
            && !matches!(operator, "," | ";")
            && let Some(level) = PRECEDENCE
                .iter()
                .position(|level| level.contains(&operator))
            && level >= loosest
        {
            self.advance()?;
            let right = self.nested(|cursor| cursor.binary(level + 1))?;
            let span = left.span.to(right.span);
            let kind =
                combine(operator, left, right).map_err(|message| Error::at(span, message))?;
            left = Operand { kind, span };
        }
        Ok(left)
    }

    pub fn unary(&mut self) -> Result<Operand<'a>> {
        use OperandKind::{Double, Integer, Name, Negated, Not, Single};
        let Kind::Symbol(operator @ ("+" | "-" | "!" | "~")) = self.token.kind else {
            return self.primary();
        };
        let start = self.advance()?.span;
        let inner = self.nested(Self::unary)?;
        let span = start.to(inner.span);
        let kind = match (operator, &inner.kind) {
            ("+", _) => inner.kind,
            ("-", &Integer { bits, unsigned }) => Integer {
                bits: bits.wrapping_neg(),
                unsigned,
            },
            ("-", Single(bits)) => Single(bits ^ (1 << 31)),
            ("-", Double(value)) => Double(-value),
            ("-", Name { .. }) => Negated(Box::new(inner)),
            ("!", Integer { bits, .. }) => truth(*bits == 0),
            ("!", Name { .. }) => Not(Box::new(inner)),
            ("~", Integer { bits, .. }) => Integer {
                bits: !bits,
                unsigned: true,
            },
            _ => {
                return Err(Error::at(
                    span,
                    format!("`{operator}` cannot be applied to this operand"),
                ));
            }
        };
        Ok(Operand { kind, span })
    }

    fn primary(&mut self) -> Result<Operand<'a>> {
        let start = self.token.span;
        if !matches!(
            self.token.kind,
            Kind::Name(_)
                | Kind::Integer { .. }
                | Kind::Single(_)
                | Kind::Double(_)
                | Kind::Symbol("(" | "[" | "{")
        ) {
            return Err(self.expected("an operand"));
        }
        let kind = match self.advance()?.kind {
            // An initialiser can name only variables whose address is generic already.
            Kind::Name("generic") if self.eat("(")? => self.parenthesised()?,
            Kind::Integer { bits, .. } if self.at("(") => self.masked(bits)?,
            Kind::Integer { bits, unsigned } => OperandKind::Integer { bits, unsigned },
            Kind::Single(bits) => OperandKind::Single(bits),
            Kind::Double(value) => OperandKind::Double(value),
            Kind::Name("_") => OperandKind::Sink,
            Kind::Name("WARP_SZ") => OperandKind::Integer {
                bits: 32,
                unsigned: false,
            },
            Kind::Name(name) => self.named(name)?,
            Kind::Symbol("{") => OperandKind::Vector(self.operands("}")?),
            Kind::Symbol("[") => {
                let inner = <[_; 1]>::try_from(self.operands("]")?);
                // `[address].unified`
                self.suffix()?;
                inner.map_or_else(OperandKind::Place, |[address]| {
                    OperandKind::Address(Box::new(address))
                })
            }
            _ => self.parenthesised()?,
        };
        Ok(Operand {
            kind,
            span: start.to(self.previous),
        })
    }

    /// After the mask of an initialiser's `0xFF00(value)`.
    fn masked(&mut self, mask: u64) -> Result<OperandKind<'a>> {
        let Some(byte) = (0..8).find(|byte| mask == 0xff << (8 * byte)) else {
            let message = "a mask must cover exactly one byte, as `0xFF00` does";
            return Err(Error::at(self.previous, message));
        };
        let inner = self.nested(Self::primary)?;
        Ok(match inner.kind {
            OperandKind::Integer { bits, unsigned } => OperandKind::Integer {
                bits: (bits & mask) >> (8 * byte),
                unsigned,
            },
            _ => OperandKind::Byte(byte, Box::new(inner)),
        })
    }

    fn operands(&mut self, close: &'static str) -> Result<Vec<Operand<'a>>> {
        self.nested(|cursor| cursor.list(close, Self::operand))
    }

    /// A dotted word that touches the token before it.
    fn suffix(&mut self) -> Result<Option<&'a str>> {
        if self.token.span.start != self.previous.end {
            return Ok(None);
        }
        Ok(self.dotted()?.map(|word| word.text))
    }

    fn named(&mut self, name: &'a str) -> Result<OperandKind<'a>> {
        let start = self.previous;
        let kind = OperandKind::Name {
            name,
            component: self.suffix()?,
        };
        let span = start.to(self.previous);
        if !self.eat("[")? {
            return Ok(kind);
        }
        let index = self.nested(Self::operand)?;
        self.expect("]")?;
        Ok(OperandKind::Element(Box::new([
            Operand { kind, span },
            index,
        ])))
    }

    /// After `(`: a cast, a grouped expression, or the list of an attribute.
    fn parenthesised(&mut self) -> Result<OperandKind<'a>> {
        if let Kind::Dotted(cast @ ("s64" | "u64")) = self.token.kind {
            self.advance()?;
            self.expect(")")?;
            let inner = self.nested(Self::unary)?;
            let OperandKind::Integer { bits, .. } = inner.kind else {
                return Err(Error::at(
                    inner.span,
                    "only an integer constant can be cast",
                ));
            };
            return Ok(OperandKind::Integer {
                bits,
                unsigned: cast == "u64",
            });
        }
        Ok(
            <[_; 1]>::try_from(self.operands(")")?)
                .map_or(OperandKind::Other, |[inner]| inner.kind),
        )
    }
}

fn truth(value: bool) -> OperandKind<'static> {
    OperandKind::Integer {
        bits: value.into(),
        unsigned: false,
    }
}

fn combine<'a>(
    operator: &str,
    left: Operand<'a>,
    right: Operand<'a>,
) -> std::result::Result<OperandKind<'a>, String> {
    use OperandKind::{Double, Integer, Name, Offset, Pair, Sink, Vector};
    let refused = || format!("`{operator}` cannot be applied to these operands");
    Ok(match (&left.kind, operator, &right.kind) {
        (
            &Integer {
                bits: a,
                unsigned: a_unsigned,
            },
            _,
            &Integer {
                bits: b,
                unsigned: b_unsigned,
            },
        ) => {
            let unsigned = a_unsigned || (b_unsigned && !matches!(operator, "<<" | ">>"));
            integers(operator, a, b, unsigned).ok_or("division by zero in a constant expression")?
        }
        (&Double(a), _, &Double(b)) => doubles(operator, a, b).ok_or_else(refused)?,
        (Name { .. } | Offset(..), "+" | "-", &Integer { bits, .. }) => {
            let step = if operator == "+" {
                bits
            } else {
                bits.wrapping_neg()
            } as i64;
            match left.kind {
                Offset(base, offset) => Offset(base, offset.wrapping_add(step)),
                _ => Offset(Box::new(left), step),
            }
        }
        (&Integer { bits, .. }, "+", Name { .. }) => Offset(Box::new(right), bits as i64),
        (Name { .. } | Sink | Vector(_), "|", Name { .. } | Sink) => Pair(Box::new([left, right])),
        _ => return Err(refused()),
    })
}

/// `None` for a division by zero.
fn integers(operator: &str, a: u64, b: u64, unsigned: bool) -> Option<OperandKind<'static>> {
    let widen = |bits: u64| {
        if unsigned {
            i128::from(bits)
        } else {
            i128::from(bits as i64)
        }
    };
    let (x, y) = (widen(a), widen(b));
    let value = match operator {
        "+" => x + y,
        "-" => x - y,
        "*" => x.wrapping_mul(y),
        "/" => x.checked_div(y)?,
        // Unlike C's, PTX's remainder always takes its operands as unsigned.
        "%" => a.checked_rem(b)?.into(),
        "<<" => x << b.min(64),
        ">>" => x >> b.min(64),
        "&" => x & y,
        "|" => x | y,
        "^" => x ^ y,
        "&&" => return Some(truth(a != 0 && b != 0)),
        "||" => return Some(truth(a != 0 || b != 0)),
        _ => return compare(operator, x, y),
    };
    Some(OperandKind::Integer {
        bits: value as u64,
        unsigned,
    })
}

fn doubles(operator: &str, a: f64, b: f64) -> Option<OperandKind<'static>> {
    Some(OperandKind::Double(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        _ => return compare(operator, a, b),
    }))
}

fn compare<T: PartialOrd>(operator: &str, a: T, b: T) -> Option<OperandKind<'static>> {
    Some(truth(match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        ">" => a > b,
        "<=" => a <= b,
        ">=" => a >= b,
        _ => return None,
    }))
}
