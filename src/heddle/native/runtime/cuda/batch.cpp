// The graph is built node by node. The driver's own capture would be spoilt by another thread that
// synchronised the card meanwhile.
#include "cuda/batch.h"

#include "cuda/copies.h"

namespace heddle::cuda {
namespace {

// A stream that adds its work to a graph, after the nodes in `tail`.
class GraphBuilder final : public Stream {
 public:
  explicit GraphBuilder(PrimaryContext& context) : context_(context) {
    check(context_->cuGraphCreate(&graph, 0));
  }
  ~GraphBuilder() override { context_.quietly().cuGraphDestroy(graph); }

  NodeHandle add(const Command* command, std::vector<NodeHandle> after) {
    tail_ = std::move(after);
    last_ = nullptr;
    if (command) command->submit(*this);
    if (!last_) append(context_->cuGraphAddEmptyNode);
    return last_;
  }

  void launch(const Launch& launch) override {
    const dim3 grid = launch.grid, block = launch.block;
    const KernelNode node = {function_of(launch.kernel),
                             {grid.x, grid.y, grid.z},
                             {block.x, block.y, block.z},
                             unsigned(launch.dynamic_shared_bytes),
                             launch.arguments,
                             nullptr};
    append(context_->cuGraphAddKernelNode, &node);
    cudaLaunchAttributeValue value = {};
    if (launch.cluster.x) {
      value.clusterDim = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
      check(context_->cuGraphKernelNodeSetAttribute(last_, cudaLaunchAttributeClusterDimension, &value));
    }
    if (!launch.cooperative) return;
    value.cooperative = 1;
    check(context_->cuGraphKernelNodeSetAttribute(last_, cudaLaunchAttributeCooperative, &value));
  }

  void copy(const Copy& copy) override {
    const Copy3D node = describe(copy);
    append(context_->cuGraphAddMemcpyNode, &node, context_.handle());
  }

  void fill(const Region& region, const Box& box, Pattern pattern) override {
    for (size_t z = 0; z < box.depth; z++) {
      const cudaMemsetParams node = {region.begin + z * region.slice_pitch,
                                     box.height > 1 ? region.row_pitch : 0,
                                     pattern.value,
                                     pattern.bytes,
                                     box.width / pattern.bytes,
                                     box.height};
      append(context_->cuGraphAddMemsetNode, &node, context_.handle());
    }
  }

  void call(HostCall) override { fail(cudaErrorNotSupported); }
  void record(Event&) override { fail(cudaErrorNotSupported); }
  void wait(Event&) override { fail(cudaErrorNotSupported); }
  void write_value(const StreamValue&) override { fail(cudaErrorNotSupported); }
  void wait_for_value(const StreamValue&, ValueTest) override { fail(cudaErrorNotSupported); }
  bool done() override { fail(cudaErrorNotSupported); }
  void synchronize() override { fail(cudaErrorNotSupported); }

  GraphHandle graph;

 private:
  template <class Add, class... Parameters>
  void append(Add add_node, Parameters... arguments) {
    check(add_node(&last_, graph, tail_.empty() ? nullptr : tail_.data(), tail_.size(), arguments...));
    tail_ = {last_};
  }

  PrimaryContext& context_;
  std::vector<NodeHandle> tail_;
  NodeHandle last_ = nullptr;
};

}  // namespace

CudaBatch::~CudaBatch() {
  if (executable_) context_.quietly().cuGraphExecDestroy(executable_);
}

void CudaBatch::define(const std::vector<Item>& items) {
  GraphBuilder builder(context_);
  std::vector<NodeHandle> nodes;
  for (const Item& item : items) {
    std::vector<NodeHandle> after;
    for (size_t earlier : item.after) after.push_back(nodes[earlier]);
    nodes.push_back(builder.add(item.command, std::move(after)));
  }

  // An update costs far less than a new executable, but the driver allows only some changes.
  NodeHandle culprit;
  int outcome;
  if (executable_ &&
      context_->cuGraphExecUpdate(executable_, builder.graph, &culprit, &outcome) == cudaSuccess)
    return;
  ExecutableHandle fresh;
  check(context_->cuGraphInstantiateWithFlags(&fresh, builder.graph, 0));
  if (executable_) driver.cuGraphExecDestroy(executable_);
  executable_ = fresh;
}

}  // namespace heddle::cuda
