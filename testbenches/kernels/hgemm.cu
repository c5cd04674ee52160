// A product of half-precision matrices on the tensor cores. `b` is stored column by column, as they read it.
// A block computes 128 x 128 results, and each of its eight warps 64 x 32. As in sgemm_float4, the next tiles
// are loaded while these are multiplied. The spare halves in each row of a tile avoid bank conflicts.
#include <mma.h>
using namespace nvcuda::wmma;

extern "C" __global__ void hgemm(const half *a, const half *b, float *c, int n) {
    __shared__ __align__(16) half tile_a[128][40], tile_b[128][40];
    int left = blockIdx.x * 128, top = blockIdx.y * 128;
    int own_line = threadIdx.x / 4, own_k = 8 * (threadIdx.x % 4);
    int warp = threadIdx.x / 32, first_row = warp / 4 * 64, first_column = warp % 4 * 32;
    fragment<accumulator, 16, 16, 16, float> sums[4][2];
#pragma unroll
    for (int i = 0; i < 8; i++) fill_fragment(sums[i / 2][i % 2], 0);
    int4 from_a[2], from_b[2];
    auto load = [&](int base) {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            from_a[i] = *(const int4 *)&a[(top + own_line + 64 * i) * n + base + own_k];
            from_b[i] = *(const int4 *)&b[(left + own_line + 64 * i) * n + base + own_k];
        }
    };
    load(0);
    for (int base = 0; base < n; base += 32) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 2; i++) {
            *(int4 *)&tile_a[own_line + 64 * i][own_k] = from_a[i];
            *(int4 *)&tile_b[own_line + 64 * i][own_k] = from_b[i];
        }
        __syncthreads();
        if (base + 32 < n) load(base + 32);
#pragma unroll
        for (int k = 0; k < 32; k += 16) {
            fragment<matrix_a, 16, 16, 16, half, row_major> rows;
            fragment<matrix_b, 16, 16, 16, half, col_major> columns[2];
#pragma unroll
            for (int j = 0; j < 2; j++) load_matrix_sync(columns[j], &tile_b[first_column + 16 * j][k], 40);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                load_matrix_sync(rows, &tile_a[first_row + 16 * i][k], 40);
#pragma unroll
                for (int j = 0; j < 2; j++) mma_sync(sums[i][j], rows, columns[j], sums[i][j]);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
        float *place = &c[(top + first_row + i / 2 * 16) * n + left + first_column + i % 2 * 16];
        store_matrix_sync(place, sums[i / 2][i % 2], n, mem_row_major);
    }
}
