//! Instructions and their operands.

use std::iter;

use heddle_isa::{Opcode, Slot};

use super::{Access, Class, Operation, Place, Value, Values};

/// Any source may be of any kind until `optimize::legalize` has run. The order of the variants
/// is the order into which commutative sources are sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Operand {
    Value(Value),
    /// The negation of a predicate.
    Not(Value),
    /// The word at this byte offset of the constant bank.
    Constant(u32),
    /// As a predicate, 0 or 1.
    Immediate(u32),
}

impl Operand {
    pub const ZERO: Self = Self::Immediate(0);
    pub const ONES: Self = Self::Immediate(u32::MAX);
    pub const FALSE: Self = Self::Immediate(0);
    pub const TRUE: Self = Self::Immediate(1);

    pub fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) | Self::Not(value) => Some(value),
            Self::Constant(_) | Self::Immediate(_) => None,
        }
    }

    pub fn immediate(self) -> Option<u32> {
        match self {
            Self::Immediate(bits) => Some(bits),
            _ => None,
        }
    }

    /// The same use of another operand, if `replacement` has one for its value.
    pub fn replaced(self, replacement: impl FnOnce(Value) -> Option<Self>) -> Self {
        match (self, self.value().and_then(replacement)) {
            (_, None) => self,
            (Self::Not(_), Some(other)) => !other,
            (_, Some(other)) => other,
        }
    }

    /// Whether a field that can only name a register can hold it. Zero is `rz`.
    pub fn is_register(self) -> bool {
        self.value().is_some() || self == Self::ZERO
    }
}

impl From<u32> for Operand {
    fn from(bits: u32) -> Self {
        Self::Immediate(bits)
    }
}

/// Negates a predicate, which costs nothing: every field that reads one has a bit for it.
impl std::ops::Not for Operand {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Value(value) => Self::Not(value),
            Self::Not(value) => Self::Value(value),
            Self::Immediate(bit) => Self::Immediate(bit ^ 1),
            Self::Constant(_) => unreachable!("the constant bank holds no predicates"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub operation: Operation,
    /// The machine's `a` or `pa`; `b`; and `c` or `pb`. An unused source is zero.
    pub sources: [Operand; 3],
    pub guard: Operand,
    /// The result where the guard fails. Without it, the result there may be anything.
    pub otherwise: Option<Operand>,
    /// For `addc` and `subc`, its class says whether it is the sum or the carry.
    pub result: Option<Value>,
    /// The carry of an `addc` or `subc` that gives both. Only `optimize::fuse` makes those.
    pub carry: Option<Value>,
    /// The words of a run of registers after its first: those of its result, and those of each source.
    pub upper_results: [Option<Value>; 3],
    pub upper_sources: [[Operand; 3]; 3],
    pub place: Place,
}

impl Instruction {
    pub fn new(
        operation: impl Into<Operation>,
        result: Option<Value>,
        sources: [Operand; 3],
        place: Place,
    ) -> Self {
        Self {
            operation: operation.into(),
            sources,
            guard: Operand::TRUE,
            otherwise: None,
            result,
            carry: None,
            upper_results: [None; 3],
            upper_sources: [[Operand::ZERO; 3]; 3],
            place,
        }
    }

    /// A load from `[base + offset]`, with a new result for each register that it fills.
    pub fn load(
        operation: Operation,
        [base, offset]: [Operand; 2],
        values: &mut Values,
        place: Place,
    ) -> Self {
        let mut load = Self::new(operation, None, [base, offset, Operand::ZERO], place);
        let words = (0..operation.opcode.spans().dest).map(|_| values.create(Class::Word));
        load.set_results(&Vec::from_iter(words));
        load
    }

    /// A store to `[base + offset]`. `words` has one for each register that it reads.
    pub fn store(
        operation: Operation,
        [base, offset]: [Operand; 2],
        words: &[Operand],
        place: Place,
    ) -> Self {
        let mut store = Self::new(operation, None, [base, offset, Operand::ZERO], place);
        store.set_words(2, words);
        store
    }

    /// Gives an access a result for each register that it fills, or none.
    pub fn set_results(&mut self, words: &[Value]) {
        self.result = words.first().copied();
        self.upper_results = [1, 2, 3].map(|index| words.get(index).copied());
    }

    /// The words of a source, the lowest first.
    pub fn words(&self, source: usize) -> impl Iterator<Item = Operand> + use<> {
        let words = iter::once(self.sources[source]).chain(self.upper_sources[source]);
        words.take(self.opcode().spans().sources[source].into())
    }

    pub fn set_words(&mut self, source: usize, words: &[Operand]) {
        self.sources[source] = words[0];
        self.upper_sources[source][..words.len() - 1].copy_from_slice(&words[1..]);
    }

    /// The sources that take a run of registers.
    pub fn wide_sources(&self) -> &'static [usize] {
        use Opcode::*;
        match self.opcode() {
            Store64 | Store128 | Atomic64 | Texture => &[2],
            CompareAndSwap64 | CompareAndSwap128 => &[1, 2],
            DoubleToFloat | DoubleToInteger => &[0],
            DoubleMultiply | DoubleSet => &[0, 1],
            DoubleAdd | MatrixMultiplyAdd => &[0, 2],
            DoubleMultiplyAdd => &[0, 1, 2],
            _ => &[],
        }
    }

    pub fn copy(to: Value, from: Operand, place: Place) -> Self {
        let sources = [Operand::ZERO, from, Operand::ZERO];
        Self::new(Opcode::Move, Some(to), sources, place)
    }

    /// The same result, computed another way.
    pub fn rewritten(self, operation: impl Into<Operation>, sources: [Operand; 3]) -> Self {
        Self {
            operation: operation.into(),
            sources,
            ..self
        }
    }

    pub fn opcode(&self) -> Opcode {
        self.operation.opcode
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        self.result.is_none()
            || self.operation.access == Access::Volatile
            || self.opcode().is_atomic()
    }

    /// The base and the offset of an access to `[base + immediate]` in memory.
    pub fn address(&self) -> Option<(Operand, u32)> {
        let [base, offset, _] = self.sources;
        let is_access =
            self.opcode().has(Slot::Address) && self.operation.access != Access::Parameter;
        Some((base, offset.immediate()?)).filter(|_| is_access)
    }

    /// Whether it is a load by which a thread may wait for another.
    pub fn is_poll(&self) -> bool {
        let operation = self.operation;
        operation.access == Access::Volatile
            && operation.opcode.has(Slot::Address)
            && operation.opcode.has(Slot::Constant)
    }

    /// Whether it is a shuffle that waits for the members in its third source.
    pub fn is_exchange(&self) -> bool {
        self.opcode() == Opcode::Shuffle && self.operation.access == Access::Volatile
    }

    /// If it is a call: the number of the subroutine. Its first source is the stack pointer.
    pub fn callee(&self) -> Option<usize> {
        let number = self.sources[1]
            .immediate()
            .filter(|_| self.opcode() == Opcode::Branch)?;
        Some(number as usize)
    }

    pub fn is_wide_load(&self) -> bool {
        matches!(self.opcode(), Opcode::Load64 | Opcode::Load128)
    }

    /// A wide access's are in the order of their addresses.
    pub fn results(&self) -> impl Iterator<Item = Value> + use<> {
        let [second, third, fourth] = self.upper_results;
        let all = [self.result, self.carry.or(second), third, fourth];
        all.into_iter().map_while(|result| result)
    }

    /// Like an unused source, an unused word of a wide access is zero.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let ([a, b, c], [[j, k, l], [g, h, i], [d, e, f]]) = (self.sources, self.upper_sources);
        let (d, count) = match (self.otherwise, self.wide_sources().first()) {
            (Some(old), _) => (old, 5),
            (None, lowest) => (d, lowest.map_or(4, |source| 13 - 3 * source)),
        };
        [a, b, c, self.guard, d, e, f, g, h, i, j, k, l]
            .into_iter()
            .take(count)
    }

    pub fn reads(&self, value: Value) -> bool {
        self.operands().any(|it| it.value() == Some(value))
    }

    pub fn map_results(&mut self, mut map: impl FnMut(Value) -> Value) {
        self.result = self.result.map(&mut map);
        self.carry = self.carry.map(&mut map);
        self.upper_results = self.upper_results.map(|word| word.map(&mut map));
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Operand) -> Operand) {
        self.sources = self.sources.map(&mut map);
        self.guard = map(self.guard);
        self.otherwise = self.otherwise.map(&mut map);
        for &source in self.wide_sources() {
            self.upper_sources[source] = self.upper_sources[source].map(&mut map);
        }
    }
}
