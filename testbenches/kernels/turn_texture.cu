// Averages each 2 x 2 square of a picture, and turns the picture over its diagonal.
// A texel's centre is half way along it, so linear filtering at a corner does the averaging.
extern "C" __global__ void turn_texture(cudaTextureObject_t in, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * n + x] = tex2D<float>(in, y + 1, x + 1);
}
