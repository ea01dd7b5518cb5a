/* Heddle's library operations, such as GEMM, for C and C++. One is a module's kernels and a launch plan. */
#pragma once

#include <stdint.h>

#include "../driver_types.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUmod_st;
typedef struct HeddlePlan HeddlePlan;

/* The module, from cuModuleLoad, must outlive the plan. */
cudaError_t heddleGetPlan(HeddlePlan** plan, struct CUmod_st* module, const char* name);
cudaError_t heddleDestroyPlan(HeddlePlan* plan);

/* Enqueues its launches, on the current device. An argument is an integer, an address, or the bits of a
 * float. */
cudaError_t heddleRunPlan(const HeddlePlan* plan, const int64_t* arguments, size_t count,
                          cudaStream_t stream);

#ifdef __cplusplus
}
#endif
