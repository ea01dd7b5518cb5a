// A card's primary context, which Heddle shares with any other CUDA library in the process.
#pragma once

#include <atomic>

#include "cuda/driver.h"
#include "support/threads.h"

namespace heddle::cuda {

// The driver's current context is per thread, and other libraries change it, so every call sets it.
class PrimaryContext {
 public:
  explicit PrimaryContext(int card) : card_(card) {}

  // Retained on first use: a context costs a fraction of a second and hundreds of megabytes.
  ContextHandle handle() {
    if (ContextHandle retained = handle_) return retained;
    Lock lock(mutex_);
    if (!handle_) {
      ContextHandle retained;
      check(driver.cuDevicePrimaryCtxRetain(&retained, card_));
      handle_ = retained;
    }
    return handle_;
  }

  const Driver* operator->() {
    check(driver.cuCtxSetCurrent(handle()));
    return &driver;
  }

  // For destroying things, which must not throw, and whose failure leaves nothing to be done.
  const Driver& quietly() {
    driver.cuCtxSetCurrent(handle_);
    return driver;
  }

  void reset() {
    Lock lock(mutex_);
    if (handle_.exchange(nullptr)) driver.cuDevicePrimaryCtxRelease(card_);
    check(driver.cuDevicePrimaryCtxReset(card_));
  }

 private:
  const int card_;
  Mutex mutex_;
  std::atomic<ContextHandle> handle_{nullptr};
};

}  // namespace heddle::cuda
