// Each thread computes 8 x 8 results, so 16 words of shared memory serve 64 multiply-adds.
// A block of 16 x 16 threads computes 128 x 128 results. A thread's are 16 apart.
extern "C" __global__ void sgemm_square(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[128][17], tile_b[16][128];
    int x = threadIdx.x, y = threadIdx.y;
    int col = blockIdx.x * 128 + x, row = blockIdx.y * 128 + y;
    float sums[8][8] = {};
    for (int base = 0; base < n; base += 16) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            tile_a[y + 16 * i][x] = a[(row + 16 * i) * n + base + x];
            tile_b[y][x + 16 * i] = b[(base + y) * n + col + 16 * i];
        }
        __syncthreads();
#pragma unroll 4
        for (int k = 0; k < 16; k++) {
            float left[8], right[8];
#pragma unroll
            for (int i = 0; i < 8; i++) left[i] = tile_a[y + 16 * i][k], right[i] = tile_b[k][x + 16 * i];
#pragma unroll
            for (int i = 0; i < 8; i++)
#pragma unroll
                for (int j = 0; j < 8; j++) sums[i][j] += left[i] * right[j];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j++) c[(row + 16 * i) * n + col + 16 * j] = sums[i][j];
}
