//! What the machine's `tex` does, on a texture unit or else with loads. The two agree to the bit.

use std::array;

use heddle_isa::texture::{self as field, Addressing, MAX_SIZE, WEIGHT_BITS};
use heddle_isa::{Compare, Opcode, Rounding, Shape, Unit};

use super::descriptor::Descriptor;
use crate::ir::{Class, Operand, Operation};
use crate::lower::builder::Builder;
use crate::lower::float::Floats;
use crate::lower::float::single::{Singles, constant, power_of_two};
use crate::lower::flow::Temporary;
use crate::lower::number::{Number, Numbers};

/// A weight of 1.
const WHOLE: u32 = 1 << WEIGHT_BITS;

/// The bits below the point of a normalised coordinate, and of a position in texels.
const NORMAL_POINT: u32 = 30;
const POSITION_POINT: u32 = WEIGHT_BITS + 1;

/// The operands of a `tex`.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub handle: Operand,
    pub shape: Shape,
    pub is_integer: bool,
    pub coordinates: [Operand; 3],
}

/// The texels on either side of a coordinate, and the weight of the second. A negative one is the border.
#[derive(Clone, Copy)]
pub(super) struct Neighbours {
    pub places: [Operand; 2],
    weight: Operand,
}

impl Sample {
    /// The four results, for the threads whose guard holds.
    pub fn read(self, word: &Builder, guard: Operand) -> Vec<Operand> {
        let [x, y, z] = self.coordinates;
        if word.has(Unit::Texture) {
            let operation = Operation {
                shape: self.shape,
                integral: self.is_integer,
                ..Opcode::Texture.into()
            };
            return word.runs(operation, [&[x], &[self.handle], &[y, z]], guard);
        }
        let results = [Operand::ZERO; 4].map(|it| word.temporary(Class::Word, it));
        word.when(guard, || {
            let texture = Descriptor::load(word, self.handle);
            let filters = if self.is_integer {
                Operand::FALSE
            } else {
                texture.is(field::LINEAR)
            };
            let axes = self.neighbours(texture, filters);
            if self.is_integer {
                let address = texture.texel(axes.map(|it| it.places[0]));
                (0..)
                    .zip(results)
                    .for_each(|(index, it)| it.set(texture.channel(address, index)));
            } else {
                filter(texture, axes, filters, results);
            }
        });
        results.iter().map(|it| it.get()).collect()
    }

    pub fn neighbours(self, texture: Descriptor, filters: Operand) -> [Neighbours; 3] {
        array::from_fn(|axis| {
            if axis <= self.shape as usize {
                return self.along(texture, axis, filters);
            }
            let layer = texture.word.binary(
                Opcode::Minimum,
                self.coordinates[axis],
                texture.get(field::LAST[axis]),
            );
            Neighbours {
                places: [layer; 2],
                weight: Operand::ZERO,
            }
        })
    }

    fn along(self, texture: Descriptor, axis: usize, filters: Operand) -> Neighbours {
        let (word, singles) = (texture.word, Singles::new(texture.word));
        let (x, last) = (self.coordinates[axis], texture.get(field::LAST[axis]));
        let is = |mode: Addressing| {
            word.compare(
                Compare::Equal,
                false,
                texture.get(field::ADDRESSING[axis]),
                mode as u32,
            )
        };
        let is_normalised = if self.is_integer {
            Operand::FALSE
        } else {
            texture.is(field::NORMALISED)
        };
        let wraps = word.both(is_normalised, is(Addressing::Wrap));
        let (mut first, mut weight) = (x, Operand::ZERO);
        if !self.is_integer {
            let fixed = |x, point: u32| {
                let floor = Operation {
                    rounding: Rounding::Down,
                    ..Opcode::FloatToSigned.into()
                };
                word.binary(floor, singles.multiply(x, power_of_two(point as i32)), 0)
            };
            let turns = singles
                .rounded(Rounding::Zero)
                .round_to_integral(singles.multiply(x, constant(0.5)));
            let repeated = word.and(
                fixed(singles.residual(turns, constant(2.0), x), NORMAL_POINT),
                i32::MAX as u32,
            );
            let mirrored = word.binary(
                Opcode::Minimum,
                repeated,
                word.subtract(2 << NORMAL_POINT, repeated),
            );
            let normal = word.select(is(Addressing::Mirror), mirrored, fixed(x, NORMAL_POINT));
            let normal = word.select(wraps, word.and(repeated, (1 << NORMAL_POINT) - 1), normal);
            let scaled =
                Numbers(word).product(normal, word.add(word.and(last, MAX_SIZE - 1), 1), true);
            let scaled = word.word(
                Opcode::FunnelRight,
                [
                    scaled.low,
                    (NORMAL_POINT - POSITION_POINT).into(),
                    scaled.top(),
                ],
            );
            let position = word.select(is_normalised, scaled, fixed(x, POSITION_POINT));

            // A texel's centre is half way along it.
            let halved = word.shift_right(position, 1, true);
            let centred = word.subtract(word.subtract(position, halved), WHOLE / 2);
            first = word.shift_right(word.select(filters, centred, halved), WEIGHT_BITS, true);
            weight = word.select(filters, word.and(centred, WHOLE - 1), 0);
        }
        let place = |index| {
            let inside = word.minimum(word.maximum(index, 0), last);
            let outside = word.select(wraps, word.subtract(last, inside), inside);
            let outside = word.select(is(Addressing::Border), Operand::ONES, outside);
            word.select(
                word.compare(Compare::Greater, false, index, last),
                outside,
                index,
            )
        };
        Neighbours {
            places: [first, word.add(first, 1)].map(place),
            weight,
        }
    }
}

/// A loop over the texels that have weight. Without filtering there is only one.
fn filter(texture: Descriptor, axes: [Neighbours; 3], filters: Operand, results: [Temporary; 4]) {
    let word = texture.word;
    let spread = (0..).zip(axes).fold(Operand::ZERO, |spread, (axis, it)| {
        word.add(word.shift_left(word.minimum(it.weight, 1), axis), spread)
    });
    let corner = word.temporary(Class::Word, Operand::ZERO);
    let sums = results.map(|_| Sum::new(word));
    word.repeat(|| {
        let is_first = |axis: usize| word.is_zero(word.and(corner.get(), 1 << axis));
        let address = texture.texel(array::from_fn(|axis| {
            word.select(is_first(axis), axes[axis].places[0], axes[axis].places[1])
        }));
        (0..)
            .zip(results)
            .for_each(|(index, it)| it.set(texture.channel(address, index)));
        word.when(filters, || {
            let share = |(axis, it): (usize, &Neighbours)| {
                word.select(is_first(axis), word.subtract(WHOLE, it.weight), it.weight)
            };
            let weight = axes
                .iter()
                .enumerate()
                .map(share)
                .fold(1.into(), |all, it| word.multiply(all, it));
            sums.iter()
                .zip(results)
                .for_each(|(sum, texel)| sum.add(texel.get(), weight));
        });
        corner.set(word.and(word.subtract(corner.get(), spread), spread));
        !word.is_zero(corner.get())
    });
    word.when(filters, || {
        sums.iter()
            .zip(results)
            .for_each(|(sum, it)| it.set(sum.rounded()))
    });
}

/// A sum of weighted floats, as an integer at the scale of its largest term so far.
struct Sum<'b> {
    word: &'b Builder,
    total: [Temporary<'b>; 2],
    /// That term's exponent field.
    field: Temporary<'b>,
    /// The sum of the infinities and NaNs.
    special: Temporary<'b>,
}

impl<'b> Sum<'b> {
    fn new(word: &'b Builder) -> Self {
        let zero = || word.temporary(Class::Word, Operand::ZERO);
        Self {
            word,
            total: [zero(), zero()],
            field: zero(),
            special: zero(),
        }
    }

    fn total(&self) -> Number {
        Number::pair(self.total[0].get(), self.total[1].get())
    }

    fn add(&self, texel: Operand, weight: Operand) {
        let (word, number) = (self.word, Numbers(self.word));
        let field = word.field(texel, 23, 8, false);
        let is_special = word.compare(Compare::Equal, false, field, 255);
        self.special.set_if(
            is_special,
            Singles::new(word).add(self.special.get(), texel),
        );
        let significand = word.add(
            word.shift_left(word.minimum(field, 1), 23),
            word.and(texel, (1 << 23) - 1),
        );
        let term = number.product(
            word.multiply(significand, word.or(word.sign(texel), 1)),
            weight,
            true,
        );
        let (own, before) = (word.maximum(field, 1), self.field.get());
        let largest = word.maximum(own, before);
        let aligned = |value, field| number.shift_right(value, word.subtract(largest, field), true);
        let total = number.add(aligned(self.total(), before), aligned(term, own));
        self.total
            .iter()
            .zip(total.words())
            .for_each(|(it, new)| it.set(new));
        self.field.set(largest);
    }

    fn rounded(&self) -> Operand {
        let word = self.word;
        let exponent = word.subtract(self.field.get(), 127 + 23 + 3 * WEIGHT_BITS);
        let finite = Floats::new(word).scaled_integer(self.total(), exponent);
        word.select(word.is_zero(self.special.get()), finite, self.special.get())
    }
}
