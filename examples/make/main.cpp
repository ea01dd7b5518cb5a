// Prints how often each lower-case letter occurs in standard input.
#include <cuda_runtime.h>

#include <iostream>
#include <iterator>
#include <string>

#include "../check.h"
#include "histogram.h"

int main() {
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  unsigned char* bytes;
  unsigned* bins;
  CHECK(cudaMalloc(&bytes, text.size()));
  CHECK(cudaMallocManaged(&bins, bin_count * sizeof *bins));
  CHECK(cudaMemcpy(bytes, text.data(), text.size(), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(bins, 0, bin_count * sizeof *bins));
  count_bytes(bytes, text.size(), bins);
  CHECK(cudaDeviceSynchronize());
  for (int letter = 'a'; letter <= 'z'; letter++) {
    if (bins[letter]) std::cout << char(letter) << ' ' << bins[letter] << '\n';
  }
  CHECK(cudaFree(bytes));
  CHECK(cudaFree(bins));
}
