// Kernels that stand for real workloads. launches.csv has their launches and targets.
// Every input is random, so indices are masked in the kernel.
#define K extern "C" __global__ void

// 64 x 64 outputs a block, 4 x 4 a thread, float4 loads from shared memory.
K sgemm_blocked(const float *a, const float *b, float *c, int n) {
    __shared__ __align__(16) float as[16][68], bs[16][64];
    int t = threadIdx.x, tx = t & 15, ty = t >> 4;
    int row0 = blockIdx.y * 64, col0 = blockIdx.x * 64;
    float acc[4][4] = {};
    for (int base = 0; base < n; base += 16) {
        float4 va = *(const float4 *)&a[(row0 + (t >> 2)) * n + base + (t & 3) * 4];
        float4 vb = *(const float4 *)&b[(base + ty) * n + col0 + tx * 4];
        as[(t & 3) * 4 + 0][t >> 2] = va.x;
        as[(t & 3) * 4 + 1][t >> 2] = va.y;
        as[(t & 3) * 4 + 2][t >> 2] = va.z;
        as[(t & 3) * 4 + 3][t >> 2] = va.w;
        *(float4 *)&bs[ty][tx * 4] = vb;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) {
            float4 p = *(const float4 *)&as[k][ty * 4], q = *(const float4 *)&bs[k][tx * 4];
            float x[4] = {p.x, p.y, p.z, p.w}, y[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
            for (int i = 0; i < 4; i++)
#pragma unroll
                for (int j = 0; j < 4; j++) acc[i][j] += x[i] * y[j];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        *(float4 *)&c[(row0 + ty * 4 + i) * n + col0 + tx * 4] = make_float4(acc[i][0], acc[i][1], acc[i][2], acc[i][3]);
}

// Sequential addressing, a barrier for each level.
K reduce_tree(const float *in, float *out) {
    __shared__ float s[256];
    int t = threadIdx.x, i = blockIdx.x * 512 + t;
    s[t] = in[i] + in[i + 256];
    __syncthreads();
    for (int step = 128; step > 0; step >>= 1) {
        if (t < step) s[t] += s[t + step];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = s[0];
}

K reduce_shuffle(const float *in, float *out) {
    __shared__ float s[8];
    int t = threadIdx.x, i = blockIdx.x * 512 + t;
    float v = in[i] + in[i + 256];
    for (int d = 16; d > 0; d >>= 1) v += __shfl_down_sync(~0u, v, d);
    if ((t & 31) == 0) s[t >> 5] = v;
    __syncthreads();
    if (t < 32) {
        v = t < 8 ? s[t] : 0.0f;
        for (int d = 4; d > 0; d >>= 1) v += __shfl_down_sync(~0u, v, d);
        if (t == 0) out[blockIdx.x] = v;
    }
}

// An inclusive scan of each block's 256 values, in shared memory.
K scan(const int *in, int *out) {
    __shared__ int s[2][256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t, v = in[i], side = 0;
    for (int d = 1; d < 256; d <<= 1, side ^= 1) {
        s[side][t] = v;
        __syncthreads();
        if (t >= d) v += s[side][t - d];
    }
    out[i] = v;
}

K histogram_shared(const unsigned *in, unsigned *bins, int n) {
    __shared__ unsigned s[256];
    s[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(&s[in[i] & 255], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], s[threadIdx.x]);
}

K histogram_global(const unsigned *in, unsigned *bins, int n) {
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(&bins[in[i] & 255], 1);
}

K transpose(const float *in, float *out, int n) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[(blockIdx.y * 32 + y + j) * n + blockIdx.x * 32 + x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) out[(blockIdx.x * 32 + y + j) * n + blockIdx.y * 32 + x] = tile[x][y + j];
}

K stencil5(const float *in, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

// A thread for each row. Row r starts at 8 r + (start[r] & 7), so it has 1 to 15 entries. n is a power of two.
K spmv_csr(const unsigned *start, const unsigned *column, const float *value, const float *x, float *y, int n) {
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    int from = 8 * r + (start[r] & 7), to = 8 * r + 8 + (start[r + 1] & 7);
    float sum = 0.0f;
    for (int j = from; j < to; j++) sum += value[j] * x[column[j] & (n - 1)];
    y[r] = sum;
}

K nbody(const float4 *body, float *force, int n) {
    __shared__ float4 tile[64];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 me = body[i];
    float ax = 0, ay = 0, az = 0;
    for (int base = 0; base < n; base += 64) {
        if (threadIdx.x < 64) tile[threadIdx.x] = body[base + threadIdx.x];
        __syncthreads();
#pragma unroll 4
        for (int j = 0; j < 64; j++) {
            float4 o = tile[j];
            float dx = o.x - me.x, dy = o.y - me.y, dz = o.z - me.z;
            float r = rsqrtf(dx * dx + (dy * dy + (dz * dz + 0.01f))), s = o.w * r * r * r;
            ax += dx * s, ay += dy * s, az += dz * s;
        }
        __syncthreads();
    }
    force[3 * i] = ax, force[3 * i + 1] = ay, force[3 * i + 2] = az;
}

// A warp for each row of 128.
K softmax(const float *in, float *out) {
    int at = (blockIdx.x * 8 + (threadIdx.x >> 5)) * 128 + (threadIdx.x & 31);
    float v[4], top = -1e30f, sum = 0.0f;
    for (int j = 0; j < 4; j++) v[j] = in[at + 32 * j], top = fmaxf(top, v[j]);
    for (int d = 16; d > 0; d >>= 1) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
    for (int j = 0; j < 4; j++) v[j] = expf(v[j] - top), sum += v[j];
    for (int d = 16; d > 0; d >>= 1) sum += __shfl_xor_sync(~0u, sum, d);
    float scale = 1.0f / sum;
    for (int j = 0; j < 4; j++) out[at + 32 * j] = v[j] * scale;
}

// One thread in 16, at random, has work to do.
K divergent(const unsigned *in, unsigned *out, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned v = in[i], w = i;
    if ((v & 15) == 0)
        for (int k = 0; k < rounds; k++) {
            v ^= v << 13, w = w * 1664525u + 1013904223u;
            v ^= v >> 17, w ^= w >> 15;
            v ^= v << 5;
        }
    out[i] = v + w;
}

// One warp, each load's address from the last load. The 1 KiB table stays in the cache.
K pointer_chase(const unsigned *next, unsigned *out, int steps) {
    unsigned at = 0;
    for (int k = 0; k < steps; k++) at = (next[at] + k) & 255;
    out[threadIdx.x] = at;
}

// One warp, each multiply-add on the last one's result.
K dependent_chain(float *out, float scale, int rounds) {
    float v = threadIdx.x;
#pragma unroll 1
    for (int k = 0; k < rounds; k++)
#pragma unroll
        for (int j = 0; j < 16; j++) v = v * scale + 1.0f;
    out[threadIdx.x] = v;
}

// One warp, eight independent chains.
K lone_warp_ilp(float *out, float scale, int rounds) {
    float v[8], sum = 0.0f;
    for (int j = 0; j < 8; j++) v[j] = threadIdx.x + j;
#pragma unroll 1
    for (int k = 0; k < rounds; k++)
#pragma unroll
        for (int j = 0; j < 32; j++) v[j & 7] = v[j & 7] * scale + 1.0f;
    for (int j = 0; j < 8; j++) sum += v[j];
    out[threadIdx.x] = sum;
}

K daxpy(const double *x, const double *y, double *z, double a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    z[i] = a * x[i] + y[i];
}

K dgemm(const double *a, const double *b, double *c, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    double sum = 0.0;
#pragma unroll 1
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

K int_divide(const unsigned *a, const unsigned *b, unsigned *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned x = a[i], y = b[i], sum = 0;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        unsigned d = (y >> (8 * k)) | 1;
        sum += x / d ^ x % d;
    }
    out[i] = sum;
}

// Every thread adds to one counter.
K atomic_add64(const unsigned *in, unsigned long long *total) {
    atomicAdd(total, (unsigned long long)in[blockIdx.x * blockDim.x + threadIdx.x]);
}

// The cost of a launch.
K empty(int *out) {
    if (blockIdx.x * blockDim.x + threadIdx.x == 0) out[0] = 1;
}
