// Copies and fills.
#include "driver_api/copies.h"

#include "api/copies.h"
#include "driver_api/contexts.h"

namespace heddle {
namespace {

Ordering now() {
  bound_context();
  return blocking;
}

Ordering later(CUstream stream) { return in(usable(stream)); }

void copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Ordering ordering) {
  ordering.blocking ? api::cudaMemcpy(to, from, bytes, kind)
                    : api::cudaMemcpyAsync(to, from, bytes, kind, ordering.stream);
}

// One end of a copy of up to three dimensions.
struct Side {
  size_t x, y, z;
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  size_t pitch, height;

  bool is_array() const { return type == CU_MEMORYTYPE_ARRAY; }
};

struct Transfer {
  Side from, to;
  cudaExtent extent;  // with the width in bytes
};

Transfer describe(const CUDA_MEMCPY2D& c) {
  return {{c.srcXInBytes, c.srcY, 0, c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcPitch, 0},
          {c.dstXInBytes, c.dstY, 0, c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstPitch, 0},
          {c.WidthInBytes, c.Height, 1}};
}

template <class Copy3D>
Transfer describe(const Copy3D& c) {
  require(!c.srcLOD && !c.dstLOD);
  return {{c.srcXInBytes, c.srcY, c.srcZ, c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcPitch,
           c.srcHeight},
          {c.dstXInBytes, c.dstY, c.dstZ, c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstPitch,
           c.dstHeight},
          {c.WidthInBytes, c.Height, c.Depth}};
}

// The driver counts an array's columns in bytes, and the runtime in elements.
size_t in_elements(size_t bytes, CUarray array) {
  cudaChannelFormatDesc format;
  api::cudaGetChannelDesc(&format, cudaArray_t(array));
  const size_t element_bytes = (format.x + format.y + format.z + format.w) / 8;
  require(bytes % element_bytes == 0);
  return bytes / element_bytes;
}

void translate(const Side& side, const cudaExtent& extent, cudaArray_t& array, cudaPos& at,
               cudaPitchedPtr& memory) {
  require(side.type >= CU_MEMORYTYPE_HOST && side.type <= CU_MEMORYTYPE_UNIFIED);
  at = {side.x, side.y, side.z};
  if (side.is_array()) {
    array = cudaArray_t(side.array);
    at.x = in_elements(side.x, side.array);
  } else {
    // A pitch or height of zero means that the rows or slices are packed.
    const size_t pitch = side.pitch ? side.pitch : side.x + extent.width;
    void* begin = side.type == CU_MEMORYTYPE_HOST ? const_cast<void*>(side.host) : as_pointer(side.device);
    memory = {begin, pitch, pitch, side.height ? side.height : side.y + extent.height};
  }
}

cudaMemcpyKind direction(CUmemorytype from, CUmemorytype to) {
  if (from == CU_MEMORYTYPE_UNIFIED || to == CU_MEMORYTYPE_UNIFIED) return cudaMemcpyDefault;
  if (from == CU_MEMORYTYPE_HOST)
    return to == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  return to == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

cudaMemcpy3DParms translate(const Transfer& transfer) {
  const auto& [from, to, extent] = transfer;
  cudaMemcpy3DParms result = {};
  translate(from, extent, result.srcArray, result.srcPos, result.srcPtr);
  translate(to, extent, result.dstArray, result.dstPos, result.dstPtr);
  result.extent = extent;
  if (from.is_array() || to.is_array())
    result.extent.width = in_elements(extent.width, from.is_array() ? from.array : to.array);
  result.kind = direction(from.type, to.type);
  return result;
}

void copy(const Transfer& transfer, Ordering ordering) {
  const cudaMemcpy3DParms parameters = translate(transfer);
  ordering.blocking ? api::cudaMemcpy3D(&parameters) : api::cudaMemcpy3DAsync(&parameters, ordering.stream);
}

// A run of bytes in a one-dimensional array or in memory.
Side run_in(CUarray array, size_t offset) {
  return {offset, 0, 0, CU_MEMORYTYPE_ARRAY, nullptr, 0, array, 0, 0};
}
Side run_in(const void* host) { return {0, 0, 0, CU_MEMORYTYPE_HOST, host, 0, nullptr, 0, 0}; }
Side run_in(CUdeviceptr device) { return {0, 0, 0, CU_MEMORYTYPE_DEVICE, nullptr, device, nullptr, 0, 0}; }
void copy(const Side& to, const Side& from, size_t bytes, Ordering ordering) {
  copy({from, to, {bytes, 1, 1}}, ordering);
}

}  // namespace

cudaMemcpy3DParms as_runtime_copy(const CUDA_MEMCPY3D& copy) { return translate(describe(copy)); }

#define LINEAR_COPY(name, To, From, kind)                                                                    \
  void api::name(To to, From from, size_t bytes) { copy((void*)to, (const void*)from, bytes, kind, now()); } \
  void api::name##Async(To to, From from, size_t bytes, CUstream stream) {                                   \
    copy((void*)to, (const void*)from, bytes, kind, later(stream));                                          \
  }

LINEAR_COPY(cuMemcpy, CUdeviceptr, CUdeviceptr, cudaMemcpyDefault)
LINEAR_COPY(cuMemcpyHtoD, CUdeviceptr, const void*, cudaMemcpyHostToDevice)
LINEAR_COPY(cuMemcpyDtoH, void*, CUdeviceptr, cudaMemcpyDeviceToHost)
LINEAR_COPY(cuMemcpyDtoD, CUdeviceptr, CUdeviceptr, cudaMemcpyDeviceToDevice)

void api::cuMemcpyPeer(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source, size_t bytes) {
  api::cudaMemcpyPeer(as_pointer(to), context_named(target).ordinal, as_pointer(from),
                      context_named(source).ordinal, bytes);
}

void api::cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source,
                            size_t bytes, CUstream stream) {
  api::cudaMemcpyPeerAsync(as_pointer(to), context_named(target).ordinal, as_pointer(from),
                           context_named(source).ordinal, bytes, usable(stream));
}

void api::cuMemcpy2D(const CUDA_MEMCPY2D* c) { copy(describe(required(c)), now()); }
void api::cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* c) { api::cuMemcpy2D(c); }
void api::cuMemcpy2DAsync(const CUDA_MEMCPY2D* c, CUstream stream) {
  copy(describe(required(c)), later(stream));
}
void api::cuMemcpy3D(const CUDA_MEMCPY3D* c) { copy(describe(required(c)), now()); }
void api::cuMemcpy3DAsync(const CUDA_MEMCPY3D* c, CUstream stream) {
  copy(describe(required(c)), later(stream));
}

// The blocking form is ordered with the work of both devices.
void api::cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* c) {
  for (CUcontext side : {required(c).srcContext, c->dstContext}) context_named(side).synchronize();
  copy(describe(*c), now());
  api::cudaStreamSynchronize(nullptr);
}

void api::cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* c, CUstream stream) {
  for (CUcontext side : {required(c).srcContext, c->dstContext}) context_named(side);
  copy(describe(*c), later(stream));
}

void api::cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  copy(run_in(to, offset), run_in(from), bytes, now());
}
void api::cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  copy(run_in(to), run_in(from, offset), bytes, now());
}
void api::cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  copy(run_in(to, offset), run_in(from), bytes, now());
}
void api::cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  copy(run_in(to), run_in(from, offset), bytes, now());
}
void api::cuMemcpyAtoA(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes) {
  copy(run_in(to, to_offset), run_in(from, from_offset), bytes, now());
}
void api::cuMemcpyHtoAAsync(CUarray to, size_t offset, const void* from, size_t bytes, CUstream stream) {
  copy(run_in(to, offset), run_in(from), bytes, later(stream));
}
void api::cuMemcpyAtoHAsync(void* to, CUarray from, size_t offset, size_t bytes, CUstream stream) {
  copy(run_in(to), run_in(from, offset), bytes, later(stream));
}

#define FILLS(bits, Element)                                                                              \
  void api::cuMemsetD##bits(CUdeviceptr to, Element value, size_t count) {                                \
    api::cuMemsetD2D##bits(to, count * sizeof value, value, count, 1);                                    \
  }                                                                                                       \
  void api::cuMemsetD##bits##Async(CUdeviceptr to, Element value, size_t count, CUstream stream) {        \
    api::cuMemsetD2D##bits##Async(to, count * sizeof value, value, count, 1, stream);                     \
  }                                                                                                       \
  void api::cuMemsetD2D##bits(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height) { \
    fill_elements({as_pointer(to), pitch, sizeof value, width, height}, value, now());                    \
  }                                                                                                       \
  void api::cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, Element value, size_t width,           \
                                     size_t height, CUstream stream) {                                    \
    fill_elements({as_pointer(to), pitch, sizeof value, width, height}, value, later(stream));            \
  }

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)

}  // namespace heddle
