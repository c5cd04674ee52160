//! The instructions of the optional units.

mod double;
mod exact;
mod half;
mod matrix;
mod texture;

use std::array;

use heddle_isa::{Instruction, Operand};

pub(super) use self::half::register_result as half_result;
pub use self::texture::Fetch;
use super::Warp;
use super::registers::{Cell, Flags, Vector};
use crate::lanes::{self, LANES};

/// The words of one thread's `a`, `b` and `c`. Those beyond an operand's span are zero.
type Runs = [[Cell; 4]; 3];

impl Warp {
    fn runs(&self, instruction: &Instruction, lane: usize) -> Runs {
        let (firsts, spans) = (instruction.sources(), instruction.opcode.spans());
        let word = |source: usize, part| match instruction.b {
            _ if part >= spans.sources[source] => Cell::ZERO,
            Operand::Immediate(_) | Operand::Constant(_) if source == 1 => self.b().cell(lane),
            _ => self.registers.get(firsts[source].nth(part)).cell(lane),
        };
        array::from_fn(|source| array::from_fn(|part| word(source, part as u8)))
    }

    /// Writes a run of registers, with the words that `results` has for each thread.
    fn write_run(
        &mut self,
        instruction: &Instruction,
        executes: Flags,
        results: &[[Cell; 4]; LANES],
    ) {
        for (part, dest) in instruction.writes().enumerate() {
            let mut vector = Vector::known([0; LANES]);
            vector.set_each(executes.values, |lane| results[lane][part]);
            self.registers.write(dest, executes, &vector);
        }
    }

    /// Executes an instruction of the FP64 unit.
    pub(super) fn compute_doubles(&mut self, instruction: &Instruction, executes: Flags) {
        let mut results = [[Cell::ZERO; 4]; LANES];
        for lane in lanes::each(executes.values) {
            let pairs = self
                .runs(instruction, lane)
                .map(|[low, high, ..]| [low, high]);
            let [a, b, c] =
                pairs.map(|[low, high]| u64::from(high.value) << 32 | u64::from(low.value));
            let result = double::result(instruction, a, b, c);
            for (part, cell) in results[lane][..2].iter_mut().enumerate() {
                *cell = Cell::from_all_of((result >> (32 * part)) as u32, pairs.as_flattened());
            }
        }
        self.write_run(instruction, executes, &results);
    }

    /// Executes `mma`. A thread that does not counts as holding zeros.
    pub(super) fn multiply_matrices(&mut self, instruction: &Instruction, executes: Flags) {
        let a: [&Vector; 2] =
            array::from_fn(|part| self.registers.get(instruction.a.nth(part as u8)));
        let c: [&Vector; 4] =
            array::from_fn(|part| self.registers.get(instruction.c.nth(part as u8)));
        let given = |it: &Vector| {
            lanes::words(|lane| it.values[lane] & lanes::all_if(lanes::has(executes.values, lane)))
        };
        let values = matrix::multiply_add(
            instruction.factors,
            &a.map(given),
            &given(self.b()),
            &c.map(given),
        );
        let mut results = values.map(Vector::known);

        let doubtful = |it: &Vector| it.undefined_lanes() & executes.values | executes.unknown;
        let sources = || a.into_iter().chain([self.b()]).chain(c);
        if sources().any(|it| doubtful(it) != 0) {
            let timed = sources().any(|it| it.timed_lanes() != 0) || executes.timed != 0;
            let is_unknown = matrix::each_result(|row, column, [part, thread]| {
                let quads =
                    doubtful(a[row / 8]) >> (row % 8 * 4) | doubtful(self.b()) >> (column * 4);
                quads & 0xf != 0 || lanes::has(doubtful(c[part]), thread)
            });
            for (vector, (values, is_unknown)) in
                results.iter_mut().zip(values.iter().zip(is_unknown))
            {
                vector.set_each(u32::MAX, |lane| Cell {
                    value: values[lane],
                    unknown: lanes::all_if(is_unknown[lane]),
                    timed,
                });
            }
        }
        for (dest, vector) in instruction.writes().zip(&results) {
            self.registers.write(dest, executes, vector);
        }
    }
}
