#include "shader/memory.h"

#include <string.h>
#include <sys/mman.h>

namespace heddle::shader {
namespace {

constexpr uint64_t window_bytes = uint64_t(1) << HEDDLE_WINDOW_BITS;
constexpr size_t alignment = 256;
// A card forgives a small overrun, and programs have come to count on it.
constexpr size_t padding = 4 * KiB, buffer_unit = 64 * KiB;

size_t shared_buffer_bytes(Placement placement) {
  return placement == Placement::device ? 32 * MiB : 4 * MiB;
}
bool is_small(size_t bytes, Placement placement) { return bytes <= shared_buffer_bytes(placement) / 4; }

// The entry of a map by beginnings that holds the address, or the map's end.
template <class Map>
auto holder_of(Map& map, const void* address) {
  auto entry = map.upper_bound(static_cast<const char*>(address));
  if (entry == map.begin()) return map.end();
  --entry;
  return uintptr_t(address) - uintptr_t(entry->first) < entry->second.bytes ? entry : map.end();
}

}  // namespace

// Whole windows, reserved so that nothing else can have their addresses, with a buffer between the margins.
class Memory::Window {
 public:
  Window(size_t bytes, Placement placement)
      : bytes(bytes), placement(placement), extent(round_up(bytes + 2 * HEDDLE_WINDOW_MARGIN, window_bytes)) {
    constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char* const mapped = static_cast<char*>(mmap(nullptr, extent + window_bytes, PROT_NONE, flags, -1, 0));
    if (mapped == MAP_FAILED) out_of_addresses();
    first = reinterpret_cast<char*>(round_up(uintptr_t(mapped), window_bytes));
    if (first > mapped) munmap(mapped, first - mapped);
    munmap(first + extent, mapped + window_bytes - first);
    if (number() > HEDDLE_LOCAL_WINDOW && number() + extent / window_bytes <= HEDDLE_WINDOWS) return;
    munmap(first, extent);
    out_of_addresses();
  }
  Window(const Window&) = delete;
  ~Window() {
    buffer.reset();
    munmap(first, extent);
  }

  char* begin() const { return first + HEDDLE_WINDOW_MARGIN; }
  uint64_t number() const { return uintptr_t(first) / window_bytes; }

  const size_t bytes;
  const Placement placement;
  const size_t extent;
  char* first;
  std::unique_ptr<Buffer> buffer;

 private:
  [[noreturn]] static void out_of_addresses() {
    fail(cudaErrorMemoryAllocation,
         "cannot reserve 4 GiB of address space for a buffer; lift any limit on it (ulimit -v)");
  }
};

void Memory::open() {
  constexpr size_t bytes = sizeof(HeddleShaderState);
  state_ = {driver_.allocate(bytes, Placement::device)};
  if (!state_) exhausted(bytes, Placement::device);
  scheduler_.at_once([&](Queue& queue) { queue.fill(state_, bytes, 0); });
}

void Memory::trim() {
  Lock lock(mutex_);
  while (!ranges_.empty()) remove_window(const_cast<char*>(ranges_.begin()->first));
  for (Gaps& gaps : gaps_) gaps = {};
  device_bytes_ = 0;
}

void Memory::close() { state_ = {}; }

// Windows

char* Memory::add_window(size_t bytes, Placement placement) {
  const Properties& device = driver_.properties;
  scheduler_.require_driver();
  if (placement == Placement::host && !device.import_alignment) {
    fail(cudaErrorNotSupported,
         "%s cannot use the host's memory, so it has no pinned or managed memory; update its driver",
         device.name);
  }
  const size_t unit = greater(buffer_unit, device.import_alignment);
  const auto window = std::make_shared<Window>(
      lesser(round_up(bytes + padding, unit), device.largest_buffer / unit * unit), placement);
  if (placement == Placement::device) {
    window->buffer = driver_.allocate(window->bytes, placement);
  } else if (!mprotect(window->begin(), window->bytes, PROT_READ | PROT_WRITE)) {
    window->buffer = driver_.import(window->begin(), window->bytes);
  }
  if (!window->buffer) exhausted(bytes, placement);
  publish(*window);
  ranges_[window->begin()] = {window->bytes, window};
  return window->begin();
}

void Memory::publish(const Window& window) {
  const std::vector<uint64_t> distances(window.extent / window_bytes,
                                        window.buffer->address - uintptr_t(window.begin()));
  const Place entry = state_ + offsetof(HeddleShaderState, distances) + window.number() * sizeof(uint64_t);
  scheduler_.at_once(
      [&](Queue& queue) { queue.write(entry, distances.data(), distances.size() * sizeof(uint64_t)); });
}

void Memory::remove_window(char* begin) {
  const auto range = ranges_.find(begin);
  scheduler_.discard(std::move(range->second.window));
  ranges_.erase(range);
}

void Memory::exhausted(size_t bytes, Placement placement) {
  const Properties& device = driver_.properties;
  if (placement == Placement::host) {
    fail(cudaErrorMemoryAllocation, "%s cannot have %zu more bytes of pinned or managed memory; free some",
         device.name, bytes);
  }
  fail(cudaErrorMemoryAllocation,
       "%s has no room for %zu bytes, with %zu of its %zu MiB allocated; free some", device.name, bytes,
       size_t(device_bytes_ / MiB), size_t(device.memory_bytes / MiB));
}

// Allocations

void Memory::Gaps::add(char* begin, size_t bytes) {
  by_address.emplace(begin, bytes);
  by_size.insert({bytes, begin});
}

void Memory::Gaps::remove(char* begin, size_t bytes) {
  by_address.erase(begin);
  by_size.erase({bytes, begin});
}

char* Memory::allocate(size_t bytes, Placement placement) {
  const Properties& device = driver_.properties;
  Lock lock(mutex_);
  if (bytes > device.memory_bytes - (placement == Placement::device ? device_bytes_ : 0))
    exhausted(bytes, placement);
  if (const size_t most = device.largest_buffer / buffer_unit * buffer_unit; bytes > most) {
    fail(cudaErrorMemoryAllocation, "%s allows at most %zu bytes in one allocation, not %zu; split it",
         device.name, most, bytes);
  }
  bytes = round_up(greater(bytes, 1), alignment);
  char* address;
  if (is_small(bytes, placement)) {
    Gaps& gaps = gaps_of(placement);
    if (gaps.by_size.lower_bound({bytes, nullptr}) == gaps.by_size.end()) {
      gaps.add(add_window(shared_buffer_bytes(placement), placement), shared_buffer_bytes(placement));
      gaps.buffers++;
    }
    const auto [room, begin] = *gaps.by_size.lower_bound({bytes, nullptr});
    gaps.remove(begin, room);
    if (room > bytes) gaps.add(begin + bytes, room - bytes);
    address = begin;
  } else {
    address = add_window(bytes, placement);
  }
  if (placement == Placement::device) device_bytes_ += bytes;
  return address;
}

void Memory::release(char* address, size_t bytes) {
  bytes = round_up(greater(bytes, 1), alignment);
  Lock lock(mutex_);
  const auto range = holder_of(ranges_, address);
  if (range == ranges_.end()) return;  // A reset has taken it.
  const Placement placement = range->second.window->placement;
  if (placement == Placement::device) device_bytes_ -= bytes;
  if (!is_small(bytes, placement)) return remove_window(address);

  Gaps& gaps = gaps_of(placement);
  if (const auto next = gaps.by_address.find(address + bytes); next != gaps.by_address.end()) {
    bytes += next->second;
    gaps.remove(next->first, next->second);
  }
  if (const auto next = gaps.by_address.lower_bound(address); next != gaps.by_address.begin()) {
    if (const auto [begin, room] = *std::prev(next); begin + room == address) {
      gaps.remove(begin, room);
      address = begin;
      bytes += room;
    }
  }
  if (bytes < shared_buffer_bytes(placement) || gaps.buffers == 1) return gaps.add(address, bytes);
  gaps.buffers--;
  remove_window(address);
}

MemoryUse Memory::use() {
  Lock lock(mutex_);
  const size_t total = driver_.properties.memory_bytes;
  return {total - lesser(device_bytes_, total), total};
}

// Registered memory

void Memory::register_host(const Allocation& memory) {
  const Properties& device = driver_.properties;
  if (!device.import_alignment || memory.bytes > device.largest_buffer - 2 * device.import_alignment) return;
  const size_t offset = uintptr_t(memory.begin) % device.import_alignment;
  const auto window =
      std::make_shared<Window>(round_up(offset + memory.bytes, device.import_alignment), Placement::host);
  scheduler_.require_driver();
  window->buffer = driver_.import(memory.begin - offset, window->bytes);
  if (!window->buffer) return;
  Lock lock(mutex_);
  publish(*window);
  char* const alias = window->begin() + offset;
  ranges_[memory.begin] = ranges_[alias] = {memory.bytes, window, offset};
  foreign_[alias] = {alias, memory.bytes, MemoryKind::device};
}

void Memory::unregister_host(const Allocation& memory) {
  Lock lock(mutex_);
  const auto range = ranges_.find(memory.begin);
  if (range == ranges_.end()) return;
  char* const alias = range->second.window->begin() + range->second.offset;
  foreign_.erase(alias);
  ranges_.erase(range);
  remove_window(alias);
}

void* Memory::device_address(void* host) {
  Lock lock(mutex_);
  const auto range = holder_of(ranges_, host);
  if (range == ranges_.end()) {
    fail(cudaErrorNotSupported,
         "%s cannot map these registered pages, as may be if they are a file's or read-only; use "
         "cudaHostAlloc",
         driver_.properties.name);
  }
  return range->second.window->begin() + range->second.offset + (static_cast<char*>(host) - range->first);
}

// Finding

void Memory::add_foreign(const Allocation& memory) {
  Lock lock(mutex_);
  foreign_[memory.begin] = memory;
}

void Memory::remove_foreign(const Allocation& memory) {
  Lock lock(mutex_);
  foreign_.erase(memory.begin);
}

Allocation Memory::find_foreign(const void* address) {
  Lock lock(mutex_);
  const auto entry = holder_of(foreign_, address);
  return entry == foreign_.end() ? Allocation{} : entry->second;
}

Place Memory::find(const void* address, size_t* left) {
  Lock lock(mutex_);
  const auto entry = holder_of(ranges_, address);
  if (entry == ranges_.end()) return {};
  const auto& [bytes, window, offset] = entry->second;
  const size_t inside = static_cast<const char*>(address) - entry->first;
  if (left) *left = bytes - inside;
  return {{window, window->buffer.get()}, offset + inside};
}

// The device's own transfers

void Memory::write(char* to, const void* data, size_t bytes) {
  const Place place = find(to);
  scheduler_.at_once([&](Queue& queue) { queue.write(place, data, bytes); });
}

void Memory::zero(char* to, size_t bytes) {
  const Place place = find(to);
  scheduler_.at_once([&](Queue& queue) { queue.fill(place, round_up(bytes, alignment), 0); });
}

void Memory::read(void* data, const Place& from, size_t bytes) {
  const Place staged = staging_.take(bytes);
  scheduler_.wait(scheduler_.at_once([&](Queue& queue) { queue.copy(staged, from, bytes); }));
  memcpy(data, staged.host(), bytes);
}

}  // namespace heddle::shader
