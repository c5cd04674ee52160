//! Ladders: kernels that do one job, each with one optimisation more than the one before.

use anyhow::Result;
use fastrand::Rng;

use super::{Example, Prepared, Setup, floats, reduce, sgemm, sgemm_tiled, transpose};

/// Examples that compute the same, from the slowest to the fastest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ladder {
    pub name: &'static str,
    pub steps: &'static [Example],
}

impl Ladder {
    pub const ALL: &'static [Self] = &[
        Self {
            name: "sgemm",
            steps: &[
                example!(
                    sgemm_uncoalesced,
                    "A matrix product whose loads do not coalesce",
                    sgemm::prepare
                ),
                example!(sgemm),
                example!(sgemm_tiled),
                example!(
                    sgemm_column,
                    "The same product, with eight results in each thread",
                    |setup, rng, n| sgemm::in_tiles(setup, rng, n, 32, (32, 4))
                ),
                example!(
                    sgemm_square,
                    "The same product, with 8 x 8 results in each thread",
                    squares
                ),
                example!(
                    sgemm_float4,
                    "The same 8 x 8 results, with loads of four words",
                    squares
                ),
            ],
        },
        Self {
            name: "transpose",
            steps: &[
                example!(
                    transpose_direct,
                    "Transposes with stores that do not coalesce",
                    transpose::prepare
                ),
                example!(
                    transpose_tile,
                    "Transposes through a tile that has bank conflicts",
                    transpose::prepare
                ),
                example!(transpose),
            ],
        },
        Self {
            name: "reduction",
            steps: &[
                example!(
                    reduce_divergent,
                    "Sums a vector with a tree in which every warp diverges",
                    reduce::prepare
                ),
                example!(
                    reduce_strided,
                    "The same sum, by whole warps but with bank conflicts",
                    reduce::prepare
                ),
                example!(
                    reduce_sequential,
                    "The same sum, without the bank conflicts",
                    reduce::prepare
                ),
                example!(
                    reduce_loading,
                    "The same sum, with an addition while loading",
                    pairs
                ),
                example!(
                    reduce_shuffle,
                    "The same sum, finished with shuffles",
                    pairs
                ),
            ],
        },
        Self {
            name: "copy",
            steps: &[
                example!(copy_float, "Copies a word in each thread", copy::<1>),
                example!(copy_float4, "Copies four words in each thread", copy::<4>),
            ],
        },
    ];
}

fn squares(setup: Setup, rng: &mut Rng, n: usize) -> Result<Prepared> {
    sgemm::in_tiles(setup, rng, n, 128, (16, 16))
}

fn pairs(setup: Setup, rng: &mut Rng, n: usize) -> Result<Prepared> {
    reduce::in_shares(setup, rng, n, 2)
}

fn copy<const WORDS: usize>(setup: Setup, rng: &mut Rng, n: usize) -> Result<Prepared> {
    let threads = n.div_ceil(WORDS);
    let words = floats(rng, threads * WORDS, -1.0..1.0);
    let setup = setup.input("in", words.clone())?.output("out", words)?;
    setup.scalar(threads as i32).covering(threads as u32, 256)
}
