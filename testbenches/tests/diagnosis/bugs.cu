// Each kernel runs as 2 blocks of 64 threads, on 1,024 zeros. A comment marks each line that must be reported.
#define KERNEL(name) extern "C" __global__ void name(int *data)
#define T ((int)threadIdx.x)
#define I ((int)(blockIdx.x * 64 + threadIdx.x))

KERNEL(reads_another_warps_word) {
    __shared__ int s[64];
    s[T] = T; // !race
    data[I] = s[T ^ 32] & data[512]; // !race
}

KERNEL(overwrites_what_another_warp_reads) {
    __shared__ int s[64];
    s[T] = T;
    __syncthreads();
    data[I] = s[63 - T]; // !race
    s[T] = 1; // !race
    __syncthreads();
    data[I + 128] = s[T ^ 1];
}

KERNEL(reads_its_neighbours_word) {
    __shared__ int s[64];
    s[T] = T; // !race
    data[I] = s[T ^ 1]; // !race
}

KERNEL(meets_the_wrong_half_of_its_warp) {
    __shared__ int s[64];
    s[T] = T; // !race
    if (T & 16) data[I + 128] = 1;
    else __syncwarp(0xffff);
    data[I] = s[T ^ 16]; // !race
}

KERNEL(meets_its_own_half) {
    __shared__ int s[64];
    s[T] = T;
    if (T & 16) return;
    __syncwarp(0xffff);
    data[I] = s[T ^ 8];
}

KERNEL(meets_in_two_arms) {
    __shared__ int s[64];
    if (T & 1) {
        s[T] = data[512] + 1;
        __syncwarp();
        data[I] = s[T ^ 1];
    } else {
        s[T] = 3 * T;
        __syncwarp();
        data[I + 128] = s[T ^ 1] + 5;
    }
}

KERNEL(all_write_one_word) {
    data[0] = T; // !race
}

KERNEL(all_write_the_same_flag) {
    data[0] = 1;
}

KERNEL(blocks_add_without_an_atomic) {
    if (T == 0) data[0] += 1 + blockIdx.x; // !race
}

KERNEL(a_barrier_does_not_order_blocks) {
    data[I] = I; // !race
    __syncthreads();
    data[I + 128] = data[I ^ 64]; // !race
}

KERNEL(neighbours_write_bytes_of_one_word) {
    data[I] = 0;
    __syncthreads();
    ((char *)(data + blockIdx.x * 64))[T] = T;
    ((short *)(data + 128))[I] = T;
}

KERNEL(a_word_is_read_while_its_bytes_are_written) {
    ((char *)data)[I] = T; // !race
    data[I + 128] = data[I / 4]; // !race
}

KERNEL(a_wide_load_meets_a_store) {
    if (T == 63) data[blockIdx.x * 4 + 3] = 1; // !race
    if (T == 0) ((int4 *)data)[8 + blockIdx.x] = ((int4 *)data)[blockIdx.x]; // !race
}

KERNEL(clears_a_counter_that_is_in_use) {
    __shared__ int count;
    if (T == 0) count = 0; // !race
    atomicAdd(&count, 1); // !race
}

KERNEL(guesses_for_a_swap) {
    int old = data[0], seen;
    while ((seen = atomicCAS(data, old, old + 2)) != old) old = seen;
}

KERNEL(passes_a_message) {
    if (I == 0) {
        data[1] = 7;
        __threadfence();
        atomicExch(data, 1);
    } else if (I == 64) {
        while (*(volatile int *)data == 0) {}
        __threadfence();
        data[2] = data[1];
    }
}

KERNEL(passes_a_message_without_a_fence) {
    if (I == 0) {
        data[1] = 7; // !race
        atomicExch(data, 1);
    } else if (I == 64) {
        while (*(volatile int *)data == 0) {}
        __threadfence();
        data[2] = data[1]; // !race
    }
}

KERNEL(writes_after_its_fence) {
    if (I == 0) {
        __threadfence();
        data[1] = 7; // !race
        atomicExch(data, 1);
    } else if (I == 64) {
        while (*(volatile int *)data == 0) {}
        __threadfence();
        data[2] = data[1]; // !race
    }
}

KERNEL(the_last_block_adds_up) {
    __shared__ bool is_last;
    data[I + 128] = I;
    __threadfence();
    __syncthreads();
    if (T == 0) is_last = atomicAdd(data, 1) == 1;
    __syncthreads();
    if (is_last) data[T + 256] = data[T + 128] + data[T + 192];
    if (is_last && T == 0) data[0] = 0;
}

KERNEL(warps_take_one_lock) {
    if (T % 32) return;
    while (atomicCAS(data, 0, 1)) {}
    __threadfence();
    data[2] += I + 1;
    __threadfence();
    atomicExch(data, 0);
}

KERNEL(blocks_take_different_locks) {
    if (T) return;
    while (atomicCAS(data + blockIdx.x, 0, 1)) {}
    __threadfence();
    data[2] += I + 1; // !race
    __threadfence();
    atomicExch(data + blockIdx.x, 0);
}

KERNEL(one_warp_feeds_another_at_a_named_barrier) {
    __shared__ int s[32];
    if (T < 32) {
        s[T] = T;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        data[I] = s[63 - T];
    }
}

KERNEL(runs_into_the_next_shared_array) {
    __shared__ int a[64], b[64];
    a[T] = T, b[T] = 1;
    __syncthreads();
    data[I] = a[T + 1]; // !out-of-bounds
    data[I + 128] = b[63 - T];
}

KERNEL(runs_back_from_the_dynamic_array) {
    __shared__ int a[64];
    extern __shared__ int rest[];
    a[T] = T, rest[T] = 1;
    __syncthreads();
    data[I] = rest[T - 1]; // !out-of-bounds
    data[I + 128] = a[63 - T];
}

KERNEL(walks_out_of_an_array_in_a_loop) {
    __shared__ int a[64], b[64];
    a[T] = T, b[T] = 1;
    __syncthreads();
    int sum = 0;
#pragma unroll 1
    for (int *p = a, n = data[512]; n <= 64; n++, p++) sum += *p; // !out-of-bounds
    data[I] = sum + b[63 - T];
}

KERNEL(chooses_between_two_arrays) {
    __shared__ int a[64], b[64];
    int *from = a, *to = b;
    from[T] = T;
#pragma unroll 1
    for (int n = data[512]; n < 3; n++) {
        __syncthreads();
        to[T] = from[63 - T];
        int *old = from;
        from = to, to = old;
    }
    data[I] = from[T];
}

KERNEL(runs_into_the_next_local_array) {
    int a[8], b[8];
    for (int i = 0; i < 8; i++) a[i] = data[i + 512], b[i] = data[i + 520];
    data[I] = a[T % 9]; // !out-of-bounds
    data[I + 128] = b[T % 8];
}

KERNEL(half_a_warp_skips_a_barrier) {
    if (T < 16) __syncthreads(); // !barrier
    data[I] = 1;
}

KERNEL(a_warp_skips_a_barrier) {
    if (T < 32) __syncthreads(); // !barrier
    data[I] = 1;
}

KERNEL(exits_before_a_barrier) {
    __shared__ int s[64];
    if (T >= 40) return;
    s[T] = T;
    __syncthreads();
    data[I] = s[39 - T];
}

KERNEL(half_a_warp_shuffles_with_a_full_mask) {
    int value = data[I];
    if (T % 32 < 16) value += __shfl_xor_sync(~0u, value, 1); // !mask
    data[I] = value;
}

KERNEL(a_mask_leaves_its_thread_out) {
    data[I] = __ballot_sync(0xffff, T & 1); // !fault
}

KERNEL(an_unsigned_index_wraps) {
    (data + 256)[threadIdx.x - 1 - data[512]] = 1; // !fault
}

KERNEL(a_signed_index_is_negative) {
    (data + 256)[I - 1 - data[512]] = 1;
}

KERNEL(prints_and_allocates) {
    if (T % 16) return;
    for (int i = 0; i < 3; i++) {
        volatile int *own = (int *)malloc(8);
        *(int *)own = I;
        data[I] += *own;
        free((void *)own);
    }
    printf("%d\n", I);
}
