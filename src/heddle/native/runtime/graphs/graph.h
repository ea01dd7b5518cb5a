// Graphs as programs build them: nodes, and the edges between them.
#pragma once

#include <map>
#include <set>

#include "graphs/work.h"
#include "support/threads.h"

namespace heddle {

// Guards every graph and every capture. Launching an executable graph does not take it.
Mutex& graph_mutex();

class Graph;
struct Switch;
struct UserObject;

struct Node {
  Graph& graph;
  SharedWork work;
  cudaGraphNode_t handle = nullptr;
  cudaGraphNode_t original = nullptr;  // if it is a clone
  std::vector<Node*> dependencies = {};
  std::vector<std::unique_ptr<Graph>> bodies = {};  // of a child graph node or a conditional one
  std::vector<cudaGraph_t> body_handles = {};
  Hints hints = {};
  Arguments shown_arguments = {};  // what cudaGraphKernelNodeGetParams points to

  void add_body(std::unique_ptr<Graph>);
};

using Nodes = std::vector<Node*>;

// Its handle, and those of its nodes, live as long as it does.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  ~Graph();

  Node& add(SharedWork, Nodes dependencies);
  void remove(Node&);
  // Refuses a graph with memory or conditional nodes, as CUDA does.
  std::unique_ptr<Graph> clone() const;

  // Nodes of this graph, none of them twice.
  Nodes find_nodes(const cudaGraphNode_t* handles, size_t count);
  // Each node after its dependencies, and otherwise oldest first. Throws if there is a cycle.
  Nodes sorted() const;

  // Whether it, or a graph inside it, has such a node.
  template <class Test>
  bool any_work(Test test) const {
    for (const auto& node : nodes) {
      if (test(*node->work)) return true;
      for (const auto& body : node->bodies) {
        if (body->any_work(test)) return true;
      }
    }
    return false;
  }
  bool has_memory_nodes() const;
  bool has_conditional_nodes() const;

  const cudaGraph_t handle;
  Graph* parent = nullptr;
  unsigned captures = 0;                     // that are adding to it
  std::vector<std::shared_ptr<Node>> nodes;  // oldest first
  std::vector<std::shared_ptr<Switch>> conditions;
  std::map<std::shared_ptr<UserObject>, uint64_t> user_objects;  // with the number of references
  std::weak_ptr<const void> executable;  // A graph with memory or conditional nodes may have only one.
};

// These, and what they return, need graph_mutex().
Graph& find_graph(cudaGraph_t);
Node& find_node(cudaGraphNode_t);
// The graph is the program's from now on, until cudaGraphDestroy.
cudaGraph_t hand_over(std::unique_ptr<Graph>);
// These nodes, and all that they depend on.
std::set<const Node*> with_ancestors(const Nodes&);

void destroy_graphs(Context&);

}  // namespace heddle
