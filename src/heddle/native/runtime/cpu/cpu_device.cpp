#include "cpu/cpu_device.h"

#include "cuda.h"

namespace heddle::cpu {

int CpuDevice::attribute(cudaDeviceAttr attribute) {
  using namespace capability;
  const struct {
    int attribute;
    int value;
  } values[] = {
      {cudaDevAttrComputeCapabilityMajor, major_version},
      {cudaDevAttrComputeCapabilityMinor, minor_version},
      {cudaDevAttrMultiProcessorCount, int(workers_)},
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrMaxThreadsPerBlock, threads_per_block},
      {cudaDevAttrMaxBlockDimX, threads_per_block},
      {cudaDevAttrMaxBlockDimY, threads_per_block},
      {cudaDevAttrMaxBlockDimZ, 64},
      {cudaDevAttrMaxGridDimX, INT_MAX},
      {cudaDevAttrMaxGridDimY, 65535},
      {cudaDevAttrMaxGridDimZ, 65535},
      {cudaDevAttrMaxThreadsPerMultiProcessor, threads_per_multiprocessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, blocks_per_multiprocessor},
      {cudaDevAttrMaxRegistersPerBlock, registers},
      {cudaDevAttrMaxRegistersPerMultiprocessor, registers},
      {cudaDevAttrMaxSharedMemoryPerBlock, shared_bytes_per_block},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, shared_bytes_per_multiprocessor - reserved_shared_bytes},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, shared_bytes_per_multiprocessor},
      {cudaDevAttrReservedSharedMemoryPerBlock, reserved_shared_bytes},
      {cudaDevAttrTotalConstantMemory, 64 * KiB},
      {cudaDevAttrMaxPitch, INT_MAX},
      {cudaDevAttrTextureAlignment, 256},
      {cudaDevAttrTexturePitchAlignment, 32},
      {cudaDevAttrSurfaceAlignment, 256},
      {cudaDevAttrClockRate, 1'000'000},  // in kHz: clock64() counts nanoseconds
      // Nominal. Programs divide by these.
      {cudaDevAttrMemoryClockRate, 1'600'000},
      {cudaDevAttrGlobalMemoryBusWidth, 128},
      {cudaDevAttrL2CacheSize, 32 * MiB},
      {cudaDevAttrMaxAccessPolicyWindowSize, 128 * MiB},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
      // What it can do. All else reads as 0.
      {cudaDevAttrAsyncEngineCount, 2},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrConcurrentKernels, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrClusterLaunch, 1},
      {CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 1},
      {cudaDevAttrMemoryPoolsSupported, 1},
      {cudaDevAttrStreamPrioritiesSupported, 1},
      {cudaDevAttrComputePreemptionSupported, 1},
      {cudaDevAttrGlobalL1CacheSupported, 1},
      {cudaDevAttrLocalL1CacheSupported, 1},
      {cudaDevAttrIntegrated, 1},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrHostRegisterSupported, 1},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
      {cudaDevAttrHostNativeAtomicSupported, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrDirectManagedMemAccessFromHost, 1},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR, 1},
  };
  for (const auto& row : values) {
    if (row.attribute == attribute) return row.value;
  }
  return software::texture_limit(attribute);
}

}  // namespace heddle::cpu

heddle::Discovery heddle::discover_cpu() {
  return is_checking() ? discover_checked_cpu() : Discovery{{new cpu::CpuDevice(cpu::worker_count())}};
}
