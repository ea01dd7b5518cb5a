// Launches, attributes and occupancy. A CUfunction or CUkernel is whatever find_kernel takes.
#include <string.h>

#include <map>

#include "api/kernels.h"
#include "api/streams.h"
#include "driver_api/contexts.h"
#include "support/arithmetic.h"
#include "support/threads.h"

namespace heddle {
namespace {

LoadedKernel& bound_kernel(const void* handle) { return find_kernel(bound_context(), handle); }

// A CUkernel needs no context, and its name and parameters are the same on every device.
const KernelInfo& info_of(const void* handle) {
  require_initialized();
  return find_kernel(current_context(), handle).info;
}

void launch(CUfunction function, const LaunchShape& shape, CUstream stream, void** arguments, void** extra) {
  Context& context = find_stream(usable(stream))->context;
  const LoadedKernel& loaded = find_kernel(context, function);
  if (!extra || *extra == CU_LAUNCH_PARAM_END)
    return launch_kernel(context, loaded, shape, arguments, stream);
  require(!arguments);
  launch_kernel(context, loaded, shape, unpack_arguments(loaded.info, extra).data(), stream);
}

LaunchShape shape_of(const CUlaunchConfig* config) {
  const CUlaunchConfig& c = required(config);
  LaunchShape shape = {
      {c.gridDimX, c.gridDimY, c.gridDimZ}, {c.blockDimX, c.blockDimY, c.blockDimZ}, c.sharedMemBytes};
  require(c.attrs || !c.numAttrs);
  for (unsigned i = 0; i < c.numAttrs; i++) {
    const CUlaunchAttributeValue& value = c.attrs[i].value;
    switch (c.attrs[i].id) {
      case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        shape.cooperative = value.cooperative;
        break;
      case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
        break;
      // These only allow a launch to start sooner.
      case CU_LAUNCH_ATTRIBUTE_IGNORE:
      case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
      case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        break;
      default:
        fail(cudaErrorNotSupported, "launch attribute %d is not offered", c.attrs[i].id);
    }
  }
  return shape;
}

int read_attribute(const LoadedKernel& loaded, CUfunction_attribute attribute) {
  const cudaFuncAttributes all = loaded.kernel->attributes();
  const int in_order[] = {all.maxThreadsPerBlock,
                          int(all.sharedSizeBytes),
                          int(all.constSizeBytes),
                          int(all.localSizeBytes),
                          all.numRegs,
                          all.ptxVersion,
                          all.binaryVersion,
                          all.cacheModeCA,
                          all.maxDynamicSharedSizeBytes,
                          all.preferredShmemCarveout,
                          all.clusterDimMustBeSet,
                          all.requiredClusterWidth,
                          all.requiredClusterHeight,
                          all.requiredClusterDepth,
                          all.nonPortableClusterSizeAllowed,
                          all.clusterSchedulingPolicyPreference};
  require(unsigned(attribute) < std::size(in_order));
  return in_order[attribute];
}

void set_attribute(Context& context, const void* handle, CUfunction_attribute attribute, int value) {
  set_kernel_attribute(context, find_kernel(context, handle), cudaFuncAttribute(attribute), value);
}

void prefer_cache(Context& context, const void* handle, CUfunc_cache config) {
  require(unsigned(config) <= CU_FUNC_CACHE_PREFER_EQUAL);
  find_kernel(context, handle).kernel->prefer_cache(cudaFuncCache(config));
}

void describe_parameter(const void* handle, size_t index, size_t* offset, size_t* bytes) {
  const KernelInfo& info = info_of(handle);
  require(index < info.parameters.size());
  required(offset) = info.parameters[index].offset;
  if (bytes) *bytes = info.parameters[index].size;
}

// Before CUDA 4.0, a launch was set up piece by piece on its function.
struct Setup {
  dim3 block = {0, 0, 0};
  size_t shared_bytes = 0;
  std::vector<char> buffer = {};
  size_t buffer_bytes = 0;
};

struct Setups {
  Mutex mutex;
  std::map<CUfunction, Setup> all;
};

template <class Change>
Setup change_setup(CUfunction function, Change change) {
  const size_t parameter_bytes = bound_kernel(function).info.parameter_bytes;
  Setups& setups = immortal<Setups>();
  Lock lock(setups.mutex);
  Setup& setup = setups.all[function];
  if (setup.buffer.size() < parameter_bytes) setup.buffer.resize(parameter_bytes);
  change(setup);
  return setup;
}

}  // namespace

void api::cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  required(function) = cudaFunction_t(find_kernel(active_context(), stub).handle);
}

void api::cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  required(kernel) = cudaKernel_t(find_kernel(active_context(), stub).handle);
}

// Launches

void api::cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                         CUstream stream, void** arguments, void** extra) {
  launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, stream, arguments,
         extra);
}

void api::cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                    unsigned block_x, unsigned block_y, unsigned block_z,
                                    unsigned shared_bytes, CUstream stream, void** arguments) {
  launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, true}, stream,
         arguments, nullptr);
}

void api::cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                           void** extra) {
  const LaunchShape shape = shape_of(config);
  launch(function, shape, config->hStream, arguments, extra);
}

// Attributes

void api::cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  required(value) = read_attribute(bound_kernel(function), attribute);
}
void api::cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  set_attribute(bound_context(), function, attribute, value);
}
void api::cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  prefer_cache(bound_context(), function, config);
}

void api::cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig config) {
  bound_context();
  api::cudaFuncSetSharedMemConfig(function, cudaSharedMemConfig(config));
}

void api::cuFuncGetName(const char** name, CUfunction function) { required(name) = info_of(function).name; }
void api::cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  describe_parameter(function, index, offset, bytes);
}

void api::cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  required(function) = CUfunction(bound_kernel(kernel).handle);
}

void api::cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device) {
  required(value) = read_attribute(find_kernel(context_of_device(device), kernel), attribute);
}

void api::cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  set_attribute(context_of_device(device), kernel, attribute, value);
}
void api::cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  prefer_cache(context_of_device(device), kernel, config);
}
void api::cuKernelGetName(const char** name, CUkernel kernel) { required(name) = info_of(kernel).name; }
void api::cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  describe_parameter(kernel, index, offset, bytes);
}

// Occupancy

void api::cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                      size_t shared_bytes) {
  api::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, 0);
}

void api::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                               size_t shared_bytes, unsigned flags) {
  bound_context();
  api::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, flags);
}

void api::cuOccupancyMaxActiveClusters(int* clusters, CUfunction function, const CUlaunchConfig* config) {
  required(clusters) = bound_kernel(function).kernel->resident_clusters(shape_of(config));
}

void api::cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function, const CUlaunchConfig* config) {
  required(blocks) = bound_kernel(function).kernel->largest_cluster(shape_of(config));
}

void api::cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function,
                                           CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                           int limit) {
  api::cuOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, function, shared_bytes_for, shared_bytes,
                                                 limit, 0);
}

// The largest block among those that keep the most threads resident.
void api::cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, CUfunction function,
                                                    CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                                    int limit, unsigned flags) {
  const LoadedKernel& loaded = bound_kernel(function);
  require(blocks && threads && limit >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  constexpr int warp = 32;
  int best_count = 0, best_size = 0;
  for (int size = lesser(limit ? limit : INT_MAX, loaded.max_threads); size > 0;
       size = (size - 1) / warp * warp) {
    const int count = occupancy(loaded, size, shared_bytes_for ? shared_bytes_for(size) : shared_bytes);
    if (count * size > best_count * best_size) {
      best_count = count;
      best_size = size;
    }
  }
  *blocks = best_count * current_context().device.attribute(cudaDevAttrMultiProcessorCount);
  *threads = best_size;
}

// Launches as before CUDA 4.0

void api::cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  require(x > 0 && y > 0 && z > 0);
  change_setup(function, [&](Setup& setup) { setup.block = dim3(x, y, z); });
}

void api::cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  change_setup(function, [&](Setup& setup) { setup.shared_bytes = bytes; });
}

void api::cuParamSetSize(CUfunction function, unsigned bytes) {
  const size_t used = bound_kernel(function).info.parameter_bytes;
  change_setup(function, [&](Setup& setup) { setup.buffer_bytes = lesser(bytes, used); });
}

void api::cuParamSeti(CUfunction function, int offset, unsigned value) {
  api::cuParamSetv(function, offset, &value, sizeof value);
}
void api::cuParamSetf(CUfunction function, int offset, float value) {
  api::cuParamSetv(function, offset, &value, sizeof value);
}

void api::cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  constexpr size_t largest_buffer = 4 * KiB;
  const size_t end = size_t(offset) + bytes;
  require(offset >= 0 && value && end <= largest_buffer);
  change_setup(function, [&](Setup& setup) {
    if (setup.buffer.size() < end) setup.buffer.resize(end);
    memcpy(setup.buffer.data() + offset, value, bytes);
  });
}

void api::cuLaunch(CUfunction function) { api::cuLaunchGrid(function, 1, 1); }
void api::cuLaunchGrid(CUfunction function, int width, int height) {
  api::cuLaunchGridAsync(function, width, height, nullptr);
}

void api::cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  Setup setup = change_setup(function, [](Setup&) {});
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, setup.buffer.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &setup.buffer_bytes, CU_LAUNCH_PARAM_END};
  launch(function, {dim3(width, height), setup.block, setup.shared_bytes}, stream, nullptr, extra);
}

}  // namespace heddle
