//! The check for `kernels/reduce.cu`.

use anyhow::Result;
use fastrand::Rng;

use super::{Prepared, Setup, random};

pub(super) const SUMMARY: &str = "Sums a vector with a tree in dynamic shared memory";

pub(super) fn prepare(setup: Setup, rng: &mut Rng, n: usize) -> Result<Prepared> {
    in_shares(setup, rng, n, 1)
}

/// For a kernel in which each thread loads `share` elements.
pub(super) fn in_shares(setup: Setup, rng: &mut Rng, n: usize, share: usize) -> Result<Prepared> {
    let input = random(n, || rng.i32(..));
    let total = input.iter().fold(0, |sum: i32, &x| sum.wrapping_add(x));
    let setup = setup.input("in", input)?.updated("total", &[0], vec![total])?;
    let mut prepared = setup.scalar(n as i32).covering(n.div_ceil(share) as u32, 128)?;
    prepared.launch = prepared.launch.with_shared(4 * 128);
    Ok(prepared)
}
