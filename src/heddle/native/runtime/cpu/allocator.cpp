#include "cpu/allocator.h"

#include "cpu/machine.h"
#include "support/arithmetic.h"
#include "support/failure.h"

namespace heddle::cpu {
namespace {

constexpr size_t alignment = 256;
constexpr size_t largest_small = 256 * KiB;
constexpr size_t slab_bytes = 8 * MiB;
constexpr size_t huge_page = 2 * MiB;
constexpr size_t padding = 64 * KiB;

// Arrays a power of two apart compete for the same cache sets, and a load looks to the processor like a
// recent store if it has the same offset in a page. An odd multiple of the alignment goes through all 16
// offsets.
constexpr size_t stagger = 5 * alignment;

// Eight classes to each doubling, so at most an eighth is wasted.
size_t size_class(size_t bytes) {
  const size_t power_of_two_below = size_t(1) << (63 - __builtin_clzll(bytes));
  return round_up(bytes, greater(alignment, power_of_two_below / 8));
}

}  // namespace

Allocator::Allocator() : total_(total_memory()), available_at_start_(available_memory()) {}

char* Allocator::allocate(size_t bytes) {
  Lock lock(mutex_);
  require(bytes <= total_ - allocated_, cudaErrorMemoryAllocation);
  char* address = bytes <= largest_small ? allocate_small(size_class(bytes)) : allocate_large(bytes);
  allocated_ += bytes;
  return address;
}

char* Allocator::allocate_small(size_t size) {
  std::vector<char*>& reusable = reusable_[size];
  if (!reusable.empty()) {
    char* address = reusable.back();
    reusable.pop_back();
    return address;
  }
  if (!slab_next_ || size + padding > size_t(slabs_.back().end() - slab_next_)) {
    slab_next_ = nullptr;
    require(slabs_.emplace_back().reserve(slab_bytes), cudaErrorMemoryAllocation);
    slab_next_ = slabs_.back().begin() + padding;
  }
  char* address = slab_next_;
  slab_next_ += size % (4 * KiB) ? size : size + stagger;
  return address;
}

char* Allocator::allocate_large(size_t bytes) {
  // The pages are made under a null key, since they cannot move and their address is not known yet.
  Pages& pages = large_[nullptr];
  const size_t offset = large_count_++ % 16 * (4 * KiB + stagger);
  require(pages.reserve(padding + huge_page + offset + bytes + padding), cudaErrorMemoryAllocation);
  char* aligned = reinterpret_cast<char*>(round_up(uintptr_t(pages.begin()) + padding, huge_page));
  // Only whole huge pages, so that the tail costs no more than it holds.
  prefer_huge_pages(aligned, (offset + bytes) / huge_page * huge_page);

  auto entry = large_.extract(nullptr);
  entry.key() = aligned + offset;
  large_.insert(std::move(entry));
  return aligned + offset;
}

void Allocator::release(char* address, size_t bytes) {
  Lock lock(mutex_);
  allocated_ -= bytes;
  if (bytes <= largest_small) {
    reusable_[size_class(bytes)].push_back(address);
  } else {
    large_.erase(address);
  }
}

void Allocator::trim() {
  Lock lock(mutex_);
  reusable_.clear();
  slabs_.clear();
  slab_next_ = nullptr;
}

size_t Allocator::free_bytes() {
  Lock lock(mutex_);
  return available_at_start_ - lesser(allocated_, available_at_start_);
}

}  // namespace heddle::cpu
