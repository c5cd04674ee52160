// GCC always has this header, and clang only with its own library for OpenMP.
#pragma once
#if __has_include_next(<omp.h>)
#include_next <omp.h>
#else
// Without that library, `heddle cc` has one thread run each parallel region.
#include <time.h>

static __inline__ void omp_set_num_threads(int threads) {}
static __inline__ int omp_get_num_threads(void) { return 1; }
static __inline__ int omp_get_max_threads(void) { return 1; }
static __inline__ int omp_get_num_procs(void) { return 1; }

static __inline__ double omp_get_wtime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

// A program that asks for this may count on having all the threads that it asked for.
int omp_get_thread_num(void) __attribute__((unavailable("it needs clang's OpenMP library: apt install libomp-19-dev")));
#endif
