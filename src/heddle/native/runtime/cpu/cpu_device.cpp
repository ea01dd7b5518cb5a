#include "cpu/cpu_device.h"

#include "attributes.h"
#include "cuda.h"

namespace heddle::cpu {

int CpuDevice::attribute(cudaDeviceAttr attribute) {
  using namespace capability;
  const std::initializer_list<AttributeRow> own = {
      {cudaDevAttrComputeCapabilityMajor, major_version},
      {cudaDevAttrComputeCapabilityMinor, minor_version},
      {cudaDevAttrMultiProcessorCount, int(workers_)},
      {cudaDevAttrMaxThreadsPerBlock, threads_per_block},
      {cudaDevAttrMaxBlockDimX, threads_per_block},
      {cudaDevAttrMaxBlockDimY, threads_per_block},
      {cudaDevAttrMaxThreadsPerMultiProcessor, threads_per_multiprocessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, blocks_per_multiprocessor},
      {cudaDevAttrMaxRegistersPerBlock, registers},
      {cudaDevAttrMaxRegistersPerMultiprocessor, registers},
      {cudaDevAttrMaxSharedMemoryPerBlock, shared_bytes_per_block},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, shared_bytes_per_multiprocessor - reserved_shared_bytes},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, shared_bytes_per_multiprocessor},
      {cudaDevAttrReservedSharedMemoryPerBlock, reserved_shared_bytes},
      {cudaDevAttrL2CacheSize, 32 * MiB},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
      // What it can do.
      {cudaDevAttrAsyncEngineCount, 2},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrConcurrentKernels, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrClusterLaunch, 1},
      {CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 1},
      {cudaDevAttrStreamPrioritiesSupported, 1},
      {cudaDevAttrComputePreemptionSupported, 1},
      {cudaDevAttrIntegrated, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
      {cudaDevAttrHostNativeAtomicSupported, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrDirectManagedMemAccessFromHost, 1},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1},
  };
  return presented_attribute(attribute, own);
}

}  // namespace heddle::cpu

heddle::Discovery heddle::discover_cpu() {
  return is_checking() ? discover_checked_cpu() : Discovery{{new cpu::CpuDevice(cpu::worker_count())}};
}
