#include "managed_variables.h"

#include <stdlib.h>

#include <algorithm>

#include "entry_points.h"
#include "modules.h"
#include "support/threads.h"

namespace heddle {
namespace {

// One object file's use of one variable.
struct Binding {
  const void* shadow;
  void** cache;
  OwnedAllocation variable;
};

struct Bindings {
  Bindings() { at_reset(forget); }

  template <class Predicate>
  Binding find(Predicate matches) {
    Lock lock(mutex);
    auto found = std::find_if(all.begin(), all.end(), matches);
    return found == all.end() ? Binding{} : *found;
  }

  static void forget(Context& context) {
    Bindings& self = immortal<Bindings>();
    Lock lock(self.mutex);
    auto stale = std::partition(self.all.begin(), self.all.end(),
                                [&](const Binding& binding) { return binding.variable.context != &context; });
    for (auto binding = stale; binding != self.all.end(); ++binding) {
      __atomic_store_n(binding->cache, nullptr, __ATOMIC_RELAXED);
    }
    self.all.erase(stale, self.all.end());
  }

  Mutex mutex;
  std::vector<Binding> all;
};

// Most programs have none, and every copy asks.
std::atomic<bool> any_bound{false};

OwnedAllocation locate(const void* shadow) {
  const Binding known =
      immortal<Bindings>().find([&](const Binding& binding) { return binding.shadow == shadow; });
  if (known.shadow) return known.variable;
  Context& context = current_context();
  const Allocation variable = find_variable(context, shadow);
  return {{variable.begin, variable.bytes, MemoryKind::managed, cudaMemAttachGlobal}, &context};
}

}  // namespace

OwnedAllocation find_managed_variable(const void* address) {
  if (!any_bound) return {};
  auto holds = [&](const Binding& binding) {
    return uintptr_t(address) - uintptr_t(binding.variable.begin) < binding.variable.bytes;
  };
  return immortal<Bindings>().find(holds).variable;
}

const void* registered_address(const void* symbol) {
  if (!any_bound) return symbol;
  auto starts_there = [&](const Binding& binding) { return binding.variable.begin == symbol; };
  const void* shadow = immortal<Bindings>().find(starts_there).shadow;
  return shadow ? shadow : symbol;
}

void* api::__heddle_managed_address(const void* shadow, void** cache) {
  try {
    const OwnedAllocation variable = locate(shadow);
    Bindings& bindings = immortal<Bindings>();
    Lock lock(bindings.mutex);
    bindings.all.push_back({shadow, cache, variable});
    any_bound = true;
    __atomic_store_n(cache, variable.begin, __ATOMIC_RELAXED);
    return variable.begin;
  } catch (...) {
    // A variable's use has no way to return an error.
    report("host code uses a __managed__ variable, but its device code cannot be loaded: %s",
           api::cudaGetErrorString(record_exception()));
    abort();
  }
}

}  // namespace heddle
