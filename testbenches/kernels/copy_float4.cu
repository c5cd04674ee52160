// Copies four words in each thread, with one load and one store.
extern "C" __global__ void copy_float4(const float4 *in, float4 *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i];
}
