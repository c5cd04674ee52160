// mma.h: the warp's matrix functions, each as one of PTX's `wmma` instructions.
#pragma once
#pragma GCC system_header

#include "heddle-half.h"

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

// What a fragment of `T` holds. It has at least so many elements.
template <class T> struct heddle_element { typedef T type; enum { least = 0 }; };
template <> struct heddle_element<__half> { typedef __half type; enum { least = 16 }; };
template <> struct heddle_element<precision::tf32> { typedef float type; enum { least = 0 }; };

template <class Use, int m, int n, int k> struct heddle_size { enum { elements = m * n / 32, is_factor = 0 }; };
template <int m, int n, int k> struct heddle_size<matrix_a, m, n, k> { enum { elements = m * k / 32, is_factor = 1 }; };
template <int m, int n, int k> struct heddle_size<matrix_b, m, n, k> { enum { elements = n * k / 32, is_factor = 1 }; };

template <class Use, int m, int n, int k, class T, class Layout = void> struct fragment {
  typedef typename heddle_element<T>::type element_type, storage_element_type;
  static constexpr int num_elements = heddle_size<Use, m, n, k>::is_factor && heddle_element<T>::least ? 16 : heddle_size<Use, m, n, k>::elements;
  static constexpr int num_storage_elements = num_elements;
  alignas(8) element_type x[num_elements];
};

template <class Fragment> __device__ __forceinline__ void fill_fragment(Fragment &to, const typename Fragment::element_type &value) {
#pragma unroll
  for (auto &element : to.x) element = value;
}

// A fragment as an instruction's operand. Every instruction is given eight registers for each, and names those that it needs.
template <class Register> struct heddle_registers {
  Register at[8] = {};
  __device__ __forceinline__ heddle_registers() {}
  template <class Fragment> __device__ __forceinline__ heddle_registers(const Fragment &from) { memcpy(at, from.x, sizeof from.x); }
  template <class Fragment> __device__ __forceinline__ void give(Fragment &to) const { memcpy(to.x, at, sizeof to.x); }
};
#define HEDDLE_EIGHT(size, it) size(it.at[0]), size(it.at[1]), size(it.at[2]), size(it.at[3]), size(it.at[4]), size(it.at[5]), size(it.at[6]), size(it.at[7])
#define HEDDLE_FIRST_1 "{%0}"
#define HEDDLE_FIRST_2 "{%0, %1}"
#define HEDDLE_FIRST_4 "{%0, %1, %2, %3}"
#define HEDDLE_FIRST_8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define HEDDLE_SECOND_1 "{%8}"
#define HEDDLE_SECOND_2 "{%8, %9}"
#define HEDDLE_SECOND_4 "{%8, %9, %10, %11}"
#define HEDDLE_SECOND_8 "{%8, %9, %10, %11, %12, %13, %14, %15}"
#define HEDDLE_THIRD_1 "{%16}"
#define HEDDLE_THIRD_2 "{%16, %17}"
#define HEDDLE_THIRD_4 "{%16, %17, %18, %19}"
#define HEDDLE_THIRD_8 "{%16, %17, %18, %19, %20, %21, %22, %23}"
#define HEDDLE_FOURTH_2 "{%24, %25}"
#define HEDDLE_FOURTH_4 "{%24, %25, %26, %27}"
#define HEDDLE_FOURTH_8 "{%24, %25, %26, %27, %28, %29, %30, %31}"

#define HEDDLE_SHAPE(rows, columns, depth) ".m" #rows "n" #columns "k" #depth
#define HEDDLE_WMMA_LOAD(Register, size, name, count)                                                                     \
  heddle_registers<Register> loaded;                                                                                      \
  asm volatile("wmma.load.sync.aligned" name " " HEDDLE_FIRST_##count ", [%8], %9;"                                       \
               : HEDDLE_EIGHT("=" size, loaded) : "l"(address), "r"(stride) : "memory");                                  \
  loaded.give(to);
#define HEDDLE_WMMA_STORE(Register, size, name, count)                                                                    \
  heddle_registers<Register> stored(from);                                                                                \
  asm volatile("wmma.store.d.sync.aligned" name " [%8], " HEDDLE_FIRST_##count ", %9;"                                    \
               : : HEDDLE_EIGHT(size, stored), "l"(address), "r"(stride) : "memory");

#define HEDDLE_WMMA_FACTOR(m, n, k, Register, size, T, suffix, matrix, layout, count)                                       \
  __device__ __forceinline__ void load_matrix_sync(fragment<matrix_##matrix, m, n, k, T, layout##_major> &to,             \
                                                   const heddle_element<T>::type *address, unsigned stride) {             \
    HEDDLE_WMMA_LOAD(Register, size, "." #matrix "." #layout HEDDLE_SHAPE(m, n, k) suffix, count)                         \
  }
#define HEDDLE_WMMA_FACTORS(m, n, k, Register, size, T, type, a_count, b_count) \
  HEDDLE_WMMA_FACTOR(m, n, k, Register, size, T, type, a, row, a_count)         \
  HEDDLE_WMMA_FACTOR(m, n, k, Register, size, T, type, a, col, a_count)         \
  HEDDLE_WMMA_FACTOR(m, n, k, Register, size, T, type, b, row, b_count)         \
  HEDDLE_WMMA_FACTOR(m, n, k, Register, size, T, type, b, col, b_count)

#define HEDDLE_WMMA_SUMS(m, n, k, Register, size, T, type, count)                                                         \
  __device__ __forceinline__ void load_matrix_sync(fragment<accumulator, m, n, k, T> &to, const T *address, unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) { HEDDLE_WMMA_LOAD(Register, size, ".c.row" HEDDLE_SHAPE(m, n, k) type, count) }         \
    else { HEDDLE_WMMA_LOAD(Register, size, ".c.col" HEDDLE_SHAPE(m, n, k) type, count) }                                 \
  }                                                                                                                       \
  __device__ __forceinline__ void store_matrix_sync(T *address, const fragment<accumulator, m, n, k, T> &from, unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) { HEDDLE_WMMA_STORE(Register, size, ".row" HEDDLE_SHAPE(m, n, k) type, count) }          \
    else { HEDDLE_WMMA_STORE(Register, size, ".col" HEDDLE_SHAPE(m, n, k) type, count) }                                  \
  }

// A fragment's registers do not depend on the layout that it was loaded from.
#define HEDDLE_WMMA_CALL(size, name, d_count, a_count, b_count, c_count)                                                  \
  asm volatile("wmma.mma.sync.aligned.row.col" name " " HEDDLE_FIRST_##d_count ", " HEDDLE_SECOND_##a_count ", "          \
               HEDDLE_THIRD_##b_count ", " HEDDLE_FOURTH_##c_count ";"                                                    \
               : HEDDLE_EIGHT("=" size, result) : HEDDLE_EIGHT(size, x), HEDDLE_EIGHT(size, y), HEDDLE_EIGHT(size, z))
#define HEDDLE_WMMA_PRODUCT(m, n, k, Register, size, D, T, C, types, ...)                                                 \
  template <class A, class B>                                                                                             \
  __device__ __forceinline__ void mma_sync(fragment<accumulator, m, n, k, D> &d, const fragment<matrix_a, m, n, k, T, A> &a, \
                                           const fragment<matrix_b, m, n, k, T, B> &b, const fragment<accumulator, m, n, k, C> &c, \
                                           bool saturates = false) {                                                      \
    heddle_registers<Register> result, x(a), y(b), z(c);                                                                  \
    if (saturates) HEDDLE_WMMA_CALL(size, HEDDLE_SHAPE(m, n, k) types ".satfinite", __VA_ARGS__);                         \
    else HEDDLE_WMMA_CALL(size, HEDDLE_SHAPE(m, n, k) types, __VA_ARGS__);                                                \
    result.give(d);                                                                                                       \
  }

// The counts are the registers of `a` and of `b`, for bytes and for bf16.
#define HEDDLE_WMMA_SHAPE(m, n, a8, b8, a16, b16)                                                                         \
  HEDDLE_WMMA_FACTORS(m, n, 16, unsigned, "r", __half, ".f16", 8, 8)                                                      \
  HEDDLE_WMMA_FACTORS(m, n, 16, unsigned, "r", __nv_bfloat16, ".bf16", a16, b16)                                          \
  HEDDLE_WMMA_FACTORS(m, n, 16, unsigned, "r", signed char, ".s8", a8, b8)                                                \
  HEDDLE_WMMA_FACTORS(m, n, 16, unsigned, "r", unsigned char, ".u8", a8, b8)                                              \
  HEDDLE_WMMA_SUMS(m, n, 16, unsigned, "r", __half, ".f16", 4)                                                            \
  HEDDLE_WMMA_SUMS(m, n, 16, unsigned, "r", float, ".f32", 8)                                                             \
  HEDDLE_WMMA_SUMS(m, n, 16, unsigned, "r", int, ".s32", 8)                                                               \
  HEDDLE_WMMA_PRODUCT(m, n, 16, unsigned, "r", __half, __half, __half, ".f16.f16", 4, 8, 8, 4)                            \
  HEDDLE_WMMA_PRODUCT(m, n, 16, unsigned, "r", __half, __half, float, ".f16.f32", 4, 8, 8, 8)                             \
  HEDDLE_WMMA_PRODUCT(m, n, 16, unsigned, "r", float, __half, __half, ".f32.f16", 8, 8, 8, 4)                             \
  HEDDLE_WMMA_PRODUCT(m, n, 16, unsigned, "r", float, __half, float, ".f32.f32", 8, 8, 8, 8)                              \
  HEDDLE_WMMA_PRODUCT(m, n, 16, unsigned, "r", float, __nv_bfloat16, float, ".f32.bf16.bf16.f32", 8, a16, b16, 8)         \
  HEDDLE_WMMA_PRODUCT(m, n, 16, unsigned, "r", int, signed char, int, ".s32.s8.s8.s32", 8, a8, b8, 8)                     \
  HEDDLE_WMMA_PRODUCT(m, n, 16, unsigned, "r", int, unsigned char, int, ".s32.u8.u8.s32", 8, a8, b8, 8)

HEDDLE_WMMA_SHAPE(16, 16, 2, 2, 4, 4)
HEDDLE_WMMA_SHAPE(32, 8, 4, 1, 8, 2)
HEDDLE_WMMA_SHAPE(8, 32, 1, 4, 2, 8)

HEDDLE_WMMA_FACTORS(16, 16, 8, unsigned, "r", precision::tf32, ".tf32", 4, 4)
HEDDLE_WMMA_SUMS(16, 16, 8, unsigned, "r", float, ".f32", 8)
HEDDLE_WMMA_PRODUCT(16, 16, 8, unsigned, "r", float, precision::tf32, float, ".f32.tf32.tf32.f32", 8, 4, 4, 8)

HEDDLE_WMMA_FACTORS(8, 8, 4, double, "d", double, ".f64", 1, 1)
HEDDLE_WMMA_SUMS(8, 8, 4, double, "d", double, ".f64", 2)
HEDDLE_WMMA_PRODUCT(8, 8, 4, double, "d", double, double, double, ".f64.f64.f64.f64", 2, 1, 1, 2)

__device__ __forceinline__ float __float_to_tf32(float value) {
  asm("cvt.rna.tf32.f32 %0, %0;" : "+f"(value));
  return value;
}

}  // namespace wmma
}  // namespace nvcuda
