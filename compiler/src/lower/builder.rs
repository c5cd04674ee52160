//! Appends instructions to the function that is being lowered.
//!
//! PTX registers are *variables*: they may be written many times. Within a block the builder
//! remembers what each one holds, so a copy costs nothing. `ir::construct` joins the blocks up afterwards.
//!
//! Methods take `&self` so that calls can nest like the formulas that they compute.

use std::cell::RefCell;

use heddle_isa::{Compare, Opcode, Special, Unit};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ir::{
    Block, BlockId, Class, Edge, Function, Instruction, Operand, Operation, Place, Terminator,
    Usage, construct,
};

/// One word or predicate of a thread's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    /// The flag of `add.cc` and `addc`.
    Carry,
    /// The result of [`Builder::unless`].
    Merged,
    /// The size of the static shared memory, which is known only when all else is lowered.
    StaticShared,
    /// Likewise, the size of the local variables.
    LocalBytes,
    /// Where calls and `alloca` take local memory, downwards.
    StackPointer,
    /// In a subroutine: the address of the frame that its caller pushed.
    Frame,
    Temporary(usize),
    Register {
        declaration: usize,
        number: u32,
        component: u8,
        word: u8,
    },
    /// One word of a call's `.param` variable.
    Argument {
        declaration: usize,
        number: u32,
        word: u32,
    },
}

const PROLOGUE: BlockId = 0;
const BODY: BlockId = 1;

pub(super) struct Builder(RefCell<State>);

#[derive(Default)]
struct State {
    function: Function,
    /// The blocks in the order in which they were started. The last is being filled.
    layout: Vec<BlockId>,
    /// Blocks that seldom run. They are laid out last, so that the usual way takes no jump.
    cold: Vec<BlockId>,
    place: Place,
    numbers: FxHashMap<Variable, usize>,
    usages: Vec<Usage>,
    units: Vec<Unit>,
    /// The whole warp is known to be together at the end of this block.
    whole_block: Option<BlockId>,
}

impl State {
    fn block(&self) -> BlockId {
        self.layout[self.layout.len() - 1]
    }

    fn push(&mut self, instruction: Instruction) {
        self.function.has_waits |= instruction.is_poll();
        use Opcode::{Barrier, BarrierCount, Branch, Synchronize};
        if matches!(
            instruction.opcode(),
            Barrier | BarrierCount | Branch | Synchronize
        ) {
            self.whole_block = None;
        }
        let block = self.block();
        self.function.blocks[block].instructions.push(instruction);
    }

    fn usage(&mut self, variable: Variable, class: Class) -> &mut Usage {
        let number = *self.numbers.entry(variable).or_insert(self.usages.len());
        if number == self.usages.len() {
            self.usages.push(Usage {
                class,
                reads: Vec::new(),
                writes: Vec::new(),
            });
        }
        &mut self.usages[number]
    }
}

impl Builder {
    pub fn new(is_independent: bool, units: &[Unit]) -> Self {
        let mut state = State {
            units: units.to_vec(),
            ..State::default()
        };
        state.function.is_independent = is_independent;
        state.function.blocks.resize(2, Block::default());
        state.layout.push(BODY);
        Self(RefCell::new(state))
    }

    /// Ends the thread, and puts what `prologue` appends in front of everything else.
    pub fn finish(self, prologue: impl FnOnce(&Self)) -> Result<Function> {
        self.terminate(Terminator::Exit, PROLOGUE);
        prologue(&self);
        let State {
            mut function,
            mut layout,
            cold,
            usages,
            place,
            ..
        } = self.0.into_inner();
        function.blocks[PROLOGUE].terminator = Terminator::Jump(Edge::to(BODY));
        function.blocks[PROLOGUE].end = place;
        layout.rotate_right(1);
        construct(&mut function, usages)?;
        layout.extend(cold);
        function.reorder(&layout);
        function.remove_unreachable_blocks();
        Ok(function)
    }

    /// Whether the core has this optional unit.
    pub fn has(&self, unit: Unit) -> bool {
        self.0.borrow().units.contains(&unit)
    }

    /// Appends `body`, which all the threads of a warp come to and must run together. It must not split them.
    pub fn with_whole_warp<T>(&self, body: impl FnOnce() -> T) -> T {
        if !self.is_whole() {
            self.effect(Opcode::Nop, Operand::TRUE);
            if self.makes_waits() {
                let sources = [Operand::ZERO, Operand::ONES, Operand::ZERO];
                self.append(Opcode::Synchronize.into(), None, sources, Operand::TRUE);
            }
        }
        let result = body();
        self.set_whole();
        result
    }

    /// Whether all the threads of a warp are known to be here together.
    pub fn is_whole(&self) -> bool {
        self.0.borrow().whole_block == Some(self.0.borrow().block())
    }

    pub fn set_whole(&self) {
        let state = &mut *self.0.borrow_mut();
        state.whole_block = Some(state.block());
    }

    /// Roughly how many instructions there are so far, counting a copy to a new variable as one.
    pub fn size(&self) -> usize {
        let state = self.0.borrow();
        state.function.values.count() + state.usages.len()
    }

    pub fn set_place(&self, place: Place) {
        self.0.borrow_mut().place = place;
    }

    /// Stops the launch if `guard` holds for any thread. `role` says why.
    pub fn trap(&self, role: heddle_isa::Role, guard: Operand) {
        let place = self.0.borrow().place;
        self.set_place(Place {
            intent: role.into(),
            ..place
        });
        self.effect(Opcode::Trap, guard);
        self.set_place(place);
    }

    pub fn new_block(&self) -> BlockId {
        let blocks = &mut self.0.borrow_mut().function.blocks;
        blocks.push(Block::default());
        blocks.len() - 1
    }

    /// Forbids unrolling the loop that the current block heads.
    pub fn stay_rolled(&self) {
        let state = &mut *self.0.borrow_mut();
        let current = state.block();
        state.function.blocks[current].stays_rolled = true;
    }

    /// Ends the current block, and goes on with `next`.
    pub fn terminate(&self, terminator: Terminator, next: BlockId) {
        let state = &mut *self.0.borrow_mut();
        let current = state.block();
        let block = &mut state.function.blocks[current];
        (block.terminator, block.end) = (terminator, state.place);
        state.layout.push(next);
    }

    /// The word `usual` where `is_right` holds. The other threads branch off, and get what `rare`
    /// computes without branching again.
    pub fn unless(
        &self,
        is_right: Operand,
        usual: Operand,
        rare: impl FnOnce() -> Operand,
    ) -> Operand {
        let (detour, join) = (self.new_block(), self.new_block());
        self.write(Variable::Merged, Class::Word, Operand::TRUE, usual);
        self.terminate(
            Terminator::Branch(!is_right, [Edge::to(detour), Edge::to(join)]),
            detour,
        );
        self.write(Variable::Merged, Class::Word, Operand::TRUE, rare());
        self.terminate(Terminator::Jump(Edge::to(join)), join);
        {
            let State { layout, cold, .. } = &mut *self.0.borrow_mut();
            cold.push(layout.swap_remove(layout.len() - 2));
        }
        self.read(Variable::Merged, Class::Word)
    }

    pub fn read(&self, variable: Variable, class: Class) -> Operand {
        let state = &mut *self.0.borrow_mut();
        let block = state.block();
        if let Some(known) = state.usage(variable, class).held_in(block) {
            return known;
        }
        let value = state.function.values.create(class);
        state.usage(variable, class).reads.push((block, value));
        Operand::Value(value)
    }

    /// Where `guard` fails, the variable keeps what it held.
    pub fn write(&self, variable: Variable, class: Class, guard: Operand, new: Operand) {
        let held = match class {
            _ if guard == Operand::TRUE => new,
            Class::Word => self.select(guard, new, self.read(variable, class)),
            Class::Predicate => self.either(
                self.both(guard, new),
                self.both(!guard, self.read(variable, class)),
            ),
        };
        let state = &mut *self.0.borrow_mut();
        let block = state.block();
        let writes = &mut state.usage(variable, class).writes;
        writes.pop_if(|(writer, _)| *writer == block);
        writes.push((block, held));
    }

    /// Appends an instruction, with a result if it is given a class.
    pub fn append(
        &self,
        operation: Operation,
        class: Option<Class>,
        sources: [Operand; 3],
        guard: Operand,
    ) -> Operand {
        let state = &mut *self.0.borrow_mut();
        let result = class.map(|class| state.function.values.create(class));
        let instruction = Instruction {
            guard,
            ..Instruction::new(operation, result, sources, state.place)
        };
        state.push(instruction);
        result.map_or(Operand::ZERO, Operand::Value)
    }

    /// Appends an instruction that has neither sources nor a result.
    pub fn effect(&self, opcode: Opcode, guard: Operand) {
        self.append(opcode.into(), None, [Operand::ZERO; 3], guard);
    }

    /// Loads from `[base + offset]`. Gives a word for each register filled, lowest address first.
    pub fn load(
        &self,
        operation: Operation,
        address: [Operand; 2],
        guard: Operand,
    ) -> Vec<Operand> {
        let state = &mut *self.0.borrow_mut();
        let load = Instruction::load(operation, address, &mut state.function.values, state.place);
        state.push(Instruction { guard, ..load });
        load.results().map(Operand::Value).collect()
    }

    /// An atomic of any width, with a word for each register of `b` and of `c`. Gives what it found.
    pub fn atomic(
        &self,
        operation: Operation,
        base: Operand,
        [b, c]: [&[Operand]; 2],
        guard: Operand,
    ) -> Vec<Operand> {
        self.runs(operation, [&[base], b, c], guard)
    }

    /// An instruction with a word for each register of its sources and of its result.
    pub fn runs(
        &self,
        operation: Operation,
        sources: [&[Operand]; 3],
        guard: Operand,
    ) -> Vec<Operand> {
        let state = &mut *self.0.borrow_mut();
        let values = &mut state.function.values;
        let mut instruction = Instruction::load(operation, [Operand::ZERO; 2], values, state.place);
        for (source, words) in sources
            .into_iter()
            .enumerate()
            .filter(|(_, it)| !it.is_empty())
        {
            instruction.set_words(source, words);
        }
        state.push(Instruction {
            guard,
            ..instruction
        });
        instruction.results().map(Operand::Value).collect()
    }

    pub fn store(
        &self,
        operation: Operation,
        address: [Operand; 2],
        words: &[Operand],
        guard: Operand,
    ) {
        let state = &mut *self.0.borrow_mut();
        let store = Instruction::store(operation, address, words, state.place);
        state.push(Instruction { guard, ..store });
    }

    /// Notes that threads may wait for each other here, and says whether the code must make them.
    pub fn makes_waits(&self) -> bool {
        let function = &mut self.0.borrow_mut().function;
        function.has_waits = true;
        function.is_independent
    }

    pub fn limit_registers(&self, limit: u32) {
        self.0.borrow_mut().function.limit_registers(limit);
    }

    pub fn word(&self, operation: impl Into<Operation>, sources: [Operand; 3]) -> Operand {
        self.append(operation.into(), Some(Class::Word), sources, Operand::TRUE)
    }

    pub fn predicate(&self, operation: impl Into<Operation>, sources: [Operand; 3]) -> Operand {
        self.append(
            operation.into(),
            Some(Class::Predicate),
            sources,
            Operand::TRUE,
        )
    }

    pub fn unary(&self, opcode: Opcode, a: Operand) -> Operand {
        self.binary(opcode, a, 0)
    }

    pub fn binary(
        &self,
        operation: impl Into<Operation>,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> Operand {
        self.word(operation, [a.into(), b.into(), Operand::ZERO])
    }

    pub fn add(&self, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        self.binary(Opcode::Add, a, b)
    }

    pub fn subtract(&self, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        self.binary(Opcode::Subtract, a, b)
    }

    pub fn multiply(&self, a: Operand, b: Operand) -> Operand {
        self.binary(Opcode::Multiply, a, b)
    }

    /// The high word of an unsigned product.
    pub fn multiply_high(&self, a: Operand, b: Operand) -> Operand {
        self.binary(Operation::with_sign(Opcode::MultiplyHigh, false), a, b)
    }

    pub fn and(&self, a: Operand, b: impl Into<Operand>) -> Operand {
        self.binary(Opcode::And, a, b)
    }

    pub fn or(&self, a: Operand, b: impl Into<Operand>) -> Operand {
        self.binary(Opcode::Or, a, b)
    }

    pub fn xor(&self, a: Operand, b: impl Into<Operand>) -> Operand {
        self.binary(Opcode::Xor, a, b)
    }

    /// The lesser of two signed words.
    pub fn minimum(&self, a: Operand, b: impl Into<Operand>) -> Operand {
        self.binary(Operation::with_sign(Opcode::Minimum, true), a, b)
    }

    /// The greater of two signed words.
    pub fn maximum(&self, a: Operand, b: impl Into<Operand>) -> Operand {
        self.binary(Operation::with_sign(Opcode::Maximum, true), a, b)
    }

    pub fn shift_left(&self, a: impl Into<Operand>, count: impl Into<Operand>) -> Operand {
        self.binary(Opcode::ShiftLeft, a, count)
    }

    pub fn shift_right(
        &self,
        a: impl Into<Operand>,
        count: impl Into<Operand>,
        signed: bool,
    ) -> Operand {
        self.binary(Operation::with_sign(Opcode::ShiftRight, signed), a, count)
    }

    /// All ones if `a` is negative, and otherwise zero.
    pub fn sign(&self, a: Operand) -> Operand {
        self.shift_right(a, 31, true)
    }

    /// The `length` bits of `a` from bit `start`, extended to a word.
    pub fn field(&self, a: Operand, start: u32, length: u32, signed: bool) -> Operand {
        if length == 32 {
            return a;
        }
        self.shift_right(self.shift_left(a, 32 - length - start), 32 - length, signed)
    }

    pub fn select(
        &self,
        condition: Operand,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> Operand {
        self.word(Opcode::Select, [a.into(), b.into(), condition])
    }

    pub fn special(&self, special: Special) -> Operand {
        self.word(
            Operation {
                special,
                ..Opcode::ReadSpecial.into()
            },
            [Operand::ZERO; 3],
        )
    }

    pub fn compare(
        &self,
        compare: Compare,
        signed: bool,
        a: Operand,
        b: impl Into<Operand>,
    ) -> Operand {
        self.predicate(
            Operation::comparison(compare, signed),
            [a, b.into(), Operand::TRUE],
        )
    }

    pub fn is_zero(&self, a: Operand) -> Operand {
        self.compare(Compare::Equal, false, a, 0)
    }

    pub fn is_negative(&self, a: Operand) -> Operand {
        self.compare(Compare::Less, true, a, 0)
    }

    /// `opcode` is one of the three operations on predicates.
    pub fn logic(&self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        self.predicate(opcode, [a, Operand::ZERO, b])
    }

    pub fn both(&self, a: Operand, b: Operand) -> Operand {
        self.logic(Opcode::PredicateAnd, a, b)
    }

    pub fn either(&self, a: Operand, b: Operand) -> Operand {
        self.logic(Opcode::PredicateOr, a, b)
    }
}
