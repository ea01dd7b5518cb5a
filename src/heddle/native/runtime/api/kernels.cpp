// Launches, with the checks that a card makes, and the attributes and occupancy of kernels.
#include "api/kernels.h"

#include "api/streams.h"
#include "entry_points.h"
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

bool is_within(dim3 size, dim3 limit) {
  return size.x && size.y && size.z && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

Kernel& current_kernel(const void* stub) { return *find_kernel(active_context(), stub).kernel; }

void launch(const void* stub, const LaunchShape& shape, void** arguments, cudaStream_t stream) {
  Context& context = current_context();
  launch_kernel(context, find_kernel(context, stub), shape, arguments, stream);
}

}  // namespace

Launch checked_launch(Context& context, const LoadedKernel& loaded, const LaunchShape& shape,
                      void** arguments) {
  const auto& [grid, block, shared_bytes, cooperative] = shape;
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
  return {*loaded.kernel, loaded.info, grid, block, shared_bytes, arguments, cooperative, loaded.handle};
}

void launch_kernel(Context& context, const LoadedKernel& loaded, const LaunchShape& shape, void** arguments,
                   cudaStream_t stream) {
  const auto place = find_stream(stream);
  require(&place->context == &context, cudaErrorInvalidResourceHandle);
  refresh_texture_references(context);
  place->stream->launch(checked_launch(context, loaded, shape, arguments));
}

void set_kernel_attribute(Context& context, LoadedKernel& loaded, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const size_t limit = context.device.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    require(value >= 0 && loaded.kernel->attributes().sharedSizeBytes + value <= limit);
    loaded.kernel->set_attribute(attribute, value);
    loaded.max_dynamic_shared_bytes = value;
  } else {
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
  configurations[nesting++] = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, stream};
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

void api::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                 size_t shared_bytes, unsigned flags) {
  require(flags <= cudaOccupancyDisableCachingOverride);
  api::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, shared_bytes);
}

}  // namespace heddle
