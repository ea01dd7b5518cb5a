// What the functions of a library from `heddle build` do: the checks of a launch from Python, and then the
// launch. The generated source holds only tables and one call for each kernel.
#pragma once

#include <cuda_runtime_api.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <initializer_list>
#include <mutex>
#include <vector>

#include "embedding.h"

namespace heddle::exported {

enum Requirement : unsigned { needs_1d = 1, needs_2d = 2, needs_whole_warps = 4 };

struct Kernel {
  const char* name;
  unsigned requirements;
  uint32_t parameter_bytes;   // The last eight are the fault record's address.
  const char* const* faults;  // For printf, with two numbers.
};

struct Argument {
  uint32_t offset;
  const void* value;
  uint32_t size;
};

enum class Access { read, write, raw };

struct Array {
  const char* name;
  uint32_t offset;
  const void* address;
  size_t rows, columns, element_bytes, alignment;
  Access access;

  size_t bytes() const { return rows * columns * element_bytes; }
  bool overlaps(const Array& other) const {
    const uintptr_t own = uintptr_t(address), theirs = uintptr_t(other.address);
    return bytes() && other.bytes() && own < theirs + other.bytes() && theirs < own + bytes();
  }
};

// As language/faults.py lays it out.
struct FaultRecord {
  uint32_t site, block[3], thread[3];
  long long numbers[2];
};

inline thread_local char last_error[2048];

class Launcher {
 public:
  Launcher(const unsigned char* image, size_t bytes) : image_(image), image_bytes_(bytes) {}

  heddle_status run(const Kernel& kernel, const heddle_launch& shape,
                    std::initializer_list<Argument> arguments, std::initializer_list<Array> arrays) {
    try {
      last_error[0] = 0;
      check(kernel, shape);
      for (const Array& array : arrays) check(array, arrays);
      std::call_once(opened_, [&] { open(); });
      launch(kernel, shape, arguments, arrays);
      return HEDDLE_OK;
    } catch (heddle_status status) {
      return status;
    }
  }

 private:
  // Freed when the launch is over, however it ends.
  struct Memory {
    Memory(Launcher& launcher, size_t bytes) : launcher(launcher) {
      launcher.call(cudaMallocAsync, &address, bytes, nullptr);
    }
    Memory(Memory&& other) : launcher(other.launcher), address(other.address) { other.address = nullptr; }
    ~Memory() {
      if (address) launcher.status_of(cudaFreeAsync, address, nullptr);
    }

    Launcher& launcher;
    void* address = nullptr;
  };

  [[noreturn, gnu::format(printf, 2, 3)]] static void fail(heddle_status status, const char* format, ...) {
    va_list numbers;
    va_start(numbers, format);
    vsnprintf(last_error, sizeof last_error, format, numbers);
    va_end(numbers);
    throw status;
  }

  static void require(cudaError_t error, heddle_status status = HEDDLE_DEVICE_ERROR) {
    if (!error) return;
    char report[1024];
    __heddle_take_report(report, sizeof report);
    fail(status, "%s", report[0] ? report : cudaGetErrorString(error));
  }

  template <class... Parameters, class... Given>
  cudaError_t status_of(cudaError_t (*function)(Parameters...), Given... given) const {
    const uintptr_t words[6] = {uintptr_t(Parameters(given))...};
    return __heddle_call_on(device_, reinterpret_cast<void*>(function), words);
  }
  template <class Function, class... Given>
  void call(Function function, Given... given) const {
    require(status_of(function, given...));
  }

  static void check(const Kernel& kernel, const heddle_launch& shape) {
    const uint32_t *grid = shape.grid, *block = shape.block;
    const bool is_2d = grid[2] <= 1 && block[2] == 1, is_1d = is_2d && grid[1] <= 1 && block[1] == 1;
    const auto demand = [&](bool is_met, const char* what) {
      if (!is_met) fail(HEDDLE_LAUNCH_ERROR, "`%s` needs %s", kernel.name, what);
    };
    demand(is_1d || !(kernel.requirements & needs_1d), "a grid and a block that extend in x alone");
    demand(is_2d || !(kernel.requirements & needs_2d), "a grid and a block with no extent in z");
    demand(block[0] * block[1] * block[2] % 32 == 0 || !(kernel.requirements & needs_whole_warps),
           "a multiple of 32 threads in a block");
    demand(uint64_t(grid[0]) * block[0] <= INT32_MAX, "fewer than 2**31 threads along x");
  }

  static void check(const Array& array, std::initializer_list<Array> all) {
    if (array.rows > INT32_MAX || array.columns > INT32_MAX || array.rows * array.columns > INT32_MAX)
      fail(HEDDLE_LAUNCH_ERROR, "`%s` has over %d elements", array.name, INT32_MAX);
    if (array.bytes() && (!array.address || uintptr_t(array.address) % array.alignment))
      fail(HEDDLE_LAUNCH_ERROR, "`%s` is null, or not aligned to %zu bytes", array.name, array.alignment);
    for (const Array& other : all) {
      if (&other != &array && array.access != Access::read && array.overlaps(other))
        fail(HEDDLE_LAUNCH_ERROR, "`%s` is written, and overlaps `%s`", array.name, other.name);
    }
  }

  void open() {
    int device;
    call(__heddle_open_device, &device, &is_cpu_, nullptr, 0);
    device_ = device;
    call(__heddle_load_module, &module_, image_, image_bytes_);
  }

  bool must_be_copied(const Array& array) const {
    if (is_cpu_ || !array.bytes()) return false;
    cudaPointerAttributes attributes;
    call(cudaPointerGetAttributes, &attributes, array.address);
    return attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged;
  }

  void launch(const Kernel& kernel, const heddle_launch& shape, std::initializer_list<Argument> arguments,
              std::initializer_list<Array> arrays) {
    HeddlePackedLaunch header = {};
    static_assert(sizeof shape == offsetof(HeddlePackedLaunch, flags));
    memcpy(&header, &shape, sizeof shape);
    header.device = device_;
    header.parameter_bytes = kernel.parameter_bytes;
    call(__heddle_module_kernel, &header.kernel, module_, kernel.name);
    std::vector<char> packed(sizeof header + kernel.parameter_bytes);
    memcpy(packed.data(), &header, sizeof header);
    const auto put = [&](uint32_t offset, const void* value, size_t size) {
      memcpy(&packed[sizeof header + offset], value, size);
    };
    for (const Argument& argument : arguments) put(argument.offset, argument.value, argument.size);

    std::vector<std::pair<const Array*, Memory>> copies;
    for (const Array& array : arrays) {
      const void* address = array.address;
      if (must_be_copied(array)) {
        void* const copy = copies.emplace_back(&array, Memory(*this, array.bytes())).second.address;
        call(cudaMemcpy, copy, array.address, array.bytes(), cudaMemcpyHostToDevice);
        address = copy;
      }
      put(array.offset, &address, sizeof address);
    }
    const Memory record(*this, sizeof(FaultRecord));
    call(cudaMemsetAsync, record.address, 0, sizeof(FaultRecord), nullptr);
    put(kernel.parameter_bytes - sizeof record.address, &record.address, sizeof record.address);
    require(__heddle_launch_packed(packed.data()), HEDDLE_LAUNCH_ERROR);

    FaultRecord fault;
    call(cudaMemcpy, &fault, record.address, sizeof fault, cudaMemcpyDeviceToHost);
    for (const auto& [array, copy] : copies) {
      if (array->access != Access::read)
        call(cudaMemcpy, const_cast<void*>(array->address), copy.address, array->bytes(),
             cudaMemcpyDeviceToHost);
    }
    if (fault.site) report(kernel, fault);
  }

  [[noreturn]] static void report(const Kernel& kernel, const FaultRecord& fault) {
    char message[1024];
    snprintf(message, sizeof message, kernel.faults[fault.site - 1], fault.numbers[0], fault.numbers[1]);
    fail(HEDDLE_KERNEL_ERROR, "%s\nnote: in kernel `%s`, block (%u, %u, %u), thread (%u, %u, %u)", message,
         kernel.name, fault.block[0], fault.block[1], fault.block[2], fault.thread[0], fault.thread[1],
         fault.thread[2]);
  }

  const unsigned char* const image_;
  const size_t image_bytes_;
  std::once_flag opened_;
  int device_ = -1, is_cpu_ = 0;
  const void* module_ = nullptr;
};

}  // namespace heddle::exported
