// What every CUDA file gets without an include, as it does from nvcc.
#pragma once
#pragma clang system_header

#include <sys/types.h>

#include "heddle-device.h"
#ifdef HEDDLE_INT128
#include "heddle-int128.h"
#endif

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cuda_runtime.h"

// Thrust and CUB are to do without these.
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_PDL
#define CCCL_DISABLE_NVTX

// The functions that CUDA adds to the host's maths library.
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return normcdf(x); }

#ifndef __CUDA_ARCH__
// The linker gathers two sections: the function that clang writes to register each file, if it has one, and the
// host's copies of `__managed__` variables.
asm(".weakref heddle_registrar, __cuda_module_ctor\n.pushsection heddle_registrars, \"aw\"\n.balign 8\n.quad heddle_registrar\n.popsection");
extern "C" {
__attribute__((weak, visibility("hidden"))) extern char __start_heddle_registrars[], __stop_heddle_registrars[], __start_heddle_managed[], __stop_heddle_managed[];
void __heddleStart(void *, void *, void *, void *);
}
__attribute__((constructor(101))) static void heddle_start() {
  __heddleStart(__start_heddle_registrars, __stop_heddle_registrars, __start_heddle_managed, __stop_heddle_managed);
}
#endif
