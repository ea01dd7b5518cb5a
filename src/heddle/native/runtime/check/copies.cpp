// What kernels have the runtime do with memory: copies of every kind, the heap, and printf's strings.
#include "check/accesses.h"
#include "cpu/services.h"
#include "cpu/tensor_map.h"
#include "entry_points.h"
#include "support/printf.h"

namespace heddle::check {
namespace {

Target read_span(const Caller& caller, const Site& site, char* address, uint64_t bytes) {
  const Target target = locate(caller, site, address, bytes);
  check_read(caller, site, target, bytes, true);
  return target;
}

Target write_span(const Caller& caller, const Site& site, char* address, uint64_t bytes, const void* stored) {
  const Target target = locate(caller, site, address, bytes);
  check_write(caller, site, target, bytes, stored);
  return target;
}

// The rest, up to `bytes`, becomes zeros.
Target copy_span(const Caller& caller, const Site& writing, char* to, uint64_t bytes, const Site& reading,
                 char* from, uint64_t present) {
  const char* source = present ? read_span(caller, reading, from, present).contents : sink;
  if (source == sink) present = 0;
  const Target target = write_span(caller, writing, to, bytes, present == bytes ? source : nullptr);
  if (target.contents != sink) {
    memmove(target.contents, source, present);
    memset(target.contents + present, 0, bytes - present);
  }
  return target;
}

void set_in_flight(Shadow& shared, const AsyncCopy& copy, bool is_in_flight) {
  for_each_word(copy.offset, copy.site->bytes, [&](size_t word, unsigned mask) {
    mask <<= Shadow::in_flight_shift;
    shared.states[word] = is_in_flight ? shared.states[word] | mask : shared.states[word] & ~mask;
  });
}

HostTrace trace_of(const Site& site) {
  return HostTrace({site.file, site.line, site.column, checker->operation->module->folder});
}

class DeviceStrings final : public Strings {
 public:
  const char* read(const char* address) override {
    if (!checker->memory.is_in_arena(address)) return address;
    const Area* area = checker->memory.owner_of(address);
    const size_t offset = area ? address - area->begin : 0;
    if (!area || !area->contents || offset >= area->bytes) return stray = address, "";
    if (!memchr(area->contents + offset, 0, area->bytes - offset))
      return stray = area->begin + area->bytes, "";
    return area->contents + offset;
  }

  const char* stray = nullptr;
};

}  // namespace
}  // namespace heddle::check

namespace heddle {

using namespace check;

void api::__heddle_check_copy(const HeddleThread* thread, const HeddleCheckSite* writing, char* to,
                              const HeddleCheckSite* reading, char* from, uint64_t bytes) {
  if (bytes) copy_span(checker->caller(thread), *writing, to, bytes, *reading, from, bytes);
}

void api::__heddle_check_fill(const HeddleThread* thread, const HeddleCheckSite* site, char* to,
                              uint32_t byte, uint64_t bytes) {
  if (!bytes) return;
  char stored[64];
  memset(stored, byte, sizeof stored);
  char* place =
      write_span(checker->caller(thread), *site, to, bytes, bytes <= sizeof stored ? stored : nullptr)
          .contents;
  if (place != sink) memset(place, byte, bytes);
}

// The bytes move at once, but count as written only at the wait.
void api::__heddle_check_copy_async(const HeddleThread* thread, const HeddleCheckSite* writing, char* to,
                                    const HeddleCheckSite* reading, char* from, uint64_t present_bytes) {
  const Caller caller = checker->caller(thread);
  const uint64_t bytes = writing->bytes;
  const Target target = copy_span(caller, *writing, to, bytes, *reading, from, lesser(present_bytes, bytes));
  if (target.owner != &caller.block) return;
  caller.thread.copies.push_back({writing, target.offset, caller.thread.committed_groups});
  set_in_flight(caller.block.shared, caller.thread.copies.back(), true);
}

void api::__heddle_check_commit_copies(const HeddleThread* thread) {
  checker->caller(thread).thread.committed_groups++;
}

void api::__heddle_check_wait_copies(const HeddleThread* thread, uint32_t pending_groups) {
  const Caller caller = checker->caller(thread);
  std::vector<AsyncCopy>& copies = caller.thread.copies;
  auto copy = copies.begin();
  for (; copy != copies.end() && uint64_t(copy->group) + pending_groups < caller.thread.committed_groups;
       ++copy) {
    char* const place = thread->block->shared + copy->offset;
    set_in_flight(caller.block.shared, *copy, false);
    write_span(caller, *copy->site, place, copy->site->bytes, place);
  }
  copies.erase(copies.begin(), copy);
}

void api::__heddle_check_copy_bulk(const HeddleThread* thread, const HeddleCheckSite* writing, char* to,
                                   const HeddleCheckSite* reading, char* from, uint32_t bytes,
                                   HeddleBulkOperation operation, HeddleElement type) {
  if (!bytes) return;
  const Caller caller = checker->caller(thread);
  from = read_span(caller, *reading, from, bytes).contents;
  to = write_span(caller, *writing, to, bytes, nullptr).contents;
  if (to != sink && from != sink) api::__heddle_cpu_copy_bulk(thread, to, from, bytes, operation, type);
}

uint32_t api::__heddle_check_copy_tensor(const HeddleThread* thread, const HeddleCheckSite* writing,
                                         const HeddleCheckSite* reading, char* tensor_map, char* box,
                                         HeddleBulkOperation operation, uint32_t rank, int32_t x, int32_t y,
                                         int32_t z, int32_t w, int32_t v) {
  const Caller caller = checker->caller(thread);
  const auto touch = [&](bool writes, char* address, uint64_t bytes) {
    return (writes ? write_span(caller, *writing, address, bytes, nullptr)
                   : read_span(caller, *reading, address, bytes))
        .contents;
  };
  cpu::TensorMap map = {};
  if (const char* found = touch(false, tensor_map, sizeof map); found != sink)
    memcpy(&map, found, sizeof map);
  const int32_t corner[] = {x, y, z, w, v};
  const int64_t first = std::max(x, 0),
                end = std::min<int64_t>(int64_t(x) + map.counts[0], map.last_index[0] + 1ll);
  ptrdiff_t distance = 0;
  for (unsigned row = 0; map.mark == map.signature && first < end && row < map.rows(); row++) {
    if (char* address = map.find_row(corner, row)) {
      address += first * map.strides[0];
      const char* contents = touch(operation != HEDDLE_BULK_LOAD, address, (end - first) * map.strides[0]);
      if (contents == sink)
        cpu::Worker::of(thread).abandon(cudaErrorIllegalAddress, "made a faulty tensor copy");
      distance = contents - address;
    }
  }
  map.address += distance;
  const uint32_t bytes = api::__heddle_cpu_copy_tensor(thread, &map, box, operation, rank, x, y, z, w, v);
  touch(operation == HEDDLE_BULK_LOAD, box, map.rows() * map.row_pitch());
  return bytes;
}

void* api::__heddle_check_malloc(const HeddleThread* thread, const HeddleCheckSite* site, uint64_t bytes) {
  cpu::Worker& worker = cpu::Worker::of(thread);
  const size_t limit = worker.services.limits.heap_bytes;
  if (bytes > limit - lesser(checker->memory.heap_bytes, limit)) return nullptr;
  char* address = nullptr;
  worker.call_library([&] {
    succeeds(
        [&] { address = checker->memory.allocate(greater(bytes, 1), Use::heap, trace_of(*site)).begin; });
  });
  return address;
}

void api::__heddle_check_free(const HeddleThread* thread, const HeddleCheckSite* site, char* address) {
  if (!address) return;
  const Caller caller = checker->caller(thread);
  Area* area = checker->memory.is_in_arena(address) ? checker->memory.owner_of(address) : nullptr;
  if (area && area->use == Use::heap && area->begin == address && !area->is_freed()) {
    return cpu::Worker::of(thread).call_library(
        [&] { checker->memory.free_from_heap(*area, trace_of(*site)); });
  }
  checker->report(caller, Kind::invalid_free, site, nullptr, [&] {
    const char* message = area && area->is_freed() ? "free of memory that has been freed already"
                                                   : "free of an address that malloc did not give a kernel";
    return Finding{Kind::invalid_free,
                   message,
                   {checker->step(caller, *site, "frees it")},
                   area ? std::optional(area->subject(address - area->begin)) : std::nullopt};
  });
}

int api::__heddle_check_vprintf(const HeddleThread* thread, const HeddleCheckSite* site, const char* format,
                                const void* arguments) {
  if (!format) return -1;
  cpu::Worker& worker = cpu::Worker::of(thread);
  DeviceStrings strings;
  int parsed;
  worker.call_library([&] {
    std::vector<char> text;
    parsed = format_packed(text, strings.read(format), arguments, SIZE_MAX, &strings);
    worker.services.print(text);
  });
  if (strings.stray) locate(checker->caller(thread), *site, const_cast<char*>(strings.stray), 1);
  return parsed;
}

}  // namespace heddle
