// The libraries' kernels. A module is in the program if Heddle linked that, and else is built at first use.
#pragma once

#include <stdint.h>

#include <map>
#include <string>

#include "calls.h"
#include "heddle/plans.h"
#include "support/threads.h"

namespace heddle::libraries {

class Module {
 public:
  // For the current device. Null if the program does not carry it, and no installed Heddle could build it.
  static Module* find(const std::string& name);
  // The same, but it says why there is none, and fails.
  static Module& named(const std::string& name);

  // Each kernel takes one struct.
  template <class Arguments>
  void launch(const char* name, int64_t blocks, int threads, cudaStream_t stream, Arguments arguments) {
    void* pointers[] = {&arguments};
    if (blocks > INT32_MAX) throw cudaErrorInvalidConfiguration;
    if (blocks) check(cudaLaunchKernel(kernel(name), blocks, threads, pointers, 0, stream));
  }

  const HeddlePlan* plan(const char* name);

 private:
  Module(const unsigned char* image, size_t bytes);
  const void* kernel(const char* name);

  const void* handle_ = nullptr;
  Mutex mutex_;
  std::map<std::string, const void*, std::less<>> kernels_;
  HeddlePlan* plan_ = nullptr;
};

// As in HEDDLE_DEVICE, or "check" under the checker.
std::string current_device_kind();

}  // namespace heddle::libraries
