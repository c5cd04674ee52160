//! Which bits of a result depend on bits that the model cannot know.
//!
//! Beside each value goes a word of its *unknown* bits. A rule here may call a bit unknown that is
//! not, but never the reverse: lockstep compares every bit that is left.

use std::array;

use heddle_isa::{Atomic, Combine, Compare, Instruction, Opcode, Operand, Unit};

use super::alu;
use super::registers::Cell;
use super::sources::Sources;
use crate::lanes::{self, LANES, Words};

/// A value and its unknown bits.
type Partial = (u32, u32);

/// A known zero on either side settles a bit.
pub(super) fn and((a, unknown_a): Partial, (b, unknown_b): Partial) -> u32 {
    (unknown_a | unknown_b) & (a | unknown_a) & (b | unknown_b)
}

fn or((a, unknown_a): Partial, (b, unknown_b): Partial) -> u32 {
    and((!a, unknown_a), (!b, unknown_b))
}

/// An unknown bit can carry into every bit above it.
fn carried(unknown: u32) -> u32 {
    unknown | unknown.wrapping_neg()
}

fn all_if_any(unknown: u32) -> u32 {
    lanes::all_if(unknown != 0)
}

fn reads_one_register_twice(instruction: &Instruction) -> bool {
    instruction.b == Operand::Register(instruction.a)
}

/// The unknown bits of `d`, from the sources' values and their unknown bits.
pub(super) fn register_result(instruction: &Instruction, s: &Sources, unknown: &Sources) -> Words {
    use Opcode::*;

    // Shifts and reversals move unknown bits just as they move values.
    let moves = matches!(
        instruction.opcode,
        ShiftLeft | ShiftRight | FunnelLeft | FunnelRight | BitReverse
    );
    let moved = match moves {
        true => alu::register_result(instruction, &Sources { b: s.b, ..*unknown }),
        false => [0; LANES],
    };
    array::from_fn(|lane| {
        let (a, b) = ((s.a[lane], unknown.a[lane]), (s.b[lane], unknown.b[lane]));
        let (either, c) = (a.1 | b.1, unknown.c[lane]);
        let pb = lanes::has(unknown.predicate_b, lane);
        let product = if a == (0, 0) || b == (0, 0) {
            0
        } else {
            either
        };
        match instruction.opcode {
            Move => b.1,
            Select if pb => either | (a.0 ^ b.0),
            Select if lanes::has(s.predicate_b, lane) => a.1,
            Select => b.1,
            Subtract | ReverseSubtract | Xor if reads_one_register_twice(instruction) => 0,
            Add | Subtract | ReverseSubtract | AddCarry | SubtractBorrow => {
                carried(either | u32::from(pb))
            }
            ShiftAdd => carried(a.1 << instruction.shift | b.1),
            Multiply | MultiplyAdd => carried(product | c),
            MultiplyHigh | MultiplyHighAdd => all_if_any(product) | carried(c),
            And => and(a, b),
            Or => or(a, b),
            Xor => either,
            // A lone half leaves the other half of its register unwritten.
            HalfToFloat => all_if_any(a.1 & 0xffff),
            FloatToHalf => all_if_any(a.1) >> 16 | all_if_any(b.1) << 16,
            opcode if opcode.unit() == Unit::Half => {
                all_if_any((either | c) & 0xffff) >> 16 | all_if_any((either | c) >> 16) << 16
            }
            _ if moves => moved[lane] | all_if_any(b.1),
            _ => all_if_any(either | c),
        }
    })
}

/// The lanes in which `pd` is unknown.
pub(super) fn predicate_result(instruction: &Instruction, s: &Sources, unknown: &Sources) -> u32 {
    let operands = lanes::mask_of(|lane| unknown.a[lane] | unknown.b[lane] != 0);
    let pa = (s.predicate_a, unknown.predicate_a);
    let pb = (s.predicate_b, unknown.predicate_b);
    match instruction.opcode {
        opcode @ (Opcode::SetPredicate | Opcode::FloatSetPredicate) => {
            // A float may be NaN, which neither equals itself nor passes `always`.
            let settled = opcode == Opcode::SetPredicate
                && (matches!(instruction.compare, Compare::Never | Compare::Always)
                    || reads_one_register_twice(instruction));
            let outcome = alu::comparison(instruction, s);
            let outcome = (outcome, if settled { 0 } else { operands });
            match instruction.combine {
                Combine::And => and(outcome, pb),
                Combine::Or => or(outcome, pb),
            }
        }
        Opcode::PredicateAnd => and(pa, pb),
        Opcode::PredicateOr => or(pa, pb),
        Opcode::PredicateXor
            if instruction.predicate_a.predicate == instruction.predicate_b.predicate =>
        {
            0
        }
        _ => operands | pa.1 | pb.1,
    }
}

/// The unknown bits of the word that an atomic stores.
pub(super) fn atomic_result(atomic: Atomic, old: Cell, operand: Cell) -> u32 {
    let (a, b) = ((old.value, old.unknown), (operand.value, operand.unknown));
    match atomic {
        Atomic::Add => carried(a.1 | b.1),
        Atomic::And => and(a, b),
        Atomic::Or => or(a, b),
        Atomic::Xor => a.1 | b.1,
        _ => all_if_any(a.1 | b.1),
    }
}
