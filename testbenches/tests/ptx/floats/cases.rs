//! Sources for the conversions.

pub use heddle_testbenches::numerics::formats::{BRAIN, DOUBLE, Format, HALF, SINGLE};
use heddle_testbenches::numerics::formats::{pattern, random, row};

/// Values of the integer type `ty`: patterns of any length, and their negatives.
pub fn integers(ty: &str) -> Vec<[i128; 4]> {
    let edges = (0..64).flat_map(|bit| [1 << bit, (1 << bit) - 1, u64::MAX << bit]);
    let random = random(|rng| {
        let value = pattern(rng) >> rng.u32(..40);
        row([if rng.bool() {
            value
        } else {
            value.wrapping_neg()
        }])
    });
    let all = edges.map(|a| row([a])).chain(random);
    all.map(|case| case.map(|a| crate::harness::wrap(a, ty)))
        .collect()
}

/// The bits of f32 values: every exponent, with fractions of every length.
pub fn every_single_exponent() -> Vec<[i128; 4]> {
    let fractions =
        |head: u64| [0, 1, 0x1234, 0x40_0000, 0x7f_ffff].map(|tail| row([head << 23 | tail]));
    let subnormals = (0..23).map(|bit| row([0x7f_ffff >> bit]));
    let random = random(|rng| row([pattern(rng) >> 32]));
    (0..512)
        .flat_map(fractions)
        .chain(subnormals)
        .chain(random)
        .collect()
}
