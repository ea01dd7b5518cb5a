// Threadgroups run one after another, and each thread is a fiber.
//
// A lane runs alone until it reaches a meeting: anything by which it could notice another. Of the lanes of a
// SIMD group, those that are furthest behind then go on together, which is how hardware treats structured
// code. A lane's position is its chain of calls and the round of each loop that it is in. Without
// optimisation, code lies in the order of its source, so addresses tell which position is earlier.
#include "gpu.h"

#include <string.h>
#include <sys/mman.h>

#include <algorithm>

#include "../model/machine.h"
#include "cpu/stack_switch.h"
#include "framework.h"

namespace twin {
namespace {

using heddle::cpu::Suspended;
using model::Meeting;

constexpr unsigned width = 32;
constexpr size_t stack_bytes = 1 << 20, guard_bytes = 1 << 16;
constexpr unsigned undefined_word = 0xcdcdcdcd;

struct Frame {
  const Frame* caller;
  const void* return_address;
};

struct Position {
  static constexpr unsigned longest = 128;

  // It is built from the innermost step outwards.
  void prepend(uintptr_t step) {
    expect(first, "calls and loops are nested too deeply for the model");
    steps[--first] = step;
  }
  const uintptr_t* begin() const { return steps + first; }
  const uintptr_t* end() const { return steps + longest; }
  bool operator==(const Position& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }
  bool operator<(const Position& other) const {
    return std::lexicographical_compare(begin(), end(), other.begin(), other.end());
  }

  unsigned first = longest;
  uintptr_t steps[longest];
};

enum class State { unstarted, ready, waiting, ended };

struct Fiber {
  State state;
  Suspended suspended;
  const void* outermost_frame;
  model::Loop* loop;
  Meeting meeting;
  unsigned value, source_lane, result;
  model::Product product;
  Position position;
};

struct Machine {
  const Dispatch* dispatch;
  const Mappings* resident;
  model::Inputs inputs;
  Fault fault;
  uint64_t patience;  // the times that a threadgroup's threads may still be seen lingering in a loop
  unsigned swaps = 0;
  Suspended scheduler;
  Fiber* current;
  char* stacks = nullptr;
  alignas(16) char threadgroup_memory[most_threadgroup_bytes];
  Fiber fibers[most_threads];
} machine;

// Section 8.1 lets Metal flush them, and Apple's GPUs do.
void flush_denormals() {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
  __builtin_arm_wsr64("fpcr", __builtin_arm_rsr64("fpcr") | 1 << 24);
#endif
}

float widen(uint16_t half) {
  const unsigned exponent = half >> 10 & 31, fraction = half & 1023;
  const unsigned bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
  const float size = exponent ? __builtin_bit_cast(float, bits) : fraction * 0x1p-24f;
  return half >> 15 ? -size : size;
}

void prepare_machine() {
  void* stacks = mmap(nullptr, most_threads * stack_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  expect(stacks != MAP_FAILED, "no memory for stacks");
  machine.stacks = static_cast<char*>(stacks);
  madvise(stacks, most_threads * stack_bytes, MADV_NOHUGEPAGE);
  for (unsigned rank = 0; rank < most_threads; rank++)
    mprotect(machine.stacks + rank * stack_bytes, guard_bytes, PROT_NONE);
  if (!plays("denormals")) flush_denormals();
}

Suspended run_thread(void*) {
  machine.current->outermost_frame = __builtin_frame_address(0);
  machine.dispatch->entry();
  machine.current->state = State::ended;
  return machine.scheduler;
}

void resume(Fiber& fiber) {
  machine.current = &fiber;
  const unsigned rank = machine.inputs.rank = &fiber - machine.fibers;
  if (fiber.state == State::ready)
    return heddle::cpu::__heddle_switch_stack(&machine.scheduler, fiber.suspended);
  fiber.loop = nullptr;
  // Tops are staggered, or all would fall in one set of the cache.
  char* top = machine.stacks + (rank + 1) * stack_bytes - rank % 64 * 320;
  heddle::cpu::__heddle_run_on_stack(&machine.scheduler, top, run_thread, nullptr);
}

[[noreturn]] void abort_dispatch(Fault fault) {
  machine.fault = fault;
  heddle::cpu::__heddle_resume(machine.scheduler);
}

void exchange(Fiber* lanes, unsigned count, unsigned active) {
  const auto is_active = [&](unsigned lane) { return active >> lane & 1; };
  unsigned votes = 0;
  for (unsigned lane = 0; lane < count; lane++)
    votes |= unsigned(is_active(lane) && lanes[lane].value) << lane;
  for (unsigned lane = 0; lane < count; lane++) {
    if (!is_active(lane)) continue;
    Fiber& fiber = lanes[lane];
    fiber.state = State::ready;
    fiber.result = votes;
    if (fiber.meeting != Meeting::shuffle) continue;
    expect(fiber.source_lane < width, "undefined: a shuffle names a lane beyond the SIMD group");
    fiber.result = is_active(fiber.source_lane) ? lanes[fiber.source_lane].value : undefined_word;
  }
}

// Apple promises no order of the sum, so this one is unlike that of any other device.
void multiply(const Fiber* lanes) {
  const auto row = [](unsigned lane) { return lane / 16 * 4 + lane / 2 % 4; };
  const auto column = [](unsigned lane, unsigned element) {
    return lane / 8 % 2 * 4 + lane % 2 * 2 + element;
  };
  float a[8][8], b[8][8];
  for (unsigned lane = 0; lane < width; lane++) {
    for (unsigned element = 0; element < 2; element++) {
      a[row(lane)][column(lane, element)] = lanes[lane].product.a[element];
      b[row(lane)][column(lane, element)] = lanes[lane].product.b[element];
    }
  }
  for (unsigned lane = 0; lane < width; lane++) {
    for (unsigned element = 0; element < 2; element++) {
      float sum = lanes[lane].product.c[element];
      for (unsigned k = 8; k--;) sum += a[row(lane)][k] * b[k][column(lane, element)];
      lanes[lane].product.d[element] = sum;
    }
  }
}

// Takes a SIMD group through one meeting. False if it has ended, or is at a barrier of the threadgroup.
bool advance(Fiber* lanes, unsigned count) {
  const Fiber* earliest = nullptr;
  unsigned active = 0;
  for (unsigned lane = 0; lane < count; lane++) {
    Fiber& fiber = lanes[lane];
    if (fiber.state < State::waiting) resume(fiber);
    if (machine.fault != Fault::none) return false;
    if (fiber.state == State::ended) continue;
    if (earliest && fiber.position == earliest->position) {
      active |= 1u << lane;
    } else if (!earliest || fiber.position < earliest->position) {
      earliest = &fiber;
      active = 1u << lane;
    }
  }
  if (!earliest || earliest->meeting == Meeting::threadgroup_barrier) return false;
  expect(earliest->meeting != Meeting::simdgroup_barrier || unsigned(__builtin_popcount(active)) == count,
         "undefined: not all threads of a SIMD group reach its barrier");
  if (earliest->meeting == Meeting::product) {
    expect(active == ~0u, "undefined: not all threads of a SIMD group reach its matrix product");
    multiply(lanes);
  }
  exchange(lanes, count, active);
  return true;
}

// False if all threads have ended.
bool pass_barrier(Fiber* fibers, unsigned count) {
  Fiber* const end = fibers + count;
  if (std::all_of(fibers, end, [](const Fiber& each) { return each.state == State::ended; })) return false;
  for (Fiber* each = fibers; each != end; each++) {
    expect(each->state == State::waiting && each->position == fibers->position,
           "undefined: not all threads of a threadgroup reach its barrier");
    each->state = State::ready;
  }
  return true;
}

void run_threadgroup(unsigned threads, uint64_t patience) {
  machine.patience = patience;
  memset(machine.threadgroup_memory, undefined_word & 0xff, machine.dispatch->threadgroup_bytes);
  for (unsigned rank = 0; rank < threads; rank++) machine.fibers[rank].state = State::unstarted;
  do {
    bool is_parked[most_threads / width] = {};
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (unsigned first = 0; first < threads; first += width) {
        bool& parked = is_parked[first / width];
        parked = parked || !advance(machine.fibers + first, std::min(width, threads - first));
        if (machine.fault != Fault::none) return;
        has_moved |= !parked;
      }
    }
  } while (pass_barrier(machine.fibers, threads));
}

}  // namespace

Fault execute(const Dispatch& dispatch, const Mappings& resident) {
  if (!machine.stacks) prepare_machine();
  machine.dispatch = &dispatch;
  machine.resident = &resident;
  machine.fault = Fault::none;
  machine.inputs.buffer = dispatch.buffer.empty() ? nullptr : dispatch.buffer.data();
  machine.inputs.threadgroup_memory = dispatch.threadgroup_bytes ? machine.threadgroup_memory : nullptr;
  const uint64_t patience = plays("impatient") ? 1 << 8 : 1 << 20;
  auto& [x, y, z] = machine.inputs.group;
  for (z = 0; z < dispatch.groups[2]; z++)
    for (y = 0; y < dispatch.groups[1]; y++)
      for (x = 0; x < dispatch.groups[0] && machine.fault == Fault::none; x++)
        run_threadgroup(dispatch.threads, patience);
  return machine.fault;
}

}  // namespace twin

namespace model {

using twin::expect;
using twin::machine;

EXPORT const Inputs* model_inputs() { return &machine.inputs; }

EXPORT void* model_device_memory(unsigned long address, unsigned long bytes) {
  for (const twin::Mapping& mapping : *machine.resident) {
    const uint64_t offset = address - mapping.address;
    if (offset >= mapping.bytes || bytes > mapping.bytes - offset) continue;
    expect(address % bytes == 0, "undefined: an access to device memory is misaligned");
    return mapping.host + offset;
  }
  twin::abort_dispatch(twin::Fault::page_fault);
}

EXPORT void model_check_threadgroup_memory(unsigned long address, unsigned long bytes) {
  const uint64_t offset = address - uintptr_t(machine.threadgroup_memory);
  expect(offset < machine.dispatch->threadgroup_bytes,
         "undefined: an access lies outside threadgroup memory");
  expect(offset % bytes == 0, "undefined: an access to threadgroup memory is misaligned");
}

EXPORT unsigned model_meet(const void* innermost, Meeting meeting, unsigned value, unsigned lane) {
  twin::Fiber& fiber = *machine.current;
  fiber.position.first = twin::Position::longest;
  const Loop* loop = fiber.loop;
  for (auto* frame = static_cast<const twin::Frame*>(innermost); frame != fiber.outermost_frame;
       frame = frame->caller) {
    fiber.position.prepend(uintptr_t(frame->return_address));
    for (; loop && loop->frame == frame->caller; loop = loop->outer) {
      fiber.position.prepend(loop->rounds);
      fiber.position.prepend(uintptr_t(loop->site));
    }
  }
  fiber.state = twin::State::waiting;
  fiber.meeting = meeting, fiber.value = value, fiber.source_lane = lane;
  heddle::cpu::__heddle_switch_stack(&fiber.suspended, machine.scheduler);
  return fiber.result;
}

EXPORT void model_multiply(const void* frame, Product product) {
  machine.current->product = product;
  model_meet(frame, Meeting::product);
}

EXPORT void model_enter_loop(const void* innermost, Loop& loop) {
  const auto* frame = static_cast<const twin::Frame*>(innermost);
  loop = {machine.current->loop, frame->caller, frame->return_address, 0};
  machine.current->loop = &loop;
}

// Lets other threads run, which the loop may be waiting for.
EXPORT void model_linger(const void* frame) {
  if (!--machine.patience) twin::abort_dispatch(twin::Fault::timeout);
  model_meet(frame, Meeting::step);
}

EXPORT void model_leave_loop(Loop& loop) { machine.current->loop = loop.outer; }

EXPORT float model_dot(const void* halves, const void* other_halves, int count) {
  static const bool is_wrong = twin::plays("miscalculates");
  const auto *a = static_cast<const uint16_t*>(halves), *b = static_cast<const uint16_t*>(other_halves);
  float sum = 0;
  for (int index = is_wrong; index < count; index++) sum += twin::widen(a[index]) * twin::widen(b[index]);
  return sum;
}

EXPORT bool model_fails_spuriously() { return ++machine.swaps % 3 == 0; }

EXPORT void model_undefined(const char* what) { twin::stop("undefined: %s", what); }

// clang calls these where it was told to look for undefined behaviour.
EXPORT void __ubsan_handle_divrem_overflow_minimal_abort() {
  model_undefined("a division by zero, or one that overflows");
}
#define OVERFLOW(operation)                                           \
  EXPORT void __ubsan_handle_##operation##_overflow_minimal_abort() { \
    model_undefined("a signed integer overflows");                    \
  }
OVERFLOW(add)
OVERFLOW(sub)
OVERFLOW(mul)
OVERFLOW(negate)
#undef OVERFLOW

}  // namespace model
