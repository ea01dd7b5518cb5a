#include "cpu/kernels.h"

#include <string.h>

#include <new>

#include "cpu/capability.h"
#include "cpu/machine.h"
#include "cpu/worker.h"

namespace heddle::cpu {
namespace {

uint64_t volume(dim3 size) { return saturating_multiply_add(uint64_t(size.x) * size.y, size.z); }
bool is_given(dim3 size) { return size.x || size.y || size.z; }

class CpuKernel final : public Kernel {
 public:
  CpuKernel(const HeddleCpuKernel& code, const KernelInfo& info, int64_t variable_displacement,
            dim3 compiled_cluster)
      : code(code),
        variable_displacement(variable_displacement),
        info_(info),
        max_dynamic_shared_bytes_(capability::shared_bytes_per_block -
                                  lesser(code.static_shared_bytes, capability::shared_bytes_per_block)),
        is_cluster_compiled_(is_given(compiled_cluster)),
        cluster_{compiled_cluster.x, compiled_cluster.y, compiled_cluster.z} {}

  cudaFuncAttributes attributes() const override {
    cudaFuncAttributes result = {};
    result.sharedSizeBytes = code.static_shared_bytes;
    result.localSizeBytes = code.stack_bytes;
    result.maxThreadsPerBlock =
        lesser(info_.max_threads ? info_.max_threads : UINT32_MAX, capability::threads_per_block);
    result.numRegs = 32;  // Few enough that they never bound occupancy.
    result.binaryVersion = capability::major_version * 10 + capability::minor_version;
    result.ptxVersion = info_.architecture ? info_.architecture : result.binaryVersion;
    result.maxDynamicSharedSizeBytes = max_dynamic_shared_bytes_;
    result.preferredShmemCarveout = carveout_;
    result.clusterDimMustBeSet = is_cluster_compiled_;
    result.requiredClusterWidth = cluster_[0];
    result.requiredClusterHeight = cluster_[1];
    result.requiredClusterDepth = cluster_[2];
    result.nonPortableClusterSizeAllowed = allows_large_clusters_;
    return result;
  }

  void set_attribute(cudaFuncAttribute attribute, int value) override {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      max_dynamic_shared_bytes_ = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      carveout_ = value;
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      allows_large_clusters_ = value;
    } else {
      require(!is_cluster_compiled_);
      cluster_[attribute - cudaFuncAttributeRequiredClusterWidth] = value;
    }
  }

  int resident_blocks(int threads, size_t dynamic_shared_bytes) const override {
    const size_t shared_bytes =
        round_up(code.static_shared_bytes + dynamic_shared_bytes + capability::reserved_shared_bytes, 128);
    const uint64_t on_a_card = lesser(capability::blocks_per_multiprocessor,
                                      lesser(capability::threads_per_multiprocessor / round_up(threads, 32),
                                             capability::shared_bytes_per_multiprocessor / shared_bytes));
    if (!(code.flags & HEDDLE_MAY_WAIT)) return on_a_card;
    // Programs count on the multiprocessors of a real card, so the workers stand in for that many. Fibers
    // cost a page for each thread.
    static const unsigned workers = worker_count();
    const uint64_t multiprocessors = code.versions[0].kind == HEDDLE_FIBERS ? 32 : 128;
    return greater(on_a_card, divide_up(lesser(on_a_card * multiprocessors, Residency::max_blocks), workers));
  }

  // A worker runs a whole cluster, so one always fits if its blocks do.
  int resident_clusters(const LaunchShape& shape) const override {
    const uint64_t size = volume(checked_cluster(shape)), threads = volume(shape.block);
    require(size, cudaErrorInvalidClusterSize);
    require(threads && threads <= capability::threads_per_block);
    return divide_up(resident_blocks(threads, shape.shared_bytes) * worker_count(), size);
  }

  int largest_cluster(const LaunchShape&) const override {
    const dim3 required = required_cluster();
    return is_given(required) ? volume(required) : cluster_limit();
  }

  dim3 checked_cluster(const LaunchShape& shape) const override {
    const dim3 required = required_cluster(), grid = shape.grid;
    const dim3 size = is_given(shape.cluster) ? shape.cluster : required;
    if (!is_given(size)) return no_cluster;
    const bool agrees =
        !is_given(required) || (size.x == required.x && size.y == required.y && size.z == required.z);
    require(agrees && volume(size) && volume(size) <= cluster_limit(), cudaErrorInvalidClusterSize);
    require(grid.x % size.x == 0 && grid.y % size.y == 0 && grid.z % size.z == 0,
            cudaErrorInvalidClusterSize);
    return size;
  }

  const HeddleCpuKernel& code;
  const int64_t variable_displacement;
  std::atomic<bool> was_short{false};  // its latest launch

 private:
  dim3 required_cluster() const { return {cluster_[0], cluster_[1], cluster_[2]}; }
  unsigned cluster_limit() const {
    return allows_large_clusters_ ? capability::blocks_per_cluster : capability::portable_blocks_per_cluster;
  }

  const KernelInfo& info_;
  std::atomic<int> max_dynamic_shared_bytes_;
  std::atomic<int> carveout_{cudaSharedmemCarveoutDefault};
  const bool is_cluster_compiled_;
  std::atomic<unsigned> cluster_[3];
  std::atomic<bool> allows_large_clusters_{false};
};

class CpuProgram final : public Program {
 public:
  CpuProgram(const HeddleModule& module, Variables& variables)
      : module_(module), variables_(variables, module) {}

  std::unique_ptr<Kernel> kernel(const KernelInfo& info) override {
    for (uint32_t i = 0; i < module_.kernel_count; i++) {
      if (!strcmp(module_.kernels[i].name, info.name))
        return std::make_unique<CpuKernel>(module_.kernels[i], info, variables_.displacement(),
                                           compiled_cluster(i));
    }
    return nullptr;
  }

  Allocation variable(const char* name) override {
    for (uint32_t i = 0; i < module_.variable_count; i++) {
      if (!strcmp(module_.variables[i].name, name)) return variables_.locate(module_.variables[i]);
    }
    return {};
  }

 private:
  dim3 compiled_cluster(uint32_t kernel) const {
    if (module_.abi_version < 3 || !module_.cluster_sizes) return no_cluster;
    const auto& [x, y, z] = module_.cluster_sizes[kernel];
    return {x, y, z};
  }

  const HeddleModule& module_;
  const Variables::Instance variables_;
};

// Choosing a version, by the rules in abi.h

bool is_tiled(const HeddleCpuVersion& version) {
  return version.kind == HEDDLE_TILED_GANGS || version.kind == HEDDLE_WHOLE_WARPS;
}

uint64_t gang_count(const HeddleCpuVersion& version, dim3 block) {
  if (is_tiled(version))
    return divide_up(block.x, version.columns) * divide_up(block.y, version.rows) * block.z;
  return version.kind == HEDDLE_RANKED_GANGS ? divide_up(block.x * block.y * block.z, version.columns) : 0;
}

bool fits(const HeddleCpuVersion& version, dim3 grid, dim3 block) {
  if (version.kind == HEDDLE_FIBERS) return true;
  const bool whole_rows = block.x % version.columns == 0;
  const bool cannot_straddle = whole_rows && version.kind == HEDDLE_TILED_GANGS;
  if (version.index_bits && !cannot_straddle &&
      uint64_t(grid.x) * block.x + version.columns > uint64_t(1) << version.index_bits)
    return false;
  if (version.kind != HEDDLE_WHOLE_WARPS) return true;
  return (version.rows == 1 && whole_rows) || (block.x == version.columns && block.y % version.rows == 0);
}

const HeddleCpuVersion& choose_version(const HeddleCpuKernel& kernel, dim3 grid, dim3 block) {
  const HeddleCpuVersion* best = nullptr;
  uint64_t best_cost = 0;
  for (uint32_t i = 0; i < kernel.version_count; i++) {
    const HeddleCpuVersion& version = kernel.versions[i];
    if (!fits(version, grid, block)) continue;
    const uint64_t cost = is_tiled(version) ? gang_count(version, block) : UINT64_MAX;
    if (!best || cost < best_cost) {
      best = &version;
      best_cost = cost;
    }
  }
  if (!best) {
    fail(cudaErrorLaunchOutOfResources,
         "kernel %s has no version for this launch; rebuild it with HEDDLE_ENGINE=fiber",
         Demangled(kernel.name).c_str());
  }
  return *best;
}

// Blocks that never notice their cluster need not run together.
uint32_t blocks_together(const Launch& launch, const HeddleCpuKernel& kernel) {
  return kernel.flags & HEDDLE_USES_CLUSTER && launch.cluster.x ? volume(launch.cluster) : 1;
}

// The parameters follow the task in the same allocation.
class KernelTask final : public Task {
 public:
  KernelTask(const Launch& launch, const HeddleCpuKernel& kernel, const HeddleCpuVersion& version,
             size_t stack_limit)
      : Task(volume(launch.grid) / blocks_together(launch, kernel), largest_chunk),
        grid_{kernel,
              version,
              launch.grid,
              launch.block,
              uint32_t(launch.dynamic_shared_bytes),
              version.scratch_bytes + version.scratch_bytes_per_gang * gang_count(version, launch.block),
              stack_headroom + 2 * kernel.stack_bytes + frame_growth * stack_limit,
              parameters(),
              launch.cooperative,
              static_cast<CpuKernel&>(launch.kernel).variable_displacement,
              launch.cluster,
              blocks_together(launch, kernel)},
        was_short_(static_cast<CpuKernel&>(launch.kernel).was_short) {
    launch.info.pack(launch.arguments, parameters());
  }

  static void* operator new(size_t size, const KernelInfo& info) {
    return ::operator new(size + parameter_alignment + info.parameter_bytes);
  }
  static void operator delete(void* task) { ::operator delete(task); }

  bool run(Worker& worker) override {
    return worker.run(grid_, [&] {
      if (grid_.has_residents()) return worker.residents.run(*this, residency_);
      Block& block = worker.block();
      const bool was_short = was_short_.load(std::memory_order_relaxed);
      const uint64_t start = nanoseconds();
      for_each_chunk(block.worker_count, was_short,
                     [&](uint64_t begin, uint64_t end) { block.run(begin, end); });
      // The worker that finishes last has the last word.
      const bool is_short = nanoseconds() - start < short_launch_ns;
      if (is_short != was_short_.load(std::memory_order_relaxed))
        was_short_.store(is_short, std::memory_order_relaxed);
    });
  }

 private:
  static constexpr uint64_t largest_chunk = 4096, short_launch_ns = 200'000;
  static constexpr size_t parameter_alignment = 64;
  // Frames are larger on a CPU than on a card, and a program's signal handlers run on these stacks too.
  static constexpr uint64_t frame_growth = 8, stack_headroom = 48 * KiB;

  char* parameters() { return reinterpret_cast<char*>(round_up(uintptr_t(this + 1), parameter_alignment)); }

  const Grid grid_;
  std::atomic<bool>& was_short_;
  Residency residency_;
};

}  // namespace

std::unique_ptr<Program> load_program(const HeddleModule& module, Variables& variables) {
  if (!module.cpu_level) {
    fail(cudaErrorNoKernelImageForDevice,
         "this program has no code for the CPU; rebuild it with cpu in HEDDLE_TARGETS");
  }
  require_cpu_level(module.cpu_level);
  return std::make_unique<CpuProgram>(module, variables);
}

bool is_checked(const Kernel& kernel) {
  return static_cast<const CpuKernel&>(kernel).code.flags & HEDDLE_CHECKED;
}

std::unique_ptr<Task> make_kernel_task(const Launch& launch, size_t stack_limit) {
  const HeddleCpuKernel& kernel = static_cast<CpuKernel&>(launch.kernel).code;
  if (is_checked(launch.kernel) && !is_checking()) {
    fail(cudaErrorNoKernelImageForDevice,
         "kernel %s was built for the checker; run the program with HEDDLE_CHECK=1",
         Demangled(kernel.name).c_str());
  }
  const HeddleCpuVersion& version = choose_version(kernel, launch.grid, launch.block);
  return std::unique_ptr<Task>(new (launch.info) KernelTask(launch, kernel, version, stack_limit));
}

}  // namespace heddle::cpu
