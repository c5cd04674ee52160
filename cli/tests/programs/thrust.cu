// Thrust's sort, and one of CUB's algorithms, against the standard library's.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <random>
#include <vector>

#include "check.h"

int main() {
  std::vector<int> numbers(50000), found(numbers.size());
  std::minstd_rand random(1);
  for (int &number : numbers) number = random() % 2000 - 1000;

  thrust::device_vector<int> sorted(numbers.begin(), numbers.end()), sums(numbers.size());
  thrust::sort(sorted.begin(), sorted.end());
  thrust::copy(sorted.begin(), sorted.end(), found.begin());
  std::sort(numbers.begin(), numbers.end());
  HOLDS(found == numbers);

  size_t bytes;
  OK(cub::DeviceScan::InclusiveSum(nullptr, bytes, sorted.begin(), sums.begin(), numbers.size()));
  thrust::device_vector<char> scratch(bytes);
  OK(cub::DeviceScan::InclusiveSum(scratch.data().get(), bytes, sorted.begin(), sums.begin(), numbers.size()));
  thrust::copy(sums.begin(), sums.end(), found.begin());
  std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
  HOLDS(found == numbers);
  puts("passed");
}
