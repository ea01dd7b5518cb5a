// Streams and events, which are the runtime's own, and the stream operations on memory.
#include "api/streams.h"

#include "api/memory.h"
#include "driver_api/contexts.h"

namespace heddle {
namespace {

Resource as_resource(CUstream stream) { return resource<api::cudaStreamDestroy>(stream); }
Resource as_resource(CUevent event) { return resource<api::cudaEventDestroy>(event); }

void succeed(cudaError_t status) { require(status == cudaSuccess, status); }

template <class Integer>
StreamValue value_at(CUdeviceptr address, Integer value) {
  const OwnedAllocation memory = find_any_allocation(as_pointer(address));
  require(address % sizeof value == 0 && memory && memory.holds(as_pointer(address), sizeof value));
  return {as_pointer(address), sizeof value, value};
}

template <class Integer>
void write_value(CUstream stream, CUdeviceptr address, Integer value, unsigned flags) {
  const auto place = find_stream(usable(stream));
  require(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
  place->stream->write_value(value_at(address, value));
}

template <class Integer>
void wait_for_value(CUstream stream, CUdeviceptr address, Integer value, unsigned flags) {
  const auto place = find_stream(usable(stream));
  require(!(flags & CU_STREAM_WAIT_VALUE_FLUSH), cudaErrorNotSupported);
  require(flags <= CU_STREAM_WAIT_VALUE_NOR);
  place->stream->wait_for_value(value_at(address, value), ValueTest(flags));
}

}  // namespace

void api::cuStreamCreate(CUstream* stream, unsigned flags) {
  api::cuStreamCreateWithPriority(stream, flags, 0);
}

void api::cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  bound_context();
  api::cudaStreamCreateWithPriority(stream, flags, priority);
  give_to_current_context(as_resource(*stream));
}

void api::cuStreamDestroy(CUstream stream) {
  api::cudaStreamDestroy(stream);
  disown(as_resource(stream));
}

void api::cuStreamGetFlags(CUstream stream, unsigned* flags) {
  api::cudaStreamGetFlags(usable(stream), flags);
}
void api::cuStreamGetPriority(CUstream stream, int* priority) {
  api::cudaStreamGetPriority(usable(stream), priority);
}

void api::cuStreamGetId(CUstream stream, unsigned long long* id) { api::cudaStreamGetId(usable(stream), id); }

void api::cuStreamGetCtx(CUstream stream, CUcontext* context) {
  Context& device = find_real_stream(usable(stream))->context;
  required(context) = is_default(stream) ? thread_context().handle : owner_of(as_resource(stream), device);
}

void api::cuStreamGetDevice(CUstream stream, CUdevice* device) {
  required(device) = find_real_stream(usable(stream))->context.ordinal;
}

void api::cuStreamQuery(CUstream stream) { succeed(api::cudaStreamQuery(usable(stream))); }
void api::cuStreamSynchronize(CUstream stream) { api::cudaStreamSynchronize(usable(stream)); }
void api::cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  api::cudaStreamWaitEvent(usable(stream), event, flags);
}

// The two kinds of callback differ only in the name of an enumeration, with the same values.
void api::cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  api::cudaStreamAddCallback(usable(stream), reinterpret_cast<cudaStreamCallback_t>(callback), data, flags);
}

void api::cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  api::cudaLaunchHostFunc(usable(stream), function, data);
}

void api::cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  write_value(stream, address, value, flags);
}
void api::cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  write_value(stream, address, value, flags);
}
void api::cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  wait_for_value(stream, address, value, flags);
}
void api::cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  wait_for_value(stream, address, value, flags);
}

void api::cuEventCreate(CUevent* event, unsigned flags) {
  bound_context();
  api::cudaEventCreateWithFlags(event, flags);
  give_to_current_context(as_resource(*event));
}

void api::cuEventDestroy(CUevent event) {
  api::cudaEventDestroy(event);
  disown(as_resource(event));
}

void api::cuEventRecord(CUevent event, CUstream stream) { api::cudaEventRecord(event, usable(stream)); }
void api::cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  api::cudaEventRecordWithFlags(event, usable(stream), flags);
}
void api::cuEventQuery(CUevent event) { succeed(api::cudaEventQuery(event)); }
void api::cuEventSynchronize(CUevent event) { api::cudaEventSynchronize(event); }
void api::cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  succeed(api::cudaEventElapsedTime(milliseconds, start, end));
}

}  // namespace heddle
