// Streams, the default streams, and host functions.
#include "api/streams.h"

#include "api/handles.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "pools/pools.h"

namespace heddle {
namespace {

auto& streams() { return immortal<HandleTable<cudaStream_t, StreamObject>>(); }

cudaStream_t create_stream(StreamKind kind, int priority) {
  Context& context = active_context();
  const Device::Priorities range = context.device.stream_priorities();
  if (priority > range.least) priority = range.least;
  if (priority < range.greatest) priority = range.greatest;
  return streams().add(std::shared_ptr<StreamObject>(
      new StreamObject{context, context.create_stream(kind, priority), kind, priority}));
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

thread_local bool null_is_per_thread = false;
Mutex hints_mutex;

// For the calls that ask about a stream's progress. A stand-in refuses them itself.
std::shared_ptr<StreamObject> find_watched_stream(cudaStream_t handle) {
  auto stream = find_stream(handle);
  if (!stream->records) require_capture_allows_call();
  return stream;
}

}  // namespace

uint64_t StreamObject::next_id() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

PerThreadDefault::PerThreadDefault() : was_per_thread_(null_is_per_thread) { null_is_per_thread = true; }
PerThreadDefault::~PerThreadDefault() { null_is_per_thread = was_per_thread_; }
cudaStream_t PerThreadDefault::resolve(cudaStream_t handle) {
  return !handle && null_is_per_thread ? cudaStreamPerThread : handle;
}

cudaStream_t add_stream(std::shared_ptr<StreamObject> stream) { return streams().add(std::move(stream)); }

TemporaryStream::TemporaryStream(std::shared_ptr<StreamObject> stream)
    : handle(streams().add(std::move(stream))) {}
TemporaryStream::~TemporaryStream() { streams().remove(handle); }

std::shared_ptr<StreamObject> find_real_stream(cudaStream_t handle) {
  handle = PerThreadDefault::resolve(handle);
  if (!handle || handle == cudaStreamLegacy) return immortal<DefaultStreams>().current(StreamKind::legacy);
  if (handle == cudaStreamPerThread) return per_thread_streams().current(StreamKind::blocking);
  return streams().find(handle);
}

std::shared_ptr<StreamObject> find_stream(cudaStream_t handle) {
  return captures_in_progress ? divert_to_capture(find_real_stream(handle)) : find_real_stream(handle);
}

std::shared_ptr<Event> end_of(StreamObject& stream) {
  std::shared_ptr<Event> event = stream.context.device.create_event(cudaEventDisableTiming);
  stream.stream->record(*event);
  return event;
}

bool all_streams_are_done(Context& context) {
  return !streams().any([&](StreamObject& stream) {
    return &stream.context.device == &context.device && !stream.records && !stream.is_borrowed &&
           !stream.stream->done();
  });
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
  if (captures_in_progress) abandon_capture(*streams().find(stream));
  require(streams().remove(stream), cudaErrorInvalidResourceHandle);
}

void api::cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  required(flags) =
      find_real_stream(stream)->kind == StreamKind::non_blocking ? cudaStreamNonBlocking : cudaStreamDefault;
}
void api::cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  required(priority) = find_real_stream(stream)->priority;
}
void api::cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  required(id) = find_real_stream(stream)->id;
}
void api::cudaStreamGetDevice(cudaStream_t stream, int* device) {
  required(device) = find_real_stream(stream)->context.ordinal;
}

void api::cudaStreamGetAttribute(cudaStream_t handle, cudaLaunchAttributeID id,
                                 cudaLaunchAttributeValue* value) {
  const auto stream = find_real_stream(handle);
  Lock lock(hints_mutex);
  required(value) = stream->hints.get(id);
  if (id == cudaLaunchAttributePriority) value->priority = stream->priority;
}

void api::cudaStreamSetAttribute(cudaStream_t handle, cudaLaunchAttributeID id,
                                 const cudaLaunchAttributeValue* value) {
  const auto stream = find_real_stream(handle);
  Lock lock(hints_mutex);
  stream->hints.set(id, required(value));
}

void api::cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  const auto target = find_real_stream(to), source = find_real_stream(from);
  require(&target->context == &source->context);
  Lock lock(hints_mutex);
  target->hints = source->hints;
}

void api::cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  const Device::Priorities range = active_context().device.stream_priorities();
  if (least) *least = range.least;
  if (greatest) *greatest = range.greatest;
}

cudaError_t api::cudaStreamQuery(cudaStream_t stream) {
  return find_watched_stream(stream)->stream->done() ? cudaSuccess : cudaErrorNotReady;
}

void api::cudaStreamSynchronize(cudaStream_t handle) {
  const auto stream = find_watched_stream(handle);
  stream->stream->synchronize();
  shrink_pools(stream->context);
}

void api::cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  require(function);
  const auto stream = find_stream(handle);
  if (stream->records) return capture_host_function(*stream, function, data);
  call_in_stream(*stream->stream, [=](cudaError_t status) {
    if (status == cudaSuccess) function(data);
  });
}

void api::cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                unsigned flags) {
  require(callback && flags == 0);
  call_in_stream(*find_stream(stream)->stream, [=](cudaError_t status) { callback(stream, status, data); });
}

}  // namespace heddle
