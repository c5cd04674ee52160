#pragma once

#ifdef __CUDACC__
extern __constant__ int scale;
__device__ int area(int side);
#endif

int sum_of_areas(int count);
void set_scale(int value);

#ifdef __cplusplus
extern "C"
#endif
int expected_sum(int count, int scale);
