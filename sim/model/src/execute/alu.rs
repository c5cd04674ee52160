//! What each thread works out by itself, as [`Opcode`] defines it, for a whole warp at a time.

use heddle_isa::{Combine, Compare, Instruction, Opcode, Unit};

use super::float;
use super::sources::Sources;
use crate::lanes::{self, Words};

/// What the instruction writes to `d`.
#[inline(always)]
pub(super) fn register_result(instruction: &Instruction, s: &Sources) -> Words {
    let shift = instruction.shift;
    let high_signed = |a: u32, b: u32| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32;
    let high_unsigned = |a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32;
    let pair = |a: u32, c: u32| u64::from(c) << 32 | u64::from(a);
    match (instruction.opcode, instruction.signed) {
        (Opcode::Move, _) => *s.b,
        (Opcode::Select, _) => s.map_with_pb(|a, b, pb| if pb { a } else { b }),
        (Opcode::Add, _) => s.map(|a, b, _| a.wrapping_add(b)),
        (Opcode::Subtract, _) => s.map(|a, b, _| a.wrapping_sub(b)),
        (Opcode::ReverseSubtract, _) => s.map(|a, b, _| b.wrapping_sub(a)),
        (Opcode::AddCarry, _) => {
            s.map_with_pb(|a, b, pb| a.wrapping_add(b).wrapping_add(pb.into()))
        }
        (Opcode::SubtractBorrow, _) => {
            s.map_with_pb(|a, b, pb| a.wrapping_sub(b).wrapping_sub(pb.into()))
        }
        (Opcode::ShiftAdd, _) => s.map(|a, b, _| (a << shift).wrapping_add(b)),
        (Opcode::Multiply, _) => s.map(|a, b, _| a.wrapping_mul(b)),
        (Opcode::MultiplyAdd, _) => s.map(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        // `mul.hi` has `rz` as its `c`.
        (Opcode::MultiplyHigh | Opcode::MultiplyHighAdd, true) => {
            s.map(|a, b, c| high_signed(a, b).wrapping_add(c))
        }
        (Opcode::MultiplyHigh | Opcode::MultiplyHighAdd, false) => {
            s.map(|a, b, c| high_unsigned(a, b).wrapping_add(c))
        }
        (Opcode::Minimum, true) => s.map(|a, b, _| (a as i32).min(b as i32) as u32),
        (Opcode::Minimum, false) => s.map(|a, b, _| a.min(b)),
        (Opcode::Maximum, true) => s.map(|a, b, _| (a as i32).max(b as i32) as u32),
        (Opcode::Maximum, false) => s.map(|a, b, _| a.max(b)),
        (Opcode::And, _) => s.map(|a, b, _| a & b),
        (Opcode::Or, _) => s.map(|a, b, _| a | b),
        (Opcode::Xor, _) => s.map(|a, b, _| a ^ b),
        (Opcode::ShiftLeft, _) => s.map(|a, b, _| a.unbounded_shl(b)),
        (Opcode::ShiftRight, true) => s.map(|a, b, _| (a as i32).unbounded_shr(b) as u32),
        (Opcode::ShiftRight, false) => s.map(|a, b, _| a.unbounded_shr(b)),
        (Opcode::FunnelLeft, _) => s.map(|a, b, c| (pair(a, c) << b.min(32) >> 32) as u32),
        (Opcode::FunnelRight, _) => s.map(|a, b, c| (pair(a, c) >> b.min(32)) as u32),
        (Opcode::PopulationCount, _) => s.map(|a, _, _| a.count_ones()),
        (Opcode::LeadingZeros, _) => s.map(|a, _, _| a.leading_zeros()),
        (Opcode::BitReverse, _) => s.map(|a, _, _| a.reverse_bits()),
        (opcode, _) if opcode.unit() == Unit::Half => super::units::half_result(instruction, s),
        (opcode, _) if matches!(opcode.unit(), Unit::Float | Unit::Special) => {
            float::register_result(instruction, s)
        }
        (opcode, _) => unreachable!("the model has no register result for {opcode:?}"),
    }
}

/// What the instruction writes to `pd`.
pub(super) fn predicate_result(instruction: &Instruction, s: &Sources) -> u32 {
    match instruction.opcode {
        Opcode::AddCarry => lanes::mask_of(|i| s.a[i].carrying_add(s.b[i], s.pb(i)).1),
        Opcode::SubtractBorrow => lanes::mask_of(|i| s.a[i].borrowing_sub(s.b[i], s.pb(i)).1),
        Opcode::SetPredicate | Opcode::FloatSetPredicate => match instruction.combine {
            Combine::And => comparison(instruction, s) & s.predicate_b,
            Combine::Or => comparison(instruction, s) | s.predicate_b,
        },
        Opcode::PredicateAnd => s.predicate_a & s.predicate_b,
        Opcode::PredicateOr => s.predicate_a | s.predicate_b,
        Opcode::PredicateXor => s.predicate_a ^ s.predicate_b,
        opcode => unreachable!("the model has no predicate result for {opcode:?}"),
    }
}

/// The lanes in which the comparison of `setp` or `fsetp` holds.
pub(super) fn comparison(instruction: &Instruction, s: &Sources) -> u32 {
    if instruction.opcode == Opcode::FloatSetPredicate {
        return float::comparison(instruction, s);
    }
    // Flipping the top bits puts signed numbers in the order of unsigned ones.
    let flip = u32::from(instruction.signed) << 31;
    let less = || s.test(move |a, b| a ^ flip < b ^ flip);
    let greater = || s.test(move |a, b| a ^ flip > b ^ flip);
    let equal = || s.test(|a, b| a == b);
    match instruction.compare {
        Compare::Never => 0,
        Compare::Less => less(),
        Compare::Equal => equal(),
        Compare::LessOrEqual => !greater(),
        Compare::Greater => greater(),
        Compare::NotEqual => !equal(),
        Compare::GreaterOrEqual => !less(),
        Compare::Always => u32::MAX,
    }
}

#[cfg(test)]
mod tests {
    use heddle_isa::{Rounding, Slot};

    use super::*;

    /// Zeros, subnormals, ties, the ends of each range, NaNs with payloads, and shifts around 32.
    const CORNERS: [u32; 16] = [
        0,
        1,
        31,
        32,
        33,
        0x007f_ffff,
        0x0080_0000,
        0x3380_0000,
        0x3f00_0000,
        0x3f80_0001,
        0x4020_0000,
        0x4f00_0000,
        0x7f7f_ffff,
        0x7f80_0000,
        0x7f80_0001,
        0x7fff_ffff,
    ];

    #[test]
    fn results_do_not_depend_on_the_processors_vector_instructions() {
        use Opcode::*;

        let mut random = fastrand::Rng::with_seed(1);
        for &opcode in Opcode::ALL {
            let is_the_warps = matches!(
                opcode,
                ReadSpecial
                    | ClockLow
                    | ClockHigh
                    | Core
                    | Cores
                    | Ballot
                    | VoteAny
                    | VoteAll
                    | Tally
                    | Synchronize
                    | Peek
            );
            if is_the_warps
                || !matches!(
                    opcode.unit(),
                    Unit::Integer | Unit::Float | Unit::Special | Unit::Half
                )
            {
                continue;
            }
            for _ in 0..200 {
                let mut instruction = Instruction::new(opcode);
                instruction.signed = random.bool();
                instruction.compare = *random.choice(Compare::ALL).unwrap();
                instruction.rounding = *random.choice(Rounding::ALL).unwrap();
                instruction.flush = random.bool();
                instruction.saturate = random.bool();
                let mut word = |_| match random.bool() {
                    true => random.u32(..),
                    false => random.choice(CORNERS).unwrap() | random.u32(..2) << 31,
                };
                let [a, b, c] = &[(); 3].map(|()| std::array::from_fn(&mut word));
                let s = Sources {
                    a,
                    b,
                    c,
                    predicate_a: random.u32(..),
                    predicate_b: random.u32(..),
                    execute: u32::MAX,
                };
                let [baseline, best] = [true, false].map(|is_baseline| {
                    lanes::BASELINE_ONLY.set(is_baseline);
                    let d = (opcode.has(Slot::Dest)).then(|| register_result(&instruction, &s));
                    let pd = (opcode.has(Slot::PredicateDest))
                        .then(|| predicate_result(&instruction, &s));
                    (d, pd)
                });
                assert_eq!(baseline, best, "{instruction:?}");
            }
        }
    }
}
