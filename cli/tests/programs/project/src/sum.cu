#include "shapes.h"

static __device__ int own = 1;

// Only nvcc takes a single % here, and the broken brackets below.
static __device__ __noinline__ int helper(int) {
  int lane;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  return lane + own;
}

__global__ void add_areas(int *sum) { atomicAdd(sum, area(helper(0)) + scale); }

void set_scale(int value) { cudaMemcpyToSymbol(scale, &value, sizeof value); }

int sum_of_areas(int count) {
  int *cell, sum = 0;
  cudaMalloc(&cell, sizeof sum);
  cudaMemset(cell, 0, sizeof sum);
  add_areas << <1, count >> > (cell);
  cudaMemcpy(&sum, cell, sizeof sum, cudaMemcpyDeviceToHost);
  return sum;
}
