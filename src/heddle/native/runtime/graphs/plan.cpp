#include "graphs/plan.h"

#include "graphs/memory.h"
#include "recovery/launch.h"
#include "support/arithmetic.h"

namespace heddle {
namespace {

bool is_device_work(cudaGraphNodeType type) {
  return type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy ||
         type == cudaGraphNodeTypeMemset;
}

bool is_recovered(const Work& work) {
  return work.type == cudaGraphNodeTypeKernel && work.as<KernelWork>().launch.info.recovered;
}

// A card may read a batch's pageable sources before the work ahead of it has ended. A GEMM may need scratch
// memory, which only a stream can lend.
bool is_batchable(const Work& work) {
  if (is_recovered(work)) return !takes_gemm(work.as<KernelWork>().launch, *work.context);
  return is_device_work(work.type) &&
         !(work.type == cudaGraphNodeTypeMemcpy && work.as<CopyWork>().copy.from_pageable);
}

// These give a stream nothing to do, so they need not end a batch.
bool is_passive(cudaGraphNodeType type) {
  return type == cudaGraphNodeTypeEmpty || type == cudaGraphNodeTypeMemAlloc ||
         type == cudaGraphNodeTypeMemFree;
}

// The host decides, so it waits here for the stream.
unsigned read(const Switch& condition, Stream& stream) {
  unsigned value;
  stream.copy({{reinterpret_cast<char*>(&value), sizeof value, sizeof value},
               condition.region(),
               {sizeof value},
               false});
  stream.synchronize();
  return value;
}

}  // namespace

void Route::begin(StreamObject& home) {
  home_ = &home;
  context_ = &home.context;
  stream_ = home.stream.get();
}

Stream& Route::to(Context* context) {
  if (!context || context == context_) return *stream_;
  Stop &from = stops_[context_], &stop = stops_[context];
  if (!from.departure) from.departure = context_->device.create_event(cudaEventDisableTiming);
  const bool is_home = context == &home_->context;
  if (!is_home && !stop.stream) stop.stream = context->create_stream(StreamKind::non_blocking, 0);
  stream_->record(*from.departure);
  context_ = context;
  stream_ = is_home ? home_->stream.get() : stop.stream.get();
  stream_->wait(*from.departure);
  return *stream_;
}

Plan::Plan(const Graph& graph) {
  for (const Node* node : graph.sorted()) {
    positions_[node->handle] = steps_.size();
    Step& step = steps_.emplace_back(Step{node->handle, node->work, {}, {}});
    for (const Node* dependency : node->dependencies) step.after.push_back(positions_[dependency->handle]);
    for (const auto& body : node->bodies) step.bodies.emplace_back(*body);
  }
  divide();
}

void Plan::divide() {
  stretches_.clear();
  for (size_t position = 0; position < steps_.size(); position++) {
    const Work& work = *steps_[position].work;
    const Stretch* last = stretches_.empty() ? nullptr : &stretches_.back();
    if (last && last->is_batchable &&
        (is_passive(work.type) || (is_batchable(work) && work.context == last->context))) {
      stretches_.back().end++;
    } else {
      stretches_.push_back({position, position + 1, work.context, is_batchable(work)});
    }
  }
}

Plan::Step& Plan::find(cudaGraphNode_t node) {
  const auto found = positions_.find(node);
  require(found != positions_.end());
  return steps_[found->second];
}

cudaGraphExecUpdateResult Plan::compare(const Work& old, const Work& replacement) {
  if (old.type != replacement.type) return cudaGraphExecUpdateErrorNodeTypeChanged;
  if (!is_device_work(old.type) || old.context == replacement.context) return cudaGraphExecUpdateSuccess;
  return old.type == cudaGraphNodeTypeKernel ? cudaGraphExecUpdateErrorUnsupportedFunctionChange
                                             : cudaGraphExecUpdateErrorParametersChanged;
}

cudaGraphExecUpdateResultInfo Plan::compare(const Plan& other) const {
  if (steps_.size() != other.steps_.size())
    return {cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
  for (size_t i = 0; i < steps_.size(); i++) {
    const Step &old = steps_[i], &step = other.steps_[i];
    if (old.after.size() != step.after.size())
      return {cudaGraphExecUpdateErrorTopologyChanged, step.node, nullptr};
    for (size_t edge = 0; edge < step.after.size(); edge++) {
      if (old.after[edge] != step.after[edge])
        return {cudaGraphExecUpdateErrorTopologyChanged, step.node, other.steps_[step.after[edge]].node};
    }
    if (const auto result = compare(*old.work, *step.work)) return {result, step.node, nullptr};
    if (old.bodies.size() != step.bodies.size())
      return {cudaGraphExecUpdateErrorTopologyChanged, step.node, nullptr};
    for (size_t body = 0; body < step.bodies.size(); body++) {
      if (const auto info = old.bodies[body].compare(step.bodies[body]); info.result) return info;
    }
  }
  return {cudaGraphExecUpdateSuccess, nullptr, nullptr};
}

void Plan::take_work(const Plan& other) {
  for (size_t i = 0; i < steps_.size(); i++) {
    steps_[i].work = other.steps_[i].work;
    for (size_t body = 0; body < steps_[i].bodies.size(); body++)
      steps_[i].bodies[body].take_work(other.steps_[i].bodies[body]);
  }
  changed(0, steps_.size());
}

void Plan::changed(const Step& step) { changed(&step - steps_.data(), &step - steps_.data() + 1); }

void Plan::changed(size_t begin, size_t end) {
  for (Stretch& stretch : stretches_) {
    for (size_t i = greater(begin, stretch.begin); i < lesser(end, stretch.end); i++) {
      const Work& work = *steps_[i].work;
      if (is_device_work(work.type) && is_batchable(work) != stretch.is_batchable) return divide();
      stretch.is_prepared = false;
    }
  }
}

void Plan::prepare() {
  for (Stretch& stretch : stretches_) prepare(stretch);
  for (Step& step : steps_) {
    for (Plan& body : step.bodies) body.prepare();
  }
}

// Any path between two steps of a stretch lies inside it, so the edges that come from outside can be left to
// the stream's order.
void Plan::prepare(Stretch& stretch) {
  if (stretch.is_prepared || !stretch.is_batchable) return;
  if (!stretch.batch) stretch.batch = stretch.context->device.create_batch();
  if (stretch.batch) {
    std::vector<Batch::Item> items;
    for (size_t i = stretch.begin; i < stretch.end; i++) {
      Batch::Item& item =
          items.emplace_back(Batch::Item{steps_[i].enabled ? steps_[i].work.get() : nullptr, {}});
      for (size_t earlier : steps_[i].after) {
        if (earlier >= stretch.begin) item.after.push_back(earlier - stretch.begin);
      }
    }
    stretch.batch->define(items);
  }
  stretch.is_prepared = true;
}

void Plan::submit(Route& route) {
  for (Stretch& stretch : stretches_) {
    prepare(stretch);
    if (stretch.batch) {
      route.to(stretch.context).run(*stretch.batch);
    } else {
      for (size_t i = stretch.begin; i < stretch.end; i++) submit(steps_[i], route);
    }
  }
}

void Plan::submit(Step& step, Route& route) {
  const Work& work = *step.work;
  if (!step.enabled || is_passive(work.type)) return;
  if (work.type == cudaGraphNodeTypeGraph) return step.bodies[0].submit(route);
  if (is_recovered(work) && work.context == &route.home().context) {
    route.to(work.context);
    return launch_recovered(work.as<KernelWork>().launch, route.home());
  }
  if (work.type != cudaGraphNodeTypeConditional) return work.submit(route.to(work.context));

  const auto& conditional = work.as<ConditionalWork>();
  auto value = [&] { return read(*conditional.condition, route.to(work.context)); };
  if (conditional.form == cudaGraphCondTypeWhile) {
    while (value()) step.bodies[0].submit(route);
  } else {
    const size_t chosen = conditional.form == cudaGraphCondTypeIf ? !value() : value();
    if (chosen < step.bodies.size()) step.bodies[chosen].submit(route);
  }
}

}  // namespace heddle
