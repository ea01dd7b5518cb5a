// Nodes made by hand, and their parameters. Each kind has one function that turns parameters into Work, which
// serves to add a node, to change it, and to change it in an executable graph.
#include "api/copies.h"
#include "api/kernels.h"
#include "entry_points.h"
#include "graphs/executable.h"
#include "graphs/memory.h"
#include "pools/pools.h"

namespace heddle {
namespace {

// The work that call(stream) would give a stream.
template <class Call>
std::shared_ptr<Work> record(Call call) {
  struct OneNode final : Recorder {
    using Recorder::Recorder;
    void add(std::shared_ptr<Work> recorded) override { work = std::move(recorded); }
    std::shared_ptr<Work> work;
  };
  Context& context = active_context();
  auto* recorder = new OneNode(context);
  const TemporaryStream stream(std::shared_ptr<StreamObject>(
      new StreamObject{context, std::unique_ptr<Stream>(recorder), StreamKind::non_blocking, 0, true}));
  call(stream.handle);
  require(recorder->work != nullptr);  // A node cannot copy or fill nothing.
  return recorder->work;
}

SharedWork kernel_work(const cudaKernelNodeParams* parameters) {
  const cudaKernelNodeParams& p = required(parameters);
  Context& context = active_context();
  const LoadedKernel& kernel = find_kernel(context, p.func);
  std::vector<void*> unpacked;
  if (p.extra) {
    require(!p.kernelParams);
    unpacked = unpack_arguments(kernel.info, p.extra);
  }
  return std::make_shared<KernelWork>(
      context, checked_launch(context, kernel, {p.gridDim, p.blockDim, p.sharedMemBytes},
                              p.extra ? unpacked.data() : p.kernelParams));
}

SharedWork copy_work(const cudaMemcpy3DParms* parameters) {
  const auto work = record([&](cudaStream_t stream) { api::cudaMemcpy3DAsync(parameters, stream); });
  static_cast<CopyWork&>(*work).parameters = std::make_unique<cudaMemcpy3DParms>(*parameters);
  return work;
}

// For the copies that take their stream last.
template <auto copy, class... Parameters>
SharedWork linear_copy_work(Parameters... arguments) {
  return record([&](cudaStream_t stream) { copy(arguments..., stream); });
}

SharedWork fill_work(const cudaMemsetParams* parameters) {
  const cudaMemsetParams& p = required(parameters);
  return record([&](cudaStream_t stream) {
    fill_elements({p.dst, p.pitch, p.elementSize, p.width, p.height}, p.value, in(stream));
  });
}

SharedWork host_work(const cudaHostNodeParams* parameters) {
  return std::make_shared<HostWork>(required(parameters));
}
SharedWork record_work(cudaEvent_t event) {
  return std::make_shared<EventWork>(cudaGraphNodeTypeEventRecord, event);
}
SharedWork wait_work(cudaEvent_t event) {
  return std::make_shared<EventWork>(cudaGraphNodeTypeWaitEvent, event);
}

// The kinds whose work does not depend on the graph.
SharedWork plain_work(const cudaGraphNodeParams& p) {
  switch (p.type) {
    case cudaGraphNodeTypeKernel:
      return kernel_work(&p.kernel);
    case cudaGraphNodeTypeMemcpy:
      return copy_work(&p.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return fill_work(&p.memset);
    case cudaGraphNodeTypeHost:
      return host_work(&p.host);
    case cudaGraphNodeTypeEventRecord:
      return record_work(p.eventRecord.event);
    case cudaGraphNodeTypeWaitEvent:
      return wait_work(p.eventWait.event);
    case cudaGraphNodeTypeEmpty:
      return std::make_shared<Work>(cudaGraphNodeTypeEmpty);
    default:
      fail(cudaErrorInvalidValue);
  }
}

// Where a new node goes. Holds graph_mutex().
class Place {
  const Lock lock_{graph_mutex()};
  cudaGraphNode_t& result_;

 public:
  Place(cudaGraphNode_t* result, cudaGraph_t handle, const cudaGraphNode_t* handles, size_t count)
      : result_(required(result)),
        graph(find_graph(handle)),
        dependencies(graph.find_nodes(handles, count)) {}

  Node& add(SharedWork work) {
    Node& node = graph.add(std::move(work), dependencies);
    result_ = node.handle;
    return node;
  }

  Graph& graph;
  const Nodes dependencies;
};

void set_work(cudaGraphNode_t handle, SharedWork work) {
  Lock lock(graph_mutex());
  Node& node = find_node(handle);
  require(node.work->type == work->type);
  node.work = in_place_of(*node.work, std::move(work));
}

SharedWork work_of(cudaGraphNode_t node) {
  Lock lock(graph_mutex());
  return find_node(node).work;
}

// A handle serves one node, of the graph that it was made for or of one inside that.
std::shared_ptr<Switch> find_condition(const Graph* graph, cudaGraphConditionalHandle handle) {
  for (; graph; graph = graph->parent) {
    for (const auto& condition : graph->conditions) {
      if (condition->handle() == handle && !condition->is_taken) return condition;
    }
  }
  fail(cudaErrorInvalidValue);
}

void add_conditional(Place&& place, cudaConditionalNodeParams& p) {
  const unsigned most_bodies[] = {2, 1, UINT_MAX};
  require(unsigned(p.type) <= cudaGraphCondTypeSwitch && p.size && p.size <= most_bodies[p.type]);
  const auto condition = find_condition(&place.graph, p.handle);
  Node& node = place.add(std::make_shared<ConditionalWork>(condition, p.type));
  condition->is_taken = true;
  while (node.bodies.size() < p.size) node.add_body(std::make_unique<Graph>());
  p.phGraph_out = node.body_handles.data();
}

cudaPitchedPtr as_pitched(const Region& region, const Box& box) {
  return {region.begin, region.row_pitch, box.width, region.slice_pitch / region.row_pitch};
}

cudaMemcpyKind direction(const Copy& copy) {
  auto is_on_device = [](const Region& region) {
    const OwnedAllocation memory = find_any_allocation(region.begin);
    return memory && (memory.kind == MemoryKind::device || memory.kind == MemoryKind::managed);
  };
  return cudaMemcpyKind(2 * is_on_device(copy.from) + is_on_device(copy.to));
}

}  // namespace

#define UNPARENTHESISED(...) __VA_ARGS__
#define NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count
#define PLACE Place(node, graph, dependencies, count)

// The work is made before graph_mutex() is taken, since making it uses the rest of the API.
#define NODE_CALLS(add_call, set_call, executable_call, parameters, make)                                   \
  void api::add_call(NEW_NODE, UNPARENTHESISED parameters) {                                                \
    const SharedWork work = make;                                                                           \
    PLACE.add(work);                                                                                        \
  }                                                                                                         \
  void api::set_call(cudaGraphNode_t node, UNPARENTHESISED parameters) { set_work(node, make); }            \
  void api::executable_call(cudaGraphExec_t executable, cudaGraphNode_t node, UNPARENTHESISED parameters) { \
    replace_work(executable, node, make);                                                                   \
  }

NODE_CALLS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
           (const cudaKernelNodeParams* p), kernel_work(p))
NODE_CALLS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
           (const cudaMemcpy3DParms* p), copy_work(p))
NODE_CALLS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D,
           (void* to, const void* from, size_t bytes, cudaMemcpyKind kind),
           linear_copy_work<api::cudaMemcpyAsync>(to, from, bytes, kind))
NODE_CALLS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
           cudaGraphExecMemcpyNodeSetParamsToSymbol,
           (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind),
           linear_copy_work<api::cudaMemcpyToSymbolAsync>(symbol, from, bytes, offset, kind))
NODE_CALLS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
           cudaGraphExecMemcpyNodeSetParamsFromSymbol,
           (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
           linear_copy_work<api::cudaMemcpyFromSymbolAsync>(to, symbol, bytes, offset, kind))
NODE_CALLS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
           (const cudaMemsetParams* p), fill_work(p))
NODE_CALLS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
           (const cudaHostNodeParams* p), host_work(p))
NODE_CALLS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent,
           cudaGraphExecEventRecordNodeSetEvent, (cudaEvent_t event), record_work(event))
NODE_CALLS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent,
           (cudaEvent_t event), wait_work(event))

void api::cudaGraphAddEmptyNode(NEW_NODE) { PLACE.add(std::make_shared<Work>(cudaGraphNodeTypeEmpty)); }

void api::cudaGraphAddChildGraphNode(NEW_NODE, cudaGraph_t child) {
  Place place = PLACE;
  auto body = find_graph(child).clone();
  place.add(std::make_shared<Work>(cudaGraphNodeTypeGraph)).add_body(std::move(body));
}

void api::cudaGraphAddMemAllocNode(NEW_NODE, cudaMemAllocNodeParams* p) {
  Context& owner = pool_context(required(p).poolProps);
  require(p->accessDescs || !p->accessDescCount);
  for (size_t i = 0; i < p->accessDescCount; i++) grant_access(owner, p->accessDescs[i]);
  Place place = PLACE;
  const auto work = allocation_work(place.graph, place.dependencies, owner, p->bytesize);
  work->accesses.assign(p->accessDescs, p->accessDescs + p->accessDescCount);
  place.add(work);
  p->dptr = work->memory->block.begin;
}

void api::cudaGraphAddMemFreeNode(NEW_NODE, void* address) {
  Place place = PLACE;
  place.add(free_work(place.graph, address));
}

void api::cudaGraphAddNode(NEW_NODE, cudaGraphNodeParams* p) {
  switch (required(p).type) {
    case cudaGraphNodeTypeGraph:
      return api::cudaGraphAddChildGraphNode(node, graph, dependencies, count, p->graph.graph);
    case cudaGraphNodeTypeMemAlloc:
      return api::cudaGraphAddMemAllocNode(node, graph, dependencies, count, &p->alloc);
    case cudaGraphNodeTypeMemFree:
      return api::cudaGraphAddMemFreeNode(node, graph, dependencies, count, p->free.dptr);
    case cudaGraphNodeTypeConditional:
      return add_conditional(PLACE, p->conditional);
    default:
      const SharedWork work = plain_work(*p);
      PLACE.add(work);
  }
}

void api::cudaGraphNodeSetParams(cudaGraphNode_t handle, cudaGraphNodeParams* p) {
  if (required(p).type != cudaGraphNodeTypeGraph) return set_work(handle, plain_work(*p));
  Lock lock(graph_mutex());
  Node& node = find_node(handle);
  require(node.work->type == cudaGraphNodeTypeGraph);
  require(!node.bodies[0]->captures, cudaErrorIllegalState);
  auto body = find_graph(p->graph.graph).clone();
  node.bodies.clear();
  node.body_handles.clear();
  node.add_body(std::move(body));
}

void api::cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                     cudaGraphNodeParams* p) {
  if (required(p).type == cudaGraphNodeTypeGraph)
    return api::cudaGraphExecChildGraphNodeSetParams(executable, node, p->graph.graph);
  replace_work(executable, node, plain_work(*p));
}

void api::cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                           unsigned default_value, unsigned flags) {
  require(handle && flags <= cudaGraphCondAssignDefault);
  Context& context = active_context();
  Lock lock(graph_mutex());
  auto& conditions = find_graph(graph).conditions;
  conditions.emplace_back(
      new Switch{GraphMemory::lease(context, sizeof(unsigned)), flags != 0, default_value});
  *handle = conditions.back()->handle();
}

// Reading parameters

void api::cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* p) {
  Lock lock(graph_mutex());
  Node& node = find_node(handle);
  const Launch& launch = node.work->as<KernelWork>().launch;
  node.shown_arguments.assign(launch.info, launch.arguments);
  required(p) = {
      const_cast<void*>(launch.handle), launch.grid, launch.block, unsigned(launch.dynamic_shared_bytes),
      node.shown_arguments.pointers(),  nullptr};
}

void api::cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* p) {
  const SharedWork held = work_of(node);
  const auto& work = held->as<CopyWork>();
  required(p) = work.parameters ? *work.parameters : cudaMemcpy3DParms{};
  if (work.parameters) return;
  const Copy& copy = work.copy;
  if (copy.from.array || copy.to.array)
    fail(cudaErrorNotSupported, "the parameters of a captured copy to or from an array cannot be read");
  p->srcPtr = as_pitched(copy.from, copy.box);
  p->dstPtr = as_pitched(copy.to, copy.box);
  p->extent = {copy.box.width, copy.box.height, copy.box.depth};
  p->kind = direction(copy);
}

void api::cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* p) {
  const SharedWork held = work_of(node);
  const auto& fill = held->as<FillWork>();
  const bool has_even_rows =
      fill.box.depth == 1 || fill.region.slice_pitch == fill.region.row_pitch * fill.box.height;
  require(has_even_rows, cudaErrorNotSupported);
  required(p) = {fill.region.begin,
                 fill.region.row_pitch,
                 fill.pattern.value,
                 fill.pattern.bytes,
                 fill.box.width / fill.pattern.bytes,
                 fill.box.height * fill.box.depth};
}

void api::cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* p) {
  required(p) = work_of(node)->as<HostWork>().call;
}

void api::cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  required(event) = work_of(node)->as<EventWork>(cudaGraphNodeTypeEventRecord).handle;
}

void api::cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  required(event) = work_of(node)->as<EventWork>(cudaGraphNodeTypeWaitEvent).handle;
}

void api::cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t handle, cudaGraph_t* child) {
  Lock lock(graph_mutex());
  const Node& node = find_node(handle);
  require(node.work->type == cudaGraphNodeTypeGraph);
  required(child) = node.body_handles[0];
}

void api::cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* p) {
  const SharedWork held = work_of(node);
  const auto& work = held->as<MemoryWork>(cudaGraphNodeTypeMemAlloc);
  required(p) = {{}, work.accesses.data(), work.accesses.size(), work.bytes, work.memory->block.begin};
  p->poolProps.allocType = cudaMemAllocationTypePinned;
  p->poolProps.location = {cudaMemLocationTypeDevice, work.context->ordinal};
}

void api::cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* address) {
  required(static_cast<void**>(address)) =
      work_of(node)->as<MemoryWork>(cudaGraphNodeTypeMemFree).memory->block.begin;
}

void api::cudaGraphKernelNodeGetAttribute(cudaGraphNode_t handle, cudaLaunchAttributeID id,
                                          cudaLaunchAttributeValue* value) {
  Lock lock(graph_mutex());
  const Node& node = find_node(handle);
  const Launch& launch = node.work->as<KernelWork>().launch;
  if (id == cudaLaunchAttributeCooperative) {
    required(value).cooperative = launch.cooperative;
  } else if (id == cudaLaunchAttributeClusterDimension) {
    required(value).clusterDim = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
  } else {
    required(value) = node.hints.get(id);
  }
}

void api::cudaGraphKernelNodeSetAttribute(cudaGraphNode_t handle, cudaLaunchAttributeID id,
                                          const cudaLaunchAttributeValue* value) {
  Lock lock(graph_mutex());
  Node& node = find_node(handle);
  const auto& work = node.work->as<KernelWork>();
  if (id == cudaLaunchAttributeCooperative) {
    node.work = with_attributes(work, required(value).cooperative, work.launch.cluster);
  } else if (id == cudaLaunchAttributeClusterDimension) {
    const auto& [x, y, z] = required(value).clusterDim;
    node.work = with_attributes(work, work.launch.cooperative, {x, y, z});
  } else {
    node.hints.set(id, required(value));
  }
}

}  // namespace heddle
