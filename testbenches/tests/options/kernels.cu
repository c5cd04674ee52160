// Kernels whose threads wait for each other.

// Each thread waits for its ticket's turn, and notes who had that turn.
extern "C" __global__ void ticket_lock(unsigned *lock, volatile unsigned *data) {
    unsigned ticket = atomicAdd(&lock[0], 1);
    while (((volatile unsigned *)lock)[1] != ticket) {
    }
    data[0] = data[0] + threadIdx.x + 1;
    __threadfence();
    atomicAdd(&lock[1], 1);
}

// Each odd thread hands three values to the even thread below it, through a box that holds one.
extern "C" __global__ void producer_consumer(unsigned *boxes, unsigned *data) {
    volatile unsigned *box = boxes + threadIdx.x / 2;
    if (threadIdx.x % 2 == 0) {
        unsigned total = 0;
        for (int round = 0; round < 3; round++) {
            unsigned value;
            while ((value = *box) == 0) {
            }
            total += value;
            *box = 0;
        }
        data[threadIdx.x] = total;
    } else {
        for (int round = 0; round < 3; round++) {
            while (*box != 0) {
            }
            *box = threadIdx.x + 100 * round;
        }
    }
}

// The lock is released inside the loop, just before the `break`.
extern "C" __global__ void shared_lock(unsigned *, unsigned *data) {
    __shared__ int lock;
    __shared__ volatile unsigned total;
    if (threadIdx.x == 0) lock = total = 0;
    __syncthreads();
    while (true) {
        if (atomicCAS(&lock, 0, 1) == 0) {
            total = total + threadIdx.x + 1;
            atomicExch(&lock, 0);
            break;
        }
    }
    __syncthreads();
    data[0] = total;
}

// Paths that pass each other all add to one wide number.
extern "C" __global__ void wide_atomics(unsigned *, unsigned *data) {
#pragma unroll 1
    for (int bit = 0; bit < 4; bit++) {
        if (threadIdx.x >> bit & 1) atomicAdd((unsigned long long *)data, 0x100000001ull);
    }
}

// After a lock has scattered the threads, they must run together again.
extern "C" __global__ void regroup(unsigned *lock, unsigned *data) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    atomicExch(lock, 0);
    __syncwarp();
    data[threadIdx.x] = __activemask();
}

// The halves of a warp exchange values from different sides of a branch.
extern "C" __global__ void across_arms(unsigned *scratch, unsigned *data) {
    unsigned t = threadIdx.x;
    if (t < 16) {
        ((volatile unsigned *)scratch)[t] = 3 * t;
        unsigned other = __shfl_xor_sync(~0u, t * t, 16);
        data[t] = other + __ballot_sync(~0u, t % 2);
    } else {
        unsigned other = __shfl_xor_sync(~0u, t + 1000, 16);
        unsigned vote = __ballot_sync(~0u, t % 3 == 0);
        data[t] = other + vote + ((volatile unsigned *)scratch)[t - 16];
    }
}

// Threads that have left are in the masks of those that remain.
extern "C" __global__ void after_exits(unsigned *, unsigned *data) {
    if (threadIdx.x % 4 == 1) return;
    __syncwarp();
    data[threadIdx.x] = __ballot_sync(~0u, 1) + __syncthreads_count(1);
}

// The two sides of a branch come to different block barriers, which count as one.
extern "C" __global__ void split_barrier(unsigned *scratch, unsigned *data) {
    unsigned t = threadIdx.x, n = blockDim.x;
    volatile unsigned *words = scratch;
    if (t % 2) {
        words[t] = t;
        asm volatile("barrier.sync 0;" ::: "memory");
        data[t] = words[n - 1 - t];
    } else {
        words[t] = 7 * t;
        asm volatile("barrier.sync 0; // even" ::: "memory");
        data[t] = words[n - 1 - t] + 1;
    }
}

// Half of the warp waits for the other at a __syncwarp, and that half waits at the block's barrier.
extern "C" __global__ void crossed_waits(unsigned *, unsigned *data) {
    if (threadIdx.x < 16) {
        __syncwarp();
    } else {
        asm volatile("barrier.sync 0;" ::: "memory");
    }
    data[threadIdx.x] = 1;
}

// Each block adds up its part, and the block that finishes last adds up the parts. Every block reads
// them all beforehand, so that a cache that kept those lines would give a wrong sum.
extern "C" __global__ void last_block(unsigned *parts, unsigned *data) {
    __shared__ unsigned sum;
    __shared__ bool is_last;
    unsigned t = threadIdx.x, *finished = parts + gridDim.x;
    if (t == 0) sum = 0;
    __syncthreads();
    unsigned early = t < gridDim.x ? ((volatile unsigned *)parts)[t] : 0;
    atomicAdd(&sum, blockIdx.x * blockDim.x + t + (early >> 31));
    __syncthreads();
    if (t == 0) {
        ((volatile unsigned *)parts)[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicAdd(finished, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && t < gridDim.x) atomicAdd(data, parts[t]);
}
