//! The intermediate form: machine operations on values that are each defined once (SSA).
//!
//! Where control flow joins, a block has parameters and each edge into it passes arguments.

mod budget;
mod flow;
mod instruction;
mod liveness;
mod loops;
mod operation;
mod ssa;

pub(crate) use budget::Budget;
pub(crate) use flow::{Flow, postorder};
use heddle_isa::{Intent, Opcode, Origin, Predicate};
pub(crate) use instruction::{Instruction, Operand};
pub(crate) use liveness::Liveness;
pub(crate) use loops::Loops;
pub(crate) use operation::{Access, Meets, Memory, Operation, holds, inverted, mirrored};
pub(crate) use ssa::{Usage, construct};

use crate::error::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The kind of register that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Word,
    Predicate,
}

/// The PTX instruction that something came from, and the CUDA line behind that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub span: Span,
    pub origin: Option<Origin>,
    /// That of the PTX instruction. `emit` decides which machine instructions it applies to.
    pub intent: Intent,
}

/// An index into [`Function::blocks`].
pub(crate) type BlockId = usize;

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub target: BlockId,
    /// One for each of the target's parameters.
    pub arguments: Vec<Operand>,
}

impl Edge {
    pub fn to(target: BlockId) -> Self {
        Self {
            target,
            arguments: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Terminator {
    Jump(Edge),
    /// The first edge is taken where the condition holds.
    Branch(Operand, [Edge; 2]),
    #[default]
    Exit,
    Trap,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Exit | Self::Trap => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Exit | Self::Trap => &mut [],
        }
    }

    pub fn condition(&self) -> Option<Operand> {
        match self {
            Self::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        let arguments = self.edges().iter().flat_map(|edge| &edge.arguments);
        arguments.copied().chain(self.condition())
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Operand) -> Operand) {
        if let Self::Branch(condition, _) = self {
            *condition = map(*condition);
        }
        for argument in self
            .edges_mut()
            .iter_mut()
            .flat_map(|edge| &mut edge.arguments)
        {
            *argument = map(*argument);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// The terminator's place.
    pub end: Place,
    /// It heads a loop that the PTX forbids to unroll.
    pub stays_rolled: bool,
}

impl Block {
    /// One with nothing in it but a jump.
    pub fn jumping(edge: Edge, end: Place) -> Self {
        Self {
            terminator: Terminator::Jump(edge),
            end,
            ..Self::default()
        }
    }

    /// Whether there is nothing in it but its terminator.
    pub fn is_bare(&self) -> bool {
        self.parameters.is_empty() && self.instructions.is_empty()
    }
}

/// The class of each value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(Vec<Class>);

impl Values {
    pub fn create(&mut self, class: Class) -> Value {
        self.0.push(class);
        Value(self.0.len() as u32 - 1)
    }

    /// A new value of the same class.
    pub fn like(&mut self, value: Value) -> Value {
        self.create(self.class(value))
    }

    pub fn class(&self, value: Value) -> Class {
        self.0[value.index()]
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    /// In the order of the final code. The first is the entry, and no edge leads to it.
    pub blocks: Vec<Block>,
    pub values: Values,
    /// The most registers that it may use, if that is fewer than a thread can name.
    pub register_limit: Option<u32>,
    /// It is lowered for independent thread scheduling.
    pub is_independent: bool,
    /// Its threads wait for each other, so that it would be lowered differently for that.
    pub has_waits: bool,
    /// It has variables in local memory.
    pub has_local_memory: bool,
    /// A kernel's: the functions that are not inlined, by their numbers.
    pub subroutines: Vec<Subroutine>,
    /// With those: where in local memory a thread keeps the address of its latest frame.
    pub frame_word: u32,
}

/// A function that is called, and not inlined. Where it exits, it returns.
#[derive(Clone, Debug)]
pub(crate) struct Subroutine {
    pub function: Function,
    /// Functions that may call each other, and so be entered again before they return, share this number.
    pub cycle: usize,
}

impl Function {
    /// Of several limits, the lowest holds.
    pub fn limit_registers(&mut self, limit: u32) {
        self.register_limit = Some(self.register_limit.map_or(limit, |old| old.min(limit)));
    }

    /// How many predicates its values may take. The last is set aside if it has a `vote.peek`.
    pub fn predicate_limit(&self) -> usize {
        let peeks =
            self.is_independent && self.instructions().any(|it| it.opcode() == Opcode::Peek);
        Predicate::COUNT - usize::from(peeks)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// Every operand of every instruction and terminator.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        let passed = self.blocks.iter().flat_map(|it| it.terminator.operands());
        self.instructions()
            .flat_map(Instruction::operands)
            .chain(passed)
    }

    /// Keeps the blocks listed in `order`, in that order. No kept block may lead to a dropped one.
    pub fn reorder(&mut self, order: &[BlockId]) {
        let mut renumbered = vec![0; self.blocks.len()];
        for (new, &old) in order.iter().enumerate() {
            renumbered[old] = new;
        }
        self.blocks = order
            .iter()
            .map(|&old| std::mem::take(&mut self.blocks[old]))
            .collect();
        for edge in self
            .blocks
            .iter_mut()
            .flat_map(|block| block.terminator.edges_mut())
        {
            edge.target = renumbered[edge.target];
        }
    }

    /// Sorts the blocks. Those with equal keys keep their order.
    pub fn reorder_by_key<K: Ord>(&mut self, key: impl Fn(BlockId) -> K) {
        let mut order: Vec<BlockId> = (0..self.blocks.len()).collect();
        order.sort_by_key(|&block| key(block));
        self.reorder(&order);
    }

    pub fn remove_unreachable_blocks(&mut self) {
        let mut reachable = postorder(self);
        reachable.sort_unstable();
        self.reorder(&reachable);
    }

    /// How many edges lead to each block.
    pub fn incoming_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.blocks.len()];
        for edge in self
            .blocks
            .iter()
            .flat_map(|block| block.terminator.edges())
        {
            counts[edge.target] += 1;
        }
        counts
    }

    /// How many operands name each value.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.count()];
        for value in self.operands().filter_map(Operand::value) {
            counts[value.index()] += 1;
        }
        counts
    }

    /// Whether some edge passes each value on.
    pub fn arguments(&self) -> Vec<bool> {
        let mut is_argument = vec![false; self.values.count()];
        let edges = self.blocks.iter().flat_map(|it| it.terminator.edges());
        for value in edges
            .flat_map(|edge| &edge.arguments)
            .filter_map(|it| it.value())
        {
            is_argument[value.index()] = true;
        }
        is_argument
    }

    pub fn map_operands(&mut self, map: impl Fn(Operand) -> Operand) {
        for block in &mut self.blocks {
            for instruction in &mut block.instructions {
                instruction.map_operands(&map);
            }
            block.terminator.map_operands(&map);
        }
    }

    pub fn substitute(&mut self, substitution: &Substitution) {
        self.map_operands(|operand| substitution.apply(operand));
    }
}

/// Values that are to be replaced by other operands.
#[derive(Default)]
pub(crate) struct Substitution(Vec<Option<Operand>>);

impl Substitution {
    /// Replacing values in dominator order keeps every replacement final.
    pub fn replace(&mut self, value: Value, operand: Operand) {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, None);
        }
        self.0[value.index()] = Some(self.apply(operand));
    }

    pub fn apply(&self, operand: Operand) -> Operand {
        operand.replaced(|value| *self.0.get(value.index())?)
    }
}
