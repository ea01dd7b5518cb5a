#include "check/bounds.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "driver_api/mappings.h"
#include "entry_points.h"

namespace heddle::check {
namespace {

// A thread that seeks the end of an array would never find it among the sink's zeros.
constexpr uint32_t most_faults_of_a_thread = 1 << 22;

bool holds(const char* begin, uint64_t size, const char* address, uint64_t bytes) {
  const uint64_t offset = uintptr_t(address) - uintptr_t(begin);
  return offset < size && bytes <= size - offset;
}

char* as_pointer(size_t offset) { return reinterpret_cast<char*>(offset); }

// The last that starts at or before the address, or else the first.
std::optional<Subject> nearest(const std::vector<PlacedObject>& objects, const char* address) {
  const auto offset = [&](const PlacedObject& each) { return uintptr_t(address) - uintptr_t(each.begin); };
  const auto is_nearer = [&](const PlacedObject& a, const PlacedObject& b) { return offset(a) < offset(b); };
  const auto found = std::min_element(objects.begin(), objects.end(), is_nearer);
  if (found == objects.end()) return {};
  return subject_of(*found->object, found->bytes, offset(*found), checker->operation->module->folder);
}

// `explain` gives the finding's message, and its subject if there is one.
template <class Explain>
Target fault(const Caller& caller, Kind kind, const Site& site, uint64_t bytes, Explain explain) {
  checker->report(caller, kind, &site, nullptr, [&] {
    auto [message, subject] = explain();
    return Finding{kind, message, {checker->step(caller, site, describe_access(site, bytes))}, subject};
  });
  if (++caller.thread.faults > most_faults_of_a_thread)
    cpu::Worker::of(caller.record).abandon(cudaErrorIllegalAddress, "made faulty accesses without end");
  return {static_cast<char*>(memset(sink, 0, sizeof sink))};
}

using Explanation = std::pair<std::string, std::optional<Subject>>;

const char* noun_of(const Site& site) { return site.flags & HEDDLE_SITE_WRITES ? "write" : "read"; }

template <class FindSubject>
Target out_of_bounds(const Caller& caller, const Site& site, uint64_t bytes, const char* space,
                     FindSubject find) {
  return fault(caller, Kind::out_of_bounds, site, bytes, [&] {
    return Explanation(text_of("out-of-bounds %s of %s memory", noun_of(site), space), find());
  });
}

Target in_shared_memory(const Caller& caller, const Site& site, BlockState& owner, char* address,
                        uint64_t bytes) {
  const size_t offset = uintptr_t(address) - uintptr_t(owner.record->shared);
  bool is_inside = holds(owner.record->shared, owner.record->shared_bytes, address, bytes);
  for_each_word(offset, is_inside ? bytes : 0, [&](size_t word, unsigned mask) {
    is_inside &= (checker->shared_bytes_in_use[word] & mask) == mask;
  });
  if (is_inside) return {address, &owner.shared, offset, nullptr, &owner};
  return out_of_bounds(caller, site, bytes, "shared", [&] {
    std::vector<PlacedObject> objects = checker->shared_objects;
    if (objects.size() > 1 && !objects[0].bytes && offset < uintptr_t(objects[0].begin))
      objects.erase(objects.begin());
    return nearest(objects, as_pointer(offset));
  });
}

Target in_local_memory(const Caller& caller, const Site& site, char* address, uint64_t bytes) {
  for (const PlacedObject& each : caller.thread.locals) {
    if (holds(each.begin, each.bytes, address, bytes)) return {address};
  }
  return out_of_bounds(caller, site, bytes, "local", [&] { return nearest(caller.thread.locals, address); });
}

Target in_area(const Caller& caller, const Site& site, Area& area, char* address, uint64_t bytes) {
  const int64_t offset = address - area.begin;
  if (area.admitted != checker->operation->number) area.admit(*checker->operation, checker->operations);
  if (holds(area.begin, area.usable_bytes, address, bytes))
    return {area.contents + offset, &area.shadow, size_t(offset), &area};
  if (!holds(area.begin, area.bytes, address, 1) || area.usable_bytes)
    return out_of_bounds(caller, site, bytes, "global", [&] { return area.subject(offset); });
  return fault(caller, Kind::use_after_free, site, bytes, [&] {
    return Explanation(text_of("%s of memory that has been freed", noun_of(site)), area.subject(offset));
  });
}

Target in_nothing(const Caller& caller, const Site& site, char* address, uint64_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const bool is_known = checker->has_reported(Kind::host_memory, &site, nullptr);
  const bool is_hosts = is_known || (!checker->has_reported(Kind::out_of_bounds, &site, nullptr) &&
                                     !checker->memory.is_in_arena(address) &&
                                     !msync(address - uintptr_t(address) % page, page, MS_ASYNC));
  return fault(caller, is_hosts ? Kind::host_memory : Kind::out_of_bounds, site, bytes, [&] {
    const char* format = is_hosts                        ? "%s of host memory, at %p, by a kernel"
                         : uintptr_t(address) < 16 * MiB ? "%s through a null pointer, at %p"
                                                         : "%s at %p, which is in no allocation";
    return Explanation(text_of(format, noun_of(site), static_cast<void*>(address)), {});
  });
}

// Those outside the arena.
Area* find_area(const Caller& caller, char* address) {
  auto& recent = checker->recent_areas;
  for (Area* each : recent) {
    if (each && holds(each->begin, each->bytes, address, 1)) return each;
  }
  Area* found;
  cpu::Worker::of(caller.record).call_library([&] {
    if ((found = checker->memory.find(address))) return;
    Allocation other = find_mapping(address);
    if (!other.begin) other = checker->device.find_foreign(address);
    if (other.begin) found = &checker->memory.add_for_this_operation(other);
  });
  if (found) std::rotate(recent.begin(), recent.end() - 1, recent.end()), recent[0] = found;
  return found;
}

Target find_target(const Caller& caller, const Site& site, char* address, uint64_t bytes) {
  const cpu::Block& block = cpu::Block::of(caller.record);
  if (address == sink || site.flags & HEDDLE_SITE_PRIVATE) return {address};
  if (holds(block.shared - HEDDLE_BUFFER_SLACK, block.shared_bytes + 2 * HEDDLE_BUFFER_SLACK, address, 1))
    return in_shared_memory(caller, site, caller.block, address, bytes);
  if (block.launch().blocks_together > 1 && block.is_shared(address, bytes)) {
    for (auto& [record, other] : checker->blocks) {
      if (other.live && holds(record->shared, record->shared_bytes, address, 1))
        return in_shared_memory(caller, site, other, address, bytes);
    }
    return fault(caller, Kind::use_after_free, site, bytes, [&] {
      return Explanation(
          text_of("%s of the shared memory of a block that has ended, or not begun", noun_of(site)), {});
    });
  }
  if (site.flags & HEDDLE_SITE_SHARED) return in_shared_memory(caller, site, caller.block, address, bytes);
  if (holds(block.local_begin, block.local_end - block.local_begin, address, 1))
    return in_local_memory(caller, site, address, bytes);
  if (holds(static_cast<const char*>(block.launch().parameters), checker->operation->parameter_bytes, address,
            bytes))
    return {address};
  Area* area =
      checker->memory.is_in_arena(address) ? checker->memory.owner_of(address) : find_area(caller, address);
  return area ? in_area(caller, site, *area, address, bytes) : in_nothing(caller, site, address, bytes);
}

}  // namespace

std::string describe_access(const Site& site, uint64_t bytes) {
  const bool reads = site.flags & HEDDLE_SITE_READS, writes = site.flags & HEDDLE_SITE_WRITES;
  return text_of("%s %" PRIu64 " byte%s",
                 !writes ? "reads"
                 : reads ? "updates"
                         : "writes",
                 bytes, bytes == 1 ? "" : "s");
}

Subject Target::subject(size_t at) const {
  return area ? area->subject(at) : *nearest(checker->shared_objects, as_pointer(at));
}

Target locate_unusual(const Caller& caller, const Site& site, char* address, uint64_t bytes) {
  const Target target = find_target(caller, site, address, bytes);
  if (target.shadow && uintptr_t(address) % site.align) {
    checker->report(caller, Kind::misaligned, &site, nullptr, [&] {
      const std::string message = text_of("misaligned %s of %s memory: the address must be a multiple of %u",
                                          noun_of(site), target.space(), site.align);
      const Step step = checker->step(caller, site, describe_access(site, bytes));
      return Finding{Kind::misaligned, message, {step}, target.subject(target.offset)};
    });
  }
  return target;
}

void declare_shared(const HeddleCheckObject& object, size_t offset, uint64_t bytes) {
  checker->shared_objects.push_back({&object, as_pointer(offset), bytes});
  for_each_word(offset, bytes,
                [](size_t word, unsigned mask) { checker->shared_bytes_in_use[word] |= mask; });
}

}  // namespace heddle::check

namespace heddle {

using check::checker;

void api::__heddle_check_declare(const HeddleThread* thread, const HeddleCheckObject* object, char* address,
                                 uint64_t bytes) {
  if (object->space == HEDDLE_SHARED) {
    const size_t offset = address - thread->block->shared;
    if (bytes && !checker->shared_bytes_in_use[offset / check::word_bytes])
      check::declare_shared(*object, offset, bytes);
    return;
  }
  // Whatever lay here was in a frame that has gone.
  auto& locals = checker->caller(thread).thread.locals;
  const auto is_gone = [&](const check::PlacedObject& each) {
    return each.begin < address + bytes && address < each.begin + each.bytes;
  };
  locals.erase(std::remove_if(locals.begin(), locals.end(), is_gone), locals.end());
  locals.push_back({object, address, bytes});
}

char* api::__heddle_check_outside(const HeddleThread* thread, const HeddleCheckSite* site,
                                  const HeddleCheckObject* object, int64_t offset, uint64_t bytes) {
  const auto find = [&] {
    return check::subject_of(*object, object->bytes, offset, checker->operation->module->folder);
  };
  return check::out_of_bounds(checker->caller(thread), *site, bytes, check::space_names[object->space], find)
      .contents;
}

}  // namespace heddle
