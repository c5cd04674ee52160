use crate::{
    Atomic, Combine, Compare, Condition, Factors, Link, Opcode, Operand, Predicate, Register,
    Rounding, Shape, ShuffleMode, Special,
};

/// A decoded instruction.
///
/// [`Opcode::slots`] says which fields an opcode uses. The others keep the values that
/// [`Instruction::new`] gives them, so an unused register is `rz` and an unused predicate `pt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    pub opcode: Opcode,
    /// Only the active threads for which this holds execute the instruction.
    pub guard: Condition,
    pub dest: Register,
    pub a: Register,
    pub b: Operand,
    pub c: Register,
    pub predicate_dest: Predicate,
    pub predicate_a: Condition,
    pub predicate_b: Condition,
    pub signed: bool,
    pub compare: Compare,
    pub combine: Combine,
    /// How far `lea` shifts: 0 to 31.
    pub shift: u8,
    /// Which convergence barrier: 0 to 15.
    pub barrier: u8,
    pub special: Special,
    pub rounding: Rounding,
    /// Subnormal floats count as zeros of the same sign: the sources, and the result once rounded.
    pub flush: bool,
    /// The result is clamped to the range from +0 to 1, and NaN becomes +0.
    pub saturate: bool,
    pub negate_a: bool,
    pub negate_c: bool,
    /// A comparison with NaN passes.
    pub unordered: bool,
    pub atomic: Atomic,
    pub shuffle: ShuffleMode,
    /// A load of global memory that the launch never writes. It goes through the constant cache.
    pub constant: bool,
    /// A load that may miss what other cores have stored since its own core's last `fence`, atomic with
    /// a result, or load that is not weak. Only such a load can hit in the L1 of a GPU with several cores.
    pub weak: bool,
    /// The halves are bf16, and not f16.
    pub brain: bool,
    pub factors: Factors,
    pub shape: Shape,
    /// A texture's coordinates are integers, and not floats.
    pub integral: bool,
    /// The PC, in instructions, to which a branch goes.
    pub target: u32,
    pub link: Link,
    /// Where the threads that a branch splits meet again. With `None` they meet where the
    /// enclosing branch's threads do, if ever. [`Draft::link`](crate::Draft::link) fills it in.
    pub reconvergence: Option<u32>,
}

impl Instruction {
    /// An unguarded instruction with no operands set.
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            guard: Condition::ALWAYS,
            dest: Register::ZERO,
            a: Register::ZERO,
            b: Operand::Register(Register::ZERO),
            c: Register::ZERO,
            predicate_dest: Predicate::TRUE,
            predicate_a: Condition::ALWAYS,
            predicate_b: Condition::ALWAYS,
            signed: false,
            compare: Compare::Never,
            combine: Combine::And,
            shift: 0,
            barrier: 0,
            special: Special::ThreadX,
            rounding: Rounding::Nearest,
            flush: false,
            saturate: false,
            negate_a: false,
            negate_c: false,
            unordered: false,
            atomic: Atomic::Add,
            shuffle: ShuffleMode::Index,
            constant: false,
            weak: false,
            brain: false,
            factors: Factors::Half,
            shape: Shape::Line,
            integral: false,
            target: 0,
            link: Link::None,
            reconvergence: None,
        }
    }

    /// The registers read as `a`, `b` and `c`; `rz` for each that is not.
    pub fn sources(&self) -> [Register; 3] {
        let b = match self.b {
            Operand::Register(register) => register,
            Operand::Immediate(_) | Operand::Constant(_) => Register::ZERO,
        };
        [self.a, b, self.c]
    }

    /// Every register that it reads, with all of each run and without `rz`.
    pub fn reads(&self) -> impl Iterator<Item = Register> + use<> {
        let runs = self.sources().into_iter().zip(self.opcode.spans().sources);
        runs.flat_map(|(first, span)| first.run(span))
    }

    /// Every register that it writes, with all of each run and without `rz`.
    pub fn writes(&self) -> impl Iterator<Item = Register> + use<> {
        self.dest.run(self.opcode.spans().dest)
    }

    /// Whether some thread may go on to the next instruction, at once or when its call returns.
    pub fn falls_through(&self) -> bool {
        let leaves = matches!(self.opcode, Opcode::Branch | Opcode::Exit | Opcode::Trap);
        !leaves || self.guard != Condition::ALWAYS || self.link == Link::Call
    }
}
