// Handles are serial numbers, never reused, so that a stale one is an error rather than someone else's
// object.
#pragma once

#include <map>

#include "context.h"
#include "support/threads.h"

namespace heddle {

// A call holds its Object by shared_ptr, so another thread may destroy the handle
// meanwhile.
template <class Handle, class Object, cudaError_t stale = cudaErrorInvalidResourceHandle>
class HandleTable {
 public:
  Handle add(std::shared_ptr<Object> object) {
    Lock lock(mutex_);
    last_ += 16;
    objects_.emplace(last_, std::move(object));
    return reinterpret_cast<Handle>(last_);
  }

  std::shared_ptr<Object> find_or_null(Handle handle) {
    Lock lock(mutex_);
    auto found = objects_.find(uintptr_t(handle));
    return found == objects_.end() ? nullptr : found->second;
  }

  std::shared_ptr<Object> find(Handle handle) {
    std::shared_ptr<Object> object = find_or_null(handle);
    require(object != nullptr, stale);
    return object;
  }

  // Returns whether the handle was live.
  bool remove(Handle handle) {
    const std::shared_ptr<Object> destroyed_outside_the_lock = find_or_null(handle);
    Lock lock(mutex_);
    return objects_.erase(uintptr_t(handle));
  }

  template <class Test>
  void remove_if(Test test) {
    Lock lock(mutex_);
    for (auto entry = objects_.begin(); entry != objects_.end();) {
      entry = test(*entry->second) ? objects_.erase(entry) : std::next(entry);
    }
  }

  void remove_all(const Context& context) {
    remove_if([&](const Object& object) { return &object.context == &context; });
  }

  template <class Test>
  bool any(Test test) {
    Lock lock(mutex_);
    for (const auto& entry : objects_) {
      if (test(*entry.second)) return true;
    }
    return false;
  }

 private:
  Mutex mutex_;
  std::map<uintptr_t, std::shared_ptr<Object>> objects_;
  uintptr_t last_ = 0x10000;  // clear of cudaStreamLegacy and cudaStreamPerThread
};

}  // namespace heddle
