// Kernels written in C++ straight against abi.h, to reach what the compiler does not produce on demand.
// The fat binary is the file that FAT_BINARY names; every kernel's one parameter is a pointer.
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iterator>
#include <thread>

#include "abi.h"
#include "cases.h"

extern "C" int __cudaRegisterFunction(void**, const void*, char*, const char*, int, uint3*, uint3*, dim3*,
                                      dim3*, int*);
extern "C" void __cudaRegisterVar(void**, const void*, char*, const char*, int, size_t, int, int);

namespace {

using Entry = void (*)(const void*, const void*);

template <class Context, void (*body)(int*, const Context*)>
void entry(const void* parameters, const void* context) {
  EQUAL(uintptr_t(parameters) % 64, 0);
  body(*static_cast<int* const*>(parameters), static_cast<const Context*>(context));
}

template <void (*body)(int*, const HeddleThread*)>
HeddleCpuVersion fibers() {
  return {HEDDLE_FIBERS, 0, 0, 0, 0, 0, entry<HeddleThread, body>};
}

template <void (*body)(int*, const HeddleBlock*)>
HeddleCpuVersion gangs(HeddleVersionKind kind = HEDDLE_TILED_GANGS, uint32_t columns = 32, uint32_t rows = 1,
                       uint32_t index_bits = 0) {
  return {kind, columns, rows, index_bits, 100, 100'000, entry<HeddleBlock, body>};
}

#ifdef __x86_64__
constexpr const char* baseline = "x86-64";
#else
constexpr const char* baseline = "neon";
#endif

// A module with one kernel, for which its own address stands.
struct Module {
  explicit Module(std::vector<HeddleCpuVersion> of, uint32_t flags = 0) : versions(of) {
    std::ifstream file(getenv("FAT_BINARY"), std::ios::binary);
    binary.assign(std::istreambuf_iterator<char>(file), {});
    kernel = {"_Z6kernelPi", 100, 128, flags, uint32_t(versions.size()), 0, versions.data()};
    module = {HEDDLE_ABI_VERSION, 1,       0,       0,       binary.data(), binary.size(),
              baseline,           &kernel, nullptr, nullptr, nullptr};
    handle = __heddle_register_module(&module);
    __cudaRegisterFunction(handle, this, nullptr, kernel.name, -1, nullptr, nullptr, nullptr, nullptr,
                           nullptr);
  }

  cudaError_t launch(dim3 grid, dim3 block, int* data, size_t shared = 0, cudaStream_t stream = nullptr) {
    void* arguments[] = {&data};
    return cudaLaunchKernel(this, grid, block, arguments, shared, stream);
  }

  std::vector<int> run(dim3 grid, dim3 block, size_t results, size_t shared = 0) {
    int* data = zeros<int>(results);
    OK(launch(grid, block, data, shared));
    return download(data, results);
  }

  std::vector<HeddleCpuVersion> versions;
  std::vector<unsigned char> binary;
  HeddleCpuKernel kernel;
  HeddleModule module;
  void** handle;
};

template <int value>
void store(int* out, const HeddleBlock*) {
  __atomic_store_n(out, value, __ATOMIC_RELAXED);
}

void count_block(int* out, const HeddleBlock* block) {
  out[block->index[0] + block->grid[0] * (block->index[1] + block->grid[1] * block->index[2])]++;
}

void fill_buffers(int* out, const HeddleBlock* block) {
  memset(block->shared - HEDDLE_BUFFER_SLACK, 1, block->shared_bytes + 2 * HEDDLE_BUFFER_SLACK);
  memset(block->scratch - HEDDLE_BUFFER_SLACK, 1, 100 + 100'000 * 6 + 2 * HEDDLE_BUFFER_SLACK);
  out[0] = block->shared_bytes;
  out[1] = (uintptr_t(block->shared) | uintptr_t(block->scratch)) % HEDDLE_BUFFER_ALIGNMENT;
  out[2] = block->scratch >= block->local_begin && block->scratch < block->local_end;
}

void read_cache_size(int* kibibytes, const HeddleBlock* block) { *kibibytes = block->cached_bytes >> 10; }

void halve_smallest_normal(int* out, const HeddleBlock*) {
  volatile float smallest = 0x1p-126f;
  const float half = smallest / 2;
  memcpy(out, &half, sizeof half);
}

void meet_other_blocks(int* arrived, const HeddleBlock* block) {
  __atomic_fetch_add(arrived, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(arrived, __ATOMIC_SEQ_CST) < int(block->grid[0])) __heddle_cpu_spin(block);
}

void trap_while_others_spin(int* arrived, const HeddleBlock* block) {
  meet_other_blocks(arrived, block);
  // The first to get here traps: the loop below never yields, so a block that shares its worker would starve.
  if (__atomic_fetch_add(arrived, 1, __ATOMIC_SEQ_CST) == int(block->grid[0]))
    __heddle_cpu_trap(HEDDLE_TRAP_INSTRUCTION);
  while (__atomic_load_n(arrived, __ATOMIC_SEQ_CST)) {
  }
}

void log_turns(int* log, const HeddleThread* thread) {
  for (int round = 0; round < 3; round++) {
    log[++log[0]] = thread->rank;
    __heddle_fiber_yield(thread);
  }
}

void vote_after_exits(int* out, const HeddleThread* thread) {
  const uint32_t rank = thread->rank;
  if (rank % 3 == 0) __heddle_cpu_exit_thread(thread);
  const uint32_t first = __heddle_fiber_barrier(thread, 0, 0, 1);
  if (rank >= 64) return;
  out[rank] = 1000 * first + __heddle_fiber_barrier(thread, 0, 0, rank % 2);
}

// Warp 0 produces and warp 1 consumes, through two named barriers, while warp 2 takes no part.
void hand_over(int* out, const HeddleThread* thread) {
  int* slot = reinterpret_cast<int*>(thread->block->shared) + thread->rank % 32;
  for (int round = 1; round <= 4 && thread->rank < 64; round++) {
    if (thread->rank < 32) {
      *slot = round * thread->rank;
      __heddle_fiber_barrier_arrive(thread, 1, 64);
      __heddle_fiber_barrier(thread, 2, 64, 0);
    } else {
      __heddle_fiber_barrier(thread, 1, 64, 0);
      out[thread->rank - 32] += *slot;
      __heddle_fiber_barrier_arrive(thread, 2, 64);
    }
  }
  __heddle_fiber_barrier(thread, 0, 0, 0);
}

void exchange_in_halves(int* out, const HeddleThread* thread) {
  const uint32_t lane = thread->rank % 32, half = lane < 16 ? 0xffff : 0xffff0000;
  out += thread->rank * 4;
  out[0] = __heddle_fiber_shuffle(thread, half, lane, lane + 1);
  out[1] = __heddle_fiber_ballot(thread, half, lane % 2);
  out[2] = __heddle_fiber_match(thread, ~0u, uint64_t(lane / 4) << 40);
  out[3] = __heddle_fiber_reduce(thread, half, -int(lane), HEDDLE_SMIN);
}

void diverge_and_rejoin(int* out, const HeddleThread* thread) {
  if (thread->rank % 2) out[thread->rank] = __heddle_fiber_active_mask(thread, 1);
  out[32 + thread->rank] = __heddle_fiber_active_mask(thread, 2);
}

void ask_while_others_spin(int* out, const HeddleThread* thread) {
  if (thread->rank == 5) out[0] = __heddle_fiber_active_mask(thread, 1);
  while (!out[0]) __heddle_fiber_yield(thread);
}

void wait_at_two_barriers(int*, const HeddleThread* thread) {
  __heddle_fiber_barrier(thread, thread->rank / 32, 0, 0);
}

void add_after_barrier(int* out, const HeddleThread* thread) {
  __heddle_fiber_barrier(thread, 0, 0, 0);
  out[thread->block->index[0] * thread->block->size[0] + thread->rank]++;
}

}  // namespace

// Prints the launch's error, for tests that supply a bad fat binary.
CASE(launch_twice) {
  Module module({gangs<store<1>>()});
  int* data = zeros<int>(1);
  for (int i = 0; i < 2; i++) puts(cudaGetErrorName(module.launch(1, 1, data)));
  OK(cudaDeviceSynchronize());
}

// For tests that supply a fake driver.
CASE(launch_on_each_device_twice) {
  Module module({gangs<store<1>>()});
  int count;
  OK(cudaGetDeviceCount(&count));
  for (int i = 0; i < 2 * count; i++) {
    static int unused;
    OK(cudaSetDevice(i % count));
    if (const cudaError_t error = module.launch(1, 1, &unused)) puts(cudaGetErrorName(error));
  }
}

CASE(a_launch_takes_the_version_with_the_fewest_gangs) {
  Module tiled({gangs<store<1>>(HEDDLE_TILED_GANGS, 32, 1), gangs<store<2>>(HEDDLE_TILED_GANGS, 16, 2)});
  EQUAL(tiled.run(1, 64, 1)[0], 1);
  EQUAL(tiled.run(1, dim3(16, 16), 1)[0], 2);
  EQUAL(tiled.run(1, dim3(32, 8), 1)[0], 1);

  Module warps({gangs<store<1>>(HEDDLE_RANKED_GANGS), gangs<store<2>>(HEDDLE_WHOLE_WARPS, 32, 1),
                gangs<store<3>>(HEDDLE_WHOLE_WARPS, 16, 2)});
  EQUAL(warps.run(1, 48, 1)[0], 1);
  EQUAL(warps.run(1, 96, 1)[0], 2);
  EQUAL(warps.run(1, dim3(16, 4), 1)[0], 3);
  EQUAL(warps.run(1, dim3(16, 3), 1)[0], 1);

  Module narrow({gangs<store<1>>(HEDDLE_TILED_GANGS, 32, 1, 10), gangs<store<2>>(HEDDLE_RANKED_GANGS)});
  EQUAL(narrow.run(9, 100, 1)[0], 1);
  EQUAL(narrow.run(10, 100, 1)[0], 2);
  EQUAL(narrow.run(100, 96, 1)[0], 1);
  narrow.versions[0].kind = HEDDLE_WHOLE_WARPS;
  EQUAL(narrow.run(100, 96, 1)[0], 2);
}

CASE(every_block_runs_once) {
  Module module({gangs<count_block>()});
  for (dim3 grid : {dim3(1), dim3(3), dim3(7, 5, 3), dim3(1, 1, 999), dim3(1009, 211, 5)}) {
    for (int runs : module.run(grid, 1, grid.x * grid.y * grid.z)) EQUAL(runs, 1);
  }
}

CASE(buffers_are_aligned_and_have_slack) {
  Module module({gangs<fill_buffers>()});
  EXPECT(module.run(1, dim3(33, 3), 3, 40'000) == std::vector<int>({40'128, 0, 1}));
}

CASE(denormals_are_flushed_only_where_asked) {
  Module flushing({gangs<halve_smallest_normal>()}, HEDDLE_FLUSH_DENORMALS),
      exact({gangs<halve_smallest_normal>()});
  EQUAL(flushing.run(1, 1, 1)[0], 0);
  EQUAL(exact.run(1, 1, 1)[0], 1 << 22);
  int on_host;
  halve_smallest_normal(&on_host, nullptr);
  EQUAL(on_host, 1 << 22);
}

CASE(as_many_blocks_as_reported_can_wait_for_one_another) {
  Module module({gangs<meet_other_blocks>()}, HEDDLE_MAY_WAIT);
  int multiprocessors, each;
  OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, &module, 32, 0));
  EQUAL(module.run(multiprocessors * each, 32, 1)[0], multiprocessors * each);

  // Also when the host polls, and so lends no hand.
  OK(module.launch(multiprocessors * each, 32, zeros<int>(1)));
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) usleep(100);
}

CASE(a_fault_stops_blocks_that_wait_for_it) {
  setenv("HEDDLE_THREADS", "3", 1);
  Module module({gangs<trap_while_others_spin>()}, HEDDLE_MAY_WAIT);
  OK(module.launch(3, 32, zeros<int>(1)));
  FAILS(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
}

CASE(fibers_take_turns_in_order_of_rank) {
  const std::vector<int> log = Module({fibers<log_turns>()}).run(1, dim3(5, 7, 2), 1 + 3 * 70);
  for (int turn = 0; turn < 3 * 70; turn++) EQUAL(log[1 + turn], turn % 70);
}

CASE(a_barrier_does_not_wait_for_threads_that_have_exited) {
  const std::vector<int> votes = Module({fibers<vote_after_exits>()}).run(1, 1000, 64);
  for (int rank = 0; rank < 64; rank++) EQUAL(votes[rank], rank % 3 ? 666'021 : 0);
}

CASE(named_barriers_hand_data_between_warps) {
  const std::vector<int> sums = Module({fibers<hand_over>()}).run(1, 96, 32);
  for (int lane = 0; lane < 32; lane++) EQUAL(sums[lane], 10 * lane);
}

CASE(warp_operations_keep_to_their_members) {
  const std::vector<int> out = Module({fibers<exchange_in_halves>()}).run(1, 32 + 24, 4 * 56);
  for (int rank = 0; rank < 56; rank++) {
    const int lane = rank % 32, last = lane < 16 ? 15 : rank < 32 ? 31 : 23;
    EQUAL(out[4 * rank], lane == last ? 0 : lane + 1);
    EQUAL(unsigned(out[4 * rank + 1]), lane < 16 ? 0xaaaa : rank < 32 ? 0xaaaa0000 : 0xaa0000);
    EQUAL(unsigned(out[4 * rank + 2]), 15u << lane / 4 * 4);
    EQUAL(out[4 * rank + 3], -last);
  }
}

CASE(the_active_mask_follows_divergence) {
  const std::vector<int> masks = Module({fibers<diverge_and_rejoin>()}).run(1, 32, 64);
  for (int lane = 0; lane < 32; lane++) {
    EQUAL(unsigned(masks[lane]), lane % 2 ? 0xaaaaaaaa : 0);
    EQUAL(unsigned(masks[32 + lane]), 0xffffffff);
  }
}

CASE(the_active_mask_does_not_wait_for_ever_for_spinning_lanes) {
  EQUAL(Module({fibers<ask_while_others_spin>()}).run(1, 32, 1)[0], 1 << 5);
}

CASE(deadlock) {
  Module module({fibers<wait_at_two_barriers>()});
  OK(module.launch(1, 64, nullptr));
  FAILS(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
}

CASE(another_processor) {
  Module module({gangs<store<1>>()});
  module.module.cpu_level = "x86-64-v9";
  FAILS(module.launch(1, 1, nullptr), cudaErrorNoKernelImageForDevice);
}

CASE(no_cpu_code) {
  Module module({gangs<store<1>>()});
  module.module.cpu_level = nullptr;
  FAILS(module.launch(1, 1, nullptr), cudaErrorNoKernelImageForDevice);
}

CASE(cache_size) {
  Module module({gangs<read_cache_size>()});
  printf("%d\n", module.run(1, 1, 1)[0]);
}

CASE(older_object) {
  Module module({gangs<store<1>>()});
  module.module.abi_version = 3;
  EQUAL(module.run(1, 1, 1)[0], 1);
}

CASE(newer_object) {
  Module module({gangs<store<1>>()});
  module.module.abi_version++;
  FAILS(module.launch(1, 1, nullptr), cudaErrorInvalidKernelImage);
}

CASE(absent_symbols) {
  Module module({gangs<store<1>>()});
  static int kernel, variable;
  __cudaRegisterFunction(module.handle, &kernel, nullptr, "_Z4lostv", -1, nullptr, nullptr, nullptr, nullptr,
                         nullptr);
  __cudaRegisterVar(module.handle, &variable, nullptr, "gone", 0, sizeof variable, 0, 0);
  EQUAL(module.run(1, 1, 1)[0], 1);
  size_t size;
  FAILS(cudaLaunchKernel(&kernel, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
  FAILS(cudaGetSymbolSize(&size, variable), cudaErrorInvalidSymbol);
}

// No kernel here uses an atomic, so a fault in the order of work is a wrong count, or a race to
// ThreadSanitizer.
CASE(many_threads_use_many_streams) {
  constexpr int threads = 6, rounds = 200, size = 8 * 40;
  Module module({fibers<add_after_barrier>()}), counting({gangs<count_block>()});
  std::vector<std::thread> pool;
  for (int t = 0; t < threads; t++) {
    pool.emplace_back([&, t] {
      int *data = zeros<int>(size), calls = 0;
      cudaEvent_t event;
      OK(cudaEventCreate(&event));
      for (int round = 0; round < rounds; round++) {
        cudaStream_t own, other = round % 3 == 0 ? nullptr : cudaStreamPerThread;
        OK(cudaStreamCreateWithPriority(&own, t % 2 ? cudaStreamNonBlocking : cudaStreamDefault, -t));
        OK(cudaStreamWaitEvent(own, event));
        OK(module.launch(8, 40, data, 0, own));
        OK(cudaLaunchHostFunc(own, [](void* count) { ++*static_cast<int*>(count); }, &calls));
        OK(cudaEventRecord(event, own));
        OK(cudaStreamDestroy(own));
        OK(cudaStreamWaitEvent(other, event));
        OK(counting.launch(size, 1, data, 0, other));
        OK(cudaEventRecord(event, other));
        if (round % 17 == t) OK(cudaFree(zeros<int>(round * 1000 + 1)));
      }
      OK(cudaEventSynchronize(event));
      EQUAL(calls, rounds);
      for (int value : download(data, size)) EQUAL(value, 2 * rounds);
    });
  }
  for (std::thread& thread : pool) thread.join();
}
