// Sums a vector with a tree whose working threads are scattered, so that every warp runs half empty.
extern "C" __global__ void reduce_divergent(const int *in, int *total, int n) {
    extern __shared__ int partial[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    for (int step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        if (t % (2 * step) == 0) partial[t] += partial[t + step];
    }
    if (t == 0) atomicAdd(total, partial[0]);
}
