// CUDA's functions, as each compiler and Heddle's headers give them. Every kernel runs as one block
// of 128 threads, and each thread leaves one number.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuComplex.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <helper_cuda.h>
#include <math_constants.h>
#include <c10/cuda/CUDAException.h>
#include <torch/extension.h>
#include <sys/types.h>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <limits>

namespace cg = cooperative_groups;

#define KERNEL(name) __device__ int name##_of(int t, int *p); \
  extern "C" __global__ void name(int *p) { int result = name##_of(threadIdx.x, p); p[threadIdx.x] = result; } \
  __device__ int name##_of(int t, int *p)

__constant__ int squares[] = {0, 1, 4, 9};
__device__ const char *words[] = {"ab", "cd"};
__device__ unsigned long long total = 1ull << 32;

KERNEL(variables) {
  extern __shared__ int dynamic[];
  __shared__ short fixed[128];
  int own[9];
  for (int i = 0; i < 9; i++) own[i] = p[i] + i * t;
  fixed[t] = t, dynamic[t] = 2 * t;
  __syncthreads();
  return fixed[127 - t] + dynamic[t ^ 1] + own[t % 9] + squares[t % 4] + words[t % 2][1] + __isShared(fixed) + __isLocal(p);
}

KERNEL(atomics) {
  __shared__ unsigned most;
  __shared__ unsigned short first;
  __shared__ double sum;
  if (t == 0) most = first = sum = 0;
  __syncthreads();
  atomicMax_block(&most, t), atomicAdd(&sum, 0.5), atomicAdd(&total, t);
  int winners = __syncthreads_count(atomicCAS(&first, 0, t + 1) == 0);
  return most + 1000 * sum + 100000 * winners + (total >> 32) * (unsigned)total;
}

KERNEL(warps) {
  int same;
  __match_all_sync(~0u, t / 32, &same);
  long long wide = __shfl_down_sync(~0u, (long long)t << 32, 1, 8);
  return (wide >> 32) + __popc(__match_any_sync(~0u, t % 3)) * 1000 + __ballot_sync(~0u, t % 32 == 20) + same;
}

KERNEL(bytes) {
  unsigned x = t * 0x02030507u;
  return __vaddus4(x, 0x80808080) ^ __vcmpgts2(x, 0x1000) ^ __vsadu4(x, 0) ^ __vabsss4(x) ^ __vhaddu2(x, 3);
}

__device__ int last_rank(cg::thread_group group) { group.sync(); return group.size() - 1 - group.thread_rank(); }

KERNEL(tiles) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
  cg::sync(block);
  int sum = cg::reduce(tile, t, cg::plus<int>()), most = cg::reduce(cg::tiled_partition<64>(block), t, cg::greater<int>());
  return sum + 1000 * most + (tile.ballot(t & 1) << 20) + tile.shfl_up(t, 1) + tile.meta_group_rank() +
         last_rank(block) + last_rank(cg::tiled_partition(block, 4)) + cg::exclusive_scan(tile, 2);
}

KERNEL(coalesced) {
  if (t % 4 != 1) return -1;
  cg::coalesced_group group = cg::coalesced_threads(), half = cg::binary_partition(group, t & 16);
  return cg::reduce(half, t, cg::plus<int>()) + 1000 * group.shfl_down(t, 2) + (group.ballot(t & 4) << 20);
}

KERNEL(complex_numbers) {
  cuComplex z = make_cuComplex(3 * t, 4 * t), w = make_cuComplex(1, -2), same = cuCdivf(cuCmulf(z, w), w);
  return rintf(cuCimagf(cuCsubf(same, w)) + 1000 * cuCabsf(cuConjf(z)) / 5);
}

KERNEL(printing) {
  assert(t < 128);
  if (t == 5) printf("%d %s %.3f %llu\n", t, words[p[0]], fminf(CUDART_PI_F, INFINITY) + (M_PI - CUDART_PI), total);
  return 0;
}

// What nvcc lets pass in older or looser code.
KERNEL(loose_code) {
  static_assert(__CUDACC_VER_MAJOR__ >= 11, "code tests this before it defines what old versions lack");
  static_assert(std::numeric_limits<int>::min() == -2147483648LL && std::numeric_limits<long long>::max() >> 62 == 1, "");
  register int square = t * t;
  unsigned narrowed[] = {t, square};
  float least = fmin(std::numeric_limits<float>::infinity(), 2.0);
  return sqrt(narrowed[1]) + fabs(-t) + least + __shfl_xor(t, 1) + std::numeric_limits<unsigned short>::max();
}

// These names come from the system's headers.
KERNEL(standard_names) {
  static_assert(sizeof(std::int_least16_t) == 2 && sizeof(uint_fast64_t) == 8 && sizeof(uintmax_t) == 8, "");
  static_assert(UINTPTR_MAX == (uintptr_t)-1 && PTRDIFF_MIN < INT_MIN && CHAR_MAX - CHAR_MIN == UINT8_C(255), "");
  static_assert(FLT_EPSILON * (1 << (FLT_MANT_DIG - 1)) == 1 && DBL_EPSILON * (1LL << (DBL_MANT_DIG - 1)) == 1, "");
  static_assert(FLT_TRUE_MIN == FLT_MIN * FLT_EPSILON && DBL_TRUE_MIN == DBL_MIN * DBL_EPSILON, "");
  static_assert(FLT_MIN_EXP + FLT_MAX_EXP == 3 && DBL_MIN_EXP + DBL_MAX_EXP == 3, "");
  u_char wrapped = 3 * t;
  return wrapped + std::roundf(t / 4.0f) + std::llround(std::scalbn(1.0f * t, 10)) + std::labs(-t) + rint(t) + fdim(t, 100.0f);
}

struct Square {
  int side;
  __device__ virtual int area() const { return side * side; }
};
struct Strip : Square {
  __device__ int area() const override { return 5 * side; }
};

KERNEL(virtual_calls) {
  Square square;
  Strip strip;
  square.side = strip.side = t;
  Square *volatile shape = t % 3 ? &strip : &square;
  return shape->area();
}

KERNEL(halves) { return __half2float(__hadd(half(t), __float2half(t))) + (float)__nv_bfloat16(t); }

torch::Tensor doubled(torch::Tensor x) { return 2 * x; }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("doubled", &doubled); }

int main() { checkCudaErrors(cublasCreate(0)); }
