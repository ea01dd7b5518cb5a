#include "graphs/executable.h"

#include "api/handles.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "graphs/memory.h"
#include "graphs/plan.h"

namespace heddle {
namespace {

// What a plan needs to outlive the graph that it was made from.
struct Possessions {
  explicit Possessions(const Graph& graph) { add(graph); }

  void add(const Graph& graph) {
    conditions.insert(conditions.end(), graph.conditions.begin(), graph.conditions.end());
    for (const auto& [object, count] : graph.user_objects) user_objects.push_back(object);
    for (const auto& node : graph.nodes) {
      for (const auto& body : node->bodies) add(*body);
    }
  }

  std::vector<std::shared_ptr<const Switch>> conditions;
  std::vector<std::shared_ptr<UserObject>> user_objects;
};

// What a launch does to one block of memory, first and last.
struct MemoryEffect {
  bool begins_by_allocating;
  bool leaves_allocated;
};

struct Executable {
  Executable(const Graph& graph, uint64_t flags) : flags(flags), plan(graph), possessions(graph) {
    find_memory_effects();
  }

  void find_memory_effects() {
    memory_effects.clear();
    plan.for_each([&](const Work& work) {
      const bool allocates = work.type == cudaGraphNodeTypeMemAlloc;
      if (!allocates && work.type != cudaGraphNodeTypeMemFree) return;
      GraphMemory* memory = work.as<MemoryWork>(work.type).memory.get();
      memory_effects.try_emplace(memory, MemoryEffect{allocates, false}).first->second.leaves_allocated =
          allocates;
    });
  }

  bool uses(const Context& context) const {
    bool found = last_context == &context || route.has_visited(context);
    plan.for_each([&](const Work& work) { found |= work.context == &context; });
    return found;
  }

  void launch(StreamObject& home) {
    for (const auto& [memory, effect] : memory_effects) {
      const bool frees_first = flags & cudaGraphInstantiateFlagAutoFreeOnLaunch;
      require(effect.begins_by_allocating ? frees_first || !memory->is_allocated() : memory->is_allocated());
    }
    // Launches of one executable graph never overlap.
    if (last_launch && last_stream != home.id) home.stream->wait(*last_launch);

    route.begin(home);
    for (const auto& condition : possessions.conditions) {
      if (condition->has_default)
        route.to(condition->memory->block.context)
            .fill(condition->region(), {sizeof(unsigned)}, {condition->default_value, sizeof(unsigned)});
    }
    plan.submit(route);
    Stream& stream = route.to(&home.context);
    if (!possessions.user_objects.empty())
      call_in_stream(stream, [kept = possessions.user_objects](cudaError_t) {});

    if (last_context != &home.context) last_launch = home.context.device.create_event(cudaEventDisableTiming);
    last_context = &home.context;
    last_stream = home.id;
    stream.record(*last_launch);
    for (const auto& [memory, effect] : memory_effects)
      memory->set_allocated(effect.leaves_allocated, last_launch);
    for (const auto& condition : possessions.conditions) condition->memory->set_allocated(false, last_launch);
  }

  const uint64_t flags;
  Mutex mutex;  // taken after graph_mutex()
  Plan plan;
  Possessions possessions;
  std::map<GraphMemory*, MemoryEffect> memory_effects;
  Route route;
  std::shared_ptr<Event> last_launch;
  const Context* last_context = nullptr;
  uint64_t last_stream = 0;
};

auto& executables() { return immortal<HandleTable<cudaGraphExec_t, Executable, cudaErrorInvalidValue>>(); }

template <class Change>
void change_step(cudaGraphExec_t handle, cudaGraphNode_t node, Change change) {
  const auto executable = executables().find(handle);
  Lock lock(executable->mutex);
  Plan::Step& step = executable->plan.find(node);
  change(*executable, step);
  executable->plan.changed(step);
}

void require_switchable(const Work& work) {
  require(work.type == cudaGraphNodeTypeKernel || work.type == cudaGraphNodeTypeMemcpy ||
          work.type == cudaGraphNodeTypeMemset);
}

}  // namespace

void replace_work(cudaGraphExec_t handle, cudaGraphNode_t node, SharedWork work) {
  change_step(handle, node, [&](Executable&, Plan::Step& step) {
    require(Plan::compare(*step.work, *work) == cudaGraphExecUpdateSuccess);
    step.work = in_place_of(*step.work, std::move(work));
  });
}

void destroy_executables(Context& context) {
  executables().remove_if([&](const Executable& executable) { return executable.uses(context); });
}

void api::cudaGraphInstantiate(cudaGraphExec_t* result, cudaGraph_t handle, unsigned long long flags) {
  if (flags & cudaGraphInstantiateFlagDeviceLaunch)
    fail(cudaErrorNotSupported, "graphs cannot be launched from device code");
  require(result &&
          !(flags & ~(cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority)));
  active_context();
  require_capture_allows_call();
  std::shared_ptr<Executable> executable;
  {
    Lock lock(graph_mutex());
    Graph& graph = find_graph(handle);
    require(graph.executable.expired() || !(graph.has_memory_nodes() || graph.has_conditional_nodes()),
            cudaErrorNotSupported);
    graph.executable = executable = std::make_shared<Executable>(graph, flags);
  }
  executable->plan.prepare();
  *result = executables().add(executable);
}

void api::cudaGraphInstantiateWithFlags(cudaGraphExec_t* result, cudaGraph_t graph,
                                        unsigned long long flags) {
  api::cudaGraphInstantiate(result, graph, flags);
}

void api::cudaGraphInstantiateWithParams(cudaGraphExec_t* result, cudaGraph_t graph,
                                         cudaGraphInstantiateParams* parameters) {
  required(parameters).errNode_out = nullptr;
  parameters->result_out = cudaGraphInstantiateError;
  if (parameters->flags & cudaGraphInstantiateFlagUpload) find_real_stream(parameters->uploadStream);
  api::cudaGraphInstantiate(result, graph, parameters->flags & ~uint64_t(cudaGraphInstantiateFlagUpload));
  parameters->result_out = cudaGraphInstantiateSuccess;
}

void api::cudaGraphExecDestroy(cudaGraphExec_t handle) { require(executables().remove(handle)); }

void api::cudaGraphExecGetFlags(cudaGraphExec_t handle, unsigned long long* flags) {
  required(flags) = executables().find(handle)->flags;
}

void api::cudaGraphUpload(cudaGraphExec_t handle, cudaStream_t stream) {
  const auto executable = executables().find(handle);
  find_real_stream(stream);
  Lock lock(executable->mutex);
  executable->plan.prepare();
}

void api::cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
  const auto executable = executables().find(handle);
  const auto place = find_stream(stream);
  require_not_capturing(*place);
  Lock lock(executable->mutex);
  executable->launch(*place);
}

void api::cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t source,
                              cudaGraphExecUpdateResultInfo* info) {
  required(info) = {cudaGraphExecUpdateError, nullptr, nullptr};
  const auto executable = executables().find(handle);
  Lock graphs(graph_mutex()), lock(executable->mutex);
  const Graph& graph = find_graph(source);
  const Plan plan(graph);
  *info = executable->plan.compare(plan);
  require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  executable->plan.take_work(plan);
  executable->possessions = Possessions(graph);
  executable->find_memory_effects();
}

void api::cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                               cudaGraph_t child) {
  Lock lock(graph_mutex());
  const Graph& graph = find_graph(child);
  const Plan plan(graph);
  change_step(handle, node, [&](Executable& executable, Plan::Step& step) {
    require(step.work->type == cudaGraphNodeTypeGraph &&
            step.bodies[0].compare(plan).result == cudaGraphExecUpdateSuccess);
    step.bodies[0].take_work(plan);
    executable.possessions.add(graph);
  });
}

void api::cudaGraphNodeGetEnabled(cudaGraphExec_t handle, cudaGraphNode_t node, unsigned* enabled) {
  const auto executable = executables().find(handle);
  Lock lock(executable->mutex);
  const Plan::Step& step = executable->plan.find(node);
  require_switchable(*step.work);
  required(enabled) = step.enabled;
}

void api::cudaGraphNodeSetEnabled(cudaGraphExec_t handle, cudaGraphNode_t node, unsigned enabled) {
  change_step(handle, node, [&](Executable&, Plan::Step& step) {
    require_switchable(*step.work);
    step.enabled = enabled;
  });
}

}  // namespace heddle
