// cuRAND's host API.
#include <string.h>

#include <algorithm>

#include "../common/modules.h"
#include "directions.h"
#include "draws.h"

namespace heddle::random {
namespace {

using namespace libraries;

#define NAME(name, draw) name,
enum class Method { HEDDLE_RANDOM_KERNELS(NAME) };
#undef NAME

struct Kernel {
  const char* name;
  void (*on_host)(const Drawing&, uint64_t thread);
};

#define KERNEL(name, draw) {#name, draw},
constexpr Kernel kernels[] = {HEDDLE_RANDOM_KERNELS(KERNEL)};
#undef KERNEL

// Memory that is where the generator runs.
class Table {
 public:
  explicit Table(bool is_on_host) : is_on_host_(is_on_host) {}
  Table(const Table&) = delete;
  ~Table() { clear(); }

  void* get() const { return memory_; }

  void clear() {
    if (memory_) is_on_host_ ? operator delete(memory_) : forgive(cudaFree(memory_));
    memory_ = nullptr;
  }

  void allocate(size_t bytes) {
    is_on_host_ ? void(memory_ = operator new(bytes)) : check(cudaMalloc(&memory_, bytes));
  }

  template <class Word>
  void fill(const std::vector<Word>& words, cudaStream_t stream) {
    const size_t bytes = words.size() * sizeof(Word);
    allocate(bytes);
    if (is_on_host_) return void(memcpy(memory_, words.data(), bytes));
    check(cudaMemcpyAsync(memory_, words.data(), bytes, cudaMemcpyHostToDevice, stream));
    check(cudaStreamSynchronize(stream));
  }

 private:
  const bool is_on_host_;
  void* memory_ = nullptr;
};

}  // namespace
}  // namespace heddle::random

using namespace heddle::random;

struct curandGenerator_st : Handled<0x72616e64'67656e72> {
  curandGenerator_st(Method method, bool is_on_host)
      : method(method), is_on_host(is_on_host), table(is_on_host) {}

  bool is_quasirandom() const { return method >= Method::sobol32; }

  void prepare() {
    if (table.get()) return;
    if (method == Method::xorwow) table.allocate(xorwow_sequences * sizeof(curandState));
    if (method == Method::philox) table.allocate(philox_sequences * sizeof(uint64_t));
    if (method == Method::sobol32) table.fill(direction_vectors<unsigned>(dimensions), stream);
    if (method == Method::sobol64) table.fill(direction_vectors<unsigned long long>(dimensions), stream);
  }

  void generate(Drawing drawing) {
    require(drawing.shape != Shape::bits || drawing.is_wide == (method == Method::sobol64),
            CURAND_STATUS_TYPE_ERROR);
    const uint64_t unit = method == Method::xorwow ? elements_in_draw(drawing) : dimensions;
    require(drawing.count % unit == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    if (!drawing.count) return;
    require(drawing.out && drawing.count < uint64_t(1) << 56, CURAND_STATUS_OUT_OF_RANGE);
    prepare();
    drawing.seed = seed, drawing.position = position, drawing.dimensions = dimensions,
    drawing.table = table.get();
    drawing.restarts = restarts;
    const Kernel& kernel = kernels[int(method)];
    if (is_on_host) {
      draw_on_host(kernel, drawing);
    } else {
      Module::named("random").launch(kernel.name, pieces(threads_for(drawing), block_threads), block_threads,
                                     stream, drawing);
    }
    position += drawing.count / unit, restarts = false;
  }

  int64_t threads_for(const Drawing& drawing) const {
    if (is_quasirandom()) return drawing.count;
    const int64_t sequences = method == Method::xorwow ? xorwow_sequences : philox_sequences;
    return drawing.restarts ? sequences : std::min<int64_t>(sequences, drawing.count);
  }

  // Threads stride through the output, so it is made a whole number of rounds at a time, which stay in the
  // cache.
  void draw_on_host(const Kernel& kernel, Drawing drawing) const {
    const uint64_t stretch = is_quasirandom() ? drawing.count : 4 * philox_sequences;
    for (uint64_t left = drawing.count; left; left -= drawing.count) {
      drawing.count = std::min(left, stretch);
      for (int64_t thread = 0, threads = threads_for(drawing); thread < threads; thread++)
        kernel.on_host(drawing, thread);
      drawing.out = static_cast<char*>(drawing.out) + (4 * stretch << drawing.is_wide);
      drawing.restarts = false;
    }
  }

  const Method method;
  const bool is_on_host;
  Table table;
  cudaStream_t stream = nullptr;
  uint64_t seed = 0, position = 0;
  unsigned dimensions = 1;
  bool restarts = true;
};

namespace {

template <class Body>
curandStatus_t status_of(Body body) {
  return guarded(CURAND_STATUS_ALLOCATION_FAILED, CURAND_STATUS_LAUNCH_FAILURE, body);
}

template <class Body>
curandStatus_t with(curandGenerator_t handle, Body body) {
  return status_of([&] { body(curandGenerator_st::checked(handle, CURAND_STATUS_NOT_INITIALIZED)); });
}

curandStatus_t create(curandGenerator_t* result, curandRngType_t type, bool is_on_host) {
  return status_of([&] {
    require(result, CURAND_STATUS_INITIALIZATION_FAILED);
    const auto made = [&](Method method) { *result = new curandGenerator_st(method, is_on_host); };
    if (type == CURAND_RNG_PSEUDO_DEFAULT || type == CURAND_RNG_PSEUDO_XORWOW) return made(Method::xorwow);
    if (type == CURAND_RNG_PSEUDO_PHILOX4_32_10) return made(Method::philox);
    if (type == CURAND_RNG_QUASI_DEFAULT || type == CURAND_RNG_QUASI_SOBOL32) return made(Method::sobol32);
    require(type == CURAND_RNG_QUASI_SOBOL64, CURAND_STATUS_TYPE_ERROR);
    made(Method::sobol64);
  });
}

template <class T>
curandStatus_t generate(curandGenerator_t handle, T* out, size_t count, Shape shape, double mean = 0,
                        double deviation = 1) {
  return with(handle, [&](auto& generator) {
    generator.generate({out, count, shape, sizeof(T) == 8, mean, deviation});
  });
}

template <class Word, size_t width>
curandStatus_t all_directions(Word (**result)[width], bool is_known) {
  return status_of([&] {
    require(result && is_known, CURAND_STATUS_OUT_OF_RANGE);
    static auto* const all = new std::vector<Word>(direction_vectors<Word>(most_dimensions));
    *result = reinterpret_cast<Word(*)[width]>(all->data());
  });
}

}  // namespace

curandStatus_t curandGetVersion(int* version) {
  return status_of([&] { require(version, CURAND_STATUS_OUT_OF_RANGE), *version = CURAND_VERSION; });
}

curandStatus_t curandGetProperty(libraryPropertyType type, int* value) {
  static constexpr int parts[] = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
  return status_of([&] {
    require(value && unsigned(type) <= PATCH_LEVEL, CURAND_STATUS_OUT_OF_RANGE), *value = parts[type];
  });
}

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t* vectors[],
                                           curandDirectionVectorSet_t set) {
  return all_directions(vectors, set == CURAND_DIRECTION_VECTORS_32_JOEKUO6);
}

curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t* vectors[],
                                           curandDirectionVectorSet_t set) {
  return all_directions(vectors, set == CURAND_DIRECTION_VECTORS_64_JOEKUO6);
}

curandStatus_t curandCreateGenerator(curandGenerator_t* result, curandRngType_t type) {
  return create(result, type, false);
}
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* result, curandRngType_t type) {
  return create(result, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t handle) {
  return with(handle, [](auto& generator) { delete &generator; });
}

curandStatus_t curandSetStream(curandGenerator_t handle, cudaStream_t stream) {
  return with(handle, [&](auto& generator) { generator.stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t handle, unsigned long long seed) {
  return with(handle, [&](auto& generator) {
    require(!generator.is_quasirandom(), CURAND_STATUS_TYPE_ERROR);
    generator.seed = seed, generator.restarts = true;
  });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t handle, unsigned long long offset) {
  return with(handle, [&](auto& generator) { generator.position = offset, generator.restarts = true; });
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t handle, curandOrdering_t order) {
  return with(handle, [&](auto& generator) {
    const bool is_pseudo = order >= CURAND_ORDERING_PSEUDO_BEST && order <= CURAND_ORDERING_PSEUDO_DYNAMIC &&
                           (order != CURAND_ORDERING_PSEUDO_SEEDED || generator.method == Method::xorwow) &&
                           (order != CURAND_ORDERING_PSEUDO_DYNAMIC || !generator.is_on_host);
    require(generator.is_quasirandom() ? order == CURAND_ORDERING_QUASI_DEFAULT : is_pseudo,
            CURAND_STATUS_OUT_OF_RANGE);
  });
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t handle, unsigned dimensions) {
  return with(handle, [&](auto& generator) {
    require(generator.is_quasirandom(), CURAND_STATUS_TYPE_ERROR);
    require(dimensions && dimensions <= most_dimensions, CURAND_STATUS_OUT_OF_RANGE);
    generator.dimensions = dimensions, generator.table.clear();
  });
}

curandStatus_t curandGenerateSeeds(curandGenerator_t handle) {
  return with(handle, [](auto& generator) { generator.prepare(); });
}

curandStatus_t curandGenerate(curandGenerator_t handle, unsigned* out, size_t count) {
  return generate(handle, out, count, Shape::bits);
}
curandStatus_t curandGenerateLongLong(curandGenerator_t handle, unsigned long long* out, size_t count) {
  return generate(handle, out, count, Shape::bits);
}
curandStatus_t curandGenerateUniform(curandGenerator_t handle, float* out, size_t count) {
  return generate(handle, out, count, Shape::uniform);
}
curandStatus_t curandGenerateUniformDouble(curandGenerator_t handle, double* out, size_t count) {
  return generate(handle, out, count, Shape::uniform);
}
curandStatus_t curandGenerateNormal(curandGenerator_t handle, float* out, size_t count, float mean,
                                    float deviation) {
  return generate(handle, out, count, Shape::normal, mean, deviation);
}
curandStatus_t curandGenerateNormalDouble(curandGenerator_t handle, double* out, size_t count, double mean,
                                          double deviation) {
  return generate(handle, out, count, Shape::normal, mean, deviation);
}
curandStatus_t curandGenerateLogNormal(curandGenerator_t handle, float* out, size_t count, float mean,
                                       float deviation) {
  return generate(handle, out, count, Shape::log_normal, mean, deviation);
}
curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t handle, double* out, size_t count, double mean,
                                             double deviation) {
  return generate(handle, out, count, Shape::log_normal, mean, deviation);
}
