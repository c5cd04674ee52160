#include "shapes.h"

__constant__ int scale;

// The other CUDA file has a function and a variable of the same names.
static __device__ int own = 0;
static __device__ __noinline__ int helper(int side) { return side * side + own; }

__device__ int area(int side) { return scale * helper(side); }
