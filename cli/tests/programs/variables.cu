// Variables and pointers that the host and the device share.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "check.h"

struct Link { int *value; };
struct Pair { int x, y; __host__ __device__ Pair() : x(0), y(0) {} };

__constant__ int a;
__device__ int table[2] = {5, 6}, *second = table + 1;
__managed__ int cells[3] = {1, 2, 3}, *chosen = cells;

__global__ void copy_constant(int *to) { *to = a; }
__global__ void follow(Link link) { *link.value += *chosen, chosen = cells + 2; }
__global__ void say(const char *text) { printf("%s", text); }
__global__ void both_ends(int *page) { page[0]++, page[1000]++; }
__global__ void swap(int *to) {
  __shared__ Pair pairs[2];
  pairs[threadIdx.x].y = threadIdx.x + 8;
  __syncthreads();
  to[threadIdx.x] = pairs[1 - threadIdx.x].y;
}

// It runs before `main`.
struct Early {
  Early() {
    int seven = 7;
    OK(cudaMemcpyToSymbol(a, &seven, 4));
    copy_constant<<<1, 1>>>(cells + 1);
    OK(cudaDeviceSynchronize());
  }
} early;

static void pointers() {
  HOLDS(cells[1] == 7 && chosen == cells);
  chosen = cells + 1;
  follow<<<1, 1>>>(Link{cells});
  OK(cudaDeviceSynchronize()); HOLDS(cells[0] == 8 && chosen == cells + 2);
  int *pointer, value;
  OK(cudaMemcpyFromSymbol(&pointer, second, 8)); OK(cudaMemcpy(&value, pointer, 4, cudaMemcpyDeviceToHost)); GIVES(value, 6);
  swap << <1, 2 >> > (cells);
  OK(cudaDeviceSynchronize()); HOLDS(cells[0] == 9 && cells[1] == 8 && strlen("<< <1>> >(") == 10);
}

// A thread of the host counts between two words that kernels write.
static void neighbours() {
  int *page, count = 0;
  std::atomic<bool> is_done(false);
  OK(cudaMallocManaged(&page, 4096)); OK(cudaMemset(page, 0, 4096));
  std::thread counter([&] { while (!is_done) __atomic_fetch_add(page + 500, 1, __ATOMIC_RELAXED), count++; });
  for (int turn = 0; turn < 100; turn++) both_ends<<<1, 1>>>(page);
  OK(cudaDeviceSynchronize());
  is_done = true;
  counter.join();
  HOLDS(page[0] == 100 && page[1000] == 100 && page[500] == count);
}

int main() {
  pointers(), neighbours();
  char *pinned, *text;
  OK(cudaMallocHost(&pinned, 8)); OK(cudaMalloc(&text, 8));
  // The host crashes on device memory, whatever lies beside it.
  int status;
  if (fork() == 0) _exit(*(volatile char *)text);
  HOLDS(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
  OK(cudaMemcpy(text, "passed\n", 8, cudaMemcpyHostToDevice));
  say<<<1, 1>>>(text);
  OK(cudaDeviceSynchronize());
}
