//! `mma.h`.

use crate::{case, check};

/// The first warp multiplies. Each row in memory is 32 elements from the next.
const PRODUCT: &str = "#include <mma.h>
    using namespace nvcuda::wmma;
    template <int m, int n, int k, class T, class Sum, class A, class B, class Stored = T>
    __device__ long long product(layout_t layout) {
        static __device__ __align__(32) Stored a[32][32], b[32][32];
        __shared__ __align__(32) Sum c[32][32];
        unsigned t = threadIdx.x;
        for (int row = t / 32, column = t % 32; row < 32; row += 8) {
            (__is_same(A, row_major) ? a[row][column] : a[column][row]) = (row + 2 * column) % 5;
            (__is_same(B, row_major) ? b[row][column] : b[column][row]) = (3 * row + column) % 7;
            (layout == mem_row_major ? c[row][column] : c[column][row]) = row;
        }
        __syncthreads();
        if (t < 32) {
            fragment<matrix_a, m, n, k, T, A> x;
            fragment<matrix_b, m, n, k, T, B> y;
            fragment<accumulator, m, n, k, Sum> sums;
            load_matrix_sync(x, a[0], 32), load_matrix_sync(y, b[0], 32), load_matrix_sync(sums, c[0], 32, layout);
            mma_sync(sums, x, y, sums);
            store_matrix_sync(c[0], sums, 32, layout);
        }
        __syncthreads();
        long long result = layout == mem_row_major ? c[t / n % m][t % n] : c[t % n][t / n % m];
        __syncthreads();
        return result;
    }";

#[test]
fn every_shape_type_and_layout() {
    let table = [
        ([16, 16, 16], "half, float, row_major, col_major", "row"),
        ([32, 8, 16], "half, half, col_major, row_major", "col"),
        (
            [8, 32, 16],
            "__nv_bfloat16, float, row_major, row_major",
            "row",
        ),
        ([32, 8, 16], "signed char, int, col_major, col_major", "row"),
        (
            [8, 32, 16],
            "unsigned char, int, row_major, row_major",
            "col",
        ),
        (
            [16, 16, 8],
            "precision::tf32, float, col_major, row_major, float",
            "col",
        ),
        ([8, 8, 4], "double, double, row_major, col_major", "row"),
    ];
    for ([m, n, k], types, layout) in table {
        let product = case(
            format!("product<{m}, {n}, {k}, {types}>(mem_{layout}_major)"),
            move |it| {
                let (row, column) = (it.t / n % m, it.t % n);
                (row + (0..k)
                    .map(|step| (row + 2 * step) % 5 * ((3 * step + column) % 7))
                    .sum::<u32>())
                .into()
            },
        );
        check(PRODUCT, "", &[product]);
    }
}
