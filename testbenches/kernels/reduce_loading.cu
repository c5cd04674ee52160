// Each thread adds two elements as it loads them, so half as many blocks are needed.
extern "C" __global__ void reduce_loading(const int *in, int *total, int n) {
    extern __shared__ int partial[];
    int t = threadIdx.x, i = 2 * blockIdx.x * blockDim.x + t, j = i + blockDim.x;
    partial[t] = (i < n ? in[i] : 0) + (j < n ? in[j] : 0);
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) atomicAdd(total, partial[0]);
}
