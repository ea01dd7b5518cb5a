// Prints the median and the 99th percentile, in microseconds, of an empty launch and synchronise.
#include <algorithm>
#include <chrono>
#include <vector>

#include "check.cuh"

__global__ void empty() {}

int main(int argc, char** argv) {
  int blocks = argc > 1 ? std::atoi(argv[1]) : 1;
  std::vector<double> times(20000);
  for (double& time : times) {
    auto start = std::chrono::steady_clock::now();
    empty<<<blocks, 256>>>();
    check(cudaDeviceSynchronize());
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  check(cudaGetLastError());
  std::sort(times.begin(), times.end());
  std::printf("%f %f\n", times[times.size() / 2], times[times.size() * 99 / 100]);
}
