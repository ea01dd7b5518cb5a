// Each thread's last error, and the names and texts of errors.
#include <new>

#include "entry_points.h"

namespace heddle {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

struct Description {
  cudaError_t code;
  const char* name;
  const char* text;
};

constexpr Description descriptions[] = {
#define HEDDLE_ERROR(name, code, text) {name, #name, text},
#include "heddle/error_table.h"
#undef HEDDLE_ERROR
};

Description describe(cudaError_t code) {
  for (const Description& description : descriptions) {
    if (description.code == code) return description;
  }
  return {code, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

cudaError_t api::record_exception() {
  try {
    throw;
  } catch (const Failure& failure) {
    return last_error = failure.code;
  } catch (const std::bad_alloc&) {
    return last_error = cudaErrorMemoryAllocation;
  }
}

cudaError_t api::cudaGetLastError() {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

cudaError_t api::cudaPeekAtLastError() { return last_error; }
const char* api::cudaGetErrorName(cudaError_t error) { return describe(error).name; }
const char* api::cudaGetErrorString(cudaError_t error) { return describe(error).text; }

}  // namespace heddle
