//! The syntax tree of a PTX module. Names borrow from the text.

use std::collections::HashMap;

use crate::error::Span;

/// A name, or a modifier without its dot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug, Default)]
pub(crate) struct Module<'a> {
    pub version: f64,
    /// Its target is an `sm_1x`, on which every f32 instruction flushes subnormals.
    pub flushes: bool,
    /// It has `.pragma "nounroll"` outside the body of a function.
    pub forbids_unrolling: bool,
    /// The `.file` directives: the paths that `.loc` refers to by number.
    pub files: HashMap<u32, String>,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    /// `.alias other, function;`
    pub aliases: Vec<[Word<'a>; 2]>,
}

/// An `.entry` or a `.func`.
#[derive(Debug)]
pub(crate) struct Function<'a> {
    pub is_kernel: bool,
    pub name: Word<'a>,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// Directives such as `.maxntid 16, 16`, each with its numbers. One that is left out is 1.
    pub tuning: Vec<(Word<'a>, [u32; 3])>,
    /// `None` for a declaration.
    pub body: Option<Vec<Statement<'a>>>,
    /// All of its text.
    pub span: Span,
}

/// One declared name, in any state space.
#[derive(Debug)]
pub(crate) struct Variable<'a> {
    pub name: Word<'a>,
    /// `reg`, `param`, `global` and so on.
    pub space: Word<'a>,
    pub element: Word<'a>,
    /// 1 for a scalar, N for `.vN`.
    pub vector: u32,
    pub alignment: Option<u32>,
    /// `%r<5>` declares the five names `%r0` to `%r4`.
    pub numbered: Option<u32>,
    /// An array's, outermost first. One that is left open, with no initialiser to close it, is 0.
    pub dimensions: Vec<u64>,
    pub initialiser: Option<Box<Operand<'a>>>,
    /// Another file defines it.
    pub is_extern: bool,
}

impl Variable<'_> {
    /// The product of an array's dimensions.
    pub fn array_length(&self) -> Option<u64> {
        self.dimensions.iter().copied().reduce(u64::saturating_mul)
    }
}

#[derive(Debug)]
pub(crate) enum Statement<'a> {
    Label(Word<'a>),
    /// `name: .branchtargets a, b;`, the table of an indexed branch.
    BranchTargets(Word<'a>, Vec<Word<'a>>),
    Variable(Variable<'a>),
    Instruction(Instruction<'a>),
    Scope(Vec<Statement<'a>>),
    /// `.pragma "nounroll"`, at the head of a loop.
    NoUnroll,
    /// `.loc`: the place in the CUDA source that the next instructions come from.
    Location {
        file: u32,
        line: u32,
    },
}

#[derive(Debug)]
pub(crate) struct Instruction<'a> {
    /// `@p` or `@!p`.
    pub guard: Option<Operand<'a>>,
    pub opcode: Word<'a>,
    pub modifiers: Vec<Word<'a>>,
    pub operands: Vec<Operand<'a>>,
}

impl Instruction<'_> {
    /// The opcode and its modifiers.
    pub fn span(&self) -> Span {
        self.opcode
            .span
            .to(self.modifiers.last().unwrap_or(&self.opcode).span)
    }

    /// The opcode and its modifiers, as in `ld.global.u32`.
    pub fn spelling(&self) -> String {
        let words = std::iter::once(&self.opcode).chain(&self.modifiers);
        words.map(|word| word.text).collect::<Vec<_>>().join(".")
    }
}

#[derive(Debug)]
pub(crate) struct Operand<'a> {
    pub kind: OperandKind<'a>,
    pub span: Span,
}

/// Constant expressions are already evaluated.
#[derive(Debug)]
pub(crate) enum OperandKind<'a> {
    Integer {
        bits: u64,
        unsigned: bool,
    },
    /// `0f3F800000`: the exact bits of an f32.
    Single(u32),
    Double(f64),
    /// A register, variable, label or function, with the `x` of `%tid.x`.
    Name {
        name: &'a str,
        component: Option<&'a str>,
    },
    /// `name + 4`.
    Offset(Box<Operand<'a>>, i64),
    /// `name[index]`.
    Element(Box<[Operand<'a>; 2]>),
    /// `-a`, in `vmad`.
    Negated(Box<Operand<'a>>),
    /// `0xFF00(name)` in an initialiser: one byte of an address, counted from the lowest.
    Byte(u32, Box<Operand<'a>>),
    /// `!p`.
    Not(Box<Operand<'a>>),
    /// `p|q`: two results.
    Pair(Box<[Operand<'a>; 2]>),
    /// `[address]`.
    Address(Box<Operand<'a>>),
    /// `{a, b}`.
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`: the results or the arguments of a call.
    List(Vec<Operand<'a>>),
    /// `_`: a result that is not wanted.
    Sink,
    /// `[texture, {x, y}]`.
    Place(Vec<Operand<'a>>),
    /// A well-formed operand that no instruction takes.
    Other,
}

impl<'a> Operand<'a> {
    /// Its text, if it is a name with no component.
    pub fn name(&self) -> Option<&'a str> {
        match self.kind {
            OperandKind::Name {
                name,
                component: None,
            } => Some(name),
            _ => None,
        }
    }
}
