//! Parses one instruction: its guard, mnemonic and operands.

use super::cursor::{Cursor, Result, Token, parse_unsigned};
use crate::abi::{LAUNCH_CONSTANTS, WINDOWS};
use crate::symbols::Symbols;
use crate::{Condition, Instruction, Opcode, Operand, Predicate, Register, Slot, Special, Unit};

/// Parses the instruction at `cursor`. A branch comes with the label that it names.
pub(super) fn instruction<'a>(
    cursor: &mut Cursor<'a>,
    symbols: &Symbols,
) -> Result<(Instruction, Option<Token<'a>>)> {
    let guard = if cursor.eat('@') {
        condition(cursor)?
    } else {
        Condition::ALWAYS
    };
    let name = cursor.name("an instruction")?;
    let (mut instruction, combines) = mnemonic(name)?;
    instruction.guard = guard;

    let opcode = instruction.opcode;
    let plain_comparison = opcode.has(Slot::Combine) && !combines;
    let operands = (opcode.slots().iter().copied())
        .filter(|slot| slot.suffixes().is_empty())
        .filter(|&slot| !(plain_comparison && slot == Slot::PredicateB));
    let mut label = None;
    let parse_all = || {
        let mut needs_comma = false;
        for slot in operands {
            if std::mem::replace(&mut needs_comma, !slot.is_sign()) {
                cursor.expect(',')?;
            }
            match slot {
                Slot::Target => label = Some(cursor.name("a label")?),
                _ => operand(cursor, slot, &mut instruction, symbols)?,
            }
        }
        if cursor.at_end() || cursor.next_is('!') {
            Ok(())
        } else {
            Err(cursor.expected("the end of the instruction"))
        }
    };
    with_syntax(opcode, parse_all)?;
    Ok((instruction, label))
}

fn with_syntax(opcode: Opcode, parse: impl FnOnce() -> Result<()>) -> Result<()> {
    parse().map_err(|mut error| {
        error.message += &format!("; the form is `{}`", opcode.syntax());
        error
    })
}

/// The opcode and suffixes that `name` spells, and whether a `Combine` suffix is among them.
fn mnemonic(name: Token) -> Result<(Instruction, bool)> {
    let suffixes_after = |opcode: &Opcode| {
        let rest = name.text.strip_prefix(opcode.mnemonic())?;
        (rest.is_empty() || rest.starts_with('.')).then_some((*opcode, rest))
    };
    let longest = Opcode::ALL
        .iter()
        .filter_map(suffixes_after)
        .min_by_key(|(_, rest)| rest.len());
    let Some((opcode, rest)) = longest else {
        let distance = |opcode: &&Opcode| strsim::levenshtein(name.text, opcode.mnemonic());
        let nearest = Opcode::ALL
            .iter()
            .filter(|opcode| distance(opcode) <= 2)
            .min_by_key(distance);
        let hint = nearest.map(|opcode| format!("; did you mean `{}`?", opcode.mnemonic()));
        let hint = hint.unwrap_or_default();
        return Err(name.error(format!("there is no instruction `{:.40}`{hint}", name.text)));
    };

    let mut instruction = Instruction::new(opcode);
    let mut combines = false;
    let mut written = rest.split('.').skip(1).peekable();
    for &slot in opcode
        .slots()
        .iter()
        .filter(|slot| !slot.suffixes().is_empty())
    {
        if slot == Slot::Combine && written.peek().is_none() {
            continue;
        }
        let is_next = |name: &&str| !name.is_empty() && Some(name) == written.peek();
        let Some(value) = slot.suffixes().iter().position(is_next) else {
            if slot.is_optional() {
                continue;
            }
            let (syntax, choices) = (opcode.syntax(), slot.suffixes().join(", "));
            let message = format!("in `{syntax}`, {} is one of {choices}", slot.placeholder());
            return Err(name.error(message));
        };
        written.next();
        instruction.set_modifier(slot, value);
        combines |= slot == Slot::Combine;
    }
    match written.next() {
        Some(extra) => Err(name.error(format!("`{}` takes no `.{extra:.40}`", opcode.syntax()))),
        None => Ok((instruction, combines)),
    }
}

fn operand(
    cursor: &mut Cursor,
    slot: Slot,
    instruction: &mut Instruction,
    symbols: &Symbols,
) -> Result<()> {
    match slot {
        Slot::Dest => instruction.dest = register(cursor)?,
        Slot::A => instruction.a = register(cursor)?,
        Slot::WideB | Slot::NarrowB | Slot::FloatB => {
            instruction.b = source_b(cursor, symbols, instruction.opcode)?;
        }
        Slot::RegisterB => instruction.b = Operand::Register(register(cursor)?),
        Slot::NegateA => instruction.negate_a = cursor.eat('-'),
        Slot::NegateC => instruction.negate_c = cursor.eat('-'),
        Slot::Base => {
            cursor.expect('[')?;
            instruction.a = register(cursor)?;
            cursor.expect(']')?;
        }
        Slot::C => instruction.c = register(cursor)?,
        Slot::Address => {
            cursor.expect('[')?;
            instruction.a = register(cursor)?;
            let has_offset = cursor.eat('+') || cursor.next_is('-');
            instruction.b = match has_offset {
                true => source_b(cursor, symbols, instruction.opcode)?,
                false => Operand::Immediate(0),
            };
            cursor.expect(']')?;
        }
        Slot::PredicateDest => instruction.predicate_dest = predicate(cursor)?,
        Slot::PredicateA => instruction.predicate_a = condition(cursor)?,
        Slot::PredicateB => instruction.predicate_b = condition(cursor)?,
        Slot::Shift => instruction.shift = cursor.number("a shift from 0 to 31")?,
        Slot::Barrier => instruction.barrier = cursor.number("a barrier from 0 to 15")?,
        Slot::Special => {
            let what = format!("one of {}", Special::NAMES.join(", "));
            let index =
                cursor.take(&what, |text| Special::NAMES.iter().position(|&n| n == text))?;
            instruction.special = Special::ALL[index];
        }
        // The caller reads labels, and suffixes are part of the mnemonic.
        _ => {}
    }
    Ok(())
}

fn register(cursor: &mut Cursor) -> Result<Register> {
    cursor.take("a register (r0 to r126, or rz)", |text| {
        match text.strip_prefix('r')? {
            "z" => Some(Register::ZERO),
            digits => Register::new(digits.parse().ok()?),
        }
    })
}

fn predicate(cursor: &mut Cursor) -> Result<Predicate> {
    cursor.take("a predicate (p0 to p6, or pt)", |text| {
        match text.strip_prefix('p')? {
            "t" => Some(Predicate::TRUE),
            digits => Predicate::new(digits.parse().ok()?),
        }
    })
}

fn condition(cursor: &mut Cursor) -> Result<Condition> {
    let negated = cursor.eat('!');
    Ok(Condition {
        predicate: predicate(cursor)?,
        negated,
    })
}

fn source_b(cursor: &mut Cursor, symbols: &Symbols, opcode: Opcode) -> Result<Operand> {
    let text = cursor.peek().text;
    if let Some(&(_, window)) = WINDOWS.iter().find(|(name, _)| *name == text) {
        cursor.name("a window")?;
        return plus_offset(cursor, window).map(Operand::Immediate);
    }
    match text {
        "c" => constant(cursor, symbols).map(Operand::Constant),
        _ if text.starts_with('r') => register(cursor).map(Operand::Register),
        _ => {
            let negative = cursor.eat('-');
            let number = |text: &str| immediate(text, negative, opcode.unit() == Unit::Float);
            let what = "a register, a 32-bit number or `c[...]`";
            cursor.take(what, number).map(Operand::Immediate)
        }
    }
}

/// A decimal number is a float if it has a point, or if the instruction takes `floats`.
fn immediate(text: &str, negative: bool, floats: bool) -> Option<u32> {
    let decimal = text.chars().all(|c| c.is_ascii_digit() || c == '.');
    if decimal && (floats || text.contains('.')) {
        let value = text.parse::<f32>().ok().filter(|value| value.is_finite())?;
        return Some(if negative { -value } else { value }.to_bits());
    }
    let magnitude = u32::try_from(parse_unsigned(text)?).ok()?;
    match negative {
        false => Some(magnitude),
        true => (!floats && magnitude <= 1 << 31).then_some(magnitude.wrapping_neg()),
    }
}

/// `base`, plus the number after a `+` if one is next.
fn plus_offset(cursor: &mut Cursor, base: u32) -> Result<u32> {
    match cursor.eat('+') {
        true => cursor.take("an offset", |text| {
            base.checked_add(parse_unsigned(text)?.try_into().ok()?)
        }),
        false => Ok(base),
    }
}

/// `c[0x40]`, `c[name]`, `c[name + 4]` or `c[&variable]`, as a byte offset.
fn constant(cursor: &mut Cursor, symbols: &Symbols) -> Result<u32> {
    cursor.name("`c`")?;
    cursor.expect('[')?;
    let offset = if cursor.eat('&') {
        symbols.variables[cursor.take("a variable", |text| symbols.variable(text))?].offset
    } else {
        let base = cursor.take("a parameter, an offset, `ntid.x` or `nctaid.x`", |text| {
            let parameter = symbols
                .parameters
                .iter()
                .find(|parameter| parameter.name == text);
            let dimension = LAUNCH_CONSTANTS.iter().position(|&name| name == text);
            (parameter.map(|parameter| parameter.offset))
                .or(dimension.map(|word| word as u32 * 4))
                .or_else(|| parse_unsigned(text)?.try_into().ok())
        })?;
        plus_offset(cursor, base)?
    };
    cursor.expect(']')?;
    Ok(offset)
}
