// A whole CUDA program, as a course would set it: the dot product of two vectors, checked on the host.
#include <cstdio>
#include <vector>

const int THREADS = 1024;

__global__ void multiply(const float *a, const float *b, float *products, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) products[i] = a[i] * b[i];
}

// Each block adds up its part in a tree.
__global__ void sum(const float *in, float *out, int n) {
    __shared__ float part[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    part[t] = i < n ? in[i] : 0;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) part[t] += part[t + half];
    }
    if (t == 0) out[blockIdx.x] = part[0];
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 1000000;
    std::vector<float> a(n), b(n);
    float expected = 0, result;
    for (int i = 0; i < n; i++) a[i] = i % 3, b[i] = i % 5, expected += a[i] * b[i];

    float *first, *second;
    cudaMalloc(&first, n * sizeof(float));
    cudaMalloc(&second, n * sizeof(float));
    cudaMemcpy(first, a.data(), n * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemcpy(second, b.data(), n * sizeof(float), cudaMemcpyHostToDevice);

    multiply<<<(n + THREADS - 1) / THREADS, THREADS>>>(first, second, first, n);
    for (int left = n; left > 1; left = (left + THREADS - 1) / THREADS) {
        sum<<<(left + THREADS - 1) / THREADS, THREADS>>>(first, second, left);
        std::swap(first, second);
    }
    cudaError_t error = cudaMemcpy(&result, first, sizeof(float), cudaMemcpyDeviceToHost);
    printf("%s: the dot product is %.0f, and should be %.0f\n", cudaGetErrorString(error), result, expected);
    return error != cudaSuccess || result != expected;
}
