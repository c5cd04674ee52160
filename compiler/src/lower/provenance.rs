//! Finds the shared or local array that each access belongs to, by following its pointer back.
//!
//! A register belongs to an array if every instruction that writes it derives it from that array.
//! Where that is in doubt the access gets none, so the sanitizer may miss an overrun, but invents none.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ptx::ast::{Function, Instruction, Module, Operand, OperandKind, Statement, Variable};

/// CUDA compilers put all of a function's local arrays in one variable whose name starts so. They take
/// each one's address by adding to one of these registers, with an unsigned `add`.
const DEPOT: &str = "__local_depot";
const FRAME_POINTERS: [&str; 2] = ["%SP", "%SPL"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source<'a> {
    /// It is a number, or a pointer to something else.
    Other,
    /// A variable, and for one of a depot's arrays its start.
    Array(&'a str, Option<u32>),
    Unsure,
}

pub(super) struct Provenance<'a> {
    of_module: FxHashSet<&'a str>,
    /// The functions that have been studied, by their place in the text.
    studied: FxHashSet<u32>,
    /// By an access's place in the text: its variable, and the array's bytes within that.
    accesses: FxHashMap<u32, (&'a str, Range<u32>)>,
}

fn is_array(variable: &Variable) -> bool {
    matches!(variable.space.text, "shared" | "local")
}

impl<'a> Provenance<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let arrays = module.variables.iter().filter(|it| is_array(it));
        Self {
            of_module: arrays.map(|it| it.name.text).collect(),
            studied: FxHashSet::default(),
            accesses: FxHashMap::default(),
        }
    }

    pub fn of(&self, access: &Instruction) -> Option<(&'a str, Range<u32>)> {
        self.accesses.get(&access.opcode.span.start).cloned()
    }

    pub fn study(&mut self, function: &'a Function<'a>) {
        if !self.studied.insert(function.span.start) {
            return;
        }
        let mut study = Study {
            of_module: &self.of_module,
            sources: FxHashMap::default(),
            depot: None,
        };
        let mut code = Vec::new();
        study.collect(function.body.as_deref().unwrap_or_default(), &mut code);
        if study.sources.is_empty() && self.of_module.is_empty() {
            return;
        }
        study.settle(&code);
        let starts = BTreeSet::from_iter(code.iter().filter_map(|it| frame_offset(it)));
        for instruction in code {
            let is_address = |it: &&Operand| matches!(it.kind, OperandKind::Address(_));
            let address = instruction.operands.iter().find(is_address);
            if let Some(Source::Array(name, start)) = address.map(|it| study.source(it)) {
                let end = start.and_then(|start| starts.range(start + 1..).next().copied());
                let part = start.unwrap_or(0)..end.unwrap_or(u32::MAX);
                self.accesses
                    .insert(instruction.opcode.span.start, (name, part));
            }
        }
    }
}

/// If the instruction takes the address of one of a depot's arrays: where that starts.
fn frame_offset(instruction: &Instruction) -> Option<u32> {
    let ([_, frame, offset], [ty]) = (&instruction.operands[..], &instruction.modifiers[..]) else {
        return None;
    };
    let OperandKind::Integer { bits, .. } = offset.kind else {
        return None;
    };
    let is_taken = instruction.opcode.text == "add"
        && ty.text.starts_with('u')
        && FRAME_POINTERS.contains(&frame.name()?);
    u32::try_from(bits)
        .ok()
        .filter(|&it| is_taken && it < u32::MAX)
}

/// The register or variable that an operand starts with.
fn base<'a>(operand: &Operand<'a>) -> Option<&'a str> {
    match &operand.kind {
        OperandKind::Address(inner) | OperandKind::Offset(inner, _) => base(inner),
        _ => operand.name(),
    }
}

/// The registers that an instruction may write.
fn results<'a>(instruction: &'a Instruction<'a>) -> impl Iterator<Item = &'a str> {
    let first = instruction.operands.get(..1).unwrap_or_default();
    let all = match first.first().map(|it| &it.kind) {
        Some(OperandKind::Vector(parts) | OperandKind::List(parts)) => &parts[..],
        Some(OperandKind::Pair(parts)) => &parts[..],
        _ => first,
    };
    all.iter().filter_map(Operand::name)
}

/// The work on one function.
struct Study<'s, 'a> {
    of_module: &'s FxHashSet<&'a str>,
    /// Of its own arrays, and of the registers that may point into any.
    sources: FxHashMap<&'a str, Source<'a>>,
    depot: Option<&'a str>,
}

impl<'a> Study<'_, 'a> {
    fn collect(&mut self, statements: &'a [Statement<'a>], code: &mut Vec<&'a Instruction<'a>>) {
        for statement in statements {
            match statement {
                Statement::Instruction(instruction) => code.push(instruction),
                Statement::Scope(inner) => self.collect(inner, code),
                Statement::Variable(variable) if is_array(variable) => {
                    let name = variable.name.text;
                    // Two scopes may each have a variable of this name.
                    (self.sources.entry(name))
                        .and_modify(|it| *it = Source::Unsure)
                        .or_insert(Source::Array(name, None));
                    self.depot = self.depot.or(name.starts_with(DEPOT).then_some(name));
                }
                _ => {}
            }
        }
    }

    fn source(&self, operand: &Operand<'a>) -> Source<'a> {
        let known = |name| {
            let of_module = || {
                self.of_module
                    .contains(name)
                    .then_some(Source::Array(name, None))
            };
            self.sources.get(name).copied().or_else(of_module)
        };
        base(operand).and_then(known).unwrap_or(Source::Other)
    }

    fn result(&self, instruction: &Instruction<'a>) -> Source<'a> {
        use Source::{Array, Other, Unsure};
        if let Some((depot, start)) = self.depot.zip(frame_offset(instruction)) {
            return Array(depot, Some(start));
        }
        let source = |index| {
            instruction
                .operands
                .get(index)
                .map_or(Other, |it| self.source(it))
        };
        match (instruction.opcode.text, source(1), source(2)) {
            ("mov" | "cvta" | "cvt", a, _) => a,
            ("add" | "or", it, Other) | ("add" | "or", Other, it) | ("sub", it, Other) => it,
            ("mad", Other, Other) => source(3),
            ("selp", a, b) if a == b => a,
            ("add" | "or" | "sub" | "mad" | "selp", ..) => Unsure,
            _ => Other,
        }
    }

    /// Spreads the arrays to the registers that are derived from them. A register only ever changes from
    /// `Other` to `Array` to `Unsure`, so this takes time in proportion to the code.
    fn settle(&mut self, code: &[&'a Instruction<'a>]) {
        let mut users: FxHashMap<&str, Vec<&Instruction>> = FxHashMap::default();
        for &instruction in code {
            for name in instruction.operands.iter().skip(1).filter_map(base) {
                users.entry(name).or_default().push(instruction);
            }
        }
        // In the first round a loop's pointer may come from an instruction that is yet to be seen.
        for is_final in [false, true] {
            let mut pending = Vec::from_iter(code.iter().rev().copied());
            while let Some(instruction) = pending.pop() {
                let new = self.result(instruction);
                for name in results(instruction) {
                    let joined = match (self.sources.get(name), new) {
                        (None, Source::Other) | (Some(Source::Unsure), _) => continue,
                        (Some(_), Source::Other) if !is_final => continue,
                        (Some(&old), _) if old == new => continue,
                        (None, _) => new,
                        (Some(_), _) => Source::Unsure,
                    };
                    self.sources.insert(name, joined);
                    pending.extend(users.get(name).into_iter().flatten());
                }
            }
        }
    }
}
