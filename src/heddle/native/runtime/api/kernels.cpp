// Launches, with the checks that a card makes, and the attributes and occupancy of kernels.
#include "api/kernels.h"

#include <string.h>

#include "api/streams.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "recovery/launch.h"
#include "support/threads.h"
#include "textures/references.h"

namespace heddle {
namespace {

// <<<...>>> is pushed before the kernel's arguments are evaluated, and they may launch kernels of their own.
struct Configuration {
  uint3 grid;
  uint3 block;
  size_t shared_bytes;
  cudaStream_t stream;
};
constexpr int max_nesting = 16;
thread_local Configuration configurations[max_nesting];
thread_local int nesting = 0;

// What cudaSetupArgument has been given, since cudaConfigureCall.
constexpr size_t max_parameter_bytes = 4096;
thread_local std::vector<char> argument_buffer;

bool is_within(dim3 size, dim3 limit) {
  return size.x && size.y && size.z && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

std::vector<void*> split_arguments(const KernelInfo& info, char* buffer, size_t bytes) {
  std::vector<void*> arguments;
  for (const Parameter& parameter : info.parameters) {
    require(buffer && parameter.offset + parameter.size <= bytes);
    arguments.push_back(buffer + parameter.offset);
  }
  return arguments;
}

Kernel& current_kernel(const void* stub) { return *find_kernel(active_context(), stub).kernel; }

void launch(const void* stub, const LaunchShape& shape, void** arguments, cudaStream_t stream) {
  Context& context = current_context();
  launch_kernel(context, find_kernel(context, stub), shape, arguments, stream);
}

LaunchShape shape_of(const cudaLaunchConfig_t* configuration) {
  const auto& [grid, block, shared_bytes, stream, attributes, count] = required(configuration);
  require(attributes || !count);
  LaunchShape shape = {grid, block, shared_bytes};
  for (unsigned i = 0; i < count; i++) {
    const auto& [id, padding, value] = attributes[i];
    if (id == cudaLaunchAttributeCooperative) shape.cooperative = value.cooperative;
    if (id == cudaLaunchAttributeClusterDimension)
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  return shape;
}

}  // namespace

Launch checked_launch(Context& context, const LoadedKernel& loaded, const LaunchShape& shape,
                      void** arguments) {
  const auto& [grid, block, shared_bytes, cooperative, cluster, may_start_early] = shape;
  require(is_within(grid, context.max_grid) && is_within(block, context.max_block),
          cudaErrorInvalidConfiguration);
  const unsigned threads = block.x * block.y * block.z;
  require(threads <= context.max_threads, cudaErrorInvalidConfiguration);
  require(!loaded.info.max_threads || threads <= loaded.info.max_threads);
  require(threads <= loaded.max_threads, cudaErrorLaunchOutOfResources);
  require(shared_bytes <= loaded.max_dynamic_shared_bytes);
  require(arguments || loaded.info.parameters.empty());
  if (cooperative) {
    const size_t resident = size_t(loaded.kernel->resident_blocks(threads, shared_bytes)) *
                            context.device.attribute(cudaDevAttrMultiProcessorCount);
    require(size_t(grid.x) * grid.y * grid.z <= resident, cudaErrorCooperativeLaunchTooLarge);
  }
  return {*loaded.kernel, loaded.info,   grid,
          block,          shared_bytes,  arguments,
          cooperative,    loaded.handle, loaded.kernel->checked_cluster(shape),
          may_start_early};
}

void launch_kernel(Context& context, const LoadedKernel& loaded, const LaunchShape& shape, void** arguments,
                   cudaStream_t stream) {
  launch_kernel(context, loaded, shape, arguments, *find_stream(stream));
}

void launch_kernel(Context& context, const LoadedKernel& loaded, const LaunchShape& shape, void** arguments,
                   StreamObject& place) {
  require(&place.context == &context, cudaErrorInvalidResourceHandle);
  refresh_texture_references(context);
  try {
    const Launch launch = checked_launch(context, loaded, shape, arguments);
    // A graph keeps the kernel that the program knows, and decides when it runs.
    if (loaded.info.recovered && !place.records) return launch_recovered(launch, place);
    place.stream->launch(launch);
  } catch (const Failure&) {
    if (place.records) invalidate_capture(place);  // The graph would lack this kernel.
    throw;
  }
}

std::vector<void*> unpack_arguments(const KernelInfo& info, void** extra) {
  enum : uintptr_t { end, buffer_pointer, buffer_size };
  char* buffer = nullptr;
  size_t bytes = 0;
  for (; uintptr_t(extra[0]) != end; extra += 2) {
    if (uintptr_t(extra[0]) == buffer_pointer) {
      buffer = static_cast<char*>(extra[1]);
    } else {
      require(uintptr_t(extra[0]) == buffer_size);
      bytes = required(static_cast<size_t*>(extra[1]));
    }
  }
  require(bytes <= info.parameter_bytes, cudaErrorLaunchOutOfResources);  // even padding, as on a card
  return split_arguments(info, buffer, bytes);
}

void grant_shared_bytes(Context& context, LoadedKernel& loaded, size_t bytes) {
  if (bytes <= loaded.max_dynamic_shared_bytes) return;
  static Mutex granting;
  Lock lock(granting);
  if (bytes > loaded.max_dynamic_shared_bytes)
    set_kernel_attribute(context, loaded, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

void set_kernel_attribute(Context& context, LoadedKernel& loaded, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const size_t limit = context.device.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    require(value >= 0 && loaded.kernel->attributes().sharedSizeBytes + value <= limit);
    loaded.kernel->set_attribute(attribute, value);
    loaded.max_dynamic_shared_bytes = value;
  } else if (attribute >= cudaFuncAttributeRequiredClusterWidth &&
             attribute <= cudaFuncAttributeNonPortableClusterSizeAllowed) {
    require(value >= 0);
    loaded.kernel->set_attribute(attribute, value);
  } else if (attribute != cudaFuncAttributeClusterSchedulingPolicyPreference) {
    require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout);
    require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
    loaded.kernel->set_attribute(attribute, value);
  }
}

int occupancy(const LoadedKernel& loaded, int threads, size_t shared_bytes) {
  require(threads > 0);
  const bool can_launch =
      unsigned(threads) <= loaded.max_threads && shared_bytes <= loaded.max_dynamic_shared_bytes;
  return can_launch ? loaded.kernel->resident_blocks(threads, shared_bytes) : 0;
}

unsigned api::__cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  if (nesting == max_nesting) {
    fail(cudaErrorNotSupported, "launches are nested more than %d deep in one another's arguments",
         max_nesting);
  }
  configurations[nesting++] = {
      {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, PerThreadDefault::resolve(stream)};
  return 0;
}

void api::__cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  // The stub launches whatever this returns, so with nothing pushed it must get an empty grid.
  const bool configured = nesting > 0;
  const Configuration top = configured ? configurations[--nesting] : Configuration{};
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  require(configured, cudaErrorMissingConfiguration);
}

void api::cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                           cudaStream_t stream) {
  launch(stub, {grid, block, shared_bytes}, arguments, stream);
}

void api::cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                      size_t shared_bytes, cudaStream_t stream) {
  launch(stub, {grid, block, shared_bytes, true}, arguments, stream);
}

void api::cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* stub, void** arguments) {
  const LaunchShape shape = shape_of(configuration);
  const auto& [grid, block, shared_bytes, stream, attributes, count] = *configuration;
  std::vector<cudaEvent_t> events;  // These may fire while the kernel runs, and must have when it ends.
  for (unsigned i = 0; i < count; i++) {
    const cudaLaunchAttributeValue& value = attributes[i].val;
    switch (attributes[i].id) {
      case cudaLaunchAttributeIgnore:
      case cudaLaunchAttributeCooperative:
      case cudaLaunchAttributeClusterDimension:
        break;
      case cudaLaunchAttributeProgrammaticEvent:
        events.push_back(value.programmaticEvent.event);
        break;
      case cudaLaunchAttributeLaunchCompletionEvent:
        events.push_back(value.launchCompletionEvent.event);
        break;
      default:
        Hints::check(attributes[i].id, value);
    }
  }
  launch(stub, shape, arguments, stream);
  for (cudaEvent_t event : events) api::cudaEventRecord(event, stream);
}

void api::cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  api::__cudaPushCallConfiguration(grid, block, shared_bytes, stream);
  argument_buffer.clear();
}

void api::cudaSetupArgument(const void* value, size_t bytes, size_t offset) {
  require(nesting > 0, cudaErrorMissingConfiguration);
  require(value && bytes <= max_parameter_bytes && offset <= max_parameter_bytes - bytes);
  if (argument_buffer.size() < offset + bytes) argument_buffer.resize(offset + bytes);
  memcpy(argument_buffer.data() + offset, value, bytes);
}

void api::cudaLaunch(const void* stub) {
  LaunchShape shape = {};
  cudaStream_t stream;
  api::__cudaPopCallConfiguration(&shape.grid, &shape.block, &shape.shared_bytes, &stream);
  const KernelInfo& info = find_kernel(current_context(), stub).info;
  launch(stub, shape, split_arguments(info, argument_buffer.data(), argument_buffer.size()).data(), stream);
}

void api::cudaFuncGetName(const char** name, const void* stub) {
  required(name) = find_kernel(active_context(), stub).info.name;
}

void api::cudaFuncGetParamInfo(const void* stub, size_t index, size_t* offset, size_t* bytes) {
  const auto& parameters = find_kernel(active_context(), stub).info.parameters;
  require(index < parameters.size());
  required(offset) = parameters[index].offset;
  if (bytes) *bytes = parameters[index].size;
}

void api::cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  required(attributes) = current_kernel(stub).attributes();
}

void api::cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  Context& context = active_context();
  set_kernel_attribute(context, find_kernel(context, stub), attribute, value);
}

void api::cudaFuncSetCacheConfig(const void* stub, cudaFuncCache config) {
  require(unsigned(config) <= cudaFuncCachePreferEqual);
  current_kernel(stub).prefer_cache(config);
}

void api::cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig config) {
  current_kernel(stub);
  api::cudaDeviceSetSharedMemConfig(config);
}

void api::cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads,
                                                        size_t shared_bytes) {
  required(blocks) = occupancy(find_kernel(active_context(), stub), threads, shared_bytes);
}

void api::cudaOccupancyMaxActiveClusters(int* clusters, const void* stub,
                                         const cudaLaunchConfig_t* configuration) {
  required(clusters) = current_kernel(stub).resident_clusters(shape_of(configuration));
}

void api::cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* stub,
                                               const cudaLaunchConfig_t* configuration) {
  required(blocks) = current_kernel(stub).largest_cluster(shape_of(configuration));
}

void api::cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* stub, int blocks,
                                                    int threads) {
  const LoadedKernel& loaded = find_kernel(active_context(), stub);
  require(shared_bytes && blocks > 0 && occupancy(loaded, threads, 0) >= blocks);
  size_t fits = 0;
  for (size_t too_much = loaded.max_dynamic_shared_bytes + 1; too_much - fits > 1;) {
    const size_t middle = (fits + too_much) / 2;
    (occupancy(loaded, threads, middle) >= blocks ? fits : too_much) = middle;
  }
  *shared_bytes = fits;
}

void api::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                 size_t shared_bytes, unsigned flags) {
  require(flags <= cudaOccupancyDisableCachingOverride);
  api::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, shared_bytes);
}

}  // namespace heddle
