// Launches `step` three times, and then ends in the way that its argument names.
#include <signal.h>
#include <stdio.h>

__global__ void step(int *cells) { cells[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
__global__ void peek(int *cells, int at) { printf("saw %d\n", cells[at]); }
__global__ void poke(int *cells, int at) { cells[at] = 1; }
__global__ void spin(int *cells) {
  for (unsigned long long turn = 1; turn; turn++) atomicAdd(cells, 1);
}

int main(int, char **argv) {
  int *cells, last;
  cudaMalloc(&cells, 64 * 32 * sizeof(int));
  cudaMemset(cells, 0, 64 * 32 * sizeof(int));
  for (int turn = 0; turn < 3; turn++) step<<<64, 32>>>(cells);
  cudaMemcpy(&last, cells + 64 * 32 - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
  fflush(stdout);
  if (!strcmp(argv[1], "peek")) peek<<<1, 1>>>(cells, 64 * 32);
  if (!strcmp(argv[1], "poke")) poke<<<1, 1>>>(cells, 64 * 32);
  if (!strcmp(argv[1], "spin")) spin<<<1, 1>>>(cells);
  if (!strcmp(argv[1], "crash")) raise(SIGSEGV);
  return cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 7 : 0;
}
