#include "shader/kernels.h"

#include <string.h>

namespace heddle::shader {
namespace {

// All that a pipeline is specialised on follows from these.
struct Shape {
  uint32_t x, y, z, dynamic_bytes;
};

struct Variant {
  Shape shape;
  std::shared_ptr<Pipeline> pipeline;
  uint32_t spilled_bytes;  // of each block; 0 unless it is spilled
};

class ShaderKernel final : public Kernel {
 public:
  ShaderKernel(Engine& engine, const ShaderImage::Kernel& code, const KernelInfo& info, const char* variables)
      : code(code),
        name(std::make_shared<Demangled>(code.name)),
        variables(variables),
        engine_(engine),
        info_(info),
        max_dynamic_shared_bytes_(capability::shared_bytes_per_block -
                                  lesser(code.static_shared_bytes, capability::shared_bytes_per_block)) {}
  ~ShaderKernel() override {
    for (Variant& variant : variants_) engine_.scheduler.discard(std::move(variant.pipeline));
  }

  cudaFuncAttributes attributes() const override {
    cudaFuncAttributes result = {};
    result.sharedSizeBytes = code.static_shared_bytes;
    result.localSizeBytes = code.local_bytes;
    result.maxThreadsPerBlock =
        lesser(info_.max_threads ? info_.max_threads : UINT32_MAX, engine_.most_threads());
    result.numRegs = 32;  // Drivers do not say. These are few enough that they never bound occupancy.
    result.binaryVersion = capability::major_version * 10 + capability::minor_version;
    result.ptxVersion = info_.architecture ? info_.architecture : result.binaryVersion;
    result.maxDynamicSharedSizeBytes = max_dynamic_shared_bytes_;
    result.preferredShmemCarveout = carveout_;
    return result;
  }

  void set_attribute(cudaFuncAttribute attribute, int value) override {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      max_dynamic_shared_bytes_ = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      carveout_ = value;
    } else if (value) {
      refuse(engine_, "thread block clusters");
    }
  }

  int resident_blocks(int threads, size_t dynamic_shared_bytes) const override {
    using namespace capability;
    const size_t shared_bytes =
        round_up(code.static_shared_bytes + dynamic_shared_bytes + reserved_shared_bytes, 128);
    return lesser(blocks_per_multiprocessor, lesser(threads_per_multiprocessor / round_up(threads, 32),
                                                    shared_bytes_per_multiprocessor / shared_bytes));
  }
  int resident_clusters(const LaunchShape&) const override { refuse(engine_, "thread block clusters"); }
  int largest_cluster(const LaunchShape&) const override { refuse(engine_, "thread block clusters"); }

  // This is asked of every launch, even one that goes into a graph, so all refusals are made here.
  dim3 checked_cluster(const LaunchShape& shape) const override {
    const dim3 cluster = shape.cluster;
    if (*code.refusal) decline(code.refusal);
    if (shape.cooperative) decline("the launch is cooperative");
    if (cluster.x > 1 || cluster.y > 1 || cluster.z > 1) decline("the launch has thread block clusters");
    return no_cluster;
  }

  Variant variant(const Shape& shape) {
    Lock lock(mutex_);
    for (const Variant& known : variants_) {
      if (!memcmp(&known.shape, &shape, sizeof shape)) return known;
    }
    return variants_.emplace_back(compile(shape));
  }

  const ShaderImage::Kernel& code;
  const std::shared_ptr<const Demangled> name;
  const char* const variables;

 private:
  // A program that ignores the error may launch it thousands of times, so the line is printed once.
  [[noreturn]] void decline(const char* reason) const {
    const QuietReports quiet(declined_for_.exchange(reason) == reason);
    fail(cudaErrorNotSupported, "kernel %s cannot run on %s: %s", name->c_str(),
         engine_.driver.properties.target, reason);
  }

  Variant compile(const Shape& shape) const {
    const uint32_t threads = shape.x * shape.y * shape.z;
    const uint32_t exchange = code.exchange_bytes[engine_.features & HEDDLE_WARPS ? 1 : 0];
    const uint32_t block_bytes = round_up(code.dynamic_offset + shape.dynamic_bytes, 16) +
                                 (exchange ? HEDDLE_TALLY_BYTES + round_up(exchange * threads, 16) : 0);
    const bool is_spilled = block_bytes > engine_.driver.properties.group_bytes;
    const uint32_t features = engine_.features | (is_spilled ? uint32_t(HEDDLE_SPILLED) : 0);

    std::vector<unsigned char> joined;
    for (const ShaderImage::Piece& piece : code.pieces) {
      if (!(piece.needs & ~features) && !(piece.lacks & features))
        joined.insert(joined.end(), piece.code.begin, piece.code.begin + piece.code.size);
    }
    joined.push_back(0);

    PipelineSource source = {code.name, joined.data(), joined.size() - 1, features, {}};
    source.constants[HEDDLE_GROUP_THREADS] = threads;
    source.constants[HEDDLE_BLOCK_X] = shape.x;
    source.constants[HEDDLE_BLOCK_Y] = shape.y;
    source.constants[HEDDLE_BLOCK_Z] = shape.z;
    source.constants[HEDDLE_DYNAMIC_BYTES] = shape.dynamic_bytes;
    source.constants[HEDDLE_BLOCK_BYTES] = block_bytes;
    source.constants[HEDDLE_GROUP_BYTES] = is_spilled || !block_bytes ? 16 : block_bytes;
    engine_.scheduler.require_driver();
    return {shape, engine_.driver.compile(source), is_spilled ? block_bytes : 0};
  }

  Engine& engine_;
  const KernelInfo& info_;
  std::atomic<int> max_dynamic_shared_bytes_;
  std::atomic<int> carveout_{cudaSharedmemCarveoutDefault};
  mutable std::atomic<const char*> declined_for_{nullptr};
  Mutex mutex_;
  std::vector<Variant> variants_;
};

// The memory of one of a module's segments.
class Segment {
 public:
  Segment(Memory& memory, const ShaderImage::Segment& image)
      : image(image),
        begin(image.size ? memory.allocate(image.size, image.is_managed ? Placement::host : Placement::device)
                         : nullptr),
        memory_(memory) {}
  Segment(const Segment&) = delete;
  ~Segment() {
    if (begin) memory_.release(begin, image.size);
  }

  void initialise(const std::vector<char>& data) {
    if (!begin) return;
    if (image.is_managed) {  // The host may read it at once.
      memset(begin, 0, image.size);
      std::copy(data.begin(), data.end(), begin);
    } else {
      memory_.zero(begin, image.size);
      memory_.write(begin, data.data(), data.size());
    }
  }

  const ShaderImage::Segment& image;
  char* const begin;

 private:
  Memory& memory_;
};

class LoadedImage {
 public:
  LoadedImage(Engine& engine, ShaderImage image) : engine_(engine), image_(std::move(image)) {
    for (const auto& segment : image_.segments) segments_.emplace_back(engine.memory, segment);
    for (size_t i = 0; i < segments_.size(); i++) segments_[i].initialise(relocated_data(i));
    for (const auto& variable : image_.variables) engine.memory.add_foreign(locate(variable));
  }
  ~LoadedImage() {
    for (const auto& variable : image_.variables) engine_.memory.remove_foreign(locate(variable));
  }

  std::unique_ptr<Kernel> kernel(const KernelInfo& info) const {
    const char* const variables = segments_.empty() ? nullptr : segments_[0].begin;
    for (const ShaderImage::Kernel& code : image_.kernels) {
      if (!strcmp(code.name, info.name))
        return std::make_unique<ShaderKernel>(engine_, code, info, variables);
    }
    return nullptr;
  }

  Allocation variable(const char* name) const {
    for (const auto& variable : image_.variables) {
      if (!strcmp(variable.name, name)) return locate(variable);
    }
    return {};
  }

 private:
  std::vector<char> relocated_data(size_t segment) const {
    const auto [begin, size] = image_.segments[segment].data;
    std::vector<char> data(begin, begin + size);
    for (const auto& relocation : image_.relocations) {
      if (relocation.segment != segment) continue;
      const char* const pointer = segments_[relocation.target].begin + relocation.offset;
      data.resize(greater(data.size(), relocation.position + sizeof pointer));
      memcpy(&data[relocation.position], &pointer, sizeof pointer);
    }
    return data;
  }

  Allocation locate(const ShaderImage::Variable& variable) const {
    const Segment& segment = segments_[variable.segment];
    return {segment.begin + variable.offset, variable.size,
            segment.image.is_managed ? MemoryKind::managed : MemoryKind::device};
  }

  Engine& engine_;
  const ShaderImage image_;
  std::deque<Segment> segments_;
};

// A library's module has an image for each family of kernels.
class ShaderProgram final : public Program {
 public:
  ShaderProgram(Engine& engine, std::vector<ShaderImage> images) {
    for (ShaderImage& image : images) images_.emplace_back(engine, std::move(image));
  }

  std::unique_ptr<Kernel> kernel(const KernelInfo& info) override {
    for (const LoadedImage& image : images_) {
      if (auto found = image.kernel(info)) return found;
    }
    return nullptr;
  }

  Allocation variable(const char* name) override {
    for (const LoadedImage& image : images_) {
      if (const Allocation found = image.variable(name); found.begin) return found;
    }
    return {};
  }

 private:
  std::deque<LoadedImage> images_;
};

// Covers the grid with dispatches of at most `most` workgroups.
void record_grid(Queue& queue, const std::shared_ptr<Pipeline>& pipeline, HeddleShaderLaunch launch,
                 dim3 most) {
  for (uint64_t z = 0; z < launch.grid_z; z += most.z) {
    for (uint64_t y = 0; y < launch.grid_y; y += most.y) {
      for (uint64_t x = 0; x < launch.grid_x; x += most.x) {
        launch.first_x = x, launch.first_y = y, launch.first_z = z;
        queue.dispatch(pipeline, launch,
                       dim3(lesser(most.x, launch.grid_x - x), lesser(most.y, launch.grid_y - y),
                            lesser(most.z, launch.grid_z - z)));
      }
    }
  }
}

}  // namespace

void refuse(const Engine& engine, const char* what) {
  fail(cudaErrorNotSupported, "%s has no %s; use the cpu or cuda device", engine.driver.properties.target,
       what);
}

std::unique_ptr<Program> load_program(Engine& engine, const FatBinary& binary) {
  const char* const target = engine.driver.properties.target;
  std::vector<ShaderImage> images = binary.shaders(target);
  if (images.empty()) {
    fail(cudaErrorNoKernelImageForDevice,
         "this module has no code for %s; rebuild it with %s in HEDDLE_TARGETS", target, target);
  }
  return std::make_unique<ShaderProgram>(engine, std::move(images));
}

void submit_launch(Engine& engine, Lane& lane, const Launch& launch) {
  auto& kernel = static_cast<ShaderKernel&>(launch.kernel);
  engine.scheduler.throw_sticky_error();
  const Variant variant =
      kernel.variant({launch.block.x, launch.block.y, launch.block.z, uint32_t(launch.dynamic_shared_bytes)});

  HeddleShaderLaunch pushed = {};
  pushed.state = engine.memory.state().address();
  pushed.variables = uintptr_t(kernel.variables);
  pushed.grid_x = launch.grid.x, pushed.grid_y = launch.grid.y, pushed.grid_z = launch.grid.z;

  std::vector<char> parameters(launch.info.parameter_bytes);
  launch.info.pack(launch.arguments, parameters.data());
  const size_t pushed_bytes = lesser(parameters.size(), sizeof pushed.parameters);
  std::copy(parameters.begin(), parameters.begin() + pushed_bytes, pushed.parameters);
  Place parameter_memory;
  if (kernel.code.flags & HEDDLE_PARAMETERS_IN_MEMORY) {
    char* const address = engine.parameters.get();
    pushed.memory = uintptr_t(address);
    parameter_memory = engine.memory.find(address);
  }

  const uint32_t* const groups = engine.driver.properties.groups;
  dim3 most(groups[0], groups[1], groups[2]);
  if (variant.spilled_bytes) {
    pushed.scratch = engine.memory.find(engine.scratch.get()).address();
    most = dim3(lesser(most.x, engine.scratch.bytes / variant.spilled_bytes));
  }

  const auto reporter = kernel.code.flags & HEDDLE_REPORTS ? kernel.name : nullptr;
  engine.scheduler.on_device(lane, [=, &engine, parameters = std::move(parameters)](Queue& queue) {
    if (reporter) engine.reports.prepare(queue, reporter);
    if (parameter_memory) queue.write(parameter_memory, parameters.data(), parameters.size());
    record_grid(queue, variant.pipeline, pushed, most);
  });
}

}  // namespace heddle::shader
