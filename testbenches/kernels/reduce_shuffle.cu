// The last warp finishes with shuffles, which need no barrier, and the other warps leave.
extern "C" __global__ void reduce_shuffle(const int *in, int *total, int n) {
    extern __shared__ int partial[];
    int t = threadIdx.x, i = 2 * blockIdx.x * blockDim.x + t, j = i + blockDim.x;
    partial[t] = (i < n ? in[i] : 0) + (j < n ? in[j] : 0);
    for (int half = blockDim.x / 2; half >= 32; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t >= 32) return;
    int sum = partial[t];
    for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
    if (t == 0) atomicAdd(total, sum);
}
