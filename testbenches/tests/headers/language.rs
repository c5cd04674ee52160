//! `alloca`, lengths of vectors, and loose code that NVIDIA's compiler lets pass.

use crate::{case, check};

#[test]
fn alloca_lasts_until_its_function_returns() {
    let function = "#include <stdlib.h>
        int *on_the_host(int n) { return (int *)alloca(n); }
        __device__ unsigned pick(unsigned n, unsigned seed) {
            unsigned *first = (unsigned *)alloca(4 * n), *second = (unsigned *)alloca(1000);
            for (unsigned i = 0; i < n; i++) first[i] = seed + i, second[i] = 2 * i;
            return first[seed % n] + second[n - 1];
        }";
    let setup = "unsigned sum = 0; for (unsigned turn = 0; turn < 9 + t % 2; turn++) sum += pick(1 + t % 7, turn);";
    let sum = case("sum", |it| {
        let n = 1 + it.t % 7;
        (0..9 + it.t % 2)
            .map(|turn| u64::from(turn + turn % n + 2 * (n - 1)))
            .sum()
    });
    check(function, setup, &[sum]);
}

#[test]
fn lengths_of_vectors() {
    let setup =
        "float v[] = {2.0f * t, 3.0f * t, -6.0f * t, NAN, INFINITY}; double w[] = {0.03, 0.04};";
    let cases = [
        case("normf(3, v)", |it| (7 * it.t).into()),
        case("rint(rnorm(2, w))", |_| 20),
        case(
            "isnan(normf(4, v)) + 2 * isinf(normf(5, v)) + 4 * (rnormf(5, v) == 0)",
            |_| 7,
        ),
    ];
    check("", setup, &cases);
}

#[test]
fn a_value_that_one_lane_has_set_can_be_shuffled() {
    let setup = "unsigned value; if (t % 32 == 0) value = atomicAdd(counts + t / 32, 5) + a;
        value = __shfl_sync(~0u, value, 0);";
    let broadcast =
        Box::new(|it: crate::Thread, all: &[crate::Thread]| all[it.t as usize & !31].a.into());
    let cases = [
        ("value".to_owned(), broadcast as _),
        case("__syncthreads(), counts[t / 32]", |_| 5),
    ];
    check("__device__ unsigned counts[8];", setup, &cases);
}

#[test]
fn a_function_may_end_without_a_result_that_nobody_uses() {
    let function =
        "__device__ int set(unsigned &x, bool wanted) { if (wanted) { x = 7; return 1; } }";
    check(
        function,
        "unsigned x = 3; set(x, t & 1);",
        &[case("x", |it| (3 + it.t % 2 * 4).into())],
    );
}

#[test]
fn the_shuffles_from_before_cuda_9_wait_for_nobody() {
    let setup = "unsigned x = t; if (t % 32 < 16) x = __shfl_xor(x, 1);";
    let expected = |t| if t % 32 < 16 { t ^ 16 } else { t ^ 17 };
    check(
        "",
        setup,
        &[case("__shfl_xor_sync(~0u, x, 16)", move |it| {
            expected(it.t).into()
        })],
    );
}

#[test]
fn a_buffer_may_be_read_as_two_types_at_one_index() {
    let setup =
        "unsigned near = in[t + 1], far = in[t + 3]; uint2 pair = ((const uint2*)in)[t + 1];";
    let expected = |it: crate::Thread, all: &[crate::Thread]| {
        let word = |index: u32| {
            let owner = all[index as usize / 3];
            [owner.a, owner.b, owner.c][index as usize % 3]
        };
        (word(2 * it.t + 2).wrapping_mul(word(it.t + 3)) ^ word(it.t + 1)).into()
    };
    check(
        "",
        setup,
        &[("pair.x * far ^ near".to_owned(), Box::new(expected))],
    );
}
