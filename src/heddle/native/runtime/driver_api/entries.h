// The rows of entry_table.h for the driver API.

#include "heddle/driver/calls.h"

#ifndef HEDDLE_DRIVER_TWIN
#define HEDDLE_DRIVER_TWIN(name) HEDDLE_DRIVER(name##_ptsz, )
#endif
#include "heddle/driver/per_thread_calls.h"
#undef HEDDLE_DRIVER_TWIN

HEDDLE_CALL(cudaGetFuncBySymbol)
HEDDLE_CALL(cudaGetKernel)
HEDDLE_CALL(cudaGetDriverEntryPoint)
HEDDLE_CALL(cudaGetDriverEntryPointByVersion)
