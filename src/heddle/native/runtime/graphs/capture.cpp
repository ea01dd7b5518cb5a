// Stream capture. The rules are those of "Creating a Graph Using Stream Capture" in the CUDA Programming
// Guide.
#include "graphs/capture.h"

#include "entry_points.h"
#include "graphs/memory.h"

namespace heddle {

std::atomic<unsigned> captures_in_progress{0};

namespace {

struct Capture;

// Stands in for one stream of a capture.
class CapturingStream final : public Recorder {
 public:
  CapturingStream(Context& context, std::weak_ptr<Capture> capture)
      : Recorder(context), capture_(std::move(capture)) {}

  void add(std::shared_ptr<Work>) override;
  [[noreturn]] void refuse() override;

  // These need graph_mutex().
  Capture& capture();
  Capture& valid_capture();
  void append(SharedWork);
  void follow(const Nodes&);

  Nodes tail;  // what the next node will depend on
  std::vector<cudaGraphNode_t> shown_tail;

 private:
  const std::weak_ptr<Capture> capture_;
};

CapturingStream& capturing(StreamObject& stand_in) { return static_cast<CapturingStream&>(*stand_in.stream); }

struct Capture : std::enable_shared_from_this<Capture> {
  Capture(cudaStreamCaptureMode mode, Graph* given)
      : mode(mode), own_graph(given ? nullptr : new Graph), graph(given ? *given : *own_graph) {
    for (Graph* outer = &graph; outer; outer = outer->parent) outer->captures++;
  }
  ~Capture() {
    for (Graph* outer = &graph; outer; outer = outer->parent) outer->captures--;
  }

  CapturingStream& join(const std::shared_ptr<StreamObject>& stream) {
    Context& context = stream->context;
    std::shared_ptr<StreamObject> stand_in(
        new StreamObject{context, std::make_unique<CapturingStream>(context, weak_from_this()), stream->kind,
                         stream->priority, true});
    members.push_back({stream, stand_in});
    return capturing(*stand_in);
  }

  bool is_on_this_thread() const { return pthread_equal(thread, pthread_self()); }

  [[noreturn]] void invalidate(cudaError_t code) {
    is_valid = false;
    fail(code);
  }

  // Whether every stream's work comes before the end of the stream that began the capture.
  bool is_joined() const {
    const auto joined = with_ancestors(capturing(*members[0].stand_in).tail);
    for (const Member& member : members) {
      for (const Node* node : capturing(*member.stand_in).tail) {
        if (!joined.count(node)) return false;
      }
    }
    return true;
  }

  struct Member {
    std::shared_ptr<StreamObject> stream, stand_in;
  };

  const uint64_t id = StreamObject::next_id();
  const cudaStreamCaptureMode mode;
  const pthread_t thread = pthread_self();
  std::unique_ptr<Graph> own_graph;  // null if the program gave one
  Graph& graph;
  std::vector<Member> members;  // the first began it
  bool is_valid = true;
};

auto& captures() { return immortal<std::vector<std::shared_ptr<Capture>>>(); }
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

Capture& CapturingStream::capture() {
  const auto capture = capture_.lock();
  require(capture != nullptr, cudaErrorIllegalState);  // Another thread has just ended it.
  return *capture;
}

Capture& CapturingStream::valid_capture() {
  require(capture().is_valid, cudaErrorStreamCaptureInvalidated);
  return capture();
}

void CapturingStream::append(SharedWork work) { tail = {&valid_capture().graph.add(std::move(work), tail)}; }

void CapturingStream::add(std::shared_ptr<Work> work) {
  Lock lock(graph_mutex());
  append(std::move(work));
}

void CapturingStream::refuse() {
  Lock lock(graph_mutex());
  capture().invalidate(cudaErrorStreamCaptureUnsupported);
}

void CapturingStream::follow(const Nodes& nodes) {
  const std::set<Node*> known(tail.begin(), tail.end());
  for (Node* node : nodes) {
    if (!known.count(node)) tail.push_back(node);
  }
}

std::shared_ptr<StreamObject> stand_in_for(const StreamObject& stream) {
  for (const auto& capture : captures()) {
    for (const Capture::Member& member : capture->members) {
      if (member.stream.get() == &stream) return member.stand_in;
    }
  }
  return nullptr;
}

template <class Test>
bool has_stream(const Capture& capture, Test test) {
  for (const Capture::Member& member : capture.members) {
    if (test(*member.stream)) return true;
  }
  return false;
}

bool uses(const Capture& capture, const Context& context) {
  return has_stream(capture, [&](const StreamObject& stream) { return &stream.context == &context; });
}

bool holds_up(const Capture& capture, const StreamObject& waiter) {
  return waiter.kind == StreamKind::legacy && has_stream(capture, [&](const StreamObject& stream) {
           return &stream.context == &waiter.context && stream.kind == StreamKind::blocking;
         });
}

// Fails if any capture meets the test, and invalidates those that do.
template <class Test>
void refuse_if_any(cudaError_t code, Test test) {
  bool found = false;
  for (const auto& capture : captures()) {
    if (!test(*capture)) continue;
    capture->is_valid = false;
    found = true;
  }
  require(!found, code);
}

template <class Test>
void end_captures(Test test) {
  for (auto capture = captures().begin(); capture != captures().end();) {
    capture = test(**capture) ? captures().erase(capture) : capture + 1;
  }
  captures_in_progress = captures().size();
}

void begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode, const cudaGraph_t* graph,
                   const cudaGraphNode_t* dependencies, size_t count) {
  require(unsigned(mode) <= cudaStreamCaptureModeRelaxed);
  const auto stream = find_real_stream(handle);
  require(stream->kind != StreamKind::legacy, cudaErrorStreamCaptureUnsupported);
  Lock lock(graph_mutex());
  require(!stand_in_for(*stream), cudaErrorIllegalState);
  const auto capture = std::make_shared<Capture>(mode, graph ? &find_graph(*graph) : nullptr);
  capture->join(stream).tail = capture->graph.find_nodes(dependencies, count);
  captures().push_back(capture);
  captures_in_progress = captures().size();
}

}  // namespace

struct CapturedPoint {
  std::weak_ptr<Capture> capture;
  Nodes tail;
};

std::shared_ptr<StreamObject> divert_to_capture(std::shared_ptr<StreamObject> stream) {
  Lock lock(graph_mutex());
  refuse_if_any(cudaErrorStreamCaptureImplicit,
                [&](const Capture& capture) { return holds_up(capture, *stream); });
  const auto stand_in = stand_in_for(*stream);
  return stand_in ? stand_in : stream;
}

void refuse_unsafe_call() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return;
  Lock lock(graph_mutex());
  refuse_if_any(cudaErrorStreamCaptureUnsupported, [](const Capture& capture) {
    if (capture.is_on_this_thread()) return capture.mode != cudaStreamCaptureModeRelaxed;
    return capture.mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
  });
}

void require_not_capturing(StreamObject& stream) {
  if (stream.records) capturing(stream).refuse();
}

void require_no_capture(const Context& context) {
  if (!captures_in_progress) return;
  Lock lock(graph_mutex());
  refuse_if_any(cudaErrorStreamCaptureUnsupported,
                [&](const Capture& capture) { return uses(capture, context); });
}

void refuse_captured_event(EventObject& event, bool invalidate) {
  Lock lock(graph_mutex());
  const auto capture = event.point->capture.lock();
  require(capture != nullptr);
  if (invalidate) capture->is_valid = false;
  fail(cudaErrorCapturedEvent);
}

void invalidate_capture(StreamObject& stream) {
  Lock lock(graph_mutex());
  capturing(stream).capture().is_valid = false;
}

void capture_host_function(StreamObject& stream, cudaHostFn_t function, void* data) {
  capturing(stream).add(std::make_shared<HostWork>(cudaHostNodeParams{function, data}));
}

void capture_event_record(StreamObject& stand_in, cudaEvent_t handle, bool external) {
  CapturingStream& stream = capturing(stand_in);
  if (external) return stream.add(std::make_shared<EventWork>(cudaGraphNodeTypeEventRecord, handle));
  const auto event = find_event(handle);
  Lock lock(graph_mutex());
  event->point.reset(new CapturedPoint{stream.valid_capture().weak_from_this(), stream.tail});
  event->recorded = EventObject::Recorded::in_capture;
}

void capture_event_wait(const std::shared_ptr<StreamObject>& stream, cudaEvent_t handle, bool external) {
  if (external)
    return capturing(*stream).add(std::make_shared<EventWork>(cudaGraphNodeTypeWaitEvent, handle));
  const auto event = find_event(handle);
  Lock lock(graph_mutex());
  Capture* const own = stream->records ? &capturing(*stream).valid_capture() : nullptr;
  if (event->recorded != EventObject::Recorded::in_capture) {
    if (own && event->recorded == EventObject::Recorded::on_device)
      own->invalidate(cudaErrorStreamCaptureIsolation);
    return;
  }
  const auto source = event->point->capture.lock();
  require(source != nullptr);
  require(source->is_valid, cudaErrorStreamCaptureInvalidated);
  if (stream->kind == StreamKind::legacy) source->invalidate(cudaErrorStreamCaptureImplicit);
  if (own && own != source.get()) {
    own->is_valid = false;
    source->invalidate(cudaErrorStreamCaptureMerge);
  }
  (own ? capturing(*stream) : source->join(stream)).follow(event->point->tail);
}

void* capture_allocation(StreamObject& stand_in, Context& owner, size_t bytes) {
  CapturingStream& stream = capturing(stand_in);
  Lock lock(graph_mutex());
  const auto work = allocation_work(stream.valid_capture().graph, stream.tail, owner, bytes);
  stream.append(work);
  return work->memory->block.begin;
}

void capture_free(StreamObject& stand_in, void* address) {
  CapturingStream& stream = capturing(stand_in);
  Lock lock(graph_mutex());
  stream.append(free_work(stream.valid_capture().graph, address));
}

void abandon_capture(const StreamObject& stream) {
  Lock lock(graph_mutex());
  end_captures([&](const Capture& capture) { return capture.members[0].stream.get() == &stream; });
}

void abandon_captures(const Context& context) {
  Lock lock(graph_mutex());
  end_captures([&](const Capture& capture) {
    const Graph* outermost = &capture.graph;
    while (outermost->parent) outermost = outermost->parent;
    return uses(capture, context) ||
           outermost->any_work([&](const Work& work) { return work.context == &context; });
  });
}

void api::cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  begin_capture(stream, mode, nullptr, nullptr, 0);
}

// Edge data can only let a node start early, and an ordinary edge is always a correct stand-in for that.
void api::cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                        const cudaGraphNode_t* dependencies, const cudaGraphEdgeData*,
                                        size_t count, cudaStreamCaptureMode mode) {
  begin_capture(stream, mode, &graph, dependencies, count);
}

void api::cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  if (graph) *graph = nullptr;
  const auto stream = find_real_stream(handle);
  Lock lock(graph_mutex());
  const auto stand_in = stand_in_for(*stream);
  require(stand_in != nullptr, cudaErrorIllegalState);
  const auto capture = capturing(*stand_in).capture().shared_from_this();
  if (capture->members[0].stream != stream) capture->invalidate(cudaErrorStreamCaptureUnmatched);
  end_captures([&](const Capture& other) { return &other == capture.get(); });
  require(capture->mode == cudaStreamCaptureModeRelaxed || capture->is_on_this_thread(),
          cudaErrorStreamCaptureWrongThread);
  require(capture->is_valid, cudaErrorStreamCaptureInvalidated);
  require(capture->is_joined(), cudaErrorStreamCaptureUnjoined);
  if (!graph) return;
  *graph = capture->own_graph ? hand_over(std::move(capture->own_graph)) : capture->graph.handle;
}

void api::cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  api::cudaStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr);
}

void api::cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                   unsigned long long* id, cudaGraph_t* graph,
                                   const cudaGraphNode_t** dependencies, size_t* count) {
  required(status) = cudaStreamCaptureStatusNone;
  const auto stream = find_real_stream(handle);
  Lock lock(graph_mutex());
  for (const auto& capture : captures())
    require(!holds_up(*capture, *stream), cudaErrorStreamCaptureImplicit);
  const auto stand_in = stand_in_for(*stream);
  if (!stand_in) return;
  CapturingStream& member = capturing(*stand_in);
  const Capture& capture = member.capture();
  *status = capture.is_valid ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusInvalidated;
  member.shown_tail.clear();
  for (const Node* node : member.tail) member.shown_tail.push_back(node->handle);
  if (id) *id = capture.id;
  if (graph) *graph = capture.graph.handle;
  if (dependencies) *dependencies = member.shown_tail.data();
  if (count) *count = member.shown_tail.size();
}

void api::cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                              size_t count, unsigned flags) {
  require(flags <= cudaStreamSetCaptureDependencies);
  const auto stand_in = find_stream(handle);
  require(stand_in->records, cudaErrorIllegalState);
  CapturingStream& stream = capturing(*stand_in);
  Lock lock(graph_mutex());
  const Nodes nodes = stream.valid_capture().graph.find_nodes(dependencies, count);
  if (flags == cudaStreamSetCaptureDependencies) stream.tail.clear();
  stream.follow(nodes);
}

void api::cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  require(unsigned(required(mode)) <= cudaStreamCaptureModeRelaxed);
  std::swap(*mode, thread_mode);
}

}  // namespace heddle
