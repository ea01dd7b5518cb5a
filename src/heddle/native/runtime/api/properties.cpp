// What a device says about itself. cudaDeviceProp is filled from the attributes, so that the two always
// agree.
#include <stdio.h>
#include <string.h>

#include "context.h"
#include "entry_points.h"

namespace heddle {
namespace {

struct Field {
  size_t offset;
  size_t size;
  cudaDeviceAttr attribute;
};

#define FIELD(member, attribute) \
  {offsetof(cudaDeviceProp, member), sizeof(cudaDeviceProp::member), cudaDevAttr##attribute}

constexpr Field fields[] = {
    FIELD(sharedMemPerBlock, MaxSharedMemoryPerBlock),
    FIELD(regsPerBlock, MaxRegistersPerBlock),
    FIELD(warpSize, WarpSize),
    FIELD(memPitch, MaxPitch),
    FIELD(maxThreadsPerBlock, MaxThreadsPerBlock),
    FIELD(maxThreadsDim[0], MaxBlockDimX),
    FIELD(maxThreadsDim[1], MaxBlockDimY),
    FIELD(maxThreadsDim[2], MaxBlockDimZ),
    FIELD(maxGridSize[0], MaxGridDimX),
    FIELD(maxGridSize[1], MaxGridDimY),
    FIELD(maxGridSize[2], MaxGridDimZ),
    FIELD(clockRate, ClockRate),
    FIELD(totalConstMem, TotalConstantMemory),
    FIELD(major, ComputeCapabilityMajor),
    FIELD(minor, ComputeCapabilityMinor),
    FIELD(textureAlignment, TextureAlignment),
    FIELD(texturePitchAlignment, TexturePitchAlignment),
    FIELD(deviceOverlap, GpuOverlap),
    FIELD(multiProcessorCount, MultiProcessorCount),
    FIELD(kernelExecTimeoutEnabled, KernelExecTimeout),
    FIELD(integrated, Integrated),
    FIELD(canMapHostMemory, CanMapHostMemory),
    FIELD(computeMode, ComputeMode),
    FIELD(maxTexture1D, MaxTexture1DWidth),
    FIELD(maxTexture1DMipmap, MaxTexture1DMipmappedWidth),
    FIELD(maxTexture1DLinear, MaxTexture1DLinearWidth),
    FIELD(maxTexture2D[0], MaxTexture2DWidth),
    FIELD(maxTexture2D[1], MaxTexture2DHeight),
    FIELD(maxTexture2DMipmap[0], MaxTexture2DMipmappedWidth),
    FIELD(maxTexture2DMipmap[1], MaxTexture2DMipmappedHeight),
    FIELD(maxTexture2DLinear[0], MaxTexture2DLinearWidth),
    FIELD(maxTexture2DLinear[1], MaxTexture2DLinearHeight),
    FIELD(maxTexture2DLinear[2], MaxTexture2DLinearPitch),
    FIELD(maxTexture2DGather[0], MaxTexture2DGatherWidth),
    FIELD(maxTexture2DGather[1], MaxTexture2DGatherHeight),
    FIELD(maxTexture3D[0], MaxTexture3DWidth),
    FIELD(maxTexture3D[1], MaxTexture3DHeight),
    FIELD(maxTexture3D[2], MaxTexture3DDepth),
    FIELD(maxTexture3DAlt[0], MaxTexture3DWidthAlt),
    FIELD(maxTexture3DAlt[1], MaxTexture3DHeightAlt),
    FIELD(maxTexture3DAlt[2], MaxTexture3DDepthAlt),
    FIELD(maxTextureCubemap, MaxTextureCubemapWidth),
    FIELD(maxTexture1DLayered[0], MaxTexture1DLayeredWidth),
    FIELD(maxTexture1DLayered[1], MaxTexture1DLayeredLayers),
    FIELD(maxTexture2DLayered[0], MaxTexture2DLayeredWidth),
    FIELD(maxTexture2DLayered[1], MaxTexture2DLayeredHeight),
    FIELD(maxTexture2DLayered[2], MaxTexture2DLayeredLayers),
    FIELD(maxTextureCubemapLayered[0], MaxTextureCubemapLayeredWidth),
    FIELD(maxTextureCubemapLayered[1], MaxTextureCubemapLayeredLayers),
    FIELD(maxSurface1D, MaxSurface1DWidth),
    FIELD(maxSurface2D[0], MaxSurface2DWidth),
    FIELD(maxSurface2D[1], MaxSurface2DHeight),
    FIELD(maxSurface3D[0], MaxSurface3DWidth),
    FIELD(maxSurface3D[1], MaxSurface3DHeight),
    FIELD(maxSurface3D[2], MaxSurface3DDepth),
    FIELD(maxSurface1DLayered[0], MaxSurface1DLayeredWidth),
    FIELD(maxSurface1DLayered[1], MaxSurface1DLayeredLayers),
    FIELD(maxSurface2DLayered[0], MaxSurface2DLayeredWidth),
    FIELD(maxSurface2DLayered[1], MaxSurface2DLayeredHeight),
    FIELD(maxSurface2DLayered[2], MaxSurface2DLayeredLayers),
    FIELD(maxSurfaceCubemap, MaxSurfaceCubemapWidth),
    FIELD(maxSurfaceCubemapLayered[0], MaxSurfaceCubemapLayeredWidth),
    FIELD(maxSurfaceCubemapLayered[1], MaxSurfaceCubemapLayeredLayers),
    FIELD(surfaceAlignment, SurfaceAlignment),
    FIELD(concurrentKernels, ConcurrentKernels),
    FIELD(ECCEnabled, EccEnabled),
    FIELD(pciBusID, PciBusId),
    FIELD(pciDeviceID, PciDeviceId),
    FIELD(pciDomainID, PciDomainId),
    FIELD(tccDriver, TccDriver),
    FIELD(asyncEngineCount, AsyncEngineCount),
    FIELD(unifiedAddressing, UnifiedAddressing),
    FIELD(memoryClockRate, MemoryClockRate),
    FIELD(memoryBusWidth, GlobalMemoryBusWidth),
    FIELD(l2CacheSize, L2CacheSize),
    FIELD(persistingL2CacheMaxSize, MaxPersistingL2CacheSize),
    FIELD(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor),
    FIELD(streamPrioritiesSupported, StreamPrioritiesSupported),
    FIELD(globalL1CacheSupported, GlobalL1CacheSupported),
    FIELD(localL1CacheSupported, LocalL1CacheSupported),
    FIELD(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor),
    FIELD(regsPerMultiprocessor, MaxRegistersPerMultiprocessor),
    FIELD(managedMemory, ManagedMemory),
    FIELD(isMultiGpuBoard, IsMultiGpuBoard),
    FIELD(multiGpuBoardGroupID, MultiGpuBoardGroupID),
    FIELD(hostNativeAtomicSupported, HostNativeAtomicSupported),
    FIELD(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio),
    FIELD(pageableMemoryAccess, PageableMemoryAccess),
    FIELD(concurrentManagedAccess, ConcurrentManagedAccess),
    FIELD(computePreemptionSupported, ComputePreemptionSupported),
    FIELD(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem),
    FIELD(cooperativeLaunch, CooperativeLaunch),
    FIELD(cooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch),
    FIELD(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin),
    FIELD(pageableMemoryAccessUsesHostPageTables, PageableMemoryAccessUsesHostPageTables),
    FIELD(directManagedMemAccessFromHost, DirectManagedMemAccessFromHost),
    FIELD(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor),
    FIELD(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize),
    FIELD(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock),
    FIELD(hostRegisterSupported, HostRegisterSupported),
    FIELD(sparseCudaArraySupported, SparseCudaArraySupported),
    FIELD(hostRegisterReadOnlySupported, HostRegisterReadOnlySupported),
    FIELD(timelineSemaphoreInteropSupported, TimelineSemaphoreInteropSupported),
    FIELD(memoryPoolsSupported, MemoryPoolsSupported),
    FIELD(gpuDirectRDMASupported, GPUDirectRDMASupported),
    FIELD(gpuDirectRDMAFlushWritesOptions, GPUDirectRDMAFlushWritesOptions),
    FIELD(gpuDirectRDMAWritesOrdering, GPUDirectRDMAWritesOrdering),
    FIELD(memoryPoolSupportedHandleTypes, MemoryPoolSupportedHandleTypes),
    FIELD(deferredMappingCudaArraySupported, DeferredMappingCudaArraySupported),
    FIELD(ipcEventSupported, IpcEventSupport),
    FIELD(clusterLaunch, ClusterLaunch),
};

}  // namespace

void api::cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  require(attribute > 0 && attribute < cudaDevAttrMax);
  required(value) = context_at(device).device.attribute(attribute);
}

void api::cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  Device& device = context_at(ordinal).device;
  required(properties) = {};
  device.identify(*properties);
  if (context_at(ordinal).logical) properties->uuid.bytes[15] ^= ordinal;
  for (const Field& field : fields) {
    const uint64_t value = unsigned(device.attribute(field.attribute));
    memcpy(reinterpret_cast<char*>(properties) + field.offset, &value, field.size);  // little-endian
  }
}

void api::cudaDeviceGetPCIBusId(char* text, int length, int ordinal) {
  Device& device = context_at(ordinal).device;
  require(text && length > 0);
  snprintf(text, length, "%04X:%02X:%02X.0", device.attribute(cudaDevAttrPciDomainId),
           device.attribute(cudaDevAttrPciBusId), device.attribute(cudaDevAttrPciDeviceId));
}

void api::cudaDeviceGetByPCIBusId(int* ordinal, const char* text) {
  require(ordinal && text);
  unsigned domain, bus, slot;
  if (sscanf(text, "%x:%x:%x", &domain, &bus, &slot) != 3) {
    domain = 0;
    require(sscanf(text, "%x:%x.", &bus, &slot) == 2);
  }
  for (*ordinal = 0;; ++*ordinal) {
    Device& device = context_at(*ordinal).device;  // Past the last, this is the error to give.
    if (device.attribute(cudaDevAttrPciDomainId) == int(domain) &&
        device.attribute(cudaDevAttrPciBusId) == int(bus) &&
        device.attribute(cudaDevAttrPciDeviceId) == int(slot))
      return;
  }
}

// Takes the first of the devices that meet the most of the wishes that programs actually express.
void api::cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  require(device && wanted);
  int best = -1;
  for (int ordinal = 0; ordinal < context_count(); ordinal++) {
    cudaDeviceProp has;
    api::cudaGetDeviceProperties(&has, ordinal);
    const int met = !strcmp(has.name, wanted->name) +
                    (has.major * 10 + has.minor >= wanted->major * 10 + wanted->minor) +
                    (has.totalGlobalMem >= wanted->totalGlobalMem) +
                    (has.multiProcessorCount >= wanted->multiProcessorCount);
    if (met > best) {
      best = met;
      *device = ordinal;
    }
  }
}

}  // namespace heddle
