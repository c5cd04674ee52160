// Transposes word by word. The loads coalesce, but a warp's stores go to 32 different lines.
extern "C" __global__ void transpose_direct(const float *in, float *out, int rows, int columns) {
    int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (top + y < rows && left + x < columns) out[(left + x) * rows + top + y] = in[(top + y) * columns + left + x];
}
