// The first threads add the upper half to the lower, so neighbouring threads use neighbouring banks.
extern "C" __global__ void reduce_sequential(const int *in, int *total, int n) {
    extern __shared__ int partial[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    unsigned half = blockDim.x / 2;
    do {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    } while (half /= 2);
    if (t == 0) atomicAdd(total, partial[0]);
}
