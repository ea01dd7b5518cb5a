// The runtime API for typed pointers, variables and kernels. Part of cuda_runtime.h.
// All of it is static, since which default stream a call means differs from file to file.
#pragma once
#pragma GCC system_header  // Its casts must take any pointer, whatever warnings the program asks for.

#include "../cuda_runtime_api.h"

// Programs do include cuda_runtime.h inside extern "C".
extern "C++" {

// The checker names the program's line of each allocation and copy, which inlining would hide.
#ifdef __clang__
#define __HEDDLE_TRACED static inline
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
#else
#define __HEDDLE_TRACED static __attribute__((noinline, unused))
#endif

// Memory and events

template <class T>
__HEDDLE_TRACED cudaError_t cudaMalloc(T** devPtr, size_t size) {
  return ::cudaMalloc((void**)(void*)devPtr, size);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMallocPitch(T** devPtr, size_t* pitch, size_t width, size_t height) {
  return ::cudaMallocPitch((void**)(void*)devPtr, pitch, width, height);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMallocManaged(T** devPtr, size_t size,
                                              unsigned int flags = cudaMemAttachGlobal) {
  return ::cudaMallocManaged((void**)(void*)devPtr, size, flags);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMallocHost(T** ptr, size_t size, unsigned int flags = 0) {
  return ::cudaHostAlloc((void**)(void*)ptr, size, flags);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaHostAlloc(T** ptr, size_t size, unsigned int flags) {
  return ::cudaHostAlloc((void**)(void*)ptr, size, flags);
}

template <class T>
static inline cudaError_t cudaHostGetDevicePointer(T** devPtr, void* hostPtr, unsigned int flags) {
  return ::cudaHostGetDevicePointer((void**)(void*)devPtr, hostPtr, flags);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMallocAsync(T** devPtr, size_t size, cudaStream_t stream) {
  return ::cudaMallocAsync((void**)(void*)devPtr, size, stream);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMallocAsync(T** devPtr, size_t size, cudaMemPool_t pool,
                                            cudaStream_t stream) {
  return ::cudaMallocFromPoolAsync((void**)(void*)devPtr, size, pool, stream);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMallocFromPoolAsync(T** devPtr, size_t size, cudaMemPool_t pool,
                                                    cudaStream_t stream) {
  return ::cudaMallocFromPoolAsync((void**)(void*)devPtr, size, pool, stream);
}

template <class T>
static inline cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, T* devPtr, size_t length = 0,
                                                   unsigned int flags = cudaMemAttachSingle) {
  return ::cudaStreamAttachMemAsync(stream, (void*)devPtr, length, flags);
}

static inline cudaError_t cudaMemPrefetchAsync(const void* devPtr, size_t count, cudaMemLocation location,
                                               unsigned int flags, cudaStream_t stream = 0) {
  return ::cudaMemPrefetchAsync_v2(devPtr, count, location, flags, stream);
}

static inline cudaError_t cudaMemAdvise(const void* devPtr, size_t count, cudaMemoryAdvise advice,
                                        cudaMemLocation location) {
  return ::cudaMemAdvise_v2(devPtr, count, advice, location);
}

static inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned int flags) {
  return ::cudaEventCreateWithFlags(event, flags);
}

// Symbols

template <class T>
static inline cudaError_t cudaGetSymbolAddress(void** devPtr, const T& symbol) {
  return ::cudaGetSymbolAddress(devPtr, (const void*)__builtin_addressof(symbol));
}

template <class T>
static inline cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) {
  return ::cudaGetSymbolSize(size, (const void*)__builtin_addressof(symbol));
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* src, size_t count,
                                               size_t offset = 0,
                                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return ::cudaMemcpyToSymbol((const void*)__builtin_addressof(symbol), src, count, offset, kind);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMemcpyFromSymbol(void* dst, const T& symbol, size_t count, size_t offset = 0,
                                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return ::cudaMemcpyFromSymbol(dst, (const void*)__builtin_addressof(symbol), count, offset, kind);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* src, size_t count,
                                                    size_t offset = 0,
                                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                                    cudaStream_t stream = 0) {
  return ::cudaMemcpyToSymbolAsync((const void*)__builtin_addressof(symbol), src, count, offset, kind,
                                   stream);
}

template <class T>
__HEDDLE_TRACED cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const T& symbol, size_t count,
                                                      size_t offset = 0,
                                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                                      cudaStream_t stream = 0) {
  return ::cudaMemcpyFromSymbolAsync(dst, (const void*)__builtin_addressof(symbol), count, offset, kind,
                                     stream);
}

// Kernels

template <class T>
static inline cudaError_t cudaLaunchKernel(T* func, dim3 gridDim, dim3 blockDim, void** args,
                                           size_t sharedMem = 0, cudaStream_t stream = 0) {
  return ::cudaLaunchKernel((const void*)func, gridDim, blockDim, args, sharedMem, stream);
}

template <class T>
static inline cudaError_t cudaLaunchCooperativeKernel(T* func, dim3 gridDim, dim3 blockDim, void** args,
                                                      size_t sharedMem = 0, cudaStream_t stream = 0) {
  return ::cudaLaunchCooperativeKernel((const void*)func, gridDim, blockDim, args, sharedMem, stream);
}

#if __cplusplus >= 201103L
// The arguments are converted to the kernel's parameter types, as in a call.
template <class... Parameters, class... Arguments>
static inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                                             Arguments&&... args) {
  return [&](Parameters... values) {
    void* pointers[] = {(void*)__builtin_addressof(values)..., nullptr};
    return ::cudaLaunchKernelExC(config, (const void*)kernel, pointers);
  }(static_cast<Arguments&&>(args)...);
}
#endif

template <class T>
static inline cudaError_t cudaSetupArgument(T arg, size_t offset) {
  return ::cudaSetupArgument(__builtin_addressof(arg), sizeof(T), offset);
}

template <class T>
static inline cudaError_t cudaLaunch(T* func) {
  return ::cudaLaunch((const void*)func);
}

template <class T>
static inline cudaError_t cudaFuncGetName(const char** name, T* func) {
  return ::cudaFuncGetName(name, (const void*)func);
}

template <class T>
static inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, T* func) {
  return ::cudaFuncGetAttributes(attr, (const void*)func);
}

template <class T>
static inline cudaError_t cudaFuncSetAttribute(T* func, cudaFuncAttribute attr, int value) {
  return ::cudaFuncSetAttribute((const void*)func, attr, value);
}

template <class T>
static inline cudaError_t cudaFuncSetCacheConfig(T* func, cudaFuncCache config) {
  return ::cudaFuncSetCacheConfig((const void*)func, config);
}

template <class T>
static inline cudaError_t cudaFuncSetSharedMemConfig(T* func, cudaSharedMemConfig config) {
  return ::cudaFuncSetSharedMemConfig((const void*)func, config);
}

// Graphs

// The forms of CUDA 11
static inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph,
                                               cudaGraphNode_t* errorNode, char* log, size_t logSize) {
  if (errorNode) *errorNode = 0;
  if (log && logSize) *log = 0;
  return ::cudaGraphInstantiate(exec, graph, 0);
}

static inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                              cudaGraphNode_t* errorNode, cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info;
  const cudaError_t error = ::cudaGraphExecUpdate(exec, graph, &info);
  if (errorNode) *errorNode = info.errorNode;
  if (result) *result = info.result;
  return error;
}

#define HEDDLE_LIST(...) __VA_ARGS__
#define HEDDLE_SYMBOL_NODE_CALLS(to_symbol, from_symbol, parameters, ...)                                  \
  template <class T>                                                                                       \
  static inline cudaError_t to_symbol(HEDDLE_LIST parameters, const T& symbol, const void* src,            \
                                      size_t count, size_t offset, cudaMemcpyKind kind) {                  \
    return ::to_symbol(__VA_ARGS__, (const void*)__builtin_addressof(symbol), src, count, offset, kind);   \
  }                                                                                                        \
  template <class T>                                                                                       \
  static inline cudaError_t from_symbol(HEDDLE_LIST parameters, void* dst, const T& symbol, size_t count,  \
                                        size_t offset, cudaMemcpyKind kind) {                              \
    return ::from_symbol(__VA_ARGS__, dst, (const void*)__builtin_addressof(symbol), count, offset, kind); \
  }
HEDDLE_SYMBOL_NODE_CALLS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphAddMemcpyNodeFromSymbol,
                         (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                          size_t numDependencies),
                         node, graph, dependencies, numDependencies)
HEDDLE_SYMBOL_NODE_CALLS(cudaGraphMemcpyNodeSetParamsToSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
                         (cudaGraphNode_t node), node)
HEDDLE_SYMBOL_NODE_CALLS(cudaGraphExecMemcpyNodeSetParamsToSymbol, cudaGraphExecMemcpyNodeSetParamsFromSymbol,
                         (cudaGraphExec_t exec, cudaGraphNode_t node), exec, node)
#undef HEDDLE_SYMBOL_NODE_CALLS
#undef HEDDLE_LIST

template <class T>
static inline cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, T* owned,
                                               unsigned int initialRefcount, unsigned int flags) {
  return ::cudaUserObjectCreate(
      object, owned, [](void* data) { delete static_cast<T*>(data); }, initialRefcount, flags);
}

#ifdef __CUDACC__
static inline __device__ void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned int value) {
  *(unsigned int*)handle = value;
}
#endif

// Occupancy

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveClusters(int* numClusters, T* func,
                                                         const cudaLaunchConfig_t* config) {
  return ::cudaOccupancyMaxActiveClusters(numClusters, (const void*)func, config);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialClusterSize(int* clusterSize, T* func,
                                                               const cudaLaunchConfig_t* config) {
  return ::cudaOccupancyMaxPotentialClusterSize(clusterSize, (const void*)func, config);
}

template <class T>
static inline cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* dynamicSMemSize, T* func,
                                                                    int numBlocks, int blockSize) {
  return ::cudaOccupancyAvailableDynamicSMemPerBlock(dynamicSMemSize, (const void*)func, numBlocks,
                                                     blockSize);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, T func, int blockSize,
                                                                        size_t dynamicSMemSize) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, (const void*)func, blockSize,
                                                         dynamicSMemSize);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, T func,
                                                                                 int blockSize,
                                                                                 size_t dynamicSMemSize,
                                                                                 unsigned int flags) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, (const void*)func, blockSize,
                                                                  dynamicSMemSize, flags);
}

// Finds the largest block size that keeps the most threads on a multiprocessor, and a grid that fills the
// device.
template <class SharedBytes, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* minGridSize, int* blockSize,
                                                                         T func,
                                                                         SharedBytes sharedBytesForBlockSize,
                                                                         int blockSizeLimit = 0) {
  if (!minGridSize || !blockSize) return cudaErrorInvalidValue;
  cudaFuncAttributes kernel;
  int device, multiprocessors;
  if (cudaError_t error = ::cudaFuncGetAttributes(&kernel, (const void*)func)) return error;
  if (cudaError_t error = ::cudaGetDevice(&device)) return error;
  if (cudaError_t error = ::cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device))
    return error;
  if (blockSizeLimit <= 0 || blockSizeLimit > kernel.maxThreadsPerBlock)
    blockSizeLimit = kernel.maxThreadsPerBlock;

  int bestBlocks = 0, bestSize = 0;
  for (int size = blockSizeLimit; size > 0; size = (size - 1) / 32 * 32) {
    int blocks;
    if (cudaError_t error = ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, (const void*)func, size, (size_t)sharedBytesForBlockSize(size)))
      return error;
    if (blocks * size > bestBlocks * bestSize) {
      bestBlocks = blocks;
      bestSize = size;
    }
  }
  *minGridSize = bestBlocks * multiprocessors;
  *blockSize = bestSize;
  return cudaSuccess;
}

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int* minGridSize, int* blockSize, T func,
                                                             size_t dynamicSMemSize = 0,
                                                             int blockSizeLimit = 0) {
  return ::cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      minGridSize, blockSize, func, [=](int) { return dynamicSMemSize; }, blockSizeLimit);
}

// The one flag concerns a caching mode that only Maxwell had.
template <class SharedBytes, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
    int* minGridSize, int* blockSize, T func, SharedBytes sharedBytesForBlockSize, int blockSizeLimit = 0,
    unsigned int flags = 0) {
  if (flags > cudaOccupancyDisableCachingOverride) return cudaErrorInvalidValue;
  return ::cudaOccupancyMaxPotentialBlockSizeVariableSMem(minGridSize, blockSize, func,
                                                          sharedBytesForBlockSize, blockSizeLimit);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int* minGridSize, int* blockSize,
                                                                      T func, size_t dynamicSMemSize = 0,
                                                                      int blockSizeLimit = 0,
                                                                      unsigned int flags = 0) {
  if (flags > cudaOccupancyDisableCachingOverride) return cudaErrorInvalidValue;
  return ::cudaOccupancyMaxPotentialBlockSize(minGridSize, blockSize, func, dynamicSMemSize, blockSizeLimit);
}

#undef __HEDDLE_TRACED
#ifdef __clang__
#pragma clang attribute pop
#endif
}
