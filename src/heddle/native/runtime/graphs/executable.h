// Executable graphs: a graph's work as a list, checked and ready to be given to a stream.
#pragma once

#include "graphs/graph.h"

namespace heddle {

// Gives a node of the graph that this was made from other work of the same kind.
void replace_work(cudaGraphExec_t, cudaGraphNode_t, SharedWork);
void destroy_executables(Context&);

}  // namespace heddle
