//! Calls and returns. The core has only plain branches, so both are software.
//!
//! The caller pushes a *frame* on the thread's stack in local memory: the number of the call, and every
//! value that lives through it. The subroutine ends in code that reads the number, and branches back.
//!
//! Threads that recurse to different depths run together, since each has its own stack. Within a cycle of
//! functions, calls and returns are therefore ordinary branches, and the usual rule finds where threads
//! meet. All of them meet before they leave the cycle, because it has one way out.

use std::collections::BTreeMap;

use heddle_isa::{self as isa, Compare, Condition, Link, Opcode, Predicate, Register};

use super::copies::{Source, Storage};
use super::{Code, Emitter, Part};
use crate::allocate::Location;
use crate::ir::{Class, Instruction, Place, Value};

/// One call, once it has been laid out.
struct Site {
    /// That of its branch.
    pc: usize,
    callee: usize,
    /// The caller is in the callee's cycle.
    is_inner: bool,
}

/// Joins the calls to their subroutines.
pub(super) struct Linker {
    /// Where a thread keeps the address of its latest frame.
    frame_word: u32,
    /// These two are by part.
    cycles: Vec<Option<usize>>,
    entries: Vec<u32>,
    /// By number.
    sites: Vec<Site>,
    /// By cycle: the branches that end its functions.
    returns: BTreeMap<usize, Vec<usize>>,
}

fn register(index: usize) -> Register {
    Register::new(index).expect("the allocator leaves a register free")
}

fn access(opcode: Opcode, data: Register, base: Register, offset: u32) -> isa::Instruction {
    let mut access = isa::Instruction::new(opcode);
    (access.a, access.b) = (base, isa::Operand::Immediate(offset));
    match opcode {
        Opcode::Store32 => access.c = data,
        _ => access.dest = data,
    }
    access
}

fn compute(opcode: Opcode, dest: Register, a: Register, b: u32) -> isa::Instruction {
    let mut instruction = isa::Instruction::new(opcode);
    (instruction.dest, instruction.a, instruction.b) = (dest, a, isa::Operand::Immediate(b));
    instruction
}

fn test(predicate: Predicate, a: Register, compare: Compare, b: u32) -> isa::Instruction {
    let mut test = compute(Opcode::SetPredicate, Register::ZERO, a, b);
    (test.predicate_dest, test.compare) = (predicate, compare);
    test
}

fn branch(link: Link, guard: Condition, target: usize) -> isa::Instruction {
    let mut branch = isa::Instruction::new(Opcode::Branch);
    (branch.link, branch.guard, branch.target) = (link, guard, target as u32);
    branch
}

fn holds(predicate: Predicate) -> Condition {
    Condition {
        predicate,
        negated: false,
    }
}

impl Linker {
    pub fn new(parts: &[Part]) -> Self {
        Self {
            frame_word: parts[0].function.frame_word,
            cycles: parts.iter().map(|it| it.cycle).collect(),
            entries: Vec::new(),
            sites: Vec::new(),
            returns: BTreeMap::new(),
        }
    }

    /// The next part starts at `pc`.
    pub fn enter(&mut self, pc: usize) {
        self.entries.push(pc as u32);
    }

    fn current_cycle(&self) -> Option<usize> {
        self.cycles[self.entries.len() - 1]
    }

    /// Appends each cycle's way back, and fills in the branches. A caller finds its frame in `r0`.
    pub fn finish(self, code: &mut Code) {
        for site in &self.sites {
            code[site.pc].0.target = self.entries[1 + site.callee];
        }
        let (frame, number) = (register(0), register(1));
        let predicate = Predicate::new(0).expect("it is the first");
        for (&cycle, branches) in &self.returns {
            for &pc in branches {
                code[pc].0.target = code.len() as u32;
            }
            let sites = (0..)
                .zip(&self.sites)
                .filter(|(_, it)| self.cycles[1 + it.callee] == Some(cycle));
            let (inner, outer): (Vec<_>, Vec<_>) = sites.partition(|(_, it)| it.is_inner);
            let mut way = Way {
                start: code.len(),
                code: Vec::new(),
                predicate,
                number,
            };
            way.code.push(access(
                Opcode::Load32,
                frame,
                Register::ZERO,
                self.frame_word,
            ));
            way.code.push(access(Opcode::Load32, number, frame, 0));
            for (index, site) in inner {
                way.code
                    .push(test(predicate, number, Compare::Equal, index));
                way.code
                    .push(branch(Link::None, holds(predicate), site.pc + 1));
            }
            way.search(&outer);
            let place = code[branches[0]].1;
            code.extend(way.code.into_iter().map(|it| (it, place)));
        }
    }
}

/// A cycle's way back.
struct Way {
    start: usize,
    code: Vec<isa::Instruction>,
    predicate: Predicate,
    /// It holds the number of the call.
    number: Register,
}

impl Way {
    /// Returns to one of `sites`, by halving them.
    fn search(&mut self, sites: &[(u32, &Site)]) {
        match sites {
            // The optimiser has removed every call.
            [] => self.code.push(isa::Instruction::new(Opcode::Trap)),
            [(_, site)] => self
                .code
                .push(branch(Link::Return, Condition::ALWAYS, site.pc + 1)),
            _ => {
                let (lower, upper) = sites.split_at(sites.len() / 2);
                self.code.push(test(
                    self.predicate,
                    self.number,
                    Compare::GreaterOrEqual,
                    upper[0].0,
                ));
                let fork = self.code.len();
                self.code.push(branch(Link::None, holds(self.predicate), 0));
                self.search(lower);
                self.code[fork].target = (self.start + self.code.len()) as u32;
                self.search(upper);
            }
        }
    }
}

impl Emitter<'_> {
    /// `kept` are the values that live through the call.
    pub(super) fn call(&mut self, call: &Instruction, callee: usize, kept: &[Value]) {
        let is_inner = self.linker.cycles[1 + callee] == self.linker.current_cycle();
        let (mut registers, mut predicates, mut slots) = (Vec::new(), Vec::new(), Vec::new());
        for &value in kept {
            match self.function.values.class(value) {
                Class::Predicate => predicates.push(self.assignment.predicate(value)),
                Class::Word => match self.assignment.location(value) {
                    Location::Register(register) => registers.push(register),
                    // Only this function uses its slots.
                    slot => slots.extend(is_inner.then_some(slot)),
                },
            }
        }
        // Neither holds anything when it is used.
        let frame = (0..)
            .map(register)
            .find(|it| !registers.contains(it))
            .expect("the search is endless");
        let carrier = register((frame == register(0)).into());
        let (carried, always) = (Location::Register(carrier), Condition::ALWAYS);

        let mut saves = Vec::new();
        let mut loads = Vec::new();
        let mut offsets = (4..).step_by(4);
        let mut register_loads = Vec::new();
        for (&register, offset) in registers.iter().zip(&mut offsets) {
            saves.push(access(Opcode::Store32, register, frame, offset));
            register_loads.push(access(Opcode::Load32, register, frame, offset));
        }
        for (&predicate, offset) in predicates.iter().zip(&mut offsets) {
            let mut select = compute(Opcode::Select, carrier, Register::ZERO, 1);
            select.predicate_b = holds(predicate);
            saves.extend([select, access(Opcode::Store32, carrier, frame, offset)]);
            loads.extend([
                access(Opcode::Load32, carrier, frame, offset),
                test(predicate, carrier, Compare::Equal, 0),
            ]);
        }
        for (&slot, offset) in slots.iter().zip(&mut offsets) {
            self.words.copy(carried, Source::Held(slot), &mut saves);
            saves.push(access(Opcode::Store32, carrier, frame, offset));
            loads.push(access(Opcode::Load32, carrier, frame, offset));
            self.words.copy(slot, Source::Held(carried), &mut loads);
        }

        let bytes = 4 * (1 + registers.len() + predicates.len() + slots.len()) as u32;
        let mut code = Vec::new();
        self.words.copy(
            Location::Register(frame),
            self.source(call.sources[0]),
            &mut code,
        );
        code.push(compute(Opcode::Subtract, frame, frame, bytes));
        code.extend(saves);
        code.push(compute(
            Opcode::Move,
            carrier,
            Register::ZERO,
            self.linker.sites.len() as u32,
        ));
        code.push(access(Opcode::Store32, carrier, frame, 0));
        code.push(access(
            Opcode::Store32,
            frame,
            Register::ZERO,
            self.linker.frame_word,
        ));
        let pc = self.code.len() + code.len();
        self.linker.sites.push(Site {
            pc,
            callee,
            is_inner,
        });
        code.push(branch(
            if is_inner { Link::None } else { Link::Call },
            always,
            0,
        ));
        self.words.copy(
            Location::Register(frame),
            Source::Held(Location::Register(register(0))),
            &mut code,
        );
        code.extend(loads.into_iter().chain(register_loads));
        self.code
            .extend(code.into_iter().map(|it| (it, call.place)));
        self.is_whole = false;
    }

    /// Ends a subroutine.
    pub(super) fn leave(&mut self, place: Place) {
        let cycle = self.linker.current_cycle().expect("it is a subroutine");
        self.linker
            .returns
            .entry(cycle)
            .or_default()
            .push(self.code.len());
        self.push(
            isa::Instruction::new(Opcode::Branch),
            Condition::ALWAYS,
            place,
        );
    }
}
