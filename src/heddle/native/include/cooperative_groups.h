// Cooperative groups (CUDA C++ Programming Guide, "Cooperative Groups"). Reductions, scans and asynchronous
// copies are in the headers under cooperative_groups/.
#pragma once

#ifdef __cplusplus
namespace cooperative_groups {}
#endif

#ifdef __CUDACC__
#pragma clang system_header

#include "cuda_runtime.h"

// Programs count on getting these too.
#include <assert.h>
#include <cuda/atomic>
#include <cuda/std/utility>
#include "cuda_bf16.h"
#include "cuda_fp16.h"

#include "heddle/groups/thread_group.h"
#include "heddle/groups/implicit.h"
#include "heddle/groups/coalesced.h"
#include "heddle/groups/tile.h"
#include "heddle/groups/partition.h"
#include "heddle/groups/invoke.h"
#endif
