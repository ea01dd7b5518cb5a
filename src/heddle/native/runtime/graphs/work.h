// What the nodes of a graph do. Work has been checked and never changes, so graphs, their clones and
// executable graphs share it.
#pragma once

#include "api/events.h"
#include "api/streams.h"

namespace heddle {

struct Work : Command {
  explicit Work(cudaGraphNodeType type, Context* context = nullptr) : type(type), context(context) {}
  void submit(Stream&) const override {}

  // Throws unless the work is of that kind.
  template <class Kind>
  const Kind& as(cudaGraphNodeType wanted = Kind::kind) const {
    require(type == wanted);
    return static_cast<const Kind&>(*this);
  }

  const cudaGraphNodeType type;
  Context* const context;  // whose stream it needs; null if any will do
};

using SharedWork = std::shared_ptr<const Work>;

// A copy of a kernel's arguments, in the form that a launch takes.
class Arguments {
 public:
  void assign(const KernelInfo&, void* const* values);
  void** pointers() const { return const_cast<void**>(pointers_.data()); }

 private:
  std::vector<char> bytes_;
  std::vector<void*> pointers_;
};

struct KernelWork final : Work {
  static constexpr auto kind = cudaGraphNodeTypeKernel;
  KernelWork(Context&, const Launch&);
  void submit(Stream& stream) const override { stream.launch(launch); }

  Arguments arguments;
  Launch launch;
};

// The same launch, with the attributes that a node's parameters do not give.
SharedWork with_attributes(const KernelWork&, bool cooperative, dim3 cluster);
// `work`, to stand in for `old`: a launch keeps those attributes.
SharedWork in_place_of(const Work& old, SharedWork work);

struct CopyWork final : Work {
  static constexpr auto kind = cudaGraphNodeTypeMemcpy;
  // The source is read when the node runs, even if it is pageable.
  CopyWork(Context& context, const Copy& asked) : Work(kind, &context), copy(asked) {
    copy.reads_late = true;
  }
  void submit(Stream& stream) const override { stream.copy(copy); }

  Copy copy;
  std::unique_ptr<cudaMemcpy3DParms> parameters;  // if the program gave it in this form
};

struct FillWork final : Work {
  static constexpr auto kind = cudaGraphNodeTypeMemset;
  FillWork(Context& context, const Region& region, const Box& box, Pattern pattern)
      : Work(kind, &context), region(region), box(box), pattern(pattern) {}
  void submit(Stream& stream) const override { stream.fill(region, box, pattern); }

  const Region region;
  const Box box;
  const Pattern pattern;
};

struct HostWork final : Work {
  static constexpr auto kind = cudaGraphNodeTypeHost;
  explicit HostWork(const cudaHostNodeParams& call) : Work(kind), call(call) { require(call.fn); }
  void submit(Stream&) const override;

  const cudaHostNodeParams call;
};

// Records an event, or waits for it.
struct EventWork final : Work {
  EventWork(cudaGraphNodeType type, cudaEvent_t handle) : EventWork(type, handle, find_event(handle)) {}
  void submit(Stream&) const override;

  const cudaEvent_t handle;
  const std::shared_ptr<EventObject> event;

 private:
  EventWork(cudaGraphNodeType type, cudaEvent_t handle, const std::shared_ptr<EventObject>& event)
      : Work(type, &event->context), handle(handle), event(event) {}
};

// A stream that turns what it is given into Work. Any call of the API that takes a stream can so make a node,
// with all its checks.
class Recorder : public Stream {
 public:
  explicit Recorder(Context& context) : context_(context) {}

  virtual void add(std::shared_ptr<Work>) = 0;
  // For what no node can do.
  [[noreturn]] virtual void refuse() { fail(cudaErrorNotSupported); }

  void launch(const Launch&) final;
  void copy(const Copy&) final;
  void fill(const Region&, const Box&, Pattern) final;
  void call(HostCall) final { refuse(); }
  void record(Event&) final { refuse(); }
  void wait(Event&) final { refuse(); }
  void write_value(const StreamValue&) final { refuse(); }
  void wait_for_value(const StreamValue&, ValueTest) final { refuse(); }
  void prefetch(const void*, size_t, int) final { refuse(); }
  bool done() final {
    refuse();
    return false;
  }
  void synchronize() final { refuse(); }

 private:
  Context& context_;
};

}  // namespace heddle
