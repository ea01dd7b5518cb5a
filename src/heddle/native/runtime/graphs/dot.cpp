// A graph in Graphviz's DOT language.
#include <stdio.h>

#include "entry_points.h"
#include "graphs/graph.h"

namespace heddle {
namespace {

void write_label(FILE* file, const Work& work, unsigned flags) {
  auto wants = [&](unsigned flag) { return flags & (flag | cudaGraphDebugDotFlagsVerbose); };
  auto write_box = [&](const Box& box) {
    fprintf(file, "\\n%zu bytes x %zu x %zu", box.width, box.height, box.depth);
  };
  if (work.type == cudaGraphNodeTypeKernel) {
    const Launch& launch = work.as<KernelWork>().launch;
    fputs(launch.info.name, file);
    if (!wants(cudaGraphDebugDotFlagsKernelNodeParams)) return;
    fprintf(file, "\\n<<<{%u,%u,%u}, {%u,%u,%u}, %zu>>>", launch.grid.x, launch.grid.y, launch.grid.z,
            launch.block.x, launch.block.y, launch.block.z, launch.dynamic_shared_bytes);
    return;
  }
  constexpr const char* names[cudaGraphNodeTypeCount] = {
      "", "MEMCPY", "MEMSET",    "HOST",     "GRAPH", "EMPTY",      "EVENT_WAIT", "EVENT_RECORD",
      "", "",       "MEM_ALLOC", "MEM_FREE", "",      "CONDITIONAL"};
  fputs(names[work.type], file);
  if (work.type == cudaGraphNodeTypeMemcpy && wants(cudaGraphDebugDotFlagsMemcpyNodeParams))
    write_box(work.as<CopyWork>().copy.box);
  if (work.type == cudaGraphNodeTypeMemset && wants(cudaGraphDebugDotFlagsMemsetNodeParams))
    write_box(work.as<FillWork>().box);
}

// Handles are serial numbers, so they serve as names.
void write_graph(FILE* file, const Graph& graph, unsigned flags) {
  fprintf(file, "subgraph cluster_%zx {\n", size_t(graph.handle));
  for (const auto& node : graph.nodes) {
    fprintf(file, "node_%zx [label=\"", size_t(node->handle));
    write_label(file, *node->work, flags);
    fputs("\"];\n", file);
    for (const Node* dependency : node->dependencies)
      fprintf(file, "node_%zx -> node_%zx;\n", size_t(dependency->handle), size_t(node->handle));
    for (const auto& body : node->bodies) {
      write_graph(file, *body, flags);
      for (const auto& root : body->nodes) {
        if (root->dependencies.empty())
          fprintf(file, "node_%zx -> node_%zx [style=dashed];\n", size_t(node->handle), size_t(root->handle));
      }
    }
  }
  fputs("}\n", file);
}

}  // namespace

void api::cudaGraphDebugDotPrint(cudaGraph_t handle, const char* path, unsigned flags) {
  require(path);
  Lock lock(graph_mutex());
  const Graph& graph = find_graph(handle);
  FILE* file = fopen(path, "w");
  require(file, cudaErrorOperatingSystem);
  fputs("digraph dot {\n", file);
  write_graph(file, graph, flags);
  fputs("}\n", file);
  const bool failed = ferror(file);
  require(fclose(file) == 0 && !failed, cudaErrorOperatingSystem);
}

}  // namespace heddle
