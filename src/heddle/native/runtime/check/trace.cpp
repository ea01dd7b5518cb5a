// For `heddle explain --run`: puts the lanes' accesses and branches back together, as a warp would make them.
//
// Sectors are counted here. Shared accesses are written out as patterns, for `heddle.layout` to find their
// conflicts.
#include <inttypes.h>

#include <algorithm>

#include "check/checker.h"
#include "entry_points.h"

namespace heddle::check {
namespace {

constexpr uint64_t sector_bytes = 32, bank_row_bytes = 128, widest_access = 16;
constexpr size_t most_patterns = 256;  // of one site; any more are only counted
// A lane lets the rest catch up so often, and an instance that so many have overtaken is taken to be
// complete.
constexpr uint32_t traces_a_turn = 64, most_open_instances = 1 << 13;

using Values = std::array<uint64_t, lanes>;

struct Instance {
  const Site* site;
  bool is_shared;
  uint32_t active;
  Values values;
};

struct Totals {
  Place place;
  uint32_t flags, bytes;
  uint64_t requests = 0, lanes = 0, sectors = 0, fewest_sectors = 0, divergent = 0;
  std::map<Values, uint64_t> patterns = {};  // an idle lane has `never`
};

struct OpenInstances {
  std::unordered_map<uint64_t, Instance> by_name;
  std::deque<uint64_t> oldest_first;
};

struct Trace {
  std::map<const WarpState*, OpenInstances> open;
  std::map<std::tuple<std::string, const Site*, bool>, Totals> totals;  // by kernel, site and space
};

uint64_t count_distinct(std::vector<uint64_t> values) {
  std::sort(values.begin(), values.end());
  return std::unique(values.begin(), values.end()) - values.begin();
}

void count_instance(const Instance& instance) {
  const Site& site = *instance.site;
  const Operation& launch = *checker->operation;
  auto [entry, is_new] = immortal<Trace>().totals.try_emplace({launch.kernel, &site, instance.is_shared});
  Totals& totals = entry->second;
  if (is_new) totals = {{site.file, site.line, site.column, launch.module->folder}, site.flags, site.bytes};
  std::vector<uint64_t> values;
  for (unsigned lane = 0; lane < lanes; lane++) {
    if (instance.active >> lane & 1) values.push_back(instance.values[lane]);
  }
  totals.requests++;
  totals.lanes += values.size();
  if (!site.bytes) {
    totals.divergent += count_distinct(values) > 1;
  } else if (instance.is_shared) {
    const uint64_t origin = *std::min_element(values.begin(), values.end()) / bank_row_bytes * bank_row_bytes;
    Values pattern;
    for (unsigned lane = 0; lane < lanes; lane++)
      pattern[lane] = instance.active >> lane & 1 ? instance.values[lane] - origin : never;
    if (totals.patterns.size() < most_patterns || totals.patterns.count(pattern)) totals.patterns[pattern]++;
  } else {
    totals.fewest_sectors +=
        divide_up(count_distinct(values) * lesser(site.bytes, widest_access), sector_bytes);
    for (uint64_t& each : values) each /= sector_bytes;
    totals.sectors += count_distinct(values);
  }
}

void close_oldest(OpenInstances& open) {
  if (const auto node = open.by_name.extract(open.oldest_first.front())) count_instance(node.mapped());
  open.oldest_first.pop_front();
}

std::string patterns_as_json(const Totals& totals) {
  std::string text;
  for (const auto& [pattern, count] : totals.patterns) {
    text += text_of("%s[%" PRIu64, text.empty() ? "" : ", ", count);
    for (const uint64_t address : pattern)
      text += address == never ? ", null" : text_of(", %" PRIu64, address);
    text += "]";
  }
  return text;
}

}  // namespace

void finish_warp_trace(const Caller& caller) {
  auto& all = immortal<Trace>().open;
  const auto open = all.find(&caller.warp());
  if (open == all.end()) return;
  while (!open->second.oldest_first.empty()) close_oldest(open->second);
  all.erase(open);
}

const char* trace_path() {
  const char* path = getenv("HEDDLE_CHECK_TRACE");
  return path && *path ? path : nullptr;
}

// One line of JSON for each site.
void write_trace() {
  std::string text;
  for (const auto& [key, totals] : immortal<Trace>().totals) {
    const auto& [kernel, site, is_shared] = key;
    text += text_of(R"({"kernel": %s, "file": %s, "line": %u, "flags": %u, "bytes": %u, "is_shared": %d, )",
                    quoted(kernel).c_str(), quoted(totals.place.file).c_str(), totals.place.line,
                    totals.flags, totals.bytes, is_shared);
    for (const auto& [name, count] :
         {std::pair("requests", totals.requests), std::pair("lanes", totals.lanes),
          std::pair("sectors", totals.sectors), std::pair("divergent", totals.divergent),
          std::pair("fewest_sectors", totals.fewest_sectors)}) {
      text += text_of(R"("%s": %)" PRIu64 ", ", name, count);
    }
    text += R"("patterns": [)" + patterns_as_json(totals) + "]}\n";
  }
  write_whole(trace_path(), text);
}

}  // namespace heddle::check

namespace heddle {

using namespace check;

void api::__heddle_check_trace(const HeddleThread* thread, const HeddleCheckSite* site, uint64_t name,
                               uint64_t value) {
  const Caller caller = checker->caller(thread);
  const HeddleBlock& block = *thread->block;
  const bool is_shared = site->bytes && value - uintptr_t(block.shared) < block.shared_bytes;
  if (site->bytes && value - uintptr_t(block.local_begin) < uintptr_t(block.local_end - block.local_begin))
    return;
  OpenInstances& open = immortal<Trace>().open[&caller.warp()];
  // A function that is still called gives the same names each time.
  for (name += is_shared;; name += 2) {
    const auto [entry, is_new] = open.by_name.try_emplace(name, Instance{site, is_shared, 0, {}});
    Instance& instance = entry->second;
    if (is_new) open.oldest_first.push_back(name);
    if (instance.active & caller.lane_bit()) continue;
    instance.active |= caller.lane_bit();
    instance.values[caller.rank % lanes] = value;
    if (instance.active == ~0u) count_instance(open.by_name.extract(entry).mapped());
    break;
  }
  if (open.oldest_first.size() > most_open_instances) close_oldest(open);
  if (++caller.thread.traces % traces_a_turn == 0) api::__heddle_fiber_yield(thread);
}

}  // namespace heddle
