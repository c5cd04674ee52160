//! What stores and atomics do to a row of words, in plain Rust.

use heddle_isa::abi::CANONICAL_NAN;

use super::*;

/// Those that go one thread at a time, and only on one word.
pub const SERIAL_ATOMICS: [AtomicOperation; 3] = [
    AtomicOperation::FloatAdd,
    AtomicOperation::Increment,
    AtomicOperation::Decrement,
];

/// What an atomic leaves in a number of so many `bits`. `flush` takes subnormal floats for zeros.
pub fn atomic_result(
    operation: AtomicOperation,
    [old, operand, expected]: [u128; 3],
    bits: u32,
    flush: bool,
) -> u128 {
    let flush = |value: f32| match value.is_subnormal() && flush {
        true => 0f32.copysign(value),
        false => value,
    };
    let float = |value: u128| flush(f32::from_bits(value as u32));
    let signed = |value: &u128| (value << (128 - bits)) as i128;
    let result = match operation {
        AtomicOperation::Add => old.wrapping_add(operand),
        AtomicOperation::FloatAdd => match flush(float(old) + float(operand)) {
            sum if sum.is_nan() => CANONICAL_NAN.into(),
            sum => sum.to_bits().into(),
        },
        AtomicOperation::UnsignedMinimum => old.min(operand),
        AtomicOperation::SignedMinimum => std::cmp::min_by_key(old, operand, signed),
        AtomicOperation::UnsignedMaximum => old.max(operand),
        AtomicOperation::SignedMaximum => std::cmp::max_by_key(old, operand, signed),
        AtomicOperation::And => old & operand,
        AtomicOperation::Or => old | operand,
        AtomicOperation::Xor => old ^ operand,
        AtomicOperation::Increment if old >= operand => 0,
        AtomicOperation::Increment => old + 1,
        AtomicOperation::Decrement if (1..=operand).contains(&old) => old - 1,
        AtomicOperation::CompareAndSwap if old != expected => old,
        AtomicOperation::Exchange
        | AtomicOperation::Decrement
        | AtomicOperation::CompareAndSwap => operand,
    };
    result & u128::MAX >> (128 - bits)
}

/// The cycles for which an operation keeps the atomic unit.
pub fn atomic_cycles(operation: AtomicOperation) -> u32 {
    use AtomicOperation::*;
    match operation {
        Add | And | Or | Xor | Exchange => ATOMIC_CYCLES[0],
        FloatAdd | Increment | Decrement => ATOMIC_CYCLES[2],
        _ => ATOMIC_CYCLES[1],
    }
}

/// One number from its words, the lowest first.
pub fn number_of(words: impl DoubleEndedIterator<Item = u32>) -> u128 {
    words.rfold(0, |number, word| number << 32 | u128::from(word))
}

/// An operation, and a span that it can have.
pub fn random_atomic(random: &mut Random) -> (AtomicOperation, Span) {
    let operation = random.maybe(20, [AtomicOperation::CompareAndSwap]);
    let operation = operation.unwrap_or(random.pick(&ATOMICS));
    let spans: &[u64] = match operation {
        AtomicOperation::CompareAndSwap => &[0, 1, 3],
        _ if SERIAL_ATOMICS.contains(&operation) => &[0],
        _ => &[0, 1],
    };
    (operation, bits(random.pick(spans)))
}

/// A store or an atomic on a row.
#[derive(Clone, Debug, PartialEq)]
pub struct RowChange {
    pub operation: AtomicOperation,
    pub span: Span,
    pub words: Vec<WordOperands>,
}

impl RowChange {
    /// Its operands are often near the row's `old` words, so that comparisons go both ways.
    pub fn random(random: &mut Random, is_atomic: bool, old: &[u32]) -> Self {
        let (operation, span) = match is_atomic {
            true => random_atomic(random),
            false => (AtomicOperation::Exchange, Span::default()),
        };
        let (width, is_whole) = (span.index() + 1, random.chance(30));
        let one = 1 << random.index(old.len() / width);
        let numbers = match SERIAL_ATOMICS.contains(&operation) {
            true => one,
            false => one | random.set(32),
        };
        let word = |(index, &old): (usize, &u32)| WordOperands {
            enables: match operation {
                _ if is_whole && !is_atomic => bits(15),
                _ if !has(numbers, index / width) => bits(0),
                _ if !is_atomic => bits(1 + u64::from(random.below(15))),
                AtomicOperation::CompareAndSwap if width == 1 => bits(random.pick(&[3, 12, 15])),
                _ => bits(15),
            },
            data: random.maybe(30, [old]).unwrap_or(random.word()).to_bits(),
            expected: (old ^ u32::from(random.chance(25)) << random.below(32)).to_bits(),
        };
        let words = old.iter().enumerate().map(word).collect();
        Self {
            operation,
            span,
            words,
        }
    }

    pub fn of(modification: &Modification) -> Self {
        let word = |index: usize| WordOperands {
            enables: modification.byte_enable.get_bits::<4>(4 * index),
            data: modification.data.get_bits::<32>(32 * index),
            expected: modification.expected.get_bits::<32>(32 * index),
        };
        Self {
            operation: modification.operation,
            span: modification.span,
            words: (0..8).map(word).collect(),
        }
    }

    /// It must be as wide as a line.
    pub fn modification(&self) -> Modification {
        let mut modification = Modification {
            operation: self.operation,
            span: self.span,
            ..Modification::default()
        };
        for (index, word) in self.words.iter().enumerate() {
            (modification.byte_enable).set_bits::<4>(4 * index, word.enables);
            modification.data.set_bits::<32>(32 * index, word.data);
            (modification.expected).set_bits::<32>(32 * index, word.expected);
        }
        modification
    }

    /// The row that it makes of `old`.
    pub fn apply(&self, old: &[u32], flush: bool) -> Vec<u32> {
        let width = self.span.index() + 1;
        let number = |(old, words): (&[u32], &[WordOperands])| {
            let of = |field: fn(&WordOperands) -> u32| number_of(words.iter().map(field));
            let mask = of(|it| members(it.enables).map(|byte| 0xff << (8 * byte)).sum());
            let old = number_of(old.iter().copied());
            let operands = [
                old,
                of(|it| it.data.to_u32()),
                of(|it| it.expected.to_u32()),
            ];
            let operands = operands.map(|it| it & mask);
            let new = atomic_result(self.operation, operands, 32 * width as u32, flush);
            (0..width).map(move |word| ((new & mask | old & !mask) >> (32 * word)) as u32)
        };
        let numbers = old.chunks(width).zip(self.words.chunks(width));
        numbers.flat_map(number).collect()
    }
}
