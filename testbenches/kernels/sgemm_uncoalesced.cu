// Multiplies square matrices badly: neighbouring threads take neighbouring rows, which are far apart in memory.
extern "C" __global__ void sgemm_uncoalesced(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int col = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}
