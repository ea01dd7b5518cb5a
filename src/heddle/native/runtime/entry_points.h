// The body of each C function `f` of the runtime is heddle::api::f, declared here with f's own parameters.
#pragma once

#include "abi.h"
#include "api/per_thread.h"
#include "check_abi.h"
#include "cuda.h"
#include "cuda_profiler_api.h"
#include "cuda_runtime_api.h"
#include "embedding.h"
#include "heddle/plans.h"
#include "support/failure.h"

// What clang's host code calls after __heddle_register_module.
extern "C" {
int __cudaRegisterFunction(void** module, const void* stub, char* device_function, const char* name,
                           int thread_limit, uint3* thread, uint3* block, dim3* block_size, dim3* grid_size,
                           int* warp_size);
void __cudaRegisterVar(void** module, const void* shadow, char* device_address, const char* name,
                       int external, size_t bytes, int constant, int global);
void __cudaRegisterFatBinaryEnd(void** module);
void __cudaUnregisterFatBinary(void** module);

#define HEDDLE_PER_THREAD(name) decltype(name) name##_ptsz;
#include "heddle/per_thread_calls.h"
#define HEDDLE_DRIVER_TWIN HEDDLE_PER_THREAD
#include "heddle/driver/per_thread_calls.h"
#undef HEDDLE_DRIVER_TWIN
#undef HEDDLE_PER_THREAD
}

namespace heddle::api {

template <class Function>
struct Signature;

template <class Result, class... Parameters>
struct Signature<Result(Parameters...)> {
  using WithResult = Result(Parameters...);
  using WithoutResult = void(Parameters...);
};

template <auto body>
struct PerThread;

template <class Result, class... Parameters, Result (*body)(Parameters...)>
struct PerThread<body> {
  static Result call(Parameters... arguments) {
    const PerThreadDefault scope;
    return body(arguments...);
  }
};

#define HEDDLE_PER_THREAD(name) constexpr auto name##_ptsz = PerThread<name>::call;
#define HEDDLE_DRIVER_TWIN HEDDLE_PER_THREAD
#define HEDDLE_CALL(name) Signature<decltype(::name)>::WithoutResult name;
#define HEDDLE_QUERY(name) Signature<decltype(::name)>::WithResult name;
#define HEDDLE_PLAIN HEDDLE_QUERY
#define HEDDLE_DRIVER(name, ...) void name(__VA_ARGS__);
#define HEDDLE_DRIVER_ALIAS(alias, name)
#include "entry_table.h"

// Makes the exception being handled the calling thread's last error, and returns its code.
cudaError_t record_exception();
// The code of the exception being handled, as the driver API has it.
CUresult exception_as_result();

}  // namespace heddle::api

namespace heddle {

// The C function of this name, or null.
void* find_entry_point(const char* name);

}  // namespace heddle
