// The launch attributes that only tune: kept, so that a program can read them back, and otherwise without
// effect.
#pragma once

#include <vector>

#include "support/failure.h"

namespace heddle {

class Hints {
 public:
  static void check(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
    require(is_hint(id));
    if (id != cudaLaunchAttributeAccessPolicyWindow) return;
    const cudaAccessPolicyWindow& window = value.accessPolicyWindow;
    require(window.hitRatio >= 0 && window.hitRatio <= 1);
  }

  void set(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
    check(id, value);
    if (values_.size() <= size_t(id)) values_.resize(id + 1);
    values_[id] = value;
  }

  cudaLaunchAttributeValue get(cudaLaunchAttributeID id) const {
    require(is_hint(id));
    return size_t(id) < values_.size() ? values_[id] : cudaLaunchAttributeValue{};
  }

 private:
  static bool is_hint(cudaLaunchAttributeID id) {
    switch (id) {
      case cudaLaunchAttributeAccessPolicyWindow:
      case cudaLaunchAttributeSynchronizationPolicy:
      case cudaLaunchAttributeClusterSchedulingPolicyPreference:
      case cudaLaunchAttributePreferredClusterDimension:
      case cudaLaunchAttributeProgrammaticStreamSerialization:  // It allows overlap, and does not promise it.
      case cudaLaunchAttributePriority:
      case cudaLaunchAttributeMemSyncDomainMap:
      case cudaLaunchAttributeMemSyncDomain:
      case cudaLaunchAttributePreferredSharedMemoryCarveout:
        return true;
      default:
        return false;
    }
  }

  std::vector<cudaLaunchAttributeValue> values_;
};

}  // namespace heddle
