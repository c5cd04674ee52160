#include <cuda_runtime.h>

#include <iostream>

#include "shapes.h"

int main() {
  set_scale(SCALE);
  int sum = sum_of_areas(10);
  std::cout << sum << " " << expected_sum(10, SCALE) << " " << cudaGetErrorName(cudaGetLastError()) << "\n";
}
