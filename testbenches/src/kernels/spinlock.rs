//! The check for `kernels/spinlock.cu`.

use anyhow::Result;
use fastrand::Rng;

use super::{Prepared, Setup};

pub(super) const SUMMARY: &str =
    "The threads of a warp contend for a lock, and deadlock unless divergence=its";

/// One warp is enough to show it.
pub(super) fn prepare(setup: Setup, _: &mut Rng, n: usize) -> Result<Prepared> {
    let threads = n.min(32) as u32;
    setup
        .input("lock", vec![0_i32])?
        .updated("count", &[0], vec![threads as i32])?
        .covering(threads, threads)
}
