#pragma once

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

// In bytes. getrusage would also count the parent's pages from before exec.
inline double peak_memory() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kib; word == "VmHWM:" && status >> kib) return 1024 * kib;
  }
  std::fprintf(stderr, "/proc/self/status has no VmHWM\n");
  std::exit(1);
}
