//! What each launch of the suite must give, in plain Rust.

/// Element `i` of a kernel's output. `inputs` has its input buffers, which a double holds exactly.
pub(super) fn element(kernel: &str, inputs: &[Vec<f64>], i: usize) -> Option<f64> {
    let input = |index: usize| inputs.get(index).map_or(&[][..], Vec::as_slice);
    let (a, b) = (input(0), input(1));
    let side = a.len().isqrt();
    // `steps` times `x * 0.5 + offset`.
    let chain = |start: usize, offset: usize, steps| {
        (0..steps).fold(start as f64, |x, _| x * 0.5 + offset as f64)
    };
    Some(match kernel {
        "vecadd_float" => a[i] + b[i],
        "daxpy" => 1.5 * a[i] + b[i],
        "sgemm" | "sgemm_tiled" | "sgemm_blocked" | "dgemm" => (0..side)
            .map(|k| a[i / side * side + k] * b[k * side + i % side])
            .sum(),
        "conv3" => (0..9)
            .map(|k| a[(i / 64 + k / 3) * side + i % 64 + k % 3] * b[k])
            .sum(),
        "rank_sort" => {
            let mut sorted = a.to_vec();
            sorted.sort_by(f64::total_cmp);
            sorted[i]
        }
        "fma_peak" => (i..i + 4).map(|start| chain(start, i % 256, 512)).sum(),
        "dependent_chain" => chain(i, 1, 1024),
        "lone_warp_ilp" => (i..i + 8).map(|start| chain(start, 1, 256)).sum(),
        "reduce_tree" | "reduce_shuffle" => a[512 * i..][..512].iter().sum(),
        "atomic_add64" => a.iter().sum(),
        "scan" => f64::from(a[i / 256 * 256..=i].iter().sum::<f64>() as i64 as i32),
        "histogram_shared" | "histogram_global" => {
            a.iter().filter(|&&it| it as usize % 256 == i).count() as f64
        }
        "transpose" => a[i % side * side + i / side],
        "stencil5" => match [i % side, i / side]
            .iter()
            .all(|it| (1..side - 1).contains(it))
        {
            true => 0.2 * (a[i] + a[i - 1] + a[i + 1] + a[i - side] + a[i + side]),
            false => 0.0,
        },
        "spmv_csr" => {
            let start = |row: usize| 8 * row + a[row] as usize % 8;
            (start(i)..start(i + 1))
                .map(|j| input(2)[j] * input(3)[b[j] as usize % 1024])
                .sum()
        }
        "nbody" => force(a, i / 3, i % 3),
        "softmax" => {
            a[i].exp()
                / a[i / 128 * 128..][..128]
                    .iter()
                    .map(|it| it.exp())
                    .sum::<f64>()
        }
        "divergent" => scrambled(a[i] as u32, i as u32).into(),
        "pointer_chase" => (0..512).fold(0, |at, step| (a[at] as usize + step) % 256) as f64,
        "int_divide" => {
            let (x, divisors) = (
                a[i] as u32,
                [0, 8, 16, 24].map(|shift| b[i] as u32 >> shift | 1),
            );
            (divisors.iter())
                .fold(0_u32, |sum, d| sum.wrapping_add((x / d) ^ (x % d)))
                .into()
        }
        "empty" => 1.0,
        _ => return None,
    })
}

/// Each body is a position and a mass.
fn force(bodies: &[f64], own: usize, axis: usize) -> f64 {
    let pull = |other: &[f64]| {
        let distances = [0, 1, 2].map(|axis| other[axis] - bodies[4 * own + axis]);
        let square = distances.iter().map(|it| it * it).sum::<f64>() + 0.01;
        distances[axis] * other[3] * square.powf(-1.5)
    };
    bodies.chunks(4).map(pull).sum()
}

fn scrambled(mut v: u32, mut w: u32) -> u32 {
    for _ in 0..64 * u32::from(v.is_multiple_of(16)) {
        v ^= v << 13;
        v ^= v >> 17;
        v ^= v << 5;
        w = w.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        w ^= w >> 15;
    }
    v.wrapping_add(w)
}
