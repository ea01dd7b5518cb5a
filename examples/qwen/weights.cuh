// Puts weights on the device: read from a checkpoint and packed, or generated.
#pragma once

#include <functional>
#include <optional>

#include "checkpoint.h"
#include "error.h"
#include "kernels/common.cuh"

inline void check(cudaError_t status) {
  if (status != cudaSuccess) fail("CUDA says: ", cudaGetErrorString(status));
}

// Zeroed memory that lasts as long as this does. It comes in slabs, since devices limit the number of
// allocations.
class DeviceMemory {
 public:
  template <class Element>
  Element* allocate(size_t count) {
    return static_cast<Element*>(allocate_bytes(count * sizeof(Element)));
  }

  template <class Element>
  Element* copy_of(const std::vector<Element>& host) {
    Element* copy = allocate<Element>(host.size());
    check(cudaMemcpy(copy, host.data(), host.size() * sizeof(Element), cudaMemcpyHostToDevice));
    return copy;
  }

  size_t bytes() const { return bytes_; }

 private:
  void* allocate_bytes(size_t bytes);

  std::vector<std::shared_ptr<void>> slabs_;
  char* next_ = nullptr;
  size_t left_ = 0, bytes_ = 0;
};

// The rows of a matrix. `read(row, out)` finds `out` zeroed, and may be called from several threads at once.
struct Rows {
  int count, columns;
  std::function<void(int, float*)> read;
};

Rows stacked(const std::vector<Rows>& parts);
// Those rows and columns. What lies outside is zero.
Rows part_of(const Rows& whole, int top, int count, int left, int columns);
// Takes a tile from each in turn.
Rows interleaved(const Rows& first, const Rows& second);
// Pads each run of `size` columns to whole groups.
Rows with_padded_heads(const Rows& rows, int size);

class Weights {
 public:
  // With no checkpoint, every weight is generated.
  Weights(std::optional<Checkpoint> checkpoint, DeviceMemory& memory)
      : checkpoint_(std::move(checkpoint)), memory_(memory) {}

  bool has(const std::string& name) const { return checkpoint_ && checkpoint_->has(name); }
  // Its last axis gives the columns.
  Rows rows(const std::string& name, const std::vector<long long>& shape) const;
  // `usual` is what a generated one holds.
  std::vector<float> numbers(const std::string& name, const std::vector<long long>& shape, float usual) const;
  Matrix matrix(const Rows& rows, bool has_four_bits);

 private:
  std::optional<Checkpoint> checkpoint_;
  DeviceMemory& memory_;
  uint32_t seed_ = 0;
};
