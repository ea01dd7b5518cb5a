// Contenders take turns, and each is given its best time.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

// Prints each one's seconds a call, on one line.
inline void print_best_times(int rounds, int calls, const std::vector<std::function<void()>>& contenders) {
  std::vector<double> best(contenders.size(), 1e9);
  for (int round = 0; round < rounds; round++) {
    for (size_t i = 0; i < contenders.size(); i++) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < calls; call++) contenders[i]();
      if (cudaDeviceSynchronize()) std::exit(1);
      best[i] = std::min(
          best[i], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls);
    }
  }
  for (double seconds : best) std::printf("%g ", seconds);
  std::puts("");
}
