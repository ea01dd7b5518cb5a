// A pool: device memory that is freed in the order of a stream, and kept to be lent again.
#pragma once

#include <map>

#include "api/memory.h"
#include "support/threads.h"

namespace heddle {

class Pool final : public Lender {
 public:
  explicit Pool(Context& context, size_t max_bytes = 0) : context(context), max_bytes_(max_bytes) {}

  // Memory for work in `stream` from now on, or with null, for any work.
  char* take(size_t bytes, StreamObject* stream);
  // The memory is in use until `last_use`, if there is one, which was recorded in the stream with that id, if
  // not 0.
  void give_back(char* address, std::shared_ptr<Event> last_use, uint64_t stream_id);
  void take_back(const OwnedAllocation&, StreamObject*) override;
  // Takes charge of memory that cudaMalloc made.
  void adopt(const Allocation&);

  // Releases idle memory to the device while more than `keep` bytes are reserved.
  void trim(size_t keep);
  bool is_over_threshold();
  void trim_to_threshold() { trim(attribute(cudaMemPoolAttrReleaseThreshold)); }
  // For a reset: everything goes, lent or not.
  void release_all();

  uint64_t attribute(cudaMemPoolAttr);
  void set_attribute(cudaMemPoolAttr, uint64_t);

  cudaMemAccessFlags access(const Context& from);
  void set_access(Context& from, cudaMemAccessFlags);

  Context& context;

 private:
  struct Spare {
    char* address;
    std::shared_ptr<Event> last_use;
    uint64_t stream_id;

    bool is_idle() const { return !last_use || last_use->done(); }
  };
  struct Loan {
    size_t block_bytes;
    size_t asked_bytes;
  };
  struct Gauge {
    uint64_t now = 0, highest = 0;

    void add(uint64_t bytes) {
      if ((now += bytes) > highest) highest = now;
    }
  };
  using Spares = std::multimap<size_t, Spare>;

  // These are called with the mutex held.
  template <class Suits>
  Spares::iterator find_spare(size_t bytes, Suits);
  char* lend(Spares::iterator, size_t bytes);
  char* grow(size_t block_bytes, size_t bytes);
  void release_spares(size_t keep);

  const size_t max_bytes_;  // 0 for no limit
  Mutex mutex_;
  Spares spares_;
  std::map<char*, Loan> loans_;
  Gauge reserved_, used_;
  uint64_t threshold_ = 0;
  bool follows_events_ = true, reuses_finished_ = true, inserts_waits_ = true;
  std::map<int, cudaMemAccessFlags> access_;
};

}  // namespace heddle
