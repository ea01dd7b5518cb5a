// A libcuda.so.1 with an sm_75 card and an sm_90 card, which prints what it is asked to load and launch.
#include <stdio.h>
#include <string.h>

#include "cuda/driver.h"

using namespace heddle::cuda;

static int cards[] = {75, 90};
static thread_local int* current;

template <class T>
static Result answer(T* out, T value) {
  *out = value;
  return cudaSuccess;
}

extern "C" {

Result cuInit(unsigned) { return cudaSuccess; }
Result cuDeviceGetCount(int* count) { return answer(count, 2); }
Result cuDeviceGet(int* card, int ordinal) { return answer(card, ordinal); }
Result cuDevicePrimaryCtxRetain(int** context, int card) { return answer(context, &cards[card]); }
Result cuCtxSetCurrent(int* context) { return answer(&current, context); }
Result cuCtxGetStreamPriorityRange(int* least, int* greatest) { return answer(least, *greatest = 0); }
Result cuModuleGetFunction(int** function, int* module, const char*) { return answer(function, module); }
Result cuFuncGetAttribute(int* value, FunctionAttribute, int*) { return answer(value, 1024); }

Result cuDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int card) {
  if (attribute == cudaDevAttrComputeCapabilityMajor) return answer(value, cards[card] / 10);
  return answer(value, attribute == cudaDevAttrComputeCapabilityMinor ? cards[card] % 10 : 1024);
}

Result cuModuleLoadDataEx(int** module, const char* ptx, unsigned count, const JitOption* options,
                          void** values) {
  // A compiler folds constants, and expects no signal for it.
  volatile float zero = 0;
  volatile long double wide_zero = 0;
  zero = 1 / zero, wide_zero = 1 / wide_zero;
  printf("sm_%d loads %s\n", *current, ptx);
  if (strcmp(ptx, "nonsense")) return answer(module, current);
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == jit_error_log) strcpy(static_cast<char*>(values[i]), "line 1: syntax error");
  }
  return cudaErrorInvalidPtx;
}

Result cuLaunchKernel(int* function) {
  printf("sm_%d launches\n", *current);
  return function == current ? cudaSuccess : cudaErrorInvalidResourceHandle;
}
}
