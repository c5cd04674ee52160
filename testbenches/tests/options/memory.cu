// Kernels that lean on the memory system.

template <typename T> __device__ void copy(const T *from, T *to) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

extern "C" __global__ void copy_floats(const float *from, float *to) { copy(from, to); }
extern "C" __global__ void copy_vectors(const float4 *from, float4 *to) { copy(from, to); }

// Each of the next three takes 256 threads in a block.
extern "C" __global__ void count_in_shared(const unsigned *keys, unsigned *bins, unsigned n) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(own + keys[i] % 256, 1);
    __syncthreads();
    atomicAdd(bins + threadIdx.x, own[threadIdx.x]);
}

extern "C" __global__ void count_in_global(const unsigned *keys, unsigned *bins, unsigned n) {
    for (unsigned i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(bins + keys[i] % 256, 1);
}

extern "C" __global__ void wide_sum(const unsigned *keys, unsigned long long *sum, unsigned n) {
    for (unsigned i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(sum, keys[i]);
}

// The first warp stores to the upper half of a number while the others add to its lower half.
extern "C" __global__ void store_beside_atomics(unsigned long long *number, unsigned *lost) {
    volatile unsigned *upper = (volatile unsigned *)number + 1;
    for (unsigned round = 1; round <= 16; round++) {
        if (blockIdx.x * blockDim.x + threadIdx.x == 0) {
            *upper = round;
            __threadfence();
            *lost += *upper != round;
        } else if (threadIdx.x % 8 == 0) {
            atomicAdd(number, 1);
        }
    }
}

// Every thread stores four equal words, and so must never load four that differ.
extern "C" __global__ void never_torn(uint4 *cell, unsigned *torn) {
    for (unsigned round = 0; round < 8; round++) {
        unsigned own = 8 * (blockIdx.x * blockDim.x + threadIdx.x) + round, x, y, z, w;
        asm volatile("st.volatile.v4.u32 [%0], {%1, %1, %1, %1};" ::"l"(cell), "r"(own) : "memory");
        asm volatile("ld.volatile.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(cell));
        if (x != y || x != z || x != w) atomicAdd(torn, 1);
    }
}
