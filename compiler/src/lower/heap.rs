//! `malloc` and `free`, on the bitmap that [`heddle_isa::heap`] lays out.
//!
//! A thread claims its granules with `atom.or`, a word of the bitmap at a time. If one was taken, it gives
//! back the rest and tries further on. No thread waits for another, so this works on a SIMT stack too.

use heddle_isa::heap::{self, BITMAP, CURSOR, GRANULE_BYTES, GRANULES, PREFIX_BYTES, START};
use heddle_isa::{Atomic, Compare, Opcode};

use super::atomic;
use super::builder::Builder;
use super::call::Call;
use super::context::Context;
use super::log::store;
use super::number::{Number, Numbers};
use crate::error::{Error, Result};
use crate::ir::{Class, Operand};

/// With C++'s `new` and `delete`, for objects and for arrays.
pub(super) const FUNCTIONS: [&str; 8] = [
    "malloc", "_Znwm", "_Znam", "free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm",
];

pub(super) fn call(context: &Context, call: &Call) -> Result<()> {
    let (word, function) = (context.word, call.function);
    let heap = Heap {
        word,
        address: (context.storage).reserved(heap::NAME, BITMAP, context.instruction.span())?,
    };
    let (name, argument) = (function.name, call.arguments.first());
    let argument = argument.map(|it| it.read(context, 0, it.elements(&function.parameters[0]).0));
    match (
        FUNCTIONS[..3].contains(&name.text),
        argument.transpose()?,
        &call.results[..],
    ) {
        (true, Some(size), [result]) => {
            let found = word.temporary(Class::Word, Operand::ZERO);
            word.when(context.guard, || {
                found.set(heap.allocate(Number::from_words(&size)))
            });
            let high = word.select(word.is_zero(found.get()), 0, context.storage.high_word);
            let ty = result.elements(&function.results[0]).0;
            result.write(
                context,
                0,
                ty,
                &[found.get(), high][..ty.bits.div_ceil(32).min(2) as usize],
            )
        }
        (false, Some(pointer), []) => {
            word.when(word.both(context.guard, !word.is_zero(pointer[0])), || {
                heap.free(pointer[0])
            });
            Ok(())
        }
        _ => Err(Error::at(
            name.span,
            format!("`{}` is not declared as CUDA declares it", name.text),
        )),
    }
}

#[derive(Clone, Copy)]
struct Heap<'b> {
    word: &'b Builder,
    address: Operand,
}

impl Heap<'_> {
    fn load(self, base: Operand, offset: u32) -> Operand {
        self.word
            .load(Opcode::Load32.into(), [base, offset.into()], Operand::TRUE)[0]
    }

    fn is_below(self, a: Operand, b: Operand) -> Operand {
        self.word.compare(Compare::Less, false, a, b)
    }

    /// Applies an atomic to the word of the bitmap that has granule `at`.
    fn change(self, operation: Atomic, at: Operand, bits: Operand) -> Operand {
        let word = self.word;
        let address = word.add(
            self.address,
            word.shift_left(word.shift_right(at, 5, false), 2),
        );
        word.word(atomic::operation(operation), [address, BITMAP.into(), bits])
    }

    /// The granules from `at` up to `end` that are in one word: their bits, and the granule after them.
    fn piece(self, at: Operand, end: Operand) -> (Operand, Operand) {
        let word = self.word;
        let next = word.minimum(word.add(word.or(at, 31), 1), end);
        let ones = word.subtract(word.shift_left(1, word.subtract(next, at)), 1);
        (word.shift_left(ones, word.and(at, 31)), next)
    }

    fn release(self, first: Operand, end: Operand) {
        let (word, at) = (self.word, self.word.temporary(Class::Word, first));
        word.repeat(|| {
            let (bits, next) = self.piece(at.get(), end);
            self.change(Atomic::And, at.get(), word.xor(bits, Operand::ONES));
            at.set(next);
            self.is_below(next, end)
        });
    }

    /// Claims the granules from `first` up to `end`, and gives 0. Or else claims none, and gives the
    /// granule after one that was taken.
    fn claim(self, first: Operand, end: Operand) -> Operand {
        let word = self.word;
        let (at, obstacle) = (
            word.temporary(Class::Word, first),
            word.temporary(Class::Word, Operand::ZERO),
        );
        word.repeat(|| {
            let (bits, next) = self.piece(at.get(), end);
            let taken = word.and(self.change(Atomic::Or, at.get(), bits), bits);
            word.when(!word.is_zero(taken), || {
                self.change(
                    Atomic::And,
                    at.get(),
                    word.xor(word.xor(bits, taken), Operand::ONES),
                );
                self.release(first, at.get());
                let word_end = word.add(word.or(at.get(), 31), 1);
                obstacle.set(word.subtract(word_end, word.unary(Opcode::LeadingZeros, taken)));
            });
            at.set(next);
            word.both(word.is_zero(taken), self.is_below(next, end))
        });
        obstacle.get()
    }

    /// Looks from the cursor to the end of the heap, and then from its start. Gives 0 if there is no room.
    fn allocate(self, size: Number) -> Operand {
        let (word, number) = (self.word, Numbers(self.word));
        let granules = self.load(self.address, GRANULES);
        let most = size.like(i32::MAX as u64);
        let size = number.extreme(Opcode::Minimum, false, size, most).low;
        let count = word.shift_right(
            word.add(size, PREFIX_BYTES + GRANULE_BYTES - 1),
            GRANULE_BYTES.ilog2(),
            false,
        );
        let cursor = word.word(
            atomic::operation(Atomic::Add),
            [self.address, CURSOR.into(), count],
        );
        let first = word.temporary(
            Class::Word,
            number.divide(cursor.into(), granules.into(), false).1.low,
        );
        let (passes, found) = (
            word.temporary(Class::Word, Operand::ZERO),
            word.temporary(Class::Word, Operand::ZERO),
        );
        word.repeat(|| {
            let (start, end) = (first.get(), word.add(first.get(), count));
            let fits = !self.is_below(granules, end);
            passes.set_if(!fits, word.add(passes.get(), 1));
            first.set(Operand::ZERO);
            word.when(fits, || {
                first.set(self.claim(start, end));
                let block = word.add(
                    self.load(self.address, START),
                    word.shift_left(start, GRANULE_BYTES.ilog2()),
                );
                found.set_if(word.is_zero(first.get()), word.add(block, PREFIX_BYTES));
            });
            word.both(
                word.is_zero(found.get()),
                self.is_below(passes.get(), 2.into()),
            )
        });
        word.effect(Opcode::Fence, Operand::TRUE);
        word.when(!word.is_zero(found.get()), || {
            store(word, found.get(), PREFIX_BYTES.wrapping_neg(), count)
        });
        found.get()
    }

    fn free(self, pointer: Operand) {
        let word = self.word;
        let count = self.load(pointer, PREFIX_BYTES.wrapping_neg());
        let first = word.shift_right(
            word.subtract(pointer, self.load(self.address, START)),
            GRANULE_BYTES.ilog2(),
            false,
        );
        word.effect(Opcode::Fence, Operand::TRUE);
        self.release(first, word.add(first, count));
    }
}
