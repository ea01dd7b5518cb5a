// The memory that checked kernels may touch, but for shared and local memory.
//
// Each allocation has a stretch of addresses to itself, far from any other and not soon used again, so a
// stray or stale pointer tells which it came from. Nothing is mapped at a device allocation's addresses.
// Kernels and copies are given its real place, and host code faults.
#pragma once

#include <list>
#include <set>

#include "check/findings.h"
#include "check/shadow.h"
#include "cpu/allocator.h"

namespace heddle::check {

// The part of an area that a copy or a fill has touched.
struct Span {
  size_t end() const {
    return offset + (box.depth - 1) * slice_pitch + (box.height - 1) * row_pitch + box.width;
  }
  bool overlaps(size_t begin, size_t bytes) const;
  // Calls visit(offset) for the start of each.
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (size_t z = 0; z < box.depth; z++)
      for (size_t y = 0; y < box.height; y++) visit(offset + z * slice_pitch + y * row_pitch);
  }

  std::shared_ptr<Operation> operation;
  bool writes;
  size_t offset, row_pitch, slice_pitch;
  Box box;
};

// In Python, whose arrays of the CPU device are the host's too.
inline bool is_embedded = false;

enum class Use { device, managed, pinned, texture, heap, registered, variable, mapped };

struct Area {
  Subject subject(int64_t offset) const;
  bool is_freed() const { return freed_at != never; }
  // Readies the fields below for an operation that has not touched it yet.
  void admit(const Operation&, const Operations&);

  char* begin;
  size_t bytes;
  char* contents;
  Use use;
  const HeddleCheckObject* variable = nullptr;
  HostTrace made, freed;
  std::atomic<uint64_t> freed_at{never};  // as Operation::awaited_at
  Shadow shadow;
  std::list<Span> copies;  // those that a later operation may not follow

  uint64_t admitted = never;
  size_t usable_bytes = 0;
  std::vector<Span> rivals;                     // the copies that this operation does not follow
  std::pair<size_t, size_t> without_rivals[2];  // a range that it may read, and one that it may write
};

class Memory {
 public:
  explicit Memory(cpu::Allocator&);

  // These may be called from any thread.
  Area& allocate(size_t bytes, Use, HostTrace made);
  void add_registered(char* begin, size_t bytes);
  // Operations from this number on may not use it.
  void retire(char* begin, uint64_t from_operation, HostTrace freed);
  void release(char* begin, HostTrace freed);
  void forget_variables();
  void release_heap();
  // Lets host code that has wrongly touched this address go on, with what the device holds now.
  bool open_to_host(char* address);
  std::vector<std::shared_ptr<Area>> still_allocated();

  bool is_in_arena(const void* address) const {
    return uintptr_t(address) - uintptr_t(arena_) < arena_bytes_;
  }
  // The area whose stretch of the arena this is, live or freed.
  Area* owner_of(const void* address) const {
    return owners_[(uintptr_t(address) - uintptr_t(arena_)) / granule];
  }

  // The rest is for the operation that runs. While there is one, no area goes away.
  void set_running(bool);
  Area* find(const void* address);
  Area& add_for_this_operation(const Allocation&);
  void add_variables(const HeddleCheckModule&, int64_t displacement);
  void free_from_heap(Area&, HostTrace freed);
  void wipe_shadows();

  std::atomic<size_t> heap_bytes{0};

 private:
  static constexpr size_t granule = 4 * MiB;
  using Areas = std::map<const char*, std::shared_ptr<Area>>;  // by end

  // These are called with the mutex held.
  Area& add(char* begin, size_t bytes, char* contents, Use);
  Areas::iterator holding(const void* address);
  std::pair<size_t, size_t> stretch_of(const Area&) const;
  char* find_room(size_t bytes);
  void drop_all(Use);
  void reap();
  void bury(std::shared_ptr<Area>);

  cpu::Allocator& allocator_;
  char* arena_ = nullptr;
  size_t arena_bytes_ = 0, next_granule_ = 0;
  Area** owners_;

  Mutex mutex_;
  Areas live_;
  bool is_running_ = false, has_passing_areas_ = false;
  std::vector<std::shared_ptr<Area>> doomed_;
  std::deque<std::shared_ptr<Area>> freed_;
  std::set<std::pair<const HeddleCheckModule*, int64_t>> modules_;
};

inline constexpr const char* space_names[] = {"global", "constant", "shared", "local"};
Subject subject_of(const HeddleCheckObject&, uint64_t bytes, int64_t offset, const std::string& folder);

}  // namespace heddle::check
