//! The product that the machine's `mma` forms: on a tensor core, or else with shuffles and integers.
//!
//! The sequence follows the instruction's definition, so the two agree to the bit.

use std::array;

use heddle_isa::abi::CANONICAL_NAN;
use heddle_isa::{Compare, Factors, Opcode, Rounding, Special, Unit};

use crate::ir::{Class, Operand, Operation};
use crate::lower::builder::Builder;
use crate::lower::float::single::{Singles, constant};

/// The bits that each term of a sum keeps below the largest exponent.
const KEPT_BITS: u32 = 24;

/// The exponent of a zero. Even its product with the greatest number is below the least.
const ZERO_EXPONENT: i32 = -1024;

/// A thread's place in its warp, as the matrix instructions see it.
#[derive(Clone, Copy)]
pub(super) struct Seat<'b> {
    pub word: &'b Builder,
    /// Its lane divided by four, and the remainder.
    pub group: Operand,
    pub member: Operand,
}

/// A float, taken apart.
#[derive(Clone, Copy)]
struct Element {
    /// With its leading one at bit 12, or at bit 24 for an addend.
    significand: Operand,
    exponent: Operand,
    /// 1 or -1.
    sign: Operand,
    /// A float that is 0, 1, an infinity or a NaN as it is, with its sign.
    class: Operand,
}

impl<'b> Seat<'b> {
    pub fn new(word: &'b Builder) -> Self {
        let lane = word.special(Special::Lane);
        Self {
            word,
            group: word.shift_right(lane, 2, false),
            member: word.and(lane, 3),
        }
    }

    /// `value` in thread `member` of `group`.
    pub fn fetch(self, value: Operand, group: Operand, member: impl Into<Operand>) -> Operand {
        let word = self.word;
        word.binary(
            Opcode::Shuffle,
            value,
            word.add(word.shift_left(group, 2), member),
        )
    }

    /// One of the two columns of the result that it holds.
    pub fn column(self, index: u32) -> Operand {
        self.word.add(self.word.shift_left(self.member, 1), index)
    }

    /// Adds the product of 16 rows and 8 columns, each of four words, to `c`.
    pub fn block(
        self,
        factors: Factors,
        a: [Operand; 2],
        b: Operand,
        c: [Operand; 4],
    ) -> [Operand; 4] {
        let word = self.word;
        if word.has(Unit::Tensor) {
            let operation = Operation {
                factors,
                ..Opcode::MatrixMultiplyAdd.into()
            };
            let d = word.runs(operation, [&a, &[b], &c], Operand::TRUE);
            return array::from_fn(|index| d[index]);
        }
        let Some(signs) = factors.signs() else {
            return self.float_block(factors, a, b, c);
        };
        let sums = c.map(|it| word.temporary(Class::Word, it));
        self.for_each_word(a, b, |rows, columns| {
            for start in (0..32).step_by(8) {
                let [x, y] = [(rows, signs[0]), (columns, signs[1])]
                    .map(|(words, signed)| words.map(|it| word.field(it, start, 8, signed)));
                for (index, sum) in sums.iter().enumerate() {
                    sum.set(word.add(word.multiply(x[index / 2], y[index % 2]), sum.get()));
                }
            }
        });
        sums.map(|it| it.get())
    }

    /// A loop that gives `body` each word of the thread's two rows and two columns.
    fn for_each_word(
        self,
        a: [Operand; 2],
        b: Operand,
        body: impl FnOnce([Operand; 2], [Operand; 2]),
    ) {
        let (word, index) = (self.word, self.word.temporary(Class::Word, Operand::ZERO));
        word.repeat(|| {
            word.stay_rolled();
            let rows = a.map(|it| self.fetch(it, self.group, index.get()));
            body(
                rows,
                [0, 1].map(|column| self.fetch(b, self.column(column), index.get())),
            );
            index.set(word.add(index.get(), 1));
            word.compare(Compare::Less, false, index.get(), 4)
        });
    }

    /// `bits` has the number's sign at bit 31. Its significand gets `point` bits below its leading one.
    fn element(
        self,
        bits: Operand,
        [exponent_bits, fraction_bits]: [u32; 2],
        point: u32,
    ) -> Element {
        let word = self.word;
        let field = word.field(bits, 31 - exponent_bits, exponent_bits, false);
        let fraction = word.field(
            bits,
            31 - exponent_bits - fraction_bits,
            fraction_bits,
            false,
        );
        let significand = word.add(
            word.shift_left(word.minimum(field, 1), fraction_bits),
            fraction,
        );
        let is_zero = word.is_zero(significand);
        let exponent = word.subtract(word.maximum(field, 1), (1 << (exponent_bits - 1)) - 1);
        let is_special = word.compare(Compare::Equal, false, field, (1 << exponent_bits) - 1);
        let finite = word.select(is_zero, 0, constant(1.0));
        let class = word.select(
            is_special,
            word.or(fraction, constant(f32::INFINITY)),
            finite,
        );
        Element {
            significand: word.shift_left(significand, point - fraction_bits),
            exponent: word.select(is_zero, ZERO_EXPONENT as u32, exponent),
            sign: word.or(word.sign(bits), 1),
            class: word.or(class, word.and(bits, 1 << 31)),
        }
    }

    /// One loop finds each sum's largest exponent, and a second adds up its terms.
    fn float_block(
        self,
        factors: Factors,
        a: [Operand; 2],
        b: Operand,
        c: [Operand; 4],
    ) -> [Operand; 4] {
        let (word, singles) = (self.word, Singles::new(self.word));
        let (format, shifts): (_, &[u32]) = match factors {
            Factors::Half => ([5, 10], &[16, 0]),
            Factors::Brain => ([8, 7], &[16, 0]),
            _ => ([8, 10], &[0]),
        };
        let each_product = |term: &dyn Fn(usize, Element, Element)| {
            self.for_each_word(a, b, |rows, columns| {
                for &shift in shifts {
                    let [x, y] = [rows, columns].map(|words| {
                        words.map(|it| {
                            self.element(word.shift_left(it, shift), format, KEPT_BITS / 2)
                        })
                    });
                    (0..4).for_each(|index| term(index, x[index / 2], y[index % 2]));
                }
            });
        };
        let c = c.map(|it| self.element(it, [8, 23], KEPT_BITS));
        let largest = c.map(|it| word.temporary(Class::Word, it.exponent));
        let classes = c.map(|it| word.temporary(Class::Word, it.class));
        each_product(&|index, x, y| {
            largest[index]
                .set(word.maximum(largest[index].get(), word.add(x.exponent, y.exponent)));
            classes[index].set(singles.multiply_add(x.class, y.class, classes[index].get()));
        });
        let cut = |index: usize, magnitude, exponent| {
            word.shift_right(
                magnitude,
                word.subtract(largest[index].get(), exponent),
                false,
            )
        };
        let sums: [_; 4] = array::from_fn(|index| {
            let Element {
                significand,
                exponent,
                sign,
                ..
            } = c[index];
            word.temporary(
                Class::Word,
                word.multiply(cut(index, significand, exponent), sign),
            )
        });
        each_product(&|index, x, y| {
            let magnitude = cut(
                index,
                word.multiply(x.significand, y.significand),
                word.add(x.exponent, y.exponent),
            );
            sums[index].set(word.add(
                word.multiply(magnitude, word.multiply(x.sign, y.sign)),
                sums[index].get(),
            ));
        });
        array::from_fn(|index| {
            let class = classes[index].get();
            let is_finite = singles.holds(
                singles.absolute(class),
                Compare::Less,
                constant(f32::INFINITY),
            );
            let special = word.select(singles.is_nan(class), CANONICAL_NAN, class);
            word.select(
                is_finite,
                self.pack(sums[index].get(), largest[index].get()),
                special,
            )
        })
    }

    /// `sum * 2^(largest - KEPT_BITS)` as an f32, rounded towards zero. If it is too large it is infinite.
    fn pack(self, sum: Operand, largest: Operand) -> Operand {
        let word = self.word;
        let float = Singles::new(word)
            .rounded(Rounding::Zero)
            .integer_to_float(sum.into(), true);
        let field = word.add(
            word.field(float, 23, 8, false),
            word.subtract(largest, KEPT_BITS),
        );
        let significand = word.or(word.and(float, (1 << 23) - 1), 1 << 23);
        let subnormal =
            word.shift_right(significand, word.maximum(word.subtract(1, field), 0), false);
        let steps = word.subtract(word.minimum(word.maximum(field, 1), 255), 1);
        let magnitude = word.add(word.shift_left(steps, 23), subnormal);
        let magnitude = word.minimum(magnitude, f32::INFINITY.to_bits());
        word.select(
            word.is_zero(sum),
            0,
            word.or(magnitude, word.and(sum, 1 << 31)),
        )
    }
}
