//! What an atomic stores.

use heddle_isa::Atomic;

use super::access::Access;
use super::registers::Cell;
use super::{float, undefined};
use crate::lanes;
use crate::memory::Space;

/// One thread's words of an access, the lowest first. Those past its width are zero.
pub type Cells = [Cell; 4];

fn number(cells: &Cells) -> u128 {
    (cells.iter().rev()).fold(0, |number, cell| number << 32 | u128::from(cell.value))
}

impl Access {
    /// What a lane stores, if it finds these words.
    pub(super) fn modify(&self, lane: usize, found: Cells) -> Cells {
        let span = usize::from(self.opcode.span());
        let source = |first: usize| -> Cells {
            std::array::from_fn(|part| match part < span {
                true => (self.data[first + part].cell(lane)).map(|word| word & self.value_bits()),
                false => Cell::ZERO,
            })
        };
        let operand = source(0);
        if self.data.len() > span {
            return swap(found, source(span), operand);
        } else if self.atomic == Atomic::Exchange {
            return operand;
        }
        let value = self.combine(lane, number(&found) as u64, number(&operand) as u64);
        let sources = [found[0], found[1], operand[0], operand[1]];
        let is_unknown = |part: usize| found[part].unknown | operand[part].unknown != 0;
        let mut result = [Cell::ZERO; _];
        for (part, cell) in result[..span].iter_mut().enumerate() {
            let depends_on_other_word = match self.atomic {
                Atomic::And | Atomic::Or | Atomic::Xor => false,
                Atomic::Add => part == 1,
                _ => true,
            };
            *cell = Cell {
                unknown: undefined::atomic_result(self.atomic, found[part], operand[part])
                    | lanes::all_if(depends_on_other_word && is_unknown(1 - part)),
                ..Cell::from_all_of((value >> (32 * part)) as u32, &sources)
            };
        }
        result
    }

    /// Only as many bits of the result count as the access has.
    fn combine(&self, lane: usize, old: u64, c: u64) -> u64 {
        let signed = |value: &u64| (value << (64 - 8 * self.bytes)) as i64;
        let is_shared = matches!(Space::of(self.addresses[lane]), Space::Shared(_));
        match self.atomic {
            Atomic::Exchange => c,
            Atomic::Add => old.wrapping_add(c),
            Atomic::FloatAdd => float::atomic_add(old as u32, c as u32, !is_shared).into(),
            Atomic::UnsignedMinimum => old.min(c),
            Atomic::SignedMinimum => std::cmp::min_by_key(old, c, signed),
            Atomic::UnsignedMaximum => old.max(c),
            Atomic::SignedMaximum => std::cmp::max_by_key(old, c, signed),
            Atomic::And => old & c,
            Atomic::Or => old | c,
            Atomic::Xor => old ^ c,
            Atomic::Increment if old >= c => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > c => c,
            Atomic::Decrement => old - 1,
        }
    }
}

fn swap(found: Cells, expected: Cells, operand: Cells) -> Cells {
    let new = match number(&found) == number(&expected) {
        true => operand,
        false => found,
    };
    let compared = [found, expected];
    match compared.as_flattened().iter().any(|cell| cell.unknown != 0) {
        false => new,
        true => new.map(|cell| Cell::from_all_of(cell.value, compared.as_flattened())),
    }
}
