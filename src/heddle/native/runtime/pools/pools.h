// The pools of each device.
#pragma once

#include "context.h"

namespace heddle {

class Pool;

// Where the allocations of graphs come from.
std::shared_ptr<Pool> graph_pool(Context&);
// For launch plans. A program cannot see it.
std::shared_ptr<Pool> scratch_pool(Context&);
// The device that these properties name.
Context& pool_context(const cudaMemPoolProps&);
// Lets the device that `access` names reach the memory of `owner`.
Context& grant_access(Context& owner, const cudaMemAccessDesc& access);

// Called after a synchronisation, which is when pools shrink to their thresholds.
void shrink_pools(Context&);
// Releases all idle memory, for an allocation that has failed.
void empty_pools(Context&);
void destroy_pools(Context&);

}  // namespace heddle
