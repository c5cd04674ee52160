// Averages each 2 x 2 square of a picture, with four loads.
extern "C" __global__ void smooth_loads(const float *in, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const float *square = &in[y * (n + 4) + x];
    out[y * n + x] = (square[0] + square[1] + square[n + 4] + square[n + 5]) / 4;
}
