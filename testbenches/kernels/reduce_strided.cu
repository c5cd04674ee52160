// The first threads do all the work, so whole warps rest. But their words are in few banks.
extern "C" __global__ void reduce_strided(const int *in, int *total, int n) {
    extern __shared__ int partial[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    for (int step = 1, place = 2 * t; step < blockDim.x; step *= 2, place *= 2) {
        __syncthreads();
        if (place < blockDim.x) partial[place] += partial[place + step];
    }
    if (t == 0) atomicAdd(total, partial[0]);
}
