// Streams, the default streams, and host functions.
#include "api/streams.h"

#include "api/handles.h"
#include "entry_points.h"

namespace heddle {
namespace {

auto& streams() { return immortal<HandleTable<cudaStream_t, StreamObject>>(); }

cudaStream_t create_stream(StreamKind kind, int priority) {
  Context& context = active_context();
  const Device::Priorities range = context.device.stream_priorities();
  if (priority > range.least) priority = range.least;
  if (priority < range.greatest) priority = range.greatest;
  const unsigned flags = kind == StreamKind::non_blocking ? cudaStreamNonBlocking : cudaStreamDefault;
  return streams().add(std::shared_ptr<StreamObject>(
      new StreamObject{context, context.device.create_stream(kind, priority), flags, priority}));
}

// One stream on each device, made on first use, and again after a reset.
class DefaultStreams {
 public:
  ~DefaultStreams() {
    for (cudaStream_t handle : handles_) streams().remove(handle);
  }

  std::shared_ptr<StreamObject> current(StreamKind kind) {
    const size_t ordinal = current_context().ordinal;
    Lock lock(mutex_);
    if (handles_.size() <= ordinal) handles_.resize(ordinal + 1);
    if (auto stream = streams().find_or_null(handles_[ordinal])) return stream;
    return streams().find(handles_[ordinal] = create_stream(kind, 0));
  }

 private:
  Mutex mutex_;
  std::vector<cudaStream_t> handles_;
};

// Not a thread_local object: the main thread's would be destroyed before the global destructors that may use
// it.
DefaultStreams& per_thread_streams() {
  static const pthread_key_t key = [] {
    pthread_key_t created;
    require(!pthread_key_create(&created, [](void* own) { delete static_cast<DefaultStreams*>(own); }),
            cudaErrorOperatingSystem);
    return created;
  }();
  if (!pthread_getspecific(key)) pthread_setspecific(key, new DefaultStreams);
  return *static_cast<DefaultStreams*>(pthread_getspecific(key));
}

template <class Function>
void call_in_stream(cudaStream_t stream, Function function) {
  auto closure = std::make_unique<Function>(function);
  find_stream(stream)->stream->call({[](void* data, cudaError_t status) {
                                       (*std::unique_ptr<Function>(static_cast<Function*>(data)))(status);
                                     },
                                     closure.get()});
  closure.release();
}

}  // namespace

std::shared_ptr<StreamObject> find_stream(cudaStream_t handle) {
  if (!handle || handle == cudaStreamLegacy) return immortal<DefaultStreams>().current(StreamKind::legacy);
  if (handle == cudaStreamPerThread) return per_thread_streams().current(StreamKind::blocking);
  return streams().find(handle);
}

void destroy_streams(Context& context) { streams().remove_all(context); }

void api::cudaStreamCreate(cudaStream_t* stream) {
  api::cudaStreamCreateWithPriority(stream, cudaStreamDefault, 0);
}
void api::cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  api::cudaStreamCreateWithPriority(stream, flags, 0);
}

void api::cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  require(stream && flags <= cudaStreamNonBlocking);
  *stream = create_stream(flags == cudaStreamNonBlocking ? StreamKind::non_blocking : StreamKind::blocking,
                          priority);
}

void api::cudaStreamDestroy(cudaStream_t stream) {
  require(streams().remove(stream), cudaErrorInvalidResourceHandle);
}

void api::cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  required(flags) = find_stream(stream)->flags;
}
void api::cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  required(priority) = find_stream(stream)->priority;
}

void api::cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  const Device::Priorities range = active_context().device.stream_priorities();
  if (least) *least = range.least;
  if (greatest) *greatest = range.greatest;
}

cudaError_t api::cudaStreamQuery(cudaStream_t stream) {
  return find_stream(stream)->stream->done() ? cudaSuccess : cudaErrorNotReady;
}
void api::cudaStreamSynchronize(cudaStream_t stream) { find_stream(stream)->stream->synchronize(); }

void api::cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  require(function);
  call_in_stream(stream, [=](cudaError_t status) {
    if (status == cudaSuccess) function(data);
  });
}

void api::cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                unsigned flags) {
  require(callback && flags == 0);
  call_in_stream(stream, [=](cudaError_t status) { callback(stream, status, data); });
}

}  // namespace heddle
