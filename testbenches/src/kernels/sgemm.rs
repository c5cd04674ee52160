//! The check for `kernels/sgemm.cu`.

use anyhow::Result;
use fastrand::Rng;

use super::{Prepared, Setup, floats, sum_of_products};

pub(super) const SUMMARY: &str = "Multiplies float matrices, straight from global memory";

pub(super) fn prepare(setup: Setup, rng: &mut Rng, n: usize) -> Result<Prepared> {
    in_tiles(setup, rng, n, 16, (16, 16))
}

/// For a kernel in which a `block` of threads computes `tile` by `tile` results.
pub(super) fn in_tiles(setup: Setup, rng: &mut Rng, n: usize, tile: usize, block: (u32, u32)) -> Result<Prepared> {
    let side = n.isqrt().next_multiple_of(tile);
    let [a, b] = [(); 2].map(|()| floats(rng, side * side, 0.0..1.0));
    let dot = |index: usize| {
        let (row, column) = (index / side, index % side);
        sum_of_products((0..side).map(|k| (a[row * side + k], b[k * side + column])))
    };
    let product = (0..side * side).map(dot).collect();
    let setup = setup.input("a", a)?.input("b", b)?.close_to("c", product, 1e-5)?;
    let tiles = (side / tile) as u32;
    setup.scalar(side as i32).covering((tiles * block.0, tiles * block.1), block)
}
