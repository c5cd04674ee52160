//! The model takes short cuts for addresses that are close together or in order. Whatever their
//! pattern, the values and the traffic must be those of a count made lane by lane.

use std::collections::HashSet;

use fastrand::Rng;
use heddle_isa::Launch;

use crate::{kernel, model};

/// Several of the pages in which device memory is kept.
const WORDS: u32 = 1 << 16;
const SHARED_WORDS: u32 = 1 << 12;

/// Each thread whose index is not negative swaps its number, plus 1, for that word of `data`.
const SWAP: &str = ".param u32 indices
    .param u32 data
    .shared 16384
    s2r r0, %tid.x
    lea r1, r0, 2, c[indices]
    ld.b32 r2, [r1]
    setp.ge.s32 p0, r2, 0
    lea r3, r2, 2, c[data]
    add r0, r0, 1
    and r4, r2, 4095
    lea r4, r4, 2, shared
    @p0 st.b32 [r4], r0
    @p0 ld.b32 r2, [r3]
    @p0 st.b32 [r3], r0
    st.b32 [r1], r2
    exit";

/// Rows of words at a stride, rising or falling, or scattered ones, with some threads left out.
fn pattern(random: &mut Rng) -> Vec<i32> {
    let mut magnitude = |bits| {
        let limit = 1 << random.u32(..bits);
        random.u32(..=limit)
    };
    let (stride, row_stride, scatter) = (magnitude(8), magnitude(15), magnitude(16));
    let scatter = if random.bool() { scatter } else { 0 };
    let (start, width) = (random.u32(..WORDS), 1 << random.u32(..6));
    let (bits, run) = (
        random.u32(..),
        u32::MAX >> random.u32(..32) << random.u32(..16),
    );
    let mask = random.choice([u32::MAX, u32::MAX, bits, run]).unwrap();
    let flip = random.choice([0, 0, 31]).unwrap();
    let index = |lane: u32| {
        let (row, column) = ((lane ^ flip) / width, (lane ^ flip) % width);
        let index = start + row * row_stride + column * stride + random.u32(..=scatter);
        if mask >> lane & 1 == 1 {
            (index % WORDS) as i32
        } else {
            -1
        }
    };
    (0..32).map(index).collect()
}

#[test]
fn every_pattern_of_addresses_moves_the_right_words_and_is_counted_exactly() {
    let (mut device, kernel, mut random) = (model(&[]), kernel(SWAP), Rng::with_seed(1));
    let mut expected: Vec<i32> = (0..WORDS).map(|_| random.i32(..)).collect();
    let data = device.upload(&expected).unwrap();
    let indices = device.alloc(32).unwrap();
    for _ in 0..3000 {
        let pattern = pattern(&mut random);
        device.write(&indices, &pattern).unwrap();
        let arguments = [(&indices).into(), (&data).into()];
        let pending = device.launch(&kernel, Launch::new(1, 32), &arguments);
        let traffic = pending.unwrap().wait().unwrap().traffic.unwrap();

        let found = |&index: &i32| usize::try_from(index).map_or(-1, |index| expected[index]);
        let found: Vec<i32> = pattern.iter().map(found).collect();
        assert_eq!(device.read(&indices).unwrap(), found, "{pattern:?}");
        let (mut sectors, mut banks) = (HashSet::new(), vec![HashSet::new(); 32]);
        for (number, &index) in (1..).zip(&pattern).filter(|(_, index)| **index >= 0) {
            expected[index as usize] = number;
            sectors.insert(index / 8);
            banks[index as usize % 32].insert(index as u32 % SHARED_WORDS);
        }
        let passes = banks.iter().map(HashSet::len).max().unwrap();
        let counts = [8 + 2 * sectors.len(), passes.saturating_sub(1)].map(|it| it as u64);
        assert_eq!(
            [traffic.global_sectors, traffic.bank_conflicts],
            counts,
            "{pattern:?}"
        );
    }
    assert_eq!(device.read(&data).unwrap(), expected);
}
