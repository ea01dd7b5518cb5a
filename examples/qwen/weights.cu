#include <cuda_bf16.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <thread>

#include "weights.cuh"

namespace {

constexpr size_t slab_bytes = 32 << 20, alignment = 256, staging_bytes = 2 << 20;

void pack(const float* weights, int row, Bfloat16Group& group) {
  for (int n = 0; n < 16; ++n) {
    const auto bits = [&](int k) -> uint32_t {
      return __bfloat16_as_ushort(__float2bfloat16(weights[2 * n + k]));
    };
    group.words[n][row] = bits(0) | bits(1) << 16;
  }
}

// The weight of greatest size becomes -8, and the scale is then fitted to the nibbles by least squares.
void pack(const float* weights, int row, FourBitGroup& group) {
  const float greatest =
      *std::max_element(weights, weights + lanes, [](float a, float b) { return std::abs(a) < std::abs(b); });
  const float factor = std::isnormal(greatest) ? -8 / greatest : 0;
  float products = 0, squares = 0;
  uint32_t words[4] = {};
  for (int n = 0; n < lanes; ++n) {
    const int nibble = int(std::max(0.0f, std::min(weights[n] * factor + 8.5f, 15.0f)));
    products += (nibble - 8) * weights[n], squares += (nibble - 8) * (nibble - 8);
    words[n / 8] |= uint32_t(nibble) << n % 8 * 4;
  }
  for (int n = 0; n < 4; ++n) group.words[n][row] = words[n];
  group.scales[row] = __float2half(squares ? products / squares : 0);
}

template <class Group>
void upload(const Rows& rows, const Matrix& matrix) {
  const int threads = std::max(std::thread::hardware_concurrency(), 1u);
  const int batch = std::max<int>(staging_bytes / (sizeof(Group) * matrix.groups), 1);
  const auto work = [&](int thread) {
    std::vector<float> row(matrix.groups * lanes);
    std::vector<Group> packed;
    for (int first = thread * batch; first < matrix.tiles; first += threads * batch) {
      packed.resize(size_t(std::min(batch, matrix.tiles - first)) * matrix.groups);
      for (int n = 0; n < int(packed.size() / matrix.groups) * lanes; ++n) {
        std::fill(row.begin(), row.end(), 0);
        if (first * lanes + n < rows.count) rows.read(first * lanes + n, row.data());
        for (int group = 0; group < matrix.groups; ++group)
          pack(&row[group * lanes], n % lanes, packed[n / lanes * matrix.groups + group]);
      }
      Group* target = static_cast<Group*>(matrix.data) + size_t(first) * matrix.groups;
      check(cudaMemcpy(target, packed.data(), packed.size() * sizeof(Group), cudaMemcpyHostToDevice));
    }
  };
  std::vector<std::future<void>> helpers;
  for (int thread = 1; thread < threads && thread * batch < matrix.tiles; ++thread)
    helpers.push_back(std::async(std::launch::async, work, thread));
  work(0);
  for (std::future<void>& helper : helpers) helper.get();
}

// A warp fills a group, so that a product keeps the size of its input.
__global__ void generate(Matrix matrix, uint32_t seed) {
  const size_t at = size_t(blockIdx.x) * matrix.groups + blockIdx.y;
  const auto noise = [&](int word) { return scrambled(scrambled(seed + at) + word * lanes + lane()); };
  const float spread = rsqrtf(matrix.groups * lanes);
  if (matrix.has_four_bits) {
    FourBitGroup& group = static_cast<FourBitGroup*>(matrix.data)[at];
    for (int n = 0; n < 4; ++n) group.words[n][lane()] = noise(n);
    group.scales[lane()] = __float2half((noise(4) & 1 ? spread : -spread) / 4.6f);
  } else {
    const uint32_t exponent = __float_as_uint(spread) >> 16 & 0x7f80;
    for (int n = 0; n < 16; ++n)
      static_cast<Bfloat16Group*>(matrix.data)[at].words[n][lane()] =
          (noise(n) & 0x807f807f) | exponent * 0x10001;
  }
}

size_t product_of(const std::vector<long long>& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1ll, std::multiplies<>());
}

}  // namespace

void* DeviceMemory::allocate_bytes(size_t bytes) {
  bytes = (std::max<size_t>(bytes, 1) + alignment - 1) / alignment * alignment;
  char* found = next_;
  if (bytes <= left_) {
    next_ += bytes, left_ -= bytes;
  } else {
    const size_t size = std::max(bytes, slab_bytes);
    if (const cudaError_t status = cudaMalloc(&found, size); status == cudaErrorMemoryAllocation)
      fail("the device is out of memory after ", bytes_ >> 20, " MiB; try --bits 4 or a smaller --context");
    else
      check(status);
    slabs_.emplace_back(found, cudaFree);
    if (size - bytes > left_) next_ = found + bytes, left_ = size - bytes;
  }
  check(cudaMemset(found, 0, bytes));
  bytes_ += bytes;
  return found;
}

Rows stacked(const std::vector<Rows>& parts) {
  std::vector<int> ends;
  for (const Rows& part : parts) ends.push_back((ends.empty() ? 0 : ends.back()) + part.count);
  return {ends.back(), parts[0].columns, [=](int row, float* out) {
            const size_t at = std::upper_bound(ends.begin(), ends.end(), row) - ends.begin();
            parts[at].read(row - ends[at] + parts[at].count, out);
          }};
}

Rows part_of(const Rows& whole, int top, int count, int left, int columns) {
  return {count, columns, [=](int row, float* out) {
            if (top + row >= whole.count) return;
            std::vector<float> all(std::max(whole.columns, left + columns));
            whole.read(top + row, all.data());
            std::copy_n(&all[left], columns, out);
          }};
}

Rows interleaved(const Rows& first, const Rows& second) {
  return {2 * padded(first.count), first.columns, [=](int row, float* out) {
            const int own = row / (2 * lanes) * lanes + row % lanes;
            if (own < first.count) (row / lanes % 2 ? second : first).read(own, out);
          }};
}

Rows with_padded_heads(const Rows& rows, int size) {
  return {rows.count, rows.columns / size * padded(size), [=](int row, float* out) {
            std::vector<float> dense(rows.columns);
            rows.read(row, dense.data());
            for (int head = 0; head < rows.columns / size; ++head)
              std::copy_n(&dense[head * size], size, out + head * padded(size));
          }};
}

Rows Weights::rows(const std::string& name, const std::vector<long long>& shape) const {
  const Tensor* tensor = checkpoint_ ? &checkpoint_->find(name, shape) : nullptr;
  const int columns = shape.back();
  return {int(product_of(shape) / columns), columns,
          [=](int row, float* out) { tensor->read(size_t(row) * columns, columns, out); }};
}

std::vector<float> Weights::numbers(const std::string& name, const std::vector<long long>& shape,
                                    float usual) const {
  std::vector<float> all(product_of(shape), usual);
  if (checkpoint_) checkpoint_->find(name, shape).read(0, all.size(), all.data());
  return all;
}

Matrix Weights::matrix(const Rows& rows, bool has_four_bits) {
  Matrix matrix{nullptr, groups_of(rows.count), groups_of(rows.columns), has_four_bits};
  matrix.data = memory_.allocate<char>(matrix.group_bytes() * matrix.tiles * matrix.groups);
  if (!checkpoint_)
    generate<<<dim3(matrix.tiles, matrix.groups), lanes>>>(matrix, scrambled(++seed_));
  else if (has_four_bits)
    upload<FourBitGroup>(rows, matrix);
  else
    upload<Bfloat16Group>(rows, matrix);
  check(cudaGetLastError());
  return matrix;
}
