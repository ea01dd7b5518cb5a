// What another language's host API needs beyond CUDA's calls. Its users are host/runtime.py,
// export/launcher.h, the Ruby gem and the libraries.
//
// Such a host API makes every call through __heddle_call_on or __heddle_launch_packed. These two name their
// device and leave the thread's own as it was, print nothing, and are never under way when the process forks.
#pragma once

#include <stdint.h>

#include "driver_types.h"

extern "C" {

enum HeddleLaunchFlags : uint32_t { HEDDLE_LAUNCH_WAITS = 1, HEDDLE_LAUNCH_COOPERATIVE = 2 };

// The parameters follow, laid out as the fat binary says. A grid with no blocks runs nothing.
struct HeddlePackedLaunch {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;  // A kernel is granted as much as the device can give.
  uint32_t flags;
  const void* kernel;
  cudaStream_t stream;
  int32_t device;
  uint32_t parameter_bytes;
};

// As cuTensorMapEncodeTiled takes them, with no interleave and every element.
struct HeddleTensorTiling {
  uint32_t type, rank;
  void* address;
  uint64_t sizes[5], strides[4];
  uint32_t box[5], swizzle;
};

// `call` is any of the runtime's that has at most six parameters, all integers or pointers. A negative
// `device` is none.
cudaError_t __heddle_call_on(int device, void* call, const uintptr_t arguments[6]);
// `launch` need not be aligned.
cudaError_t __heddle_launch_packed(const void* launch);
// What the latest failure in any thread had to say, which is then forgotten.
void __heddle_take_report(char* text, size_t bytes);

// Also finds devices that cudaGetDeviceCount leaves out. A null `kind` is the one that HEDDLE_DEVICE chooses.
cudaError_t __heddle_open_device(int* device, int* is_cpu, const char* kind, int index);
cudaError_t __heddle_device_kind(const char** kind, int device);  // as in HEDDLE_DEVICE
cudaError_t __heddle_is_checking(int* is_checking);
// Lets the current device work again after a kernel's fault, if it can without losing its memory.
cudaError_t __heddle_recover();

cudaError_t __heddle_load_module(const void** module, const unsigned char* image, size_t bytes);
// The same for every device, and it outlasts a reset.
cudaError_t __heddle_load_library(const void** module, const unsigned char* image, size_t bytes);
cudaError_t __heddle_unload_module(const void* module);
cudaError_t __heddle_module_kernel(const void** kernel, const void* module, const char* name);
cudaError_t __heddle_module_variable(void** address, size_t* bytes, const void* module, const char* name);
cudaError_t __heddle_encode_tensor_map(void* map, const HeddleTensorTiling* tiling);

// Between the runtime's streams and those of the device's own driver, which other libraries use.
cudaError_t __heddle_borrow_stream(cudaStream_t* stream, void* native);
cudaError_t __heddle_native_stream(void** native, cudaStream_t stream);
// What is put in `follower` from now on waits for what is in `leader` now.
cudaError_t __heddle_follow_stream(cudaStream_t follower, cudaStream_t leader);
}
