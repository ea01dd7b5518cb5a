// The nodes of one graph in an order in which they can run. Neighbours that a device can take at once form a
// Batch, inside which branches may overlap. Otherwise the steps run one after another, which CUDA allows.
#pragma once

#include "graphs/graph.h"

namespace heddle {

// The stream that a launch is filling. Work for another device goes to a stream there, with an event at each
// crossing.
class Route {
 public:
  void begin(StreamObject& home);
  // A stream of that device, or with null of any, which comes after all that was submitted so far.
  Stream& to(Context*);
  StreamObject& home() const { return *home_; }
  bool has_visited(const Context& context) const { return stops_.count(&context); }

 private:
  struct Stop {
    std::unique_ptr<Stream> stream;
    std::unique_ptr<Event> departure;
  };

  std::map<const Context*, Stop> stops_;
  StreamObject* home_ = nullptr;
  Context* context_ = nullptr;
  Stream* stream_ = nullptr;
};

class Plan {
 public:
  struct Step {
    cudaGraphNode_t node;
    SharedWork work;
    std::vector<size_t> after;
    std::vector<Plan> bodies;
    bool enabled = true;
  };

  explicit Plan(const Graph&);

  Step& find(cudaGraphNode_t);
  // Visits the steps in their order, those of bodies too.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Step& step : steps_) {
      visit(*step.work);
      for (const Plan& body : step.bodies) body.for_each(visit);
    }
  }

  // Why this plan cannot take the other's work, if it cannot.
  cudaGraphExecUpdateResultInfo compare(const Plan& other) const;
  static cudaGraphExecUpdateResult compare(const Work& old, const Work& replacement);
  void take_work(const Plan& other);
  // To be called after a step has been changed.
  void changed(const Step&);

  // Does ahead of time what the next launch would have to.
  void prepare();
  void submit(Route&);

 private:
  // Steps [begin, end): either a single one, or any number of launches, copies and fills on one device.
  struct Stretch {
    size_t begin, end;
    Context* context;
    bool is_batchable;
    bool is_prepared = false;
    std::unique_ptr<Batch> batch = {};
  };

  void divide();
  void changed(size_t begin, size_t end);
  void prepare(Stretch&);
  void submit(Step&, Route&);

  std::vector<Step> steps_;
  std::vector<Stretch> stretches_;
  std::map<cudaGraphNode_t, size_t> positions_;
};

}  // namespace heddle
