// A product of half-precision matrices on the tensor cores, summed in floats. `b` is stored column by column.
// A block computes 128 x 128 results, and each of its eight warps 64 x 32. There are two tiles of each
// matrix, so the next can be loaded while this one is multiplied.
#include <mma.h>
using namespace nvcuda::wmma;

// The order of a sum's terms does not matter. This one, and the spare halves in each row, avoid bank conflicts.
__device__ void spread(half *row, int quarter, int4 eight) {
    int *words = (int *)row + quarter;
    words[0] = eight.x, words[4] = eight.y, words[8] = eight.z, words[12] = eight.w;
}

extern "C" __global__ void hgemm(const half *a, const half *b, half *c, int n) {
    __shared__ __align__(32) half tiles[2][2][128][40];
    int left = blockIdx.x * 128, top = blockIdx.y * 128;
    int line = threadIdx.x / 4, quarter = threadIdx.x % 4;
    int warp = threadIdx.x / 32, first_row = warp / 4 * 64, first_column = warp % 4 * 32;
    const half *own[2] = {&a[(top + line) * n + 8 * quarter], &b[(left + line) * n + 8 * quarter]};
    fragment<accumulator, 16, 16, 16, float> sums[4][2];
#pragma unroll
    for (int i = 0; i < 8; i++) fill_fragment(sums[i / 2][i % 2], 0);
#pragma unroll
    for (int i = 0; i < 4; i++) spread(tiles[0][i / 2][line + i % 2 * 64], quarter, *(const int4 *)&own[i / 2][i % 2 * 64 * n]);

    for (int next = 32, now = 0; next <= n; next += 32, now ^= 1) {
        __syncthreads();
#pragma unroll
        for (int side = 0; side < 2; side++) {
            int4 upper, lower;
            if (next < n) upper = *(const int4 *)&own[side][next], lower = *(const int4 *)&own[side][64 * n + next];
            fragment<matrix_a, 16, 16, 16, half, row_major> rows;
            fragment<matrix_b, 16, 16, 16, half, col_major> columns[2];
#pragma unroll
            for (int j = 0; j < 2; j++) load_matrix_sync(columns[j], &tiles[now][1][first_column + 16 * j][16 * side], 40);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                load_matrix_sync(rows, &tiles[now][0][first_row + 16 * i][16 * side], 40);
#pragma unroll
                for (int j = 0; j < 2; j++) mma_sync(sums[i][j], rows, columns[j], sums[i][j]);
            }
            if (next < n) spread(tiles[now ^ 1][side][line], quarter, upper), spread(tiles[now ^ 1][side][line + 64], quarter, lower);
        }
    }

    // The sums become halves. They go through shared memory, so that each store writes whole lines.
    auto results = (half(*)[136])tiles;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 8; i++) {
        fragment<accumulator, 16, 16, 16, half> rounded;
#pragma unroll
        for (int e = 0; e < 8; e += 2) (half2 &)rounded.x[e] = __floats2half2_rn(sums[i / 2][i % 2].x[e], sums[i / 2][i % 2].x[e + 1]);
        store_matrix_sync(&results[first_row + i / 2 * 16][first_column + i % 2 * 16], rounded, 136, mem_row_major);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 8; i++) {
        int row = 16 * i + threadIdx.x / 16, column = 8 * (threadIdx.x % 16);
        *(int4 *)&c[(top + row) * n + left + column] = *(int4 *)&results[row][column];
    }
}
