// NVIDIA's driver, opened at run time. The declarations follow the public CUDA Driver API reference.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "support/failure.h"
#include "texture_types.h"

namespace heddle::cuda {

// The driver and the runtime have numbered their errors alike since CUDA 10.1.
using Result = cudaError_t;
using Address = const void*;  // CUdeviceptr, under unified addressing
using ContextHandle = struct OpaqueContext*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ArrayHandle = void*;  // mipmapped or not
using GraphHandle = struct OpaqueGraph*;
using NodeHandle = struct OpaqueNode*;
using ExecutableHandle = struct OpaqueExecutable*;

using MemoryHandle = unsigned long long;

// CUmemAllocationProp
struct MemoryProperties {
  int type, handle_types, location_type, card;
  void* windows_security;
  unsigned char flags[8];
};

// CUmemAccessDesc
struct MemoryAccess {
  int location_type, card, access;
};

enum JitOption { jit_error_log = 5, jit_error_log_bytes = 6 };

enum FunctionAttribute {
  function_max_threads = 0,
  function_shared_bytes = 1,
  function_constant_bytes = 2,
  function_local_bytes = 3,
  function_registers = 4,
  function_ptx_version = 5,
  function_binary_version = 6,
  function_cache_mode_ca = 7,
  function_max_dynamic_shared_bytes = 8,
  function_shared_carveout = 9,
  function_must_set_cluster = 10,
  function_cluster_width = 11,
  function_cluster_height = 12,
  function_cluster_depth = 13,
  function_large_clusters = 14,
};

enum PointerAttribute {
  pointer_memory_type = 2,
  pointer_is_managed = 8,
  pointer_range_start = 11,
  pointer_range_size = 12,
};

enum MemoryType { memory_host = 1, memory_device = 2, memory_array = 3, memory_unified = 4 };

// CUDA_MEMCPY3D
struct Copy3D {
  struct Side {
    size_t x, y, z, level;
    MemoryType type;
    const void* host;
    Address device;
    void *array, *reserved;
    size_t pitch, height;
  } from, to;
  size_t width, height, depth;
};

// The formats of 16 and 32 bits follow each integer format, and float is twice half.
enum ArrayFormat { format_unsigned_8 = 1, format_signed_8 = 8, format_half = 16 };

struct TexelFormat {
  unsigned format, channels;
};

// CUDA_ARRAY3D_DESCRIPTOR. Its flags are numbered as the runtime's, and so are the enumerations below.
struct ArrayDescription {
  cudaExtent extent;
  TexelFormat format;
  unsigned flags;
};

// CUDA_RESOURCE_DESC, whose union is 128 bytes
struct ResourceDescription {
  cudaResourceType type;
  const void* handle_or_address;
  TexelFormat format;
  size_t width_or_bytes, height, pitch;
  char reserved[88];
  unsigned flags;
};

enum SamplingFlag {
  sample_as_integer = 1,
  sample_normalised_coordinates = 2,
  sample_srgb = 16,
  sample_exact_trilinear = 32,
  sample_seamless_cubemap = 64,
};

// CUDA_TEXTURE_DESC
struct SamplingDescription {
  cudaTextureAddressMode address_modes[3];
  cudaTextureFilterMode filter;
  unsigned flags, max_anisotropy;
  cudaTextureFilterMode level_filter;
  float level_bias, lowest_level, highest_level;
  float border[4];
  int reserved[12];
};

// CUDA_RESOURCE_VIEW_DESC
struct ViewDescription {
  cudaResourceViewDesc view;
  unsigned reserved[16];
};

// CUDA_KERNEL_NODE_PARAMS_v1, which the functions without a suffix take
struct KernelNode {
  FunctionHandle function;
  unsigned grid[3], block[3];
  unsigned shared_bytes;
  void **arguments, **extra;
};

// CUlaunchConfig, whose attributes are laid out as the runtime's
struct LaunchConfiguration {
  dim3 grid, block;
  unsigned shared_bytes;
  StreamHandle stream;
  const cudaLaunchAttribute* attributes;
  unsigned attribute_count;
};

#define HEDDLE_NODE_PLACE NodeHandle *, GraphHandle, const NodeHandle *after, size_t count

// clang-format off
#define HEDDLE_DRIVER_FUNCTIONS(X) \
  X(cuInit, "", unsigned flags) \
  X(cuDeviceGetCount, "", int*) \
  X(cuDeviceGet, "", int*, int ordinal) \
  X(cuDeviceGetName, "", char*, int length, int device) \
  X(cuDeviceGetUuid, "", cudaUUID_t*, int device) \
  X(cuDeviceGetAttribute, "", int*, cudaDeviceAttr, int device) \
  X(cuDeviceTotalMem, "_v2", size_t*, int device) \
  X(cuDeviceCanAccessPeer, "", int*, int device, int peer) \
  X(cuDeviceGetP2PAttribute, "", int*, cudaDeviceP2PAttr, int device, int peer) \
  X(cuDevicePrimaryCtxRetain, "", ContextHandle*, int device) \
  X(cuDevicePrimaryCtxRelease, "_v2", int device) \
  X(cuDevicePrimaryCtxReset, "_v2", int device) \
  X(cuDevicePrimaryCtxSetFlags, "_v2", int device, unsigned flags) \
  X(cuCtxGetCurrent, "", ContextHandle*) \
  X(cuCtxSetCurrent, "", ContextHandle) \
  X(cuCtxSynchronize, "", void) \
  X(cuCtxGetLimit, "", size_t*, cudaLimit) \
  X(cuCtxSetLimit, "", cudaLimit, size_t) \
  X(cuCtxSetCacheConfig, "", cudaFuncCache) \
  X(cuCtxGetStreamPriorityRange, "", int* least, int* greatest) \
  X(cuCtxEnablePeerAccess, "", ContextHandle peer, unsigned flags) \
  X(cuCtxDisablePeerAccess, "", ContextHandle peer) \
  X(cuProfilerStart, "", void) \
  X(cuProfilerStop, "", void) \
  X(cuMemGetInfo, "_v2", size_t* free, size_t* total) \
  X(cuMemAlloc, "_v2", char**, size_t) \
  X(cuMemAllocManaged, "", char**, size_t, unsigned flags) \
  X(cuMemFree, "_v2", Address) \
  X(cuMemHostAlloc, "", char**, size_t, unsigned flags) \
  X(cuMemFreeHost, "", void*) \
  X(cuMemHostRegister, "_v2", void*, size_t, unsigned flags) \
  X(cuMemHostUnregister, "", void*) \
  X(cuMemHostGetDevicePointer, "_v2", void**, void* host, unsigned flags) \
  X(cuMemGetAllocationGranularity, "", size_t*, const MemoryProperties*, int option) \
  X(cuMemAddressReserve, "", char**, size_t, size_t alignment, Address hint, uint64_t flags) \
  X(cuMemAddressFree, "", Address, size_t) \
  X(cuMemCreate, "", MemoryHandle*, size_t, const MemoryProperties*, uint64_t flags) \
  X(cuMemRelease, "", MemoryHandle) \
  X(cuMemExportToShareableHandle, "", int* descriptor, MemoryHandle, int type, uint64_t flags) \
  X(cuMemImportFromShareableHandle, "", MemoryHandle*, intptr_t descriptor, int type) \
  X(cuMemMap, "", Address, size_t, size_t offset, MemoryHandle, uint64_t flags) \
  X(cuMemUnmap, "", Address, size_t) \
  X(cuMemSetAccess, "", Address, size_t, const MemoryAccess*, size_t count) \
  X(cuMemAdvise, "", Address, size_t, cudaMemoryAdvise, int device) \
  X(cuMemPrefetchAsync, "", Address, size_t, int device, StreamHandle) \
  X(cuPointerGetAttributes, "", unsigned count, const PointerAttribute*, void** results, Address) \
  X(cuMemcpyAsync, "", Address to, Address from, size_t, StreamHandle) \
  X(cuMemcpy3DAsync, "_v2", const Copy3D*, StreamHandle) \
  X(cuMemsetD8Async, "", Address, unsigned char, size_t, StreamHandle) \
  X(cuMemsetD2D8Async, "", Address, size_t pitch, unsigned char, size_t width, size_t height, StreamHandle) \
  X(cuMemsetD16Async, "", Address, unsigned short, size_t, StreamHandle) \
  X(cuMemsetD2D16Async, "", Address, size_t pitch, unsigned short, size_t width, size_t height, StreamHandle) \
  X(cuMemsetD32Async, "", Address, unsigned, size_t, StreamHandle) \
  X(cuMemsetD2D32Async, "", Address, size_t pitch, unsigned, size_t width, size_t height, StreamHandle) \
  X(cuArray3DCreate, "_v2", ArrayHandle*, const ArrayDescription*) \
  X(cuArrayDestroy, "", ArrayHandle) \
  X(cuMipmappedArrayCreate, "", ArrayHandle*, const ArrayDescription*, unsigned levels) \
  X(cuMipmappedArrayGetLevel, "", ArrayHandle*, ArrayHandle mipmapped, unsigned level) \
  X(cuMipmappedArrayDestroy, "", ArrayHandle) \
  X(cuTexObjectCreate, "", uint64_t*, const ResourceDescription*, const SamplingDescription*, \
    const ViewDescription*) \
  X(cuTexObjectDestroy, "", uint64_t) \
  X(cuSurfObjectCreate, "", uint64_t*, const ResourceDescription*) \
  X(cuSurfObjectDestroy, "", uint64_t) \
  X(cuStreamCreateWithPriority, "", StreamHandle*, unsigned flags, int priority) \
  X(cuStreamDestroy, "_v2", StreamHandle) \
  X(cuStreamQuery, "", StreamHandle) \
  X(cuStreamSynchronize, "", StreamHandle) \
  X(cuStreamWaitEvent, "", StreamHandle, EventHandle, unsigned flags) \
  X(cuStreamAddCallback, "", StreamHandle, void (*)(StreamHandle, Result, void*), void*, unsigned flags) \
  X(cuStreamWriteValue32, "_v2", StreamHandle, Address, uint32_t, unsigned flags) \
  X(cuStreamWriteValue64, "_v2", StreamHandle, Address, uint64_t, unsigned flags) \
  X(cuStreamWaitValue32, "_v2", StreamHandle, Address, uint32_t, unsigned flags) \
  X(cuStreamWaitValue64, "_v2", StreamHandle, Address, uint64_t, unsigned flags) \
  X(cuEventCreate, "", EventHandle*, unsigned flags) \
  X(cuEventDestroy, "_v2", EventHandle) \
  X(cuEventRecord, "", EventHandle, StreamHandle) \
  X(cuEventQuery, "", EventHandle) \
  X(cuEventSynchronize, "", EventHandle) \
  X(cuEventElapsedTime, "", float*, EventHandle start, EventHandle end) \
  X(cuGraphCreate, "", GraphHandle*, unsigned flags) \
  X(cuGraphDestroy, "", GraphHandle) \
  X(cuGraphAddEmptyNode, "", HEDDLE_NODE_PLACE) \
  X(cuGraphAddKernelNode, "", HEDDLE_NODE_PLACE, const KernelNode*) \
  X(cuGraphAddMemcpyNode, "", HEDDLE_NODE_PLACE, const Copy3D*, ContextHandle) \
  X(cuGraphAddMemsetNode, "", HEDDLE_NODE_PLACE, const cudaMemsetParams*, ContextHandle) \
  X(cuGraphKernelNodeSetAttribute, "", NodeHandle, cudaLaunchAttributeID, const cudaLaunchAttributeValue*) \
  X(cuGraphInstantiateWithFlags, "", ExecutableHandle*, GraphHandle, unsigned long long flags) \
  X(cuGraphExecUpdate, "", ExecutableHandle, GraphHandle, NodeHandle* culprit, int* outcome) \
  X(cuGraphExecDestroy, "", ExecutableHandle) \
  X(cuGraphLaunch, "", ExecutableHandle, StreamHandle) \
  X(cuModuleLoadDataEx, "", ModuleHandle*, const void* image, unsigned count, const JitOption*, void** values) \
  X(cuModuleUnload, "", ModuleHandle) \
  X(cuModuleGetFunction, "", FunctionHandle*, ModuleHandle, const char* name) \
  X(cuModuleGetGlobal, "_v2", char**, size_t*, ModuleHandle, const char* name) \
  X(cuFuncGetAttribute, "", int*, FunctionAttribute, FunctionHandle) \
  X(cuFuncSetAttribute, "", FunctionHandle, FunctionAttribute, int) \
  X(cuFuncSetCacheConfig, "", FunctionHandle, cudaFuncCache) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", int*, FunctionHandle, int threads, size_t shared) \
  X(cuLaunchKernel, "", FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned shared, StreamHandle, void** arguments, void** extra) \
  X(cuLaunchCooperativeKernel, "", FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned shared, StreamHandle, void** arguments)

// These are null in an older driver.
#define HEDDLE_NEWER_DRIVER_FUNCTIONS(X) \
  X(cuFuncGetParamInfo, "", FunctionHandle, size_t index, size_t* offset, size_t* bytes) \
  X(cuLaunchKernelEx, "", const LaunchConfiguration*, FunctionHandle, void** arguments, void** extra) \
  X(cuOccupancyMaxActiveClusters, "", int*, FunctionHandle, const LaunchConfiguration*) \
  X(cuOccupancyMaxPotentialClusterSize, "", int*, FunctionHandle, const LaunchConfiguration*) \
  X(cuTensorMapEncodeTiled, "", void* map, unsigned type, unsigned rank, void* address, const uint64_t* sizes, \
    const uint64_t* strides, const uint32_t* box, const uint32_t* steps, unsigned interleave, unsigned swizzle, \
    unsigned promotion, unsigned fill) \
  X(cuTensorMapReplaceAddress, "", void* map, void* address)
// clang-format on

struct Driver {
#define X(name, suffix, ...) Result (*name)(__VA_ARGS__);
  HEDDLE_DRIVER_FUNCTIONS(X)
  HEDDLE_NEWER_DRIVER_FUNCTIONS(X)
#undef X

  // Opens and initialises the driver. Returns null, or why that failed.
  const char* open();
};

extern Driver driver;

inline void check(Result result) { require(result == cudaSuccess, result); }

// For the calls that answer cudaErrorNotReady without having failed.
inline bool is_ready(Result result) {
  if (result != cudaErrorNotReady) check(result);
  return result == cudaSuccess;
}

}  // namespace heddle::cuda
