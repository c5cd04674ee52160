// CUDA's headers beside the whole of the C++ library, on the host and in kernels.
#include <bits/stdc++.h>
#include <cooperative_groups.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <nvtx3/nvToolsExt.h>
#include <omp.h>

#include "check.h"

using namespace std;
using namespace cooperative_groups;

__host__ __device__ float mixture(float x) { return sqrtf(x) + std::abs(-x) + max(x, 1.f) + pow(x, 2) + cuCabsf(make_cuComplex(3, x)); }

// The groups have a function of this name too.
__device__ int reduce(thread_group group, int *cell, int amount) { return atomicAdd(cell, amount + group.thread_rank()); }

template <class Body> __global__ void each(Body body) {
  __shared__ alignas(64) char aligned[4];
  body((size_t)aligned % 64);
}

int main() {
  float *result;
  int *sum;
  OK(cudaMallocManaged(&result, 4)); OK(cudaMallocManaged(&sum, 4));
  *sum = 0;
  each<<<1, 4>>>([=] __device__(int zero) { *result = mixture(4), reduce(coalesced_threads(), sum, 10 + zero); });
  nvtxRangePush("waiting");
  OK(cudaDeviceSynchronize());
  nvtxRangePop();
  HOLDS(*result == 31 && mixture(4) == 31 && to_string(*sum) == "46");

  int total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int index = 1; index <= 100; index++) total += index;
  HOLDS(total == 5050 && omp_get_wtime() > 0);

  // Every half survives the trip through a float, and a tie goes to the even neighbour.
  for (unsigned bits = 0; bits < 0x7c00; bits++) {
    float own = __ushort_as_half(bits), next = bits == 0x7bff ? 65536 : float(__ushort_as_half(bits + 1));
    HOLDS(own == (bits < 1024 ? ldexp(bits, -24) : ldexp(1024 + bits % 1024, bits / 1024 - 25)));
    GIVES(__half_as_ushort(-own), 0x8000 + bits); GIVES(__half_as_ushort((own + next) / 2), bits + bits % 2);
  }
  HOLDS(__bfloat16_as_ushort(1.5f) == 0x3fc0 && __half_as_ushort(1e30f) == 0x7c00 && isnan(float(half(NAN))));
  puts("passed");
}
