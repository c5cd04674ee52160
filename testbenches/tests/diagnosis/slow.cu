// Each kernel runs as 4 blocks of 256 threads, on 65,536 zeros. A comment marks the line of its top finding.
#define KERNEL(name) extern "C" __global__ void name(float *data)
#define T ((int)threadIdx.x)
#define I ((int)(blockIdx.x * 256 + threadIdx.x))

KERNEL(strides) {
    float u = data[1024 + I * 32]; // !uncoalesced
    data[I] += u;
}

KERNEL(shares_a_bank) {
    __shared__ float s[256 * 8];
    s[T * 8] = T; // !bank-conflict
    __syncthreads();
    data[I] = s[T / 32 * 8];
}

KERNEL(has_a_double_literal) {
    float x = data[I];
    data[I] = x * 0.1 + 1; // !double-precision
}

KERNEL(takes_a_path_for_each_thread) {
    float x = data[I];
    if (T % 32 == 0)
        for (int i = 0; i < 100; i++) x = x * x + i; // !divergence
    data[I] = x;
}

KERNEL(counts_in_one_word) {
    for (int i = 0; i < 4; i++) atomicAdd(data, 1.0f); // !atomics
}

KERNEL(copies) {
    ((float4 *)data)[I] = ((float4 *)data)[I + 1024];
}

KERNEL(keeps_much_at_once) {
    float x[24], sum = 0;
    for (int i = 0; i < 24; i++) x[i] = __sinf(T + i);
    for (int i = 0; i < 24; i++)
        for (int j = 0; j < 24; j += 5) sum += x[i] * x[(i + j) % 24];
    data[I] = sum;
}
