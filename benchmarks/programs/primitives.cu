// Times a copy, CUB's sum and its scan, of as many integers as the argument says; then its sort of 16M, and
// std::sort.
#include <cub/cub.cuh>
#include <numeric>
#include <random>

#include "best_time.h"

void require_equal(const unsigned* got, const unsigned* wanted, size_t count) {
  std::vector<unsigned> copy(count);
  cudaMemcpy(copy.data(), got, 4 * count, cudaMemcpyDeviceToHost);
  if (!std::equal(copy.begin(), copy.end(), wanted)) std::fputs("wrong result\n", stderr), std::exit(1);
}

int main(int, char** words) {
  const int count = std::atoi(words[1]), keys = 1 << 24;
  std::vector<unsigned> values(count), sums(count), sorted;
  std::generate(values.begin(), values.end(), std::mt19937());
  std::partial_sum(values.begin(), values.end(), sums.begin());
  unsigned *in, *out, *total;
  void* storage;
  size_t bytes = 8ull * keys;
  cudaMalloc(&in, 4ull * count), cudaMalloc(&out, 4ull * count), cudaMalloc(&total, 4),
      cudaMalloc(&storage, bytes);
  cudaMemcpy(in, values.data(), 4ull * count, cudaMemcpyHostToDevice);
  print_best_times(5, 5,
                   {[&] { cudaMemcpyAsync(out, in, 4ull * count, cudaMemcpyDeviceToDevice); },
                    [&] { cub::DeviceReduce::Sum(storage, bytes, in, total, count); },
                    [&] { cub::DeviceScan::InclusiveSum(storage, bytes, in, out, count); }});
  require_equal(total, &sums.back(), 1), require_equal(out, sums.data(), count);
  print_best_times(
      2, 1,
      {[&] { sorted.assign(values.begin(), values.begin() + keys), std::sort(sorted.begin(), sorted.end()); },
       [&] { cub::DeviceRadixSort::SortKeys(storage, bytes, in, out, keys); }});
  require_equal(out, sorted.data(), keys);
}
