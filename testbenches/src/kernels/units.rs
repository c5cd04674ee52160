//! Examples of what the tensor cores and the texture unit gain.

use anyhow::Result;
use fastrand::Rng;

use super::{Example, Prepared, Setup, floats, random};
use crate::numerics::formats::HALF;

impl Example {
    /// Those for the optional units. On a core without the unit, they run as instruction sequences.
    pub const OF_UNITS: &'static [Self] = &[
        example!(
            hgemm,
            "Multiplies half-precision matrices with `wmma`",
            hgemm
        ),
        example!(
            smooth_loads,
            "Averages squares of a picture, along its rows",
            |setup, rng, n| squares(setup, rng, n, false, false)
        ),
        example!(
            smooth_texture,
            "The same averages, from a texture's filter",
            |setup, rng, n| squares(setup, rng, n, false, true)
        ),
        example!(
            turn_loads,
            "Averages squares of a picture, down its columns",
            |setup, rng, n| squares(setup, rng, n, true, false)
        ),
        example!(
            turn_texture,
            "The same averages, from a texture's filter",
            |setup, rng, n| squares(setup, rng, n, true, true)
        ),
    ];
}

fn hgemm(setup: Setup, rng: &mut Rng, n: usize) -> Result<Prepared> {
    let side = n.isqrt().next_multiple_of(128);
    let [a, b] = [(); 2].map(|()| random(side * side, || HALF.encode(rng.f64()) as u16));
    let [rows, columns] =
        [&a, &b].map(|it| Vec::from_iter(it.iter().map(|&bits| HALF.decode(bits.into()))));
    let dot = |row: &[f64], column: &[f64]| row.iter().zip(column).map(|(x, y)| x * y).sum();
    let product = rows
        .chunks(side)
        .flat_map(|row| columns.chunks(side).map(move |column| dot(row, column)));
    let setup = setup
        .input("a", a)?
        .input("b", b)?
        .close_halves("c", product.collect())?;
    let tiles = (side / 128) as u32;
    setup
        .scalar(side as i32)
        .covering((tiles * 256, tiles), 256)
}

fn squares(
    setup: Setup,
    rng: &mut Rng,
    n: usize,
    is_turned: bool,
    is_texture: bool,
) -> Result<Prepared> {
    let side = n.isqrt().next_multiple_of(32);
    let width = side + 4;
    let picture = floats(rng, width * (side + 2), 0.0..1.0);
    let average = |index: usize| {
        let (x, y) = (index % side, index / side);
        let corner = if is_turned {
            x * width + y
        } else {
            y * width + x
        };
        [0, 1, width, width + 1]
            .iter()
            .map(|it| f64::from(picture[corner + it]) / 4.0)
            .sum()
    };
    let averages = (0..side * side).map(average).collect();
    let setup = if is_texture {
        setup.texture(&picture, width)?
    } else {
        setup.input("in", picture)?
    };
    setup
        .close_to("out", averages, 1e-6)?
        .scalar(side as i32)
        .covering((side as u32, side as u32), (32, 8))
}
