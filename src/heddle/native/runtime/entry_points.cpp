// The runtime's C functions, and the rule of one runtime in a process.
//
// The executable and each shared library may link a copy of the runtime. Every copy lists its functions in
// __heddle_runtime_v1, and all but the first loaded hand each call to the first. They share no data
// structure, so copies from different versions of Heddle work together.
#include "entry_points.h"

#include <string.h>

#include <atomic>
#include <type_traits>

#include "context.h"
#include "support/float_mode.h"
#include "support/images.h"

using AnyFunction = void (*)();

struct HeddleEntry {
  const char* name;  // null at the end
  AnyFunction function;
};

// On ELF, other copies find it through a note (support/images.cpp), and it must not be interposed.
#ifdef __APPLE__
extern "C" [[gnu::visibility("default")]] const HeddleEntry __heddle_runtime_v1[];
#else
extern "C" [[gnu::visibility("hidden")]] const HeddleEntry __heddle_runtime_v1[];
#endif

namespace heddle {
namespace {

enum Row {
#define HEDDLE_CALL(name) row_##name,
#define HEDDLE_QUERY HEDDLE_CALL
#define HEDDLE_PLAIN HEDDLE_CALL
#define HEDDLE_DRIVER(name, ...) row_##name,
#define HEDDLE_DRIVER_ALIAS(alias, name)
#include "entry_table.h"
  row_count
};

std::atomic<bool> settled;
std::atomic<AnyFunction> adopted[row_count];  // all null in the first copy

cudaError_t missing_from_first_copy() {
  report(
      "this call is newer than the first Heddle runtime loaded in the process; rebuild the program with one "
      "Heddle");
  return cudaErrorCallRequiresNewerDriver;
}

// Takes no lock, which could deadlock with the loader's. Threads that race here store the same values.
[[gnu::cold, gnu::noinline]] void adopt_first_copy() {
  const auto* first = static_cast<const HeddleEntry*>(first_runtime_in_process());
  keep_loaded(first ? first : __heddle_runtime_v1);
  if (first && first != __heddle_runtime_v1) {
    for (int row = 0; row < row_count; row++) {
      const HeddleEntry* match = first;
      while (match->name && strcmp(match->name, __heddle_runtime_v1[row].name)) match++;
      adopted[row] = match->name ? match->function : AnyFunction(missing_from_first_copy);
    }
  }
  settled = true;
}

template <Row row, auto body, bool catches, class Function>
struct Entry;

template <Row row, auto body, bool catches, class Result, class... Parameters>
struct Entry<row, body, catches, Result(Parameters...)> {
  static Result call(Parameters... arguments) {
    if (!settled.load(std::memory_order_acquire)) adopt_first_copy();
    if (AnyFunction first = adopted[row].load(std::memory_order_relaxed)) {
      return reinterpret_cast<Result (*)(Parameters...)>(first)(arguments...);
    }
    const FloatMode standard;
    if constexpr (std::is_same_v<Result, CUresult>) {
      const DriverCall inside;
      try {
        body(arguments...);
        return CUDA_SUCCESS;
      } catch (...) {
        return api::exception_as_result();
      }
    } else if constexpr (catches) {
      try {
        if constexpr (std::is_void_v<decltype(body(arguments...))>) {
          body(arguments...);
          return cudaSuccess;
        } else {
          return body(arguments...);
        }
      } catch (...) {
        return api::record_exception();
      }
    } else {
      return body(arguments...);
    }
  }
};

}  // namespace
}  // namespace heddle

#define ENTRY(name, catches) \
  {#name, AnyFunction(heddle::Entry<heddle::row_##name, heddle::api::name, catches, decltype(name)>::call)},

const HeddleEntry __heddle_runtime_v1[] = {
#define HEDDLE_CALL(name) ENTRY(name, true)
#define HEDDLE_QUERY(name) ENTRY(name, true)
#define HEDDLE_PLAIN(name) ENTRY(name, false)
#define HEDDLE_DRIVER(name, ...) ENTRY(name, true)
#define HEDDLE_DRIVER_ALIAS(alias, name)
#include "entry_table.h"
    {nullptr, nullptr}};

void* heddle::find_entry_point(const char* name) {
  for (const HeddleEntry* entry = __heddle_runtime_v1; entry->name; entry++) {
    if (!strcmp(entry->name, name)) return reinterpret_cast<void*>(entry->function);
  }
  return nullptr;
}
