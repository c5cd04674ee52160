// 8 x 8 results a thread, with loads of four words at once. The tile of `a` is kept transposed, so that
// the words which a thread needs together lie side by side. A thread has two groups of four rows, 64
// apart, and the same of columns. It asks for the next tiles before it works on these, to hide their latency.
// The tiles are only 8 deep, so that the L1 can wait for those of two blocks at once.
extern "C" __global__ void sgemm_float4(const float *a, const float *b, float *c, int n) {
    __shared__ __align__(16) float tile_a[8][132], tile_b[8][128];
    int x = threadIdx.x, y = threadIdx.y, t = 16 * y + x;
    int left = blockIdx.x * 128, top = blockIdx.y * 128;
    int own_row = t / 2, own_k = 4 * (t % 2);
    float sums[8][8] = {};
    float4 from_a, from_b;
    auto load = [&](int base) {
        from_a = *(const float4 *)&a[(top + own_row) * n + base + own_k];
        from_b = *(const float4 *)&b[(base + t / 32) * n + left + 4 * (t % 32)];
    };
    load(0);
    for (int base = 0; base < n; base += 8) {
        __syncthreads();
        tile_a[own_k + 0][own_row] = from_a.x;
        tile_a[own_k + 1][own_row] = from_a.y;
        tile_a[own_k + 2][own_row] = from_a.z;
        tile_a[own_k + 3][own_row] = from_a.w;
        *(float4 *)&tile_b[t / 32][4 * (t % 32)] = from_b;
        __syncthreads();
        if (base + 8 < n) load(base + 8);
#pragma unroll 4
        for (int k = 0; k < 8; k++) {
            float4 p = *(float4 *)&tile_a[k][4 * y], q = *(float4 *)&tile_a[k][4 * y + 64];
            float4 r = *(float4 *)&tile_b[k][4 * x], s = *(float4 *)&tile_b[k][4 * x + 64];
            float of_a[8] = {p.x, p.y, p.z, p.w, q.x, q.y, q.z, q.w};
            float of_b[8] = {r.x, r.y, r.z, r.w, s.x, s.y, s.z, s.w};
#pragma unroll
            for (int i = 0; i < 8; i++)
#pragma unroll
                for (int j = 0; j < 8; j++) sums[i][j] += of_a[i] * of_b[j];
        }
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const float *four = &sums[i][4 * half];
            float *place = &c[(top + 4 * y + i % 4 + i / 4 * 64) * n + left + 4 * x + 64 * half];
            *(float4 *)place = make_float4(four[0], four[1], four[2], four[3]);
        }
}
