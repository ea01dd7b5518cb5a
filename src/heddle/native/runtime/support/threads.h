// Locks and clocks. They wrap pthreads directly: <mutex> and <condition_variable> would double the time that
// users wait for the runtime to compile.
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <time.h>

namespace heddle {

// State that outlives main: global destructors and pool threads still use it while the process exits.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

inline uint64_t nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now;
  clock_gettime(clock, &now);
  return uint64_t(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

inline void spin_pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

// Kernels may write past the caches, and x86 leaves such stores out of its usual order.
inline void finish_uncached_stores() {
#if defined(__x86_64__)
  asm volatile("sfence" ::: "memory");
#endif
}

class Mutex {
 public:
  // Critical sections are far shorter than a trip through the kernel, so spin first.
  void lock() {
    for (int attempt = 0; attempt < 128; attempt++) {
      if (pthread_mutex_trylock(&mutex_) == 0) return;
      spin_pause();
    }
    pthread_mutex_lock(&mutex_);
  }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  friend class Condition;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
 public:
  explicit Lock(Mutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  Lock(const Lock&) = delete;
  ~Lock() { mutex_.unlock(); }

 private:
  Mutex& mutex_;
};

// Lets go of a held mutex until the end of the scope.
class Unlock {
 public:
  explicit Unlock(Mutex& mutex) : mutex_(mutex) { mutex_.unlock(); }
  Unlock(const Unlock&) = delete;
  ~Unlock() { mutex_.lock(); }

 private:
  Mutex& mutex_;
};

class Condition {
 public:
  void wait(Mutex& held) { pthread_cond_wait(&condition_, &held.mutex_); }
  void wait_at_most(Mutex& held, uint64_t duration_ns) {
    const uint64_t end = nanoseconds(CLOCK_REALTIME) + duration_ns;
    const timespec deadline = {time_t(end / 1'000'000'000), long(end % 1'000'000'000)};
    pthread_cond_timedwait(&condition_, &held.mutex_, &deadline);
  }
  void wake_one() { pthread_cond_signal(&condition_); }
  void wake_all() { pthread_cond_broadcast(&condition_); }

 private:
  pthread_cond_t condition_ = PTHREAD_COND_INITIALIZER;
};

}  // namespace heddle
