#include "cpu/machine.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#include "device.h"
#include "support/arithmetic.h"
#include "support/failure.h"

namespace heddle::cpu {
namespace {

constexpr unsigned long max_workers = 1024;
constexpr uint64_t unlimited = UINT64_MAX;

// A small text file of /proc or /sys. One that is missing reads as empty.
class Text {
 public:
  explicit Text(const char* folder, const char* name = "") {
    char path[1024];
    snprintf(path, sizeof path, "%s%s", folder, name);
    if (FILE* file = fopen(path, "re")) {
      if (!fread(text_, 1, sizeof text_ - 1, file)) text_[0] = 0;
      fclose(file);
    }
  }

  const char* after(const char* label) const {
    const char* found = strstr(text_, label);
    return found ? found + strlen(label) : "";
  }

  // Control groups write "max" or -1 for no limit.
  uint64_t number_after(const char* label = "") const {
    const long long value = atoll(after(label));
    return value > 0 ? value : unlimited;
  }

 private:
  char text_[4096] = "";
};

// The tightest of a limit over this process's control group (version 2) and all that enclose it.
template <class Read>
uint64_t tightest_in_control_groups(Read read) {
  char folder[512];
  const Text membership("/proc/self/cgroup");
  const char* group = membership.after("0::");
  const int root = snprintf(folder, sizeof folder, "/sys/fs/cgroup");
  snprintf(folder + root, sizeof folder - root, "%.*s", int(strcspn(group, "\n")), group);
  uint64_t limit = read(folder);
  while (char* slash = strrchr(folder + root, '/')) {
    *slash = 0;
    limit = lesser(limit, read(folder));
  }
  return limit;
}

uint64_t cores_in_quota(uint64_t quota, uint64_t period) {
  return quota == unlimited || period == unlimited ? unlimited : divide_up(quota, period);
}

// One of those that the processors are divided among. Where the system does not say, it is a large one.
struct LastLevelCache {
  LastLevelCache() {
    const char* folder = "/sys/devices/system/cpu/cpu0/cache/index3";
    bytes = lesser(Text(folder, "/size").number_after(), MiB) * KiB;
    const Text mask(folder, "/shared_cpu_map");
    for (const char* at = mask.after(""); *at; at++) {
      const char digit[] = {*at, 0};
      sharers += __builtin_popcount(strtoul(digit, nullptr, 16));
    }
    sharers = greater(sharers, 1);
  }

  uint64_t bytes = 0, sharers = 0;
};

#ifdef __x86_64__

constexpr const char* levels[] = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};

struct Cpuid {
  explicit Cpuid(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// An index into `levels`, which the x86-64 psABI defines under "Micro-Architecture Levels".
int highest_level() {
  auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  const Cpuid basic(1), structured(7), extended(0x80000001);
  if (!has(basic.ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B)) return 0;
  if (!has(basic.ecx, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_OSXSAVE) ||
      !has(structured.ebx, bit_AVX2 | bit_BMI | bit_BMI2) || !has(extended.ecx, bit_LZCNT))
    return 1;

  // The system must also save the wider registers.
  constexpr unsigned ymm_state = 0x06, zmm_state = 0xe6;
  unsigned saved, unused;
  asm volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  if (!has(saved, ymm_state)) return 1;
  return has(saved, zmm_state) &&
                 has(structured.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL)
             ? 3
             : 2;
}

#else

constexpr const char* levels[] = {"neon"};
int highest_level() { return 0; }

#endif

}  // namespace

unsigned usable_cores() {
  uint64_t cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (!sched_getaffinity(0, sizeof allowed, &allowed)) cores = CPU_COUNT(&allowed);
#endif
  const uint64_t quota_v2 = tightest_in_control_groups([](const char* folder) {
    const Text limit(folder, "/cpu.max");
    return cores_in_quota(limit.number_after(), limit.number_after(" "));
  });
  const uint64_t quota_v1 = cores_in_quota(Text("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").number_after(),
                                           Text("/sys/fs/cgroup/cpu/cpu.cfs_period_us").number_after());
  return lesser(lesser(cores, max_workers), lesser(quota_v1, quota_v2));
}

unsigned worker_count() {
  if (is_checking()) return 1;
  const char* text = getenv("HEDDLE_THREADS");
  if (!text || !*text) return usable_cores();
  char* end;
  const unsigned long count = strtoul(text, &end, 10);
  if (*end || count < 1 || count > max_workers) {
    fail(cudaErrorInitializationError, "HEDDLE_THREADS is '%s', but must be a whole number from 1 to %lu",
         text, max_workers);
  }
  return count;
}

uint64_t total_memory() {
  const uint64_t limit_v2 = tightest_in_control_groups(
      [](const char* folder) { return Text(folder, "/memory.max").number_after(); });
  const uint64_t limit_v1 = Text("/sys/fs/cgroup/memory/memory.limit_in_bytes").number_after();
  return lesser(uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE), lesser(limit_v1, limit_v2));
}

uint64_t available_memory() {
  return lesser(total_memory(),
                saturating_multiply_add(Text("/proc/meminfo").number_after("MemAvailable:"), KiB));
}

uint64_t cache_capacity(unsigned workers) {
  // A virtual machine is shown the whole of a cache that it shares with others.
  constexpr uint64_t least = 16 * MiB, most_a_worker = 24 * MiB;
  static const LastLevelCache cache;
  const uint64_t within_reach = cache.bytes * divide_up(workers, cache.sharers);
  return greater(least, lesser(within_reach, workers * most_a_worker));
}

void processor_name(char* name, size_t size) {
#ifdef __APPLE__
  char model[128] = "";
  size_t room = sizeof model - 1;
  sysctlbyname("machdep.cpu.brand_string", model, &room, nullptr, 0);
#else
  const Text description("/proc/cpuinfo");
  const char* model = description.after("model name\t: ");
#endif
  const int length = strcspn(model, "\n");
  snprintf(name, size, length ? "Heddle CPU (%.*s)" : "Heddle CPU%.*s", length, model);
}

void require_cpu_level(const char* level) {
  const int highest = highest_level();
  for (int i = 0; i <= highest; i++) {
    if (!strcmp(level, levels[i])) return;
  }
  fail(cudaErrorNoKernelImageForDevice,
       "this program's kernels were built for %s, but this processor is %s; rebuild it with HEDDLE_CPU=%s",
       level, levels[highest], levels[highest]);
}

}  // namespace heddle::cpu
