// Whatever fake_driver.cpp leaves out exists, and is not supported.
#include "cuda/driver.h"

#define X(name, suffix, ...)                          \
  [[gnu::weak]] cudaError_t name() asm(#name suffix); \
  cudaError_t name() { return cudaErrorNotSupported; }
HEDDLE_DRIVER_FUNCTIONS(X)
