//! Turns allocated blocks into a kernel image.

mod calls;
mod copies;
mod independent;

use calls::Linker;
use copies::{Predicates, Source, Storage, Words};
use heddle_isa::abi::{LOCAL_WINDOW, MAX_WINDOW_USE};
use heddle_isa::{
    self as isa, Condition, Draft, Intent, Kernel, Opcode, Register, Role, Slot, SourceLine, Word,
};

use crate::allocate::{Assignment, Location};
use crate::error::{Error, Result};
use crate::ir::{
    Access, BlockId, Class, Edge, Function, Instruction, Meets, Operand, Place, Terminator, Value,
};
use crate::ptx::Lines;

/// A function whose values have their places.
pub(crate) struct Part {
    pub function: Function,
    pub assignment: Assignment,
    /// As in a [`Subroutine`](crate::ir::Subroutine). The kernel has none.
    pub cycle: Option<usize>,
}

type Code = Vec<(isa::Instruction, Place)>;

/// `parts` are the kernel, and then its subroutines.
pub(crate) fn emit(parts: &[Part], lines: &Lines, mut draft: Draft) -> Result<Kernel> {
    let (mut code, mut linker) = (Vec::new(), Linker::new(parts));
    for part in parts {
        linker.enter(code.len());
        let words = reserve_slots(&part.assignment, &mut draft)?;
        code = Emitter::run(part, words, code, &mut linker);
    }
    linker.finish(&mut code);
    if parts[0]
        .function
        .instructions()
        .any(Instruction::is_exchange)
    {
        independent::lower_stand_in(&mut code);
    }

    let line = |place: Place| SourceLine {
        line: lines.line_of(place.span.start),
        origin: place.origin,
        intent: place.intent,
    };
    draft.code = code
        .iter()
        .map(|&(instruction, place)| (Word::Instruction(instruction), line(place)))
        .collect();
    draft.link().map_err(|error| match error.pc {
        Some(pc) => Error::at(code[pc as usize].1.span, error.message),
        None => Error::in_file(error.message),
    })
}

/// Adds the slots, and a spare one, to the end of the kernel's local memory.
fn reserve_slots(assignment: &Assignment, draft: &mut Draft) -> Result<Words> {
    let own = draft.local_bytes.next_multiple_of(4);
    if assignment.slots > 0 {
        let spilled = 4 * (assignment.slots + 1);
        draft.local_bytes = own.saturating_add(spilled);
        if draft.local_bytes > MAX_WINDOW_USE {
            let message = format!(
                "values that find no register take {spilled} bytes of local memory, beside the \
                 kernel's own {own}; the limit is {MAX_WINDOW_USE} in all"
            );
            return Err(Error::in_file(message)
                .with_help("keep fewer values at once, for instance by unrolling less"));
        }
    }
    Ok(Words {
        frame: LOCAL_WINDOW.wrapping_add(own),
        scratch: assignment.scratch,
        spare_slot: assignment.slots,
    })
}

struct Emitter<'f> {
    function: &'f Function,
    assignment: &'f Assignment,
    words: Words,
    code: Code,
    linker: &'f mut Linker,
    /// The branches whose targets are still to be filled in.
    branches: Vec<(usize, BlockId)>,
    /// A warp cannot be split here, so its threads need not wait for each other.
    is_whole: bool,
    meets_in_place: bool,
}

/// The part of a PTX instruction's intent that applies to one of the instructions that it became.
fn intent(instruction: &Instruction) -> Intent {
    use Opcode::*;
    let Intent { role, array } = instruction.place.intent;
    let is_access = instruction.opcode().access_bytes().is_some();
    let role = match (role, instruction.opcode()) {
        _ if is_access && instruction.operation.access == Access::Volatile => Role::Volatile,
        (Role::Matrix, _) if is_access => role,
        (Role::WholeWarp, Synchronize) if instruction.operation.meets == Meets::Warp => role,
        (Role::SoftwareDouble, _)
        | (Role::SomeLanes, Nop)
        | (Role::Anywhere, Barrier | BarrierCount)
        | (Role::WholeWarp, Nop | Shuffle | Ballot | Peek | VoteAny | VoteAll)
        | (Role::AddressCheck | Role::MaskCheck, Trap) => role,
        _ => Role::Plain,
    };
    Intent {
        role,
        array: array.filter(|_| is_access),
    }
}

fn negated(condition: Condition) -> Condition {
    Condition {
        negated: !condition.negated,
        ..condition
    }
}

impl<'f> Emitter<'f> {
    /// Appends a part to `code`.
    fn run(part: &'f Part, words: Words, code: Code, linker: &'f mut Linker) -> Code {
        let (function, is_kernel) = (&part.function, part.cycle.is_none());
        let is_cyclic = independent::cyclic_blocks(function);
        let mut emitter = Self {
            function,
            assignment: &part.assignment,
            words,
            code,
            linker,
            branches: Vec::new(),
            is_whole: is_kernel,
            meets_in_place: independent::meets_in_place(function, &is_cyclic),
        };
        let mut starts = Vec::new();
        for (id, block) in function.blocks.iter().enumerate() {
            starts.push(emitter.code.len() as u32);
            emitter.is_whole &= id == 0 && !is_cyclic[0];
            for (index, instruction) in block.instructions.iter().enumerate() {
                // A subroutine may be called from a loop.
                if function.is_independent && (is_cyclic[id] || !is_kernel) && instruction.is_poll()
                {
                    let pause = isa::Instruction::new(Opcode::Yield);
                    emitter.push(pause, Condition::ALWAYS, instruction.place);
                }
                match instruction.callee() {
                    Some(callee) => {
                        emitter.call(instruction, callee, &part.assignment.kept[&(id, index)])
                    }
                    None => emitter.instruction(instruction),
                }
            }
            match block.terminator {
                Terminator::Exit if !is_kernel => emitter.leave(block.end),
                _ => emitter.terminator(&block.terminator, id + 1, block.end),
            }
        }
        for (pc, target) in emitter.branches {
            emitter.code[pc].0.target = starts[target];
        }
        emitter.code
    }

    fn register(&self, operand: Operand) -> Register {
        operand
            .value()
            .map_or(Register::ZERO, |value| self.assignment.register(value))
    }

    fn operand(&self, operand: Operand) -> isa::Operand {
        match operand {
            Operand::Immediate(bits @ 1..) => isa::Operand::Immediate(bits),
            Operand::Constant(offset) => isa::Operand::Constant(offset),
            _ => isa::Operand::Register(self.register(operand)),
        }
    }

    fn source(&self, operand: Operand) -> Source {
        match operand {
            Operand::Value(value) => Source::Held(self.assignment.location(value)),
            Operand::ZERO => Source::Held(Location::Register(Register::ZERO)),
            _ => Source::Fixed(self.operand(operand)),
        }
    }

    fn copy(&mut self, to: Value, from: Operand, guard: Condition, place: Place) {
        let mut code = Vec::new();
        let to = self.assignment.location(to);
        self.words.copy(to, self.source(from), &mut code);
        for instruction in code {
            self.push(instruction, guard, place);
        }
    }

    fn condition(&self, operand: Operand) -> Condition {
        match operand.value() {
            Some(value) => Condition {
                predicate: self.assignment.predicate(value),
                negated: operand == Operand::Not(value),
            },
            None if operand == Operand::TRUE => Condition::ALWAYS,
            None => Condition::NEVER,
        }
    }

    /// Appends an instruction that the source did not ask for. If it is an access, it moves a register.
    fn push(&mut self, instruction: isa::Instruction, guard: Condition, place: Place) {
        let role = match place.intent.role {
            _ if instruction.opcode.access_bytes().is_some() => Role::Spill,
            Role::SoftwareDouble => Role::SoftwareDouble,
            _ => Role::Plain,
        };
        self.push_as(role.into(), instruction, guard, place);
    }

    fn push_as(
        &mut self,
        intent: Intent,
        mut instruction: isa::Instruction,
        guard: Condition,
        place: Place,
    ) {
        instruction.guard = guard;
        self.code.push((instruction, Place { intent, ..place }));
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let Instruction {
            operation,
            sources: [a, b, c],
            place,
            ..
        } = *instruction;
        let guard = self.condition(instruction.guard);
        // The two guards select different threads, so this copy cannot spoil a source.
        if let Some((result, old)) = instruction.result.zip(instruction.otherwise) {
            self.copy(result, old, negated(guard), place);
        }
        if let (Opcode::Move, Some(result)) = (operation.opcode, instruction.result) {
            return self.copy(result, b, guard, place);
        }
        let mut machine = operation.machine();
        for slot in operation.opcode.slots() {
            match slot {
                Slot::A | Slot::Base => machine.a = self.register(a),
                Slot::WideB | Slot::NarrowB | Slot::FloatB | Slot::RegisterB => {
                    machine.b = self.operand(b)
                }
                Slot::C => machine.c = self.register(c),
                Slot::Address => {
                    machine.a = self.register(a);
                    machine.b = b
                        .immediate()
                        .map_or_else(|| self.operand(b), isa::Operand::Immediate);
                }
                Slot::PredicateA => machine.predicate_a = self.condition(a),
                Slot::PredicateB => machine.predicate_b = self.condition(c),
                _ => {}
            }
        }
        for result in instruction.result.into_iter().chain(instruction.carry) {
            match self.function.values.class(result) {
                Class::Word => machine.dest = self.assignment.register(result),
                Class::Predicate => machine.predicate_dest = self.assignment.predicate(result),
            }
        }
        let is_exchange = instruction.is_exchange() || operation.opcode == Opcode::Peek;
        self.is_whole &=
            guard == Condition::ALWAYS || !(is_exchange || independent::may_stop(machine.opcode));
        let is_wait = machine.opcode == Opcode::Synchronize;
        if is_exchange && !self.is_whole {
            let mut published = machine;
            let [copy, wait] = independent::publish(&mut published, self.operand(c));
            if !self.meets_in_place {
                self.push(copy, guard, place);
                machine = published;
            }
            self.push(wait, guard, place);
        }
        if !(is_wait && self.is_whole) {
            self.push_as(intent(instruction), machine, guard, place);
        } else if operation.meets == Meets::Warp {
            self.push_as(
                place.intent,
                isa::Instruction::new(Opcode::Nop),
                guard,
                place,
            );
        }
        self.is_whole |= self.meets_in_place && (is_wait || is_exchange);
    }

    fn terminator(&mut self, terminator: &Terminator, next: BlockId, place: Place) {
        match terminator {
            Terminator::Exit => self.push(
                isa::Instruction::new(Opcode::Exit),
                Condition::ALWAYS,
                place,
            ),
            Terminator::Trap => self.push(
                isa::Instruction::new(Opcode::Trap),
                Condition::ALWAYS,
                place,
            ),
            Terminator::Jump(edge) => self.jump(edge, Some(next), place),
            Terminator::Branch(condition, [taken, other]) => {
                let condition = self.condition(*condition);
                // The way round the innermost loop should take one branch, and not two.
                let other_loops =
                    other.target < next && !(other.target..next).contains(&taken.target);
                if other_loops || (taken.target == next && other.target != next) {
                    self.branch(negated(condition), other, place);
                    self.jump(taken, Some(next), place);
                } else {
                    self.branch(condition, taken, place);
                    self.jump(other, Some(next), place);
                }
            }
        }
    }

    /// Follows an edge with every active thread. `next` is the block that code falls into.
    fn jump(&mut self, edge: &Edge, next: Option<BlockId>, place: Place) {
        for copy in self.copies(edge) {
            self.push(copy, Condition::ALWAYS, place);
        }
        if Some(edge.target) != next {
            self.branch_to(edge.target, Condition::ALWAYS, place);
        }
    }

    /// Follows an edge with the threads for which `guard` holds. Its copies take the same guard, so
    /// the edge needs no block of its own, unless they would overwrite that guard.
    fn branch(&mut self, guard: Condition, edge: &Edge, place: Place) {
        let copies = self.copies(edge);
        if guard.predicate.index().is_some()
            && copies
                .iter()
                .any(|copy| copy.predicate_dest == guard.predicate)
        {
            let mut skip = isa::Instruction::new(Opcode::Branch);
            skip.target = (self.code.len() + copies.len() + 2) as u32;
            self.push(skip, negated(guard), place);
            return self.jump(edge, None, place);
        }
        for copy in copies {
            self.push(copy, guard, place);
        }
        self.branch_to(edge.target, guard, place);
    }

    fn branch_to(&mut self, target: BlockId, guard: Condition, place: Place) {
        self.branches.push((self.code.len(), target));
        self.push(isa::Instruction::new(Opcode::Branch), guard, place);
    }

    /// The instructions that move an edge's arguments into its target's parameters.
    fn copies(&self, edge: &Edge) -> Vec<isa::Instruction> {
        let (mut words, mut predicates) = (Vec::new(), Vec::new());
        for (&parameter, &argument) in self.function.blocks[edge.target]
            .parameters
            .iter()
            .zip(&edge.arguments)
        {
            match self.function.values.class(parameter) {
                Class::Word => {
                    words.push((self.assignment.location(parameter), self.source(argument)))
                }
                Class::Predicate => predicates.push((
                    self.assignment.predicate(parameter),
                    self.condition(argument),
                )),
            }
        }
        [
            self.words.sequence(&words),
            Predicates.sequence(&predicates),
        ]
        .concat()
    }
}
