//! Random instructions, and what they mean according to `heddle_isa`.

use heddle_isa::encoding::NO_RECONVERGENCE;
use heddle_isa::{Condition, Instruction, Opcode, Operand, Predicate, Register, Slot, Special};

use super::*;

/// The number of `rz`.
pub const RZ: u64 = Register::COUNT as u64;
/// The number of `pt`.
pub const PT: u64 = Predicate::COUNT as u64;
/// The reconvergence PC that stands for "none".
pub const NO_PC: u32 = NO_RECONVERGENCE;

/// In the order of `Special::ALL`.
pub const SPECIALS: [SpecialRegister; 8] = {
    use SpecialRegister::*;
    [
        ThreadX, ThreadY, ThreadZ, Lane, BlockX, BlockY, BlockZ, Warp,
    ]
};

/// In the order of `Rounding::ALL`.
pub const ROUNDINGS: [RoundingMode; 4] = {
    use RoundingMode::*;
    [Nearest, Zero, Down, Up]
};

/// In the order of `Factors::ALL`.
pub const FACTORS: [FactorTypes; 7] = {
    use FactorTypes::*;
    [
        Half,
        Brain,
        TensorFloat,
        Unsigned,
        SignedByUnsigned,
        UnsignedBySigned,
        Signed,
    ]
};

/// In the order of `Atomic::ALL`, and then that of `atom.cas`.
#[rustfmt::skip]
pub const ATOMICS: [AtomicOperation; 13] = {
    use AtomicOperation::*;
    [
        Add, FloatAdd, UnsignedMinimum, SignedMinimum, UnsignedMaximum, SignedMaximum, And, Or, Xor,
        Exchange, Increment, Decrement, CompareAndSwap,
    ]
};

/// Those that differ between the threads of a warp.
pub const PER_THREAD_SPECIALS: &[SpecialRegister] = SPECIALS.split_at(4).0;

/// The actions that the lanes compute on integers: those of the instruction set's integer opcodes,
/// but for the ones whose result the issue stage supplies.
pub fn integer_actions() -> Vec<Action> {
    use Opcode::{
        Ballot, ClockHigh, ClockLow, Core, Cores, Peek, Synchronize, Tally, VoteAll, VoteAny,
    };
    let is_computed = |opcode: &&Opcode| {
        opcode.unit() == heddle_isa::Unit::Integer
            && ![
                Ballot,
                ClockHigh,
                ClockLow,
                Core,
                Cores,
                Peek,
                Synchronize,
                Tally,
                VoteAll,
                VoteAny,
            ]
            .contains(opcode)
    };
    let mut actions = Vec::from_iter(
        Opcode::ALL
            .iter()
            .filter(is_computed)
            .map(|&it| Action::of(it)),
    );
    actions.dedup();
    actions
}

/// The integer actions that the special-function pipe does.
pub const COUNTING_ACTIONS: [Action; 3] = [
    Action::PopulationCount,
    Action::LeadingZeros,
    Action::BitReverse,
];

/// The plain loads and stores.
pub const MEMORY_ACTIONS: [Action; 8] = {
    use Action::*;
    [
        LoadU8, LoadS8, LoadU16, LoadS16, Load32, Store8, Store16, Store32,
    ]
};

/// An action has its opcode's name, unless several opcodes share it.
fn action_of(opcode: Opcode) -> Result<Action> {
    let name = match opcode {
        Opcode::MultiplyAdd => "Multiply".to_owned(),
        Opcode::MultiplyHighAdd => "MultiplyHigh".to_owned(),
        Opcode::Load64 | Opcode::Load128 => "Load32".to_owned(),
        Opcode::Store64 | Opcode::Store128 => "Store32".to_owned(),
        Opcode::Atomic64
        | Opcode::CompareAndSwap
        | Opcode::CompareAndSwap64
        | Opcode::CompareAndSwap128 => "Atomic".to_owned(),
        _ => format!("{opcode:?}"),
    };
    let action = Action::of(opcode);
    ensure!(
        format!("{action:?}") == name,
        "{opcode:?} has the action {action:?}"
    );
    Ok(action)
}

/// A legal word with random operands. Its registers are `rz` or below `registers`.
pub fn random_word(random: &mut Random, opcode: Opcode, registers: usize) -> Result<u64> {
    let register = |random: &mut Random| {
        let named = Register::new(random.index(registers));
        named
            .filter(|_| random.chance(85))
            .unwrap_or(Register::ZERO)
    };
    let predicate =
        |random: &mut Random| Predicate::new(random.index(8)).unwrap_or(Predicate::TRUE);
    let condition = |random: &mut Random| Condition {
        predicate: predicate(random),
        negated: random.chance(30),
    };
    let mut instruction = Instruction::new(opcode);
    instruction.guard = condition(random);
    instruction.dest = register(random);
    instruction.a = register(random);
    instruction.c = register(random);
    let wide = random.word();
    instruction.b = match random.below(3) {
        0 => Operand::Register(register(random)),
        1 => Operand::Constant(4 * random.below(2048)),
        _ if opcode.takes_immediate(wide) => Operand::Immediate(wide),
        _ if opcode.has(Slot::FloatB) => Operand::Immediate(wide << 12),
        _ => Operand::Immediate((wide as i32 >> 12) as u32),
    };
    instruction.predicate_dest = predicate(random);
    instruction.predicate_a = condition(random);
    instruction.predicate_b = condition(random);
    for &slot in opcode.slots() {
        // It refuses the values that are not assigned, and the slots that are operands.
        (0..100).find_map(|_| instruction.set_modifier(slot, random.index(16)));
    }
    instruction.shift = random.below(32) as u8;
    instruction.barrier = instruction.shift % 16;
    instruction.special = random.pick(Special::ALL);
    instruction.target = random.below(1 << 20);
    instruction.reconvergence = Some(random.below(NO_PC)).filter(|_| random.chance(70));
    match instruction.encode() {
        Err(_) if opcode.spans().widest() > 1 => random_word(random, opcode, registers),
        word => Ok(word?),
    }
}

/// What a decoder should make of `word`. The fields that mean nothing to it are zero.
pub fn decode(word: u64) -> Result<Decoded> {
    let Some(instruction) = Instruction::decode(word) else {
        let mut illegal = Decoded::default();
        (illegal.action, illegal.unit) = (Action::Illegal, no_unit());
        illegal.operands.guard = bits(PT);
        return Ok(illegal);
    };
    let register = |register: Register| bits(register.index().map_or(RZ, |index| index as u64));
    let predicate = |predicate: Predicate| predicate.index().map_or(PT, |index| index as u64);
    let condition = |it: Condition| bits(predicate(it.predicate) + 8 * u64::from(it.negated));
    let [a, b, c] = instruction.sources().map(register);
    let is_branch = instruction.opcode == Opcode::Branch;
    let (spans, is_optional) = (
        instruction.opcode.spans(),
        instruction.opcode.unit().is_optional(),
    );
    let [a_span, b_span, c_span] = spans.sources.map(|it| Span::from(u64::from(it - 1)));
    let span_of = |first: RegisterId, span| if first == RZ { Span::default() } else { span };
    // A unit that is added to the table may take an instruction over.
    let claimed = heddle_hw::units::Unit::executing(instruction.opcode, &crate::with_every_unit());
    Ok(Decoded {
        action: action_of(instruction.opcode)?,
        unit: match instruction.opcode.unit() {
            _ if claimed > arithmetic_unit() => claimed,
            heddle_isa::Unit::Control => no_unit(),
            heddle_isa::Unit::Memory => memory_unit(),
            _ => arithmetic_unit(),
        },
        pipe: match instruction.opcode.unit() {
            heddle_isa::Unit::Float => Pipe::Float,
            heddle_isa::Unit::Special => Pipe::Special,
            _ if COUNTING_ACTIONS.contains(&action_of(instruction.opcode)?) => Pipe::Special,
            _ => Pipe::Integer,
        },
        operands: Operands {
            dest: register(instruction.dest),
            a,
            b,
            c,
            dest_span: span_of(register(instruction.dest), (spans.dest - 1).to_bits()),
            a_span: span_of(a, a_span),
            b_span: span_of(b, b_span),
            c_span: span_of(c, c_span),
            predicate_dest: bits(predicate(instruction.predicate_dest)),
            guard: condition(instruction.guard),
            predicate_a: condition(instruction.predicate_a),
            predicate_b: condition(instruction.predicate_b),
        },
        modifiers: Modifiers {
            signed: instruction.signed,
            compare: bits(instruction.compare as u64),
            combine_or: instruction.combine == heddle_isa::Combine::Or,
            shift: (instruction.shift | instruction.barrier | instruction.shuffle as u8).to_bits(),
            special: SPECIALS[instruction.special as usize],
            rounding: ROUNDINGS[instruction.rounding as usize],
            flush: instruction.flush,
            saturate: instruction.saturate,
            negate_a: instruction.negate_a,
            negate_c: instruction.negate_c,
            unordered: instruction.unordered,
            constant: instruction.constant,
            weak: instruction.weak,
            span: if is_optional {
                c_span
            } else {
                (instruction.opcode.span() - 1).to_bits()
            },
            a_span,
            b_span: if is_optional { b_span } else { Span::default() },
            brain: instruction.brain,
            factors: FACTORS[instruction.factors as usize],
            shape: bits(instruction.shape as u64),
            integral: instruction.integral,
            atomic: match instruction.opcode {
                opcode if opcode.is_swap() => AtomicOperation::CompareAndSwap,
                _ => ATOMICS[instruction.atomic as usize],
            },
        },
        reads_constant: matches!(instruction.b, Operand::Constant(_)),
        immediate: match instruction.b {
            Operand::Immediate(value) => value.to_bits(),
            Operand::Constant(offset) => (offset / 4).to_bits(),
            Operand::Register(_) => instruction.target.to_bits(),
        },
        reconvergence_pc: match instruction.reconvergence {
            Some(pc) => pc.to_bits(),
            None if is_branch => NO_PC.to_bits(),
            None => Pc::default(),
        },
    })
}

/// Zeroes the fields that mean nothing to `word`, so that the rest can be compared with [`decode`].
pub fn meaningful(mut decoded: Decoded, word: u64) -> Decoded {
    let Some(Instruction { opcode, .. }) = Instruction::decode(word) else {
        let mut illegal = Decoded::default();
        (illegal.action, illegal.unit) = (decoded.action, decoded.unit);
        illegal.operands.guard = decoded.operands.guard;
        return illegal;
    };
    fn keep<T: Default>(field: &mut T, used: bool) {
        if !used {
            *field = T::default();
        }
    }
    keep(&mut decoded.modifiers.signed, opcode.has(Slot::Signed));
    keep(&mut decoded.modifiers.compare, opcode.has(Slot::Compare));
    keep(&mut decoded.modifiers.combine_or, opcode.has(Slot::Combine));
    keep(
        &mut decoded.modifiers.shift,
        [Slot::Shift, Slot::Barrier, Slot::ShuffleMode]
            .iter()
            .any(|&it| opcode.has(it)),
    );
    keep(&mut decoded.modifiers.special, opcode.has(Slot::Special));
    keep(&mut decoded.modifiers.rounding, opcode.has(Slot::Rounding));
    keep(
        &mut decoded.modifiers.constant,
        decoded.unit == memory_unit(),
    );
    keep(&mut decoded.modifiers.brain, opcode.has(Slot::Brain));
    keep(&mut decoded.modifiers.factors, opcode.has(Slot::Factors));
    keep(&mut decoded.modifiers.shape, opcode.has(Slot::Shape));
    keep(&mut decoded.modifiers.integral, opcode.has(Slot::Integral));
    keep(&mut decoded.modifiers.weak, opcode.has(Slot::Weak));
    keep(&mut decoded.modifiers.flush, opcode.has(Slot::Flush));
    keep(&mut decoded.modifiers.saturate, opcode.has(Slot::Saturate));
    keep(&mut decoded.modifiers.negate_a, opcode.has(Slot::NegateA));
    keep(&mut decoded.modifiers.negate_c, opcode.has(Slot::NegateC));
    keep(
        &mut decoded.modifiers.unordered,
        opcode.has(Slot::Unordered),
    );
    keep(&mut decoded.modifiers.atomic, opcode.is_atomic());
    keep(&mut decoded.reconvergence_pc, opcode.has(Slot::Target));
    decoded
}

/// Any legal instruction, on few enough registers that neighbours often depend on each other.
pub fn random_decoded(random: &mut Random) -> Result<Decoded> {
    let wide = Opcode::ALL.iter().copied().filter(|it| it.span() > 1);
    let opcode = random.maybe(10, wide).unwrap_or(common_opcode(random));
    let registers = random.pick(&[6, 6, Register::COUNT]);
    decode(random_word(random, opcode, registers)?)
}

/// One that every core has.
pub fn common_opcode(random: &mut Random) -> Opcode {
    let common = Opcode::ALL.iter().copied();
    random.pick(&Vec::from_iter(common.filter(|it| {
        !it.needs_independent_threads() && !it.unit().is_optional()
    })))
}
