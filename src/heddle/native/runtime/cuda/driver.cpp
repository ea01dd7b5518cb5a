#include "cuda/driver.h"

#include <dlfcn.h>
#include <stdio.h>

#include "entry_points.h"

namespace heddle::cuda {

Driver driver;

const char* Driver::open() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    dlerror();
    return "NVIDIA's driver (libcuda.so.1) is not installed";
  }
#define X(name, suffix, ...)                                             \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #name suffix)); \
  if (!name) return "NVIDIA's driver is too old (it has no " #name suffix ")";
  HEDDLE_DRIVER_FUNCTIONS(X)
#undef X
#define X(name, suffix, ...) name = reinterpret_cast<decltype(name)>(dlsym(library, #name suffix));
  HEDDLE_NEWER_DRIVER_FUNCTIONS(X)
#undef X
  const Result result = cuInit(0);
  if (result == cudaSuccess) return nullptr;
  static char reason[256];
  snprintf(reason, sizeof reason, "NVIDIA's driver did not start (%s)", api::cudaGetErrorString(result));
  return reason;
}

}  // namespace heddle::cuda
