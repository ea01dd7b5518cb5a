// What the cases of the driver API share.
#pragma once

#include <cuda.h>

#include "cases.h"

// Starts the driver, and makes a new context current.
inline CUcontext create_context() {
  CUcontext context;
  OK(cuInit(0));
  OK(cuCtxCreate(&context, 0, 0));
  return context;
}

inline CUcontext current() {
  CUcontext context;
  OK(cuCtxGetCurrent(&context));
  return context;
}

inline CUdeviceptr zeros(size_t bytes) {
  CUdeviceptr memory;
  OK(cuMemAlloc(&memory, bytes));
  OK(cuMemsetD8(memory, 0, bytes));
  OK(cuCtxSynchronize());
  return memory;
}

template <class T = int>
T read(CUdeviceptr address) {
  T value;
  OK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}
