// What compiled device code and the runtime agree on. backend/cpu/abi.py mirrors it, and a test holds the
// two together. Objects that users keep depend on this layout: append, and raise the version.
#pragma once

#include <stdint.h>

extern "C" {

enum { HEDDLE_ABI_VERSION = 4 };

// Vector code reads and rewrites whole vectors around a valid address, so shared memory and scratch
// have this many accessible bytes on both sides. Both are aligned to HEDDLE_BUFFER_ALIGNMENT.
enum { HEDDLE_BUFFER_SLACK = 4096, HEDDLE_BUFFER_ALIGNMENT = 1024 };

// The shared memories of a cluster's blocks lie this far apart, in order of rank, as on a card.
enum { HEDDLE_CLUSTER_STRIDE = 1 << 24 };

// One block in flight on one worker.
struct HeddleBlock {
  uint32_t index[3];
  uint32_t size[3];
  uint32_t grid[3];
  uint32_t dynamic_shared_bytes;
  uint32_t dynamic_shared_offset;  // HeddleCpuKernel::dynamic_shared_offset
  uint32_t worker;                 // what %smid reads
  uint32_t worker_count;           // what %nsmid reads
  uint32_t shared_bytes;           // static and dynamic together, padding included
  char* shared;
  char* scratch;  // scratch_bytes + scratch_bytes_per_gang * gangs; contents arbitrary
  // Where the threads' private memory lies, for telling local addresses from global ones: their stacks on
  // the fiber engine, and the scratch on the vector engine.
  char* local_begin;
  char* local_end;
  int64_t variable_displacement;  // from each per-device variable as linked, to this device's copy of it
  // Since version 3:
  uint32_t cluster[3];  // its size in blocks
  uint32_t is_explicit_cluster;
  uint32_t shared_address;  // where `shared` lies in the cluster's memory; 0 without HEDDLE_USES_CLUSTER
  // Since version 4:
  uint64_t cached_bytes;  // about how much of a launch's memory can stay in the caches
};

// One thread, as scalar device code sees it: the first argument of every device function.
struct HeddleThread {
  uint32_t index[3];
  uint32_t rank;  // x + size.x * (y + size.y * z)
  const HeddleBlock* block;
};

enum HeddleVersionKind : uint32_t {
  // entry(parameters, HeddleThread*) runs one thread, on a fiber. Fits every launch.
  HEDDLE_FIBERS = 0,
  // entry(parameters, HeddleBlock*) runs one block, as gangs of `columns` by `rows` threads:
  // ceil(size.x / columns) * ceil(size.y / rows) * size.z of them. Fits every block shape.
  HEDDLE_TILED_GANGS = 1,
  // The same, but each gang is exactly one whole warp. Fits if rows == 1 and size.x % columns == 0,
  // or if size.x == columns and size.y % rows == 0.
  HEDDLE_WHOLE_WARPS = 2,
  // The same, but a gang is `columns` threads of consecutive rank: ceil(threads / columns) of them.
  // Fits every block shape, and is slow.
  HEDDLE_RANKED_GANGS = 3,
};

// A launch takes the tiled or whole-warp version that fits with the fewest gangs (the first, on a tie),
// and failing those, the first other version.
struct HeddleCpuVersion {
  HeddleVersionKind kind;
  uint32_t columns;
  uint32_t rows;
  // If not 0, the version assumes that blockIdx.x * blockDim.x + threadIdx.x does not wrap inside a gang.
  // It then fits only if grid.x * size.x + columns <= 2^index_bits, or it is tiled and size.x % columns == 0.
  uint32_t index_bits;
  uint64_t scratch_bytes;
  uint64_t scratch_bytes_per_gang;
  void (*entry)(const void* parameters, const void* block_or_thread);
};

enum HeddleKernelFlags : uint32_t {
  HEDDLE_FLUSH_DENORMALS = 1,  // run with the processor's flush-to-zero modes on
  HEDDLE_MAY_WAIT = 2,         // its blocks may wait for one another, in a loop or at the grid's barrier
  HEDDLE_USES_CLUSTER = 4,     // the blocks of a cluster wait for one another, or reach one another's memory
  HEDDLE_CHECKED = 8,          // it calls the functions of check_abi.h
};

struct HeddleCpuKernel {
  const char* name;  // as in the fat binary, which has the parameter layout
  uint32_t static_shared_bytes;
  uint32_t dynamic_shared_offset;
  uint32_t flags;
  uint32_t version_count;
  uint64_t stack_bytes;  // private memory that one fiber needs at least
  const HeddleCpuVersion* versions;
};

enum HeddleVariableFlags : uint64_t {
  HEDDLE_READ_ONLY = 1,   // a constant, which the host must not write
  HEDDLE_PER_DEVICE = 2,  // code reaches it by way of HeddleBlock::variable_displacement
};

struct HeddleCpuVariable {
  const char* name;
  void* address;
  uint64_t bytes;
  uint64_t flags;
};

// A place in a per-device variable whose initial value points to another.
struct HeddleCpuPointer {
  char* variable;
  uint64_t offset;
};

// One translation unit's device code: a hidden symbol in its object.
struct HeddleModule {
  uint32_t abi_version;
  uint32_t kernel_count;
  uint32_t variable_count;
  uint32_t pointer_count;
  const unsigned char* fat_binary;
  uint64_t fat_binary_bytes;
  const char* cpu_level;  // "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "neon"; null with no CPU code
  const HeddleCpuKernel* kernels;
  const HeddleCpuVariable* variables;
  const HeddleCpuPointer* pointers;  // since version 2
  const uint32_t (
      *cluster_sizes)[3];  // since version 3: each kernel's __cluster_dims__ or zeros; may be null
};

// A module that is loaded at run time is a shared object, whose symbol __heddle_loadable_v1 is a
// HeddleLoadable.
struct HeddleImport {
  const char* name;  // of a function below
  void* function;    // set by the runtime
};

struct HeddleLoadable {
  const HeddleModule* module;
  HeddleImport* imports;
  uint64_t import_count;
};

// Returns the handle that __cudaRegisterFunction and __cudaRegisterVar take.
void** __heddle_register_module(const HeddleModule* module);
// Where the __managed__ variable that was registered as `shadow` lies. `*cache` holds that until a device
// reset.
void* __heddle_managed_address(const void* shadow, void** cache);

// Called by both engines. The vector engine calls them lane by lane, with a HeddleThread of its own making.
int __heddle_cpu_vprintf(const HeddleThread*, const char* format, const void* arguments);
// Returns, so that every failing lane can report; __heddle_cpu_trap(HEDDLE_TRAP_ASSERT) follows.
void __heddle_cpu_assert_failed(const HeddleThread*, const char* expression, const char* file, uint32_t line,
                                const char* function);
void* __heddle_cpu_malloc(const HeddleThread*, uint64_t bytes);
void __heddle_cpu_free(const HeddleThread*, void* pointer);
uint64_t __heddle_cpu_nanoseconds(void);
void __heddle_cpu_exit_thread(const HeddleThread*);  // fibers only; does not return

enum HeddleTrap : uint32_t {
  HEDDLE_TRAP_INSTRUCTION = 0,  // __trap(), or code that the compiler proved unreachable
  HEDDLE_TRAP_ASSERT = 1,
  HEDDLE_TRAP_SPLIT_WARP = 2,  // lanes meet at different warp operations, which needs the fiber engine
};
[[noreturn]] void __heddle_cpu_trap(HeddleTrap reason);

// A loop that waits for another thread calls the first each time round, and the second when it ends, for a
// thread or for a gang. In a kernel that may wait, the block gives way to others if it is getting nowhere.
void __heddle_cpu_spin(const HeddleBlock*);
void __heddle_cpu_end_wait(const HeddleBlock*);

// The grid's barrier. One thread arrives and waits for its block, and the kernel must have HEDDLE_MAY_WAIT.
uint32_t __heddle_cpu_grid_is_cooperative(const HeddleThread*);
uint32_t __heddle_cpu_grid_arrive(const HeddleThread*);
void __heddle_cpu_grid_wait(const HeddleThread*);

// Up to HEDDLE_TF32_FTZ, numbered as CUtensorMapDataType.
enum HeddleElement : uint32_t {
  HEDDLE_U8,
  HEDDLE_U16,
  HEDDLE_U32,
  HEDDLE_S32,
  HEDDLE_U64,
  HEDDLE_S64,
  HEDDLE_F16,
  HEDDLE_F32,
  HEDDLE_F64,
  HEDDLE_BF16,
  HEDDLE_F32_FTZ,
  HEDDLE_TF32,
  HEDDLE_TF32_FTZ,
  HEDDLE_S8,
  HEDDLE_E4M3,
  HEDDLE_E5M2,
};

// What a bulk copy does. All but the first go out of the block's shared memory.
enum HeddleBulkOperation : uint32_t {
  HEDDLE_BULK_LOAD,
  HEDDLE_BULK_STORE,
  HEDDLE_BULK_ADD,
  HEDDLE_BULK_MIN,
  HEDDLE_BULK_MAX,
  HEDDLE_BULK_INC,
  HEDDLE_BULK_DEC,
  HEDDLE_BULK_AND,
  HEDDLE_BULK_OR,
  HEDDLE_BULK_XOR,
};

// Both have finished when they return. The second moves a box of the tensor, and returns its size in bytes.
void __heddle_cpu_copy_bulk(const HeddleThread*, char* to, const char* from, uint32_t bytes,
                            HeddleBulkOperation, HeddleElement);
uint32_t __heddle_cpu_copy_tensor(const HeddleThread*, const void* tensor_map, char* box, HeddleBulkOperation,
                                  uint32_t rank, int32_t x, int32_t y, int32_t z, int32_t w, int32_t v);

// Called by the fiber engine alone. Threads that have exited, or never existed, count as having arrived.
void __heddle_fiber_yield(const HeddleThread*);
// `threads` is 0 for the whole block. Returns how many of the arrivals had `vote` set.
uint32_t __heddle_fiber_barrier(const HeddleThread*, uint32_t barrier, uint32_t threads, uint32_t vote);
void __heddle_fiber_barrier_arrive(const HeddleThread*, uint32_t barrier, uint32_t threads);
// The lanes of this warp that are at the call with the same `site`, once none of the rest can reach it.
uint32_t __heddle_fiber_active_mask(const HeddleThread*, uint32_t site);
// These wait for the lanes in `members`. A shuffle from a lane that took no part gives 0, as on a card.
uint32_t __heddle_fiber_shuffle(const HeddleThread*, uint32_t members, uint32_t value, uint32_t source_lane);
uint32_t __heddle_fiber_ballot(const HeddleThread*, uint32_t members, uint32_t vote);
uint32_t __heddle_fiber_match(const HeddleThread*, uint32_t members, uint64_t value);
enum HeddleReduction : uint32_t {
  HEDDLE_ADD,
  HEDDLE_SMIN,
  HEDDLE_SMAX,
  HEDDLE_UMIN,
  HEDDLE_UMAX,
  HEDDLE_AND,
  HEDDLE_OR,
  HEDDLE_XOR,
};
uint32_t __heddle_fiber_reduce(const HeddleThread*, uint32_t members, uint32_t value, HeddleReduction);

void __heddle_fiber_cluster_arrive(const HeddleThread*);
void __heddle_fiber_cluster_wait(const HeddleThread*);

// Where a warpgroup's threads put their registers for `wgmma`, as matrices. A register of two f16 sums takes
// the place of the first.
struct HeddleWarpgroupTile {
  uint32_t sums[64][256];
  unsigned char a[64][32];
};

enum HeddleProductFlags : uint32_t {
  HEDDLE_ACCUMULATE = 1,
  HEDDLE_A_IN_REGISTERS = 2,
  HEDDLE_TRANSPOSE_A = 4,
  HEDDLE_TRANSPOSE_B = 8,
  HEDDLE_NEGATE = 16,
  HEDDLE_SATURATE = 32,
};

// Waits for the warpgroup, and updates the tile's sums. `a` and `b` are PTX's matrix descriptors.
void __heddle_fiber_warpgroup_mma(const HeddleThread*, HeddleWarpgroupTile*, uint64_t a, uint64_t b,
                                  uint32_t columns, HeddleElement sum_type, HeddleElement a_type,
                                  HeddleElement b_type, uint32_t flags);
}
