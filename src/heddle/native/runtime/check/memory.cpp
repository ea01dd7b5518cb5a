#include "check/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace heddle::check {
namespace {

constexpr size_t largest_arena = size_t(1) << 44, smallest_arena = size_t(1) << 36;
constexpr size_t most_freed_areas = 1 << 16;

void* map_zeros(void* address, size_t bytes, int protection) {
  return mmap(address, bytes, protection, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE | (address ? MAP_FIXED : 0),
              -1, 0);
}

bool is_in_stretch(Use use) { return use <= Use::heap; }

// Before an allocation, and at least as much after it.
size_t margin_of(size_t bytes) { return bytes <= MiB ? MiB : round_up(bytes, 4 * MiB); }

}  // namespace

bool Span::overlaps(size_t begin, size_t bytes) const {
  if (begin + bytes <= offset || begin >= end()) return false;
  if (begin <= offset) return true;
  const size_t z = lesser((begin - offset) / slice_pitch, box.depth - 1), slice = offset + z * slice_pitch;
  const size_t y = lesser((begin - slice) / row_pitch, box.height - 1), row = slice + y * row_pitch;
  const size_t next_row = y + 1 < box.height  ? row + row_pitch
                          : z + 1 < box.depth ? slice + slice_pitch
                                              : SIZE_MAX;
  return begin < row + box.width || next_row < begin + bytes;
}

Subject subject_of(const HeddleCheckObject& object, uint64_t bytes, int64_t offset,
                   const std::string& folder) {
  return {space_names[object.space], object.name, bytes, offset, {object.file, object.line, 0, folder}};
}

Subject Area::subject(int64_t offset) const {
  constexpr const char* spaces[] = {"global", "managed",    "pinned", "texture",
                                    "heap",   "registered", "global", "mapped"};
  if (variable) return subject_of(*variable, bytes, offset, made.place().folder);
  return {spaces[int(use)], "",           bytes,
          offset,           made.place(), is_freed() ? std::optional(freed.place()) : std::nullopt};
}

void Area::admit(const Operation& operation, const Operations& operations) {
  admitted = operation.number;
  usable_bytes = contents && operation.number < freed_at ? bytes : 0;
  while (!copies.empty() && operations.is_behind_all(*copies.front().operation)) copies.pop_front();
  rivals.clear();
  for (auto copy = copies.rbegin(); copy != copies.rend(); ++copy) {
    if (copy->operation->first_tick < operation.follows_all_before) break;
    if (!operation.follows(*copy->operation)) rivals.push_back(*copy);
  }
  without_rivals[0] = without_rivals[1] = {0, rivals.empty() ? bytes : 0};
}

Memory::Memory(cpu::Allocator& allocator) : allocator_(allocator) {
  void* arena;
  for (arena_bytes_ = largest_arena; (arena = map_zeros(nullptr, arena_bytes_, PROT_NONE)) == MAP_FAILED;) {
    if ((arena_bytes_ /= 4) < smallest_arena)
      fail(cudaErrorMemoryAllocation,
           "the checker needs 64 GiB of addresses, though not of memory; lift `ulimit -v`");
  }
  arena_ = static_cast<char*>(arena);
  owners_ = static_cast<Area**>(calloc(arena_bytes_ / granule, sizeof(Area*)));
  require(owners_, cudaErrorMemoryAllocation);
}

// Coming

Area& Memory::add(char* begin, size_t bytes, char* contents, Use use) {
  const auto area = std::make_shared<Area>();
  area->begin = begin, area->bytes = bytes, area->contents = contents, area->use = use;
  area->shadow.reset(bytes, true);
  return *live_.emplace(begin + bytes, area).first->second;
}

// In granules.
std::pair<size_t, size_t> Memory::stretch_of(const Area& area) const {
  const size_t offset = area.begin - arena_, margin = margin_of(area.bytes);
  return {(offset - margin) / granule, divide_up(offset + area.bytes + margin, granule)};
}

// The arena is used in order, and only when it has all been is a freed stretch taken again.
char* Memory::find_room(size_t bytes) {
  const size_t total = arena_bytes_ / granule, wanted = divide_up(bytes + 2 * margin_of(bytes), granule);
  for (size_t tried = 0, found = 0; tried < total + wanted; tried++) {
    if (next_granule_ == total) next_granule_ = found = 0;
    const Area* owner = owners_[next_granule_++];
    found = owner && owner->contents ? 0 : found + 1;
    if (found == wanted) return arena_ + (next_granule_ - wanted) * granule + margin_of(bytes);
  }
  fail(cudaErrorMemoryAllocation);
}

Area& Memory::allocate(size_t bytes, Use use, HostTrace made) {
  require(bytes <= allocator_.total_bytes(), cudaErrorMemoryAllocation);
  const bool is_hidden = use == Use::heap || (use == Use::device && !is_embedded);
  Lock lock(mutex_);
  char* const begin = find_room(bytes);
  require(is_hidden || map_zeros(begin, bytes, PROT_READ | PROT_WRITE) != MAP_FAILED,
          cudaErrorMemoryAllocation);
  Area& area = add(begin, bytes, is_hidden ? allocator_.allocate(bytes) : begin, use);
  area.made = std::move(made);
  area.shadow.reset(bytes, !is_hidden);  // The host's own writes are not seen.
  const auto [first, last] = stretch_of(area);
  std::fill(owners_ + first, owners_ + last, &area);
  if (use == Use::heap) heap_bytes += bytes;
  return area;
}

void Memory::add_registered(char* begin, size_t bytes) {
  HostTrace made = HostTrace::here();
  Lock lock(mutex_);
  add(begin, bytes, begin, Use::registered).made = std::move(made);
}

Area& Memory::add_for_this_operation(const Allocation& memory) {
  Lock lock(mutex_);
  has_passing_areas_ = true;
  return add(memory.begin, memory.bytes, memory.begin, Use::mapped);
}

void Memory::add_variables(const HeddleCheckModule& module, int64_t displacement) {
  Lock lock(mutex_);
  if (!modules_.emplace(&module, displacement).second) return;
  for (uint32_t index = 0; index < module.variable_count; index++) {
    const auto& [object, address, flags] = module.variables[index];
    char* const begin = address + (flags & HEDDLE_PER_DEVICE ? displacement : 0);
    Area& area = add(begin, object->bytes, begin, Use::variable);
    area.variable = object;
    area.made = HostTrace({object->file, object->line, 0, module.folder});
  }
}

// Finding

Memory::Areas::iterator Memory::holding(const void* address) {
  const auto next = live_.upper_bound(static_cast<const char*>(address));
  return next != live_.end() && next->second->begin <= address ? next : live_.end();
}

// Variables have gaps between them, and an address there is taken for a stray from the one before.
Area* Memory::find(const void* address) {
  constexpr size_t gap = 64;
  if (is_in_arena(address)) return owner_of(address);
  Lock lock(mutex_);
  if (const auto found = holding(address); found != live_.end()) return found->second.get();
  auto before = live_.upper_bound(static_cast<const char*>(address));
  if (before == live_.begin()) return nullptr;
  --before;
  return before->second->variable && address < before->first + gap ? before->second.get() : nullptr;
}

std::vector<std::shared_ptr<Area>> Memory::still_allocated() {
  Lock lock(mutex_);
  std::vector<std::shared_ptr<Area>> found;
  for (const auto& [end, area] : live_) {
    if (is_in_stretch(area->use) && area->use != Use::texture && !area->is_freed()) found.push_back(area);
  }
  return found;
}

bool Memory::open_to_host(char* address) {
  const size_t page = sysconf(_SC_PAGESIZE);
  Lock lock(mutex_);
  const Area* area = owner_of(address);
  if (!area || size_t(address - area->begin) >= area->bytes)
    return map_zeros(address - uintptr_t(address) % page, page, PROT_READ | PROT_WRITE) != MAP_FAILED;
  if (map_zeros(area->begin, area->bytes, PROT_READ | PROT_WRITE) == MAP_FAILED) return false;
  if (area->contents) memmove(area->begin, area->contents, area->bytes);
  return true;
}

void Memory::wipe_shadows() {
  Lock lock(mutex_);
  for (const auto& [end, area] : live_) area->shadow.wipe();
}

// Going

void Memory::retire(char* begin, uint64_t from_operation, HostTrace freed) {
  Lock lock(mutex_);
  const auto found = holding(begin);
  if (found == live_.end() || found->second->is_freed()) return;
  found->second->freed = std::move(freed);
  found->second->freed_at = from_operation;
}

void Memory::release(char* begin, HostTrace freed) {
  retire(begin, 0, std::move(freed));
  Lock lock(mutex_);
  const auto found = holding(begin);
  if (found == live_.end()) return;
  doomed_.push_back(std::move(live_.extract(found).mapped()));
  reap();
}

void Memory::free_from_heap(Area& area, HostTrace freed) {
  retire(area.begin, 0, std::move(freed));
  Lock lock(mutex_);
  bury(std::move(live_.extract(holding(area.begin)).mapped()));
}

void Memory::drop_all(Use use) {
  for (auto entry = live_.begin(); entry != live_.end();) {
    if (entry->second->use != use) {
      ++entry;
      continue;
    }
    entry->second->freed_at = 0;
    doomed_.push_back(std::move(live_.extract(entry++).mapped()));
  }
  reap();
}

void Memory::forget_variables() {
  Lock lock(mutex_);
  modules_.clear();
  drop_all(Use::variable);
}

void Memory::release_heap() {
  Lock lock(mutex_);
  drop_all(Use::heap);
}

void Memory::set_running(bool is_running) {
  Lock lock(mutex_);
  is_running_ = is_running;
  if (!is_running && std::exchange(has_passing_areas_, false)) drop_all(Use::mapped);
  reap();
}

void Memory::reap() {
  for (; !is_running_ && !doomed_.empty(); doomed_.pop_back()) bury(std::move(doomed_.back()));
}

// What is left of an area serves to explain a later use of it.
void Memory::bury(std::shared_ptr<Area> area) {
  if (!is_in_stretch(area->use)) return;
  if (area->contents != area->begin) allocator_.release(area->contents, area->bytes);
  if (area->use == Use::heap) {
    heap_bytes -= area->bytes;
  } else {
    map_zeros(area->begin, area->bytes, PROT_NONE);
  }
  area->contents = nullptr;
  area->usable_bytes = 0;
  area->shadow.reset(0, true);
  area->copies.clear(), area->rivals.clear();
  freed_.push_back(std::move(area));
  if (freed_.size() <= most_freed_areas) return;
  const auto [first, last] = stretch_of(*freed_.front());
  std::replace(owners_ + first, owners_ + last, freed_.front().get(), static_cast<Area*>(nullptr));
  freed_.pop_front();
}

}  // namespace heddle::check
