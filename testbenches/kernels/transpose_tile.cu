// Transposes through a tile, so that both loads and stores coalesce. But all the elements of a
// column of the tile are in one bank.
extern "C" __global__ void transpose_tile(const float *in, float *out, int rows, int columns) {
    __shared__ float tile[32][32];
    int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (top + y < rows && left + x < columns) tile[y][x] = in[(top + y) * columns + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}
