//! The disassembler.

use std::collections::BTreeSet;
use std::fmt;

use super::{FORMAT_VERSION, join};
use crate::abi::{LAUNCH_CONSTANTS, MAX_WINDOW_USE, WINDOWS};
use crate::reconvergence::reconvergence_points;
use crate::symbols::Symbols;
use crate::{
    Dim3, Instruction, Kernel, Opcode, Operand, Parameter, ParameterType, Slot, Special, Unit,
};

impl Instruction {
    /// The instruction as assembly, with constants named after `symbols` where they can be.
    fn assembly(&self, symbols: &Symbols) -> String {
        let implied = |slot: &Slot| matches!(slot, Slot::Combine | Slot::PredicateB);
        let mut slots = self.opcode.slots().to_vec();
        slots.retain(|slot| !(self.is_plain_comparison() && implied(slot)));
        let text = join(self.opcode.mnemonic(), &slots, |slot| {
            self.slot_text(slot, symbols)
        });
        match self.guard {
            crate::Condition::ALWAYS => text,
            guard => format!("@{guard} {text}"),
        }
    }

    fn slot_text(&self, slot: Slot, symbols: &Symbols) -> String {
        let b = || self.source_b(symbols);
        match slot {
            Slot::Dest => self.dest.to_string(),
            Slot::A => self.a.to_string(),
            Slot::WideB | Slot::NarrowB | Slot::FloatB | Slot::RegisterB => b(),
            Slot::Base => format!("[{}]", self.a),
            Slot::C => self.c.to_string(),
            Slot::Address => match self.b {
                Operand::Immediate(0) => format!("[{}]", self.a),
                _ => format!("[{} + {}]", self.a, b()).replace("+ -", "- "),
            },
            Slot::PredicateDest => self.predicate_dest.to_string(),
            Slot::PredicateA => self.predicate_a.to_string(),
            Slot::PredicateB => self.predicate_b.to_string(),
            Slot::Shift => self.shift.to_string(),
            Slot::Barrier => self.barrier.to_string(),
            Slot::Special => Special::NAMES[self.special as usize].to_owned(),
            Slot::Target => format!("L{}", self.target),
            _ => match usize::from(self.modifier(slot)) {
                value if slot.is_sign() => "-".repeat(value),
                0 if slot.is_optional() => String::new(),
                value => format!(".{}", slot.suffixes()[value]),
            },
        }
    }

    fn source_b(&self, symbols: &Symbols) -> String {
        match self.b {
            Operand::Register(register) => register.to_string(),
            Operand::Immediate(bits) if self.opcode.unit() == Unit::Float => float(bits),
            Operand::Immediate(value) => integer(value),
            Operand::Constant(offset) => format!("c[{}]", constant(offset, symbols)),
        }
    }
}

/// In decimal if that needs no exponent, and otherwise as bits.
fn float(bits: u32) -> String {
    let decimal = format!("{:?}", f32::from_bits(bits));
    match decimal.contains(char::is_alphabetic) {
        true => format!("{bits:#x}"),
        false => decimal,
    }
}

/// Small numbers are counts and offsets, and large ones are usually addresses or bit patterns.
fn integer(value: u32) -> String {
    let holds = |(_, start): &&(&str, u32)| value.wrapping_sub(*start) < MAX_WINDOW_USE;
    match WINDOWS.iter().find(holds) {
        Some((name, start)) => past(name, value - start),
        None if (-(1 << 19)..1 << 16).contains(&(value as i32)) => (value as i32).to_string(),
        None => format!("{value:#x}"),
    }
}

fn constant(offset: u32, symbols: &Symbols) -> String {
    if let Some(variable) = symbols.variables.iter().find(|it| it.offset == offset) {
        return format!("&{}", variable.name);
    }
    if let Some(holder) = symbols.parameters.iter().rfind(|it| it.offset <= offset) {
        return past(&holder.name, offset - holder.offset);
    }
    // A parameter may have taken the name.
    let is_free = |name: &&&str| symbols.parameters.iter().all(|it| it.name != **name);
    let name = LAUNCH_CONSTANTS.get(offset as usize / 4).filter(is_free);
    name.map_or_else(|| format!("{offset:#x}"), |&name| name.to_owned())
}

fn past(name: &str, offset: u32) -> String {
    match offset {
        0 => name.to_owned(),
        _ => format!("{name} + {offset}"),
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.assembly(&Symbols::default()))
    }
}

impl Kernel {
    /// The word at `pc` as assembly; `None` past the end. A label is `L` and its PC.
    pub fn disassemble(&self, pc: u32) -> Option<String> {
        let word = *self.words().get(pc as usize)?;
        let instruction = Instruction::decode(word);
        Some(instruction.map_or_else(|| raw(word), |i| i.assembly(&self.symbols)))
    }

    fn print_declarations(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, ".heddle {FORMAT_VERSION}\n.kernel {}", self.name())?;
        for Parameter {
            name,
            ty,
            source_type,
            ..
        } in self.parameters()
        {
            match ty {
                ParameterType::Scalar(scalar) => write!(f, ".param {scalar} {name}")?,
                ParameterType::Bytes { size, align } => {
                    write!(f, ".param bytes {name}, {size}, {align}")?;
                }
            }
            writeln!(f, "{}", annotation(*source_type))?;
        }
        if let Some(most) = self.block_bounds.most_threads {
            writeln!(f, ".maxntid {most}")?;
        }
        if let Some(Dim3 { x, y, z }) = self.block_bounds.required {
            writeln!(f, ".reqntid {x}, {y}, {z}")?;
        }
        for (directive, bytes) in [("shared", self.shared_bytes), ("local", self.local_bytes)] {
            if bytes > 0 {
                writeln!(f, ".{directive} {bytes}")?;
            }
        }
        for (number, array) in (1..).zip(&self.arrays) {
            let space = if array.is_shared { "shared" } else { "local" };
            let (offset, bytes, name) = (array.offset, array.bytes, quoted(&array.name));
            writeln!(f, ".array {number} {space} {offset}, {bytes}, {name}")?;
        }
        if let Some(offset) = self.barrier_offset {
            writeln!(f, ".barriers {offset}")?;
        }
        self.print_variables(f)?;
        for (number, file) in (1..).zip(&self.files) {
            writeln!(f, ".file {number} {}", quoted(file))?;
        }
        writeln!(f)
    }

    fn print_variables(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.module.is_empty() {
            writeln!(f, ".module {}", quoted(&self.module))?;
        }
        for variable in self.variables() {
            let name = &variable.name;
            writeln!(
                f,
                ".variable {name}, {}, {}{}",
                variable.bytes,
                variable.align,
                annotation(variable.element)
            )?;
            if variable.is_extern {
                writeln!(f, ".extern {name}")?;
            }
            for line in variable.initial.chunks(32) {
                write!(f, ".bytes {name}, ")?;
                line.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
                writeln!(f)?;
            }
        }
        for variable in self.variables() {
            for pointer in &variable.pointers {
                let target = &self.variables()[pointer.target].name;
                writeln!(f, ".pointer {}, {}, {target}", variable.name, pointer.at)?;
            }
        }
        Ok(())
    }
}

fn annotation(ty: Option<impl fmt::Display>) -> String {
    ty.map(|ty| format!(" : {ty}")).unwrap_or_default()
}

fn quoted(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", text.replace(char::is_control, "\u{fffd}"))
}

fn raw(word: u64) -> String {
    format!(".word {word:#018x}")
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print_declarations(f)?;
        let code: Vec<_> = self
            .words()
            .iter()
            .map(|&word| Instruction::decode(word))
            .collect();
        let points = reconvergence_points(&code);
        let labels: BTreeSet<u32> = (code.iter().flatten())
            .filter(|instruction| instruction.opcode == Opcode::Branch)
            .flat_map(|branch| branch.reconvergence.into_iter().chain([branch.target]))
            .collect();

        let mut origin = None;
        for (pc, instruction) in code.iter().enumerate() {
            if labels.contains(&(pc as u32)) {
                writeln!(f, "L{pc}:")?;
            }
            if std::mem::replace(&mut origin, self.lines[pc].origin) != origin {
                match origin {
                    Some(origin) => writeln!(f, "    .loc {} {}", origin.file + 1, origin.line)?,
                    None => writeln!(f, "    .loc 0")?,
                }
            }
            // A branch that came in as a raw word may have a reconvergence PC of its own.
            let instruction = instruction.filter(|i| i.reconvergence == points[pc]);
            let text = instruction.map(|instruction| instruction.assembly(&self.symbols));
            let text = text.unwrap_or_else(|| raw(self.words()[pc]));
            let text = format!("{text}{}", self.lines[pc].intent);
            match instruction.and_then(|instruction| instruction.reconvergence) {
                Some(point) => writeln!(f, "    {text:<47} // {pc}, reconverges at L{point}")?,
                None => writeln!(f, "    {text:<47} // {pc}")?,
            }
        }
        Ok(())
    }
}
