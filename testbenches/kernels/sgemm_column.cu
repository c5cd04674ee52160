// Each thread computes a column of eight results, so one word of `b` serves eight multiply-adds.
// A block of 32 x 4 threads computes 32 x 32 results.
extern "C" __global__ void sgemm_column(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[32][32], tile_b[32][32];
    int x = threadIdx.x, y = 8 * threadIdx.y;
    int col = blockIdx.x * 32 + x, row = blockIdx.y * 32 + y;
    float sums[8] = {};
    for (int base = 0; base < n; base += 32) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            tile_a[y + i][x] = a[(row + i) * n + base + x];
            tile_b[y + i][x] = b[(base + y + i) * n + col];
        }
        __syncthreads();
#pragma unroll 8
        for (int k = 0; k < 32; k++) {
            float right = tile_b[k][x];
#pragma unroll
            for (int i = 0; i < 8; i++) sums[i] += tile_a[y + i][k] * right;
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 8; i++) c[(row + i) * n + col] = sums[i];
}
