//! Operands in any format, which crowd round the places where floating-point arithmetic goes wrong.

use fastrand::Rng;
use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::fuzz::pick;

/// How many random cases each instruction gets, beside its corners.
const RANDOM: usize = 4000;

/// A format, whose values are handled as bits.
#[derive(Clone, Copy)]
pub struct Format {
    bits: u32,
    fraction_bits: u32,
}

pub const HALF: Format = Format {
    bits: 16,
    fraction_bits: 10,
};
pub const BRAIN: Format = Format {
    bits: 16,
    fraction_bits: 7,
};
pub const SINGLE: Format = Format {
    bits: 32,
    fraction_bits: 23,
};
pub const DOUBLE: Format = Format {
    bits: 64,
    fraction_bits: 52,
};

/// Random bits, or long runs of ones and zeros, which make ties and long carries.
pub fn pattern(rng: &mut Rng) -> u64 {
    let mut run = || u64::MAX >> rng.u32(..64);
    let (first, second, third) = (run(), run(), run());
    match rng.u8(..6) {
        0 => first ^ second,
        1 => !(first ^ second),
        2 => first ^ second ^ third,
        3 => rng.u64(..) & !first,
        _ => rng.u64(..),
    }
}

pub fn row<const N: usize>(sources: [u64; N]) -> [i128; 4] {
    std::array::from_fn(|index| sources.get(index).map_or(0, |&bits| bits.into()))
}

pub fn random(mut case: impl FnMut(&mut Rng) -> [i128; 4]) -> impl Iterator<Item = [i128; 4]> {
    let mut rng = Rng::with_seed(1);
    (0..RANDOM).map(move |_| case(&mut rng))
}

fn converted<From: FloatConvert<To>, To: Float>(value: From) -> u64 {
    value.convert(&mut false).value.to_bits() as u64
}

impl Format {
    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    pub fn bias(self) -> i64 {
        (1 << (self.bits - self.fraction_bits - 2)) - 1
    }

    pub fn greatest_exponent(self) -> f64 {
        self.bias() as f64
    }

    fn precision(self) -> i64 {
        i64::from(self.fraction_bits) + 1
    }

    pub fn encode(self, value: f64) -> u64 {
        let soft = Double::from_bits(value.to_bits().into());
        match self.fraction_bits {
            7 => converted::<_, BFloat>(soft),
            10 => converted::<_, Half>(soft),
            23 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self.fraction_bits {
            7 => f32::from_bits((bits as u32) << 16).into(),
            10 => f64::from_bits(converted::<_, Double>(Half::from_bits(
                (bits as u16).into(),
            ))),
            23 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn exponent(self, bits: u64) -> i64 {
        ((bits & !self.sign()) >> self.fraction_bits) as i64 - self.bias()
    }

    pub fn corners(self) -> Vec<u64> {
        let (least_normal, infinity) = (1 << self.fraction_bits, self.encode(f64::INFINITY));
        let around = [0.5, 1.0, 1.5, 2.0, 2f64.powi(self.precision() as i32)]
            .map(|edge| self.encode(edge))
            .into_iter()
            .chain([least_normal, infinity - 1])
            .flat_map(|bits| [bits - 1, bits, bits + 1]);
        let subnormals = [0, 1, 3, 1 << (self.bits / 2)];
        let payloads = [
            1,
            least_normal / 4,
            least_normal / 2 + 0x12_3456 % (least_normal / 2),
        ];
        around
            .chain(subnormals)
            .chain(payloads.map(|payload| infinity | payload))
            .flat_map(|bits| [bits, bits | self.sign()])
            .collect()
    }

    /// A finite number whose exponent is within `spread` of `exponent`, or as near as there is.
    fn near(self, rng: &mut Rng, exponent: i64, spread: i64) -> u64 {
        let field = exponent + self.bias() + rng.i64(-spread..=spread);
        let field = field.clamp(0, 2 * self.bias()) as u64;
        let fraction = pattern(rng) >> (64 - self.bits) & ((1 << self.fraction_bits) - 1);
        rng.u64(..) & self.sign() | field << self.fraction_bits | fraction
    }

    pub fn any(self, rng: &mut Rng) -> u64 {
        match rng.u8(..8) {
            0 => self.near(rng, -self.bias(), 2),
            1 => self.near(rng, self.bias(), 2),
            2..5 => self.near(rng, 0, self.precision() + 7),
            _ => self.near(rng, 0, self.bias()),
        }
    }

    /// `value` or a close neighbour.
    fn nudged(self, rng: &mut Rng, value: f64) -> u64 {
        self.encode(value).wrapping_add_signed(rng.i64(-2..=2)) & u64::MAX >> (64 - self.bits)
    }

    /// Among them are squares, halves of odd integers, and the edges of f32 and of the integer types.
    pub fn operand(self, rng: &mut Rng) -> u64 {
        let edges = [
            -150, -149, -127, -126, 7, 8, 15, 16, 22, 23, 31, 32, 51, 52, 63, 64, 128,
        ];
        let edge = edges[rng.usize(..edges.len())];
        let root = self.decode(self.any(rng));
        let whole = (pattern(rng) >> rng.u32(..64)) as f64;
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        let offset = f64::from(rng.i32(-3..=3)) / 2.0;
        match rng.u8(..8) {
            0 | 1 => self.nudged(rng, root * root),
            2 => self.nudged(rng, sign * whole / 2.0),
            3 => self.nudged(rng, sign * (2f64.powi(edge) + offset)),
            4 | 5 => self.near(rng, edge.into(), 2),
            _ => self.any(rng),
        }
    }

    pub fn operands(self) -> Vec<[i128; 4]> {
        let corners = self.corners().into_iter().map(|a| row([a]));
        corners
            .chain(random(|rng| row([self.operand(rng)])))
            .collect()
    }

    /// Among them are sums that cancel, and products and quotients that are exact or near a limit.
    pub fn pair(self, rng: &mut Rng) -> [u64; 2] {
        let (a, other) = (self.any(rng), self.near(rng, 0, 30));
        let (exponent, bias, precision) = (self.exponent(a), self.bias(), self.precision());
        let limit = [1 - bias - precision, -bias - precision / 2, 1 - bias, bias][rng.usize(..4)];
        match rng.u8(..8) {
            0 => [a, self.nudged(rng, self.decode(a)) ^ other & self.sign()],
            1 => [a, self.near(rng, exponent, 2)],
            2 | 3 => [a, self.near(rng, exponent, precision + 13)],
            4 => [a, self.near(rng, limit - exponent, 3)],
            5 => [a, self.near(rng, exponent - limit, 3)],
            6 => [self.nudged(rng, self.decode(a) * self.decode(other)), a],
            _ => [a, self.any(rng)],
        }
    }

    pub fn pairs(self) -> Vec<[i128; 4]> {
        let corners = self.corners();
        let every = corners
            .iter()
            .flat_map(|&a| corners.iter().map(move |&b| row([a, b])));
        every.chain(random(|rng| row(self.pair(rng)))).collect()
    }

    pub fn triples(self) -> Vec<[i128; 4]> {
        let infinity = self.encode(f64::INFINITY);
        let kinds = [
            0,
            1,
            self.encode(1.0),
            infinity - 1,
            infinity,
            self.encode(f64::NAN),
        ];
        let kinds = kinds.map(|kind| [kind, kind ^ self.sign()]).concat();
        let count = kinds.len();
        let every = (0..count.pow(3))
            .map(|n| row([0, 1, 2].map(|place| kinds[n / count.pow(place) % count])));
        every.chain(random(|rng| row(self.triple(rng)))).collect()
    }

    /// The third lies at any distance from the product of the first two, or all but cancels it.
    pub fn triple(self, rng: &mut Rng) -> [u64; 3] {
        let [a, b] = self.pair(rng);
        let exponent = self.exponent(a) + self.exponent(b);
        let c = match rng.u8(..8) {
            0 | 1 => self.nudged(rng, -self.decode(a) * self.decode(b)),
            2 => self.near(rng, exponent, 2),
            3..6 => self.near(rng, exponent, 2 * self.precision() + 29),
            6 => self.corner(rng),
            _ => self.any(rng),
        };
        [a, b, c]
    }

    pub fn corner(self, rng: &mut Rng) -> u64 {
        pick(rng, &self.corners())
    }

    /// The cases for an instruction with this many sources.
    pub fn cases(self, sources: usize) -> Vec<[i128; 4]> {
        [Self::operands, Self::pairs, Self::triples][sources - 1](self)
    }
}
