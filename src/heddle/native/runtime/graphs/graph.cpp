// Making, copying, connecting and inspecting graphs.
#include "graphs/graph.h"

#include "entry_points.h"

namespace heddle {
namespace {

// The graphs own their nodes and bodies, so unlike a HandleTable, this only finds them.
template <class Handle, class Object>
class Index {
 public:
  Handle add(Object& object) {
    static uintptr_t last = 0x10000;
    return objects_.emplace(reinterpret_cast<Handle>(last += 16), &object).first->first;
  }
  void remove(Handle handle) { objects_.erase(handle); }
  Object& find(Handle handle) {
    const auto found = objects_.find(handle);
    require(found != objects_.end());
    return *found->second;
  }

 private:
  std::map<Handle, Object*> objects_;
};

auto& graph_index() { return immortal<Index<cudaGraph_t, Graph>>(); }
auto& node_index() { return immortal<Index<cudaGraphNode_t, Node>>(); }
auto& program_graphs() { return immortal<std::map<cudaGraph_t, std::unique_ptr<Graph>>>(); }

template <class Items, class Test>
bool erase_first(Items& items, Test test) {
  for (auto item = items.begin(); item != items.end(); ++item) {
    if (test(*item)) return items.erase(item), true;
  }
  return false;
}

bool depends_on(const Node& node, const Node& other) {
  for (const Node* dependency : node.dependencies) {
    if (dependency == &other) return true;
  }
  return false;
}

void disconnect(const Node& from, Node& to) {
  erase_first(to.dependencies, [&](const Node* dependency) { return dependency == &from; });
}

template <class Test>
Nodes nodes_where(const Graph& graph, Test test) {
  Nodes chosen;
  for (const auto& node : graph.nodes) {
    if (test(*node)) chosen.push_back(node.get());
  }
  return chosen;
}

// With no array, gives the count. Else fills the array as far as it can, and the rest with null.
void list(const Nodes& nodes, cudaGraphNode_t* handles, size_t* count) {
  const size_t room = required(count);
  for (size_t i = 0; handles && i < room; i++) handles[i] = i < nodes.size() ? nodes[i]->handle : nullptr;
  if (!handles || nodes.size() < room) *count = nodes.size();
}

using Edges = std::vector<std::pair<Node*, Node*>>;

Edges find_edges(Graph& graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  require(!count || (from && to));
  Edges edges;
  std::set<std::pair<Node*, Node*>> seen;
  for (size_t i = 0; i < count; i++) {
    const cudaGraphNode_t ends[] = {from[i], to[i]};
    const Nodes nodes = graph.find_nodes(ends, 2);
    require(seen.insert(edges.emplace_back(nodes[0], nodes[1])).second);
  }
  return edges;
}

}  // namespace

Mutex& graph_mutex() {
  static Mutex mutex;
  return mutex;
}

void Node::add_body(std::unique_ptr<Graph> body) {
  body->parent = &graph;
  body_handles.push_back(body->handle);
  bodies.push_back(std::move(body));
}

Graph::Graph() : handle(graph_index().add(*this)) {}

Graph::~Graph() {
  for (const auto& node : nodes) node_index().remove(node->handle);
  graph_index().remove(handle);
}

Node& Graph::add(SharedWork work, Nodes dependencies) {
  Node& node = *nodes.emplace_back(new Node{*this, std::move(work)});
  node.handle = node_index().add(node);
  node.dependencies = std::move(dependencies);
  return node;
}

void Graph::remove(Node& node) {
  for (const auto& other : nodes) disconnect(node, *other);
  node_index().remove(node.handle);
  erase_first(nodes, [&](const auto& other) { return other.get() == &node; });
}

std::unique_ptr<Graph> Graph::clone() const {
  require(!has_memory_nodes() && !has_conditional_nodes(), cudaErrorNotSupported);
  auto copy = std::make_unique<Graph>();
  std::map<const Node*, Node*> twins;
  for (const auto& node : nodes) {
    Node& twin = *(twins[node.get()] = &copy->add(node->work, {}));
    twin.original = node->handle;
    twin.hints = node->hints;
    for (const auto& body : node->bodies) twin.add_body(body->clone());
  }
  for (const auto& node : nodes) {
    for (const Node* dependency : node->dependencies)
      twins[node.get()]->dependencies.push_back(twins[dependency]);
  }
  copy->user_objects = user_objects;
  return copy;
}

Nodes Graph::find_nodes(const cudaGraphNode_t* handles, size_t count) {
  require(handles || !count);
  Nodes found;
  std::set<const Node*> seen;
  for (size_t i = 0; i < count; i++) {
    Node* node = found.emplace_back(&find_node(handles[i]));
    require(&node->graph == this && seen.insert(node).second);
  }
  return found;
}

// Kahn's algorithm.
Nodes Graph::sorted() const {
  std::map<const Node*, std::vector<size_t>> dependents;
  std::vector<size_t> unmet;
  std::set<size_t> ready;
  for (size_t i = 0; i < nodes.size(); i++) {
    for (const Node* dependency : nodes[i]->dependencies) dependents[dependency].push_back(i);
    if (!unmet.emplace_back(nodes[i]->dependencies.size())) ready.insert(i);
  }
  Nodes order;
  while (!ready.empty()) {
    order.push_back(nodes[ready.extract(ready.begin()).value()].get());
    for (size_t dependent : dependents[order.back()]) {
      if (!--unmet[dependent]) ready.insert(dependent);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

bool Graph::has_memory_nodes() const {
  return any_work([](const Work& work) {
    return work.type == cudaGraphNodeTypeMemAlloc || work.type == cudaGraphNodeTypeMemFree;
  });
}

bool Graph::has_conditional_nodes() const {
  return any_work([](const Work& work) { return work.type == cudaGraphNodeTypeConditional; });
}

Graph& find_graph(cudaGraph_t handle) { return graph_index().find(handle); }
Node& find_node(cudaGraphNode_t handle) { return node_index().find(handle); }

cudaGraph_t hand_over(std::unique_ptr<Graph> graph) {
  const cudaGraph_t handle = graph->handle;
  program_graphs()[handle] = std::move(graph);
  return handle;
}

std::set<const Node*> with_ancestors(const Nodes& nodes) {
  std::set<const Node*> found;
  for (Nodes pending = nodes; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (found.insert(node).second)
      pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return found;
}

// A graph belongs to no device, but one whose work does is of no use without it.
void destroy_graphs(Context& context) {
  Lock lock(graph_mutex());
  auto& graphs = program_graphs();
  for (auto entry = graphs.begin(); entry != graphs.end();) {
    const bool is_affected =
        entry->second->any_work([&](const Work& work) { return work.context == &context; });
    entry = is_affected ? graphs.erase(entry) : std::next(entry);
  }
}

void api::cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  require(graph && flags == 0);
  Lock lock(graph_mutex());
  *graph = hand_over(std::make_unique<Graph>());
}

void api::cudaGraphDestroy(cudaGraph_t graph) {
  Lock lock(graph_mutex());
  require(!find_graph(graph).captures, cudaErrorIllegalState);
  require(program_graphs().erase(graph));
}

void api::cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  require(clone);
  Lock lock(graph_mutex());
  *clone = hand_over(find_graph(original).clone());
}

void api::cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t original, cudaGraph_t clone) {
  Lock lock(graph_mutex());
  find_node(original);
  const Nodes found =
      nodes_where(find_graph(clone), [&](const Node& node) { return node.original == original; });
  require(!found.empty());
  required(twin) = found[0]->handle;
}

void api::cudaGraphDestroyNode(cudaGraphNode_t handle) {
  Lock lock(graph_mutex());
  Node& node = find_node(handle);
  require(!node.graph.captures, cudaErrorIllegalState);
  require(!node.graph.has_memory_nodes(), cudaErrorNotSupported);
  node.graph.remove(node);
}

void api::cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                   size_t count) {
  Lock lock(graph_mutex());
  const Edges edges = find_edges(find_graph(graph), from, to, count);
  for (const auto& [first, second] : edges) require(!depends_on(*second, *first));
  for (const auto& [first, second] : edges) second->dependencies.push_back(first);
}

void api::cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                      const cudaGraphNode_t* to, size_t count) {
  Lock lock(graph_mutex());
  const Edges edges = find_edges(find_graph(graph), from, to, count);
  require(!find_graph(graph).has_memory_nodes(), cudaErrorNotSupported);
  for (const auto& [first, second] : edges) require(depends_on(*second, *first));
  for (const auto& [first, second] : edges) disconnect(*first, *second);
}

void api::cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  Lock lock(graph_mutex());
  list(nodes_where(find_graph(graph), [](const Node&) { return true; }), nodes, count);
}

void api::cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  Lock lock(graph_mutex());
  list(nodes_where(find_graph(graph), [](const Node& node) { return node.dependencies.empty(); }), nodes,
       count);
}

void api::cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  require(!from == !to);
  Lock lock(graph_mutex());
  Nodes sources, targets;
  for (const auto& node : find_graph(graph).nodes) {
    sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
    targets.resize(sources.size(), node.get());
  }
  size_t room = required(count);
  list(sources, from, &room);
  list(targets, to, count);
}

void api::cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  Lock lock(graph_mutex());
  list(find_node(node).dependencies, nodes, count);
}

void api::cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* nodes, size_t* count) {
  Lock lock(graph_mutex());
  const Node& node = find_node(handle);
  list(nodes_where(node.graph, [&](const Node& other) { return depends_on(other, node); }), nodes, count);
}

void api::cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  Lock lock(graph_mutex());
  required(type) = find_node(node).work->type;
}

}  // namespace heddle
