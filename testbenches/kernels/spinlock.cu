// Every thread takes one lock, adds 1 to a count, and releases the lock after leaving the loop.
// With a SIMT stack the winner waits at the loop's end for the others of its warp, who wait for it.
extern "C" __global__ void spinlock(int *lock, volatile int *count) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}
