#pragma once

#include <cstdio>
#include <cstdlib>

#include "config.cuh"

namespace cub {

// Clears the runtime's last error, which it returns if it is given no other.
inline cudaError_t Debug(cudaError_t error, const char* file, int line) {
  const cudaError_t last = cudaGetLastError();
  if (error == cudaSuccess) error = last;
#if defined(CUB_STDERR) || defined(DEBUG) || defined(_DEBUG)
  if (error) fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", error, file, line, cudaGetErrorString(error));
#else
  (void)file, (void)line;
#endif
  return error;
}

}  // namespace cub

#ifndef CubDebug
#define CubDebug(call) ::cub::Debug(cudaError_t(call), __FILE__, __LINE__)
#endif
#ifndef CubDebugExit
#define CubDebugExit(call) \
  if (CubDebug(call)) {    \
    exit(1);               \
  }
#endif
