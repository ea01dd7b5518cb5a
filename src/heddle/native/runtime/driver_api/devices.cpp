// Starting the driver API, its errors and entry points, and questions about devices.
#include <stdio.h>
#include <string.h>

#include <new>

#include "driver_api/contexts.h"

namespace heddle {
namespace {

const char* result_name(int code) {
  switch (code) {
#define HEDDLE_RESULT(name, value) \
  case value:                      \
    return #name;
#include "heddle/driver/result_table.h"
#undef HEDDLE_RESULT
  }
  return nullptr;
}

// The two APIs number their errors alike, but the runtime has finer ones for a bad argument.
CUresult as_result(cudaError_t error) {
  if (result_name(error)) return CUresult(error);
  if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  return error < cudaErrorNoDevice ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_UNKNOWN;
}

cudaDeviceProp identity(CUdevice device) {
  cudaDeviceProp properties = {};
  context_of_device(device).device.identify(properties);
  return properties;
}

template <class Status>
void look_up(const char* name, void** function, int version, uint64_t flags, Status* status) {
  require(name && function && version <= CUDA_VERSION &&
          flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  const bool is_of_driver = !strncmp(name, "cu", 2) && strncmp(name, "cuda", 4);
  *function = is_of_driver ? find_entry_point(name) : nullptr;
  if (*function && flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    char twin[128];
    snprintf(twin, sizeof twin, "%s_ptsz", name);
    if (void* found = find_entry_point(twin)) *function = found;
  }
  if (status)
    *status = Status(*function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

}  // namespace

CUresult api::exception_as_result() {
  try {
    throw;
  } catch (const Failure& failure) {
    return as_result(failure.code);
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

void api::cuInit(unsigned flags) {
  require(flags == 0);
  context_count();
}

void api::cuDriverGetVersion(int* version) { api::cudaDriverGetVersion(version); }

void api::cuGetErrorName(CUresult result, const char** name) {
  require(required(name) = result_name(result));
}

void api::cuGetErrorString(CUresult result, const char** text) {
  api::cuGetErrorName(result, text);
  *text = api::cudaGetErrorString(cudaError_t(result));
  // The runtime has no counterpart of these two.
  if (result == CUDA_ERROR_CONTEXT_ALREADY_CURRENT) *text = "context already current";
  if (result == CUDA_ERROR_KEY_ROTATION) *text = "an error happened during the key rotation sequence";
}

void api::cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                           CUdriverProcAddressQueryResult* status) {
  look_up(name, function, version, flags, status);
}

void api::cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                  cudaDriverEntryPointQueryResult* status) {
  look_up(name, function, CUDA_VERSION, flags, status);
}

void api::cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                           unsigned long long flags,
                                           cudaDriverEntryPointQueryResult* status) {
  look_up(name, function, version, flags, status);
}

void api::cuDeviceGet(CUdevice* device, int ordinal) {
  required(device) = context_of_device(ordinal).ordinal;
}

void api::cuDeviceGetCount(int* count) {
  require_initialized();
  api::cudaGetDeviceCount(count);
}

void api::cuDeviceGetName(char* name, int length, CUdevice device) {
  require(name && length > 0);
  snprintf(name, length, "%s", identity(device).name);
}

void api::cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { required(uuid) = identity(device).uuid; }
void api::cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  required(bytes) = identity(device).totalGlobalMem;
}

void api::cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
  required(value) = context_of_device(device).device.attribute(cudaDeviceAttr(attribute));
  // A card has these, but this API has no way to use them.
  for (auto absent :
       {CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED,
        CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED,
        CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED}) {
    if (attribute == absent) *value = 0;
  }
}

void api::cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  api::cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  api::cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

void api::cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  api::cudaDeviceGetPCIBusId(id, length, context_of_device(device).ordinal);
}

void api::cuDeviceGetByPCIBusId(CUdevice* device, const char* id) {
  require_initialized();
  api::cudaDeviceGetByPCIBusId(device, id);
}

void api::cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice device,
                                  CUdevice peer) {
  require_initialized();
  api::cudaDeviceGetP2PAttribute(value, cudaDeviceP2PAttr(attribute), device, peer);
}

void api::cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  require_initialized();
  api::cudaDeviceCanAccessPeer(can, device, peer);
}

}  // namespace heddle
