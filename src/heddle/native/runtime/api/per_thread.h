// What the null stream means.
#pragma once

#include "driver_types.h"

namespace heddle {

// Until the end of the scope, this thread's null stream is its own stream and not the legacy one.
class PerThreadDefault {
 public:
  PerThreadDefault();
  ~PerThreadDefault();
  // The same stream under a name that keeps its meaning outside the scope.
  static cudaStream_t resolve(cudaStream_t);

 private:
  const bool was_per_thread_;
};

}  // namespace heddle
